//! A party's shares of the wires, bit-sliced: a slot has a bit for each instance, 64 to a word.

use std::ops::Range;

use anyhow::Result;
use bytemuck::{cast_slice, cast_slice_mut};
use circuit_form::{
    ONE,
    bits::Bits,
    slices::{WORD_BITS, low_mask, merge_word, read_word, slice, unslice},
};

use crate::{
    block::zeros,
    schedule::{Slot, Step, run_xors},
};

pub struct Shares {
    words: Vec<u64>,
    /// The words of one slot.
    stride: usize,
    batch: usize,
}

/// Cuts `count` bits into words: each word's index, and its bits.
pub fn words_of(count: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
    (0..count).step_by(WORD_BITS).map(move |first| (first / WORD_BITS, first..count.min(first + WORD_BITS)))
}

impl Shares {
    /// The party that `leads` holds the constant 1.
    pub fn new(slots: usize, batch: usize, leads: bool) -> Result<Self> {
        let stride = batch.div_ceil(WORD_BITS);
        let mut words = zeros(slots * stride)?;
        words[ONE as usize * stride..][..stride].fill(u64::from(leads).wrapping_neg());
        Ok(Self { words, stride, batch })
    }

    /// `bits` holds one instance after the other.
    pub fn set_inputs(&mut self, inputs: &[(u32, Slot)], bits: &Bits) {
        for (word, instances) in words_of(self.batch) {
            let mut slots = inputs.iter().map(|&(_, slot)| slot as usize);
            slice(bits.packed(), inputs.len(), instances, |value| {
                self.words[slots.next().expect("there is a word for each input") * self.stride + word] =
                    value;
            });
        }
    }

    /// One instance after the other.
    pub fn outputs(&self, outputs: &[Slot]) -> Bits {
        let count = self.batch * outputs.len();
        let mut packed = vec![0; count.div_ceil(8)];
        for (word, instances) in words_of(self.batch) {
            let value = |index: usize| self.words[outputs[index] as usize * self.stride + word];
            unslice(&mut packed, outputs.len(), instances, value);
        }
        Bits::from_packed(&packed, count).expect("the length was computed from the count")
    }

    /// Packs one operand of each gate without gaps: all instances of the first gate, then those of the next.
    #[inline]
    pub fn gather(&self, gates: &[Step], operand: impl Fn(&Step) -> Slot, packed: &mut Vec<u64>) {
        packed.clear();
        if self.batch == 1 {
            let bit = |step| self.words[operand(step) as usize] & 1;
            let word = |gates| <[Step]>::iter(gates).rfold(0, |word, step| word << 1 | bit(step));
            return packed.extend(gates.chunks(WORD_BITS).map(word));
        }
        packed.resize((gates.len() * self.batch).div_ceil(WORD_BITS), 0);
        for (step, first) in gates.iter().zip((0..).step_by(self.batch)) {
            for (word, instances) in words_of(self.batch) {
                let value =
                    self.words[operand(step) as usize * self.stride + word] & low_mask(instances.len());
                merge_word(cast_slice_mut(packed), first + instances.start, value);
            }
        }
    }

    /// Writes the gates' results, which are packed in the same way.
    pub fn scatter(&mut self, gates: &[Step], packed: &[u64]) {
        if self.batch == 1 {
            for (gates, &word) in gates.chunks(WORD_BITS).zip(packed) {
                gates.iter().zip(0..).for_each(|(step, bit)| self.words[step.out as usize] = word >> bit);
            }
            return;
        }
        for (step, first) in gates.iter().zip((0..).step_by(self.batch)) {
            for (word, instances) in words_of(self.batch) {
                self.words[step.out as usize * self.stride + word] =
                    read_word(cast_slice(packed), first + instances.start);
            }
        }
    }

    pub fn run_xors(&mut self, xors: &[Step]) {
        if self.stride == 1 {
            return run_xors(xors, &mut self.words);
        }
        for step in xors {
            let [a, b, out] = [step.a, step.b, step.out].map(|slot| slot as usize * self.stride);
            (0..self.stride)
                .for_each(|word| self.words[out + word] = self.words[a + word] ^ self.words[b + word]);
        }
    }
}
