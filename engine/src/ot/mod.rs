//! Oblivious transfer. A [`Source`] makes correlated OTs: SoftSpoken extends 128 base OTs to any number, and Ferret
//! extends SoftSpoken's with almost no traffic. [`Random`] hashes those of any source into random OTs.

mod base;
mod challenge;
mod extension;
mod ferret;
mod random;
mod source;
mod supply;

pub use extension::{Iknp, SoftSpoken};
pub use ferret::{Ferret, MaliciousFerret, Silent};
pub use random::{Batch, Random};
pub use source::{Correlated, End, Refills, Source};
pub(crate) use supply::{MOST_TAKEN, Supply};

/// The security parameter, which is also the number of base OTs.
const KAPPA: usize = 128;
