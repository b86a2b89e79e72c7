//! FE.Encrypt, which needs the parameters and no enclave.

use anyhow::Result;
use circuit_form::bits::Bits;
use iron_scheme::{Parameters, encryption};

use crate::random;

/// A ciphertext for each message, one after the other.
pub fn encrypt(parameters: &Parameters, messages: impl IntoIterator<Item = Bits>) -> Result<Vec<u8>> {
    let (key, context, mut ciphertexts) = (&parameters.encryption_key, parameters.context(), Vec::new());
    for message in messages {
        encryption::encrypt(key, &context, &random()?, message.packed(), message.len(), &mut ciphertexts);
    }
    Ok(ciphertexts)
}
