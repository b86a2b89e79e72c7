//! AES-128 with VAES, fused with what the generator and the hash do around it, so that blocks stay in registers.
//!
//! The `aes` crate has VAES too, but there the trips through memory take longer than the rounds.
#![allow(unsafe_code, reason = "calling code for a processor feature that was detected")]

use std::arch::x86_64::*;

use bytemuck::{Pod, cast, cast_slice, pod_read_unaligned};

use super::MODULUS;
use crate::block::{Block, ZERO, number};

/// The round keys. It exists only on a processor that has the features.
#[derive(Clone)]
pub struct Vaes {
    keys: [Block; 11],
    /// Whether it has AVX-512 too.
    wide: bool,
}

/// What becomes of a block `x` with the counter `i`: π(i), π(π(x) ⊕ i) ⊕ π(x), or π(x) ⊕ σ(x).
const COUNTER: u8 = 0;
const HASH: u8 = 1;
const CRH: u8 = 2;

impl Vaes {
    pub fn new(key: Block) -> Option<Self> {
        let able = is_x86_feature_detected!("aes")
            && is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("vaes");
        // SAFETY: the processor has the features.
        let keys = able.then(|| unsafe { expand(cast(key)) })?;
        Some(Self { keys: cast(keys), wide: is_x86_feature_detected!("avx512f") })
    }

    /// The same as on a processor without AVX-512.
    #[cfg(test)]
    pub fn narrow(self) -> Self {
        Self { wide: false, ..self }
    }

    pub fn counter_mode(&self, blocks: &mut [Block], first: u64) {
        self.apply::<COUNTER, 1>(blocks, first);
    }

    pub fn hash<const N: usize>(&self, blocks: &mut [Block], first_tweak: u64) {
        self.apply::<HASH, N>(blocks, first_tweak);
    }

    pub fn crh(&self, blocks: &[Block], hashes: &mut [Block]) {
        hashes.copy_from_slice(blocks);
        self.apply::<CRH, 1>(hashes, 0);
    }

    /// See [`Crh::split`](super::Crh::split).
    pub fn split(&self, lower: &mut [[Block; 16]], upper: &mut [[Block; 16]]) -> Block {
        // SAFETY: `self` shows that the processor has the features.
        unsafe { self.split_groups(lower, upper) }
    }

    #[target_feature(enable = "avx2,vaes")]
    fn split_groups(&self, lower: &mut [[Block; 16]], upper: &mut [[Block; 16]]) -> Block {
        let mut sum = _mm256_setzero_si256();
        for (lower, upper) in lower.iter_mut().zip(upper) {
            let mut hashes: [__m256i; 8] = cast(*lower);
            // SAFETY: this function has the register's features.
            unsafe {
                self.encrypt(&mut hashes);
                let (lower, upper) = (lower.as_chunks_mut::<2>().0, upper.as_chunks_mut::<2>().0);
                for index in 0..8 {
                    let node: __m256i = cast(lower[index]);
                    let hash = hashes[index].xor(node.double());
                    (lower[index], upper[index], sum) = (cast(node.xor(hash)), cast(hash), sum.xor(hash));
                }
            }
        }
        let [one, other]: [Block; 2] = cast(sum);
        one ^ other
    }

    /// The counter goes up by one every `N` blocks.
    #[inline]
    fn apply<const WORK: u8, const N: usize>(&self, mut blocks: &mut [Block], mut first: u64) {
        const { assert!(N == 1 || N == 2) };
        // SAFETY: `self` shows that the processor has the features.
        unsafe {
            if self.wide && blocks.len() >= 32 {
                blocks = self.most::<WORK, N>(blocks, &mut first);
            }
            self.all::<WORK, N>(blocks, &mut first);
        }
    }

