//! Arithmetic sharing, GMW and three-halves garbling in one protocol, which runs a listing round by round.
//!
//! An evaluation without a barrier prepares each round while the one before is on the link, and streams its tables. So
//! it keeps nothing that it has used up. A setup prepares all rounds and sends all tables.

mod dealer;
mod exchange;
mod garbled;
mod job;
mod local;
mod outputs;
mod products;
#[cfg(test)]
mod tests;
mod vectors;

use std::collections::VecDeque;

use anyhow::{Result, ensure};
use bytemuck::{cast_slice, cast_slice_mut};
use circuit_form::{Party, bits::Bits};
use circuitgen::words::listing::{Holder, Instruction, Op, Ots};
use runner_protocol::Stock;

use crate::{
    Channel, ProtocolParty,
    block::{Block, zeros},
    cipher::Prg,
    ot::{End, Random, Refills, Source, Supply},
    yao::{Scheme, ThreeHalves, pieces::Arriving},
};
use dealer::{Dealer, Material};
use exchange::Opened;
use garbled::{BUFFER_BLOCKS, Departing, Labels, is_on_labels, label_bits, table_bits};
pub use job::Job;
use local::Shares;

/// A party for listings whose [`Ots`] have this number. Party 0 garbles, with the `delta` of the OTs that it sends.
pub struct Mixed<const OTS: usize>(Connected);

const ALL_OTS: [Ots; 4] = [Ots::None, Ots::Few, Ots::Forward, Ots::Both];

struct Connected {
    party: Party,
    dealer: Dealer,
    gates: ThreeHalves,
    buffer: Vec<Block>,
    /// The gates that were garbled with its `delta`.
    garbled: usize,
}

/// A party after setup.
pub struct Prepared<'a> {
    shares: Shares<'a>,
    labels: Labels,
    made: Material,
    ahead: Option<Ahead>,
}

/// What was done before the inputs came.
#[derive(Default)]
struct Ahead {
    /// The garbler's: the seed of the labels that enter, and the colours of those that leave.
    seed: Block,
    colours: VecDeque<u64>,
    /// The evaluator's.
    tables: Vec<Block>,
}

/// The places in memory that an instruction on labels writes colours to.
fn colour_words(instruction: &Instruction) -> impl Iterator<Item = usize> {
    let writes = instruction.writes.iter().filter(|_| instruction.op == Op::Colours);
    writes.flat_map(|&out| out as usize..(out + instruction.lanes.div_ceil(64)) as usize)
}

impl Connected {
    fn new(channel: &mut Channel, party: Party, needed: Ots) -> Result<Self> {
        let (mut ots, mut key) = (Vec::new(), Prg::fresh()?.block());
        if needed != Ots::None {
            let delta = Supply::draw_delta()?;
            let end = if needed == Ots::Both {
                End::Both(delta)
            } else {
                [End::Sender(delta), End::Receiver][party as usize]
            };
            // The garbler draws the key of the tables' hash.
            if party == Party::Zero {
                channel.queue(cast_slice(&[key]))?;
            }
            let agreed = |channel: &mut Channel| {
                Ok(if party == Party::Zero { key } else { channel.receive_blocks(1)?[0] })
            };
            let connect = if needed == Ots::Few { Random::for_few } else { Random::connect };
            let mut own;
            (own, key) = connect(channel, end, agreed)?;
            ots.extend(own.split_off());
            ots.insert(ots.len().min(party as usize), own);
        }
        let (dealer, gates) = (Dealer::new(party, ots)?, ThreeHalves::start(key)?);
        Ok(Self { party, dealer, gates, buffer: zeros(BUFFER_BLOCKS)?, garbled: 0 })
    }

