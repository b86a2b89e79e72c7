//! The exchanges of a round. They are prepared without the inputs, and then take one message from each party.

use std::ops::Range;

use anyhow::Result;
use bytemuck::{cast_slice, cast_slice_mut};
use circuit_form::Party;
use circuitgen::words::listing::{Instruction, Op};

use super::{
    Job,
    job::all_lanes,
    local::Shares,
    products::{Product, Scratch, sender},
    vectors::Vector,
};
use crate::{
    Channel,
    bit_string::{Reader, Writer},
    block::{Block, low_bit, mask, zeros},
    cipher::Prg,
    gmw::Triples,
    ot::{MOST_TAKEN, Random, Supply},
};

/// What a party has prepared for one repetition of an exchange. Closing the exchange uses it up.
pub enum Part {
    /// It has nothing of its own, or not yet.
    None,
    Vector(Vector),
    Product(Product),
    /// The correlated OTs of labels.
    Transfer(Vec<Block>),
}

/// Each repetition of the exchanges, with its operands and its first result.
fn repetitions(exchanges: &[Instruction]) -> impl Iterator<Item = (&Instruction, &[u32], u32)> {
    exchanges.iter().flat_map(|own| {
        let count = if matches!(own.op, Op::Vector { .. }) { 1 } else { own.writes.len() };
        own.reads.chunks(own.reads.len() / count).zip(&own.writes).map(move |(reads, &out)| (own, reads, out))
    })
}

/// A party's OTs, and its own randomness.
pub struct Dealer {
    party: Party,
    /// By the party that sends them.
    pub ots: Vec<Random<Supply>>,
    pub prg: Prg,
    pub triples: Triples,
    scratch: Scratch,
}

/// A step of a preparation in one direction: the number of a part, and for a product the elements of a piece.
type Task<'a> = (usize, &'a Instruction, Range<usize>);

impl Dealer {
    pub fn new(party: Party, ots: Vec<Random<Supply>>) -> Result<Self> {
        Ok(Self { party, ots, prg: Prg::fresh()?, triples: Triples::default(), scratch: Scratch::default() })
    }

    /// Begins an evaluation. A receiver's messages come first, so that neither party waits before it has sent its own.
    pub fn begin(&mut self, channel: &mut Channel, job: &Job) -> Result<()> {
        self.triples = Triples::default();
        for sender in [self.party.peer(), self.party].map(|party| party as usize) {
            self.ots.get_mut(sender).map_or(Ok(()), |ot| ot.source.begin(channel, job.ots[sender]))?;
        }
        Ok(())
    }

    fn run(
        &mut self,
        channel: &mut Channel,
        by: Party,
        task: Option<Task>,
        parts: &mut [Part],
        triples: usize,
    ) -> Result<()> {
        let ot = &mut self.ots[by as usize];
        let Some((index, instruction, elements)) = task else {
            return Triples::new(ot, channel, triples).map(|more| self.triples.extend(more));
        };
        match &mut parts[index] {
            Part::Product(product) => product.correct(channel, ot, elements, &mut self.scratch)?,
            part if instruction.op == Op::Transfer => {
                let mut all = zeros(instruction.lanes as usize)?;
                for piece in all.chunks_mut(MOST_TAKEN) {
                    piece.copy_from_slice(ot.source.take(channel, piece.len())?);
                }
                *part = Part::Transfer(all);
            }
            part => *part = Part::Vector(Vector::new(channel, ot, instruction, &mut self.scratch.pads)?),
        }
        Ok(())
    }

    /// Prepares a round. The peer sent the bytes of `earlier` before its part of this, so they are read too.
    pub fn prepare(
        &mut self,
        channel: &mut Channel,
        job: &Job,
        round: usize,
        earlier: &mut [u8],
    ) -> Result<Vec<Part>> {
        let exchanges = job.listing.rounds.get(round).map_or(&[][..], |round| &round.exchanges);
        let triples = job.triples.get(round).copied().unwrap_or(0);
        let part = |(own, ..): (&Instruction, _, _)| match own.op {
            Op::Cross(cross) => Product::new(cross, own.lanes as usize, job.batch, self.party, &mut self.prg)
                .map(Part::Product),
            _ => Ok(Part::None),
        };
        let mut parts = repetitions(exchanges).map(part).collect::<Result<Vec<_>>>()?;
        let tasks = |by: Party| {
            let of_parts = repetitions(exchanges).enumerate().flat_map(move |(index, (own, ..))| {
                let (whole, pieces) = match own.op {
                    Op::Cross(cross) if sender(cross.reversed) == by => {
                        (false, Some(Product::pieces(cross, job.batch)))
                    }
                    Op::Vector { reversed } => (sender(reversed) == by, None),
                    _ => (own.op == Op::Transfer && by == Party::Zero, None),
                };
                pieces
                    .into_iter()
                    .flatten()
                    .chain(whole.then_some(0..0))
                    .map(move |piece| Some((index, own, piece)))
            });
            (triples > 0 && by == Party::Zero).then_some(None).into_iter().chain(of_parts)
        };
        let (party, mut earlier) = (self.party, Some(earlier));
        let mut receiving = tasks(party.peer()).peekable();
        for task in tasks(party) {
            let is_large = task.as_ref().is_some_and(|(.., elements)| elements.start > 0);
            self.run(channel, party, task, &mut parts, triples)?;
            // Corrections must not pile up at a party that sends its own. Sending never waits, so what has begun will end.
            if is_large && receiving.peek().is_some() && channel.has(1)? {
                match earlier.take() {
                    Some(bytes) => channel.receive(bytes)?,
                    None => {
                        self.run(channel, party.peer(), receiving.next().flatten(), &mut parts, triples)?
                    }
                }
            }
        }
        channel.flush()?;
        earlier.map_or(Ok(()), |bytes| channel.receive(bytes))?;
        receiving.try_for_each(|task| self.run(channel, party.peer(), task, &mut parts, triples))?;
        Ok(parts)
    }
}