    /// Returns the blocks that are left. There are enough registers in flight to hide the instruction's latency.
    #[target_feature(enable = "avx512f,vaes")]
    fn most<'a, const WORK: u8, const N: usize>(
        &self,
        blocks: &'a mut [Block],
        next: &mut u64,
    ) -> &'a mut [Block] {
        // SAFETY: this function has the register's features.
        unsafe { self.groups::<__m512i, 8, WORK, N>(blocks, next) }
    }

    /// AVX2 has half as many registers, and they must keep the hash's inner values too.
    #[target_feature(enable = "avx2,vaes")]
    fn all<const WORK: u8, const N: usize>(&self, blocks: &mut [Block], next: &mut u64) {
        // SAFETY: this function has the register's features.
        unsafe {
            let rest =
                if WORK == COUNTER { self.groups::<__m256i, 8, WORK, N>(blocks, next) } else { blocks };
            let rest = self.groups::<__m256i, 6, WORK, N>(rest, next);
            if let [block] = self.groups::<__m256i, 1, WORK, N>(rest, next) {
                let mut padded = [*block, ZERO];
                self.groups::<__m256i, 1, WORK, N>(&mut padded, next);
                *block = padded[0];
            }
        }
    }

    /// Works through `W` registers at a time, and returns the blocks that are left. It needs `R`'s features.
    #[inline(always)]
    unsafe fn groups<'a, R: Register, const W: usize, const WORK: u8, const N: usize>(
        &self,
        blocks: &'a mut [Block],
        next: &mut u64,
    ) -> &'a mut [Block] {
        let size = size_of::<R>() / size_of::<Block>();
        let mut groups = blocks.chunks_exact_mut(W * size);
        let offsets = const { [0, 0, 1 / N as u64, 0, 2 / N as u64, 0, 3 / N as u64, 0] };
        // SAFETY: the caller has the features.
        unsafe {
            let mut counters =
                R::splat(number(*next)).add(pod_read_unaligned(cast_slice(&offsets[..2 * size])));
            *next += (groups.len() * W * size / N) as u64;
            for group in &mut groups {
                // Counter mode is the hash with zeros for the inner values.
                let mut inner = [R::zeroed(); W];
                if WORK != COUNTER {
                    for index in 0..W {
                        inner[index] = pod_read_unaligned(cast_slice(&group[index * size..][..size]));
                    }
                }
                if WORK == HASH {
                    self.encrypt(&mut inner);
                }
                let mut outer = inner;
                for index in 0..W {
                    if WORK == CRH {
                        inner[index] = inner[index].double();
                    } else {
                        outer[index] = outer[index].xor(counters);
                        counters = counters.add(R::splat(number((size / N) as u64)));
                    }
                }
                self.encrypt(&mut outer);
                for index in 0..W {
                    group[index * size..][..size]
                        .copy_from_slice(cast_slice(&[outer[index].xor(inner[index])]));
                }
            }
        }
        groups.into_remainder()
    }

    /// It needs `R`'s features.
    #[inline(always)]
    unsafe fn encrypt<R: Register, const W: usize>(&self, registers: &mut [R; W]) {
        // Keys that the compiler kept in registers would leave too few for the blocks.
        let [first, middle @ .., last] = std::hint::black_box(&self.keys);
        // SAFETY: the caller has the features.
        unsafe {
            for each in registers.iter_mut() {
                *each = each.xor(R::splat(*first));
            }
            for key in middle {
                for each in registers.iter_mut() {
                    *each = each.round(R::splat(*key));
                }
            }
            for each in registers {
                *each = each.last_round(R::splat(*last));
            }
        }
    }
}

/// Two or four blocks. Every method needs VAES, and AVX2 or AVX-512.
trait Register: Pod {
    unsafe fn splat(block: Block) -> Self;
    unsafe fn xor(self, other: Self) -> Self;
    /// In halves of a block.
    unsafe fn add(self, other: Self) -> Self;
    /// Each half times x in GF(2^64).
    unsafe fn double(self) -> Self;
    unsafe fn round(self, key: Self) -> Self;
    unsafe fn last_round(self, key: Self) -> Self;
}

macro_rules! register {
    ($type:ty: $splat:ident, $and:ident, $signs:expr, $($method:ident = $instruction:ident),*) => {
        #[allow(unsafe_op_in_unsafe_fn, reason = "the methods need just what their instructions need")]
        impl Register for $type {
            #[inline(always)]
            unsafe fn splat(block: Block) -> Self {
                $splat(cast(block))
            }

            #[inline(always)]
            unsafe fn double(self) -> Self {
                self.add(self).xor($and($signs(self), Self::splat(Block::splat(MODULUS))))
            }

            $(#[inline(always)]
            unsafe fn $method(self, other: Self) -> Self {
                $instruction(self, other)
            })*
        }
    };
}
register!(__m256i: _mm256_broadcastsi128_si256, _mm256_and_si256, signs, xor = _mm256_xor_si256,
    add = _mm256_add_epi64, round = _mm256_aesenc_epi128, last_round = _mm256_aesenclast_epi128);
register!(__m512i: _mm512_broadcast_i32x4, _mm512_and_si512, _mm512_srai_epi64::<63>, xor = _mm512_xor_si512,
    add = _mm512_add_epi64, round = _mm512_aesenc_epi128, last_round = _mm512_aesenclast_epi128);

/// Each half's highest bit, in all of its bits.
#[inline]
#[target_feature(enable = "avx2")]
fn signs(halves: __m256i) -> __m256i {
    _mm256_cmpgt_epi64(_mm256_setzero_si256(), halves)
}

/// FIPS 197, section 5.2.
#[target_feature(enable = "aes")]
fn expand(mut key: __m128i) -> [__m128i; 11] {
    macro_rules! keys {
        ($($constant:literal)*) => {
            [key, $({
                let substituted = _mm_shuffle_epi32::<0xff>(_mm_aeskeygenassist_si128::<$constant>(key));
                // Each word becomes the XOR of those up to it.
                key = _mm_xor_si128(key, _mm_slli_si128::<4>(key));
                key = _mm_xor_si128(key, _mm_slli_si128::<8>(key));
                key = _mm_xor_si128(key, substituted);
                key
            }),*]
        };
    }
    keys!(0x01 0x02 0x04 0x08 0x10 0x20 0x40 0x80 0x1b 0x36)
}
