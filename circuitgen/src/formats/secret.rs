//! The text of a file that may be secret: bounded in size, never moved in memory, and wiped on drop.

use std::{fs::File, io::Read, path::Path};

use zeroize::Zeroize;

use super::{
    ReadError,
    lines::{BYTE_ORDER_MARK, NOT_TEXT, is_comment},
};

/// A whole input, programming or key file.
pub struct SecretText(Vec<u8>);

impl SecretText {
    /// Refuses a file of more than `limit_kib` KiB, and a device or pipe once it has given that much.
    pub fn read(path: &Path, limit_kib: usize) -> Result<Self, ReadError> {
        let limit = limit_kib << 10;
        let failed = |cause: String| ReadError { path: path.into(), line: None, cause };
        let too_large = || {
            let (count, unit) = if limit_kib < 1024 { (limit_kib, "KiB") } else { (limit_kib >> 10, "MiB") };
            failed(format!("the file is larger than the limit of {count} {unit}"))
        };
        let file = File::open(path).map_err(|error| failed(error.to_string()))?;
        let facts = file.metadata().map_err(|error| failed(error.to_string()))?;
        if facts.len() > limit as u64 && facts.is_file() {
            return Err(too_large());
        }
        // A buffer that grew would leave copies behind. Pages that are not filled cost nothing.
        let room = if facts.is_file() && facts.len() > 0 { facts.len() as usize } else { limit };
        let mut text = Self(Vec::with_capacity(room + 1));
        file.take(limit as u64 + 1).read_to_end(&mut text.0).map_err(|error| failed(error.to_string()))?;
        if text.0.len() > limit {
            return Err(too_large());
        }
        if memchr::memchr(0, &text.0).is_some() {
            return Err(failed(NOT_TEXT.into()));
        }
        Ok(text)
    }

    /// The lines that are neither blank nor comments, trimmed, each after its number.
    pub fn lines(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let text = self.0.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&self.0);
        let lines = text
            .split(|&byte| byte == b'\n')
            .flat_map(|line| line.strip_suffix(b"\r").unwrap_or(line).split(|&byte| byte == b'\r'));
        (1..).zip(lines.map(<[u8]>::trim_ascii)).filter(|(_, line)| !line.is_empty() && !is_comment(line))
    }
}

impl Drop for SecretText {
    fn drop(&mut self) {
        // As a slice, since wiping the vector would touch all of its spare pages.
        self.0.as_mut_slice().zeroize();
    }
}
