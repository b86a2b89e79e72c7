//! Ferret (Yang, Weng, Lan, Zhang and Wang, ePrint 2020/924): silent OT from LPN with regular noise.
//!
//! SoftSpoken makes the OTs of the first instance, and each instance makes those of the next. After that only the
//! sender sends: a block for each level of each tree. A row of trees is grown when its OTs are asked for, and what is
//! left of the last one is dropped. So an evaluation inherits an instance, but no OT that it could use.
//!
//! A first evaluation that needs too few OTs to repay that start takes them from SoftSpoken. A second one shows that
//! the connection is kept, so from then on all come from Ferret.
//!
//! An instance's remaining rows are the stock, and starting an instance is a refill. A first evaluation takes the
//! sets that suit what it still needs. Those that follow it keep to one set, so that they differ only in their refills.

mod check;
mod instance;
mod sets;
mod stream;
#[cfg(test)]
mod tests;

use std::ops::Range;

use anyhow::{Result, ensure};
use bytemuck::cast_slice_mut;
use runner_protocol::Stock;

use super::{Correlated, End, Refills, SoftSpoken, Source};
use crate::{
    Channel,
    block::{Block, Lines, ZERO, bit, low_bit, low_bits, number},
    cipher::Prg,
};
use check::Check;
use sets::{LARGE, SMALL, Set};
use stream::Stream;

/// More would push the secret out of the last cache.
const CACHED_OTS: usize = 1 << 19;

/// The source that sends least.
pub type Ferret = Silent<8, false>;
/// The one that stops a peer who cheats. Its protocols need many OTs, so its SoftSpoken is the quicker one.
pub type MaliciousFerret = Silent<4, true>;

/// Ferret and the [`SoftSpoken`] that it starts from, as one source. The lowest bit of a receiver's block is its choice.
///
/// If it is `MALICIOUS`, OTs have been checked only once the call that made them has returned.
pub struct Silent<const K: usize, const MALICIOUS: bool> {
    extension: SoftSpoken<K, MALICIOUS>,
    /// The one that sends comes first, since it never waits.
    streams: Vec<Stream>,
    spare: Option<Lines>,
    /// The parts of the last evaluation that had any OTs, how many OTs it still needs, and the instances that it started.
    parts: Vec<usize>,
    left: usize,
    started: u64,
    /// Whether there was such an evaluation before it.
    repeats: bool,
}

impl<const K: usize, const MALICIOUS: bool> Source for Silent<K, MALICIOUS> {
    const ONE_WAY: bool = true;
    /// The most hashes under one key that hide a secret from the receiver: one for each level of an instance's trees.
    const FIXED_KEY_HASHES: Option<usize> = Some(LARGE.lanes * LARGE.trees * LARGE.depth);

    fn draw_delta() -> Result<Block> {
        Ok(SoftSpoken::<K>::draw_delta()? | number(1))
    }

    fn connect<M>(
        channel: &mut Channel,
        end: End,
        meanwhile: impl FnOnce(&mut Channel) -> Result<M>,
    ) -> Result<(Self, M)> {
        ensure!(end.delta().is_none_or(low_bit), "the lowest bit of Ferret's delta must be 1");
        // One seed is for the direction in which a party sends, and one for that in which it receives.
        let own: [Block; 2] = Prg::fresh()?.array();
        channel.send_blocks(&own)?;
        let (mut extension, (value, theirs)) = SoftSpoken::connect(channel, end, |channel| {
            Ok((meanwhile(channel)?, channel.receive_blocks(2)?))
        })?;
        extension.finish_connecting(channel)?;
        let sending = end.delta().map(|delta| (Some(delta), [own[0], theirs[1]]));
        let receiving = end.receives().then_some((None, [theirs[0], own[1]]));
        let streams = sending.into_iter().chain(receiving);
        let streams =
            streams.map(|(delta, seeds)| Stream::new(delta, seeds, MALICIOUS.then(|| Check::new(seeds))));
        Ok((Self::new(extension, streams.collect::<Result<_>>()?), value))
    }

