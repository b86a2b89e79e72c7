//! How the parties compare what they hold.

use anyhow::Result;
use bytemuck::{NoUninit, cast, cast_slice};
use circuit_form::Party;

use super::Own;
use crate::{
    Channel,
    block::{Block, Digest, digest, number},
    cheating::check,
};

/// What a party shows to be right.
#[derive(Clone, Copy)]
pub enum Claim {
    Triples,
    Opened(Party),
    Labels,
    Gates,
    OutputMasks(Party),
}

impl Claim {
    fn check(self, holds: bool) -> Result<()> {
        let what = match self {
            Self::Triples => "an AND triple is wrong",
            Self::Opened(_) => "a bit that it opened has the wrong MAC",
            Self::Labels => "it does not hold the labels of the values that it names",
            Self::Gates => "a garbled gate is wrong",
            Self::OutputMasks(_) => "the mask of an output has the wrong MAC",
        };
        check(holds, what)
    }
}

/// A digest of a claim's values. It can stand for no other claim, and for no other party's.
pub struct Tally(Claim, blake3::Hasher);

impl Tally {
    pub fn new(claim: Claim) -> Self {
        let key = match claim {
            Claim::Triples => 0,
            Claim::Labels => 1,
            Claim::Gates => 2,
            Claim::Opened(party) => 3 + party as u8,
            Claim::OutputMasks(party) => 5 + party as u8,
        };
        Self(claim, blake3::Hasher::new_keyed(&[key; 32]))
    }

    pub fn add(&mut self, values: &[impl NoUninit]) {
        self.1.update(cast_slice(values));
    }

    pub fn digest(&self) -> Digest {
        cast(*self.1.finalize().as_bytes())
    }

    /// The peer must have had the same values.
    pub fn verify(self, theirs: &[Block]) -> Result<()> {
        self.0.check(theirs == self.digest())
    }
}

/// Checks that both parties have the same values, and returns a seed that neither could choose or foresee.
///
/// Each commits before it sees the other's digest, from which it could work out a few values that it had spoilt.
pub fn agree_and_toss(own: &mut Own, channel: &mut Channel, tally: Tally) -> Result<Block> {
    let commitment =
        |party: Party, values: &[Block], coin| digest(&[number(party as u64), values[0], values[1], coin]);
    let (values, coin) = (tally.digest(), own.prg.block());
    channel.send_blocks(&commitment(own.party, &values, coin))?;
    let promised = channel.receive_blocks(2)?;
    channel.send_blocks(&[coin])?;
    let theirs = channel.receive_blocks(1)?[0];
    tally.0.check(promised == commitment(own.party.peer(), &values, theirs))?;
    Ok(coin ^ theirs)
}
