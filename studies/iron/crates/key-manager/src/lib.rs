//! Iron's key manager: it makes and seals the master keys, issues function keys to the authority, and gives the
//! decryption key to decryption enclaves.
//!
//! Its host can restore sealed keys, and nothing else. All other requests come over an attested channel.
#![no_std]
#![forbid(unsafe_code)]

use core::marker::PhantomData;

use ed25519_dalek::{Signer, SigningKey};
use enclave_platform::{PlatformError, PublicKey};
use enclave_service::{Outbox, Peer, Refusal, Served, Service, secrecy};
use iron_scheme::{
    FunctionIdentity, Local, Measurement, OUT_OF_TURN, Parameters, Sdk, Secret, Signature, encryption,
    exactly,
    handover::{Purpose, Request},
    require, seal_keys, take, unseal_keys,
};

/// The enclave's core.
pub type Enclave<P> = Served<KeyManager<Sdk>, P>;

/// What a party names to get a channel.
pub const PROTOCOL: &[u8] = b"bench2pc iron key manager 1";

/// The first byte of each of a party's messages.
pub mod message {
    /// The decryption enclave's measurement follows. The sender becomes the authority, and gets the parameters. The host
    /// is told the sealed keys. Once there are keys, it only confirms that they are for this authority and enclave.
    pub const SET_UP: u8 = 0;
    /// Anyone gets the parameters.
    pub const PARAMETERS: u8 = 1;
    /// A function enclave's measurement and a circuit's hash follow. The authority gets their function key.
    pub const ISSUE: u8 = 2;
    /// A decryption enclave's request follows. The answer is the wrapped key and a signature.
    pub const PROVISION: u8 = 3;
}

/// The first byte of each of the host's commands.
pub mod command {
    /// Sealed keys follow.
    pub const RESTORE: u8 = 0;
}

/// The service, on the platform `L`. It has no keys until it is set up or restored.
pub struct KeyManager<L>(Option<Keys>, PhantomData<fn() -> L>);

struct Keys {
    parameters: Parameters,
    decryption: Secret,
    signing: SigningKey,
}

impl<L: Local> Service for KeyManager<L> {
    const PROTOCOL: &'static [u8] = PROTOCOL;

    fn start() -> Result<Self, PlatformError> {
        Ok(Self(None, PhantomData))
    }

    fn message(&mut self, from: Peer, message: &mut [u8], out: &mut Outbox) -> Result<(), Refusal> {
        // No request holds a secret: they are measurements, hashes, public keys and reports.
        secrecy::publish(message);
        if let (None, [message::SET_UP, enclave @ ..]) = (&self.0, &*message) {
            self.0 = Some(Keys::generate::<L>(from.key, *exactly(enclave)?, out)?);
        }
        let keys = self.0.as_ref().ok_or(Refusal("the key manager has no keys yet"))?;
        let (parameters, party) = (&keys.parameters, from.connection);
        match &*message {
            [message::SET_UP, enclave @ ..] => {
                let same = from.key == parameters.authority && enclave == parameters.decryption_enclave;
                require(same, "the keys are for another authority, or for another decryption enclave")?;
                out.send(party, &[&parameters.encode()])
            }
            [message::PARAMETERS] => out.send(party, &[&parameters.encode()]),
            [message::ISSUE, function @ ..] => {
                require(from.key == parameters.authority, "only the authority gets function keys")?;
                let mut rest = function;
                let function = FunctionIdentity { enclave: *take(&mut rest)?, circuit: *exactly(rest)? };
                out.send(party, &[&keys.sign(&function.statement(parameters))])
            }
            [message::PROVISION, request @ ..] => {
                // The report stands in for a quote. A simulated one verifies on any machine, and proves nothing.
                let (request, author) = Request::verify::<L>(parameters, Purpose::Provisioning, request)?;
                require(
                    author == parameters.decryption_enclave,
                    "the report is not the decryption enclave's",
                )?;
                let wrapped = request.wrap(&keys.decryption, out)?;
                out.send(party, &[&wrapped, &keys.sign(&request.answer(&wrapped))])
            }
            _ => Err(OUT_OF_TURN),
        }
    }

    fn command(&mut self, command: &[u8], _: &mut Outbox) -> Result<(), Refusal> {
        let (None, [command::RESTORE, sealed @ ..]) = (&self.0, command) else { return Err(OUT_OF_TURN) };
        let (parameters, [decryption, seed]) = unseal_keys::<L, 2>(sealed)?;
        self.0 = Some(Keys { parameters, decryption, signing: SigningKey::from_bytes(&seed) });
        Ok(())
    }
}

impl Keys {
    /// Tells the host their sealed form.
    fn generate<L: Local>(
        authority: PublicKey,
        enclave: Measurement,
        out: &mut Outbox,
    ) -> Result<Self, Refusal> {
        let mut secrets = [Secret::default(); 2];
        out.random(secrets.as_flattened_mut())?;
        let (decryption, signing) = (secrets[0], SigningKey::from_bytes(&secrets[1]));
        let parameters = Parameters {
            encryption_key: encryption::public_key(&decryption),
            verifying_key: secrecy::published(signing.verifying_key().to_bytes()),
            authority,
            key_manager: L::measurement(),
            decryption_enclave: enclave,
        };
        out.tell(&seal_keys::<L>(&parameters, &secrets)?)?;
        Ok(Self { parameters, decryption, signing })
    }

    /// The two kinds of statement differ in length, so neither passes for the other.
    fn sign(&self, statement: &[u8]) -> Signature {
        self.signing.sign(statement).to_bytes()
    }
}
