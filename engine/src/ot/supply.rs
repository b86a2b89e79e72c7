//! One direction of Ferret for a protocol that knows how many OTs it needs, but takes them a few at a time.

use anyhow::Result;
use bytemuck::{cast_slice, cast_slice_mut};
use runner_protocol::Stock;

use super::{Correlated, End, Ferret, Random, Refills, SoftSpoken, Source, ferret::extend_into};
use crate::{
    Channel,
    block::{Block, ZERO, low_bits, zeros},
};

/// The most OTs that can be taken at once.
pub const MOST_TAKEN: usize = 4096;
/// The OTs to make at a time: whole rows of either set, within the second-level cache.
const MADE: usize = 16384;

#[allow(clippy::large_enum_variant, reason = "a process has only the one or the other")]
enum Maker {
    /// It connects sooner than Ferret, and never takes a flight more.
    Few(SoftSpoken<4>),
    Many(Ferret),
}

/// The OTs of one evaluation. Each is handed out once, and its memory then serves for later ones.
///
/// After [`begin`](Self::begin) a sender never waits for its peer.
pub struct Supply {
    maker: Maker,
    sends: bool,
    ots: Vec<Block>,
    /// The first of `ots` that is not yet taken, and the end of those that are made.
    next: usize,
    end: usize,
    unmade: usize,
}

impl Supply {
    fn new(maker: Maker, sends: bool) -> Self {
        Self { maker, sends, ots: Vec::new(), next: 0, end: 0, unmade: 0 }
    }

    /// Begins an evaluation that takes `count` OTs. If they are too few for Ferret, SoftSpoken makes them all now.
    pub fn begin(&mut self, channel: &mut Channel, count: usize) -> Result<()> {
        (self.next, self.end, self.unmade) = (0, 0, count.next_multiple_of(128));
        let is_silent = match &mut self.maker {
            Maker::Few(_) => false,
            Maker::Many(ferret) => ferret.prime(channel, self.unmade)?,
        };
        let room = if is_silent { MOST_TAKEN + MADE } else { self.unmade };
        if self.ots.len() < room {
            self.ots = zeros(room)?;
        }
        if is_silent { Ok(()) } else { self.refill(channel, self.unmade) }
    }

    fn refill(&mut self, channel: &mut Channel, count: usize) -> Result<()> {
        self.ots.copy_within(self.next..self.end, 0);
        let (kept, mut places) = (self.end - self.next, <[&mut [Block]; 2]>::default());
        (self.next, self.end, self.unmade) = (0, kept + count, self.unmade - count);
        places[usize::from(!self.sends)] = &mut self.ots[kept..self.end];
        match &mut self.maker {
            Maker::Few(extension) => extend_into(extension, channel, places),
            Maker::Many(ferret) => ferret.fill(channel, places),
        }
    }

    /// The next OTs: a sender's blocks for 0, or a receiver's chosen ones, whose lowest bit is the choice.
    pub fn take(&mut self, channel: &mut Channel, count: usize) -> Result<&mut [Block]> {
        if self.end - self.next < count {
            self.refill(channel, MADE.min(self.unmade))?;
        }
        self.next += count;
        Ok(&mut self.ots[..self.end][self.next - count..self.next])
    }
}

impl Source for Supply {
    const ONE_WAY: bool = true;

    fn draw_delta() -> Result<Block> {
        Ferret::draw_delta()
    }

    fn connect<M>(
        channel: &mut Channel,
        end: End,
        meanwhile: impl FnOnce(&mut Channel) -> Result<M>,
    ) -> Result<(Self, M)> {
        Ferret::connect(channel, end, meanwhile)
            .map(|(source, value)| (Self::new(Maker::Many(source), end != End::Receiver), value))
    }

    fn make(
        &mut self,
        channel: &mut Channel,
        count: usize,
        mut take: impl FnMut(usize, Correlated),
    ) -> Result<()> {
        let (sends, mut choices) = (self.sends, [ZERO; MOST_TAKEN / 128]);
        for first in (0..count).step_by(MOST_TAKEN) {
            let ots = self.take(channel, MOST_TAKEN.min(count - first))?;
            if sends {
                take(first, Correlated::Sent(ots));
            } else {
                let words = cast_slice_mut::<_, u64>(&mut choices).iter_mut();
                words.zip(ots.as_chunks().0).for_each(|(word, ots)| *word = low_bits(ots, |&ot| ot));
                take(first, Correlated::Received(&choices[..ots.len() / 128], ots));
            }
        }
        Ok(())
    }

    fn refills(&self) -> Option<Refills> {
        if let Maker::Many(ferret) = &self.maker { ferret.refills() } else { None }
    }

