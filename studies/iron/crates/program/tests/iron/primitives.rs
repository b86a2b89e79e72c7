//! The envelope against the libraries' own way of opening it.

use aes_gcm::{AeadInOut, Aes128Gcm, KeyInit};
use hkdf::Hkdf;
use iron_scheme::{encryption, envelope::Envelope};
use sha2::Sha256;

#[test]
fn an_envelope_is_aes_gcm_under_a_key_from_hkdf() {
    let mut key = [0; 16];
    Hkdf::<Sha256>::new(None, b"shared").expand(b"context", &mut key).unwrap();
    let envelope = || Envelope::new(b"shared", &[b"con", b"text"]);
    for length in [0, 1, 16, 17, 200] {
        let plain: Vec<u8> = (1..=length).collect();
        let (mut sealed, mut opened) = (plain.clone(), vec![0xff; plain.len()]);
        let mut tag = envelope().seal(&mut sealed);
        assert!(envelope().open(&sealed, &tag, &mut opened) && opened == plain);

        let (mut theirs, cipher) = (sealed.clone(), Aes128Gcm::new(&key.into()));
        cipher
            .decrypt_inout_detached(&[0; 12].into(), &[], theirs.as_mut_slice().into(), &tag.into())
            .unwrap();
        assert_eq!(theirs, plain);

        tag[15] ^= 1;
        assert!(!envelope().open(&sealed, &tag, &mut opened) && opened.iter().all(|&byte| byte == 0));
    }
}

#[test]
fn a_ciphertext_opens_with_its_own_key_context_and_width_alone() {
    let (secret, context, mut ciphertext) = ([1; 32], [2; 32], Vec::new());
    encryption::encrypt(&encryption::public_key(&secret), &context, &[3; 32], &[5, 1], 9, &mut ciphertext);
    let open = |secret, context, ciphertext: &[u8], bits| {
        let mut packed = [0; 2];
        encryption::decrypt(&secret, &context, ciphertext, bits, &mut packed).then_some(packed)
    };
    assert_eq!((ciphertext.len(), open(secret, context, &ciphertext, 9)), (50, Some([5, 1])));
    assert_eq!(open([4; 32], context, &ciphertext, 9), None);
    assert_eq!(open(secret, [4; 32], &ciphertext, 9), None);
    assert_eq!(open(secret, context, &ciphertext, 10), None);
    assert!((0..50).all(|length| open(secret, context, &ciphertext[..length], 9).is_none()));
}
