//! Public-key encryption of a bit string: hashed ElGamal on X25519.
//!
//! A ciphertext is a fresh public key, the packed bits under an [`Envelope`], and its tag. It is bound to a context,
//! and to its number of bits.

use alloc::vec::Vec;

use curve25519_dalek::MontgomeryPoint;
use enclave_platform::PublicKey;
use enclave_service::secrecy;

use crate::{
    Secret,
    envelope::{Envelope, TAG_BYTES},
};

/// What a ciphertext is for. It opens under no other, and it must determine the recipient's public key.
pub type Context = [u8; 32];

/// The size of a ciphertext of `bits` bits.
pub const fn ciphertext_bytes(bits: usize) -> usize {
    size_of::<PublicKey>() + bits.div_ceil(8) + TAG_BYTES
}

/// The public key of a private one, which it publishes.
pub fn public_key(secret: &Secret) -> PublicKey {
    secrecy::published(MontgomeryPoint::mul_base_clamped(*secret).to_bytes())
}

fn envelope(
    secret: &Secret,
    other: &PublicKey,
    fresh: &PublicKey,
    context: &Context,
    bits: usize,
) -> Envelope {
    let shared = MontgomeryPoint(*other).mul_clamped(*secret);
    // Several strings name one point, so the key depends on the string, and no altered one is accepted.
    Envelope::new(shared.as_bytes(), &[b"bench2pc iron 1", context, fresh, &(bits as u64).to_le_bytes()])
}

/// Appends a ciphertext of the `bits` bits in `packed` to `out`, and publishes it. `randomness` serves once.
pub fn encrypt(
    recipient: &PublicKey,
    context: &Context,
    randomness: &Secret,
    packed: &[u8],
    bits: usize,
    out: &mut Vec<u8>,
) {
    assert_eq!(packed.len(), bits.div_ceil(8), "the bits fill their bytes");
    let (fresh, start) = (public_key(randomness), out.len());
    out.reserve(ciphertext_bytes(bits));
    out.extend_from_slice(&fresh);
    out.extend_from_slice(packed);
    let tag = envelope(randomness, recipient, &fresh, context, bits).seal(&mut out[start + fresh.len()..]);
    out.extend_from_slice(&tag);
    secrecy::publish(&mut out[start..]);
}

/// Decrypts `bits` bits into `packed`, and returns whether the ciphertext is one of that many for this key and context.
///
/// The encryptor chooses the last byte's spare bits, so the caller must ignore them.
#[must_use]
pub fn decrypt(
    secret: &Secret,
    context: &Context,
    ciphertext: &[u8],
    bits: usize,
    packed: &mut [u8],
) -> bool {
    assert_eq!(packed.len(), bits.div_ceil(8), "the bits fill their bytes");
    let Some((fresh, rest)) = ciphertext.split_first_chunk() else { return false };
    let Some((sealed, tag)) = rest.split_last_chunk() else { return false };
    sealed.len() == packed.len() && envelope(secret, fresh, fresh, context, bits).open(sealed, tag, packed)
}
