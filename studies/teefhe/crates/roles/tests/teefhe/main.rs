//! One program for all tests of the study's crates, so that `fhe` is linked once.

mod agreement;
mod noise;
mod rig;
mod scheduler;
mod worker;
