//! What the three enclaves of Iron (Fisch et al., 2017) and its parties agree on: the public parameters, encryption,
//! function keys, and how the decryption key passes from one enclave to the next.
//!
//! It runs inside the enclaves, so it is `no_std`. Their allocator wipes freed blocks, and each call wipes the stack.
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
