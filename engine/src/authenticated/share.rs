//! Authenticated shares of bits.

use std::ops::BitXor;

use anyhow::Result;

use crate::{
    Channel,
    block::{Block, low_bit, mask, zeros},
    ot::MaliciousFerret,
};

/// The low half of a MAC or a label. That is all that a check needs, since forging it takes 62 unknown bits of a
/// `delta` in one guess. Its lowest bit is its bit.
pub type Tag = u64;

#[inline]
pub fn tag(block: Block) -> Tag {
    block.to_array()[0]
}

/// The tag if the lowest bit of `bit` is set, and else zero.
#[inline]
pub fn times(tag: Tag, bit: u64) -> Tag {
    tag & (bit & 1).wrapping_neg()
}

/// A party's share of a secret bit, from a correlated OT in each direction. The bit is the XOR of their choices.
#[derive(Clone, Copy, Default)]
pub struct Share {
    /// Its key for the peer's choice. Its lowest bit is 0.
    pub key: Block,
    /// The peer's key, plus the peer's `delta` if its own choice is 1. It is a share of the bit times that `delta`.
    pub mac: Block,
}

impl Share {
    /// Its share of the bit times its own `delta`. The peer's is the peer's MAC.
    #[inline]
    pub fn keyed(self, delta: Block) -> Block {
        self.key ^ (delta & mask(low_bit(self.mac)))
    }

    /// A share of the product with a public bit.
    #[inline]
    pub fn times(self, bit: bool) -> Self {
        Self { key: self.key & mask(bit), mac: self.mac & mask(bit) }
    }
}

impl BitXor for Share {
    type Output = Self;

    #[inline]
    fn bitxor(self, other: Self) -> Self {
        Self { key: self.key ^ other.key, mac: self.mac ^ other.mac }
    }
}

/// Shares of random bits, by their keys and their MACs.
pub struct Shares {
    pub keys: Vec<Block>,
    pub macs: Vec<Block>,
}

impl Shares {
    /// Room for `count`.
    pub fn new(count: usize) -> Result<Self> {
        Ok(Self { keys: zeros(count)?, macs: zeros(count)? })
    }

    /// Replaces the first `count` by new ones, which have passed the OTs' checks.
    pub fn draw(&mut self, ot: &mut MaliciousFerret, channel: &mut Channel, count: usize) -> Result<()> {
        ot.fill(channel, [&mut self.keys[..count], &mut self.macs[..count]])
    }

    #[inline]
    pub fn get(&self, index: usize) -> Share {
        Share { key: self.keys[index], mac: self.macs[index] }
    }
}
