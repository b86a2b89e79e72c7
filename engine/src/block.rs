//! 128-bit blocks.

use std::ops::{Deref, DerefMut};

use anyhow::Result;
use bytemuck::{cast_slice, cast_slice_mut};

/// A label, a seed or a row of an OT matrix, in a vector register. Blocks go on the wire in the machine's byte order.
pub type Block = wide::u64x2;
const _: () = assert!(cfg!(target_endian = "little"));

/// All bits clear.
pub const ZERO: Block = Block::new([0, 0]);

/// `value` in the low half.
#[inline]
pub fn number(value: u64) -> Block {
    Block::new([value, 0])
}

/// All ones if `bit` is set, and else zero.
#[inline]
pub fn mask(bit: bool) -> Block {
    Block::splat(u64::from(bit).wrapping_neg())
}

/// The lowest bit: a label's colour.
#[inline]
pub fn low_bit(block: Block) -> bool {
    block.to_array()[0] & 1 == 1
}

/// The lowest bit of a block from each of 64 items.
#[inline]
pub fn low_bits<T>(items: &[T; 64], block: impl Fn(&T) -> Block) -> u64 {
    items.iter().zip(0..).fold(0, |word, (each, index)| word | u64::from(low_bit(block(each))) << index)
}

/// The XOR of them all.
#[inline]
pub fn sum(blocks: &[Block]) -> Block {
    blocks.iter().fold(ZERO, |sum, &block| sum ^ block)
}

/// XORs `others` into `blocks`.
#[inline(always)]
pub fn add(blocks: &mut [Block], others: &[Block]) {
    let (words, others) = (cast_slice_mut::<_, u64>(blocks), cast_slice::<_, u64>(others));
    words.iter_mut().zip(others).for_each(|(word, other)| *word ^= other);
}

/// Runs `work` with AVX2 if the processor has it. What is inlined into it is compiled once with that, and once without.
#[inline(always)]
#[allow(unsafe_code, reason = "calling code for a processor feature that was detected")]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the processor has the feature.
        return unsafe { with_avx2(work) };
    }
    work()
}

/// A hash that resists collisions.
pub type Digest = [Block; 2];

/// BLAKE3 of some blocks. On long strings it is over twice as fast as SHA-256 in hardware.
pub fn digest(blocks: &[Block]) -> Digest {
    bytemuck::cast(*blake3::hash(cast_slice(blocks)).as_bytes())
}

/// Bit `index` of a string of blocks.
#[inline]
pub fn bit(blocks: &[Block], index: usize) -> bool {
    circuit_form::bits::packed_bit(cast_slice(blocks), index) == 1
}

/// Zeros that cost nothing until they are written. A batch can ask for more than there is.
pub fn zeros<T: bytemuck::Zeroable>(count: usize) -> Result<Vec<T>> {
    let mib = count.saturating_mul(size_of::<T>()) >> 20;
    bytemuck::try_zeroed_vec(count).map_err(|()| anyhow::anyhow!("there is no memory for another {mib} MiB"))
}

/// Blocks that start at a cache line.
#[derive(Clone, PartialEq)]
pub struct Lines(Vec<wide::u64x8>);

impl Lines {
    /// `count` is a multiple of 4.
    pub fn zeros(count: usize) -> Result<Self> {
        zeros(count / 4).map(Self)
    }
}

impl Deref for Lines {
    type Target = [Block];

    #[inline]
    fn deref(&self) -> &[Block] {
        cast_slice(&self.0)
    }
}

impl DerefMut for Lines {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Block] {
        cast_slice_mut(&mut self.0)
    }
}

/// A place to write blocks to.
pub(crate) struct Sink<'a> {
    blocks: &'a mut [Block],
    is_far: bool,
}

#[allow(unsafe_code, reason = "stores that go past the caches, which only x86-64 is given")]
impl<'a> Sink<'a> {
    /// If it `is_far`, it will not be read while a cache could hold it, so its blocks go straight to memory.
    pub fn new(blocks: &'a mut [Block], is_far: bool) -> Self {
        Self { blocks, is_far }
    }

    /// Drops the values that lie past its end.
    #[inline(always)]
    pub fn write(&mut self, start: usize, values: impl Iterator<Item = Block>) {
        let places = self.blocks.get_mut(start..).unwrap_or_default().iter_mut().zip(values);
        #[cfg(target_arch = "x86_64")]
        if self.is_far {
            // SAFETY: a block is aligned as the instruction needs, and nothing can read it before the fence in `drop`.
            return places.for_each(|(place, value)| unsafe {
                std::arch::x86_64::_mm_stream_si128(std::ptr::from_mut(place).cast(), bytemuck::cast(value));
            });
        }
        places.for_each(|(place, value)| *place = value);
    }
}

#[allow(unsafe_code, unused_unsafe, reason = "the fence of those stores")]
impl Drop for Sink<'_> {
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 processor has SSE.
        unsafe {
            std::arch::x86_64::_mm_sfence();
        }
    }
}
