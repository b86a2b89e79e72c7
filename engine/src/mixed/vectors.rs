//! The ANDs of one party's bit x with up to 64 bits y of the other's, from one random OT.
//!
//! The receiver opens x under its choice r, and the sender each y under a bit of the sum of its two messages.

use anyhow::Result;
use circuit_form::slices::{WORD_BITS, low_mask};
use circuitgen::words::listing::Instruction;

use super::local::{Shares, split};
use crate::{
    Channel,
    bit_string::{Reader, Writer},
    block::{Block, low_bit, zeros},
    ot::{Random, Supply},
};

/// The OTs to hash at a time, in the first-level cache.
const PIECE: usize = 512;

/// A party's part of one instruction.
pub struct Vector {
    sends: bool,
    /// Each row has a bit for each lane. A receiver has one row of masks, and a sender one for each AND.
    masks: Vec<u64>,
    /// A row for each AND: the chosen message, or the first one.
    shares: Vec<u64>,
}

impl Vector {
    pub fn new(
        channel: &mut Channel,
        ot: &mut Random<Supply>,
        instruction: &Instruction,
        pads: &mut Vec<Block>,
    ) -> Result<Self> {
        let (lanes, count, sends) =
            (instruction.lanes as usize, instruction.writes.len(), ot.delta().is_some());
        let row = lanes.div_ceil(WORD_BITS);
        let (mut masks, mut shares) = (zeros(if sends { count * row } else { row })?, zeros(count * row)?);
        for first in (0..lanes).step_by(PIECE) {
            let (ots, pads) = ot.long(channel, [PIECE.min(lanes - first), 1], pads)?;
            let (stride, mut words) = (pads.len() / ots.len(), [0; WORD_BITS]);
            for ((ots, pads), word) in
                ots.chunks(WORD_BITS).zip(pads.chunks(WORD_BITS * stride)).zip(first / WORD_BITS..)
            {
                let words = &mut words[..ots.len()];
                words.iter_mut().zip(pads.chunks(stride)).for_each(|(word, pads)| *word = pads[0]);
                split(words, count, |and, plane| shares[and * row + word] = plane);
                if sends {
                    words.iter_mut().zip(pads.chunks(stride)).for_each(|(word, pads)| *word ^= pads[2]);
                    split(words, count, |and, plane| masks[and * row + word] = plane);
                } else {
                    masks[word] = ots.iter().rfold(0, |choices, &ot| choices << 1 | u64::from(low_bit(ot)));
                }
            }
        }
        Ok(Self { sends, masks, shares })
    }

    /// The bits that this party opens, and those that its peer does.
    pub fn opened_bits(&self, instruction: &Instruction) -> [usize; 2] {
        [self.sends, !self.sends]
            .map(|sends| instruction.lanes as usize * if sends { instruction.writes.len() } else { 1 })
    }

    pub fn open(&self, instruction: &Instruction, shares: &Shares, message: &mut Writer) {
        let (lanes, operands) = (instruction.lanes as usize, &instruction.reads[usize::from(self.sends)..]);
        for (masks, &operand) in self.masks.chunks(lanes.div_ceil(WORD_BITS)).zip(operands) {
            for ((mask, value), done) in masks.iter().zip(shares.at(operand)).zip((0..).step_by(WORD_BITS)) {
                let bits = WORD_BITS.min(lanes - done);
                message.put((mask ^ value) & low_mask(bits), bits);
            }
        }
    }

    /// The receiver's chosen message, plus the opened y if r is set, differs from the sender's first one by r y.
    pub fn close(self, instruction: &Instruction, shares: &mut Shares, message: &mut Reader) {
        let lanes = instruction.lanes as usize;
        let mut theirs = vec![0; lanes.div_ceil(WORD_BITS)];
        let operands = instruction.reads[1..].iter().zip(&instruction.writes);
        for (and, (own, (&operand, &out))) in self.shares.chunks(theirs.len()).zip(operands).enumerate() {
            if and == 0 || !self.sends {
                message.fill(&mut theirs, lanes);
            }
            for (word, (own, theirs)) in own.iter().zip(&theirs).enumerate() {
                let factor = if self.sends { shares.at(operand)[word] } else { self.masks[word] };
                shares.words[out as usize + word] = own ^ (factor & theirs);
            }
        }
    }
}
