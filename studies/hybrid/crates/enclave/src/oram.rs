//! A tree ORAM after Circuit ORAM (Wang, Chan and Shi, CCS 2015), whose client is oblivious too.
//!
//! A block lies in the stash or on the path to its leaf. An access reads that path, gives the block a fresh leaf, and
//! evicts along the next two paths of a fixed order. The stash is always scanned whole, and the position map is scanned
//! or is an ORAM itself. So the only addresses that vary are those of the path that is read.
//!
//! A stash overflow stays secret from the host, and gives Bob an error and no answers. The paper's ORAM, a forest of
//! search trees, is not built: it mixes its nodes in quadratic time, and never overtakes the scan.

use alloc::vec::Vec;
use core::ops::Range;

use enclave_service::{Refusal, secrecy};

use crate::{
    Random, collect, filled,
    oblivious::{exchange, mask, select, swap_if},
};

const BUCKET_BLOCKS: usize = 3;
/// The stash, and the buckets of a path in a tree of up to 2^17 leaves.
const MAX_LEVELS: usize = 19;
/// A block of a nested position map has 8 words after its header, with two leaves each.
const MAP_WORDS: usize = 9;
const LEAVES_PER_BLOCK: usize = 2 * (MAP_WORDS - 1);
/// In the place of a level or a slot.
const NOWHERE: u64 = u64::MAX;

#[derive(Clone, Copy)]
pub struct Capacity {
    pub stash_blocks: usize,
    /// A position map with more leaves than this is an ORAM.
    pub scanned_leaves: usize,
}

impl Capacity {
    pub const USUAL: Self = Self { stash_blocks: 24, scanned_leaves: 8192 };
}

/// Secret random leaves. The platform is asked for many at a time.
pub struct Leaves<'a, 'b> {
    random: &'a mut Random<'b>,
    drawn: [u32; 256],
    left: usize,
}

impl<'a, 'b> Leaves<'a, 'b> {
    pub fn new(random: &'a mut Random<'b>) -> Self {
        Self { random, drawn: [0; 256], left: 0 }
    }

    fn draw(&mut self, depth: usize) -> Result<u64, Refusal> {
        if self.left == 0 {
            (self.random)(bytemuck::cast_slice_mut(&mut self.drawn))?;
            self.left = self.drawn.len();
        }
        self.left -= 1;
        Ok(u64::from(self.drawn[self.left]) & ((1 << depth) - 1))
    }
}

/// A block's first word has its index plus one in the high half and its leaf in the low half. It is 0 in an empty slot.
fn header(index: u64, leaf: u64) -> u64 {
    ((index + 1) << 32) | leaf
}

/// Blocks of `N` words, of which the first is the header.
pub struct Oram<const N: usize> {
    tree: Tree<N>,
    positions: Positions,
}

impl<const N: usize> Oram<N> {
    pub fn load(
        blocks: impl ExactSizeIterator<Item = [u64; N]>,
        capacity: Capacity,
        leaves: &mut Leaves,
    ) -> Result<Self, Refusal> {
        let (count, mut tree) = (blocks.len(), Tree::new(blocks.len(), capacity)?);
        let mut packed = filled(0, count.next_multiple_of(LEAVES_PER_BLOCK) / 2)?;
        for (index, mut block) in blocks.enumerate() {
            let leaf = leaves.draw(tree.depth)?;
            packed[index / 2] |= leaf << (32 * (index % 2));
            block[0] = header(index as u64, leaf);
            tree.put(block);
        }
        if count <= capacity.scanned_leaves {
            return Ok(Self { tree, positions: Positions::Scanned(packed) });
        }
        let nested = Oram::load(map_blocks(&packed), capacity, leaves)?;
        Ok(Self { tree, positions: Positions::Nested(collect([nested].into_iter())?) })
    }

    /// Lets `change` at block `index`, which must exist.
    pub fn access(
        &mut self,
        index: u64,
        leaves: &mut Leaves,
        change: impl FnOnce(&mut [u64; N]) -> u64,
    ) -> Result<u64, Refusal> {
        let fresh = leaves.draw(self.tree.depth)?;
        // The leaf was drawn at the block's last access and has not been shown since, so it is uniform.
        let leaf = secrecy::published(self.positions.replace(index, fresh, leaves)?);
        let mut block = self.tree.take(index, leaf);
        let found = change(&mut block);
        block[0] = header(index, fresh);
        self.tree.put(block);
        Ok(found)
    }

    /// Whether a block was ever lost, after which no answer counts. It is a secret.
    pub fn has_overflowed(&self) -> bool {
        let nested = match &self.positions {
            Positions::Scanned(_) => false,
            Positions::Nested(oram) => oram[0].has_overflowed(),
        };
        (self.tree.lost != 0) | nested
    }
}

