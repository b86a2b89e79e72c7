//! Yao's protocol. Party 0 garbles and party 1 evaluates.
//!
//! Setup makes a random OT for each of the evaluator's inputs, and garbles and sends the circuit. Online, the
//! input labels are transferred, and the evaluator evaluates.

mod garbling;
pub(crate) mod half_gates;

use anyhow::Result;
use circuit_form::{Party, bits::Bits};

use crate::{
    Channel, Schedule,
    block::{Block, bit, mask},
    cipher::Prg,
    ot,
};
pub use garbling::{Garbling, Labels};
use half_gates::HalfGates;

/// Party 0, after the base OTs.
pub struct Garbler {
    ot: ot::Sender,
    garbling: Garbling,
}

/// Party 0, after setup. It serves one evaluation.
pub struct Garbled<'a> {
    schedule: &'a Schedule,
    labels: Labels,
    pads: Vec<[Block; 2]>,
}

impl Garbler {
    /// Does the one-time work.
    pub fn connect(channel: &mut Channel) -> Result<Self> {
        let garbling = Garbling::new()?;
        channel.send_blocks(&[garbling.hash_key])?;
        Ok(Self { ot: ot::Sender::connect(channel, &mut Prg::fresh()?)?, garbling })
    }

    /// Garbles and sends the circuit, and extends the OTs. [`Garbling::garble`] says what `programming` is for.
    pub fn setup<'a>(
        &mut self,
        channel: &mut Channel,
        schedule: &'a Schedule,
        programming: &Bits,
    ) -> Result<Garbled<'a>> {
        // The last piece waits for the decoding bits, so that those take no packet of their own.
        let (mut left, mut last) = (size_of::<Block>() * garbling::table_blocks(schedule), Vec::new());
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
        channel.send(&last)?;

        let mut pads = Vec::new();
        for count in ot::batches(labels.input_zeros[1].len()) {
            pads.extend_from_slice(&self.ot.extend(channel, count)?[..count]);
        }
        Ok(Garbled { schedule, labels, pads })
    }
}

impl Garbled<'_> {
    /// Hands over the input labels. Returns the output if party 0 is owed it.
    pub fn online(self, channel: &mut Channel, input: &Bits) -> Result<Option<Bits>> {
        let (schedule, Labels { delta, input_zeros: [mut labels, theirs], output_colours }) =
            (self.schedule, self.labels);
        schedule.check_input(Party::Zero, input.len())?;
        let positions = (0..schedule.batch).flat_map(|instance| {
            schedule.inputs[0]
                .iter()
                .map(move |&(position, _)| instance * schedule.input_bits[0] + position as usize)
        });
        labels
            .iter_mut()
            .zip(positions)
            .for_each(|(label, position)| *label ^= delta & mask(input.get(position)));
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

/// Party 1, after the base OTs.
pub struct Evaluator {
    prg: Prg,
    ot: ot::Receiver,
    gates: HalfGates,
}

/// Party 1, after setup. It serves one evaluation.
pub struct Received<'a> {
    schedule: &'a Schedule,
    gates: HalfGates,
    tables: Vec<Block>,
    choices: Vec<Block>,
    pads: Vec<Block>,
    decoding: Option<Bits>,
}

impl Evaluator {
    /// Does the one-time work.
    pub fn connect(channel: &mut Channel) -> Result<Self> {
        let mut prg = Prg::fresh()?;
        let started = ot::Receiver::start(channel, &mut prg)?;
        let gates = HalfGates::new(channel.receive_blocks(1)?[0]);
        Ok(Self { prg, ot: started.finish(channel)?, gates })
    }

    /// Extends the OTs, and receives the garbled circuit.
    pub fn setup<'a>(&mut self, channel: &mut Channel, schedule: &'a Schedule) -> Result<Received<'a>> {
        let (mut choices, mut pads, batch) = (Vec::new(), Vec::new(), schedule.batch);
        for count in ot::batches(batch * schedule.inputs[1].len()) {
            let (chosen, messages) = self.ot.extend(channel, &mut self.prg, count)?;
            choices.extend(chosen);
            pads.extend(&messages[..count]);
        }
        let tables = channel.receive_blocks(garbling::table_blocks(schedule))?;
        let owed = schedule.receivers.include(Party::One);
        let decoding = owed.then(|| channel.receive_bits(batch * schedule.outputs.len())).transpose()?;
        let gates = self.gates.reserve(batch * schedule.ands, batch * schedule.tables.len());
        Ok(Received { schedule, gates, tables, choices, pads, decoding })
    }
}

impl Received<'_> {
    /// Gets the input labels and evaluates. Returns the output if party 1 is owed it.
    pub fn online(mut self, channel: &mut Channel, input: &Bits) -> Result<Option<Bits>> {
        let schedule = self.schedule;
        schedule.check_input(Party::One, input.len())?;
        channel.send(
            Bits::from_fn(input.len(), |index| input.get(index) ^ bit(&self.choices, index)).packed(),
        )?;
        let given = channel.receive_blocks(schedule.batch * schedule.inputs[0].len())?;
        let offered = channel.receive_blocks(2 * input.len())?;
        let mut own = self.pads;
        for ((pad, &[zero, one]), bit) in own.iter_mut().zip(offered.as_chunks().0).zip(input.iter()) {
            *pad ^= zero ^ ((zero ^ one) & mask(bit));
        }

        let colours = garbling::evaluate(&mut self.gates, schedule, &self.tables, &[given, own])?;
        if schedule.receivers.include(Party::Zero) {
            channel.send(colours.packed())?;
        }
        Ok(self.decoding.map(|decoding| colours.xor(&decoding)))
    }
}
