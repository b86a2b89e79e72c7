//! The symmetric half of hybrid encryption: AES-128-GCM under a key that HKDF-SHA256 derives for one message.

use aes_gcm::{AeadInOut, Aes128Gcm, KeyInit};
use enclave_service::secrecy;
use hkdf::Hkdf;
use sha2::Sha256;
use subtle::ConstantTimeEq;

/// What an envelope adds to its message.
pub const TAG_BYTES: usize = 16;

/// The key for one message. Its nonce is fixed, so sealing uses it up.
pub struct Envelope(Aes128Gcm);

impl Envelope {
    /// From a shared secret that is new for this message. The parts of `context` are joined.
    pub fn new(shared: &[u8], context: &[&[u8]]) -> Self {
        let mut key = [0; 16];
        Hkdf::<Sha256>::new(None, shared).expand_multi_info(context, &mut key).expect("HKDF gives 16 bytes");
        Self(Aes128Gcm::new(&key.into()))
    }

    /// Encrypts in place, and returns the tag.
    pub fn seal(self, message: &mut [u8]) -> [u8; TAG_BYTES] {
        self.encrypt(message)
    }

    /// Decrypts `sealed` into `message`, which has its length, and returns whether the tag is right. If it is not,
    /// `message` is zeroed. That verdict is all that it publishes.
    #[must_use]
    pub fn open(self, sealed: &[u8], tag: &[u8; TAG_BYTES], message: &mut [u8]) -> bool {
        // The library's decryption branches on its verdict, which the constant-time check cannot be told is public.
        // Counter mode is its own inverse, so encrypting twice gives back the ciphertext with the tag that it must have.
        message.copy_from_slice(sealed);
        self.encrypt(message);
        let right = secrecy::published(self.encrypt(message).ct_eq(tag).unwrap_u8()) == 1;
        if right {
            self.encrypt(message);
        } else {
            message.fill(0);
        }
        right
    }

    fn encrypt(&self, message: &mut [u8]) -> [u8; TAG_BYTES] {
        let tag = self.0.encrypt_inout_detached(&[0; 12].into(), &[], message.into());
        tag.expect("a message is shorter than 64 GiB").into()
    }
}
