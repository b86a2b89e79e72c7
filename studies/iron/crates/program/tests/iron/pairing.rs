//! The baseline is an IBE: only the authority's key for a ciphertext's tag opens it.

use bench2pc_iron::pairing::{EncryptionKey, IdentityKey, MasterKey};

use crate::rig::flipped;

#[test]
fn only_the_key_for_its_tag_opens_a_ciphertext() {
    let ((master, public), (other, _)) = (MasterKey::generate().unwrap(), MasterKey::generate().unwrap());
    let encrypt = || EncryptionKey::decode(&public).unwrap().encrypt(b"bob", *b"gold").unwrap();
    let (ciphertext, bobs) = (encrypt(), IdentityKey::prepare(*b"bob", &master.extract(b"bob")).unwrap());
    assert_eq!((ciphertext.len(), bobs.decrypt(&ciphertext)), (68, Some(*b"gold")));
    assert_ne!(ciphertext, encrypt());
    // Knowing the tag does not help without its key.
    for key in [master.extract(b"eve"), other.extract(b"bob")] {
        assert_eq!(IdentityKey::prepare(*b"bob", &key).unwrap().decrypt(&ciphertext), None);
    }
    for index in 0..ciphertext.len() {
        assert_eq!(bobs.decrypt(&flipped(&ciphertext, index, 5).try_into().unwrap()), None);
    }
}

#[test]
fn keys_outside_their_groups_are_refused() {
    let mut infinity = [0; 96];
    infinity[0] = 0xc0;
    for bytes in [infinity, [0xff; 96]] {
        assert!(IdentityKey::prepare(*b"bob", &bytes).is_err());
        assert!(EncryptionKey::decode(bytes.first_chunk().unwrap()).is_err());
    }
}
