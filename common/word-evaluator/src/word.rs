//! An element of each width, with wrapping arithmetic, and as it lies in memory.

use core::{
    num::Wrapping,
    ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Shl, Shr, Sub},
};

/// A signed element is one of these too. A shift's amount counts modulo the width.
pub trait Word:
    Copy
    + Ord
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Neg<Output = Self>
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<usize, Output = Self>
    + Shr<usize, Output = Self>
{
    const BITS: usize = 8 * size_of::<Self>();
    /// The least significant comes first. They need no alignment, so an input is read where it has arrived.
    type Bytes: Copy;

    fn all(bytes: &[u8]) -> &[Self::Bytes];
    fn all_mut(bytes: &mut [u8]) -> &mut [Self::Bytes];
    fn get(bytes: &Self::Bytes) -> Self;
    fn bytes(self) -> Self::Bytes;
    fn cut(value: u64) -> Self;
    fn wide(self) -> u64;
}

macro_rules! words {
    ($($number:ty),*) => {$(
        impl Word for Wrapping<$number> {
            type Bytes = [u8; size_of::<$number>()];

            fn all(bytes: &[u8]) -> &[Self::Bytes] { bytes.as_chunks().0 }
            fn all_mut(bytes: &mut [u8]) -> &mut [Self::Bytes] { bytes.as_chunks_mut().0 }
            fn get(bytes: &Self::Bytes) -> Self { Self(<$number>::from_le_bytes(*bytes)) }
            fn bytes(self) -> Self::Bytes { self.0.to_le_bytes() }
            fn cut(value: u64) -> Self { Self(value as $number) }
            fn wide(self) -> u64 { self.0.into() }
        }
    )*};
}

words!(u8, u16, u32, u64);
