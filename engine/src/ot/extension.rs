//! IKNP's OT extension with the savings of Asharov, Lindell, Schneider and Zohner (CCS 2013), for random OTs.
//!
//! The receiver sends 128 bits for each OT, and the sender sends nothing.

use anyhow::Result;

use super::{Batch, End, KAPPA, Source, base, transpose::transpose};
use crate::{
    Channel, Transport,
    block::{Block, ZERO, bit, mask},
    cipher::{Hash, Prg},
};

/// The OTs to ask for at a time, so that their matrix stays in the cache.
const BATCH: usize = 8192;

/// Cuts `count` OTs into such batches.
pub fn batches(count: usize) -> impl Iterator<Item = usize> {
    (0..count).step_by(BATCH).map(move |done| BATCH.min(count - done))
}

/// IKNP as a source of OTs.
pub struct Iknp {
    prg: Prg,
    sender: Option<Sender>,
    receiver: Option<Receiver>,
}

impl Source for Iknp {
    fn connect<T: Transport, M>(
        channel: &mut Channel<T>,
        end: End,
        meanwhile: impl FnOnce(&mut Channel<T>) -> Result<M>,
    ) -> Result<(Self, M)> {
        let mut prg = Prg::fresh()?;
        let started = (end != End::Sender).then(|| Receiver::start(channel, &mut prg)).transpose()?;
        let value = meanwhile(channel)?;
        let sender = (end != End::Receiver).then(|| Sender::connect(channel, &mut prg)).transpose()?;
        let receiver = started.map(|started| started.finish(channel)).transpose()?;
        Ok((Self { prg, sender, receiver }, value))
    }

    fn make(
        &mut self,
        channel: &mut Channel<impl Transport>,
        count: usize,
        mut take: impl FnMut(usize, Batch),
    ) -> Result<()> {
        let [mut chosen, mut offered] =
            [self.receiver.is_some(), self.sender.is_some()].map(|has| if has { 0 } else { count });
        // Choosing never waits for the peer, so both directions of the link stay full.
        while chosen.min(offered) < count {
            if let Some(receiver) = self.receiver.as_mut().filter(|_| chosen < count) {
                let (choices, messages) =
                    receiver.extend(channel, &mut self.prg, BATCH.min(count - chosen))?;
                take(chosen, Batch::Chosen(choices, messages));
                chosen += messages.len();
            }
            let size = BATCH.min(count - offered);
            if let Some(sender) = &mut self.sender
                && (chosen == count || channel.has(size * KAPPA / 8)?)
            {
                take(offered, Batch::Offered(sender.extend(channel, size)?));
                offered += size;
            }
        }
        Ok(())
    }
}

/// The end that learns both messages of each OT.
pub struct Sender {
    pub(super) secret: Block,
    prgs: Vec<Prg>,
    hash: Hash,
    done: u64,
    matrix: Vec<Block>,
    columns: Vec<Block>,
    messages: Vec<[Block; 2]>,
}

/// The end that learns one message of each OT, by a random choice.
pub struct Receiver {
    prgs: Vec<[Prg; 2]>,
    hash: Hash,
    done: u64,
    matrices: [Vec<Block>; 2],
    choices: Vec<Block>,
    messages: Vec<Block>,
}

/// A receiver whose base OTs are half done. In between, its party can become a sender too, in the same round trip.
pub struct StartedReceiver {
    base: base::Announced,
    hash_key: Block,
}

impl Receiver {
    /// Begins the base OTs.
    pub fn start(channel: &mut Channel<impl Transport>, prg: &mut Prg) -> Result<StartedReceiver> {
        let hash_key = prg.block();
        channel.send_blocks(&[hash_key])?;
        Ok(StartedReceiver { hash_key, base: base::announce(channel, prg)? })
    }

    /// Makes at least `count` OTs. Returns the choices, 128 to a block, and the chosen messages.
    pub fn extend(
        &mut self,
        channel: &mut Channel<impl Transport>,
        prg: &mut Prg,
        count: usize,
    ) -> Result<(&[Block], &[Block])> {
        self.correlate(channel, prg, count)?;
        self.hash.apply::<1>(&mut self.messages, self.done);
        self.done += self.messages.len() as u64;
        Ok((&self.choices, &self.messages))
    }

