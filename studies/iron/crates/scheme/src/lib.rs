//! What the three enclaves of Iron (Fisch et al., 2017) and its parties agree on: the public parameters, encryption,
//! function keys, and how the decryption key passes from one enclave to the next.
//!
//! It runs inside the enclaves, so it is `no_std`. Their allocator wipes freed blocks, and each call wipes the stack.
//!
//! 1. Setup: the authority attests the key manager, and names the decryption enclave's measurement from its own build.
//!    The key manager makes an X25519 and an Ed25519 key.
//! 2. Provisioning: the decryption enclave sends a fresh public key, in a report that binds the parameters. The key
//!    manager checks both and the measurement, encrypts the decryption key to the fresh key, and signs its answer.
//! 3. Key generation: a function key is a signature on the parameters, the function enclave's measurement and the
//!    circuit's hash. Only the authority gets one, and passes it on encrypted to the decryptor.
//! 4. Encryption: the encryptor gets the parameters from the key manager, and checks that they name its authority.
//! 5. Decryption: a new function enclave loads the circuit, and reports its hash and a fresh public key. The decryption
//!    enclave verifies the report and the function key, and answers with the encrypted key in a report of its own.
//!
//! The function enclave's measurement includes its heap, which follows the circuit and not the batch.
#![no_std]
#![deny(unsafe_code)]

extern crate alloc;

pub mod encryption;
pub mod envelope;
pub mod handover;
mod local;
mod parameters;
#[allow(unsafe_code)]
mod sdk;

use enclave_service::Refusal;

pub use local::{Local, Measurement, ReportData, seal_keys, unseal_keys};
pub use parameters::{FunctionIdentity, Parameters, Signature};
pub use sdk::Sdk;

/// A private X25519 key, or the seed of an Ed25519 key.
pub type Secret = [u8; 32];

/// For bytes that do not have the layout of any request.
pub const MALFORMED: Refusal = Refusal("the request is malformed");
/// For a request that the enclave's state does not allow.
pub const OUT_OF_TURN: Refusal = Refusal("the request is unknown, or out of turn");

/// Refuses for `reason` unless `holds`, which must be public.
pub fn require(holds: bool, reason: &'static str) -> Result<(), Refusal> {
    holds.then_some(()).ok_or(Refusal(reason))
}

/// Takes `N` bytes from the front of a request.
pub fn take<'a, const N: usize>(bytes: &mut &'a [u8]) -> Result<&'a [u8; N], Refusal> {
    let (first, rest) = bytes.split_first_chunk().ok_or(MALFORMED)?;
    *bytes = rest;
    Ok(first)
}

/// The rest of a request, which must be `N` bytes.
pub fn exactly<const N: usize>(bytes: &[u8]) -> Result<&[u8; N], Refusal> {
    bytes.try_into().map_err(|_| MALFORMED)
}
