//! Fixed inputs, and the output that they must give.

use anyhow::Result;
use circuitgen::{Bits, Circuit};

pub struct Case {
    pub inputs: [Bits; 2],
    pub expected: Bits,
}

impl Case {
    /// For a circuit with one input group for each party. Cases 0 to 3 have every pair of first bits.
    pub fn new(circuit: &Circuit, number: usize) -> Result<Self> {
        let mut state = number as u64;
        let inputs = [0, 1].map(|party| {
            Bits::from_fn(circuit.shape().input_groups[party] as usize, |index| {
                state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
                if index == 0 { number >> party & 1 == 0 } else { state >> 63 == 1 }
            })
        });
        Ok(Self { expected: circuit.evaluate(&inputs)?, inputs })
    }
}
