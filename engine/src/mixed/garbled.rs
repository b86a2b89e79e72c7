//! Instructions on labels.
//!
//! When tables are streamed, the garbler chooses labels with the values known. The evaluator's label of a garbler's bit
//! is then 0, and that of its own bit is its OT's block, so that no label is sent. When tables are made ahead, each bit
//! that enters has a fresh label for 0, and the garbler later sends how that differs from the streamed one.

use anyhow::Result;
use bytemuck::{cast, cast_slice};
use circuit_form::{Party, slices::WORD_BITS};
use circuitgen::words::listing::{Holder, Instruction, Kind, Op};

use super::{
    job::all_lanes,
    local::{Others, Shares, pairwise, rearrange},
};
use crate::{
    Channel, Step,
    bit_string::{Writer, read},
    block::{Block, ZERO, low_bit, mask},
    cipher::Prg,
    yao::{
        BATCH, Place, Scheme, ThreeHalves,
        pieces::{Tables, depart},
    },
};

/// Tables and labels leave in pieces of this many bits.
const PIECE_BITS: usize = 8 * (32 << 10);
/// The blocks of a buffer for a piece, and for what is garbled or evaluated at a time.
pub const BUFFER_BLOCKS: usize = 2 * PIECE_BITS / 128 + 4 * BATCH;

pub fn is_on_labels(instruction: &Instruction) -> bool {
    instruction.kind == Kind::Labels || instruction.op == Op::Colours
}

/// A garbler that lacks its input cannot make its half gate, and garbles a whole AND.
fn is_whole(op: &Op, is_ahead: bool) -> bool {
    *op == Op::Garble || is_ahead && *op == Op::Half(Holder::Zero)
}

/// The size of some instructions' tables.
pub fn table_bits<'a>(instructions: impl IntoIterator<Item = &'a Instruction>, is_ahead: bool) -> usize {
    let each = |op| if is_whole(op, is_ahead) { ThreeHalves::AND_BITS } else { ThreeHalves::SWITCH_BITS };
    instructions.into_iter().filter(|own| own.op.is_garbled()).map(|own| all_lanes(own) * each(&own.op)).sum()
}

fn is_secret_entry(op: &Op) -> bool {
    matches!(op, Op::Enter(holder) if *holder != Holder::Public)
}

/// The size of the labels that are sent for some instructions, if their tables were made ahead.
pub fn label_bits(instructions: &[Instruction]) -> usize {
    instructions.iter().filter(|own| is_secret_entry(&own.op)).map(|own| 128 * all_lanes(own)).sum()
}

/// The garbler's tables or labels of one round.
pub struct Departing<'a> {
    channel: &'a mut Channel,
    piece: &'a mut [Block],
    filled: usize,
}

impl<'a> Departing<'a> {
    pub fn new(channel: &'a mut Channel, piece: &'a mut [Block]) -> Self {
        Self { channel, piece, filled: 0 }
    }

    fn add(&mut self, bits: usize, write: impl FnOnce(Place)) -> Result<()> {
        write((self.piece, self.filled));
        self.filled = depart(self.piece, self.filled + bits, PIECE_BITS, |bytes| self.channel.send(bytes))?;
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        self.channel.queue(&cast_slice(self.piece)[..self.filled.div_ceil(8)])
    }
}

/// Hands `run` up to `N` gates at a time. The operand that a party knows is `b`, and comes with its bits.
#[inline]
fn in_batches<const N: usize>(
    instruction: &Instruction,
    shares: &Shares,
    mut run: impl FnMut(&mut [Step], &[bool]) -> Result<()>,
) -> Result<()> {
    let (mut steps, mut bits, mut count) = ([Step::default(); N], [false; N], 0);
    for (reads, out) in instruction.each() {
        for lane in 0..instruction.lanes {
            steps[count] = Step { a: reads[0] + lane, b: reads[1] + lane, out: out + lane };
            bits[count] = reads.get(2).is_some_and(|&known| shares.bit(known, lane as usize));
            count = (count + 1) % N;
            if count == 0 {
                run(&mut steps, &bits)?;
            }
        }
    }
    if count == 0 { Ok(()) } else { run(&mut steps[..count], &bits[..count]) }
}

fn swapped(steps: &mut [Step]) -> &[Step] {
    steps.iter_mut().for_each(|step| (step.a, step.b) = (step.b, step.a));
    steps
}

/// Either party's labels in one evaluation.
pub struct Labels {
    pub blocks: Vec<Block>,
    pub gates: ThreeHalves,
    /// Only the garbler has it.
    pub delta: Option<Block>,
}

