//! POLYVAL of a long string with VPCLMULQDQ, which the `polyval` crate does not use. It is three times as fast.
#![allow(unsafe_code, reason = "calling code for a processor feature that was detected")]

use std::arch::x86_64::*;

use bytemuck::cast;

use crate::block::{Block, ZERO};

/// The blocks between two reductions.
pub const GROUP: usize = 64;

/// `powers` gives the challenge's, from the highest down. Returns nothing on a processor that lacks the features.
pub fn hash(powers: impl FnOnce() -> [Block; GROUP], groups: &[[Block; GROUP]]) -> Option<Block> {
    let able = is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("pclmulqdq")
        && is_x86_feature_detected!("vpclmulqdq");
    // SAFETY: the processor has the features.
    able.then(|| unsafe { all(cast(powers()), groups) })
}

/// Karatsuba's three products for each block, summed over a group.
#[target_feature(enable = "avx2,pclmulqdq,vpclmulqdq")]
fn all(powers: [__m256i; GROUP / 2], groups: &[[Block; GROUP]]) -> Block {
    let folded = |pair| _mm256_xor_si256(pair, _mm256_shuffle_epi32::<0x4e>(pair));
    let (folded_powers, mut hash) = (powers.map(folded), ZERO);
    for group in groups {
        let mut sums = [_mm256_setzero_si256(); 3];
        // The first pair comes last, since it alone waits for the group before.
        for (index, &[first, second]) in group.as_chunks().0.iter().enumerate().rev() {
            let pair = cast([if index == 0 { first ^ hash } else { first }, second]);
            sums[0] = _mm256_xor_si256(sums[0], _mm256_clmulepi64_epi128::<0x00>(pair, powers[index]));
            sums[1] = _mm256_xor_si256(
                sums[1],
                _mm256_clmulepi64_epi128::<0x00>(folded(pair), folded_powers[index]),
            );
            sums[2] = _mm256_xor_si256(sums[2], _mm256_clmulepi64_epi128::<0x11>(pair, powers[index]));
        }
        let [low, middle, high] = sums.map(cast::<_, [u128; 2]>).map(|[one, other]| one ^ other);
        let middle = middle ^ low ^ high;
        // Montgomery's reduction by x^128 + x^127 + x^126 + x^121 + 1, a word at a time.
        let step = |low: u128| {
            low.rotate_left(64)
                ^ cast::<_, u128>(_mm_clmulepi64_si128::<0x00>(cast(low), cast(0xc2u128 << 56)))
        };
        hash = cast(step(step(low ^ middle << 64)) ^ high ^ middle >> 64);
    }
    hash
}
