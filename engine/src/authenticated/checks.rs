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

/// A digest of many values.
#[derive(Default)]
pub struct Tally(blake3::Hasher);

impl Tally {
    pub fn of(values: &[impl NoUninit]) -> Self {
        let mut tally = Self::default();
        tally.add(values);
        tally
    }

    pub fn add(&mut self, values: &[impl NoUninit]) {
        self.0.update(cast_slice(values));
    }

    pub fn digest(self) -> Digest {
        cast(*self.0.finalize().as_bytes())
    }

    /// The peer must have had the same values. `what` says what it did otherwise.
    pub fn verify(self, theirs: &[Block], what: &str) -> Result<()> {
        check(theirs == self.digest(), what)
    }
}

/// Checks that both parties have the same values, and returns a seed that neither could choose or foresee.
///
/// Each commits before it sees the other's digest, from which it could work out a few values that it had spoilt.
pub fn agree_and_toss(own: &mut Own, channel: &mut Channel, values: Tally, what: &str) -> Result<Block> {
    let commitment =
        |party: Party, values: &[Block], coin| digest(&[number(party as u64), values[0], values[1], coin]);
    let (values, coin) = (values.digest(), own.prg.block());
    channel.send_blocks(&commitment(own.party, &values, coin))?;
    let promised = channel.receive_blocks(2)?;
    channel.send_blocks(&[coin])?;
    let theirs = channel.receive_blocks(1)?[0];
    check(promised == commitment(own.party.peer(), &values, theirs), what)?;
    Ok(coin ^ theirs)
}
