//! Party 0's messages, when all tables go before the inputs.

use std::ops::Range;

use anyhow::Result;
use circuit_form::{Party, bits::Bits};

use super::{
    Garbling, Scheme,
    garbling::{Labels, table_bytes},
};
use crate::{
    Channel, Schedule,
    block::{Block, mask},
    ot::{Random, Source},
};

/// Party 0, after setup.
pub struct Garbled<'a> {
    schedule: &'a Schedule,
    labels: Labels,
    /// Both messages of each OT.
    pads: Vec<[Block; 2]>,
}

impl<'a> Garbled<'a> {
    /// Garbles and sends the circuit, and extends the OTs.
    pub(super) fn send<S: Scheme>(
        channel: &mut Channel,
        ot: &mut Random<impl Source>,
        garbling: &mut Garbling<S>,
        schedule: &'a Schedule,
        programming: &Bits,
    ) -> Result<Self> {
        // The last piece waits for the decoding bits, so that those take no packet of their own.
        let (mut left, mut last) = (table_bytes::<S>(schedule, schedule.batch), Vec::new());
        let labels = garbling.garble(schedule, programming, |piece| {
            left -= piece.len();
            if left > 0 {
                return channel.send(piece);
            }
            last.extend_from_slice(piece);
            Ok(())
        })?;
        if schedule.receivers.include(Party::One) {
            last.extend_from_slice(labels.output_colours.packed());
        }
        channel.send(&last)?;
        let pads = ot.offer(channel, labels.input_zeros[1].len())?;
        Ok(Self { schedule, labels, pads })
    }

    /// Hands over the input labels. Returns the output if party 0 is owed it.
    pub(super) fn online<S: Scheme>(self, channel: &mut Channel, input: &Bits) -> Result<Option<Bits>> {
        let (schedule, Labels { delta, input_zeros: [mut labels, theirs], output_colours }) =
            (self.schedule, self.labels);
        add_own_input(schedule, 0..schedule.batch, input, delta, &mut labels);
        // Beaver's derandomisation: the evaluator says where its input differs from its random choice.
        let flips = channel.receive_bits(theirs.len())?;
        labels.reserve_exact(2 * theirs.len());
        for ((&zero, pads), flip) in theirs.iter().zip(&self.pads).zip(flips.iter()) {
            labels.push(zero ^ pads[usize::from(flip)]);
            if !S::CORRELATED {
                labels.push(zero ^ delta ^ pads[usize::from(!flip)]);
            }
        }
        channel.send_blocks(&labels)?;
        open(channel, schedule, &output_colours)
    }
}

/// The garbler's last step. It waits for the evaluator's colours only if it is owed the output.
pub(super) fn open(channel: &mut Channel, schedule: &Schedule, colours: &Bits) -> Result<Option<Bits>> {
    if !schedule.receivers.include(Party::Zero) {
        return Ok(None);
    }
    Ok(Some(colours.xor(&channel.receive_bits(colours.len())?)))
}

/// Turns the labels for 0 of the garbler's input into the active ones, or back.
pub(super) fn add_own_input(
    schedule: &Schedule,
    instances: Range<usize>,
    input: &Bits,
    delta: Block,
    labels: &mut [Block],
) {
    let positions = instances.flat_map(|instance| {
        schedule.inputs[0]
            .iter()
            .map(move |&(position, _)| instance * schedule.input_bits[0] + position as usize)
    });
    labels
        .iter_mut()
        .zip(positions)
        .for_each(|(label, position)| *label ^= delta & mask(input.get(position)));
}
