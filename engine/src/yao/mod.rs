//! Yao's protocol. Party 0 garbles and party 1 evaluates.
//!
//! Setup makes a random OT for each of the evaluator's inputs, and garbles and sends the circuit. Online, the
//! input labels are transferred, and the evaluator evaluates. [`GarblerWith::stream`] has no such phases.

mod bit_string;
mod garbling;
mod half_gates;
mod scheme;
mod stream;
#[cfg(test)]
mod tests;
mod three_halves;

use std::ops::Range;

use anyhow::Result;
use bytemuck::cast_slice_mut;
use circuit_form::{Party, bits::Bits};
use runner_protocol::now_ns;

use crate::{
    Channel, Schedule, Transport,
    block::{Block, bit, mask, zeros},
    cipher::Prg,
    ot,
};
pub use garbling::{GarblingWith, Labels};
pub use half_gates::HalfGates;
pub use scheme::{BATCH, Place, Scheme};
pub use three_halves::ThreeHalves;

/// Party 0 of `yao`.
pub type Garbler = GarblerWith<ot::Iknp, HalfGates>;
/// Its work without its link.
pub type Garbling = GarblingWith<HalfGates>;
/// Party 1 of `yao`.
pub type Evaluator = EvaluatorWith<ot::Iknp, HalfGates>;

/// Does the one-time work of either party: the base OTs, and the key that the garbler draws for the hash.
pub fn connect<O: ot::Source, S: Scheme>(
    channel: &mut Channel<impl Transport>,
    party: Party,
) -> Result<(O, S)> {
    let (ot, hash_key) = if party == Party::Zero {
        let key = Prg::fresh()?.block();
        O::connect(channel, ot::End::Sender, |channel| channel.send_blocks(&[key]).map(|()| key))?
    } else {
        O::connect(channel, ot::End::Receiver, |channel| Ok(channel.receive_blocks(1)?[0]))?
    };
    Ok((ot, S::start(hash_key)?))
}

/// The bytes of tables that the evaluator's setup does not wait for. There are none if its OTs take long to send.
fn overlap_bytes<S: Scheme>(schedule: &Schedule) -> usize {
    let ot_bytes = size_of::<Block>() * schedule.batch * schedule.inputs[1].len();
    if ot_bytes <= S::OVERLAP_BYTES { S::OVERLAP_BYTES } else { 0 }
}

/// Party 0, after the base OTs.
pub struct GarblerWith<O, S> {
    ot: O,
    garbling: GarblingWith<S>,
}

/// Party 0, after setup. It serves one evaluation.
pub struct Garbled<'a> {
    schedule: &'a Schedule,
    labels: Labels,
    pads: Vec<[Block; 2]>,
}

impl<O: ot::Source, S: Scheme> GarblerWith<O, S> {
    /// Does the one-time work.
    pub fn connect(channel: &mut Channel<impl Transport>) -> Result<Self> {
        let (ot, gates) = connect(channel, Party::Zero)?;
        Ok(Self { ot, garbling: GarblingWith::around(gates)? })
    }

    /// Garbles and sends the circuit, and extends the OTs. [`GarblingWith::garble`] says what `programming` is for.
    pub fn setup<'a>(
        &mut self,
        channel: &mut Channel<impl Transport>,
        schedule: &'a Schedule,
        programming: &Bits,
    ) -> Result<Garbled<'a>> {
        let labels = self.send_circuit(channel, schedule, programming)?;
        self.extend(channel, schedule, labels)
    }

    /// Setup and online. Returns the end of setup, and the output if party 0 is owed it.
    pub(crate) fn evaluate(
        &mut self,
        channel: &mut Channel<impl Transport>,
        schedule: &Schedule,
        input: &Bits,
    ) -> Result<(u64, Option<Bits>)> {
        let (labels, sent_ns) = (self.send_circuit(channel, schedule, input)?, now_ns());
        let garbled = self.extend(channel, schedule, labels)?;
        // The evaluator's choices may travel with its OT message, and then waiting for that is no setup.
        let end_ns = if overlap_bytes::<S>(schedule) > 0 { sent_ns } else { now_ns() };
        Ok((end_ns, garbled.online(channel, input)?))
    }

    fn send_circuit(
        &mut self,
        channel: &mut Channel<impl Transport>,
        schedule: &Schedule,
        programming: &Bits,
    ) -> Result<Labels> {
        // The last piece waits for the decoding bits, so that those take no packet of their own.
        let (mut left, mut last) = (garbling::table_bytes::<S>(schedule, schedule.batch), Vec::new());
        let labels = self.garbling.garble(schedule, programming, |piece| {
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
        channel.send(&last).map(|()| labels)
    }

    fn extend<'a>(
        &mut self,
        channel: &mut Channel<impl Transport>,
        schedule: &'a Schedule,
        labels: Labels,
    ) -> Result<Garbled<'a>> {
        let pads = self.ot.offer(channel, labels.input_zeros[1].len())?;
        Ok(Garbled { schedule, labels, pads })
    }
}

