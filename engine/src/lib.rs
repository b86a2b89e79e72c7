//! Yao's garbled circuits and GMW: semi-honest, at 128 bits, with ABY's phase boundaries. This is not ABY.
//!
//! Each protocol is an implementation of [`ProtocolParty`]. It talks through a [`Channel`], and takes its OTs from an
//! [`ot::Source`]. Depends on `circuit-form`, `circuitgen` and `runner-protocol`.
#![deny(unsafe_code)]

pub mod block;
mod channel;
pub mod cipher;
pub mod gmw;
pub mod ot;
mod party;
mod schedule;
pub mod yao;

pub use channel::{Channel, Transport};
pub use party::{Evaluation, ProtocolParty};
pub use schedule::{Programmed, Schedule, Step};
