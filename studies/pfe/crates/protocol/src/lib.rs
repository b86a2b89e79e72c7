//! What both enclaves for private function evaluation share: the terms, who has joined, and the host's words.
//!
//! It runs inside those enclaves, so it is `no_std`. It depends on `enclave-service` and the crates in `common/`.
//!
//! The function owner writes the terms: an id, the technique, the numbers of gates and outputs, its own public key, and
//! each data owner's key and number of input bits. The data owners and a third-party host get the terms, and neither
//! the circuit nor its hash. An enclave serves one computation on them.
//!
//! Each party attests the enclave, proves its key, and names the terms by their hash. The enclave refuses a key that the
//! terms do not name, other terms, a second submission, and terms in which two parties have one key. So a data owner's
//! input meets only inputs from the keys that it named, and a function of those dimensions from the owner that it named.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod parties;
mod terms;

use alloc::vec::Vec;

use enclave_service::Refusal;

pub use parties::{FUNCTION_OWNER, Parties};
pub use terms::{DataOwner, MAX_DATA_OWNERS, Technique, Terms};

/// What either enclave tells its host once the data owners' outputs are on their way.
pub const DONE: &[u8] = b"done";

/// The answer to a step that the computation has not reached, or has left behind.
pub const OUT_OF_TURN: Refusal = Refusal("that step is out of turn, and an enclave serves one computation");

/// Refuses unless the condition holds, which must be public.
pub fn require(holds: bool, reason: &'static str) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(Refusal(reason)) }
}

/// A list of default values, or a refusal where an ordinary allocation would end the enclave.
pub fn zeros<T: Clone + Default>(length: usize) -> Result<Vec<T>, Refusal> {
    let mut values = Vec::new();
    values.try_reserve_exact(length)?;
    values.resize(length, T::default());
    Ok(values)
}
