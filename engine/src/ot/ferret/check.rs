//! Ferret's consistency check (its figure 6, batched as in its appendix C). No I/O.
//!
//! A sender that alters a tree's message changes the receiver's leaves. So both ends hash their leaves, and the hashes
//! must differ by `delta` times the factor of the noisy places. 128 further OTs hide that factor from the sender.

use anyhow::Result;
use bytemuck::cast;

use crate::{
    block::{Block, Digest, ZERO, digest, low_bit},
    cheating::check,
    ot::challenge::{Transcript, factor, hash, product},
};

pub struct Check {
    transcript: Transcript,
    hash: Block,
    factor: Block,
}

impl Check {
    /// The seeds are those of the stream, one of which the receiver drew.
    pub fn new(seeds: [Block; 2]) -> Self {
        Self { transcript: Transcript::new(seeds), hash: ZERO, factor: ZERO }
    }

    pub fn add(&mut self, message: &[Block], leaves: &[Block], noisy: &[usize]) {
        let challenge = self.transcript.challenge(message);
        self.hash ^= hash(challenge, leaves);
        for leaf in noisy {
            self.factor ^= factor(challenge, leaves.len() - 1 - leaf, leaves.len().ilog2());
        }
    }

    /// Adds the 128 OTs, whose choices are the bits of one element of the field.
    pub fn hide(&mut self, ots: &[Block]) {
        for (&ot, bit) in ots.iter().zip(0..) {
            self.hash ^= product(cast(1u128 << bit), ot);
            self.factor ^= cast::<_, Block>(u128::from(low_bit(ot)) << bit);
        }
    }

    /// The receiver's message.
    pub fn question(&mut self) -> Block {
        std::mem::replace(&mut self.factor, ZERO)
    }

    /// The sender's. It is a digest, since the hash itself would give `delta` to a receiver that asks wrongly.
    pub fn answer(&mut self, question: Block, delta: Block) -> Digest {
        digest(&[std::mem::replace(&mut self.hash, ZERO) ^ product(question, delta)])
    }

    /// The receiver's last step.
    pub fn verify(&mut self, answer: &[Block]) -> Result<()> {
        check(answer == self.answer(ZERO, ZERO), "its trees of the OTs do not match")
    }
}
