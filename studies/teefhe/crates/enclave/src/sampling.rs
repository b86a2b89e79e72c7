//! The random polynomials of an encryption.

use chacha20::{
    ChaCha8Rng, ChaCha20Rng,
    rand_core::{Rng, SeedableRng},
};

use crate::{Prime, VARIANCE};

/// The secret errors: each is the difference of two sums of 20 coins, as in `fhe`.
pub fn errors(seed: &[u8; 32], errors: &mut [i8]) {
    const COINS: u32 = 2 * VARIANCE;
    let mut stream = ChaCha20Rng::from_seed(*seed);
    let mut heads = || (stream.next_u32() & ((1 << COINS) - 1)).count_ones() as i8;
    errors.fill_with(|| heads() - heads());
}

/// The public, uniform half of a ciphertext, drawn for one prime after another. `fhe` uses the same cipher for it.
pub struct Mask(ChaCha8Rng);

impl Mask {
    pub fn new(seed: &[u8; 32]) -> Self {
        Self(ChaCha8Rng::from_seed(*seed))
    }

    /// Rejects what is too large, so its time depends on the seed.
    #[inline]
    pub fn residue(&mut self, prime: &Prime) -> u64 {
        loop {
            let candidate = self.0.next_u64() >> prime.q.leading_zeros();
            if candidate < prime.q {
                return candidate;
            }
        }
    }
}
