//! Alice and Bob in Choi et al.'s hybrid (AsiaCCS 2019). Alice is party 0: she hosts the enclave and garbles.
//!
//! [`protocol`] evaluates any partitioned function, with [`odd`] rounds in the enclave and even ones as [`garbled`]
//! circuits. [`workloads`] has the study's circuits and partitions. Semi-honest, and unaudited.
#![forbid(unsafe_code)]

pub mod garbled;
pub mod odd;
pub mod protocol;
pub mod workloads;
