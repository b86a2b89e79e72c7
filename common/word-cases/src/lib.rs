//! Programs on words for tests, and the plain evaluation that gives their right outputs. No product depends on it.

mod programs;
mod reference;

use circuit_form::{Owners, bits::Bits};
pub use programs::{TYPES, every_kernel, random, unaligned};
use rand_chacha::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng},
};
pub use reference::{evaluate, wrapped};
use word_form::{Program, Type};

struct Dice(ChaCha8Rng);

impl Dice {
    fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    fn below(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// An edge value, or one of any magnitude and sign.
    fn element(&mut self, dtype: Type) -> i128 {
        let value = i128::from(self.0.next_u64() >> (63 - self.below(dtype.bits() as usize)));
        let edge = self.pick(&edges(dtype));
        reference::wrapped(self.pick(&[value, -value, edge]), dtype)
    }
}

/// The values at which arithmetic, order, or a shift by that amount changes its behaviour. They are not yet cut to size.
pub fn edges(dtype: Type) -> [i128; 16] {
    let (bits, top) = (i128::from(dtype.bits()), 1 << (dtype.bits() - 1));
    [0, 1, 2, 3, 7, -1, -2, -7, bits - 1, bits, bits + 1, 256, top - 1, top, top + 1, top / 2]
}

/// Elements as an input or an output has them.
pub fn packed(values: &[i128], dtype: Type) -> Bits {
    let bits = dtype.bits() as usize;
    Bits::from_fn(values.len() * bits, |bit| values[bit / bits] >> (bit % bits) & 1 == 1)
}

/// Each party's seeded input for `batch` instances, and the right output.
pub fn instances(program: &Program, owners: &Owners, batch: usize, seed: u64) -> ([Bits; 2], Bits) {
    let (mut dice, mut inputs, mut outputs) = (Dice::new(seed), [vec![], vec![]], vec![]);
    for _ in 0..batch {
        let mut groups = vec![];
        for (group, step) in program.inputs().iter().enumerate() {
            groups.push((0..step.len()).map(|_| dice.element(step.dtype)).collect::<Vec<_>>());
            inputs[owners.of(group) as usize].push(packed(&groups[group], step.dtype));
        }
        outputs.push(evaluate(program, &groups));
    }
    (inputs.map(|groups| Bits::concat(&groups)), Bits::concat(&outputs))
}
