//! Evaluates a circuit on secret inputs.
//!
//! Wire values meet only AND, OR, XOR and shifts by public amounts. Every branch and every address depends on the
//! circuit, the owners or the batch size, and those are public.

mod lanes;
mod loops;
mod program;

use alloc::{collections::TryReserveError, vec::Vec};

use circuit_form::{
    FIRST_INPUT, Gate, GateSink, ONE, Owners, Party, Shape, Wire,
    slices::{WORD_BITS, slice, unslice},
};
use zeroize::Zeroizing;

use lanes::{Lanes, Wide};
use program::Program;

/// A batch gets the widest lanes whose values fit in this, so that it does not push a large circuit into paging.
const MAX_BATCH_VALUE_BYTES: u64 = 16 << 20;

/// A circuit as the enclave keeps it: under 8.5 bytes a gate, and 1 byte a wire.
pub struct Evaluator {
    shape: Shape,
    program: Program,
    outputs: Vec<Wire>,
    /// All zero between evaluations. It is allocated with the circuit, so a circuit that loads can be evaluated.
    values: Vec<u8>,
}

impl GateSink for Evaluator {
    fn begin(shape: Shape) -> Result<Self, TryReserveError> {
        let (program, mut outputs) = (Program::with_room_for(&shape)?, Vec::new());
        outputs.try_reserve_exact(shape.outputs as usize)?;
        Ok(Self { values: zeros(wires(&shape))?, shape, program, outputs })
    }

    #[inline(always)]
    fn gate(&mut self, gate: Gate) -> Result<(), TryReserveError> {
        self.program.push(gate)
    }

    fn output(&mut self, wire: Wire) -> Result<(), TryReserveError> {
        self.outputs.push(wire);
        Ok(())
    }
}

fn wires(shape: &Shape) -> usize {
    (FIRST_INPUT + shape.inputs() + shape.gates) as usize
}

fn zeros<L: Lanes>(length: usize) -> Result<Vec<L>, TryReserveError> {
    let mut values = Vec::new();
    values.try_reserve_exact(length)?;
    values.resize(length, L::default());
    Ok(values)
}

fn wipe<L: Lanes>(values: &mut [L]) {
    values.fill(L::default());
    zeroize::optimization_barrier(values);
}

/// How many instances go through the circuit at once.
fn lanes_for(shape: &Shape, batch: usize) -> usize {
    let fits = |lanes: usize| wires(shape) as u64 * lanes as u64 / 8 <= MAX_BATCH_VALUE_BYTES;
    match batch {
        _ if batch > u64::COUNT && fits(Wide::COUNT) => Wide::COUNT,
        _ if batch > u8::COUNT && fits(u64::COUNT) => u64::COUNT,
        _ => u8::COUNT,
    }
}

impl Evaluator {
    /// The most heap that a circuit takes while it loads, given how many of its gates have three operands.
    pub fn heap_bytes(shape: &Shape, thirds: u64) -> u64 {
        Program::heap_bytes(shape.gates.into(), thirds) + wires(shape) as u64 + 4 * u64::from(shape.outputs)
    }

    /// The further heap that the wires' values take while a batch is evaluated.
    pub fn batch_heap_bytes(shape: &Shape, batch: usize) -> u64 {
        match lanes_for(shape, batch) {
            u8::COUNT => 0,
            lanes => (wires(shape) * lanes / 8) as u64,
        }
    }

    /// The circuit's dimensions.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Evaluates `batch` instances. The parties' inputs and the output are packed, one instance after the other.
    ///
    /// # Panics
    ///
    /// If an input is shorter than `batch` times [`Shape::bits_of`].
    pub fn evaluate(
        &mut self,
        owners: &Owners,
        batch: usize,
        inputs: [&[u8]; 2],
    ) -> Result<Zeroizing<Vec<u8>>, TryReserveError> {
        for (party, input) in Party::BOTH.into_iter().zip(inputs) {
            assert!(8 * input.len() >= batch * self.shape.bits_of(owners, party), "an input is too short");
        }
        let mut output = Zeroizing::new(zeros((batch * self.outputs.len()).div_ceil(8))?);
        let job = Job { owners, batch, inputs, output: &mut output };
        // A heap that was not sized for this batch gives narrower lanes, down to those that came with the circuit.
        let lanes = lanes_for(&self.shape, batch);
        if let Some(mut values) = self.values_within::<Wide>(lanes) {
            self.run(job, &mut values);
        } else if let Some(mut values) = self.values_within::<u64>(lanes) {
            self.run(job, &mut values);
        } else {
            let mut values = core::mem::take(&mut self.values);
            self.run(job, &mut values);
            self.values = values;
        }
        Ok(output)
    }

    fn values_within<L: Lanes>(&self, lanes: usize) -> Option<Vec<L>> {
        (L::COUNT <= lanes).then(|| zeros(self.values.len()).ok())?
    }

    /// Leaves `values` wiped.
    fn run<L: Lanes>(&self, Job { owners, batch, inputs, output }: Job, values: &mut [L]) {
        values[ONE as usize] = L::mask(-1);
        for first in (0..batch).step_by(L::COUNT) {
            let end = batch.min(first + L::COUNT);
            let words =
                || (first..end).step_by(WORD_BITS).map(|start| start..end.min(start + WORD_BITS)).enumerate();
            for (party, input) in Party::BOTH.into_iter().zip(inputs) {
                for (index, instances) in words() {
                    let mut wires = self.shape.wires_of(owners, party);
                    slice(input, self.shape.bits_of(owners, party), instances, |word| {
                        if let Some(wire) = wires.next() {
                            values[wire as usize].set_word(index, word);
                        }
                    });
                }
            }
            loops::run(&self.program, values);
            for (index, instances) in words() {
                unslice(output, self.outputs.len(), instances, |bit| {
                    values[self.outputs[bit] as usize].word(index)
                });
            }
        }
        wipe(values);
    }
}

struct Job<'a> {
    owners: &'a Owners,
    batch: usize,
    inputs: [&'a [u8]; 2],
    output: &'a mut [u8],
}
