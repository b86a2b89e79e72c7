//! The garbling scheme on its own, and both protocols over loopback.
//!
//! The enclaves are native, unless `PFE_TEST_IMAGES` names a folder of `sgx-sim` images, or `PFE_TEST_MEMCHECK` one of
//! programs for the constant-time check.

mod protocols;
mod scheme;
mod support;
