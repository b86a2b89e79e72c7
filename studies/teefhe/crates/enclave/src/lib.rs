//! TEEFHE's enclave (Wang et al., 2019, section 3.2). It holds a user's BFV key, and refreshes a ciphertext by
//! decrypting it and encrypting it again.
//!
//! No branch or address depends on a secret. The crate never divides, not even public numbers, so the compiled code can
//! be searched for divisions, whose time Valgrind does not see.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod key;
mod modulus;
mod ntt;
mod parameters;
mod sampling;
mod service;
pub mod wire;

use alloc::vec::Vec;

use enclave_service::{Refusal, Served};

pub use key::{Entropy, Key};
pub use parameters::{Parameters, Prime, RINGS, VARIANCE, max_modulus_bits};
pub use service::{ADMIT, REFRESH, Refresher};

/// What the image is built from.
pub type Enclave<P> = Served<Refresher, P>;

fn require(holds: bool, otherwise: &'static str) -> Result<(), Refusal> {
    holds.then_some(()).ok_or(Refusal(otherwise))
}

/// A full heap is a refusal, and not the enclave's end.
fn zeros<T: Clone + Default>(count: usize) -> Result<Vec<T>, Refusal> {
    let mut values = Vec::new();
    values.try_reserve_exact(count)?;
    values.resize(count, T::default());
    Ok(values)
}