impl Labels {
    /// What needs no table. Bits enter as they do when tables are streamed.
    fn run_free(&mut self, instruction: &Instruction, shares: &mut Shares) {
        let (op, lanes) = (&instruction.op, instruction.lanes as usize);
        if *op == Op::Xor {
            return pairwise(&mut self.blocks, instruction, lanes, |a, b| a ^ b);
        }
        for (reads, out) in instruction.each() {
            if *op == Op::Colours {
                let words = shares.words[out as usize..].iter_mut();
                for (word, labels) in words.zip(self.blocks[reads[0] as usize..][..lanes].chunks(WORD_BITS)) {
                    *word = labels.iter().rfold(0, |word, &label| word << 1 | u64::from(low_bit(label)));
                }
                continue;
            }
            let (out, others) = Others::around(&mut self.blocks, out, lanes);
            match op {
                Op::Enter(_) => {
                    let (transferred, delta) =
                        (reads.get(1).map(|&start| others.at(start)), self.delta.unwrap_or(ZERO));
                    for (lane, label) in out.iter_mut().enumerate() {
                        *label = transferred.map_or(ZERO, |own| own[lane])
                            ^ (delta & mask(shares.bit(reads[0], lane)));
                    }
                }
                Op::And => {
                    for (lane, (label, &source)) in out.iter_mut().zip(others.at(reads[0])).enumerate() {
                        *label = source & mask(shares.bit(reads[1], lane));
                    }
                }
                _ => rearrange(shares.job, op, reads, &others, out),
            }
        }
    }

    /// The garbler's part. If it garbles `ahead`, that generator gives the labels of the secret bits that enter.
    pub fn garble(
        &mut self,
        instruction: &Instruction,
        shares: &mut Shares,
        ahead: Option<&mut Prg>,
        tables: &mut Departing,
    ) -> Result<()> {
        let (op, delta) = (&instruction.op, self.delta.expect("it is the garbler"));
        let (gates, zeros, is_whole) = (&mut self.gates, &mut self.blocks[..], is_whole(op, ahead.is_some()));
        if op.is_garbled() {
            return in_batches::<BATCH>(instruction, shares, |steps, bits| match op {
                _ if is_whole => tables
                    .add(ThreeHalves::AND_BITS * steps.len(), |to| gates.put_ands(steps, delta, zeros, to)),
                Op::Half(Holder::Zero) => tables.add(ThreeHalves::SWITCH_BITS * steps.len(), |to| {
                    gates.put_switches(steps, bits, delta, zeros, to)
                }),
                _ => tables.add(ThreeHalves::SWITCH_BITS * steps.len(), |to| {
                    gates.put_halves(swapped(steps), delta, zeros, to)
                }),
            });
        }
        match ahead.filter(|_| is_secret_entry(op)) {
            Some(prg) => instruction
                .writes
                .iter()
                .for_each(|&out| prg.fill(&mut zeros[out as usize..][..instruction.lanes as usize])),
            None => self.run_free(instruction, shares),
        }
        Ok(())
    }

    /// The part of a garbler that has garbled ahead, from the same generator. It has kept the `colours`.
    pub fn enter(
        &mut self,
        instruction: &Instruction,
        shares: &mut Shares,
        prg: &mut Prg,
        labels: &mut Departing,
    ) -> Result<()> {
        if !is_secret_entry(&instruction.op) {
            return Ok(());
        }
        let (delta, mut fresh) = (self.delta.expect("it is the garbler"), [ZERO; BATCH]);
        for (reads, _) in instruction.each() {
            for first in (0..instruction.lanes as usize).step_by(BATCH) {
                let fresh = &mut fresh[..BATCH.min(instruction.lanes as usize - first)];
                prg.fill(fresh);
                labels.add(128 * fresh.len(), |to| {
                    let mut message = Writer::at(to);
                    for (&zero, lane) in fresh.iter().zip(first..) {
                        let transferred =
                            reads.get(1).map_or(ZERO, |&start| self.blocks[start as usize + lane]);
                        let difference = zero ^ transferred ^ (delta & mask(shares.bit(reads[0], lane)));
                        cast::<_, [u64; 2]>(difference).into_iter().for_each(|half| message.put(half, 64));
                    }
                })?;
            }
        }
        Ok(())
    }

    /// The evaluator's part. If it has `stored` tables, it is labels that are `arriving`.
    pub fn evaluate(
        &mut self,
        instruction: &Instruction,
        shares: &mut Shares,
        mut stored: Option<&mut (&[Block], usize)>,
        arriving: &mut impl Tables,
    ) -> Result<()> {
        debug_assert_eq!(shares.party, Party::One);
        let (op, is_ahead) = (&instruction.op, stored.is_some());
        if op.is_garbled() {
            let (gates, labels, is_whole) = (&mut self.gates, &mut self.blocks[..], is_whole(op, is_ahead));
            return in_batches::<{ 2 * BATCH }>(instruction, shares, |steps, bits| {
                let size =
                    steps.len() * if is_whole { ThreeHalves::AND_BITS } else { ThreeHalves::SWITCH_BITS };
                let from =
                    if let Some(stored) = &mut stored { stored.next(size)? } else { arriving.next(size)? };
                match op {
                    _ if is_whole => gates.run_ands(steps, from, labels),
                    Op::Half(Holder::Zero) => gates.run_switches(steps, from, labels),
                    _ => gates.run_halves(swapped(steps), bits, from, labels),
                }
                Ok(())
            });
        }
        if !(is_ahead && is_secret_entry(op)) {
            self.run_free(instruction, shares);
            return Ok(());
        }
        for (reads, out) in instruction.each() {
            for lane in 0..instruction.lanes as usize {
                let transferred = reads.get(1).map_or(ZERO, |&start| self.blocks[start as usize + lane]);
                let (differences, at) = arriving.next(128)?;
                self.blocks[out as usize + lane] = transferred ^ read::<1>(differences, at)[0];
            }
        }
        Ok(())
    }
}
