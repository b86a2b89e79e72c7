//! The online phase, in five flights.
//!
//! 1. The evaluator sends its inputs' Λ.
//! 2. The garbler sends the labels of all inputs.
//! 3. The evaluator sends the ANDs' Λ, and a digest of their labels that shows them to be true.
//! 4. The garbler sends a digest of its shares of the ANDs' errors, and opens the masks of the evaluator's output.
//! 5. The evaluator has found no error, and opens the masks of the garbler's.

use anyhow::Result;
use circuit_form::{Party, bits::Bits};

use super::{
    Own, Prepared,
    checks::{Claim, Tally},
    gates::{BATCH, Gates, error},
    setup::Side,
    share::{Share, Tag, tag, times},
    walk::Walk,
};
use crate::{
    Channel, Schedule,
    block::{Block, low_bit, mask, number},
};

/// The ANDs to hash for at a time.
const PIECE: usize = 2048;

pub fn run(own: &Own, channel: &mut Channel, prepared: Prepared, input: &Bits) -> Result<Option<Bits>> {
    let Prepared { schedule, tags, input_masks, output_masks, side } = prepared;
    let (masked, receivers) = (input.xor(&input_masks), schedule.receivers);
    let outputs = match side {
        Side::Garbler { inputs, results } => {
            let masked = send_labels(channel, own.delta, inputs, masked)?;
            check_labels(channel, schedule, own.delta, masked, &tags, &results)?
        }
        Side::Evaluator { gates, tables } => {
            let labels = receive_labels(channel, schedule, &masked)?;
            evaluate(channel, schedule, own.delta, labels, gates, &tags, &tables)?
        }
    };
    // The garbler opens first, so the evaluator has passed all its checks when it does.
    let mut output = None;
    for receiver in [Party::One, Party::Zero].into_iter().filter(|&party| receivers.include(party)) {
        if receiver == own.party {
            output = Some(outputs.xor(&receive_masks(own, channel, &output_masks)?));
        } else {
            open_masks(own, channel, &output_masks)?;
        }
    }
    Ok(output)
}

/// Returns the Λ of each party's inputs.
fn send_labels(
    channel: &mut Channel,
    delta: Block,
    mut labels: [Vec<Block>; 2],
    own: Bits,
) -> Result<[Bits; 2]> {
    let mut send = |channel: &mut Channel, party: usize, masked: &Bits| {
        labels[party].iter_mut().zip(masked.iter()).for_each(|(label, bit)| *label ^= delta & mask(bit));
        channel.send_blocks(&labels[party]).map(|()| labels[1].len())
    };
    let count = send(channel, 0, &own)?;
    let theirs = channel.receive_bits(count)?;
    send(channel, 1, &theirs)?;
    Ok([own, theirs])
}

fn receive_labels(channel: &mut Channel, schedule: &Schedule, masked: &Bits) -> Result<[Vec<Block>; 2]> {
    channel.send(masked.packed())?;
    let given = channel.receive_blocks(schedule.batch * schedule.inputs[0].len())?;
    let mut own = channel.receive_blocks(masked.len())?;
    // The garbler has no say in these Λ. If it sent the other label, an AND fails its check.
    own.iter_mut()
        .zip(masked.iter())
        .for_each(|(label, bit)| *label = *label & !number(1) | number(bit.into()));
    Ok([given, own])
}

