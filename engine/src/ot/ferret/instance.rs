//! One end of an instance of LPN, which turns a few correlated OTs into many, a tree at a time. No I/O.
//!
//! The sender's block of a correlated OT has 0 for its lowest bit. The receiver's is the same if its choice is 0, and
//! else differs by `delta`, whose lowest bit is 1. So the receiver's lowest bit is its choice.

use bytemuck::cast_slice;

use super::sets::Set;
use crate::{
    block::{Block, ZERO, low_bit, number, prefetch, sum},
    cipher::{Crh, Prg},
};

/// How many places of the secret each output adds up, d.
const WEIGHT: usize = 10;
/// The outputs whose places are drawn at a time. Their part of the secret stays in the first-level cache.
const ROWS: usize = 16;

type Places = [Block; ROWS * WEIGHT / 4];

pub struct Instance {
    pub set: Set,
    /// The trees so far.
    pub grown: usize,
    /// The secret, and then each tree's OTs.
    pub base: Vec<Block>,
    hash: Crh,
    code: Prg,
    /// The code's present rows and its next, which are drawn early so that their part of the secret can be fetched.
    places: [Box<Places>; 2],
}

impl Instance {
    /// `public` must give both ends the same blocks. The hash's key and the code come from it.
    pub fn new(set: Set, base: Vec<Block>, public: &mut Prg) -> Self {
        assert!(base.len() >= set.base());
        let (hash, mut code) = (Crh::new(public.block()), Prg::new(public.block()));
        let mut places = [(); 2].map(|()| Box::new([ZERO; _]));
        code.fill(&mut *places[1]);
        Self { set, grown: 0, base, hash, code, places }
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
        let Set { secret, trees, depth } = self.set;
        assert!(self.grown < trees);
        leaves[..2].copy_from_slice(&top);
        for (index, &ot) in self.base[secret + self.grown * depth..][..depth].iter().enumerate() {
            let (lower, upper) = leaves[..2 << index].split_at_mut(1 << index);
            if index > 0 {
                self.hash.apply(lower, upper);
                lower.iter_mut().zip(&*upper).for_each(|(node, &hash)| *node ^= hash);
            }
            let masked_sum = sum(upper) ^ ot;
            level(&mut leaves[..2 << index], low_bit(ot), masked_sum);
        }
        self.grown += 1;
    }

    /// Turns a tree's leaves into correlated OTs, by adding the next rows of the code times the secret.
    pub fn encode(&mut self, leaves: &mut [Block], noisy: Option<usize>) {
        let last = self.set.secret - 1;
        let secret = &self.base[..=last];
        for outputs in leaves.chunks_mut(ROWS) {
            self.places.swap(0, 1);
            self.code.fill(&mut *self.places[1]);
            let [rows, next_rows] =
                self.places.each_ref().map(|each| cast_slice::<_, [u32; WEIGHT]>(&**each));
            for ((output, row), next_row) in outputs.iter_mut().zip(rows).zip(next_rows) {
                *output = row.iter().zip(next_row).fold(*output & !number(1), |sum, (&place, &next)| {
                    prefetch(&secret[next as usize & last]);
                    sum ^ secret[place as usize & last]
                });
            }
        }
        if let Some(leaf) = noisy {
            leaves[leaf] ^= number(1);
        }
    }
}