    fn make(
        &mut self,
        channel: &mut Channel,
        count: usize,
        mut take: impl FnMut(usize, Correlated),
    ) -> Result<()> {
        self.begin(&[count]);
        if self.extends(count) {
            return extend(&mut self.extension, channel, count, take);
        }
        let (mut row, mut choices) = (Lines::zeros(LARGE.row())?, [ZERO; LARGE.row() / 128]);
        self.each_row(channel, count, |stream, channel, ots| {
            let row = &mut row[..ots.len()];
            stream.next_row(channel, row, false)?;
            if stream.delta.is_some() {
                take(ots.start, Correlated::Sent(row));
            } else {
                let words = cast_slice_mut::<_, u64>(&mut choices).iter_mut();
                words.zip(row.as_chunks().0).for_each(|(word, ots)| *word = low_bits(ots, |&ot| ot));
                take(ots.start, Correlated::Received(&choices[..ots.len() / 128], row));
            }
            Ok(())
        })
    }

    fn refills(&self) -> Option<Refills> {
        let set = self.steady_set();
        let rows: usize = self.parts.iter().map(|count| count.div_ceil(set.row())).sum();
        Some(Refills { last: self.started, rate: rows as f64 / set.open_rows() as f64 })
    }

    fn restock(&mut self, channel: &mut Channel, stock: Stock) -> Result<()> {
        let set = self.steady_set();
        self.start(channel)?;
        for stream in &mut self.streams {
            if stock == Stock::Full || stream.set() != set {
                stream.spend();
                stream.renew(channel, set, &mut self.spare)?;
            }
            if stock == Stock::Empty {
                stream.spend();
            }
            stream.flush(channel)?;
        }
        Ok(())
    }
}

impl<const K: usize, const MALICIOUS: bool> Silent<K, MALICIOUS> {
    fn new(extension: SoftSpoken<K, MALICIOUS>, streams: Vec<Stream>) -> Self {
        Self { extension, streams, spare: None, parts: Vec::new(), left: 0, started: 0, repeats: false }
    }

    /// Of an end with both directions, takes away the one in which it receives. Each then has its own numbers of OTs.
    pub(super) fn split_off(&mut self) -> Self {
        Self::new(self.extension.split_off(), self.streams.split_off(1))
    }

    /// Begins an evaluation, and returns whether its OTs come from Ferret. If so, its receiver sends nothing more.
    pub(super) fn prime(&mut self, channel: &mut Channel, count: usize) -> Result<bool> {
        self.begin(&[count]);
        let is_silent = !self.extends(count);
        if is_silent {
            self.started += 2 * u64::from(self.start(channel)?);
        }
        Ok(is_silent)
    }

    /// Begins an evaluation that makes its OTs in these parts.
    pub fn begin(&mut self, parts: &[usize]) {
        (self.left, self.started) = (parts.iter().sum(), 0);
        if self.left > 0 {
            (self.repeats, self.parts) = (!self.parts.is_empty(), parts.to_vec());
        }
    }

    /// Makes the next part, straight into the places of the OTs that it sends and of those that it receives. A
    /// direction that it lacks has none.
    pub fn fill(&mut self, channel: &mut Channel, mut ots: [&mut [Block]; 2]) -> Result<()> {
        let count = ots[0].len().max(ots[1].len());
        if self.extends(count) {
            return extend_into(&mut self.extension, channel, ots);
        }
        self.each_row(channel, count, |stream, channel, row| {
            stream.next_row(channel, &mut ots[usize::from(stream.delta.is_none())][row], count > CACHED_OTS)
        })
    }

    /// Whether SoftSpoken sends less for this evaluation than Ferret's start and the trees of the small set.
    fn extends(&self, count: usize) -> bool {
        let beyond = self.left.saturating_sub(SMALL.base().next_multiple_of(128)) * SoftSpoken::<K>::BITS;
        let is_small = beyond <= self.left.div_ceil(SMALL.row()) * SMALL.depth * 128;
        count == 0 || (is_small && !self.repeats && self.streams[0].instance.is_none())
    }

