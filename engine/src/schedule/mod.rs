//! A circuit as both protocols run it: ANDs and XORs in layers, on a small set of reused slots.

mod lower;
mod order;
mod slots;

use std::{borrow::Cow, path::Path};

use anyhow::{Result, ensure};
use circuit_form::{FIRST_INPUT, MAX_BATCH, Owners, Party, Receivers, bits::Bits};
use circuitgen::{Circuit, formats};

use crate::Function;
pub use lower::Programmed;
use order::{Order, STAGES};
use slots::{Slots, UNREAD};

/// A place for one wire's value. The constants have the slots of their own numbers.
pub(crate) type Slot = u32;

/// An AND or an XOR. Steps must write in their order: `out` may be a slot that earlier steps read last.
#[derive(Clone, Copy, Default)]
pub struct Step {
    /// The slot of one input.
    pub a: Slot,
    /// The slot of the other.
    pub b: Slot,
    /// The slot of the result.
    pub out: Slot,
}

/// ANDs, universal gates and switches that do not depend on each other, then the XORs that need no later one.
pub(crate) struct Layer<'a> {
    pub ands: &'a [Step],
    pub universals: &'a [Step],
    pub switches: &'a [Step],
    pub xors: &'a [Step],
}

/// All that is public about a computation. Its counts and positions are those of one instance.
pub struct Schedule {
    steps: Vec<Step>,
    /// Where each stage ends in `steps`. Each layer has those of a [`Layer`].
    stage_ends: Vec<[u32; STAGES]>,
    pub(crate) slots: usize,
    pub(crate) ands: usize,
    pub(crate) switches: usize,
    /// For each universal gate and switch in turn, where its four bits or its one start in the programming.
    pub(crate) tables: Vec<u32>,
    pub(crate) programming_bits: usize,
    /// The bits of each party's input that go to a slot, as (position in the input, slot). Those of `tables` do not.
    pub(crate) inputs: [Vec<(u32, Slot)>; 2],
    pub(crate) input_bits: [usize; 2],
    pub(crate) outputs: Vec<Slot>,
    pub(crate) receivers: Receivers,
    pub(crate) batch: usize,
}

impl Schedule {
    /// Schedules `batch` instances of a circuit in the rounds of one, and frees the circuit as early as it can.
    /// Inputs and outputs hold one instance after the other.
    pub fn new(
        circuit: Circuit,
        owners: &Owners,
        receivers: Receivers,
        batch: u32,
        programmed: Programmed,
    ) -> Result<Self> {
        ensure!((1..=MAX_BATCH).contains(&batch), "a batch has 1 to {MAX_BATCH} instances, not {batch}");
        let shape = circuit.shape().clone();
        ensure!(
            shape.permits(owners, receivers),
            "the party that programs a universal circuit cannot get its output"
        );

        let programmed = if owners.of(0) == Party::Zero { programmed } else { Programmed::None };
        let (mut order, outputs) = (Order::of(&circuit, programmed), circuit.outputs().to_vec());
        drop(circuit);
        order.sort();
        let Order { mut steps, stages, stage_ends, tables, .. } = order;
        let ands = stage_ends
            .iter()
            .scan(0, |start, &[ands, .., end]| Some((ands - std::mem::replace(start, end)) as usize))
            .sum();
        let switches = stage_ends.iter().map(|&[_, start, end, _]| (end - start) as usize).sum();

        let mut slots = Slots::new(stages);
        let outputs = outputs.iter().map(|&wire| slots.read(wire)).collect();
        slots.assign(&mut steps);

        let mut inputs = Party::BOTH.map(|party| {
            (0..).zip(shape.wires_of(owners, party).map(|wire| slots.of(wire))).collect::<Vec<_>>()
        });
        let input_bits = inputs.each_ref().map(Vec::len);
        let mut in_table = vec![false; input_bits[0]];
        let tables = tables.into_iter().map(|(stage, wire)| {
            in_table[(wire - FIRST_INPUT) as usize..][..order::programming_bits(stage)].fill(true);
            wire - FIRST_INPUT
        });
        let tables = tables.collect();
        inputs[0].retain(|&(position, slot)| !in_table[position as usize] || slot != UNREAD);
        let slots = slots.count();
        Ok(Self {
            steps,
            stage_ends,
            slots,
            ands,
            switches,
            tables,
            programming_bits: shape.programming_bits() as usize,
            inputs,
            input_bits,
            outputs,
            receivers,
            batch: batch as usize,
        })
    }

    pub(crate) fn layers(&self) -> impl Iterator<Item = Layer<'_>> {
        (0..self.depth()).map(|index| self.layer(index))
    }

    /// How many layers it has. The first has only XORs.
    pub(crate) fn depth(&self) -> usize {
        self.stage_ends.len()
    }

    #[inline]
    pub(crate) fn layer(&self, index: usize) -> Layer<'_> {
        let mut start = index.checked_sub(1).map_or(0, |before| self.stage_ends[before][STAGES - 1]);
        let [ands, universals, switches, xors] = self.stage_ends[index]
            .map(|end| &self.steps[std::mem::replace(&mut start, end) as usize..end as usize]);
        Layer { ands, universals, switches, xors }
    }

    fn is_garbled_from_programming_by(&self, party: Party) -> bool {
        party == Party::Zero && !self.tables.is_empty()
    }
}

impl Function for Schedule {
    fn read(
        path: &Path,
        owners: Option<&Owners>,
        receivers: Receivers,
        batch: u32,
        programmed: Programmed,
    ) -> Result<Self> {
        let circuit = formats::read_file(path)?;
        let owners = owners.cloned().unwrap_or_else(|| circuit.default_owners());
        Self::new(circuit, &owners, receivers, batch, programmed)
    }

    fn input_bits(&self, party: Party) -> usize {
        self.batch * self.input_bits[party as usize]
    }

    fn programming<'a>(&self, party: Party, input: &'a Bits) -> Cow<'a, Bits> {
        let (bits, stride) = (self.programming_bits, self.input_bits[0]);
        if !self.is_garbled_from_programming_by(party) {
            Cow::default()
        } else if bits == stride {
            Cow::Borrowed(input)
        } else {
            let mut places = (0..self.batch).flat_map(|instance| instance * stride..instance * stride + bits);
            Cow::Owned(Bits::from_fn(self.batch * bits, |_| places.next().is_some_and(|at| input.get(at))))
        }
    }

    fn repeated_programming(&self, party: Party, one: Bits) -> Result<Bits> {
        if !self.is_garbled_from_programming_by(party) {
            return Ok(Bits::default());
        }
        let (bits, expected) = (one.len(), self.programming_bits);
        ensure!(bits == expected, "the setup needs {expected} programming bits, but was given {bits}");
        Ok(if self.batch == 1 { one } else { Bits::concat(&vec![one; self.batch]) })
    }
}

/// Runs XOR steps, which are free in both protocols.
#[inline]
pub(crate) fn run_xors<T: Copy + std::ops::BitXor<Output = T>>(xors: &[Step], values: &mut [T]) {
    for step in xors {
        values[step.out as usize] = values[step.a as usize] ^ values[step.b as usize];
    }
}