/// The evaluator's part. Returns the outputs' Λ once every AND has passed its check.
fn evaluate(
    channel: &mut Channel,
    schedule: &Schedule,
    delta: Block,
    inputs: [Vec<Block>; 2],
    mut gates: Gates,
    tags: &[[Tag; 3]],
    tables: &[[Block; 3]],
) -> Result<Bits> {
    let (mut walk, [mut labels, mut errors]) =
        (Walk::new(schedule, inputs, number(1)), [Claim::Labels, Claim::Gates].map(Tally::new));
    let ([mut results, mut shares], mut masked) = ([[0; PIECE]; 2], Vec::new());
    for (tags, tables) in tags.chunks(PIECE).zip(tables.chunks(PIECE)) {
        walk.advance(tags.len(), 2 * BATCH, |done, ands, slots| {
            // An AND may write its result where one of its inputs was, so those are read first.
            for (step, share) in ands.iter().zip(&mut shares[done..]) {
                *share = tag(slots[step.a as usize]) & 1 | tag(slots[step.b as usize]) << 1;
            }
            gates.evaluate(ands, slots, &tables[done..], &mut results[done..]);
        });
        for ((share, &tags), &result) in shares.iter_mut().zip(tags).zip(&results) {
            *share = error(tags, [*share, *share >> 1, result], tag(delta));
        }
        labels.add(&results[..tags.len()]);
        errors.add(&shares[..tags.len()]);
        masked.extend(Bits::from_fn(tags.len(), |index| results[index] & 1 == 1).packed());
        // The garbler checks what it has while the evaluator goes on.
        if masked.len() >= 4 * PIECE {
            channel.send(&std::mem::take(&mut masked))?;
        }
    }
    masked.extend(bytemuck::cast_slice(&labels.digest()));
    channel.send(&masked)?;
    errors.verify(&channel.receive_blocks(2)?)?;
    let outputs = walk.finish().1;
    Ok(Bits::from_fn(outputs.len(), |index| low_bit(outputs[index])))
}

/// The garbler's part. Returns the outputs' Λ.
///
/// Its shares of the errors would give away a wire's value to an evaluator that named a wrong Λ, so they wait for the labels.
fn check_labels(
    channel: &mut Channel,
    schedule: &Schedule,
    delta: Block,
    inputs: [Bits; 2],
    tags: &[[Tag; 3]],
    zeros: &[Tag],
) -> Result<Bits> {
    let mut walk = Walk::new(schedule, inputs.map(|bits| bits.iter().collect()), true);
    let ([mut labels, mut errors], [mut results, mut shares]) =
        ([Claim::Labels, Claim::Gates].map(Tally::new), [[0; PIECE]; 2]);
    for (tags, zeros) in tags.chunks(PIECE).zip(zeros.chunks(PIECE)) {
        let masked = channel.receive_bits(tags.len())?;
        walk.advance(tags.len(), PIECE, |done, ands, slots| {
            for (step, index) in ands.iter().zip(done..) {
                let wires = [slots[step.a as usize], slots[step.b as usize], masked.get(index)];
                shares[index] = error(tags[index], wires.map(u64::from), 0);
                results[index] = zeros[index] ^ times(tag(delta), wires[2].into());
                slots[step.out as usize] = wires[2];
            }
        });
        labels.add(&results[..tags.len()]);
        errors.add(&shares[..tags.len()]);
    }
    labels.verify(&channel.receive_blocks(2)?)?;
    channel.send_blocks(&errors.digest())?;
    let outputs = walk.finish().1;
    Ok(Bits::from_fn(outputs.len(), |index| outputs[index]))
}

fn open_masks(own: &Own, channel: &mut Channel, masks: &[Share]) -> Result<()> {
    let macs: Vec<Tag> = masks.iter().map(|mask| tag(mask.mac)).collect();
    let bits = Bits::from_fn(macs.len(), |index| macs[index] & 1 == 1);
    let mut tally = Tally::new(Claim::OutputMasks(own.party));
    tally.add(&macs);
    channel.send(&[bits.packed(), bytemuck::cast_slice(&tally.digest())].concat())
}

fn receive_masks(own: &Own, channel: &mut Channel, masks: &[Share]) -> Result<Bits> {
    let theirs = channel.receive_bits(masks.len())?;
    let macs =
        masks.iter().zip(theirs.iter()).map(|(mask, bit)| tag(mask.key) ^ times(tag(own.delta), bit.into()));
    let mut tally = Tally::new(Claim::OutputMasks(own.party.peer()));
    tally.add(&macs.collect::<Vec<_>>());
    tally.verify(&channel.receive_blocks(2)?)?;
    Ok(Bits::from_fn(masks.len(), |index| theirs.get(index) ^ low_bit(masks[index].mac)))
}
