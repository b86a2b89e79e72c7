//! Yao's garbled circuits, GMW and a mix of both with arithmetic sharing, which are semi-honest, and authenticated garbling, which stops a peer who cheats.
//! All have 128 bits. This is not ABY, though `yao` and `gmw` have its phase boundaries.
//!
//! Each protocol is an implementation of [`ProtocolParty`]. It talks through a [`Channel`], and takes its OTs from an
//! [`ot::Source`]. Depends on `circuit-form`, `circuitgen` and `runner-protocol`.
#![deny(unsafe_code)]

pub mod authenticated;
mod bit_string;
pub mod block;
mod channel;
mod cheating;
pub mod cipher;
pub mod gmw;
pub mod mixed;
pub mod ot;
mod party;
mod schedule;
pub mod yao;

pub use channel::{Channel, Transport};
pub use party::{Evaluation, Function, ProtocolParty};
pub use schedule::{Programmed, Schedule, Step};
