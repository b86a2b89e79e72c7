//! A wire's value in many instances at once, a bit for each.

use core::ops::{BitAnd, BitXor};

pub trait Lanes: Copy + Default + BitAnd<Output = Self> + BitXor<Output = Self> {
    /// The instances that it holds.
    const COUNT: usize;

    /// All ones for -1, and all zeros for 0.
    fn mask(byte: i8) -> Self;
    /// Lanes `64 * index` and up.
    fn word(&self, index: usize) -> u64;
    fn set_word(&mut self, index: usize, word: u64);
}

macro_rules! integer_lanes {
    ($($integer:ty),*) => {$(
        impl Lanes for $integer {
            const COUNT: usize = Self::BITS as usize;

            #[inline]
            fn mask(byte: i8) -> Self {
                byte as Self
            }

            #[inline]
            fn word(&self, _: usize) -> u64 {
                (*self).into()
            }

            #[inline]
            fn set_word(&mut self, _: usize, word: u64) {
                *self = word as Self;
            }
        }
    )*};
}
integer_lanes!(u8, u64);

/// The compiler makes one AVX register of it, or two of SSE, as its target allows.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Wide([u64; 4]);

impl BitAnd for Wide {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(core::array::from_fn(|index| self.0[index] & other.0[index]))
    }
}

impl BitXor for Wide {
    type Output = Self;

    #[inline]
    fn bitxor(self, other: Self) -> Self {
        Self(core::array::from_fn(|index| self.0[index] ^ other.0[index]))
    }
}

impl Lanes for Wide {
    const COUNT: usize = 256;

    #[inline]
    fn mask(byte: i8) -> Self {
        Self([byte as u64; 4])
    }

    #[inline]
    fn word(&self, index: usize) -> u64 {
        self.0[index]
    }

    #[inline]
    fn set_word(&mut self, index: usize, word: u64) {
        self.0[index] = word;
    }
}
