//! A study's enclave is a [`Service`]. [`Served`] puts attestation and the parties' channels around it.
//!
//! An image is built from any `no_std` crate that exports `pub type Enclave<P> = Served<ItsService, P>`.
#![no_std]

extern crate alloc;

pub mod boundary;
mod outbox;
pub mod secrecy;
mod served;

use enclave_platform::{PlatformError, PublicKey, channel::ChannelError};

pub use boundary::ConnectionId;
pub use outbox::Outbox;
pub use served::Served;

/// The first byte of a message to a party: an answer follows.
pub const ANSWER: u8 = 0;
/// The first byte of a message to a party: the reason for a refusal follows.
pub const REFUSAL: u8 = 1;

/// Why a message or a command was not acted on. The host learns it too, so it must not depend on a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refusal(pub &'static str);

impl core::fmt::Display for Refusal {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.write_str(self.0)
    }
}

impl core::error::Error for Refusal {}

const OUT_OF_MEMORY: Refusal = Refusal("the enclave is out of memory");

impl From<alloc::collections::TryReserveError> for Refusal {
    fn from(_: alloc::collections::TryReserveError) -> Self {
        OUT_OF_MEMORY
    }
}

impl From<PlatformError> for Refusal {
    fn from(_: PlatformError) -> Self {
        Refusal("the platform gave no randomness or no report")
    }
}

impl From<ChannelError> for Refusal {
    fn from(error: ChannelError) -> Self {
        match error {
            ChannelError::OutOfMemory => OUT_OF_MEMORY,
            ChannelError::TooLarge => Refusal("a message is too long"),
            ChannelError::UnboundKey => Refusal("the evidence does not bind the key of this channel"),
            _ => Refusal("a message was altered, replayed, reordered or malformed"),
        }
    }
}

/// The party at the other end of a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Peer {
    /// Never used twice in an enclave's life, so an answer cannot reach a later party.
    pub connection: ConnectionId,
    /// The static key that it has proved to hold.
    pub key: PublicKey,
}

/// The code that is particular to one enclave.
pub trait Service: Sized {
    /// A party must name the same to get a channel.
    const PROTOCOL: &'static [u8];

    /// Creates the state.
    fn start() -> Result<Self, PlatformError>;

    /// Takes a party's whole message. All of it is secret until it goes through [`secrecy::publish`].
    /// A refusal is sent to the party, whose channel stays open.
    fn message(&mut self, from: Peer, message: &mut [u8], out: &mut Outbox) -> Result<(), Refusal>;

    /// Takes a request of the host, who is not trusted.
    fn command(&mut self, command: &[u8], out: &mut Outbox) -> Result<(), Refusal>;
}
