//! What crosses the boundary: one [`Frame`] in, and any number out. Nothing here is secret.

use alloc::{collections::TryReserveError, vec::Vec};

/// The host's name for a party's connection. Each must be greater than the one before.
pub type ConnectionId = u64;

/// The most connections at once.
pub const MAX_CONNECTIONS: usize = 512;

/// A frame's kind, connection and length.
pub(crate) const HEADER_BYTES: usize = 17;

/// What a frame says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// In: the target for a report that binds the channel key. Out: that report.
    Attest,
    /// In: a party has connected. Out: its channel is established.
    Open,
    /// In: a party has sent these bytes. Out: send it these.
    Bytes,
    /// In: this connection is gone.
    Close,
    /// In: a command for the service. Out: what the service tells the host.
    Service,
    /// Out: the service has taken a whole message from this party.
    Delivered,
    /// Out: the reason for a refusal.
    Refused,
}

const KINDS: [Kind; 7] =
    [Kind::Attest, Kind::Open, Kind::Bytes, Kind::Close, Kind::Service, Kind::Delivered, Kind::Refused];

/// A request, or a part of the reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame<'a> {
    /// What it says.
    pub kind: Kind,
    /// Whom it concerns, or 0.
    pub connection: ConnectionId,
    /// Its content.
    pub bytes: &'a [u8],
}

impl<'a> Frame<'a> {
    /// Appends it to `stream`.
    pub fn put(&self, stream: &mut Vec<u8>) -> Result<(), TryReserveError> {
        stream.try_reserve(HEADER_BYTES + self.bytes.len())?;
        stream.push(self.kind as u8);
        stream.extend_from_slice(&self.connection.to_le_bytes());
        stream.extend_from_slice(&(self.bytes.len() as u64).to_le_bytes());
        stream.extend_from_slice(self.bytes);
        Ok(())
    }

    /// Takes one from the front of `stream`, unless that is empty or malformed.
    pub fn take(stream: &mut &'a [u8]) -> Option<Self> {
        let (&kind, rest) = stream.split_first()?;
        let (connection, rest) = rest.split_first_chunk()?;
        let (length, rest) = rest.split_first_chunk()?;
        let (bytes, rest) = rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
        let kind = *KINDS.get(usize::from(kind))?;
        *stream = rest;
        Some(Self { kind, connection: u64::from_le_bytes(*connection), bytes })
    }
}
