//! The canonical form: bytes that the enclave takes have no second spelling, and evaluate as their gates say.

use std::collections::TryReserveError;

use circuit_form::{
    CircuitHash, Decoder, Encoding, FIRST_INPUT, Gate, GateSink, Owners, PackedGates, Shape, Wire, bits::Bits,
};
use sgx2pc_core::evaluator::Evaluator;

/// A header may claim millions of inputs. Such a circuit is loaded, and not evaluated.
pub const MOST_BITS: u32 = 4096;

/// A circuit as lists.
pub struct Listed {
    pub shape: Shape,
    gates: Vec<Gate>,
    outputs: Vec<Wire>,
}

impl GateSink for Listed {
    fn begin(shape: Shape) -> Result<Self, TryReserveError> {
        Ok(Self { shape, gates: Vec::new(), outputs: Vec::new() })
    }

    fn gate(&mut self, gate: Gate) -> Result<(), TryReserveError> {
        self.gates.push(gate);
        Ok(())
    }

    fn output(&mut self, wire: Wire) -> Result<(), TryReserveError> {
        self.outputs.push(wire);
        Ok(())
    }
}

impl Listed {
    /// One instance after the other, from each party's bits. `Circuit` is stricter than the enclave about gates.
    pub fn evaluate(&self, owners: &Owners, batch: u32, inputs: [&Bits; 2]) -> Bits {
        let (mut inputs, mut output) = (inputs.map(Bits::iter), Vec::new());
        for _ in 0..batch {
            let mut values = vec![false, true];
            for (group, &size) in self.shape.input_groups.iter().enumerate() {
                values.extend(inputs[owners.of(group) as usize].by_ref().take(size as usize));
            }
            for &gate in &self.gates {
                let value = |wire: Wire| values[wire as usize];
                values.push(match gate {
                    Gate::Xor(a, b) => value(a) != value(b),
                    Gate::And(a, b) => value(a) && value(b),
                    Gate::Or(a, b) => value(a) || value(b),
                    Gate::Inv(a) => !value(a),
                    Gate::Mux(a, b, select) => value(if value(select) { b } else { a }),
                    Gate::Unchosen(a, b, chosen) => (value(a) != value(b)) != value(chosen),
                    Gate::Universal(a, b, table) => {
                        value(table + 2 * Wire::from(value(a)) + Wire::from(value(b)))
                    }
                });
            }
            output.extend(self.outputs.iter().map(|&wire| values[wire as usize]));
        }
        Bits::from_fn(output.len(), |index| output[index])
    }
}

/// Bits that look random enough for a wrong gate to show.
pub fn scrambled(count: usize, seed: u64) -> Bits {
    Bits::from_fn(count, |index| {
        (seed + index as u64 + 1).wrapping_pow(3).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 62 != 0
    })
}

/// The circuit, if the bytes are one.
pub fn check(bytes: &[u8]) -> Option<(Listed, CircuitHash)> {
    // A byte at a time, nothing takes a fast path.
    let [whole, piecemeal] = [bytes.len().max(1), 1]
        .map(|size| bytes.chunks(size).try_fold(Decoder::<Listed>::default(), Decoder::feed)?.finish());
    let view = |decoded: &Result<(Listed, _), _>| {
        decoded.as_ref().map(|(listed, hash)| (listed.gates.clone(), *hash)).map_err(|error| *error)
    };
    assert_eq!(view(&whole), view(&piecemeal));
    let (listed, hash) = whole.ok()?;

    let gates = PackedGates::new(listed.gates.iter().copied(), FIRST_INPUT + listed.shape.inputs());
    let again = Encoding::new(&listed.shape, &gates, &listed.outputs);
    assert!(again.chunks().flatten().eq(bytes) && again.hash() == hash);
    if listed.shape.inputs() <= MOST_BITS {
        let (mut evaluator, _) =
            Decoder::<Evaluator>::default().feed(bytes).and_then(Decoder::finish).expect("it decoded before");
        let (owners, batch) = (Owners::default(), [1, 1, 3, 9, 65][bytes.len() % 5]);
        let inputs = circuit_form::Party::BOTH
            .map(|party| scrambled(batch * evaluator.shape().bits_of(&owners, party), party as u64));
        let output =
            evaluator.evaluate(&owners, batch, inputs.each_ref().map(Bits::packed)).expect("it is small");
        assert_eq!(&output[..], listed.evaluate(&owners, batch as u32, inputs.each_ref()).packed());
    }
    Some((listed, hash))
}
