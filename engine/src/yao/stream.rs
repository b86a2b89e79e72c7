//! Yao's protocol without a setup: inputs first, and then tables, which are evaluated as they arrive.
//!
//! A batch goes in groups of instances, so that memory does not grow with it. For each group the evaluator sends its
//! OT message and its flips, and the garbler answers with the tables.
//!
//! The labels can be chosen with the inputs known. So the garbler's active labels come from a seed that it sends, and
//! those of the evaluator's zeros are its OTs' own messages. Those of its ones take a block each, unless the scheme is
//! [`CORRELATED`](Scheme::CORRELATED).

use std::{collections::VecDeque, ops::Range};

use anyhow::Result;
use bytemuck::cast_slice;
use circuit_form::{Party, bits::Bits};

use super::{
    BATCH, Garbling, Scheme, Side, Yao,
    evaluator::{self, decoding_bytes, send_flips},
    garbler::{self, add_own_input},
    garbling::{Run, most_bits, piece_bytes, split_off, table_bytes},
    pieces::Arriving,
};
use crate::{
    Channel, Function, Programmed, ProtocolParty, Schedule,
    block::{Block, ZERO, mask},
    cipher::Prg,
    ot::{Random, Source},
};

/// A group has as many instances as give neither party more input bits than this, and at least one.
const GROUP_BITS: usize = 8192;
/// The OTs that the evaluator may ask for before it has used them, unless two groups have more. Each party keeps
/// 16 bytes for each. That fills a link with up to 4 MiB in flight, whatever the circuit.
const AHEAD_OTS: usize = 1 << 18;

fn groups(schedule: &Schedule) -> impl Iterator<Item = Range<usize>> {
    let size = (GROUP_BITS / schedule.inputs.iter().map(Vec::len).fold(1, usize::max)).max(1);
    (0..schedule.batch).step_by(size).map(move |first| first..schedule.batch.min(first + size))
}

/// A party of Yao's protocol that keeps no table.
pub struct Streamed<O, S>(pub(super) Yao<O, S>);

impl<O: Source, S: Scheme> ProtocolParty for Streamed<O, S> {
    type Prepared<'a> = &'a Schedule;

    const PROGRAMMED: Programmed = S::PROGRAMMED;
    const HAS_SETUP: bool = false;

    fn connect(channel: &mut Channel, party: Party) -> Result<Self> {
        Yao::connect(channel, party).map(Self)
    }

    fn setup<'a>(
        &mut self,
        _: &mut Channel,
        schedule: &'a Schedule,
        _: &Bits,
        _: Option<&Bits>,
    ) -> Result<&'a Schedule> {
        Ok(schedule)
    }

    fn online(&mut self, channel: &mut Channel, schedule: &Schedule, input: &Bits) -> Result<Option<Bits>> {
        let stream = Stream { channel, ot: &mut self.0.ot, schedule, input };
        match &mut self.0.side {
            Side::Garbler(garbling) => stream.garble(garbling),
            Side::Evaluator(gates) => stream.evaluate(gates),
        }
    }
}

/// What either party has for one evaluation.
struct Stream<'a, O> {
    channel: &'a mut Channel,
    ot: &'a mut Random<O>,
    schedule: &'a Schedule,
    input: &'a Bits,
}

impl<O: Source> Stream<'_, O> {
    fn garble<S: Scheme>(self, garbling: &mut Garbling<S>) -> Result<Option<Bits>> {
        let Self { channel, ot, schedule, input } = self;
        let programming = schedule.programming(Party::Zero, input);
        let ((delta, mut run), seed) = (garbling.begin(schedule)?, garbling.prg.block());
        // What is smaller than a piece waits for more, so that a small circuit takes one packet.
        let (mut active, mut unsent) = (Prg::new(seed), cast_slice(&[seed]).to_vec());
        for group in groups(schedule) {
            let mut labels = [active.blocks(group.len() * schedule.inputs[0].len()), Vec::new()];
            add_own_input(schedule, group.clone(), input, delta, &mut labels[0]);
            let count = group.len() * schedule.inputs[1].len();
            let (pads, flips) = (ot.offer(channel, count)?, channel.receive_bits(count)?);
            for (&[first, second], flip) in pads.iter().zip(flips.iter()) {
                labels[1].push(first ^ ((first ^ second) & mask(flip)));
                if !S::CORRELATED {
                    unsent.extend_from_slice(cast_slice(&[first ^ second ^ delta]));
                }
            }
            let more_ots = group.end < schedule.batch && count > 0;
            run.garble(group.len(), &labels, &programming, &mut garbling.piece, |piece| {
                if piece.len() < piece_bytes::<S>(schedule) {
                    unsent.extend_from_slice(piece);
                    return Ok(());
                }
                channel.send(&unsent)?;
                unsent.clear();
                if more_ots {
                    // An evaluator that is stuck in sending its OT messages would pile up the tables.
                    channel.has(usize::MAX)?;
                }
                channel.send(piece)
            })?;
            if group.end < schedule.batch {
                channel.send(&unsent)?;
                unsent.clear();
            }
        }
        let colours = run.colours();
        if schedule.receivers.include(Party::One) {
            unsent.extend_from_slice(colours.packed());
        }
        channel.send(&unsent)?;
        garbler::open(channel, schedule, &colours)
    }

    fn evaluate<S: Scheme>(self, gates: &mut S) -> Result<Option<Bits>> {
        let Self { channel, ot, schedule, input } = self;
        let bits_of =
            |group: &Range<usize>| group.start * schedule.input_bits[1]..group.end * schedule.input_bits[1];
        let mut run = Run::new(split_off(gates, schedule), schedule)?;
        let mut buffer =
            vec![ZERO; (8 * piece_bytes::<S>(schedule) + most_bits::<S>(2 * BATCH)).div_ceil(128) + 1];
        let (mut unasked, mut asked, mut active) =
            (groups(schedule).peekable(), VecDeque::<Vec<Block>>::new(), None);
        for group in groups(schedule) {
            // It asks further ahead only while it would otherwise wait.
            while let Some(bits) = unasked.peek().map(bits_of)
                && (asked.len() < 2
                    || (asked.len() * asked[0].len().max(128) < AHEAD_OTS && !channel.has(1)?))
            {
                let [choices, pads] = ot.choose(channel, bits.len())?;
                send_flips(channel, &choices, input, bits)?;
                asked.push_back(pads);
                unasked.next();
            }
            let active = match &mut active {
                Some(prg) => prg,
                None => active.insert(Prg::new(channel.receive_blocks(1)?[0])),
            };
            let (mut own, bits) = (asked.pop_front().expect("this group was asked for"), bits_of(&group));
            let corrections = channel.receive_blocks(if S::CORRELATED { 0 } else { bits.len() })?;
            for ((label, correction), bit) in own.iter_mut().zip(corrections).zip(bits) {
                *label ^= correction & mask(input.get(bit));
            }
            let labels = [active.blocks(group.len() * schedule.inputs[0].len()), own];
            let left = table_bytes::<S>(schedule, group.len());
            run.evaluate(group.len(), &labels, Arriving::new(channel, &mut buffer, left))?;
        }
        let mut decoding = vec![0; decoding_bytes(schedule)];
        channel.receive(&mut decoding)?;
        evaluator::open(channel, schedule, &run.colours(), &decoding)
    }
}
