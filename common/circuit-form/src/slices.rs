//! Bit slicing: from packed instances, one after the other, to a word for each wire with a bit for each instance.
//!
//! The bits may be secret. They meet only AND, OR, XOR and shifts by public amounts.

use core::ops::Range;

use zeroize::Zeroizing;

use crate::bits::packed_bit;

/// The instances in one word.
pub const WORD_BITS: usize = 64;

/// A word whose lowest `count` bits are set, for a count of 1 to 64.
#[inline]
pub fn low_mask(count: usize) -> u64 {
    u64::MAX >> (WORD_BITS - count)
}

/// The 64 bits from bit `first` on. Those past the end are 0.
#[inline]
pub fn read_word(packed: &[u8], first: usize) -> u64 {
    let rest = &packed[first / 8..];
    let window = match rest.first_chunk() {
        Some(bytes) => u128::from_le_bytes(*bytes),
        None => rest.iter().rfold(0, |window, &byte| window << 8 | u128::from(byte)),
    };
    (window >> (first % 8)) as u64
}

/// ORs `word` into the bits from `first` on. Those past the end are dropped.
#[inline]
pub fn merge_word(packed: &mut [u8], first: usize, word: u64) {
    let (rest, window) = (&mut packed[first / 8..], u128::from(word) << (first % 8));
    match rest.first_chunk_mut() {
        Some(bytes) => *bytes = (u128::from_le_bytes(*bytes) | window).to_le_bytes(),
        None => rest.iter_mut().zip(window.to_le_bytes()).for_each(|(byte, new)| *byte |= new),
    }
}

/// Hands `put` a word for each of an instance's `width` bits, in order. Its lowest bits are those of the 1 to 64
/// `instances`, and the others are 0.
#[inline]
pub fn slice(packed: &[u8], width: usize, instances: Range<usize>, mut put: impl FnMut(u64)) {
    if instances.len() == 1 {
        return (instances.start * width..instances.end * width)
            .for_each(|bit| put(packed_bit(packed, bit).into()));
    }
    let mut square = Zeroizing::new([0; WORD_BITS]);
    for first in (0..width).step_by(WORD_BITS) {
        square.fill(0);
        for (row, instance) in square.iter_mut().zip(instances.clone()) {
            *row = read_word(packed, instance * width + first);
        }
        transpose(&mut square);
        square.iter().take(width - first).for_each(|&word| put(word));
    }
}

/// The reverse: takes `width` words from `take`, and writes the `instances` into bits of `packed` that are still 0.
#[inline]
pub fn unslice(packed: &mut [u8], width: usize, instances: Range<usize>, mut take: impl FnMut(usize) -> u64) {
    let mut square = Zeroizing::new([0; WORD_BITS]);
    for first in (0..width).step_by(WORD_BITS) {
        let wires = first..width.min(first + WORD_BITS);
        if instances.len() == 1 {
            square[0] = wires.rfold(0, |row, wire| row << 1 | take(wire) & 1);
        } else {
            square.fill(0);
            square.iter_mut().zip(wires).for_each(|(word, wire)| *word = take(wire));
            transpose(&mut square);
        }
        for (&row, instance) in square.iter().zip(instances.clone()) {
            merge_word(packed, instance * width + first, row);
        }
    }
}

/// Transposes 64 by 64 bits.
fn transpose(square: &mut [u64; WORD_BITS]) {
    transpose_squares(square.as_chunks_mut::<1>().0);
}

/// Transposes squares of 64 by 64 bits that lie side by side, `N` in each of 64 rows, and one such band below the other.
///
/// Eklundh's method: swaps the off-diagonal quarters, then those of each quarter, and so on.
#[inline(always)]
pub fn transpose_squares<const N: usize>(rows: &mut [[u64; N]]) {
    swap_quarters::<32, N>(rows);
    swap_quarters::<16, N>(rows);
    swap_quarters::<8, N>(rows);
    swap_quarters::<4, N>(rows);
    swap_quarters::<2, N>(rows);
    swap_quarters::<1, N>(rows);
}

#[inline(always)]
fn swap_quarters<const SIZE: usize, const N: usize>(rows: &mut [[u64; N]]) {
    let low_halves = u64::MAX / ((1 << SIZE) + 1);
    for band in rows.chunks_exact_mut(2 * SIZE) {
        let (top, bottom) = band.split_at_mut(SIZE);
        for (top, bottom) in top.as_flattened_mut().iter_mut().zip(bottom.as_flattened_mut()) {
            let differ = ((*top >> SIZE) ^ *bottom) & low_halves;
            *bottom ^= differ;
            *top ^= differ << SIZE;
        }
    }
}

#[cfg(test)]
mod tests {
    use alloc::{vec, vec::Vec};

    use super::*;
    use crate::bits::Bits;

    #[test]
    fn slicing_and_its_reverse_agree_with_moving_each_bit() {
        for (width, batch) in
            [0, 1, 7, 64, 65, 200].into_iter().flat_map(|w| [1, 2, 63, 65, 130].map(|b| (w, b)))
        {
            let bits =
                Bits::from_fn(width * batch, |index| (index * index + index / 3).count_ones() % 2 == 1);
            let mut restored = vec![0; bits.packed().len()];
            for first in (0..batch).step_by(WORD_BITS) {
                let (instances, mut words) = (first..batch.min(first + WORD_BITS), Vec::new());
                slice(bits.packed(), width, instances.clone(), |word| words.push(word));
                let word = |wire| {
                    instances.clone().rfold(0, |word, i| word << 1 | u64::from(bits.get(i * width + wire)))
                };
                assert_eq!(words, (0..width).map(word).collect::<Vec<_>>());
                // The lanes of instances that do not exist may hold anything.
                let unused = !low_mask(instances.len());
                unslice(&mut restored, width, instances, |wire| words[wire] | unused);
            }
            assert_eq!(restored, bits.packed());
        }
    }
}
