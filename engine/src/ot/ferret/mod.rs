//! Ferret (Yang, Weng, Lan, Zhang and Wang, ePrint 2020/924): silent OT from LPN with regular noise, semi-honest.
//!
//! IKNP makes the OTs of the first instance, once for a connection, and each instance makes those of the next. After
//! that only the sender sends: a block for each level of each tree. A tree is grown when its OTs are asked for, and
//! what is left of the last one is dropped. So an evaluation inherits an instance, but no OT that it could use.

mod instance;
mod sets;
#[cfg(test)]
mod tests;

use anyhow::{Result, ensure};

use super::{Batch, End, Receiver, Sender, Source, batches};
use crate::{
    Channel, Transport,
    block::{Block, ZERO, bit, low_bits, number},
    cipher::{Hash, Prg},
};
use instance::Instance;
use sets::{LARGEST, SETS, Set};

/// The sender holds its messages back until another tree's would not fit into one packet with them.
const PACKET_BLOCKS: usize = 90;
/// The OTs to hash at a time, in the first-level cache.
const PIECE: usize = 512;

/// Ferret as a source of OTs, in one direction.
pub struct Ferret {
    /// Only the sender has it.
    delta: Option<Block>,
    instance: Instance,
    secret: Prg,
    public: Prg,
    hash: Hash,
    hashed: u64,
    unsent: Vec<Block>,
}

impl Source for Ferret {
    const ONE_WAY: bool = true;

    fn connect<T: Transport, M>(
        channel: &mut Channel<T>,
        end: End,
        meanwhile: impl FnOnce(&mut Channel<T>) -> Result<M>,
    ) -> Result<(Self, M)> {
        ensure!(end != End::Both, "Ferret's OTs go one way");
        let (mut secret, mut base) = (Prg::fresh()?, Vec::new());
        let with_choice = |block: Block, choice: bool| (block & !number(1)) | number(choice.into());
        let (seed, delta, value) = if end == End::Sender {
            let (value, seed) = (meanwhile(channel)?, channel.receive_blocks(1)?[0]);
            let mut iknp = Sender::connect(channel, &mut secret)?;
            for count in batches(SETS[0].base()) {
                base.extend(iknp.correlate(channel, count)?.iter().map(|&block| with_choice(block, false)));
            }
            (seed, Some(with_choice(iknp.secret, true)), value)
        } else {
            let (value, seed) = (meanwhile(channel)?, Prg::fresh()?.block());
            channel.send_blocks(&[seed])?;
            let mut iknp = Receiver::start(channel, &mut secret)?.finish(channel)?;
            for count in batches(SETS[0].base()) {
                let (choices, blocks) = iknp.correlate(channel, &mut secret, count)?;
                base.extend(blocks.iter().zip(0..).map(|(&block, ot)| with_choice(block, bit(choices, ot))));
            }
            (seed, None, value)
        };
        let mut public = Prg::new(seed);
        let (hash, instance) = (Hash::new(public.block()), Instance::new(SETS[0], base, &mut public));
        Ok((Self { delta, instance, secret, public, hash, hashed: 0, unsent: Vec::new() }, value))
    }

    fn make(
        &mut self,
        channel: &mut Channel<impl Transport>,
        count: usize,
        mut take: impl FnMut(usize, Batch),
    ) -> Result<()> {
        let (delta, hash, first_tweak) = (self.delta, self.hash.clone(), self.hashed);
        self.hashed += count as u64;
        let (mut pairs, mut choices) = ([[ZERO; 2]; PIECE], [ZERO; PIECE / 128]);
        self.correlate(channel, count, |first, blocks| {
            for (blocks, first) in blocks.chunks_mut(PIECE).zip((first..).step_by(PIECE)) {
                let tweak = first_tweak + first as u64;
                if let Some(delta) = delta {
                    let pairs = &mut pairs[..blocks.len()];
                    pairs.iter_mut().zip(blocks).for_each(|(pair, zero)| *pair = [*zero, *zero ^ delta]);
                    hash.apply::<2>(pairs.as_flattened_mut(), tweak);
                    take(first, Batch::Offered(pairs));
                } else {
                    let words = bytemuck::cast_slice_mut::<_, u64>(&mut choices).iter_mut();
                    words.zip(blocks.as_chunks().0).for_each(|(word, ots)| *word = low_bits(ots, |&ot| ot));
                    hash.apply::<1>(blocks, tweak);
                    take(first, Batch::Chosen(&choices[..blocks.len() / 128], blocks));
                }
            }
        })
    }
}

impl Ferret {
    /// The most hashes under one key that hide a secret from the receiver: one for each level of an instance's trees.
    pub const HASHES_UNDER_ONE_KEY: usize = LARGEST.trees * LARGEST.depth;

    /// Makes `count` correlated OTs, which [`Source::make`] would hash. They go to `take` a tree at a time, with the
    /// index of the first. The two ends' blocks are equal where the lowest bit of the receiver's is 0.
    pub fn correlate(
        &mut self,
        channel: &mut Channel<impl Transport>,
        count: usize,
        mut take: impl FnMut(usize, &mut [Block]),
    ) -> Result<()> {
        let (mut done, mut leaves) = (0, Vec::new());
        while done < count {
            if self.instance.grown == self.instance.set.open_trees() {
                self.renew(channel, Set::suiting(count - done))?;
            }
            leaves.resize(self.instance.set.leaves(), ZERO);
            self.next_tree(channel, &mut leaves)?;
            let used = leaves.len().min(count - done);
            take(done, &mut leaves[..used]);
            done += used;
        }
        channel.send_blocks(&std::mem::take(&mut self.unsent))
    }

    /// Starts an instance from trees of this one that nothing else gets.
    fn renew(&mut self, channel: &mut Channel<impl Transport>, set: Set) -> Result<()> {
        let leaves = self.instance.set.leaves();
        let mut base = crate::block::zeros(set.base().next_multiple_of(leaves))?;
        base.chunks_mut(leaves).try_for_each(|tree| self.next_tree(channel, tree))?;
        self.instance = Instance::new(set, base, &mut self.public);
        Ok(())
    }

    fn next_tree(&mut self, channel: &mut Channel<impl Transport>, leaves: &mut [Block]) -> Result<()> {
        let depth = self.instance.set.depth;
        let noisy = if let Some(delta) = self.delta {
            self.instance.grow(self.secret.block(), delta, leaves, &mut self.unsent);
            if self.unsent.len() + depth > PACKET_BLOCKS {
                channel.send_blocks(&self.unsent)?;
                self.unsent.clear();
            }
            None
        } else {
            Some(self.instance.regrow(&channel.receive_blocks(depth)?, leaves))
        };
        self.instance.encode(leaves, noisy);
        Ok(())
    }
}
