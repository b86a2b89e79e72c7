//! POLYVAL with VPCLMULQDQ, which the `polyval` crate does not use. On a long string it is over twice as fast.
#![allow(unsafe_code, reason = "calling code for a processor feature that was detected")]

use std::arch::x86_64::*;

use bytemuck::cast;

use crate::block::{Block, ZERO};

/// The blocks between two reductions.
const GROUP: usize = 64;

fn is_able() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("pclmulqdq")
        && is_x86_feature_detected!("vpclmulqdq")
}

/// Returns nothing on a processor that lacks the features, and for a length that does not suit.
pub fn hash(key: Block, blocks: &[Block]) -> Option<Block> {
    // SAFETY: the processor has the features.
    is_able().then(|| unsafe {
        match (blocks, blocks.as_chunks()) {
            (&[block], _) => Some(product(key, block)),
            // The powers take as long as a few groups.
            (_, (groups @ [_, _, _, _, ..], [])) => Some(long(key, groups)),
            _ => None,
        }
    })?
}

#[inline]
#[target_feature(enable = "pclmulqdq")]
fn product(one: Block, other: Block) -> Block {
    let [one, other] = [one, other].map(cast);
    let middle =
        _mm_xor_si128(_mm_clmulepi64_si128::<0x01>(one, other), _mm_clmulepi64_si128::<0x10>(one, other));
    reduce(
        [_mm_clmulepi64_si128::<0x00>(one, other), middle, _mm_clmulepi64_si128::<0x11>(one, other)]
            .map(cast),
    )
}

/// Montgomery's reduction by x^128 + x^127 + x^126 + x^121 + 1, a word at a time.
#[inline]
#[target_feature(enable = "pclmulqdq")]
fn reduce([low, middle, high]: [Block; 3]) -> Block {
    let step = |low: Block| {
        let swapped = _mm_shuffle_epi32::<0x4e>(cast(low));
        cast::<_, Block>(_mm_xor_si128(
            swapped,
            _mm_clmulepi64_si128::<0x00>(cast(low), cast(0xc2u128 << 56)),
        ))
    };
    step(step(low) ^ middle) ^ high
}

/// Karatsuba's three products for each block, summed over a group.
#[target_feature(enable = "avx2,pclmulqdq,vpclmulqdq")]
fn long(key: Block, groups: &[[Block; GROUP]]) -> Block {
    let mut powers = [key; GROUP];
    for power in 2..=GROUP {
        powers[GROUP - power] = product(powers[GROUP - power / 2], powers[GROUP - power.div_ceil(2)]);
    }
    let (powers, folded) = (cast::<_, [__m256i; GROUP / 2]>(powers), |pair| {
        _mm256_xor_si256(pair, _mm256_shuffle_epi32::<0x4e>(pair))
    });
    let (folded_powers, mut hash) = (powers.map(folded), ZERO);
    for group in groups {
        let mut sums = [_mm256_setzero_si256(); 3];
        for (index, &pair) in group.as_chunks::<2>().0.iter().enumerate() {
            let pair = cast(pair);
            sums[0] = _mm256_xor_si256(sums[0], _mm256_clmulepi64_epi128::<0x00>(pair, powers[index]));
            sums[1] = _mm256_xor_si256(
                sums[1],
                _mm256_clmulepi64_epi128::<0x00>(folded(pair), folded_powers[index]),
            );
            sums[2] = _mm256_xor_si256(sums[2], _mm256_clmulepi64_epi128::<0x11>(pair, powers[index]));
        }
        let [low, middle, high] = sums.map(cast::<_, [Block; 2]>).map(|[one, other]| one ^ other);
        hash = product(hash, cast::<_, [Block; 2]>(powers[0])[0]) ^ reduce([low, middle ^ low ^ high, high]);
    }
    hash
}