fn map_blocks(packed: &[u64]) -> impl ExactSizeIterator<Item = [u64; MAP_WORDS]> {
    packed.as_chunks().0.iter().map(|&[a, b, c, d, e, f, g, h]| [0, a, b, c, d, e, f, g, h])
}

/// Each block's leaf, two to a word.
enum Positions {
    Scanned(Vec<u64>),
    /// One ORAM. Unlike a box, a vector can be allocated fallibly.
    Nested(Vec<Oram<MAP_WORDS>>),
}

impl Positions {
    fn replace(&mut self, index: u64, fresh: u64, leaves: &mut Leaves) -> Result<u64, Refusal> {
        let replace = move |words: &mut [u64], index: u64| {
            let half = mask(index & 1 == 1) ^ u64::from(u32::MAX);
            let old = exchange(words.as_chunks_mut().0, index / 2, (fresh << 32) | fresh, half) & half;
            u64::from((old >> 32) as u32 | old as u32)
        };
        let per_block = LEAVES_PER_BLOCK as u64;
        match self {
            Self::Scanned(words) => Ok(replace(words, index)),
            Self::Nested(oram) => {
                oram[0].access(index / per_block, leaves, |block| replace(&mut block[1..], index % per_block))
            }
        }
    }
}

/// The stash is level 0, and the root level 1. A leaf's lowest bit chooses the root's child, so counting up spreads the
/// evictions evenly.
struct Tree<const N: usize> {
    slots: Vec<[u64; N]>,
    stash_blocks: usize,
    depth: usize,
    evictions: u64,
    /// Not 0 once a block has found no room in the stash.
    lost: u64,
}

impl<const N: usize> Tree<N> {
    fn new(blocks: usize, Capacity { stash_blocks, .. }: Capacity) -> Result<Self, Refusal> {
        let depth = blocks.next_power_of_two().ilog2() as usize;
        let slots = filled([0; N], stash_blocks + BUCKET_BLOCKS * ((2 << depth) - 1))?;
        Ok(Self { slots, stash_blocks, depth, evictions: 0, lost: 0 })
    }

    /// The slots of one level on the path to a leaf that is public.
    fn bucket(&self, leaf: u64, level: usize) -> Range<usize> {
        let Some(depth) = level.checked_sub(1) else { return 0..self.stash_blocks };
        let above = (1 << depth) - 1;
        let first = self.stash_blocks + BUCKET_BLOCKS * (above + (leaf as usize & above));
        first..first + BUCKET_BLOCKS
    }

    fn take(&mut self, index: u64, leaf: u64) -> [u64; N] {
        let mut block = [0; N];
        for level in 0..self.depth + 2 {
            let bucket = self.bucket(leaf, level);
            for slot in &mut self.slots[bucket] {
                swap_if(slot[0] >> 32 == index + 1, slot, &mut block);
            }
        }
        block
    }

    fn put(&mut self, mut block: [u64; N]) {
        for slot in &mut self.slots[..self.stash_blocks] {
            swap_if(slot[0] == 0, slot, &mut block);
        }
        self.lost |= block[0];
        self.evict();
        self.evict();
    }

