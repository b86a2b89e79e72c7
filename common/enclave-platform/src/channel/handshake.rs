//! The two ends of the handshake.

use alloc::{boxed::Box, vec::Vec};

use snow::{
    Builder, HandshakeState,
    params::{CipherChoice, DHChoice, HashChoice},
    resolvers::{CryptoResolver, DefaultResolver},
    types::{Cipher, Dh, Hash},
};

use super::{ChannelError, Message, Records, Session, put_record};
use crate::{KeyPair, PublicKey, Random, report_data};

const PATTERN: &str = "Noise_XX_25519_AESGCM_SHA256";
/// The longest of XX's three messages has 96 bytes. They carry no payload here.
const HANDSHAKE_BYTES: usize = 128;

/// `snow`'s own primitives, with the platform's randomness.
#[derive(Clone, Copy)]
struct Resolver(Random);

impl snow::types::Random for Resolver {
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), snow::Error> {
        (self.0)(bytes).map_err(|_| snow::Error::Rng)
    }
}

impl CryptoResolver for Resolver {
    fn resolve_rng(&self) -> Option<Box<dyn snow::types::Random>> {
        Some(Box::new(*self))
    }

    fn resolve_dh(&self, choice: &DHChoice) -> Option<Box<dyn Dh>> {
        DefaultResolver.resolve_dh(choice)
    }

    fn resolve_hash(&self, choice: &HashChoice) -> Option<Box<dyn Hash>> {
        DefaultResolver.resolve_hash(choice)
    }

    fn resolve_cipher(&self, choice: &CipherChoice) -> Option<Box<dyn Cipher>> {
        DefaultResolver.resolve_cipher(choice)
    }
}

fn builder<'a>(protocol: &'a [u8], keys: &'a KeyPair, random: Random) -> Result<Builder<'a>, snow::Error> {
    Builder::with_resolver(PATTERN.parse()?, Box::new(Resolver(random)))
        .prologue(protocol)?
        .local_private_key(keys.private())
}

fn write(handshake: &mut HandshakeState, stream: &mut Vec<u8>) -> Result<(), ChannelError> {
    let mut record = [0; HANDSHAKE_BYTES];
    let length = handshake.write_message(&[], &mut record)?;
    put_record(stream, &record[..length])
}

fn read(handshake: &mut HandshakeState, record: &[u8]) -> Result<(), ChannelError> {
    Ok(handshake.read_message(record, &mut []).map(drop)?)
}

/// A party that has sent its first message.
pub struct Initiator(HandshakeState);

impl Initiator {
    /// Appends the first message to `stream`. Both ends must name the same `protocol`.
    pub fn start(
        protocol: &[u8],
        keys: &KeyPair,
        random: Random,
        stream: &mut Vec<u8>,
    ) -> Result<Self, ChannelError> {
        let mut handshake = builder(protocol, keys, random)?.build_initiator()?;
        write(&mut handshake, stream)?;
        Ok(Self(handshake))
    }

    /// Reads the enclave's answer. If `attested`, the report data of verified evidence, binds the enclave's key,
    /// appends the last message, which is the first to say who the party is.
    pub fn finish(
        mut self,
        record: &[u8],
        attested: &[u8; 64],
        stream: &mut Vec<u8>,
    ) -> Result<Session, ChannelError> {
        read(&mut self.0, record)?;
        let key: Option<PublicKey> = self.0.get_remote_static().and_then(|key| key.try_into().ok());
        if key.map(|key| report_data(&key)).as_ref() != Some(attested) {
            return Err(ChannelError::UnboundKey);
        }
        write(&mut self.0, stream)?;
        Session::new(self.0)
    }
}

/// The enclave's end of a connection, from its first byte on.
pub struct Responder {
    records: Records,
    handshake: Option<Box<HandshakeState>>,
    session: Option<Session>,
}

/// What a party's bytes amounted to.
pub enum Received {
    /// The handshake is done.
    Established,
    /// A whole message.
    Message(Message),
}

impl Responder {
    /// Waits for a party that names the same `protocol`.
    pub fn new(protocol: &[u8], keys: &KeyPair, random: Random) -> Result<Self, ChannelError> {
        let handshake = builder(protocol, keys, random)?.build_responder()?;
        Ok(Self { records: Records::default(), handshake: Some(Box::new(handshake)), session: None })
    }

    /// Takes bytes from the front of `incoming` until something happens, or until there are none left.
    /// Handshake answers are appended to `outgoing`. After an error, read no further.
    pub fn receive(
        &mut self,
        incoming: &mut &[u8],
        outgoing: &mut Vec<u8>,
    ) -> Result<Option<Received>, ChannelError> {
        while let Some(record) = self.records.next(incoming)? {
            if let Some(session) = &mut self.session {
                if let Some(message) = session.open(&record)? {
                    return Ok(Some(Received::Message(message)));
                }
                continue;
            }
            let mut handshake = self.handshake.take().ok_or(ChannelError::Broken)?;
            read(&mut handshake, &record)?;
            if handshake.is_handshake_finished() {
                self.session = Some(Session::new(*handshake)?);
                return Ok(Some(Received::Established));
            }
            write(&mut handshake, outgoing)?;
            self.handshake = Some(handshake);
        }
        Ok(None)
    }

    /// The memory in a record and a message that have not fully arrived.
    pub fn held_bytes(&self) -> usize {
        self.records.held_bytes() + self.session.as_ref().map_or(0, Session::reserved_bytes)
    }

    /// The channel, once it is established.
    pub fn session(&mut self) -> Option<&mut Session> {
        self.session.as_mut()
    }
}
