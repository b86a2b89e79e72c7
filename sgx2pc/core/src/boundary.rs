//! What the host and the enclave say to each other: one [`Request`] in, any number of [`Event`]s out.
//!
//! Nothing here is secret. The parties' bytes cross the boundary only as ciphertext.

use alloc::vec::Vec;

use circuit_form::CircuitHash;
use serde::{Deserialize, Serialize};

/// The host's name for a party's connection.
pub type ConnectionId = u64;

/// The most connections at once.
pub const MAX_CONNECTIONS: usize = 512;

/// A request from the host.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request<'a> {
    /// Asks for a report that binds the channel key, made out to this target.
    Attest(#[serde(with = "serde_bytes")] &'a [u8]),
    /// The next piece of a canonical circuit.
    CircuitChunk(#[serde(with = "serde_bytes")] &'a [u8]),
    /// The circuit is complete.
    CircuitEnd,
    /// A party has connected.
    Open(ConnectionId),
    /// A party has sent these bytes.
    Receive(ConnectionId, #[serde(with = "serde_bytes")] &'a [u8]),
    /// Follows [`Event::Agreed`]. It is a call of its own so that the host can time it: an enclave has no clock.
    Evaluate(ConnectionId),
    /// This party has waited too long for its peer.
    Expire(ConnectionId),
    /// This connection is gone.
    Close(ConnectionId),
    /// A canonical program on words, which the parties then name as they would a circuit.
    Program(#[serde(with = "serde_bytes")] &'a [u8]),
}

/// Something that the host must do or may know.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Event<'a> {
    /// Answers [`Request::Attest`].
    Report(#[serde(with = "serde_bytes")] &'a [u8]),
    /// Answers [`Request::CircuitEnd`] and [`Request::Program`].
    Loaded(CircuitHash),
    /// Send these bytes.
    Send(ConnectionId, #[serde(with = "serde_bytes")] &'a [u8]),
    /// The channel is established, or its computation has ended. It waits for the party.
    Idle(ConnectionId),
    /// The party has sent its input, and waits for its peer.
    Waiting(ConnectionId),
    /// The party and its peer have sent the same terms.
    Agreed(ConnectionId),
    /// The enclave has forgotten this connection.
    Closed(ConnectionId),
    /// The request failed, for this reason.
    Failed(&'a str),
}

impl Request<'_> {
    /// The bytes that cross the boundary.
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("a request has nothing that postcard cannot write")
    }
}

/// The events in the enclave's reply, or `None` if it is malformed.
pub fn decode_events(mut reply: &[u8]) -> Option<Vec<Event<'_>>> {
    let mut events = Vec::new();
    while !reply.is_empty() {
        let (event, rest) = postcard::take_from_bytes(reply).ok()?;
        events.push(event);
        reply = rest;
    }
    Some(events)
}

/// The reply that the enclave is putting together.
#[derive(Default)]
pub(crate) struct Events(Vec<u8>);

impl Events {
    /// More than any event needs beside the bytes that it borrows.
    const SLACK_BYTES: usize = 64;

    /// Adds an event, and returns whether there was memory for it.
    pub fn try_push(&mut self, event: &Event) -> bool {
        let borrowed = match event {
            Event::Report(bytes) | Event::Send(_, bytes) => bytes.len(),
            Event::Failed(reason) => reason.len(),
            _ => 0,
        };
        let start = self.0.len();
        if self.0.try_reserve(borrowed + Self::SLACK_BYTES).is_err() {
            return false;
        }
        self.0.resize(start + borrowed + Self::SLACK_BYTES, 0);
        let written = postcard::to_slice(event, &mut self.0[start..]).map_or(0, |bytes| bytes.len());
        self.0.truncate(start + written);
        written > 0
    }

    /// Adds a small event. If even that does not fit, the host's timers end the connections that it concerns.
    pub fn push(&mut self, event: &Event) {
        self.try_push(event);
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}
