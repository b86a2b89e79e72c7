//! What the consistency checks of the OTs share: Fiat and Shamir's challenges, and a linear hash under them.
//!
//! The field is POLYVAL's (RFC 8452), whose product of two blocks is the hash of one under the other.

#[cfg(target_arch = "x86_64")]
mod clmul;

use bytemuck::{cast, cast_slice, pod_read_unaligned};
use polyval::{Polyval, universal_hash::UniversalHash};

use crate::block::{Block, Digest, ZERO, digest, mask};

/// One direction's messages so far.
#[derive(Default)]
pub struct Transcript(Digest);

impl Transcript {
    /// A challenge that its sender could not know before it chose `message`.
    pub fn challenge(&mut self, message: &[Block]) -> Challenge {
        let [first, second] = digest(message);
        self.0 = digest(&[self.0[0], self.0[1], first, second]);
        Challenge::new(self.0[0])
    }
}

/// An element χ of the field.
pub struct Challenge(Block, Polyval);

impl Challenge {
    fn new(element: Block) -> Self {
        Self(element, Polyval::new(&cast::<_, [u8; 16]>(element).into()))
    }

    /// The last block times χ, plus the one before it times χ², and so on.
    pub fn hash(&self, blocks: &[Block]) -> Block {
        // The powers take as long as a few hundred blocks.
        #[cfg(target_arch = "x86_64")]
        if let (groups, []) = blocks.as_chunks()
            && blocks.len() >= 1024
            && let Some(hash) = clmul::hash(|| self.powers(), groups)
        {
            return hash;
        }
        self.portable_hash(blocks)
    }

    #[cfg(target_arch = "x86_64")]
    fn powers<const N: usize>(&self) -> [Block; N] {
        let mut powers = [self.0; N];
        (1..N).rev().for_each(|index| powers[index - 1] = self.portable_hash(&powers[index..=index]));
        powers
    }

    fn portable_hash(&self, blocks: &[Block]) -> Block {
        let mut hasher = self.1.clone();
        hasher.update(polyval::Block::cast_slice_from_core(cast_slice(blocks)));
        pod_read_unaligned(&hasher.finalize())
    }

    /// The sum of what [`hash`](Self::hash) multiplies some blocks by. Each is named by the number of blocks after it,
    /// which has `bits` bits and stays secret.
    pub fn factor(&self, followers: &[usize], bits: u32) -> Block {
        let (mut factors, mut square) = (vec![self.0; followers.len()], Self::new(self.0));
        for bit in 0..bits {
            for (factor, count) in factors.iter_mut().zip(followers) {
                *factor ^= (*factor ^ square.hash(&[*factor])) & mask(count >> bit & 1 == 1);
            }
            square = Self::new(square.hash(&[square.0]));
        }
        factors.into_iter().fold(ZERO, |sum, factor| sum ^ factor)
    }
}

/// The product in the field.
pub fn product(one: Block, other: Block) -> Block {
    Challenge::new(one).hash(&[other])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cipher::Prg;

    #[test]
    fn a_change_of_some_blocks_changes_the_hash_by_their_factor_times_it() {
        let (mut prg, challenge) = (Prg::new(ZERO), Transcript::default().challenge(&[ZERO]));
        let (mut blocks, change) = (prg.blocks(128), prg.block());
        let before = challenge.hash(&blocks);
        [0, 77, 127].into_iter().for_each(|place| blocks[place] ^= change);
        assert_eq!(challenge.hash(&blocks) ^ before, product(challenge.factor(&[127, 50, 0], 7), change));
    }

    #[test]
    fn a_long_string_has_the_same_hash_as_in_portable_code() {
        for count in [1024, 1025, 8192] {
            let blocks = Prg::new(ZERO).blocks(count);
            let challenge = Transcript::default().challenge(&blocks);
            assert_eq!(challenge.hash(&blocks), challenge.portable_hash(&blocks));
        }
    }

    #[test]
    fn a_challenge_depends_on_every_message_so_far() {
        let last = |messages: [u64; 2]| {
            let mut transcript = Transcript::default();
            messages.map(|message| transcript.challenge(&[Block::splat(message)]).0)[1]
        };
        assert!(last([0, 0]) != last([1, 0]) && last([0, 0]) != last([0, 1]));
    }
}
