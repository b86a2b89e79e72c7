//! The baseline for the evaluator: a byte for each wire, a branch for each gate, and no bounds checks, as in C.

use anyhow::{Result, bail};
use circuit_form::{FIRST_INPUT, Gate, ONE, Wire, bits::Bits};
use circuitgen::Circuit;

struct PlainGate {
    is_and: bool,
    a: Wire,
    b: Wire,
}

pub struct PlainLoop<'a> {
    circuit: &'a Circuit,
    gates: Vec<PlainGate>,
    values: Vec<u8>,
}

impl<'a> PlainLoop<'a> {
    pub fn new(circuit: &'a Circuit) -> Result<Self> {
        let gates = circuit.each_gate().map(|gate| match gate {
            Gate::And(a, b) => Ok(PlainGate { is_and: true, a, b }),
            Gate::Xor(a, b) => Ok(PlainGate { is_and: false, a, b }),
            Gate::Inv(a) => Ok(PlainGate { is_and: false, a, b: ONE }),
            _ => bail!("the plain loop has only AND, XOR and INV"),
        });
        let mut values = vec![0; circuit.first_gate_wire() as usize + circuit.shape().gates as usize];
        values[ONE as usize] = 1;
        Ok(Self { circuit, gates: gates.collect::<Result<_>>()?, values })
    }

    pub fn set_inputs(&mut self, inputs: &Bits) {
        self.values[FIRST_INPUT as usize..]
            .iter_mut()
            .zip(inputs.iter())
            .for_each(|(value, bit)| *value = bit.into());
    }

    /// Only this is timed, though the evaluator's time has its unpacking, packing and wiping too.
    #[inline(never)]
    pub fn run(&mut self) {
        let values = self.values.as_mut_ptr();
        for (gate, out) in self.gates.iter().zip(self.circuit.first_gate_wire() as usize..) {
            // SAFETY: a `Circuit`'s gates read only earlier wires, and `values` has an entry for every wire.
            unsafe {
                let (a, b) = (*values.add(gate.a as usize), *values.add(gate.b as usize));
                *values.add(out) = if gate.is_and { a & b } else { a ^ b };
            }
        }
    }

    pub fn output(&self) -> Bits {
        let outputs = self.circuit.outputs();
        Bits::from_fn(outputs.len(), |index| self.values[outputs[index] as usize] == 1)
    }
}
