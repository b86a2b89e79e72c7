//! The steps of one computation. Their order, number and lengths follow from the terms alone.

use alloc::{boxed::Box, vec::Vec};

use circuit_form::{FIRST_INPUT, Wire, bits::packed_bit};
use enclave_service::{ConnectionId, Outbox, Peer, Refusal, secrecy};
use pfe_protocol::{OUT_OF_TURN, Parties, require, zeros};

use crate::{
    COMPLETE, Entropy, GARBLED, PIECE_BYTES,
    function::{self, Records},
    garbler::Garbler,
    scheme::{Block, Table},
};

pub struct Computation {
    parties: Parties,
    /// By party, and the enclave's own last.
    entropy: Vec<Entropy>,
    function: Vec<u8>,
    piece: Vec<Table>,
    output: Vec<u8>,
    stage: Stage,
}

enum Stage {
    Gathering,
    /// The wires before `next` have had their labels or tables sent.
    Garbling {
        garbler: Box<Garbler>,
        next: Wire,
    },
    /// `genuine` is secret, and 1 while all of the `decoded` labels were.
    Decoding {
        garbler: Box<Garbler>,
        decoded: usize,
        genuine: u8,
    },
}

impl Computation {
    /// Sets aside all the memory that the terms call for.
    pub fn new(parties: Parties) -> Result<Box<Self>, Refusal> {
        let (terms, mut function) = (parties.terms(), Vec::new());
        function.try_reserve_exact(function::length(terms.gates, terms.outputs))?;
        let (entropy, output) =
            (zeros(terms.data_owners.len() + 2)?, zeros(terms.outputs.div_ceil(8) as usize)?);
        let piece = zeros(PIECE_BYTES / size_of::<Table>())?;
        Ok(Box::new(Self { parties, entropy, function, piece, output, stage: Stage::Gathering }))
    }

    pub fn is_function_owner(&self, peer: Peer) -> bool {
        self.parties.function_owner() == Some(peer.connection)
    }

    pub fn admit(&mut self, from: Peer, submission: &mut [u8]) -> Result<(), Refusal> {
        let (party, entropy) = self.parties.admit(from, submission)?;
        self.entropy[party] = entropy;
        Ok(())
    }

    /// Takes a piece of the function, or later of the output labels. The last of those ends the computation.
    pub fn take_piece(
        mut self: Box<Self>,
        piece: &[u8],
        out: &mut Outbox,
    ) -> Result<Option<Box<Self>>, Refusal> {
        match &mut self.stage {
            Stage::Gathering => {
                require(piece.len() <= self.missing_bytes(), "the function is longer than the terms say")?;
                self.function.extend_from_slice(piece);
                self.begin_if_complete(out).map(Some)
            }
            Stage::Garbling { .. } => Err(OUT_OF_TURN),
            Stage::Decoding { garbler, decoded, genuine } => {
                let wires = &Records::new(&self.function, self.parties.terms().gates).outputs[*decoded..];
                let (labels, rest) = piece.as_chunks();
                require(
                    rest.is_empty() && labels.len() <= wires.len(),
                    "there must be one label for each output",
                )?;
                *genuine &= garbler.decode(&wires[..labels.len()], labels, |index, value| {
                    self.output[(*decoded + index) / 8] |= value << ((*decoded + index) % 8);
                });
                *decoded += labels.len();
                if labels.len() < wires.len() {
                    return Ok(Some(self));
                }
                // The function owner holds one label of each wire, so whether it forged says nothing of any value.
                require(secrecy::published(*genuine) == 1, "an output label is forged")?;
                let function_owner = self.function_owner()?;
                self.parties.deliver(&self.output, out)?;
                out.send(function_owner, &[]).map(|()| None)
            }
        }
    }

    /// No label exists before the whole function and every input are fixed.
    pub fn begin_if_complete(mut self: Box<Self>, out: &mut Outbox) -> Result<Box<Self>, Refusal> {
        if self.missing_bytes() > 0 || self.parties.inputs().is_none() {
            return Ok(self);
        }
        let terms = self.parties.terms();
        let well_wired = Records::new(&self.function, terms.gates).well_wired(terms.first_gate_wire());
        // It is 1 for every circuit.
        require(secrecy::published(well_wired) == 1, "the function reads a wire before it is defined")?;
        out.random(self.entropy.last_mut().expect("the enclave has a place"))?;
        let garbler = Box::new(Garbler::new(&self.entropy));
        out.send(self.function_owner()?, &[garbler.row_cipher_key()])?;
        out.tell(COMPLETE)?;
        self.stage = Stage::Garbling { garbler, next: 0 };
        Ok(self)
    }

    /// Sends labels of the constants and inputs, or after the last of those, tables.
    pub fn send_piece(mut self: Box<Self>, out: &mut Outbox) -> Result<Box<Self>, Refusal> {
        let function_owner = self.function_owner()?;
        let (Stage::Garbling { garbler, next }, Some(inputs)) = (self.stage, self.parties.inputs()) else {
            return Err(OUT_OF_TURN);
        };
        let (first_gate, gates) = (self.parties.terms().first_gate_wire(), self.parties.terms().gates);
        let (wires, blocks): (usize, &[Block]) = if next < first_gate {
            let labels = self.piece.as_flattened_mut();
            let count = labels.len().min((first_gate - next) as usize);
            // A constant's number is its value.
            let value = |wire: Wire| match wire.checked_sub(FIRST_INPUT) {
                Some(index) => packed_bit(inputs, index as usize),
                None => wire as u8,
            };
            garbler.encode(next, value, &mut labels[..count]);
            (count, &labels[..count])
        } else {
            let left = &Records::new(&self.function, gates).gates[(next - first_gate) as usize..];
            let count = self.piece.len().min(left.len());
            garbler.garble(&left[..count], next, &mut self.piece[..count]);
            (count, self.piece[..count].as_flattened())
        };
        out.send(function_owner, &[blocks.as_flattened()])?;

        let next = next + wires as Wire;
        self.stage = if next < first_gate + gates {
            Stage::Garbling { garbler, next }
        } else {
            out.tell(GARBLED)?;
            Stage::Decoding { garbler, decoded: 0, genuine: 1 }
        };
        Ok(self)
    }

    fn missing_bytes(&self) -> usize {
        function::length(self.parties.terms().gates, self.parties.terms().outputs) - self.function.len()
    }

    fn function_owner(&self) -> Result<ConnectionId, Refusal> {
        self.parties.function_owner().ok_or(OUT_OF_TURN)
    }
}
