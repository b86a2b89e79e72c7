//! The even-round protocol (figure 5) and its dual, on a stream of gates.
//!
//! A circuit is a program that both ends run. The garbler's tables go out as it makes them and the evaluator uses them
//! as they come, so either holds only the wires that are live. Half-gates, hash and OT are those of the built-in `yao`.
//!
//! In the paper Bob returns the garbled output, and Alice decodes it. Here he returns one bit of each label, as in the
//! built-in `yao`. He could flip it unnoticed, so this is enough only against a semi-honest Bob.

mod stream;
pub mod words;

use std::{net::TcpStream, ops::Range};

use anyhow::{Result, ensure};
use bench2pc_builtin::{
    Channel,
    block::{Block, ZERO, low_bit, mask, number},
    cipher::Prg,
    ot::{Iknp, Random},
    yao::{HalfGates, connect, receive_labels, send_flips},
};
use circuit_form::{
    Party, Receivers,
    bits::{Bits, packed_bit},
};
use study_host::{Traffic, total};

use stream::End;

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

/// A party's end of any number of garbled circuits, after the base OTs.
pub struct Yao {
    channel: Channel,
    party: Party,
    ot: Random<Iknp>,
    prg: Prg,
    gates: HalfGates,
    and_gates: u64,
    traffic: Traffic,
}

impl Yao {
    /// Does the one-time work.
    pub fn connect(stream: TcpStream, party: Party) -> Result<Self> {
        stream.set_nodelay(true)?;
        let (mut channel, prg) = (Channel::new(stream), Prg::fresh()?);
        let (ot, gates) = connect(&mut channel, party)?;
        Ok(Self { channel, party, ot, prg, gates, and_gates: 0, traffic: Traffic::default() })
    }

    /// The ANDs that this end has garbled or evaluated.
    pub fn and_gates(&self) -> u64 {
        self.and_gates
    }

    /// The bytes so far.
    pub fn traffic(&mut self) -> Traffic {
        let (sent_bytes, received_bytes) = self.channel.take_counts();
        self.traffic = total([self.traffic, Traffic { sent_bytes, received_bytes }]);
        self.traffic
    }

    /// Evaluates `circuit` with the peer. Returns the packed output, which is empty if this party is not owed it.
    pub fn evaluate(&mut self, circuit: &dyn Circuit, receivers: Receivers, input: &[u8]) -> Result<Vec<u8>> {
        let party = self.party;
        let wired = circuit.wired(party);
        ensure!(
            wired.iter().all(|bits| bits.end <= 8 * input.len()),
            "an input is too short for its circuit"
        );
        let own: Vec<bool> = wired.into_iter().flatten().map(|index| packed_bit(input, index) == 1).collect();
        let peers = circuit.wired(party.peer()).iter().map(Range::len).sum();

        let Self { channel, ot, prg, gates, and_gates, .. } = self;
        let (outputs, mut unsent) = if party == Party::Zero {
            let delta = prg.block() | number(1);
            let zeros = [prg.blocks(own.len()), prg.blocks(peers)];
            offer_labels(channel, ot, delta, &zeros, &own)?;
            let mut stream = End::<true>::new(channel, gates, and_gates, delta);
            (circuit.build(&mut stream, zeros)?, stream.unsent())
        } else {
            let own = Bits::from_fn(own.len(), |index| own[index]);
            let [choices, pads] = ot.choose(channel, own.len())?;
            send_flips(channel, &choices, &own, 0..own.len())?;
            let labels = receive_labels::<HalfGates>(channel, pads, peers, &own)?;
            (circuit.build(&mut End::<false>::new(channel, gates, and_gates, ZERO), labels)?, Vec::new())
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
    ot: &mut Random<Iknp>,
    delta: Block,
    zeros: &[Vec<Block>; 2],
    own: &[bool],
) -> Result<()> {
    let active: Vec<_> = zeros[0].iter().zip(own).map(|(&zero, &bit)| zero ^ (delta & mask(bit))).collect();
    channel.send_blocks(&active)?;
    let mut offers = ot.offer(channel, zeros[1].len())?;
    offers.truncate(zeros[1].len());
    // Beaver's derandomisation: the evaluator says where its input differs from its random choice.
    let flips = channel.receive_bits(offers.len())?;
    for ((pads, &zero), flip) in offers.iter_mut().zip(&zeros[1]).zip(flips.iter()) {
        *pads = [zero ^ pads[usize::from(flip)], zero ^ delta ^ pads[usize::from(!flip)]];
    }
    channel.send_blocks(offers.as_flattened())
}
