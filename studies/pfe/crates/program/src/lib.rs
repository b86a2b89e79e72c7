//! The untrusted side of private function evaluation with SGX: what each party and each host does.
//!
//! The command's roles put the runner protocol around these steps.
#![forbid(unsafe_code)]

pub mod data_owner;
pub mod direct;
pub mod evaluator;
pub mod function_owner;
pub mod garbling_host;
pub mod lowering;

use anyhow::{Result, ensure};
use pfe_protocol::Terms;
use sgx2pc::enclave::BASE_HEAP_BYTES;
use study_host::Server;

/// The heap that either enclave needs beside the function.
fn base_heap_bytes(terms: &Terms) -> u64 {
    // A byte for each input bit covers its copies. A reply holds the output once for each data owner, and may be
    // moved as it grows.
    let parties = terms.data_owners.len() as u64 + 1;
    BASE_HEAP_BYTES + u64::from(terms.inputs()) + parties * (u64::from(terms.outputs) / 2 + (8 << 10))
}

/// Serves until the enclave tells its host something, which must be `expected`.
fn serve_until_told(server: &mut Server, expected: &[u8]) -> Result<()> {
    ensure!(server.told()? == expected, "the enclave is out of step with its host");
    Ok(())
}