    /// Moves blocks down the next path in one pass, holding one at a time. Two passes over the headers plan it.
    fn evict(&mut self) {
        let (leaf, levels) = (self.evictions & ((1 << self.depth) - 1), self.depth + 2);
        self.evictions += 1;

        // For each level: its slot whose block can go deepest, an empty slot, and the level above it whose block can go
        // deepest, if that reaches this far. A block that can go down to level k has the reach 2^k.
        let mut plan = [[NOWHERE; 3]; MAX_LEVELS];
        let (mut best_reach, mut best_level) = (0, NOWHERE);
        for (level, plan) in plan[..levels].iter_mut().enumerate() {
            let (mut reach, mut deepest, mut empty) = (0, NOWHERE, NOWHERE);
            for (slot, place) in self.slots[self.bucket(leaf, level)].iter().zip(0..) {
                let apart = (slot[0] ^ leaf) | (1 << self.depth);
                let own = select(slot[0] == 0, 0, (apart & apart.wrapping_neg()) << 1);
                deepest = select(own > reach, place, deepest);
                reach = select(own > reach, own, reach);
                empty = select(slot[0] == 0, place, empty);
            }
            *plan = [deepest, empty, select(best_reach >= 1 << level, best_level, NOWHERE)];
            best_level = select(reach > best_reach, level as u64, best_level);
            best_reach = select(reach > best_reach, reach, best_reach);
        }

        // From the leaf up: a level takes a block if it gives one away, or has room while none is on its way past it.
        let (mut swapped, mut awaited) = ([NOWHERE; MAX_LEVELS], NOWHERE);
        for (level, &[deepest, empty, source]) in plan[..levels].iter().enumerate().rev() {
            let gives = awaited == level as u64;
            let idle = select(awaited == NOWHERE, empty, NOWHERE);
            swapped[level] = select(gives, deepest, select(source == NOWHERE, NOWHERE, idle));
            awaited = select(swapped[level] == NOWHERE, awaited, source);
        }

        let mut held = [0; N];
        for (level, &chosen) in swapped[..levels].iter().enumerate() {
            let bucket = self.bucket(leaf, level);
            for (slot, place) in self.slots[bucket].iter_mut().zip(0..) {
                swap_if(place == chosen, slot, &mut held);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand_chacha::{
        ChaCha8Rng,
        rand_core::{Rng, SeedableRng},
    };

    use super::*;

    /// Returns the accesses that were answered wrongly, whether it overflowed, and the most blocks left in the stash.
    ///
    /// Of each random byte, only the bits under `random_bits` are kept.
    fn exercise(count: usize, accesses: u64, capacity: Capacity, random_bits: u8) -> (usize, bool, usize) {
        let [mut secret, mut choices] = [1, 2].map(ChaCha8Rng::seed_from_u64);
        let mut random = |bytes: &mut [u8]| {
            secret.fill_bytes(bytes);
            bytes.iter_mut().for_each(|byte| *byte &= random_bits);
            Ok(())
        };
        let mut leaves = Leaves::new(&mut random);
        let mut plain: Vec<u64> = (0..count).map(|_| choices.next_u64()).collect();
        let mut oram = Oram::load(plain.iter().map(|&entry| [0, entry]), capacity, &mut leaves).unwrap();
        let (mut wrong, mut fullest) = (0, 0);
        for access in 0..accesses {
            // Going round in order is the hardest on the stash. The rest is at random.
            let index = if access < accesses / 2 { access } else { choices.next_u64() } % count as u64;
            let old =
                oram.access(index, &mut leaves, |[_, entry]| core::mem::replace(entry, access)).unwrap();
            wrong += usize::from(old != core::mem::replace(&mut plain[index as usize], access));
            let stash = &oram.tree.slots[..capacity.stash_blocks];
            fullest = fullest.max(stash.iter().filter(|slot| slot[0] != 0).count());
        }
        (wrong, oram.has_overflowed(), fullest)
    }

    #[test]
    fn it_answers_as_an_array_does_with_any_depth_of_position_maps() {
        for count in [1, 2, 3, 16, 17, 255, 1024, 5000] {
            for scanned_leaves in [1, 8192] {
                let (wrong, overflowed, fullest) =
                    exercise(count, 6000, Capacity { scanned_leaves, ..Capacity::USUAL }, 0xff);
                assert_eq!((wrong, overflowed), (0, false), "{count} blocks");
                assert!(fullest <= 6, "{fullest} of {count} blocks were in the stash");
            }
        }
    }

    #[test]
    fn a_lost_block_is_noticed() {
        // Sixteen paths cannot hold all blocks.
        let (wrong, overflowed, _) = exercise(1024, 2000, Capacity::USUAL, 0x03);
        assert!(wrong > 0 && overflowed);
    }

    #[test]
    fn the_paths_of_one_block_are_spread_evenly() {
        let mut secret = ChaCha8Rng::seed_from_u64(3);
        let mut random = |bytes: &mut [u8]| {
            secret.fill_bytes(bytes);
            Ok(())
        };
        let mut leaves = Leaves::new(&mut random);
        let mut oram = Oram::load([[0, 0]; 16].into_iter(), Capacity::USUAL, &mut leaves).unwrap();
        let mut reads = [0; 16];
        for _ in 0..16_000 {
            let Positions::Scanned(words) = &oram.positions else { panic!("the map is small") };
            reads[words[0] as u32 as usize] += 1;
            oram.access(0, &mut leaves, |_| 0).unwrap();
        }
        assert!(reads.iter().all(|count| (880..1120).contains(count)), "{reads:?}");
    }

    #[test]
    #[ignore = "takes a minute"]
    fn the_stash_stays_far_from_full_in_a_long_run() {
        let (wrong, overflowed, fullest) = exercise(4096, 30_000_000, Capacity::USUAL, 0xff);
        assert_eq!((wrong, overflowed), (0, false));
        assert!(fullest <= 3, "{fullest} blocks were in the stash");
    }
}
