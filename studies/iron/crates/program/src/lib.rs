//! The untrusted side of Iron: its hosts and parties. [`pairing`] is the baseline that it is measured against.
//!
//! The command's roles put the runner protocol around these steps.
#![deny(unsafe_code)]

pub mod client;
pub mod encryptor;
pub mod images;
pub mod mock;
pub mod node;
#[allow(unsafe_code)]
pub mod pairing;

use anyhow::Result;

/// Secret random bytes.
pub fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    study_host::os_random(&mut bytes)?;
    Ok(bytes)
}
