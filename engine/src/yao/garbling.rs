//! Garbles and evaluates whole circuits, one instance or a few at a time. No I/O.
//!
//! The evaluator's label for both constants is 0.

use std::ops::RangeInclusive;

use anyhow::Result;
use bytemuck::cast_slice;
use circuit_form::{ONE, bits::Bits, slices::unslice};

use super::{
    pieces::{Tables, depart},
    scheme::{BATCH, Scheme},
};
use crate::{
    Schedule,
    block::{Block, ZERO, low_bit, number, zeros},
    cipher::Prg,
    schedule::{Step, run_xors},
};

/// Tables go out in pieces of this many bytes, so that the link works while the garbler does.
const PIECES: RangeInclusive<usize> = 64 << 10..=256 << 10;

/// How many instances of a batch go side by side. A slot's labels then fill a cache line, and share the work of
/// finding it.
const LANES: usize = 4;
/// A circuit with more slots goes one instance at a time, so that its labels stay in the second-level cache.
const MOST_SLOTS_IN_LANES: usize = 1 << 13;

/// The garbler's work without its link.
pub struct Garbling<S> {
    pub(super) prg: Prg,
    gates: S,
    /// The OTs', if it garbles with that.
    pub(super) delta: Option<Block>,
    pub(super) piece: Vec<Block>,
}

/// What the garbler keeps of a garbled circuit. Each list holds one instance after the other.
pub struct Labels {
    pub(super) delta: Block,
    /// The labels for 0 of each party's inputs.
    pub(super) input_zeros: [Vec<Block>; 2],
    pub(super) output_colours: Bits,
}

impl<S: Scheme> Garbling<S> {
    /// Garbles with this end of a scheme.
    pub fn new(gates: S) -> Result<Self> {
        let piece = vec![ZERO; (8 * PIECES.end() + most_bits::<S>(BATCH)).div_ceil(128)];
        Ok(Self { prg: Prg::fresh()?, gates, delta: None, piece })
    }

    /// Garbles, and hands the tables to `emit` piece by piece.
    ///
    /// As in ABY, universal gates are garbled from the [`programming`](crate::Function::programming).
    pub fn garble(
        &mut self,
        schedule: &Schedule,
        programming: &Bits,
        emit: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<Labels> {
        let [own, theirs] = schedule.inputs.each_ref().map(|slots| zeros(schedule.batch * slots.len()));
        let mut input_zeros = [own?, theirs?];
        input_zeros.iter_mut().for_each(|labels| self.prg.fill(labels));
        let (delta, mut run) = self.begin(schedule)?;
        run.garble(schedule.batch, &input_zeros, programming, &mut self.piece, emit)?;
        Ok(Labels { delta, input_zeros, output_colours: run.colours() })
    }

    /// Starts an evaluation, and returns its `delta`.
    pub(super) fn begin<'a>(&mut self, schedule: &'a Schedule) -> Result<(Block, Run<'a, S>)> {
        let delta = self.delta.unwrap_or_else(|| self.prg.block() | number(1));
        let mut run = Run::new(split_off(&mut self.gates, schedule), schedule)?;
        run.one = delta;
        Ok((delta, run))
    }
}

/// The size of the tables of some instances.
pub(super) fn table_bytes<S: Scheme>(schedule: &Schedule, instances: usize) -> usize {
    let Schedule { ands, switches, .. } = *schedule;
    let universals = schedule.tables.len() - switches;
    (instances * (S::AND_BITS * ands + S::UNIVERSAL_BITS * universals + S::SWITCH_BITS * switches))
        .div_ceil(8)
}

/// A small piece is on the link sooner, and large ones take fewer system calls.
pub(super) fn piece_bytes<S: Scheme>(schedule: &Schedule) -> usize {
    (table_bytes::<S>(schedule, schedule.batch) / 512).clamp(*PIECES.start(), *PIECES.end())
}

/// No `count` gates have more.
pub(super) fn most_bits<S: Scheme>(count: usize) -> usize {
    count * S::AND_BITS.max(S::UNIVERSAL_BITS).max(S::SWITCH_BITS)
}

/// The end of a connection's scheme for its next evaluation.
pub(super) fn split_off<S: Scheme>(gates: &mut S, schedule: &Schedule) -> S {
    gates.split_off(schedule.batch * schedule.ands, schedule.batch * schedule.tables.len())
}

/// Either party's way through the instances of one evaluation.
pub(super) struct Run<'a, S> {
    schedule: &'a Schedule,
    gates: S,
    /// Each slot's label for 0 or its active one, in each of the `lanes`.
    labels: Vec<Block>,
    lanes: usize,
    /// The label of the constant 1, for which the garbler has `delta`.
    one: Block,
    /// The instances so far, and the colours of their outputs' labels.
    done: usize,
    colours: Vec<u8>,
}

impl<'a, S: Scheme> Run<'a, S> {
    pub fn new(gates: S, schedule: &'a Schedule) -> Result<Self> {
        let colours = zeros((schedule.batch * schedule.outputs.len()).div_ceil(8))?;
        Ok(Self { schedule, gates, labels: zeros(schedule.slots)?, lanes: 1, one: ZERO, done: 0, colours })
    }

