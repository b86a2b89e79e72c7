//! Iron's decryption enclave: it gets the decryption key from the key manager once, seals it, and hands it to each
//! function enclave on its machine for which the host has a function key.
#![no_std]
#![forbid(unsafe_code)]

use core::marker::PhantomData;

use enclave_platform::PlatformError;
use enclave_service::{Outbox, Peer, Refusal, Served, Service};
use iron_scheme::{
    FunctionIdentity, Local, OUT_OF_TURN, Parameters, Sdk, Secret, exactly,
    handover::{NO_REPORT, Purpose, Receiver, Request},
    require, seal_keys, take, unseal_keys,
};

/// The enclave's core.
pub type Enclave<P> = Served<Decryption<Sdk>, P>;

/// The first byte of each of the host's commands.
pub mod command {
    /// The parameters follow. It tells a request for the key manager.
    pub const ASK: u8 = 0;
    /// The key manager's answer follows. It tells the sealed key.
    pub const ACCEPT: u8 = 1;
    /// A sealed key follows. It tells the parameters that it belongs to.
    pub const RESTORE: u8 = 2;
    /// A function key, a circuit's hash and a function enclave's request follow. It tells the answer for that enclave.
    pub const RELEASE: u8 = 3;
}

/// The service, on the platform `L`.
pub struct Decryption<L>(State, PhantomData<fn() -> L>);

enum State {
    New,
    Waiting(Receiver),
    Ready(Parameters, Secret),
}

impl<L: Local> Service for Decryption<L> {
    const PROTOCOL: &'static [u8] = b"bench2pc iron decryption 1";

    fn start() -> Result<Self, PlatformError> {
        Ok(Self(State::New, PhantomData))
    }

    fn message(&mut self, _: Peer, _: &mut [u8], _: &mut Outbox) -> Result<(), Refusal> {
        Err(OUT_OF_TURN)
    }

    /// A refusal changes nothing.
    fn command(&mut self, command: &[u8], out: &mut Outbox) -> Result<(), Refusal> {
        self.0 = match (&self.0, command) {
            (State::New, [command::ASK, parameters @ ..]) => {
                // The report binds them, and the key manager answers for its own alone. So the host cannot pair the
                // real decryption key with a verifying key of its choice.
                let parameters = Parameters::decode(exactly(parameters)?);
                State::Waiting(Receiver::ask::<L>(parameters, Purpose::Provisioning, out)?)
            }
            (State::Waiting(receiver), [command::ACCEPT, answer @ ..]) => {
                let key = accept(receiver, answer)?;
                out.tell(&seal_keys::<L>(&receiver.parameters, &[key])?)?;
                State::Ready(receiver.parameters, key)
            }
            (State::New, [command::RESTORE, sealed @ ..]) => {
                let (parameters, [key]) = unseal_keys::<L, 1>(sealed)?;
                out.tell(&parameters.encode())?;
                State::Ready(parameters, key)
            }
            (State::Ready(parameters, key), [command::RELEASE, request @ ..]) => {
                return release::<L>(parameters, key, request, out);
            }
            _ => return Err(OUT_OF_TURN),
        };
        Ok(())
    }
}

fn accept(receiver: &Receiver, mut answer: &[u8]) -> Result<Secret, Refusal> {
    let (wrapped, signature) = (take(&mut answer)?, exactly(answer)?);
    let signed = receiver.parameters.verifies(&receiver.request.answer(wrapped), signature);
    require(signed, "the answer is not the key manager's to this request")?;
    receiver.unwrap(wrapped)
}

fn release<L: Local>(
    parameters: &Parameters,
    key: &Secret,
    mut bytes: &[u8],
    out: &mut Outbox,
) -> Result<(), Refusal> {
    let (function_key, circuit) = (take(&mut bytes)?, take(&mut bytes)?);
    let (request, enclave) = Request::verify::<L>(parameters, Purpose::Function(circuit), bytes)?;
    let statement = FunctionIdentity { enclave, circuit: *circuit }.statement(parameters);
    let authorised = parameters.verifies(&statement, function_key);
    require(authorised, "the function key is forged, or is for another circuit or enclave")?;
    let wrapped = request.wrap(key, out)?;
    out.tell(&wrapped)?;
    out.tell(&L::report(&enclave, &request.answer(&wrapped)).ok_or(NO_REPORT)?)
}