    /// Has `make` make each stream's rows, given the numbers of a row's OTs, and renews the instances between them.
    fn each_row(
        &mut self,
        channel: &mut Channel,
        count: usize,
        mut make: impl FnMut(&mut Stream, &mut Channel, Range<usize>) -> Result<()>,
    ) -> Result<()> {
        // Ferret's start and the change to the steady set happen once, and cost more than a refill. Each counts as
        // two, so that their evaluation has no weight in the mean.
        let (steady, mut started) = (self.repeats.then(|| self.steady_set()), 0);
        self.started += 2 * u64::from(self.start(channel)?);
        for stream in &mut self.streams {
            let mut done = 0;
            started = 0;
            while done < count {
                let changes = steady.is_some_and(|steady| steady != stream.set());
                if changes || stream.is_spent() {
                    stream.renew(
                        channel,
                        steady.unwrap_or(stream.set().next(self.left - done)),
                        &mut self.spare,
                    )?;
                    started += 1 + u64::from(changes);
                }
                let end = count.min(done + stream.set().row());
                make(stream, channel, std::mem::replace(&mut done, end)..end)?;
            }
            stream.flush(channel)?;
        }
        (self.left, self.started) = (self.left - count, self.started + started);
        if MALICIOUS { self.check(channel) } else { Ok(()) }
    }

    fn steady_set(&self) -> Set {
        Set::for_the_long_run(self.parts.iter().sum())
    }

    /// Starts the first instances, and returns whether that was still to do.
    fn start(&mut self, channel: &mut Channel) -> Result<bool> {
        let is_new = self.streams[0].instance.is_none();
        if is_new {
            let bases = self.extended(channel, SMALL.base().next_multiple_of(128))?;
            self.streams.iter_mut().zip(bases).for_each(|(stream, base)| stream.start(SMALL, base));
        }
        Ok(is_new)
    }

    /// SoftSpoken's OTs for each stream.
    fn extended(&mut self, channel: &mut Channel, count: usize) -> Result<Vec<Lines>> {
        let mut all = self.streams.iter().map(|_| Lines::zeros(count)).collect::<Result<Vec<_>>>()?;
        let mut ots: [&mut [Block]; 2] = Default::default();
        self.streams
            .iter()
            .zip(&mut all)
            .for_each(|(stream, own)| ots[usize::from(stream.delta.is_none())] = own);
        extend_into(&mut self.extension, channel, ots)?;
        Ok(all)
    }

    /// Checks all trees since the last check. Both directions share its flights.
    fn check(&mut self, channel: &mut Channel) -> Result<()> {
        let masks = self.extended(channel, 128)?;
        let (mut sender, mut receiver) = (None, None);
        for (stream, masks) in self.streams.iter_mut().zip(masks) {
            let check = stream.check.as_mut().expect("a malicious stream has one");
            check.hide(&masks);
            match stream.delta {
                Some(delta) => sender = Some((check, delta)),
                None => receiver = Some(check),
            }
        }
        receiver.as_mut().map(|check| channel.send_blocks(&[check.question()])).transpose()?;
        if let Some((check, delta)) = sender {
            let question = channel.receive_blocks(1)?[0];
            channel.send_blocks(&check.answer(question, delta))?;
        }
        receiver.map_or(Ok(()), |check| check.verify(&channel.receive_blocks(2)?))
    }
}

/// SoftSpoken's OTs, with each block's choice put into its lowest bit.
fn extend(
    extension: &mut impl Source,
    channel: &mut Channel,
    count: usize,
    mut take: impl FnMut(usize, Correlated),
) -> Result<()> {
    let mut cleared = Vec::new();
    extension.make(channel, count, |first, batch| match batch {
        Correlated::Sent(zeros) => {
            cleared.clear();
            cleared.extend(zeros.iter().map(|&zero| zero & !number(1)));
            take(first, Correlated::Sent(&cleared));
        }
        Correlated::Received(choices, blocks) => {
            for (block, ot) in blocks.iter_mut().zip(0..) {
                *block = (*block & !number(1)) | number(bit(choices, ot).into());
            }
            take(first, Correlated::Received(choices, blocks));
        }
    })
}

/// The same, with places as for [`Silent::fill`].
pub(super) fn extend_into(
    extension: &mut impl Source,
    channel: &mut Channel,
    [sent, received]: [&mut [Block]; 2],
) -> Result<()> {
    extend(extension, channel, sent.len().max(received.len()), |first, batch| match batch {
        Correlated::Sent(ots) => sent[first..][..ots.len()].copy_from_slice(ots),
        Correlated::Received(_, ots) => received[first..][..ots.len()].copy_from_slice(ots),
    })
}
