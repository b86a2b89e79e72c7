//! The work that needs no input: masks, their products and the garbled circuit, a chunk of ANDs at a time.

use anyhow::Result;
use bytemuck::cast_slice_mut;
use circuit_form::{Party, bits::Bits};

use super::{
    Own,
    buckets::{Buckets, Chunk},
    gates::{BATCH, Gates},
    leaky::Leaky,
    share::{Share, Shares, Tag, tag},
    walk::Walk,
};
use crate::{
    Channel, Schedule,
    block::{Block, ZERO, low_bit, mask, number, zeros},
    ot::MaliciousFerret,
};

/// The ANDs to work on at a time, in the second-level cache.
const PIECE: usize = 1024;

/// A party, after setup.
pub struct Prepared<'a> {
    pub(super) schedule: &'a Schedule,
    /// Each AND's tags of β, α and ρ times the evaluator's `delta`.
    pub(super) tags: Vec<[Tag; 3]>,
    /// The masks of its own inputs, which it alone knows.
    pub(super) input_masks: Bits,
    pub(super) output_masks: Vec<Share>,
    pub(super) side: Side,
}

pub(super) enum Side {
    /// The labels for 0 of each party's inputs, and the tags of those of the ANDs.
    Garbler { inputs: [Vec<Block>; 2], results: Vec<Tag> },
    /// Each AND's table, with its own shares added.
    Evaluator { gates: Gates, tables: Vec<[Block; 3]> },
}

/// A party's way through the masks. It goes twice, since a round trip lies between opening and multiplying.
struct Masks<'a> {
    opening: Walk<'a, Tag>,
    multiplying: Walk<'a, Share>,
}

impl<'a> Prepared<'a> {
    pub(super) fn new(
        own: &mut Own,
        ot: &mut MaliciousFerret,
        channel: &mut Channel,
        schedule: &'a Schedule,
    ) -> Result<Self> {
        let (ands, inputs) = (
            schedule.batch * schedule.ands,
            schedule.inputs.each_ref().map(|each| schedule.batch * each.len()),
        );
        // A chunk's shares are its ANDs' masks, its triples' and, in the first, the inputs' masks.
        let chunks = Chunk::all(ands);
        let mut parts: Vec<_> = chunks.iter().map(|chunk| 3 * chunk.triples() + chunk.ands).collect();
        let first_input = parts[0];
        parts[0] += inputs[0].max(inputs[1]);
        parts.iter_mut().for_each(|count| *count = count.next_multiple_of(128));
        ot.begin(&parts);
        let mut shares = Shares::new(parts[0])?;
        shares.draw(ot, channel, parts[0])?;

        // The mask of an input is its owner's choice alone.
        let input_masks = Party::BOTH.map(|owner| {
            let is_own = mask(owner == own.party);
            let masks = (first_input..).map(|index| shares.get(index)).take(inputs[owner as usize]);
            masks.map(|share| Share { key: share.key & !is_own, mac: share.mac & is_own }).collect::<Vec<_>>()
        });
        let own_masks = &input_masks[own.party as usize];
        let own_masks = Bits::from_fn(own_masks.len(), |index| low_bit(own_masks[index].mac));
        let input_tags = input_masks.each_ref().map(|masks| masks.iter().map(|mask| tag(mask.mac)).collect());
        let mut masks = Masks {
            opening: Walk::new(schedule, input_tags, 0),
            multiplying: Walk::new(schedule, input_masks, Share::default()),
        };

        let mut circuit = Circuit::new(own, schedule, inputs)?;
        for (index, (&chunk, &count)) in chunks.iter().zip(&parts).enumerate().filter(|_| ands > 0) {
            if index > 0 {
                shares.draw(ot, channel, count)?;
            }
            let leaky = Leaky::new(
                own,
                channel,
                &mut shares,
                chunk.ands,
                chunk.triples(),
                index + 1 == chunks.len(),
            )?;
            masks.multiply(own, channel, chunk, &leaky, &mut circuit)?;
        }
        let Circuit { tags, garbler, gates, tables, .. } = circuit;
        let side = match garbler {
            Some((labels, results)) => Side::Garbler { inputs: labels.finish().0, results },
            None => Side::Evaluator { gates, tables },
        };
        Ok(Self { schedule, tags, input_masks: own_masks, output_masks: masks.multiplying.finish().1, side })
    }
}