/// A round whose message this party has sent.
pub struct Opened<'a> {
    exchanges: &'a [Instruction],
    parts: Vec<Part>,
    /// The ANDs that have a triple, and the message of those. It comes after that of the other exchanges.
    ands: usize,
    sent: Vec<u8>,
    other_bytes: usize,
    theirs: Vec<u64>,
}

impl<'a> Opened<'a> {
    pub fn send(
        channel: &mut Channel,
        exchanges: &'a [Instruction],
        parts: Vec<Part>,
        triples: &Triples,
        shares: &Shares,
    ) -> Result<Self> {
        let mut bits = [0; 2];
        for ((own, ..), part) in repetitions(exchanges).zip(&parts) {
            let more = match part {
                Part::None => [0; 2],
                Part::Vector(vector) => vector.opened_bits(own),
                Part::Product(product) => product.opened_bits(),
                Part::Transfer(ots) => {
                    [shares.party as usize * ots.len(), shares.party.peer() as usize * ots.len()]
                }
            };
            bits = [bits[0] + more[0], bits[1] + more[1]];
        }
        let ands = exchanges.iter().filter(|own| own.op == Op::Triple).map(all_lanes).sum::<usize>();
        let [mut message, mut x, mut y] = [bits[0], ands, ands].map(|bits| vec![0; bits.div_ceil(64)]);
        let [mut writer, mut x_writer, mut y_writer] =
            [&mut message, &mut x, &mut y].map(|words| Writer::new(words));
        for ((own, reads, _), part) in repetitions(exchanges).zip(&parts) {
            match part {
                Part::None => {
                    x_writer.copy(shares.at(reads[0]), 0, own.lanes as usize);
                    y_writer.copy(shares.at(reads[1]), 0, own.lanes as usize);
                }
                Part::Vector(vector) => vector.open(own, shares, &mut writer),
                Part::Product(product) => {
                    product.open([0, 1].map(|side| shares.at(reads[side])), &mut writer)
                }
                Part::Transfer(ots) if shares.party == Party::One => {
                    let flips =
                        ots.iter().enumerate().map(|(lane, &ot)| shares.bit(reads[0], lane) ^ low_bit(ot));
                    flips.for_each(|flip| writer.put(flip.into(), 1));
                }
                Part::Transfer(_) => {}
            }
        }
        drop([writer, x_writer, y_writer]);
        let mut sent = Vec::new();
        triples.mask([&x, &y], ands, &mut sent);
        channel.queue(&cast_slice(&message)[..bits[0].div_ceil(8)])?;
        channel.send(&sent)?;
        let other_bytes = bits[1].div_ceil(8);
        Ok(Self {
            exchanges,
            parts,
            ands,
            other_bytes,
            theirs: vec![0; (other_bytes + sent.len()).div_ceil(8)],
            sent,
        })
    }

    /// The place for the peer's message.
    pub fn theirs(&mut self) -> &mut [u8] {
        &mut cast_slice_mut(&mut self.theirs)[..self.other_bytes + self.sent.len()]
    }

    /// Writes the results, once the peer's message is there. Only the garbler has a `delta`.
    pub fn close(
        mut self,
        triples: &mut Triples,
        shares: &mut Shares,
        labels: &mut [Block],
        delta: Option<Block>,
    ) {
        let mut ands = vec![0; self.ands.div_ceil(64)];
        let theirs = &mut cast_slice_mut(&mut self.theirs)[self.other_bytes..][..self.sent.len()];
        triples.multiply(&self.sent, theirs, self.ands, shares.party == Party::Zero, &mut ands);
        let (mut ands, mut message) = (Reader::new(&ands), Reader::new(&self.theirs));
        for ((own, reads, out), part) in repetitions(self.exchanges).zip(self.parts) {
            let (out, lanes) = (out as usize, own.lanes as usize);
            match part {
                Part::None => ands.fill(&mut shares.words[out..], lanes),
                Part::Vector(vector) => vector.close(own, shares, &mut message),
                Part::Product(product) => {
                    let share = product.close([0, 1].map(|side| shares.at(reads[side])), &mut message);
                    shares.words[out..][..lanes].copy_from_slice(&share);
                }
                Part::Transfer(ots) => {
                    let labels = &mut labels[out..][..lanes];
                    labels.copy_from_slice(&ots);
                    if let Some(delta) = delta {
                        labels.iter_mut().for_each(|label| *label ^= delta & mask(message.take(1) & 1 == 1));
                    }
                }
            }
        }
    }
}
