//! Tables and messages that do not start at a whole block.

use bytemuck::{cast_slice, cast_slice_mut, pod_read_unaligned};
use circuit_form::slices::{WORD_BITS, low_mask, read_word};

use crate::{block::Block, yao::Place};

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

/// Takes bits from a string, one after the other.
pub struct Reader<'a> {
    bytes: &'a [u8],
    bit: usize,
}

impl<'a> Reader<'a> {
    pub fn new(words: &'a [u64]) -> Self {
        Self { bytes: cast_slice(words), bit: 0 }
    }

    /// The next `count` bits. Later ones lie above them in the word.
    #[inline]
    pub fn take(&mut self, count: usize) -> u64 {
        self.bit += count;
        read_word(self.bytes, self.bit - count)
    }

    /// The same for any number of bits, which `words` has just the room for.
    #[inline]
    pub fn fill(&mut self, words: &mut [u64], count: usize) {
        for (word, done) in words.iter_mut().zip((0..count).step_by(WORD_BITS)) {
            *word = self.take(WORD_BITS.min(count - done));
        }
    }
}

/// Appends bits to a string. The word that is not yet full is written when it is dropped.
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

    /// Writes from the first bit on.
    #[inline]
    pub fn new(words: &'a mut [u64]) -> Self {
        Self { words, bit: 0, pending: 0 }
    }

    /// Appends `count` bits of a string, from its bit `first` on.
    #[inline]
    pub fn copy(&mut self, string: &[u64], first: usize, count: usize) {
        for done in (0..count).step_by(WORD_BITS) {
            let bits = WORD_BITS.min(count - done);
            self.put(read_word(cast_slice(string), first + done) & low_mask(bits), bits);
        }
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