impl Masks<'_> {
    fn multiply(
        &mut self,
        own: &Own,
        channel: &mut Channel,
        chunk: Chunk,
        leaky: &Leaky,
        circuit: &mut Circuit,
    ) -> Result<()> {
        let pieces = (0..chunk.ands).step_by(PIECE).map(|first| (first, PIECE.min(chunk.ands - first)));
        let result = |and: usize| leaky.shares.get(and);
        let (mut buckets, [mut alphas, mut betas]) = (Buckets::new(chunk, leaky, own.party), [[0; PIECE]; 2]);
        for (first, count) in pieces.clone() {
            self.opening.advance(count, PIECE, |done, ands, masks| {
                for (step, index) in ands.iter().zip(done..) {
                    (alphas[index], betas[index]) = (masks[step.a as usize], masks[step.b as usize]);
                    masks[step.out as usize] = tag(result(first + index).mac);
                }
            });
            buckets.open(first, [&mut alphas[..count], &mut betas[..count]]);
        }
        buckets.exchange(channel)?;
        let [mut alphas, mut betas, mut sums] = [(); 3].map(|()| vec![Share::default(); PIECE]);
        for (first, count) in pieces {
            self.multiplying.advance(count, PIECE, |done, ands, masks| {
                for (step, index) in ands.iter().zip(done..) {
                    (alphas[index], betas[index]) = (masks[step.a as usize], masks[step.b as usize]);
                    sums[index] = result(first + index);
                    masks[step.out as usize] = sums[index];
                }
            });
            let public =
                buckets.multiply(first, [&alphas[..count], &betas[..count]], &mut sums[..count], own.delta);
            circuit.add(own, channel, [&betas, &alphas, &sums], &public)?;
        }
        // The tables tell nothing without the inputs' labels, so they need not wait for this.
        buckets.verify()
    }
}

/// The garbled circuit so far.
struct Circuit<'a> {
    ands: usize,
    gates: Gates,
    tags: Vec<[Tag; 3]>,
    /// The labels for 0, and the tags of the ANDs' ones.
    garbler: Option<(Walk<'a, Block>, Vec<Tag>)>,
    /// The garbler keeps only a piece of them.
    tables: Vec<[Block; 3]>,
    rows: Vec<[Block; 2]>,
}

impl<'a> Circuit<'a> {
    fn new(own: &mut Own, schedule: &'a Schedule, inputs: [usize; 2]) -> Result<Self> {
        let (ands, mut garbler) = (schedule.batch * schedule.ands, None);
        if own.party == Party::Zero {
            let mut labels = inputs.map(|count| own.prg.blocks(count));
            labels.iter_mut().flatten().for_each(|label| *label &= !number(1));
            // The evaluator's label for the constant 1 is just its Λ.
            garbler = Some((Walk::new(schedule, labels, own.delta ^ number(1)), zeros(ands)?));
        }
        let (tables, rows) = (zeros(if garbler.is_some() { PIECE } else { ands })?, vec![[ZERO; 2]; PIECE]);
        Ok(Self {
            ands: 0,
            gates: Gates::new(own.next_hash(Party::Zero)),
            tags: zeros(ands)?,
            garbler,
            tables,
            rows,
        })
    }

    /// Garbles and sends the next ANDs, or receives them, given its shares of β, α and ρ, and ρ's `public` part.
    fn add(&mut self, own: &Own, channel: &mut Channel, shares: [&[Share]; 3], public: &Bits) -> Result<()> {
        let (delta, count, garbles) = (own.delta, public.len(), self.garbler.is_some());
        let (tags, rows) = (&mut self.tags[self.ands..][..count], &mut self.rows[..count]);
        let tables = &mut self.tables[if garbles { 0 } else { self.ands }..][..count];
        for (index, (table, tags)) in tables.iter_mut().zip(tags).enumerate() {
            let shares = shares.map(|shares| shares[index]);
            let (mut keyed, macs) = (shares.map(|share| share.keyed(delta)), shares.map(|share| share.mac));
            keyed[2] ^= delta & mask(public.get(index));
            (*table, *tags) = if garbles { (keyed, macs.map(tag)) } else { (macs, keyed.map(tag)) };
        }
        if let Some((labels, results)) = &mut self.garbler {
            labels.advance(count, BATCH, |done, ands, zeros| {
                self.gates.garble(ands, delta, zeros, &mut tables[done..], &mut results[self.ands + done..]);
            });
            rows.iter_mut().zip(&*tables).for_each(|(rows, table)| *rows = [table[0], table[1]]);
            let bits = Bits::from_fn(count, |index| low_bit(tables[index][2]));
            channel.send(&[bytemuck::cast_slice(rows), bits.packed()].concat())?;
        } else {
            channel.receive(cast_slice_mut(rows))?;
            for ((table, rows), bit) in tables.iter_mut().zip(&*rows).zip(channel.receive_bits(count)?.iter())
            {
                *table = [table[0] ^ rows[0], table[1] ^ rows[1], table[2] ^ number(bit.into())];
            }
        }
        self.ands += count;
        Ok(())
    }
}
