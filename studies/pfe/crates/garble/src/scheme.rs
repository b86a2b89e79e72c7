//! What the garbler and the evaluator share: labels, tables, and the pad of a table's row.
//!
//! A table has four rows, in the order of its input labels' colours (point and permute). Row reduction and free XOR
//! would both make a gate's output labels depend on other labels, which the enclave would then have to look up.

use aes::{
    Aes128Enc,
    cipher::{Array, BlockCipherEncrypt, KeyInit},
};
use circuit_form::Wire;

/// A label or a row, as it is sent: a number, least significant byte first. A label's lowest bit is its colour.
pub type Block = [u8; 16];
/// A garbled gate. Row `2i + j` is for input labels of the colours `i` and `j`.
pub type Table = [Block; 4];

/// AES-128 under one key.
pub struct Permutation(pub Aes128Enc);

impl Permutation {
    /// Expands the key.
    pub fn new(key: &Block) -> Self {
        Self(Aes128Enc::new(key.into()))
    }

    /// Encrypts each block in place.
    #[inline]
    pub fn apply(&self, blocks: &mut [Block]) {
        self.0.encrypt_blocks(Array::cast_slice_from_core_mut(blocks));
    }
}

/// Multiplies by x in GF(2^128), without a branch.
#[inline(always)]
pub fn double(value: u128) -> u128 {
    let carry = ((value >> 64) as i64 >> 63) as u64;
    value << 1 ^ u128::from(carry & 0x87)
}

/// K = 2A ⊕ 4B ⊕ T, for the labels A and B of the gate that defines wire T. The row's pad is π(K) ⊕ K.
///
/// This is the dual-key cipher of Bellare, Hoang, Keelveedhi and Rogaway (IEEE S&P 2013), which the paper cites for
/// its fixed key. The factors keep A and B from cancelling where a gate reads one wire twice.
#[inline(always)]
pub fn row_key(a: u128, b: u128, own: Wire) -> u128 {
    double(a ^ double(b)) ^ u128::from(own)
}
