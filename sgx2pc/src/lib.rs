//! Everything around the enclave: the host that runs it, and the party that uses it.
//!
//! The host is untrusted. A party trusts the enclave only as far as [`evidence`] carries.

pub mod boundary;
pub mod command;
pub mod dcap;
pub mod enclave;
pub mod evidence;
pub mod host;
pub mod key_file;
pub mod link;
pub mod memcheck;
pub mod native;
pub mod party;
pub mod port;
pub mod sgx;
pub mod socket;

/// Bytes that went over sockets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// Bytes written.
    pub sent_bytes: u64,
    /// Bytes read.
    pub received_bytes: u64,
}

/// The bytes of several links.
pub fn total(all: impl IntoIterator<Item = Traffic>) -> Traffic {
    all.into_iter().fold(Traffic::default(), |sum, each| Traffic {
        sent_bytes: sum.sent_bytes + each.sent_bytes,
        received_bytes: sum.received_bytes + each.received_bytes,
    })
}

/// The operating system's randomness.
pub fn os_random(bytes: &mut [u8]) -> Result<(), enclave_platform::PlatformError> {
    getrandom::fill(bytes).map_err(|_| enclave_platform::PlatformError)
}
