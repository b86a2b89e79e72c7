//! The baseline: Boneh and Franklin's identity-based encryption on BLS12-381, with `blst`.
//!
//! It encapsulates a key for the same [`Envelope`] that Iron uses. A ciphertext does not name its tag, so as with Iron
//! a key's holder learns only whether it is its own. Ciphertexts are in the smaller group, G1, and identities in G2, so
//! that a key's part of the Miller loop is computed once.
//!
//! Each decryption is then a subgroup check and one pairing. It cannot tell an altered ciphertext from one for another
//! tag.

use anyhow::{Result, anyhow};
use blst::{
    BLST_ERROR, blst_fp6, blst_fp12, blst_p1, blst_p1_affine, blst_p2, blst_p2_affine,
    min_pk::{PublicKey, SecretKey, Signature},
};
use iron_scheme::envelope::{Envelope, TAG_BYTES};

use crate::random;

/// An identity.
pub type Tag = [u8; 3];
/// A message.
pub type Payload = [u8; 4];

/// The size of the master public key, which is a point of G1.
pub const PUBLIC_KEY_BYTES: usize = 48;
/// The size of an identity's key, which is a point of G2.
pub const IDENTITY_KEY_BYTES: usize = 96;
/// A point of G1, and the payload in its envelope.
pub const CIPHERTEXT_BYTES: usize = PUBLIC_KEY_BYTES + size_of::<Payload>() + TAG_BYTES;

/// For hashing a tag to G2, by RFC 9380.
const DOMAIN: &[u8] = b"BENCH2PC-IBE-V01-CS01-with-BLS12381G2_XMD:SHA-256_SSWU_RO_";
const SCALAR_BITS: usize = 255;
/// What `blst_precompute_lines` writes.
const LINES: usize = 68;

fn bad(what: &'static str) -> impl Fn(BLST_ERROR) -> anyhow::Error {
    move |error| anyhow!("{what} is no point of its group ({error:?})")
}

fn scalar() -> Result<SecretKey> {
    Ok(SecretKey::key_gen(&random::<32>()?, &[]).expect("32 bytes are enough"))
}

fn envelope(miller_loop: &blst_fp12, fresh: &[u8], tag: &Tag) -> Envelope {
    Envelope::new(&miller_loop.final_exp().to_bendian(), &[b"bench2pc pairing ibe 1", fresh, tag])
}

/// The authority's secret, s.
pub struct MasterKey(SecretKey);

impl MasterKey {
    /// Setup, which also gives the master public key, sP.
    pub fn generate() -> Result<(Self, [u8; PUBLIC_KEY_BYTES])> {
        let secret = scalar()?;
        let public = secret.sk_to_pk().compress();
        Ok((Self(secret), public))
    }

    /// An identity's key, sH(tag), which is a BLS signature on the tag.
    pub fn extract(&self, tag: &Tag) -> [u8; IDENTITY_KEY_BYTES] {
        self.0.sign(tag, DOMAIN, &[]).compress()
    }
}

/// The master public key.
pub struct EncryptionKey(blst_p1);

impl EncryptionKey {
    /// Checks it.
    pub fn decode(bytes: &[u8; PUBLIC_KEY_BYTES]) -> Result<Self> {
        let affine = PublicKey::key_validate(bytes).map_err(bad("the master public key"))?.into();
        let mut point = blst_p1::default();
        // SAFETY: both are references to one point each.
        unsafe { blst::blst_p1_from_affine(&mut point, &affine) };
        Ok(Self(point))
    }

    /// rP, and the payload under e(rsP, H(tag)).
    pub fn encrypt(&self, tag: &Tag, mut payload: Payload) -> Result<[u8; CIPHERTEXT_BYTES]> {
        let r = scalar()?;
        let (fresh, mut digits) = (r.sk_to_pk().compress(), r.to_bytes());
        digits.reverse();
        let (mut product, mut hashed) = (blst_p1::default(), blst_p2::default());
        let (mut p, mut q) = (blst_p1_affine::default(), blst_p2_affine::default());
        // SAFETY: the points are references, `digits` has 256 bits, and each string comes with its length.
        unsafe {
            blst::blst_p1_mult(&mut product, &self.0, digits.as_ptr(), SCALAR_BITS);
            blst::blst_p1_to_affine(&mut p, &product);
            let (domain, none) = (DOMAIN.as_ptr(), std::ptr::null());
            blst::blst_hash_to_g2(&mut hashed, tag.as_ptr(), tag.len(), domain, DOMAIN.len(), none, 0);
            blst::blst_p2_to_affine(&mut q, &hashed);
        }
        let seal = envelope(&blst_fp12::miller_loop(&q, &p), &fresh, tag).seal(&mut payload);
        Ok([&fresh[..], &payload, &seal].concat().try_into().expect("a ciphertext has its size"))
    }
}

/// An identity's key, prepared for many decryptions.
pub struct IdentityKey {
    tag: Tag,
    lines: Box<[blst_fp6; LINES]>,
}

impl IdentityKey {
    /// Checks that it is a point of G2, and computes its lines.
    pub fn prepare(tag: Tag, bytes: &[u8; IDENTITY_KEY_BYTES]) -> Result<Self> {
        let point = Signature::sig_validate(bytes, true).map_err(bad("the identity's key"))?.into();
        let mut lines = Box::new([blst_fp6::default(); LINES]);
        // SAFETY: `lines` has the room that blst.h asks for.
        unsafe { blst::blst_precompute_lines(lines.as_mut_ptr(), &point) };
        Ok(Self { tag, lines })
    }

    /// The payload, from e(rP, sH(tag)). There is none if the ciphertext is for another tag, or was altered.
    pub fn decrypt(&self, ciphertext: &[u8; CIPHERTEXT_BYTES]) -> Option<Payload> {
        let (fresh, rest) = ciphertext.split_at(PUBLIC_KEY_BYTES);
        let (sealed, seal) = rest.split_last_chunk()?;
        let point = PublicKey::key_validate(fresh).ok()?.into();
        let (mut miller_loop, mut payload) = (blst_fp12::default(), Payload::default());
        // SAFETY: `lines` is what `blst_precompute_lines` wrote, and the others are references.
        unsafe { blst::blst_miller_loop_lines(&mut miller_loop, self.lines.as_ptr(), &point) };
        envelope(&miller_loop, fresh, &self.tag).open(sealed, seal, &mut payload).then_some(payload)
    }
}
