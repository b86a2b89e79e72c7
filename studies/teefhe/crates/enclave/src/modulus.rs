//! Constant-time arithmetic modulo an odd number below 2^62, without division.

use cmov::Cmov;

/// `value - bound`, unless that is negative.
#[inline(always)]
pub fn fold(value: u64, bound: u64) -> u64 {
    let (mut less, borrowed) = value.overflowing_sub(bound);
    less.cmovnz(&value, borrowed.into());
    less
}

#[inline(always)]
fn high(a: u64, b: u64) -> u64 {
    ((u128::from(a) * u128::from(b)) >> 64) as u64
}

/// A residue that is ready for Shoup's multiplication.
#[derive(Clone, Copy, Default)]
pub struct Factor {
    value: u64,
    /// `value * 2^64 / q`, rounded down.
    quotient: u64,
}

#[derive(Clone, Copy)]
pub struct Modulus {
    pub q: u64,
    /// `1 / q` modulo 2^64.
    inverse: u64,
    /// 2^64 modulo `q`.
    radix: Factor,
}

impl Modulus {
    pub fn new(q: u64) -> Self {
        // An odd number is its own inverse in three bits, and each of Newton's steps doubles them.
        let inverse = (0..5).fold(q, |x, _| x.wrapping_mul(2u64.wrapping_sub(q.wrapping_mul(x))));
        let shifted = |value| (0..64).fold(value, |x, _| fold(2 * x, q));
        let value = shifted(1);
        Self {
            q,
            inverse,
            radix: Factor { value, quotient: shifted(value).wrapping_neg().wrapping_mul(inverse) },
        }
    }

    /// For a `value` below `q`, which may be secret. Without its remainder, `value * 2^64` is a multiple of `q`, and
    /// the quotient is then a product with the inverse.
    pub fn factor(&self, value: u64) -> Factor {
        Factor { value, quotient: self.times(value, self.radix).wrapping_neg().wrapping_mul(self.inverse) }
    }

    /// The product, below `2q`, for any `x`.
    #[inline(always)]
    pub fn times_lazily(&self, x: u64, factor: Factor) -> u64 {
        x.wrapping_mul(factor.value).wrapping_sub(high(x, factor.quotient).wrapping_mul(self.q))
    }

    /// The product, below `q`, for any `x`.
    #[inline(always)]
    pub fn times(&self, x: u64, factor: Factor) -> u64 {
        fold(self.times_lazily(x, factor), self.q)
    }

    /// For any `x`, and a `y` below `q`.
    pub fn product(&self, x: u64, y: u64) -> u64 {
        self.times(x, self.factor(y))
    }

    /// The residue of a number whose magnitude is below `q`.
    #[inline(always)]
    pub fn signed(&self, small: i8) -> u64 {
        fold(self.q.wrapping_add_signed(small.into()), self.q)
    }

    /// The exponent must be public.
    pub fn power(&self, base: u64, exponent: u64) -> u64 {
        (0..u64::BITS).rev().fold(1, |x, bit| {
            let square = self.product(x, x);
            if exponent >> bit & 1 == 1 { self.product(base, square) } else { square }
        })
    }

    /// The inverse of a public number, by Fermat. There is none for a multiple of `q`, and hardly ever if `q` is no prime.
    pub fn invert(&self, value: u64) -> Option<u64> {
        Some(self.power(value, self.q - 2)).filter(|&inverse| self.product(value, inverse) == 1)
    }

    /// `2^128 / q`, rounded down.
    pub fn reciprocal(&self) -> u128 {
        u128::from(self.factor(1).quotient) << 64 | u128::from(self.radix.quotient)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_division() {
        for q in [12289, 65537, 0xffffee001, (1 << 62) - 57] {
            let (modulus, wide) = (Modulus::new(q), u128::from(q));
            assert_eq!(modulus.reciprocal(), u128::MAX / wide);
            assert_eq!([-128, -1, 0, 127].map(|small| modulus.signed(small)), [q - 128, q - 1, 0, 127]);
            assert_eq!((modulus.invert(q), modulus.invert(2)), (None, Some(q / 2 + 1)));
            for y in [0, 1, 2, q / 3, q / 2, q - 2, q - 1] {
                assert_eq!(u128::from(modulus.factor(y).quotient), (u128::from(y) << 64) / wide);
                for x in [0, 1, q - 1, q, 4 * q - 1, u64::MAX] {
                    assert_eq!(u128::from(modulus.product(x, y)), u128::from(x) * u128::from(y) % wide);
                }
            }
        }
    }
}
