//! Iron's function enclave: it loads one circuit, gets the decryption key for it by local attestation, and then tells
//! its host the circuit's output on any tuples of ciphertexts.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod tuples;

use core::{marker::PhantomData, mem};

use circuit_form::Decoder;
use enclave_platform::PlatformError;
use enclave_service::{Outbox, Peer, Refusal, Served, Service};
use iron_scheme::{
    Local, OUT_OF_TURN, Parameters, Sdk, Secret,
    encryption::Context,
    exactly,
    handover::{BAD_REPORT, Purpose, Receiver},
    require, take,
};
use sgx2pc_core::evaluator::Evaluator;

pub use tuples::{MAX_TUPLES, tuple_bytes, widths};

/// The enclave's core.
pub type Enclave<P> = Served<Function<Sdk>, P>;

/// The first byte of each of the host's commands.
pub mod command {
    /// The next piece of the canonical circuit follows.
    pub const CIRCUIT_CHUNK: u8 = 0;
    /// The circuit is complete, and the parameters follow. It tells the circuit's hash, and a request for the
    /// decryption enclave.
    pub const ASK: u8 = 1;
    /// The decryption enclave's answer follows.
    pub const ACCEPT: u8 = 2;
    /// A count in 4 bytes follows, and that many tuples. It tells their outputs, packed.
    pub const DECRYPT: u8 = 3;
}

/// The service, on the platform `L`.
pub struct Function<L>(State, PhantomData<fn() -> L>);

/// No state leads back to `Loading`, so the key never meets another circuit.
enum State {
    Loading(Decoder<Evaluator>),
    Waiting(Evaluator, Receiver),
    Ready(Evaluator, Context, Secret),
    Ended,
}

const BAD_CIRCUIT: Refusal = Refusal("the circuit is malformed, or does not fit in memory");

impl<L: Local> Service for Function<L> {
    const PROTOCOL: &'static [u8] = b"bench2pc iron function 1";

    fn start() -> Result<Self, PlatformError> {
        Ok(Self(State::Loading(Decoder::default()), PhantomData))
    }

    fn message(&mut self, _: Peer, _: &mut [u8], _: &mut Outbox) -> Result<(), Refusal> {
        Err(OUT_OF_TURN)
    }

    /// It goes on after tuples that it refuses. Any other refusal ends it.
    fn command(&mut self, command: &[u8], out: &mut Outbox) -> Result<(), Refusal> {
        if let (State::Ready(evaluator, context, key), [command::DECRYPT, tuples @ ..]) =
            (&mut self.0, command)
        {
            return tuples::evaluate(evaluator, key, context, tuples, out);
        }
        self.0 = match (mem::replace(&mut self.0, State::Ended), command) {
            (State::Loading(decoder), [command::CIRCUIT_CHUNK, chunk @ ..]) => {
                State::Loading(decoder.feed(chunk).map_err(|_| BAD_CIRCUIT)?)
            }
            (State::Loading(decoder), [command::ASK, parameters @ ..]) => {
                let parameters = Parameters::decode(exactly(parameters)?);
                let (evaluator, hash) = decoder.finish().map_err(|_| BAD_CIRCUIT)?;
                out.tell(&hash)?;
                State::Waiting(evaluator, Receiver::ask::<L>(parameters, Purpose::Function(&hash), out)?)
            }
            (State::Waiting(evaluator, receiver), [command::ACCEPT, answer @ ..]) => {
                State::Ready(evaluator, receiver.parameters.context(), accept::<L>(&receiver, answer)?)
            }
            _ => return Err(OUT_OF_TURN),
        };
        Ok(())
    }
}

fn accept<L: Local>(receiver: &Receiver, mut answer: &[u8]) -> Result<Secret, Refusal> {
    let wrapped = take(&mut answer)?;
    let (author, data) = L::verify(answer).ok_or(BAD_REPORT)?;
    require(author == receiver.parameters.decryption_enclave, "the report is not the decryption enclave's")?;
    require(data == receiver.request.answer(wrapped), "the answer was altered, or is to another request")?;
    receiver.unwrap(wrapped)
}
