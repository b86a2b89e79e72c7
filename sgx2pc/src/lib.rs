//! Everything around the enclave: the host that runs it, and the party that uses it.
//!
//! The host is untrusted. A party trusts the enclave only as far as [`evidence`] carries.

pub mod command;
pub mod dcap;
pub mod enclave;
pub mod evidence;
pub mod host;
pub mod key_file;
pub mod link;
pub mod native;
pub mod party;
pub mod sgx;

/// Bytes that went over sockets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// Bytes written.
    pub sent_bytes: u64,
    /// Bytes read.
    pub received_bytes: u64,
}

/// The operating system's randomness.
pub fn os_random(bytes: &mut [u8]) -> Result<(), enclave_platform::PlatformError> {
    getrandom::fill(bytes).map_err(|_| enclave_platform::PlatformError)
}
