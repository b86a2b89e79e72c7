//! The authenticated half gates. No I/O.
//!
//! An AND's Λ is ΛaΛb ⊕ Λaβ ⊕ Λbα ⊕ ρ, where ρ is αβ plus the mask of its result. The parties have shares of α, β and ρ
//! times either `delta`. Those with the garbler's go into the labels, and those with the evaluator's check the result.
//! A label's lowest bit is its Λ.

use super::share::{Tag, tag, times};
use crate::{
    Step,
    block::{Block, ZERO, low_bit, mask, number},
    cipher::Hash,
};

/// The most ANDs to hash for at a time.
pub const BATCH: usize = 96;

/// Hashes with a tweak for each half gate.
pub struct Gates {
    hash: Hash,
    next_tweak: u64,
    hashes: Vec<Block>,
}

impl Gates {
    pub fn new(hash: Hash) -> Self {
        Self { hash, next_tweak: 0, hashes: vec![ZERO; 4 * BATCH] }
    }

    /// `terms` has the shares of β, α and ρ times `delta`, and gets two rows and a bit in their place. The evaluator adds
    /// its own shares to those. `results` gets the tags of the results' labels for 0.
    pub fn garble(
        &mut self,
        ands: &[Step],
        delta: Block,
        zeros: &mut [Block],
        terms: &mut [[Block; 3]],
        results: &mut [Tag],
    ) {
        let hashes = &mut self.hashes[..4 * ands.len()];
        for (step, hashes) in ands.iter().zip(hashes.as_chunks_mut().0) {
            let (a, b) = (zeros[step.a as usize], zeros[step.b as usize]);
            *hashes = [a, a ^ delta, b, b ^ delta];
        }
        self.hash.apply::<2>(hashes, self.next_tweak);
        self.next_tweak += 2 * ands.len() as u64;
        for (((step, &[a0, a1, b0, b1]), terms), result) in
            ands.iter().zip(hashes.as_chunks().0).zip(terms).zip(results)
        {
            let ([beta, alpha, rho], a) = (*terms, zeros[step.a as usize]);
            let zero = a0 ^ b0 ^ rho;
            *terms = [a0 ^ a1 ^ beta, b0 ^ b1 ^ a ^ alpha, zero & number(1)];
            zeros[step.out as usize] = zero & !number(1);
            *result = tag(zero) & !1;
        }
    }

    /// `results` gets the tags of the results' labels.
    pub fn evaluate(
        &mut self,
        ands: &[Step],
        labels: &mut [Block],
        tables: &[[Block; 3]],
        results: &mut [Tag],
    ) {
        let hashes = &mut self.hashes[..2 * ands.len()];
        for (step, hashes) in ands.iter().zip(hashes.as_chunks_mut().0) {
            *hashes = [labels[step.a as usize], labels[step.b as usize]];
        }
        self.hash.apply::<1>(hashes, self.next_tweak);
        self.next_tweak += 2 * ands.len() as u64;
        for (((step, &[hash_a, hash_b]), &[first, second, rest]), result) in
            ands.iter().zip(hashes.as_chunks().0).zip(tables).zip(results)
        {
            let (a, b) = (labels[step.a as usize], labels[step.b as usize]);
            let label =
                hash_a ^ hash_b ^ (first & mask(low_bit(a))) ^ ((second ^ a) & mask(low_bit(b))) ^ rest;
            (labels[step.out as usize], *result) = (label, tag(label));
        }
    }
}

/// A party's share of an AND's error times the evaluator's `delta`, from its tags of β, α and ρ and the three wires' Λ.
/// The evaluator passes that `delta`, and the garbler zero. If the AND is right, both get the same.
#[inline]
pub fn error([beta, alpha, rho]: [Tag; 3], [a, b, result]: [u64; 3], delta: Tag) -> Tag {
    times(beta, a) ^ times(alpha, b) ^ rho ^ times(delta, a & b ^ result)
}
