//! Where a host keeps its enclave's sealed keys between runs.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Read, Write},
    os::unix::fs::OpenOptionsExt,
    path::PathBuf,
};

use anyhow::{Context, Result};

/// More than any sealed keys have, so the enclave refuses what is cut off here.
const MAX_FILE_BYTES: u64 = 4 << 10;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct SealedFile {
    /// The enclave's sealed keys. They are restored if the file exists, and written there if not.
    #[arg(long, value_name = "FILE")]
    sealed: PathBuf,
}

impl SealedFile {
    /// Gives the file's content to `restore`, unless there is no file. Then it checks that one can be written.
    pub fn restore<T>(&self, restore: impl FnOnce(&[u8]) -> Result<T>) -> Result<Option<T>> {
        let read = || {
            let (file, mut sealed) = (File::open(&self.sealed), Vec::new());
            if file.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
                self.create().context("cannot write it")?;
                fs::remove_file(&self.sealed)?;
                return Ok(None);
            }
            file?.take(MAX_FILE_BYTES).read_to_end(&mut sealed)?;
            restore(&sealed).map(Some)
        };
        read().with_context(|| self.sealed.display().to_string())
    }

    pub fn store(&self, sealed: &[u8]) -> Result<()> {
        self.create()
            .and_then(|mut file| file.write_all(sealed).and_then(|()| file.sync_all()))
            .with_context(|| format!("cannot write {}", self.sealed.display()))
    }

    /// It replaces no file. Without SGX hardware anyone can unseal it, so it is for its owner's eyes only.
    fn create(&self) -> io::Result<File> {
        File::options().write(true).create_new(true).mode(0o600).open(&self.sealed)
    }
}