impl Garbled<'_> {
    /// Hands over the input labels. Returns the output if party 0 is owed it.
    pub fn online(self, channel: &mut Channel<impl Transport>, input: &Bits) -> Result<Option<Bits>> {
        let (schedule, Labels { delta, input_zeros: [mut labels, theirs], output_colours }) =
            (self.schedule, self.labels);
        schedule.check_input(Party::Zero, input.len())?;
        add_own_input(schedule, 0..schedule.batch, input, delta, &mut labels);
        // Beaver's derandomisation: the evaluator says where its input differs from its random choice.
        let flips = channel.receive_bits(theirs.len())?;
        labels.reserve_exact(2 * theirs.len());
        for ((&zero, pads), flip) in theirs.iter().zip(&self.pads).zip(flips.iter()) {
            labels.extend([zero ^ pads[usize::from(flip)], zero ^ delta ^ pads[usize::from(!flip)]]);
        }
        channel.send_blocks(&labels)?;
        if !schedule.receivers.include(Party::Zero) {
            return Ok(None);
        }
        Ok(Some(output_colours.xor(&channel.receive_bits(output_colours.len())?)))
    }
}

/// Turns the labels for 0 of the garbler's input into the active ones, or back.
fn add_own_input(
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

/// Party 1, after the base OTs.
pub struct EvaluatorWith<O, S> {
    ot: O,
    gates: S,
}

/// Party 1, after setup. It serves one evaluation.
pub struct Received<'a, S = HalfGates> {
    schedule: &'a Schedule,
    gates: S,
    /// The tables and then the decoding bits, and which of their bytes have yet to be received.
    message: Vec<Block>,
    missing: Range<usize>,
    chosen: [Vec<Block>; 2],
}

impl<O: ot::Source, S: Scheme> EvaluatorWith<O, S> {
    /// Does the one-time work.
    pub fn connect(channel: &mut Channel<impl Transport>) -> Result<Self> {
        connect(channel, Party::One).map(|(ot, gates)| Self { ot, gates })
    }

    /// Extends the OTs, and receives the garbled circuit.
    pub fn setup<'a>(
        &mut self,
        channel: &mut Channel<impl Transport>,
        schedule: &'a Schedule,
    ) -> Result<Received<'a, S>> {
        let chosen = self.ot.choose(channel, schedule.batch * schedule.inputs[1].len())?;
        let decoding_bits =
            usize::from(schedule.receivers.include(Party::One)) * schedule.batch * schedule.outputs.len();
        let bytes = garbling::table_bytes::<S>(schedule, schedule.batch) + decoding_bits.div_ceil(8);
        let missing = bytes.saturating_sub(overlap_bytes::<S>(schedule))..bytes;
        let mut message = zeros(bytes.div_ceil(size_of::<Block>()))?;
        channel.receive(&mut cast_slice_mut(&mut message)[..missing.start])?;
        Ok(Received {
            schedule,
            gates: garbling::split_off(&mut self.gates, schedule),
            message,
            missing,
            chosen,
        })
    }
}

impl<S: Scheme> Received<'_, S> {
    /// Gets the input labels and evaluates. Returns the output if party 1 is owed it.
    pub fn online(self, channel: &mut Channel<impl Transport>, input: &Bits) -> Result<Option<Bits>> {
        let Received { schedule, gates, mut message, missing, chosen: [choices, pads] } = self;
        schedule.check_input(Party::One, input.len())?;
        send_flips(channel, &choices, input, 0..input.len())?;
        channel.receive(&mut cast_slice_mut(&mut message)[missing.clone()])?;
        let labels = receive_labels(channel, pads, schedule.batch * schedule.inputs[0].len(), input)?;
        let mut run = garbling::Run::new(gates, schedule)?;
        run.evaluate(schedule.batch, &labels, (&message[..], 0))?;
        let decoding = garbling::table_bytes::<S>(schedule, schedule.batch)..missing.end;
        open(channel, schedule, &run.colours(), &bytemuck::cast_slice(&message)[decoding])
    }
}

/// The evaluator's last step. `decoding` is empty unless it is owed the output.
fn open(
    channel: &mut Channel<impl Transport>,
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

/// Gets the active labels of the garbler's bits, and by the OTs of [`ot::Source::choose`], those of `input`.
pub fn obtain_labels(
    channel: &mut Channel<impl Transport>,
    [choices, pads]: [Vec<Block>; 2],
    garblers: usize,
    input: &Bits,
) -> Result<[Vec<Block>; 2]> {
    send_flips(channel, &choices, input, 0..input.len())?;
    receive_labels(channel, pads, garblers, input)
}

/// Says where some bits of the input differ from the random choices of their OTs.
fn send_flips(
    channel: &mut Channel<impl Transport>,
    choices: &[Block],
    input: &Bits,
    bits: Range<usize>,
) -> Result<()> {
    channel
        .send(Bits::from_fn(bits.len(), |index| input.get(bits.start + index) ^ bit(choices, index)).packed())
}

fn receive_labels(
    channel: &mut Channel<impl Transport>,
    mut own: Vec<Block>,
    garblers: usize,
    input: &Bits,
) -> Result<[Vec<Block>; 2]> {
    let (given, offered) = (channel.receive_blocks(garblers)?, channel.receive_blocks(2 * input.len())?);
    own.truncate(input.len());
    for ((pad, &[zero, one]), bit) in own.iter_mut().zip(offered.as_chunks().0).zip(input.iter()) {
        *pad ^= zero ^ ((zero ^ one) & mask(bit));
    }
    Ok([given, own])
}
