//! Random oblivious transfer: what the protocols need of it, IKNP, which extends 128 base OTs to any number, and
//! Ferret, which extends IKNP's with almost no traffic.

mod base;
mod extension;
mod ferret;
mod source;
mod transpose;

pub use extension::{Iknp, Receiver, Sender, batches};
pub use ferret::Ferret;
pub use source::{Batch, End, Source};

/// The security parameter, which is also the number of base OTs.
const KAPPA: usize = 128;
