//! One program for all tests, so that they are linked once.

mod pairing;
mod primitives;
mod protocol;
mod rig;
