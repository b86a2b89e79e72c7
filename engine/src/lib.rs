//! Yao's garbled circuits and GMW: semi-honest, at 128 bits, with ABY's phase boundaries. This is not ABY.
//!
//! Each protocol has three steps, and each step's type leads to the next: `connect` (base OTs, once per
//! connection), `setup` (all that needs no input) and `online`. Both are generic in their [`Transport`] and
//! [`ot::Source`], and Yao's also in its [`yao::Scheme`]. Depends on `circuit-form`, `circuitgen` and `runner-protocol`.
#![deny(unsafe_code)]

mod backend;
mod block;
mod channel;
mod cipher;
mod engine;
pub mod gmw;
pub mod ot;
mod schedule;
pub mod yao;

pub use backend::{Backend, Seat, TableSchedule};
pub use channel::{Channel, Socket, Transport};
pub use cipher::aes_instructions;
pub use engine::{Engine, Protocol};
pub use schedule::Schedule;

/// What Yao's protocol is made of, for circuits that are too large for a [`Schedule`].
pub mod parts {
    pub use crate::{
        block::{Block, ZERO, bit, low_bit, mask, number},
        cipher::Prg,
        ot::{Receiver, Sender, batches},
        schedule::Step,
        yao::{BATCH, HalfGates},
    };
}
