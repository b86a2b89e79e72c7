//! 128-bit blocks.

use anyhow::Result;
use bytemuck::cast_slice;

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

/// Bit `index` of a string of blocks.
#[inline]
pub fn bit(blocks: &[Block], index: usize) -> bool {
    circuit_form::bits::packed_bit(cast_slice(blocks), index) == 1
}

/// Asks for a block to be brought into the first-level cache. On Zen 5, asking for the second is slower than not asking.
#[inline]
#[allow(unsafe_code, unused_unsafe, unused_variables, reason = "a hint that only x86-64 is given")]
pub fn prefetch(block: &Block) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and the hint changes no memory.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(block).cast());
    }
}

/// Zeros that cost nothing until they are written. A batch can ask for more than there is.
pub fn zeros<T: bytemuck::Zeroable>(count: usize) -> Result<Vec<T>> {
    let mib = count.saturating_mul(size_of::<T>()) >> 20;
    bytemuck::try_zeroed_vec(count).map_err(|()| anyhow::anyhow!("there is no memory for another {mib} MiB"))
}
