//! The master public key, and what its signing key vouches for.

use alloc::vec::Vec;

use ed25519_dalek::VerifyingKey;
use enclave_platform::PublicKey;
use sha2::{Digest, Sha256};

use crate::{Measurement, encryption::Context};

/// An Ed25519 signature. A function key is one.
pub type Signature = [u8; 64];

/// The master public key. Ciphertexts, function keys and reports are all bound to the whole of it, so a host that
/// changes any part has another system, in which nothing of this one opens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameters {
    /// What anyone encrypts to.
    pub encryption_key: PublicKey,
    /// What function keys and the key manager's answers are verified with.
    pub verifying_key: [u8; 32],
    /// The channel key of the one party that gets function keys.
    pub authority: PublicKey,
    /// The enclave that holds the master keys.
    pub key_manager: Measurement,
    /// The one enclave to which it gives the decryption key. The authority has named it.
    pub decryption_enclave: Measurement,
}

impl Parameters {
    /// The size of the encoding.
    pub const BYTES: usize = 160;

    /// The fields in order.
    pub fn encode(&self) -> [u8; Self::BYTES] {
        let fields = [
            self.encryption_key,
            self.verifying_key,
            self.authority,
            self.key_manager,
            self.decryption_enclave,
        ];
        fields.as_flattened().try_into().expect("there are five fields of 32 bytes")
    }

    /// The reverse.
    pub fn decode(bytes: &[u8; Self::BYTES]) -> Self {
        let [encryption_key, verifying_key, authority, key_manager, decryption_enclave] =
            core::array::from_fn(|field| bytes.as_chunks().0[field]);
        Self { encryption_key, verifying_key, authority, key_manager, decryption_enclave }
    }

    /// The context of this system's ciphertexts.
    pub fn context(&self) -> Context {
        Sha256::new()
            .chain_update(b"bench2pc iron parameters 1")
            .chain_update(self.encode())
            .finalize()
            .into()
    }

    /// Whether the key manager has signed `statement`.
    pub fn verifies(&self, statement: &[u8], signature: &Signature) -> bool {
        VerifyingKey::from_bytes(&self.verifying_key)
            .is_ok_and(|key| key.verify_strict(statement, &signature.into()).is_ok())
    }
}

/// A function: a circuit, in the enclave that evaluates it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FunctionIdentity {
    /// The function enclave. Only its code makes the circuit's hash mean anything.
    pub enclave: Measurement,
    /// The hash of the canonical circuit.
    pub circuit: [u8; 32],
}

impl FunctionIdentity {
    /// What its function key is a signature on.
    pub fn statement(&self, parameters: &Parameters) -> Vec<u8> {
        [&b"bench2pc iron function key 1"[..], &parameters.context(), &self.enclave, &self.circuit].concat()
    }
}
