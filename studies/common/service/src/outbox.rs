//! All that a service can do to the world.

use alloc::{collections::BTreeMap, vec::Vec};

use enclave_platform::{Random, channel::Responder};

use crate::{
    ANSWER, ConnectionId, Refusal,
    boundary::{Frame, HEADER_BYTES, Kind},
    secrecy,
};

/// The parties' channels, and the reply that the enclave is putting together.
pub struct Outbox {
    pub(crate) channels: BTreeMap<ConnectionId, Responder>,
    pub(crate) reply: Vec<u8>,
    pub(crate) random: Random,
}

impl Outbox {
    /// Encrypts one message, which is `parts` joined, to a party. The host learns its length.
    pub fn send(&mut self, connection: ConnectionId, parts: &[&[u8]]) -> Result<(), Refusal> {
        self.seal(connection, ANSWER, parts)
    }

    /// Tells the host something, in the clear.
    pub fn tell(&mut self, bytes: &[u8]) -> Result<(), Refusal> {
        self.put(Kind::Service, 0, bytes)
    }

    /// Fills `bytes` with secret randomness from the platform.
    pub fn random(&mut self, bytes: &mut [u8]) -> Result<(), Refusal> {
        (self.random)(bytes)?;
        secrecy::conceal(bytes);
        Ok(())
    }

    pub(crate) fn put(&mut self, kind: Kind, connection: ConnectionId, bytes: &[u8]) -> Result<(), Refusal> {
        Ok(Frame { kind, connection, bytes }.put(&mut self.reply)?)
    }

    pub(crate) fn seal(
        &mut self,
        connection: ConnectionId,
        first: u8,
        parts: &[&[u8]],
    ) -> Result<(), Refusal> {
        let session = self.channels.get_mut(&connection).and_then(Responder::session);
        let session = session.ok_or(Refusal("a party has left"))?;
        let start = self.reply.len();
        Frame { kind: Kind::Bytes, connection, bytes: &[] }.put(&mut self.reply)?;
        if let Err(error) = session.seal(&[&[&[first][..]], parts].concat(), &mut self.reply) {
            self.reply.truncate(start);
            return Err(error.into());
        }
        // The ciphertext went straight into the reply, so its length is filled in now.
        let (header, sealed) = self.reply[start..].split_at_mut(HEADER_BYTES);
        header[HEADER_BYTES - 8..].copy_from_slice(&(sealed.len() as u64).to_le_bytes());
        secrecy::publish(sealed);
        Ok(())
    }
}
