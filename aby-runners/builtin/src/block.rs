//! 128-bit blocks, and the generator and hash that are built on AES.
//!
//! The `aes` crate picks VAES, AES-NI or its portable code when the program runs.

use aes::{
    Aes128Enc,
    cipher::{Array, BlockCipherEncrypt, KeyInit},
};
use anyhow::Result;
use bytemuck::{cast, cast_slice, cast_slice_mut};

/// A label, a seed or a row of an OT matrix, in a vector register. Blocks go on the wire in the machine's byte order.
pub type Block = wide::u64x2;
const _: () = assert!(cfg!(target_endian = "little"));

pub const ZERO: Block = Block::new([0, 0]);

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

fn cipher(key: Block) -> Aes128Enc {
    Aes128Enc::new(&cast::<_, [u8; 16]>(key).into())
}

fn encrypt(cipher: &Aes128Enc, blocks: &mut [Block]) {
    cipher.encrypt_blocks(Array::cast_slice_from_core_mut(cast_slice_mut::<_, [u8; 16]>(blocks)));
}

/// AES in counter mode.
pub struct Prg {
    cipher: Aes128Enc,
    counter: u64,
}

impl Prg {
    pub fn new(seed: Block) -> Self {
        Self { cipher: cipher(seed), counter: 0 }
    }

    /// Seeded by the operating system.
    pub fn fresh() -> Result<Self> {
        let mut seed = [0; 16];
        getrandom::fill(&mut seed)?;
        Ok(Self::new(cast(seed)))
    }

    pub fn fill(&mut self, blocks: &mut [Block]) {
        let mut counter = number(self.counter);
        for block in blocks.iter_mut() {
            *block = counter;
            counter += number(1);
        }
        self.counter += blocks.len() as u64;
        encrypt(&self.cipher, blocks);
    }

    pub fn blocks(&mut self, count: usize) -> Vec<Block> {
        let mut blocks = vec![ZERO; count];
        self.fill(&mut blocks);
        blocks
    }

    pub fn block(&mut self) -> Block {
        self.blocks(1)[0]
    }
}

/// The blocks to hash at a time. They stay in the first-level cache, and fill whole rounds of the `aes` crate's
/// pipelines, which are 30 and 64 blocks wide with VAES.
pub const HASH_BLOCKS: usize = 960;

/// The tweakable circular correlation-robust hash π(π(x) ⊕ i) ⊕ π(x) of Guo, Katz, Wang and Yu (ePrint 2019/074).
///
/// π is AES under a public key that is drawn for each connection, so no work against it can be done in advance.
/// As with any fixed-key garbling, ABY's included, one guess tests all of a connection's hashes at once: with n
/// ANDs, an attack takes about 2^128 / n calls of AES.
#[derive(Clone)]
pub struct Hash {
    cipher: Aes128Enc,
    outer: Vec<Block>,
}

impl Hash {
    pub fn new(key: Block) -> Self {
        Self { cipher: cipher(key), outer: vec![ZERO; HASH_BLOCKS] }
    }

    /// Replaces the blocks by their hashes. Each run of `N` blocks has one tweak, and those count up from `first_tweak`.
    #[inline]
    pub fn apply<const N: usize>(&mut self, blocks: &mut [Block], first_tweak: u64) {
        const { assert!(HASH_BLOCKS.is_multiple_of(N)) };
        assert!(blocks.len().is_multiple_of(N));
        let mut tweak = number(first_tweak);
        for inner in blocks.chunks_mut(HASH_BLOCKS) {
            let outer = &mut self.outer[..inner.len()];
            encrypt(&self.cipher, inner);
            for (outer, inner) in outer.as_chunks_mut::<N>().0.iter_mut().zip(inner.as_chunks::<N>().0) {
                *outer = inner.map(|inner| inner ^ tweak);
                tweak += number(1);
            }
            encrypt(&self.cipher, outer);
            inner.iter_mut().zip(outer).for_each(|(inner, outer)| *inner ^= *outer);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One block on its own, which no wide path handles.
    fn aes(key: u128, block: u128) -> u128 {
        let mut bytes = block.to_le_bytes().into();
        cipher(cast(key)).encrypt_block(&mut bytes);
        u128::from_le_bytes(bytes.into())
    }

    #[test]
    fn the_permutation_is_aes_as_in_fips_197_at_any_width() {
        let [key, plain, expected] = [
            0x000102030405060708090a0b0c0d0e0f,
            0x00112233445566778899aabbccddeeff,
            0x69c4e0d86a7b0430d8cdb78070b4c55a,
        ]
        .map(u128::swap_bytes);
        assert_eq!(aes(key, plain), expected);
        let mut blocks = [cast(plain); 101];
        encrypt(&cipher(cast(key)), &mut blocks);
        assert_eq!(blocks, [cast::<_, Block>(expected); 101]);
    }

    #[test]
    fn the_hash_follows_its_formula_at_any_width() {
        for count in [2, 100, 2 * HASH_BLOCKS as u64 + 62] {
            let mut blocks: Vec<Block> = (0..count).map(number).collect();
            Hash::new(number(7)).apply::<2>(&mut blocks, 1000);
            for (hash, x) in blocks.into_iter().zip(0..) {
                assert_eq!(cast::<_, u128>(hash), aes(7, aes(7, x) ^ (1000 + x / 2)) ^ aes(7, x));
            }
        }
    }

    #[test]
    fn the_generator_goes_on_where_it_stopped() {
        let mut prg = Prg::new(number(7));
        let blocks = [prg.blocks(70), prg.blocks(1)].concat();
        assert!(blocks.into_iter().map(cast::<_, u128>).eq((0..71).map(|counter| aes(7, counter))));
    }
}
