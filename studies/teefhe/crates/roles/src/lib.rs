//! All of TEEFHE (Wang et al., 2019) that is outside the enclave: the user, the compute nodes and the refresh service's
//! scheduler. Their BFV is the `fhe` crate's. `docs/teefhe.md` is its manual.
//!
//! The user generates the keys, attests each worker and gives it the secret key, and gives the nodes the evaluation
//! keys. After `go` the user encrypts and sends, the nodes compute with all their refreshes, and the user decrypts.
//! `load_ms` is the building of `fhe`'s tables.
#![forbid(unsafe_code)]

pub mod bridge;
pub mod evaluator;
pub mod node;
pub mod noise;
pub mod plan;
pub mod scheduler;
pub mod stopwatch;
pub mod user;
pub mod workload;
