//! The even-round protocol (figure 5) and its dual, on a stream of gates.
//!
//! A circuit is a program that both ends run. The garbler's tables go out as it makes them and the evaluator uses them
//! as they come, so either holds only the wires that are live. Half-gates, hash and OT are those of the built-in `yao`.

mod stream;
pub mod words;

use std::{net::TcpStream, ops::Range};

use anyhow::{Result, ensure};
use bench2pc_builtin::{
    Channel,
    parts::{Block, HalfGates, Prg, Receiver, Sender, batches, bit, low_bit, mask, number},
};
use circuit_form::{
    Party, Receivers,
    bits::{Bits, packed_bit},
};
use study_host::Traffic;

use stream::{Evaluating, Garbling};

/// The garbler's label for 0, or the label that the evaluator holds. XOR is `^`, and all zeros are the constant 0.
pub type Wire = Block;

/// One end of a stream of gates.
pub trait Gates {
    /// The constant 1.
    fn one(&self) -> Wire;

    /// Replaces each wire of `a` by its AND with that of `b`.
    fn and(&mut self, a: &mut [Wire], b: &[Wire]) -> Result<()>;
}

/// A function of two byte strings. Its gates must depend on nothing but `self`.
pub trait Circuit {
    /// The bits of a party's input that get a wire.
    fn wired(&self, party: Party) -> Vec<Range<usize>>;

    /// Makes the gates, and returns the output's wires.
    fn build(&self, gates: &mut dyn Gates, inputs: [Vec<Wire>; 2]) -> Result<Vec<Wire>>;
}

enum Seat {
    Garbler(Box<Sender>),
    Evaluator(Box<Receiver>),
}

/// A party's end of any number of garbled circuits, after the base OTs.
pub struct Yao {
    channel: Channel,
    seat: Seat,
    prg: Prg,
    gates: HalfGates,
    and_gates: u64,
    traffic: Traffic,
}

impl Yao {
    /// Does the one-time work.
    pub fn connect(stream: TcpStream, party: Party) -> Result<Self> {
        stream.set_nodelay(true)?;
        let (mut channel, mut prg) = (Channel::new(stream), Prg::fresh()?);
        let (hash_key, seat) = match party {
            Party::Zero => {
                let hash_key = prg.block();
                channel.send_blocks(&[hash_key])?;
                (hash_key, Seat::Garbler(Sender::connect(&mut channel, &mut prg)?.into()))
            }
            Party::One => {
                let started = Receiver::start(&mut channel, &mut prg)?;
                (channel.receive_blocks(1)?[0], Seat::Evaluator(started.finish(&mut channel)?.into()))
            }
        };
        Ok(Self {
            channel,
            seat,
            prg,
            gates: HalfGates::new(hash_key),
            and_gates: 0,
            traffic: Traffic::default(),
        })
    }

    /// The ANDs that this end has garbled or evaluated.
    pub fn and_gates(&self) -> u64 {
        self.and_gates
    }

    /// The bytes so far.
    pub fn traffic(&mut self) -> Traffic {
        let (sent_bytes, received_bytes) = self.channel.take_counts();
        self.traffic.sent_bytes += sent_bytes;
        self.traffic.received_bytes += received_bytes;
        self.traffic
    }

    /// Evaluates `circuit` with the peer. Returns the packed output, which is empty if this party is not owed it.
    pub fn evaluate(&mut self, circuit: &dyn Circuit, receivers: Receivers, input: &[u8]) -> Result<Vec<u8>> {
        let party = if matches!(self.seat, Seat::Garbler(_)) { Party::Zero } else { Party::One };
        let wired = circuit.wired(party);
        ensure!(
            wired.iter().all(|bits| bits.end <= 8 * input.len()),
            "an input is too short for its circuit"
        );
        let own: Vec<bool> = wired.into_iter().flatten().map(|index| packed_bit(input, index) == 1).collect();
        let peers = circuit.wired(party.peer()).iter().map(Range::len).sum();

        let Self { channel, prg, gates, and_gates, .. } = self;
        let (outputs, mut unsent) = match &mut self.seat {
            Seat::Garbler(ot) => {
                let delta = prg.block() | number(1);
                let zeros = [prg.blocks(own.len()), prg.blocks(peers)];
                offer_labels(channel, ot, delta, &zeros, &own)?;
                let mut stream = Garbling::new(channel, gates, and_gates, delta);
                (circuit.build(&mut stream, zeros)?, stream.unsent())
            }
            Seat::Evaluator(ot) => {
                let labels = obtain_labels(channel, ot, prg, peers, &own)?;
                (circuit.build(&mut Evaluating::new(channel, gates, and_gates), labels)?, Vec::new())
            }
        };

        // An output is the XOR of the colours that the two ends have.
        let colours = Bits::from_fn(outputs.len(), |index| low_bit(outputs[index]));
        if receivers.include(party.peer()) {
            unsent.extend_from_slice(colours.packed());
        }
        channel.send(&unsent)?;
        if !receivers.include(party) {
            return Ok(Vec::new());
        }
        Ok(colours.xor(&channel.receive_bits(colours.len())?).packed().to_vec())
    }
}

/// Sends the labels of the garbler's `own` bits, and those of the evaluator's by OT.
fn offer_labels(
    channel: &mut Channel,
    ot: &mut Sender,
    delta: Block,
    zeros: &[Vec<Block>; 2],
    own: &[bool],
) -> Result<()> {
    let active: Vec<_> = zeros[0].iter().zip(own).map(|(&zero, &bit)| zero ^ (delta & mask(bit))).collect();
    channel.send_blocks(&active)?;
    let mut offers = Vec::with_capacity(zeros[1].len());
    for count in batches(zeros[1].len()) {
        offers.extend_from_slice(&ot.extend(channel, count)?[..count]);
    }
    // Beaver's derandomisation: the evaluator says where its input differs from its random choice.
    let flips = channel.receive_bits(offers.len())?;
    for ((pads, &zero), flip) in offers.iter_mut().zip(&zeros[1]).zip(flips.iter()) {
        *pads = [zero ^ pads[usize::from(flip)], zero ^ delta ^ pads[usize::from(!flip)]];
    }
    channel.send_blocks(offers.as_flattened())
}

/// The other end of [`offer_labels`].
fn obtain_labels(
    channel: &mut Channel,
    ot: &mut Receiver,
    prg: &mut Prg,
    garblers: usize,
    own: &[bool],
) -> Result<[Vec<Block>; 2]> {
    let (mut choices, mut labels) = (Vec::new(), Vec::with_capacity(own.len()));
    for count in batches(own.len()) {
        let (chosen, pads) = ot.extend(channel, prg, count)?;
        choices.extend_from_slice(chosen);
        labels.extend_from_slice(&pads[..count]);
    }
    channel.send(Bits::from_fn(own.len(), |index| own[index] ^ bit(&choices, index)).packed())?;
    let given = channel.receive_blocks(garblers)?;
    let offers = channel.receive_blocks(2 * own.len())?;
    for ((label, &[zero, one]), &bit) in labels.iter_mut().zip(offers.as_chunks().0).zip(own) {
        *label ^= zero ^ ((zero ^ one) & mask(bit));
    }
    Ok([given, labels])
}
