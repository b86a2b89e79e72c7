//! A Noise XX channel between a party and an enclave, with no I/O of its own.
//!
//! On the wire, each Noise message is a record with a 2-byte length. An application message is its 4-byte length
//! and its bytes, split over as many records as it needs. The party learns the enclave's static key from the
//! handshake, and goes on only if the enclave's evidence binds that key.

mod handshake;
mod records;
mod session;

pub use handshake::{Initiator, Received, Responder};
pub use records::{Records, put_record};
pub use session::{Message, Session};

/// The longest application message.
pub const MAX_MESSAGE_BYTES: usize = 32 << 20;

/// Why a channel cannot go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ChannelError {
    /// Authentication failed, or a record is not laid out as it must be.
    #[error("a message was altered, replayed, reordered or malformed")]
    Broken,
    /// The other end's key is not the attested one.
    #[error("the enclave's evidence does not bind the key of this channel")]
    UnboundKey,
    /// A message is past [`MAX_MESSAGE_BYTES`].
    #[error("a message is past the limit of {} MiB", MAX_MESSAGE_BYTES >> 20)]
    TooLarge,
    /// An allocation failed.
    #[error("a message does not fit in memory")]
    OutOfMemory,
}

impl From<snow::Error> for ChannelError {
    fn from(_: snow::Error) -> Self {
        ChannelError::Broken
    }
}

impl From<alloc::collections::TryReserveError> for ChannelError {
    fn from(_: alloc::collections::TryReserveError) -> Self {
        ChannelError::OutOfMemory
    }
}
