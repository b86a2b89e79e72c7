//! The same on the `aes` crate, which takes AES-NI where there is any, and else constant-time code of its own.

use aes::{
    Aes128Enc,
    cipher::{Array, BlockCipherEncrypt, KeyInit},
};
use bytemuck::{cast, cast_slice_mut};

use super::MODULUS;
use crate::block::{Block, ZERO, number};

#[derive(Clone)]
pub struct Portable(Aes128Enc);

impl Portable {
    pub fn new(key: Block) -> Self {
        Self(Aes128Enc::new(&cast::<_, [u8; 16]>(key).into()))
    }

    pub fn encrypt(&self, blocks: &mut [Block]) {
        self.0.encrypt_blocks(Array::cast_slice_from_core_mut(cast_slice_mut::<_, [u8; 16]>(blocks)));
    }

    pub fn counter_mode(&self, blocks: &mut [Block], first: u64) {
        blocks.iter_mut().zip(first..).for_each(|(block, counter)| *block = number(counter));
        self.encrypt(blocks);
    }

    pub fn crh(&self, blocks: &[Block], hashes: &mut [Block]) {
        hashes.copy_from_slice(blocks);
        self.encrypt(hashes);
        for (hash, &block) in hashes.iter_mut().zip(blocks) {
            *hash ^= (block + block) ^ ((ZERO - (block >> 63)) & Block::splat(MODULUS));
        }
    }

    pub fn hash<const N: usize>(&self, blocks: &mut [Block], first_tweak: u64) {
        let (mut outer, mut done) = ([ZERO; 32], 0);
        for inner in blocks.chunks_mut(outer.len()) {
            let outer = &mut outer[..inner.len()];
            self.encrypt(inner);
            for (outer, &inner) in outer.iter_mut().zip(&*inner) {
                *outer = inner ^ number(first_tweak + done / N as u64);
                done += 1;
            }
            self.encrypt(outer);
            inner.iter_mut().zip(outer).for_each(|(inner, outer)| *inner ^= *outer);
        }
    }
}
