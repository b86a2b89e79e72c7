//! Party 1's messages, when all tables come before the inputs.

use std::ops::Range;

use anyhow::Result;
use bytemuck::{cast_slice, cast_slice_mut};
use circuit_form::{Party, bits::Bits};

use super::{
    Scheme,
    garbling::{Run, split_off, table_bytes},
};
use crate::{
    Channel, Schedule,
    block::{Block, bit, mask, zeros},
    ot::{Random, Source},
};

/// Party 1, after setup.
pub struct Received<'a, S> {
    schedule: &'a Schedule,
    gates: S,
    /// The tables and then the decoding bits.
    message: Vec<Block>,
    /// The OTs' random choices, until their flips have been sent.
    choices: Option<Vec<Block>>,
    pads: Vec<Block>,
}

impl<'a, S: Scheme> Received<'a, S> {
    /// Extends the OTs, and receives the garbled circuit.
    pub(super) fn receive(
        channel: &mut Channel,
        ot: &mut Random<impl Source>,
        gates: &mut S,
        schedule: &'a Schedule,
        early_input: Option<&Bits>,
    ) -> Result<Self> {
        let [choices, pads] = ot.choose(channel, schedule.batch * schedule.inputs[1].len())?;
        let (mut choices, overlap) = (Some(choices), overlap_bytes::<S>(schedule));
        let bytes = table_bytes::<S>(schedule, schedule.batch) + decoding_bytes(schedule);
        let mut message = zeros(bytes.div_ceil(size_of::<Block>()))?;
        let (most, last) = cast_slice_mut(&mut message)[..bytes].split_at_mut(bytes.saturating_sub(overlap));
        channel.receive(most)?;
        if let Some(input) = early_input
            && let Some(choices) = choices.take_if(|_| overlap > 0)
        {
            send_flips(channel, &choices, input, 0..input.len())?;
        }
        channel.receive(last)?;
        Ok(Self { schedule, gates: split_off(gates, schedule), message, choices, pads })
    }

    /// Gets the input labels and evaluates. Returns the output if party 1 is owed it.
    pub(super) fn online(self, channel: &mut Channel, input: &Bits) -> Result<Option<Bits>> {
        let Self { schedule, gates, message, choices, pads } = self;
        if let Some(choices) = choices {
            send_flips(channel, &choices, input, 0..input.len())?;
        }
        let labels = receive_labels::<S>(channel, pads, schedule.batch * schedule.inputs[0].len(), input)?;
        let mut run = Run::new(gates, schedule)?;
        run.evaluate(schedule.batch, &labels, (&message[..], 0))?;
        let decoding = &cast_slice(&message)[table_bytes::<S>(schedule, schedule.batch)..];
        open(channel, schedule, &run.colours(), &decoding[..decoding_bytes(schedule)])
    }
}

/// The bytes of tables that the evaluator's flips need not wait for. There are none if its labels take long to send.
fn overlap_bytes<S: Scheme>(schedule: &Schedule) -> usize {
    let label_bytes = size_of::<Block>() * schedule.batch * schedule.inputs[1].len();
    if label_bytes <= S::OVERLAP_BYTES { S::OVERLAP_BYTES } else { 0 }
}

/// The size of the garbler's colours, which follow the tables if the evaluator is owed the output.
pub(super) fn decoding_bytes(schedule: &Schedule) -> usize {
    let bits = schedule.batch * schedule.outputs.len();
    if schedule.receivers.include(Party::One) { bits.div_ceil(8) } else { 0 }
}

/// The evaluator's last step.
pub(super) fn open(
    channel: &mut Channel,
    schedule: &Schedule,
    colours: &Bits,
    decoding: &[u8],
) -> Result<Option<Bits>> {
    if schedule.receivers.include(Party::Zero) {
        channel.send(colours.packed())?;
    }
    let decoding =
        || Bits::from_packed(decoding, colours.len()).expect("the length was computed from the count");
    Ok(schedule.receivers.include(Party::One).then(|| colours.xor(&decoding())))
}

/// Says where some bits of the input differ from the random choices of their OTs.
pub fn send_flips(channel: &mut Channel, choices: &[Block], input: &Bits, bits: Range<usize>) -> Result<()> {
    channel
        .send(Bits::from_fn(bits.len(), |index| input.get(bits.start + index) ^ bit(choices, index)).packed())
}

/// Gets the active labels of the garbler's bits, and those of `input`, which its OTs' messages unmask.
pub fn receive_labels<S: Scheme>(
    channel: &mut Channel,
    mut own: Vec<Block>,
    garblers: usize,
    input: &Bits,
) -> Result<[Vec<Block>; 2]> {
    let each = if S::CORRELATED { 1 } else { 2 };
    let (given, offered) = (channel.receive_blocks(garblers)?, channel.receive_blocks(each * input.len())?);
    own.truncate(input.len());
    for ((pad, offered), bit) in own.iter_mut().zip(offered.chunks_exact(each)).zip(input.iter()) {
        *pad ^= offered[0] ^ ((offered[0] ^ offered[each - 1]) & mask(bit));
    }
    Ok([given, own])
}
