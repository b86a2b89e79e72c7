//! One end of an instance of LPN, which turns a few correlated OTs into many, a row of trees at a time. No I/O.
//!
//! The sender's block of a correlated OT has 0 for its lowest bit. The receiver's is the same if its choice is 0, and
//! else differs by `delta`, whose lowest bit is 1. So the receiver's lowest bit is its choice.

use bytemuck::cast_slice;

use super::sets::{LARGE, Set};
use crate::{
    block::{Block, Lines, Sink, ZERO, low_bit, number, vectorised},
    cipher::{Crh, Prg},
};

/// How many places of the secret each output adds up, d.
const WEIGHT: usize = 10;
/// The rows of the code that are drawn at a time.
const DRAWN: usize = 128;

pub struct Instance {
    pub set: Set,
    /// The trees so far, in all lanes.
    pub grown: usize,
    /// The secrets, with a block from each lane at every place, and then each tree's OTs.
    pub base: Lines,
    hash: Crh,
    code: Prg,
}

impl Instance {
    /// Both ends need the same key for the hash, and the same seed of the code.
    pub fn new(set: Set, base: Lines, [key, code]: [Block; 2]) -> Self {
        assert!(base.len() >= set.base());
        Self { set, grown: 0, base, hash: Crh::new(key), code: Prg::new(code) }
    }

    /// The sender's next tree, from a fresh secret `seed`. It adds a block for each level to `message`.
    pub fn grow(&mut self, seed: Block, delta: Block, leaves: &mut [Block], message: &mut Vec<Block>) {
        self.expand([seed, seed ^ delta], leaves, |_, _, masked_sum| message.push(masked_sum));
    }

    /// The receiver's next tree. Returns the one leaf in which it differs from the sender's, by `delta`.
    ///
    /// A level's OT opens the sum of one of its halves, which gives away one child of the node that the receiver
    /// lacks. In place of the other child it holds the sum of all other nodes.
    pub fn regrow(&mut self, message: &[Block], leaves: &mut [Block]) -> usize {
        let mut noisy = 0;
        self.expand([ZERO; 2], leaves, |nodes, choice, masked_sum| {
            let half = nodes.len() / 2;
            let correction = masked_sum ^ message[half.ilog2() as usize];
            nodes[noisy] ^= correction;
            nodes[noisy + half] ^= correction;
            noisy += half * usize::from(choice);
        });
        noisy
    }

    /// Half-Tree's correlated GGM tree (Guo et al., ePrint 2022/1431). A node's children are its hash, in the upper
    /// half of the next level, and its XOR with that, in the lower half. So all levels have one sum.
    ///
    /// `level` gets each level, its OT's lowest bit, and the sum of that OT and the upper half.
    fn expand(
        &mut self,
        top: [Block; 2],
        leaves: &mut [Block],
        mut level: impl FnMut(&mut [Block], bool, Block),
    ) {
        let Set { secret, trees, depth, lanes } = self.set;
        assert!(self.grown < lanes * trees);
        leaves[..2].copy_from_slice(&top);
        for (index, &ot) in self.base[lanes * secret + self.grown * depth..][..depth].iter().enumerate() {
            let (lower, upper) = leaves[..2 << index].split_at_mut(1 << index);
            let masked_sum = ot ^ if index > 0 { self.hash.split(lower, upper) } else { upper[0] };
            level(&mut leaves[..2 << index], low_bit(ot), masked_sum);
        }
        self.grown += 1;
    }

    /// Turns a row's leaves into correlated OTs, as many as `row` holds, by adding the next rows of the code times the secret.
    /// `is_far` is as for [`Sink::new`].
    pub fn encode(&mut self, leaves: &[Block], noisy: &[usize], row: &mut [Block], is_far: bool) {
        vectorised(
            #[inline(always)]
            || match self.set.lanes {
                1 => self.add_code::<2>(leaves, row, is_far),
                _ => self.add_code::<{ 2 * LARGE.lanes }>(leaves, row, is_far),
            },
        );
        let count = row.len();
        noisy.iter().filter(|&&leaf| leaf < count).for_each(|&leaf| row[leaf] ^= number(1));
    }

    /// A place of the secret has `WORDS` words.
    #[inline(always)]
    fn add_code<const WORDS: usize>(&mut self, trees: &[Block], row: &mut [Block], is_far: bool) {
        let mut row = Sink::new(row, is_far);
        let (last, leaves) = (self.set.secret - 1, self.set.leaves());
        let secret = &cast_slice::<_, u64>(&self.base).as_chunks::<WORDS>().0[..=last];
        let (mut drawn, mut sums) = ([ZERO; DRAWN * WEIGHT / 4], [[0; WORDS]; DRAWN]);
        for first in (0..leaves).step_by(DRAWN) {
            self.code.fill(&mut drawn);
            let code = cast_slice::<_, [u32; WEIGHT]>(&drawn);
            for (places, sum) in code.iter().zip(&mut sums) {
                *sum = places.iter().fold([0; WORDS], |sum, &place| {
                    let words = &secret[place as usize & last];
                    std::array::from_fn(|word| sum[word] ^ words[word])
                });
            }
            for (lane, start) in (0..WORDS / 2).map(|lane| (lane, lane * leaves + first)) {
                let add = |(&leaf, sum): (&Block, &[u64; WORDS])| {
                    (leaf & !number(1)) ^ Block::new([sum[2 * lane], sum[2 * lane + 1]])
                };
                row.write(start, trees[start..].iter().zip(&sums).map(add));
            }
        }
    }
}
