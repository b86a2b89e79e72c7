//! The GMW protocol, on XOR shares.
//!
//! Setup makes a multiplication triple for each AND. Online, the parties share their inputs, exchange two bits for
//! each AND, a layer at a time, and open the outputs. All instances of a batch share those rounds.

mod shares;
mod triples;

use anyhow::{Result, ensure};
use bytemuck::cast_slice;
use circuit_form::{Party, bits::Bits};
use runner_protocol::Stock;

use crate::{
    Channel, ProtocolParty, Schedule,
    cipher::Prg,
    ot::{Random, Refills, Source},
};
use shares::Shares;
pub(crate) use triples::Triples;

/// A party of GMW, with a source of OTs.
pub struct Gmw<O> {
    party: Party,
    prg: Prg,
    ot: Random<O>,
}

/// A party, after setup.
pub struct Prepared<'a> {
    schedule: &'a Schedule,
    triples: Triples,
    input_masks: Bits,
}

impl<O: Source> ProtocolParty for Gmw<O> {
    type Prepared<'a> = Prepared<'a>;

    fn fixed_key_hashes(&self) -> Option<usize> {
        O::FIXED_KEY_HASHES
    }

    fn connect(channel: &mut Channel, party: Party) -> Result<Self> {
        Ok(Self { party, prg: Prg::fresh()?, ot: Triples::source(channel, party)? })
    }

    fn setup<'a>(
        &mut self,
        channel: &mut Channel,
        schedule: &'a Schedule,
        _: &Bits,
        _: Option<&Bits>,
    ) -> Result<Prepared<'a>> {
        ensure!(schedule.tables.is_empty(), "this schedule was made for garbling");
        let bits = schedule.batch * schedule.inputs[self.party as usize].len();
        let random = self.prg.blocks(bits.div_ceil(128));
        let input_masks = Bits::from_packed(&cast_slice(&random)[..bits.div_ceil(8)], bits)
            .expect("the length was computed from the count");
        let triples = Triples::new(&mut self.ot, channel, schedule.batch * schedule.ands)?;
        Ok(Prepared { schedule, triples, input_masks })
    }

    fn online(&mut self, channel: &mut Channel, prepared: Prepared, input: &Bits) -> Result<Option<Bits>> {
        let (party, Prepared { schedule, mut triples, input_masks }) = (self.party, prepared);
        let (leads, batch) = (party == Party::Zero, schedule.batch);
        let mut shares = Shares::new(schedule.slots, batch, leads)?;

        channel.send(input_masks.packed())?;
        shares.set_inputs(&schedule.inputs[party as usize], &input.xor(&input_masks));
        let theirs = &schedule.inputs[party.peer() as usize];
        shares.set_inputs(theirs, &channel.receive_bits(batch * theirs.len())?);

        let (mut x, mut y, mut sent, mut opened) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for layer in schedule.layers() {
            let count = batch * layer.ands.len();
            shares.gather(layer.ands, |step| step.a, &mut x);
            shares.gather(layer.ands, |step| step.b, &mut y);
            triples.mask([&x, &y], count, &mut sent);
            channel.send(&sent)?;
            opened.resize(sent.len(), 0);
            channel.receive(&mut opened)?;
            triples.multiply(&sent, &mut opened, count, leads, &mut x);
            shares.scatter(layer.ands, &x);
            shares.run_xors(layer.xors);
        }

        let own = shares.outputs(&schedule.outputs);
        if schedule.receivers.include(party.peer()) {
            channel.send(own.packed())?;
        }
        let theirs =
            schedule.receivers.include(party).then(|| channel.receive_bits(own.len())).transpose()?;
        Ok(theirs.map(|theirs| own.xor(&theirs)))
    }

    fn refills(&self) -> Option<Refills> {
        self.ot.source.refills()
    }

    fn restock(&mut self, channel: &mut Channel, stock: Stock) -> Result<()> {
        self.ot.source.restock(channel, stock)
    }
}