    fn restock(&mut self, channel: &mut Channel, stock: Stock) -> Result<()> {
        if let Maker::Many(ferret) = &mut self.maker { ferret.restock(channel, stock) } else { Ok(()) }
    }
}

impl Random<Supply> {
    /// As [`Source::connect`], for one direction and only a few OTs in each evaluation.
    pub fn for_few<M>(
        channel: &mut Channel,
        end: End,
        meanwhile: impl FnOnce(&mut Channel) -> Result<M>,
    ) -> Result<(Self, M)> {
        let (Random { source, sending, receiving, made, hashes }, value) =
            Random::connect(channel, end, meanwhile)?;
        let source = Supply::new(Maker::Few(source), sending.is_some());
        Ok((Self { source, sending, receiving, made, hashes }, value))
    }

    /// Of an end with both directions, takes away the one in which it receives.
    pub fn split_off(&mut self) -> Option<Self> {
        let (Maker::Many(ferret), Some(_)) = (&mut self.source.maker, &self.sending) else { return None };
        let receiving = Some(self.receiving.take()?);
        let source = Supply::new(Maker::Many(ferret.split_off()), false);
        Some(Self { source, sending: None, receiving, made: 0, hashes: true })
    }

    /// The most hashes under one key so far, here or in Ferret.
    pub fn hashed(&self) -> usize {
        let own = Ferret::FIXED_KEY_HASHES.filter(|_| matches!(self.source.maker, Maker::Many(_)));
        own.unwrap_or(0).max(self.made as usize)
    }

    /// Takes `count` OTs with messages of `width` blocks, each of which is hashed under a tweak of its own.
    ///
    /// A receiver's messages follow each other in `pads`. A sender has each block for 0 and then the same one for 1.
    pub fn long<'a>(
        &'a mut self,
        channel: &mut Channel,
        [count, width]: [usize; 2],
        pads: &'a mut Vec<Block>,
    ) -> Result<(&'a [Block], &'a [u64])> {
        let (ots, first_tweak) = (self.source.take(channel, count)?, self.made);
        self.made += (count * width) as u64;
        pads.resize(pads.len().max(2 * count * width), ZERO);
        let pads = &mut pads[..(count * width) << u8::from(self.sending.is_some())];
        if let Some((hash, delta)) = &self.sending {
            repeat(pads.as_chunks_mut().0, width, ots.iter().map(|&zero| [zero, zero ^ *delta]));
            hash.apply::<2>(pads, first_tweak);
        } else if let Some(hash) = &self.receiving {
            repeat(pads, width, ots.iter().copied());
            hash.apply::<1>(pads, first_tweak);
        }
        Ok((ots, cast_slice(pads)))
    }
}

/// Writes each value `times` over.
#[inline]
fn repeat<T: Copy>(places: &mut [T], times: usize, values: impl Iterator<Item = T>) {
    if times == 1 {
        places.iter_mut().zip(values).for_each(|(place, value)| *place = value);
    } else {
        places.chunks_mut(times).zip(values).for_each(|(run, value)| run.fill(value));
    }
}

/// `tests/programs/test_planted_faults.py` plants faults that these must find.
#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::channel::both;

    fn connected(channel: &mut Channel) -> [Random<Supply>; 2] {
        let (mut own, ()) =
            Random::connect(channel, End::Both(Supply::draw_delta().unwrap()), |_| Ok(())).unwrap();
        [own.split_off().unwrap(), own]
    }

    #[test]
    fn a_supply_hands_out_no_ot_twice() {
        let all = both(|channel, party| {
            let (mut ends, mut taken) = (connected(channel), Vec::new());
            ends.rotate_left(party as usize);
            // The first evaluation is too small for Ferret.
            for count in [3, 40, 40] {
                for end in &mut ends {
                    end.source.begin(channel, 1001 * count).unwrap();
                    for _ in 0..count {
                        taken.extend(end.source.take(channel, 1001).unwrap().iter().map(|ot| ot.to_array()));
                    }
                }
            }
            taken
        });
        assert!(all.iter().all(|taken| taken.iter().collect::<HashSet<_>>().len() == 2 * 83 * 1001));
    }

    #[test]
    fn each_block_of_a_long_message_is_hashed_under_a_tweak_of_its_own() {
        both(|channel, _| {
            let ([_, mut sender], mut seen, mut pads) = (connected(channel), HashSet::new(), Vec::new());
            // All of its OTs are alike, so only the hash can tell them apart.
            (sender.source.ots, sender.source.end) = (vec![ZERO; 100], 100);
            for size in [[7, 1], [9, 5], [1, 30], [7, 1]] {
                for &[a, b, c, d] in sender.long(channel, size, &mut pads).unwrap().1.as_chunks().0 {
                    assert!([a, b, c, d, a ^ c, b ^ d].into_iter().all(|word| seen.insert(word)));
                }
            }
        });
    }
}