    /// The same before hashing: a message is the sender's block, plus its secret if the choice is 1.
    pub(super) fn correlate(
        &mut self,
        channel: &mut Channel<impl Transport>,
        prg: &mut Prg,
        count: usize,
    ) -> Result<(&[Block], &[Block])> {
        let width = count.div_ceil(128);
        self.choices = prg.blocks(width);
        self.matrices.iter_mut().for_each(|matrix| matrix.resize(KAPPA * width, ZERO));
        let [kept, sent] = &mut self.matrices;
        for ((prgs, kept), sent) in
            self.prgs.iter_mut().zip(kept.chunks_mut(width)).zip(sent.chunks_mut(width))
        {
            prgs[0].fill(kept);
            prgs[1].fill(sent);
            sent.iter_mut()
                .zip(kept)
                .zip(&self.choices)
                .for_each(|((sent, kept), choices)| *sent ^= *kept ^ *choices);
        }
        channel.send_blocks(sent)?;
        transpose(kept, &mut self.messages);
        Ok((&self.choices, &self.messages))
    }
}

impl StartedReceiver {
    pub fn finish(self, channel: &mut Channel<impl Transport>) -> Result<Receiver> {
        let prgs = self.base.finish(channel)?.into_iter().map(|seeds| seeds.map(Prg::new)).collect();
        let (matrices, choices, messages) = Default::default();
        Ok(Receiver { prgs, hash: Hash::new(self.hash_key), done: 0, matrices, choices, messages })
    }
}

impl Sender {
    /// Does the base OTs.
    pub fn connect(channel: &mut Channel<impl Transport>, prg: &mut Prg) -> Result<Self> {
        let (hash, secret) = (Hash::new(channel.receive_blocks(1)?[0]), prg.block());
        let prgs = base::choose(channel, prg, secret)?.into_iter().map(Prg::new).collect();
        let (matrix, columns, messages) = Default::default();
        Ok(Self { secret, prgs, hash, done: 0, matrix, columns, messages })
    }

    /// Makes at least `count` OTs. Returns both messages of each.
    pub fn extend(&mut self, channel: &mut Channel<impl Transport>, count: usize) -> Result<&[[Block; 2]]> {
        self.correlate(channel, count)?;
        self.messages.clear();
        self.messages.extend(self.columns.iter().map(|&zero| [zero, zero ^ self.secret]));
        self.hash.apply::<2>(self.messages.as_flattened_mut(), self.done);
        self.done += self.messages.len() as u64;
        Ok(&self.messages)
    }

    /// The same before hashing: the messages for choice 0. Those for 1 differ from them by the secret.
    pub(super) fn correlate(
        &mut self,
        channel: &mut Channel<impl Transport>,
        count: usize,
    ) -> Result<&[Block]> {
        let width = count.div_ceil(128);
        self.matrix.resize(KAPPA * width, ZERO);
        channel.receive(bytemuck::cast_slice_mut(&mut self.matrix))?;
        let mut own = vec![ZERO; width];
        for (index, (prg, row)) in self.prgs.iter_mut().zip(self.matrix.chunks_mut(width)).enumerate() {
            prg.fill(&mut own);
            let chosen = mask(bit(&[self.secret], index));
            row.iter_mut().zip(&own).for_each(|(block, own)| *block = (*block & chosen) ^ *own);
        }
        transpose(&self.matrix, &mut self.columns);
        Ok(&self.columns)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn the_receiver_gets_the_chosen_one_of_two_unrelated_messages() {
        let ([mut near, mut far], mut prg) = (crate::channel::pair(), Prg::new(crate::block::number(1)));
        let started = Receiver::start(&mut near, &mut prg).unwrap();
        let mut sender = Sender::connect(&mut far, &mut prg).unwrap();
        let mut receiver = started.finish(&mut near).unwrap();
        let (mut seen, mut ones) = (HashSet::new(), 0);
        for count in [1, 128, 1000] {
            let (choices, chosen) = receiver.extend(&mut near, &mut prg, count).unwrap();
            let offered = sender.extend(&mut far, count).unwrap();
            for index in 0..count {
                let (choice, [zero, one]) = (bit(choices, index), offered[index]);
                assert_eq!(chosen[index], if choice { one } else { zero });
                assert!([zero, one, zero ^ one].iter().all(|block| seen.insert(block.to_array())));
                ones += usize::from(choice);
            }
        }
        assert!((500..630).contains(&ones));
    }
}
