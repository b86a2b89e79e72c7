//! A party's keys on disk: one line with a label and 64 hex digits.

use std::{
    fs::File,
    io::Write,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use circuitgen::formats::SecretText;
use enclave_platform::{KeyPair, PublicKey};
use zeroize::Zeroizing;

const PRIVATE: &str = "sgx2pc-private-key-1";
const PUBLIC: &str = "sgx2pc-public-key-1";
const MAX_FILE_KIB: usize = 4;

/// Writes a new private key to `path`, for its owner's eyes only, and the public key to `path` plus `.pub`,
/// whose path it returns. It replaces no file.
pub fn generate(path: &Path) -> Result<PathBuf> {
    let mut public_path = path.as_os_str().to_owned();
    public_path.push(".pub");
    let public_path = PathBuf::from(public_path);
    for path in [path, &public_path] {
        ensure!(!path.exists(), "{} exists already, and a key is never replaced", path.display());
    }
    let keys = KeyPair::generate(crate::os_random)?;
    write(path, PRIVATE, keys.private(), 0o600)?;
    write(&public_path, PUBLIC, &keys.public(), 0o644)?;
    Ok(public_path)
}

/// Reads a party's own keys.
pub fn read_private(path: &Path) -> Result<KeyPair> {
    Ok(KeyPair::from_private(&*read(path, PRIVATE)?))
}

/// Reads a peer's public key.
pub fn read_public(path: &Path) -> Result<PublicKey> {
    Ok(*read(path, PUBLIC)?)
}

fn write(path: &Path, label: &str, key: &[u8; 32], mode: u32) -> Result<()> {
    let digits = Zeroizing::new(hex::encode(key));
    let file = File::options().write(true).create_new(true).mode(mode).open(path);
    file.and_then(|mut file| writeln!(file, "{label} {}", *digits))
        .with_context(|| format!("cannot write {}", path.display()))
}

fn read(path: &Path, label: &str) -> Result<Zeroizing<[u8; 32]>> {
    let text = SecretText::read(path, MAX_FILE_KIB)?;
    let fields = text.lines().flat_map(|(_, line)| line.split(u8::is_ascii_whitespace));
    let other = if label == PRIVATE { PUBLIC } else { PRIVATE };
    let mut key = Zeroizing::new([0; 32]);
    match fields.filter(|field| !field.is_empty()).collect::<Vec<_>>()[..] {
        [found, digits] if found == label.as_bytes() && hex::decode_to_slice(digits, &mut *key).is_ok() => {
            Ok(key)
        }
        [found, _] if found == other.as_bytes() => bail!("{} holds a {other}, not a {label}", path.display()),
        _ => bail!("{} is not a key file: expected `{label}` and 64 hex digits", path.display()),
    }
}
