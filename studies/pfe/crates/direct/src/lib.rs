//! Technique 1 of Abou Selo et al. (section 4.1): the function owner hosts this enclave and gives it the circuit.
//!
//! The evaluator is `sgx2pc-core`'s. Its branches and addresses follow the circuit, which its host knows anyway, and
//! never the data.
//!
//! The host proves that it is the function owner by handing its private key to the enclave, which is on its own
//! machine. After `go` it loads the circuit, and the data owners send their inputs. The enclave checks the circuit
//! against the terms, evaluates it, and encrypts the output to each data owner.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

use alloc::{boxed::Box, vec};
use core::mem;

use circuit_form::{Decoder, Owners, Party};
use enclave_platform::{KeyPair, PlatformError};
use enclave_service::{Outbox, Peer, Refusal, Served, Service};
use pfe_protocol::{FUNCTION_OWNER, OUT_OF_TURN, Parties, Technique, require};
use sgx2pc_core::evaluator::Evaluator;

/// The enclave's core.
pub type Enclave<P> = Served<Direct, P>;

/// The first byte of each of the host's commands.
pub mod command {
    /// The function owner's private key follows, and then the encoded terms.
    pub const OPEN: u8 = 0;
    /// The next piece of the canonical circuit follows.
    pub const CIRCUIT_CHUNK: u8 = 1;
    /// The circuit is complete.
    pub const CIRCUIT_END: u8 = 2;
}

/// One computation. Its state is boxed, since the frame that starts an enclave is not wiped and must stay small.
pub struct Direct(Box<State>);

enum State {
    New,
    Loading(Parties, Decoder<Evaluator>),
    Loaded(Parties, Evaluator),
    /// All secrets have been dropped, which wipes them.
    Ended,
}

const BAD_CIRCUIT: Refusal = Refusal("the circuit is malformed, or does not fit in memory");

impl Service for Direct {
    const PROTOCOL: &'static [u8] = b"bench2pc pfe direct 1";

    fn start() -> Result<Self, PlatformError> {
        Ok(Self(Box::new(State::New)))
    }

    fn message(&mut self, from: Peer, message: &mut [u8], out: &mut Outbox) -> Result<(), Refusal> {
        let (State::Loading(parties, _) | State::Loaded(parties, _)) = &mut *self.0 else {
            return Err(OUT_OF_TURN);
        };
        parties.admit::<0>(from, message)?;
        self.evaluate_if_complete(out)
    }

    /// A refusal ends the computation.
    fn command(&mut self, command: &[u8], out: &mut Outbox) -> Result<(), Refusal> {
        *self.0 = match (mem::replace(&mut *self.0, State::Ended), command) {
            (State::New, [command::OPEN, rest @ ..]) => State::Loading(open(rest)?, Decoder::default()),
            (State::Loading(parties, decoder), [command::CIRCUIT_CHUNK, chunk @ ..]) => {
                State::Loading(parties, decoder.feed(chunk).map_err(|_| BAD_CIRCUIT)?)
            }
            (State::Loading(parties, decoder), [command::CIRCUIT_END]) => {
                let (evaluator, _) = decoder.finish().map_err(|_| BAD_CIRCUIT)?;
                let (shape, terms) = (evaluator.shape(), parties.terms());
                let fits = (shape.inputs(), shape.outputs) == (terms.inputs(), terms.outputs);
                require(
                    fits && shape.gates <= terms.gates && !shape.universal,
                    "the circuit does not have the terms' dimensions",
                )?;
                State::Loaded(parties, evaluator)
            }
            _ => return Err(OUT_OF_TURN),
        };
        self.evaluate_if_complete(out)
    }
}

/// Anyone can run this enclave, so without the key a stranger could stand in for the function owner.
fn open(bytes: &[u8]) -> Result<Parties, Refusal> {
    let (private_key, terms) =
        bytes.split_first_chunk().ok_or(Refusal("the function owner's key is missing"))?;
    let parties = Parties::new(terms, Technique::Direct)?;
    let party = parties.terms().party_of(&KeyPair::from_private(private_key).public());
    require(party == Some(FUNCTION_OWNER), "the host does not hold the function owner's key")?;
    Ok(parties)
}

impl Direct {
    fn evaluate_if_complete(&mut self, out: &mut Outbox) -> Result<(), Refusal> {
        let State::Loaded(parties, evaluator) = &mut *self.0 else { return Ok(()) };
        let Some(inputs) = parties.inputs() else { return Ok(()) };
        // The evaluator knows two parties, so one of them gets all input groups.
        let owners = Owners::new(vec![Party::Zero]).expect("one party is a list of owners");
        let output = evaluator.evaluate(&owners, 1, [inputs, &[]]);
        let State::Loaded(parties, _) = mem::replace(&mut *self.0, State::Ended) else { unreachable!() };
        parties.deliver(&output?, out)
    }
}
