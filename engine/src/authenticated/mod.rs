//! Authenticated garbling by Katz, Ranellucci, Rosulek and Wang (ePrint 2018/578). Party 0 garbles and party 1 evaluates.
//!
//! Each wire has a mask λ that neither party knows, and the evaluator sees only its value plus λ, which is Λ. So a
//! garbler that spoils a gate learns nothing from whether the evaluation fails. Setup draws the masks, multiplies those
//! of each AND, and garbles. Online, the evaluator evaluates, and both check every AND before an output is opened.
//!
//! Every failed check is an error, after which the party takes no further step.

mod buckets;
mod checks;
mod gates;
mod leaky;
mod online;
mod setup;
mod share;
#[cfg(test)]
mod tests;
mod walk;

use anyhow::{Result, ensure};
use circuit_form::{Party, bits::Bits};
use runner_protocol::Stock;

use crate::{
    Channel, ProtocolParty, Schedule,
    block::{Block, number},
    cipher::{Hash, Prg},
    ot::{End, MaliciousFerret, Refills, Source},
};
pub use setup::Prepared;

/// An honest peer is never further ahead than this and its inputs' labels. A chunk's half gates have at most 38 MB.
const LEAD_BYTES: usize = 48 << 20;

/// A party of authenticated garbling.
pub struct Authenticated {
    own: Own,
    ot: MaliciousFerret,
    /// Whether a step has failed. The peer may then know something of `delta`.
    aborted: bool,
}

/// What a party keeps for a connection, beside its OTs.
struct Own {
    party: Party,
    /// Its key for the MACs on the peer's bits. The garbler's is also what a wire's two labels differ by.
    delta: Block,
    prg: Prg,
    /// For each party, the public keys of the hashes that hide its `delta`. It chose their seed.
    hash_keys: [Prg; 2],
}

impl Own {
    /// A hash that has served nothing else, so its tweaks can start at 0.
    fn next_hash(&mut self, party: Party) -> Hash {
        Hash::new(self.hash_keys[party as usize].block())
    }
}

impl Authenticated {
    fn step<T>(&mut self, step: impl FnOnce(&mut Own, &mut MaliciousFerret) -> Result<T>) -> Result<T> {
        ensure!(!self.aborted, "the protocol has aborted on this connection");
        step(&mut self.own, &mut self.ot).inspect_err(|_| self.aborted = true)
    }
}

impl ProtocolParty for Authenticated {
    type Prepared<'a> = Prepared<'a>;

    fn fixed_key_hashes(&self) -> Option<usize> {
        MaliciousFerret::FIXED_KEY_HASHES
    }

    fn connect(channel: &mut Channel, party: Party) -> Result<Self> {
        channel.limit_lead(LEAD_BYTES);
        // Bit 0 of a MAC is its bit. Bit 1 of the two keys differs, so that a leaky AND can read a bit off their sum.
        let mut prg = Prg::fresh()?;
        let (delta, seed) = ((prg.block() & !number(3)) | number([3, 1][party as usize]), prg.block());
        channel.send_blocks(&[seed])?;
        let (ot, theirs) =
            MaliciousFerret::connect(channel, End::Both(delta), |channel| channel.receive_blocks(1))?;
        let mut seeds = [seed; 2];
        seeds[party.peer() as usize] = theirs[0];
        Ok(Self { own: Own { party, delta, prg, hash_keys: seeds.map(Prg::new) }, ot, aborted: false })
    }

    fn setup<'a>(
        &mut self,
        channel: &mut Channel,
        schedule: &'a Schedule,
        _: &Bits,
        _: Option<&Bits>,
    ) -> Result<Prepared<'a>> {
        ensure!(schedule.tables.is_empty(), "this schedule was made for gates that the garbler programs");
        let inputs = schedule.batch * (schedule.inputs[0].len() + schedule.inputs[1].len());
        channel.limit_lead(LEAD_BYTES + size_of::<Block>() * inputs);
        self.step(|own, ot| Prepared::new(own, ot, channel, schedule))
    }

    fn online(&mut self, channel: &mut Channel, prepared: Prepared, input: &Bits) -> Result<Option<Bits>> {
        self.step(|own, _| online::run(own, channel, prepared, input))
    }

    fn refills(&self) -> Option<Refills> {
        self.ot.refills()
    }

    fn restock(&mut self, channel: &mut Channel, stock: Stock) -> Result<()> {
        self.step(|_, ot| ot.restock(channel, stock))
    }
}