    fn setup<'a>(&mut self, channel: &mut Channel, job: &'a Job, has_barrier: bool) -> Result<Prepared<'a>> {
        self.dealer.begin(channel, job)?;
        self.garbled += job.garbled;
        let delta = self.dealer.ots.first().and_then(Random::delta);
        let mut labels = Labels { blocks: zeros(job.labels)?, gates: self.gates.split_off(0, 0), delta };
        let mut shares = Shares::new(job, self.party)?;
        let ahead = has_barrier.then(|| self.work_ahead(channel, &mut shares, &mut labels)).transpose()?;
        Ok(Prepared { shares, labels, made: std::mem::take(&mut self.dealer.made), ahead })
    }

    fn work_ahead(
        &mut self,
        channel: &mut Channel,
        shares: &mut Shares,
        labels: &mut Labels,
    ) -> Result<Ahead> {
        let (job, seed) = (shares.job, self.dealer.prg.block());
        (0..job.listing.rounds.len())
            .try_for_each(|round| self.dealer.meanwhile(channel, job, round, &mut []))?;
        let mut ahead = Ahead { seed, ..Ahead::default() };
        let locals = || job.listing.rounds.iter().flat_map(|round| &round.locals);
        if self.party == Party::One {
            let bytes = table_bits(locals(), true).div_ceil(8);
            ahead.tables = zeros(bytes.div_ceil(size_of::<Block>()))?;
            channel.receive(&mut cast_slice_mut(&mut ahead.tables)[..bytes])?;
            return Ok(ahead);
        }
        let (mut prg, mut tables) = (Prg::new(seed), Departing::new(channel, &mut self.buffer));
        for instruction in locals() {
            if is_on_labels(instruction) {
                labels.garble(instruction, shares, Some(&mut prg), &mut tables)?;
                ahead.colours.extend(colour_words(instruction).map(|place| shares.words[place]));
            } else if instruction.holder == Holder::Public {
                shares.run(instruction, &Bits::default());
            }
        }
        tables.finish().and_then(|()| channel.flush()).map(|()| ahead)
    }

    fn online(&mut self, channel: &mut Channel, prepared: Prepared, input: &Bits) -> Result<Option<Bits>> {
        let Prepared { mut shares, mut labels, made, ahead } = prepared;
        self.dealer.made = made;
        let (job, is_ahead) = (shares.job, ahead.is_some());
        let Ahead { seed, mut colours, tables } = ahead.unwrap_or_default();
        let (mut prg, mut stored) = (Prg::new(seed), is_ahead.then_some((&tables[..], 0)));
        for (number, round) in job.listing.rounds.iter().enumerate() {
            let parts = self.dealer.made.rounds.pop_front().expect("the round was prepared");
            let mut opened =
                Opened::send(channel, &round.exchanges, parts, &self.dealer.made.triples, &shares)?;
            if is_ahead {
                channel.receive(opened.theirs())?;
            } else {
                self.dealer.meanwhile(channel, job, number, opened.theirs())?;
            }
            opened.close(&mut self.dealer.made.triples, &mut shares, &mut labels.blocks, labels.delta);

            if self.party == Party::One {
                let bits =
                    if is_ahead { label_bits(&round.locals) } else { table_bits(&round.locals, false) };
                let mut arriving = Arriving::new(channel, &mut self.buffer, bits.div_ceil(8));
                for instruction in &round.locals {
                    if is_on_labels(instruction) {
                        labels.evaluate(instruction, &mut shares, stored.as_mut(), &mut arriving)?;
                    } else {
                        shares.run(instruction, input);
                    }
                }
                continue;
            }
            let mut departing = Departing::new(channel, &mut self.buffer);
            for instruction in &round.locals {
                if !is_on_labels(instruction) {
                    shares.run(instruction, input);
                } else if is_ahead {
                    labels.enter(instruction, &mut shares, &mut prg, &mut departing)?;
                    colour_words(instruction).for_each(|place| {
                        shares.words[place] = colours.pop_front().expect("the setup kept it")
                    });
                } else {
                    labels.garble(instruction, &mut shares, None, &mut departing)?;
                }
            }
            departing.finish()?;
        }
        outputs::open(channel, &shares)
    }
}

impl<const OTS: usize> ProtocolParty<Job> for Mixed<OTS> {
    type Prepared<'a> = Prepared<'a>;

    const MIXES_SETUP: bool = true;

    fn connect(channel: &mut Channel, party: Party) -> Result<Self> {
        Connected::new(channel, party, ALL_OTS[OTS]).map(Self)
    }

    fn setup<'a>(
        &mut self,
        channel: &mut Channel,
        job: &'a Job,
        _: &Bits,
        early_input: Option<&Bits>,
    ) -> Result<Prepared<'a>> {
        ensure!(job.listing.ots == ALL_OTS[OTS], "the listing needs other base OTs");
        self.0.setup(channel, job, early_input.is_none())
    }

    fn online(&mut self, channel: &mut Channel, prepared: Prepared, input: &Bits) -> Result<Option<Bits>> {
        self.0.online(channel, prepared, input)
    }

    fn fixed_key_hashes(&self) -> Option<usize> {
        self.0.dealer.ots.iter().map(|ot| ot.hashed().max(self.0.garbled)).max()
    }

    /// Those of the direction that refills more often. The other's count only where it starts Ferret, which it does once.
    fn refills(&self) -> Option<Refills> {
        let mut all: Vec<_> = self.0.dealer.ots.iter().filter_map(|ot| ot.source.refills()).collect();
        all.sort_by(|a, b| a.rate.total_cmp(&b.rate));
        let most = all.pop()?;
        let starts = all.iter().any(|other| other.last as f64 > other.rate.ceil());
        Some(Refills { last: most.last + 2 * u64::from(starts), ..most })
    }

    fn restock(&mut self, channel: &mut Channel, stock: Stock) -> Result<()> {
        self.0.dealer.ots.iter_mut().try_for_each(|ot| ot.source.restock(channel, stock))
    }
}
