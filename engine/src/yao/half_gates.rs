//! Half-gates with free XOR (Zahur, Rosulek and Evans, Eurocrypt 2015): two blocks for each AND. No I/O.
//!
//! Half-gates show what kind a gate is, so a universal gate gets a classic table instead, less one row: three blocks.

use anyhow::Result;
use bytemuck::cast;

use super::scheme::{BATCH, Place, Scheme};
use crate::{
    block::{Block, ZERO, low_bit, mask},
    cipher::Hash,
    schedule::Step,
};

/// 2a + 4b in GF(2^128), as Bellare, Hoang, Keelveedhi and Rogaway (S&P 2013) key a row. The plain sum would be the
/// same in two rows, and hashing each label apart would let the four rows add up to `delta`.
fn combine(a: Block, b: Block) -> Block {
    let double = |x: u128| (x << 1) ^ (0x87 & (x >> 127).wrapping_neg());
    cast(double(cast::<_, u128>(a) ^ double(cast(b))))
}

/// One end's hash. Both ends count the ANDs alike, and that gives every half gate a tweak of its own.
#[derive(Clone)]
pub struct HalfGates {
    hash: Hash,
    next_tweak: u64,
    hashes: Vec<Block>,
}

impl Scheme for HalfGates {
    const AND_BITS: usize = 2 * 128;
    const UNIVERSAL_BITS: usize = 3 * 128;

    fn start(hash_key: Block) -> Result<Self> {
        Ok(Self::new(hash_key))
    }

    fn split_off(&mut self, ands: usize, universals: usize) -> Self {
        let reserved = self.clone();
        self.next_tweak += (2 * ands + 4 * universals) as u64;
        reserved
    }

    fn put_ands(&mut self, ands: &[Step], delta: Block, zeros: &mut [Block], (tables, bit): Place) {
        let hashes = &mut self.hashes[..4 * ands.len()];
        for (step, hashes) in ands.iter().zip(hashes.as_chunks_mut().0) {
            let (a, b) = (zeros[step.a as usize], zeros[step.b as usize]);
            *hashes = [a, a ^ delta, b, b ^ delta];
        }
        self.hash.apply::<2>(hashes, self.next_tweak);
        self.next_tweak += 2 * ands.len() as u64;
        let rows = hashes.as_chunks().0.iter().zip(tables[bit / 128..][..2 * ands.len()].as_chunks_mut().0);
        for (step, (&[a0, a1, b0, b1], table)) in ands.iter().zip(rows) {
            let (a, b) = (zeros[step.a as usize], zeros[step.b as usize]);
            let (colour_a, colour_b) = (mask(low_bit(a)), mask(low_bit(b)));
            let garbler_row = a0 ^ a1 ^ (delta & colour_b);
            *table = [garbler_row, b0 ^ b1 ^ a];
            zeros[step.out as usize] = a0 ^ (garbler_row & colour_a) ^ b0 ^ ((b0 ^ b1) & colour_b);
        }
    }

    fn put_universal(&mut self, step: Step, truth: [bool; 4], delta: Block, zeros: &mut [Block], to: Place) {
        to.0[to.1 / 128..][..3].copy_from_slice(&self.garble_universal(step, truth, delta, zeros));
    }

    fn run_ands(&mut self, ands: &[Step], (tables, bit): (&[Block], usize), labels: &mut [Block]) {
        let hashes = &mut self.hashes[..2 * ands.len()];
        for (step, hashes) in ands.iter().zip(hashes.as_chunks_mut().0) {
            *hashes = [labels[step.a as usize], labels[step.b as usize]];
        }
        self.hash.apply::<1>(hashes, self.next_tweak);
        self.next_tweak += 2 * ands.len() as u64;
        let rows = hashes.as_chunks().0.iter().zip(tables[bit / 128..].as_chunks().0);
        for (step, (&[hash_a, hash_b], &[garbler_row, evaluator_row])) in ands.iter().zip(rows) {
            let (a, b) = (labels[step.a as usize], labels[step.b as usize]);
            labels[step.out as usize] =
                hash_a ^ (garbler_row & mask(low_bit(a))) ^ hash_b ^ ((evaluator_row ^ a) & mask(low_bit(b)));
        }
    }

    fn run_universal(&mut self, step: Step, (tables, bit): (&[Block], usize), labels: &mut [Block]) {
        self.evaluate_universal(step, &tables[bit / 128..], labels);
    }
}

impl HalfGates {
    /// Both ends need the same key.
    pub(super) fn new(hash_key: Block) -> Self {
        Self { hash: Hash::new(hash_key), next_tweak: 0, hashes: vec![ZERO; 4 * BATCH] }
    }

    /// Garbles a gate whose value is `truth[2a + b]`. The row for colours 0 and 0 is all zero, and is not sent.
    pub(super) fn garble_universal(
        &mut self,
        step: Step,
        truth: [bool; 4],
        delta: Block,
        zeros: &mut [Block],
    ) -> [Block; 3] {
        let (a, b) = (zeros[step.a as usize], zeros[step.b as usize]);
        // The inputs' values in each row, which is numbered by their labels' colours.
        let rows = [0, 1, 2, 3].map(|row| (low_bit(a) ^ (row & 2 != 0), low_bit(b) ^ (row & 1 != 0)));
        let mut pads = rows.map(|(x, y)| combine(a ^ (delta & mask(x)), b ^ (delta & mask(y))));
        self.hash.apply::<1>(&mut pads, self.next_tweak);
        self.next_tweak += 4;
        let offsets = rows.map(|(x, y)| delta & mask(truth[2 * usize::from(x) + usize::from(y)]));
        let zero = pads[0] ^ offsets[0];
        zeros[step.out as usize] = zero;
        [1, 2, 3].map(|row| pads[row] ^ zero ^ offsets[row])
    }

    /// Evaluates such a gate, given its three rows.
    pub(super) fn evaluate_universal(&mut self, step: Step, rows: &[Block], labels: &mut [Block]) {
        let (a, b) = (labels[step.a as usize], labels[step.b as usize]);
        let (row, mut pad) = (2 * usize::from(low_bit(a)) + usize::from(low_bit(b)), [combine(a, b)]);
        self.hash.apply::<1>(&mut pad, self.next_tweak + row as u64);
        self.next_tweak += 4;
        labels[step.out as usize] = pad[0] ^ [ZERO, rows[0], rows[1], rows[2]][row];
    }
}
