//! Tables that do not start at a whole block.

use bytemuck::{cast_slice, cast_slice_mut, pod_read_unaligned};

use super::scheme::Place;
use crate::block::Block;

const MOST_BLOCKS: usize = 3;

/// The `N` blocks from bit `first` on. Bits past the end are 0.
#[inline(always)]
pub fn read<const N: usize>(tables: &[Block], first: usize) -> [Block; N] {
    const { assert!(N <= MOST_BLOCKS) };
    let (rest, shift) = (&cast_slice::<_, u8>(tables)[first / 8..], first as u32 % 8);
    let shifted = |bytes: &[u8]| {
        let block = |start: usize| pod_read_unaligned::<Block>(&bytes[start..][..16]);
        std::array::from_fn(|index| block(16 * index) >> shift | block(16 * index + 1) << (8 - shift))
    };
    if rest.len() > 16 * N {
        return shifted(rest);
    }
    let mut padded = [0; 16 * MOST_BLOCKS + 1];
    padded[..rest.len()].copy_from_slice(rest);
    shifted(&padded)
}

/// Appends bits to the tables. The word that is not yet full is written when it is dropped.
pub struct Writer<'a> {
    words: &'a mut [u64],
    bit: usize,
    pending: u64,
}

impl<'a> Writer<'a> {
    #[inline]
    pub fn at((tables, bit): Place<'a>) -> Self {
        let words: &mut [u64] = cast_slice_mut(tables);
        Self { pending: words[bit / 64] & !(u64::MAX << (bit % 64)), words, bit }
    }

    /// `value` has no more than `count` bits.
    #[inline]
    pub fn put(&mut self, value: u64, count: usize) {
        let window = u128::from(value) << (self.bit % 64) | u128::from(self.pending);
        self.words[self.bit / 64] = window as u64;
        self.pending = if self.bit % 64 + count >= 64 { window >> 64 } else { window } as u64;
        self.bit += count;
    }
}

impl Drop for Writer<'_> {
    #[inline]
    fn drop(&mut self) {
        if !self.bit.is_multiple_of(64) {
            self.words[self.bit / 64] = self.pending;
        }
    }
}
