//! Technique 2 of Abou Selo et al. (section 4.2): an enclave garbles a function that its host must not learn.
//!
//! The function owner evaluates, and the enclave checks and decodes the output labels. The function, the inputs and
//! the entropy are all secret from the host. It is `no_std`, and depends on `pfe-protocol` and what that does.
//!
//! 1. Every party sends 32 random bytes, and each data owner its input. The function owner sends each gate as two wire
//!    numbers and a truth table, and then the output wires.
//! 2. The enclave checks the wiring. It hashes the parties' random bytes and its own into two AES keys, so that no
//!    labels ever repeat.
//! 3. It sends the function owner a label for each constant and input, and four rows for each gate, in pieces.
//! 4. The function owner evaluates the pieces as they come, and returns the output labels.
//! 5. The enclave checks and decodes them, and encrypts the output to each data owner. A forged label ends the
//!    computation, so nobody gets an output and there is no second try.
//!
//! The enclave needs 9 bytes of memory for a gate, and the function owner 25.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod computation;
pub mod function;
pub mod garbler;
pub mod scheme;

use alloc::boxed::Box;

use enclave_platform::PlatformError;
use enclave_service::{Outbox, Peer, Refusal, Served, Service};
use pfe_protocol::{OUT_OF_TURN, Parties, Technique};

use computation::Computation;

/// The enclave's core.
pub type Enclave<P> = Served<Garble, P>;

/// What each party contributes to the labels.
pub type Entropy = [u8; 32];

/// The function, labels and tables travel in pieces of up to this length, which fits one record of the channel.
pub const PIECE_BYTES: usize = 1020 * size_of::<scheme::Table>();

/// The first byte of each of the host's commands.
pub mod command {
    /// The encoded terms follow.
    pub const OPEN: u8 = 0;
    /// Sends the function owner the next piece. The host paces the garbling, so the enclave never queues tables.
    pub const NEXT_PIECE: u8 = 1;
}

/// Told to the host once every party has submitted, and the function is whole.
pub const COMPLETE: &[u8] = b"complete";
/// Told to the host with the last piece.
pub const GARBLED: &[u8] = b"garbled";

/// One computation.
pub struct Garble {
    opened: bool,
    /// Dropping it wipes its secrets. It is boxed, since the frame that starts an enclave is not wiped and must stay small.
    computation: Option<Box<Computation>>,
}

impl Service for Garble {
    const PROTOCOL: &'static [u8] = b"bench2pc pfe garble 1";

    fn start() -> Result<Self, PlatformError> {
        Ok(Self { opened: false, computation: None })
    }

    /// A refused submission changes nothing. Any later refusal ends the computation, so a forger has one try.
    fn message(&mut self, from: Peer, message: &mut [u8], out: &mut Outbox) -> Result<(), Refusal> {
        let computation = self.computation.as_mut().ok_or(OUT_OF_TURN)?;
        if computation.is_function_owner(from) {
            return self.step(|computation| computation.take_piece(message, out));
        }
        computation.admit(from, message)?;
        self.step(|computation| computation.begin_if_complete(out).map(Some))
    }

    fn command(&mut self, command: &[u8], out: &mut Outbox) -> Result<(), Refusal> {
        match command {
            [command::OPEN, terms @ ..] if !self.opened => {
                self.opened = true;
                self.computation = Some(Computation::new(Parties::new(terms, Technique::Garble)?)?);
                Ok(())
            }
            [command::NEXT_PIECE] => self.step(|computation| computation.send_piece(out).map(Some)),
            _ => Err(OUT_OF_TURN),
        }
    }
}

impl Garble {
    /// The computation goes on only if `step` hands it back.
    fn step(
        &mut self,
        step: impl FnOnce(Box<Computation>) -> Result<Option<Box<Computation>>, Refusal>,
    ) -> Result<(), Refusal> {
        self.computation = step(self.computation.take().ok_or(OUT_OF_TURN)?)?;
        Ok(())
    }
}
