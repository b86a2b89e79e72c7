//! Estimates a ciphertext's noise from the public parameters and the operations that made it. It sees no ciphertext.
//!
//! The estimate is a standard deviation, under the usual heuristic that a ciphertext's coefficients are uniform and
//! independent. Deviations are added, and not variances, so that it holds for operands whose noise is correlated.

use teefhe_enclave::{Parameters, VARIANCE};

/// How far a coefficient's noise may lie above the deviation: 3 bits for the tail of a normal distribution, and 7 for an
/// unlucky key or operand.
pub const MARGIN_BITS: f64 = 10.0;

/// The noise of one ciphertext.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Noise {
    /// The logarithm of its standard deviation.
    pub bits: f64,
    /// The longest chain of multiplications since an encryption.
    depth: u32,
    /// The primes that its modulus has lost.
    pub level: usize,
}

/// The logarithm of a sum, from those of its terms.
fn plus(a: f64, b: f64) -> f64 {
    a.max(b) + (1.0 + (-(a - b).abs()).exp2()).log2()
}

/// What depends on the primes that are left.
#[derive(Clone, Copy, Debug)]
struct Level {
    /// Key switching adds an error times each residue of a polynomial.
    switching: f64,
    limit: f64,
    last_prime: f64,
}

/// How noise grows under one set of parameters. All sizes are logarithms.
#[derive(Clone, Debug)]
pub struct Model {
    /// The rounding of two polynomials, of which the second is multiplied by the key.
    rounding: f64,
    /// A multiplication multiplies each operand's noise by `t * (c0 + c1 * s) / q` of the other.
    growth: f64,
    /// And adds the rounding of three polynomials, of which the last is multiplied by `s^2`.
    product_rounding: f64,
    levels: Vec<Level>,
}

impl Model {
    /// For `fhe`'s algorithms and distributions.
    pub fn new(parameters: &Parameters) -> Self {
        let (n, t) = (parameters.ring as f64, parameters.plaintext as f64);
        let primes: Vec<_> = parameters.primes.iter().map(|prime| prime.q as f64).collect();
        let key = n * f64::from(VARIANCE);
        let level = |left: &[f64]| Level {
            switching: (key * left.iter().map(|q| q * q / 3.0).sum::<f64>()).log2() / 2.0,
            limit: left.iter().map(|q| q.log2()).sum::<f64>() - (2.0 * t).log2() - MARGIN_BITS,
            last_prime: left[left.len() - 1].log2(),
        };
        let rounding = ((1.0 + key) / 12.0).log2() / 2.0;
        Self {
            rounding,
            growth: t.log2() + n.log2() / 2.0 + rounding,
            product_rounding: ((1.0 + key + 2.0 * key * key) / 12.0).log2() / 2.0,
            levels: (1..=primes.len()).rev().map(|count| level(&primes[..count])).collect(),
        }
    }

    /// Of a secret-key encryption: an error, and the rounding of `q * m / t`.
    pub fn fresh(&self) -> Noise {
        Noise { bits: (f64::from(VARIANCE) + 1.0 / 3.0).log2() / 2.0, depth: 0, level: 0 }
    }

    /// Of a sum or a difference.
    pub fn add(&self, a: Noise, b: Noise) -> Noise {
        Noise { bits: plus(a.bits, b.bits), depth: a.depth.max(b.depth), ..a }
    }

    /// Of a product with a public number.
    pub fn scale(&self, a: Noise, factor: u64) -> Noise {
        Noise { bits: a.bits + (factor as f64).log2(), ..a }
    }

    /// Of a relinearised product.
    ///
    /// Noise of depth `k` has the key as a factor `k` times already, and perhaps the other operand too. The variance of
    /// a random polynomial's `k`-th power has a factor `k!`, so each of the two adds `k + 1` to this step's.
    pub fn multiply(&self, a: Noise, b: Noise) -> Noise {
        let grown = |noise: Noise| noise.bits + self.growth + f64::from(noise.depth + 1).log2();
        let bits =
            plus(plus(grown(a), grown(b)), plus(self.product_rounding, self.levels[a.level].switching));
        Noise { bits, depth: a.depth.max(b.depth) + 1, ..a }
    }

    /// Of a ciphertext plus a rotation of itself.
    pub fn add_rotated(&self, a: Noise) -> Noise {
        Noise { bits: plus(a.bits + 1.0, self.levels[a.level].switching), ..a }
    }

    /// Of a ciphertext whose modulus has lost its last prime, unless that is the only one.
    pub fn switch_down(&self, a: Noise) -> Option<Noise> {
        let bits = plus(a.bits - self.levels[a.level].last_prime, self.rounding);
        (a.level + 1 < self.levels.len()).then_some(Noise { bits, depth: a.depth.max(1), level: a.level + 1 })
    }

    /// Whether a product loses next to none of its budget if this operand drops a prime first. Two must remain, or `fhe`
    /// could not relinearise it.
    pub fn can_spare_a_prime(&self, a: Noise) -> bool {
        let is_free = |lower: Noise| lower.bits + self.growth > self.levels[lower.level].switching + 3.0;
        a.level + 2 < self.levels.len() && self.switch_down(a).is_some_and(is_free)
    }

    /// The share of the noise budget that is used. Up to 1, a ciphertext decrypts with the whole margin to spare.
    pub fn used(&self, noise: Noise) -> f64 {
        noise.bits / self.levels[noise.level].limit.max(0.0)
    }
}
