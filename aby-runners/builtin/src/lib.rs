//! Yao's garbled circuits and GMW: semi-honest, at 128 bits, with ABY's phase boundaries. This is not ABY.
//!
//! Each protocol has three steps, and each step's type leads to the next: `connect` (base OTs, once per
//! connection), `setup` (all that needs no input) and `online`. Depends on `circuit-form` and `circuitgen`.
#![deny(unsafe_code)]

mod block;
mod channel;
mod cipher;
pub mod gmw;
mod ot;
mod schedule;
pub mod yao;

pub use channel::Channel;
pub use cipher::aes_instructions;
pub use schedule::Schedule;

/// What Yao's protocol is made of, for circuits that are too large for a [`Schedule`].
pub mod parts {
    pub use crate::{
        block::{Block, ZERO, bit, low_bit, mask, number},
        cipher::Prg,
        ot::{Receiver, Sender, batches},
        schedule::Step,
        yao::half_gates::{BATCH, HalfGates},
    };
}
