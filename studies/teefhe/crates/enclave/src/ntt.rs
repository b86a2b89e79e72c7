//! The number-theoretic transform modulo `X^n + 1`, with Harvey's lazy butterflies.
//!
//! As in `fhe`, place `i` of a transform has the polynomial's value at `root^(2 * reverse(i) + 1)`.

use alloc::vec::Vec;

use enclave_service::Refusal;

use crate::{
    modulus::{Factor, Modulus, fold},
    require, zeros,
};

pub struct Ntt {
    modulus: Modulus,
    /// The root's powers, in bit-reversed order.
    twiddles: Vec<Factor>,
}

impl Ntt {
    pub fn new(modulus: Modulus, root: u64, ring: usize) -> Result<Self, Refusal> {
        let is_primitive = root < modulus.q && modulus.power(root, ring as u64) == modulus.q - 1;
        require(is_primitive, "a root of unity does not have twice the ring's size as its order")?;
        let (mut twiddles, root, mut power) = (zeros(ring)?, modulus.factor(root), 1);
        for exponent in 0..ring {
            twiddles[exponent.reverse_bits() >> (usize::BITS - ring.ilog2())] = modulus.factor(power);
            power = modulus.times(power, root);
        }
        Ok(Self { modulus, twiddles })
    }

    /// Takes values below `4q`, and leaves them so.
    pub fn forward(&self, values: &mut [u64]) {
        let (modulus, twice) = (self.modulus, 2 * self.modulus.q);
        for stage in 0..values.len().ilog2() {
            butterflies(values, stage, self.twiddles[1 << stage..2 << stage].iter(), |x, y, twiddle| {
                let (x, product) = (fold(x, twice), modulus.times_lazily(y, twiddle));
                (x + product, x + twice - product)
            });
        }
    }

    /// The inverse, times the ring's size. Takes values below `2q`, and leaves them so.
    pub fn backward(&self, values: &mut [u64]) {
        let (modulus, twice) = (self.modulus, 2 * self.modulus.q);
        for stage in (0..values.len().ilog2()).rev() {
            // Read backwards, a stage's twiddles are the negatives of their inverses.
            butterflies(
                values,
                stage,
                self.twiddles[1 << stage..2 << stage].iter().rev(),
                |x, y, twiddle| (fold(x + y, twice), modulus.times_lazily(y + twice - x, twiddle)),
            );
        }
    }
}

/// Joins the two halves of each of the stage's blocks, with a twiddle for each block.
#[inline(always)]
fn butterflies<'a>(
    mut values: &mut [u64],
    stage: u32,
    twiddles: impl Iterator<Item = &'a Factor>,
    butterfly: impl Fn(u64, u64, Factor) -> (u64, u64),
) {
    let half = values.len() >> (stage + 1);
    for &twiddle in twiddles {
        let (block, rest) = values.split_at_mut(2 * half);
        let (low, high) = block.split_at_mut(half);
        for (x, y) in low.iter_mut().zip(high) {
            (*x, *y) = butterfly(*x, *y, twiddle);
        }
        values = rest;
    }
}
