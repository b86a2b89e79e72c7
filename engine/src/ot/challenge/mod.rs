//! What the consistency checks of the OTs share: Fiat and Shamir's challenges, and a linear hash under them.
//!
//! The field is POLYVAL's (RFC 8452), whose product of two blocks is the hash of one under the other.

#[cfg(target_arch = "x86_64")]
mod clmul;

use bytemuck::{cast, cast_slice, pod_read_unaligned};
use polyval::{Polyval, universal_hash::UniversalHash};

use crate::block::{Block, Digest, digest, mask};

/// One direction's messages so far.
pub struct Transcript(Digest);

impl Transcript {
    /// `start` is a digest of all that the sender of the messages has fixed before them.
    pub fn new(start: Digest) -> Self {
        Self(start)
    }

    /// An element χ of the field, which its sender could not know before it chose `message`.
    pub fn challenge(&mut self, message: &[Block]) -> Block {
        self.0 = digest([self.0, digest(message)].as_flattened());
        self.0[0]
    }
}

/// The last block times χ, plus the one before it times χ², and so on.
pub fn hash(challenge: Block, blocks: &[Block]) -> Block {
    #[cfg(target_arch = "x86_64")]
    if let Some(hash) = clmul::hash(challenge, blocks) {
        return hash;
    }
    portable_hash(challenge, blocks)
}

fn portable_hash(challenge: Block, blocks: &[Block]) -> Block {
    let mut hasher = Polyval::new(&cast::<_, [u8; 16]>(challenge).into());
    hasher.update(polyval::Block::cast_slice_from_core(cast_slice(blocks)));
    pod_read_unaligned(&hasher.finalize())
}

/// The product in the field.
pub fn product(one: Block, other: Block) -> Block {
    hash(one, &[other])
}

/// What [`hash`] multiplies a block by, given the number of blocks after it. That has `bits` bits, and stays secret.
pub fn factor(challenge: Block, followers: usize, bits: u32) -> Block {
    let (mut factor, mut square) = (challenge, challenge);
    for bit in 0..bits {
        factor ^= (factor ^ product(factor, square)) & mask(followers >> bit & 1 == 1);
        square = product(square, square);
    }
    factor
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{block::ZERO, cipher::Prg};

    #[test]
    fn a_change_of_a_block_changes_the_hash_by_its_factor_times_that() {
        let mut prg = Prg::new(ZERO);
        for place in [0, 77, 127] {
            let (mut blocks, [challenge, change]) = (prg.blocks(128), prg.array());
            let before = hash(challenge, &blocks);
            blocks[place] ^= change;
            assert_eq!(hash(challenge, &blocks) ^ before, product(factor(challenge, 127 - place, 7), change));
        }
    }

    #[test]
    fn the_hash_is_that_of_its_portable_twin_at_any_length() {
        let mut prg = Prg::new(ZERO);
        for count in [1, 1, 1, 2, 256, 1025, 8192] {
            let (challenge, blocks) = (prg.block(), prg.blocks(count));
            assert_eq!(hash(challenge, &blocks), portable_hash(challenge, &blocks));
        }
    }

    #[test]
    fn a_challenge_depends_on_the_start_and_on_every_message() {
        let last = |[start, first, second]: [u64; 3]| {
            let mut transcript = Transcript::new([Block::splat(start); 2]);
            [first, second].map(|message| transcript.challenge(&[ZERO, Block::splat(message)]))[1]
        };
        assert!([[1, 0, 0], [0, 1, 0], [0, 0, 1]].into_iter().all(|other| last(other) != last([0; 3])));
    }
}
