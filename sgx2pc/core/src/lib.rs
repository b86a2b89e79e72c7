//! The enclave's code: it evaluates a circuit or a program on two parties' inputs if both agree to the same terms.
//!
//! It is a `no_std` state machine that the host drives through [`boundary`], and that the parties talk to in
//! [`messages`]. It trusts neither. It depends on the crates in `common/` alone.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

pub mod boundary;
mod connections;
mod enclave;
pub mod evaluator;
mod ledger;
mod loaded;
pub mod messages;

pub use enclave::Enclave;
