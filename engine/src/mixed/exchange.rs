//! The exchanges of a round, once they are prepared. They take one message from each party.

use anyhow::Result;
use bytemuck::{cast_slice, cast_slice_mut};
use circuit_form::Party;
use circuitgen::words::listing::{Instruction, Op};

use super::{job::all_lanes, local::Shares, products::Product, vectors::Vector};
use crate::{
    Channel,
    bit_string::{Reader, Writer},
    block::{Block, low_bit, mask},
    gmw::Triples,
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
pub fn repetitions(exchanges: &[Instruction]) -> impl Iterator<Item = (&Instruction, &[u32], u32)> {
    exchanges.iter().flat_map(|own| {
        let count = if matches!(own.op, Op::Vector { .. }) { 1 } else { own.writes.len() };
        own.reads.chunks(own.reads.len() / count).zip(&own.writes).map(move |(reads, &out)| (own, reads, out))
    })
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
