//! BFV's public parameters, and the bounds that give them 128-bit security.
//!
//! The bounds are as Microsoft SEAL tabulates them. They assume a ternary key, and errors with a deviation of about
//! 3.2. `fhe` draws both with a deviation of 3.16, so its key is wider than assumed. It switches keys without a further
//! prime.

use alloc::vec::Vec;

use enclave_service::Refusal;

use crate::require;

/// The rings' sizes.
pub const RINGS: [usize; 5] = [2048, 4096, 8192, 16384, 32768];
/// For each ring, from the HomomorphicEncryption.org standard: 128 bits against classical attacks, for a ternary key.
const MAX_MODULUS_BITS: [u32; 5] = [54, 109, 218, 438, 881];
/// Of the centred binomial distribution that `fhe` draws both keys and errors from.
pub const VARIANCE: u32 = 10;
/// Keeps the error of the decryption's fixed-point rounding below 2^-10.
const MAX_PLAINTEXT_BITS: u32 = 50;

/// The most bits that the ciphertexts' modulus may have in a ring of this size.
pub fn max_modulus_bits(ring: usize) -> Option<u32> {
    RINGS.iter().position(|&each| each == ring).map(|place| MAX_MODULUS_BITS[place])
}

/// A factor of the ciphertexts' modulus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Prime {
    /// The prime.
    pub q: u64,
    /// The root of unity of its transform.
    pub root: u64,
}

impl Prime {
    /// The size of a residue.
    pub fn bits(&self) -> u32 {
        u64::BITS - self.q.leading_zeros()
    }
}

/// All of it is public.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameters {
    /// The number of a polynomial's coefficients.
    pub ring: usize,
    /// The plaintexts' modulus, `t`.
    pub plaintext: u64,
    /// Their product is the ciphertexts' modulus, `q`.
    pub primes: Vec<Prime>,
}

impl Parameters {
    /// The size of the ciphertexts' modulus, rounded up for each prime.
    pub fn modulus_bits(&self) -> u32 {
        self.primes.iter().map(Prime::bits).sum()
    }

    /// Refuses what is weaker than 128 bits, or does not fit the arithmetic.
    pub fn check(&self) -> Result<(), Refusal> {
        let most = max_modulus_bits(self.ring);
        let most = most.ok_or(Refusal("the ring's size must be a power of two from 2,048 to 32,768"))?;
        let t = self.plaintext;
        require(t & 1 == 1 && t > 1, "the plaintext modulus must be odd and above 1")?;
        require(t >> MAX_PLAINTEXT_BITS == 0, "the plaintext modulus has more than 50 bits")?;
        require((1..=32).contains(&self.primes.len()), "there must be 1 to 32 primes")?;
        for &Prime { q, .. } in &self.primes {
            require(q > t && q >> 62 == 0, "a prime must lie between the plaintext modulus and 2^62")?;
            require(q & (2 * self.ring as u64 - 1) == 1, "a prime must be 1 modulo twice the ring's size")?;
        }
        require(self.modulus_bits() <= most, "the modulus is too large for 128-bit security in this ring")
    }

    /// 64-bit words: the ring, the plaintext modulus, and each prime with its root.
    pub fn encode(&self) -> Vec<u8> {
        let pairs = self.primes.iter().flat_map(|prime| [prime.q, prime.root]);
        [self.ring as u64, self.plaintext].into_iter().chain(pairs).flat_map(u64::to_le_bytes).collect()
    }

    /// Reads what [`Self::encode`] wrote, and checks nothing else.
    pub fn decode(bytes: &[u8]) -> Result<Self, Refusal> {
        let ([first, primes @ ..], []) = bytes.as_chunks::<16>() else {
            return Err(Refusal("the parameters are malformed"));
        };
        let pair = |bytes: &[u8; 16]| {
            let both = u128::from_le_bytes(*bytes);
            (both as u64, (both >> 64) as u64)
        };
        let (ring, plaintext) = pair(first);
        let primes = primes.iter().map(pair).map(|(q, root)| Prime { q, root }).collect();
        Ok(Self { ring: ring as usize, plaintext, primes })
    }

    /// A heap that holds the key, its tables and one refresh.
    pub fn heap_bytes(&self) -> u64 {
        ((1 << 20) + self.ring * (32 + 80 * self.primes.len())) as u64
    }
}
