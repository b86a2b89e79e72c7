//! Random oblivious transfer: 128 base OTs, extended to any number.

mod base;
mod extension;
mod transpose;

pub use extension::{BATCH, Receiver, Sender, batches, matrix_bytes};

/// The security parameter, which is also the number of base OTs.
const KAPPA: usize = 128;
