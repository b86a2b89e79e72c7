//! Garbles and evaluates whole circuits, one instance after the other. No I/O.
//!
//! The evaluator's label for both constants is 0.

use anyhow::Result;
use circuit_form::{ONE, Party, bits::Bits, slices::unslice};

use super::half_gates::{BATCH, HalfGates};
use crate::{
    Schedule,
    block::{Block, ZERO, low_bit, number, zeros},
    cipher::Prg,
    schedule::run_xors,
};

/// Tables go out in pieces of 64 KiB, so that the link works while the garbler does.
const PIECE_BLOCKS: usize = 4096;

/// The garbler's work without its link.
pub struct Garbling {
    prg: Prg,
    pub(super) hash_key: Block,
    gates: HalfGates,
    piece: Vec<Block>,
}

/// What the garbler keeps of a garbled circuit. Each list holds one instance after the other.
pub struct Labels {
    pub(super) delta: Block,
    /// The labels for 0 of each party's inputs.
    pub(super) input_zeros: [Vec<Block>; 2],
    pub(super) output_colours: Bits,
}

impl Garbling {
    /// With a new key for the hash.
    pub fn new() -> Result<Self> {
        let mut prg = Prg::fresh()?;
        let hash_key = prg.block();
        Ok(Self {
            prg,
            hash_key,
            gates: HalfGates::new(hash_key),
            piece: vec![ZERO; PIECE_BLOCKS + 2 * BATCH],
        })
    }

    /// Garbles, and hands the tables to `emit` piece by piece.
    ///
    /// As in ABY, universal gates are garbled from the `programming`, which is party 0's input. Without any, it is
    /// not looked at.
    pub fn garble(
        &mut self,
        schedule: &Schedule,
        programming: &Bits,
        mut emit: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<Labels> {
        if !schedule.tables.is_empty() {
            schedule.check_input(Party::Zero, programming.len())?;
        }
        let delta = self.prg.block() | number(1);
        let [own, theirs] = schedule.inputs.each_ref().map(|slots| zeros(schedule.batch * slots.len()));
        let mut input_zeros = [own?, theirs?];
        input_zeros.iter_mut().for_each(|labels| self.prg.fill(labels));
        let (mut labels, mut colours) = (zeros(schedule.slots)?, Colours::new(schedule)?);
        labels[ONE as usize] = delta;

        let mut filled = 0;
        let mut advance = |piece: &[Block], filled: usize| match filled {
            ..PIECE_BLOCKS => Ok(filled),
            _ => emit(bytemuck::cast_slice(&piece[..filled])).map(|()| 0),
        };
        for instance in 0..schedule.batch {
            set_inputs(schedule, instance, &input_zeros, &mut labels);
            let start = instance * schedule.input_bits[0];
            let truth = |&first: &u32| [0, 1, 2, 3].map(|bit| programming.get(start + first as usize + bit));
            let mut truths = schedule.tables.iter().map(truth);
            for layer in schedule.layers() {
                for ands in layer.ands.chunks(BATCH) {
                    self.gates.garble(ands, delta, &mut labels, &mut self.piece[filled..]);
                    filled = advance(&self.piece, filled + 2 * ands.len())?;
                }
                for (&step, truth) in layer.universals.iter().zip(&mut truths) {
                    let rows = self.gates.garble_universal(step, truth, delta, &mut labels);
                    self.piece[filled..][..rows.len()].copy_from_slice(&rows);
                    filled = advance(&self.piece, filled + rows.len())?;
                }
                run_xors(layer.xors, &mut labels);
            }
            colours.add(instance, &labels);
        }
        emit(bytemuck::cast_slice(&self.piece[..filled]))?;
        Ok(Labels { delta, input_zeros, output_colours: colours.finish() })
    }
}

/// The blocks in the tables of all instances.
pub(super) fn table_blocks(schedule: &Schedule) -> usize {
    schedule.batch * (2 * schedule.ands + 3 * schedule.tables.len())
}

/// Evaluates on the active labels of each party's inputs, and returns the colours of the outputs.
pub(super) fn evaluate(
    gates: &mut HalfGates,
    schedule: &Schedule,
    mut tables: &[Block],
    inputs: &[Vec<Block>; 2],
) -> Result<Bits> {
    let (mut labels, mut colours) = (zeros(schedule.slots)?, Colours::new(schedule)?);
    for instance in 0..schedule.batch {
        set_inputs(schedule, instance, inputs, &mut labels);
        for layer in schedule.layers() {
            for ands in layer.ands.chunks(2 * BATCH) {
                gates.evaluate(ands, tables, &mut labels);
                tables = &tables[2 * ands.len()..];
            }
            for &step in layer.universals {
                gates.evaluate_universal(step, tables, &mut labels);
                tables = &tables[3..];
            }
            run_xors(layer.xors, &mut labels);
        }
        colours.add(instance, &labels);
    }
    Ok(colours.finish())
}

fn set_inputs(schedule: &Schedule, instance: usize, inputs: &[Vec<Block>; 2], labels: &mut [Block]) {
    for (slots, given) in schedule.inputs.iter().zip(inputs) {
        for (&(_, slot), &label) in slots.iter().zip(&given[instance * slots.len()..]) {
            labels[slot as usize] = label;
        }
    }
}

/// Collects the colours of the outputs' labels.
struct Colours<'a> {
    schedule: &'a Schedule,
    packed: Vec<u8>,
}

impl<'a> Colours<'a> {
    fn new(schedule: &'a Schedule) -> Result<Self> {
        Ok(Self { schedule, packed: zeros((schedule.batch * schedule.outputs.len()).div_ceil(8))? })
    }

    fn add(&mut self, instance: usize, labels: &[Block]) {
        let outputs = &self.schedule.outputs;
        let colour = |index: usize| low_bit(labels[outputs[index] as usize]).into();
        unslice(&mut self.packed, outputs.len(), instance..instance + 1, colour);
    }

    fn finish(self) -> Bits {
        Bits::from_packed(&self.packed, self.schedule.batch * self.schedule.outputs.len())
            .expect("the length was computed from the count")
    }
}