    /// Starts on the instances from `first`, of which there are up to `count`.
    fn set_inputs(&mut self, first: usize, count: usize, inputs: &[Vec<Block>; 2]) {
        let Schedule { slots, tables, .. } = self.schedule;
        let fits = count >= LANES && tables.is_empty() && *slots <= MOST_SLOTS_IN_LANES;
        let lanes = if fits { LANES } else { 1 };
        self.lanes = lanes;
        self.labels.resize(slots * lanes, ZERO);
        self.labels[..lanes].fill(ZERO);
        self.labels[ONE as usize * lanes..][..lanes].fill(self.one);
        for (slots, given) in self.schedule.inputs.iter().zip(inputs) {
            for lane in 0..lanes {
                for (&(_, slot), &label) in slots.iter().zip(&given[(first + lane) * slots.len()..]) {
                    self.labels[slot as usize * lanes + lane] = label;
                }
            }
        }
    }

    /// Garbles the next `count` instances from their inputs' labels for 0. Their tables end at a whole byte.
    pub fn garble(
        &mut self,
        count: usize,
        inputs: &[Vec<Block>; 2],
        programming: &Bits,
        piece: &mut [Block],
        mut emit: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let (schedule, delta, mut filled) = (self.schedule, self.one, 0);
        let enough = 8 * piece_bytes::<S>(schedule);
        let mut advance = |piece: &mut [Block], filled| depart(piece, filled, enough, &mut emit);
        let (first, mut room) = (self.done, [Step::default(); BATCH]);
        while self.done < first + count {
            self.set_inputs(self.done - first, first + count - self.done, inputs);
            let (gates, labels, lanes) = (&mut self.gates, &mut self.labels[..], self.lanes);
            let start = self.done * schedule.programming_bits;
            let mut positions = schedule.tables.iter().map(|&first| start + first as usize);
            for layer in schedule.layers() {
                for ands in layer.ands.chunks(BATCH / lanes) {
                    let ands = in_lanes(ands, lanes, &mut room);
                    gates.put_ands(ands, delta, labels, (piece, filled));
                    filled = advance(piece, filled + S::AND_BITS * ands.len())?;
                }
                for (&step, first) in layer.universals.iter().zip(&mut positions) {
                    let truth = [0, 1, 2, 3].map(|bit| programming.get(first + bit));
                    gates.put_universal(step, truth, delta, labels, (piece, filled));
                    filled = advance(piece, filled + S::UNIVERSAL_BITS)?;
                }
                for switches in layer.switches.chunks(BATCH) {
                    let bits = &mut [false; BATCH][..switches.len()];
                    bits.iter_mut()
                        .zip(&mut positions)
                        .for_each(|(bit, position)| *bit = programming.get(position));
                    gates.put_switches(switches, bits, delta, labels, (piece, filled));
                    filled = advance(piece, filled + S::SWITCH_BITS * switches.len())?;
                }
                xors_in_lanes(layer.xors, lanes, labels);
            }
            self.take_outputs();
        }
        emit(&cast_slice(piece)[..filled.div_ceil(8)])
    }

    /// Evaluates the next `count` instances on their inputs' active labels.
    pub fn evaluate(
        &mut self,
        count: usize,
        inputs: &[Vec<Block>; 2],
        mut tables: impl Tables,
    ) -> Result<()> {
        let (first, mut room) = (self.done, [Step::default(); 2 * BATCH]);
        while self.done < first + count {
            self.set_inputs(self.done - first, first + count - self.done, inputs);
            let (gates, labels, lanes) = (&mut self.gates, &mut self.labels[..], self.lanes);
            for layer in self.schedule.layers() {
                for ands in layer.ands.chunks(2 * BATCH / lanes) {
                    let ands = in_lanes(ands, lanes, &mut room);
                    gates.run_ands(ands, tables.next(S::AND_BITS * ands.len())?, labels);
                }
                for &step in layer.universals {
                    gates.run_universal(step, tables.next(S::UNIVERSAL_BITS)?, labels);
                }
                for switches in layer.switches.chunks(2 * BATCH) {
                    gates.run_switches(switches, tables.next(S::SWITCH_BITS * switches.len())?, labels);
                }
                xors_in_lanes(layer.xors, lanes, labels);
            }
            self.take_outputs();
        }
        Ok(())
    }

    fn take_outputs(&mut self) {
        let (outputs, lanes) = (&self.schedule.outputs, self.lanes);
        let colours = |index: usize| {
            let labels = &self.labels[outputs[index] as usize * lanes..][..lanes];
            labels.iter().rfold(0, |word, &label| word << 1 | u64::from(low_bit(label)))
        };
        unslice(&mut self.colours, outputs.len(), self.done..self.done + lanes, colours);
        self.done += lanes;
    }

    /// The colours of all instances' outputs.
    pub fn colours(&self) -> Bits {
        Bits::from_packed(&self.colours, self.schedule.batch * self.schedule.outputs.len())
            .expect("the length was computed from the count")
    }
}

/// Each step once for each lane, on the places of the labels there.
#[inline]
fn in_lanes<'a>(steps: &'a [Step], lanes: usize, room: &'a mut [Step]) -> &'a [Step] {
    if lanes == 1 {
        return steps;
    }
    for (step, copies) in steps.iter().zip(room.as_chunks_mut::<LANES>().0) {
        let [a, b, out] = [step.a, step.b, step.out].map(|slot| slot * LANES as u32);
        for (copy, lane) in copies.iter_mut().zip(0..) {
            *copy = Step { a: a + lane, b: b + lane, out: out + lane };
        }
    }
    &room[..LANES * steps.len()]
}

#[inline]
fn xors_in_lanes(xors: &[Step], lanes: usize, labels: &mut [Block]) {
    if lanes == 1 {
        return run_xors(xors, labels);
    }
    let labels = labels.as_chunks_mut::<LANES>().0;
    for step in xors {
        let (a, b) = (labels[step.a as usize], labels[step.b as usize]);
        labels[step.out as usize] = std::array::from_fn(|lane| a[lane] ^ b[lane]);
    }
}
