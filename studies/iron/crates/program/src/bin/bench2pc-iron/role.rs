//! What the roles of both schemes do alike under the runner protocol, so that both are timed alike.

use std::{path::PathBuf, time::Instant};

use anyhow::{Result, ensure};
use circuit_form::{MAX_BATCH, bits::Bits};
use runner_protocol::{Go, Report, timed};
use study_host::{Socket, milliseconds};

/// Runs `work`, and reports its time as the metric `name`.
pub fn step<T>(
    report: &mut Report,
    name: &'static str,
    work: impl FnOnce(&mut Report) -> Result<T>,
) -> Result<T> {
    let start = Instant::now();
    let value = work(report)?;
    report.metrics.insert(name, milliseconds(start.elapsed()).into());
    Ok(value)
}

fn count(report: &mut Report, sent_bytes: usize, received_bytes: usize) {
    (report.sent_bytes, report.received_bytes) = (Some(sent_bytes as u64), Some(received_bytes as u64));
}

/// For a role whose work is done before `go`.
pub fn stand_by(mut report: Report) -> Result<()> {
    count(&mut report, 0, 0);
    runner_protocol::ready()?.report(&report)
}

/// Where a decryptor meets the other roles, and how it is known to the authority.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct DecryptorOptions {
    /// The address and port to listen on for the encryptor.
    #[arg(long, value_name = "ADDRESS")]
    pub listen: String,
    /// The authority's address and port.
    #[arg(long, value_name = "ADDRESS")]
    pub authority: String,
    /// The decryptor's private key, from `sgx2pc keygen`.
    #[arg(long, value_name = "FILE")]
    pub key: PathBuf,
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Batch {
    /// The number of instances.
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_BATCH)))]
    batch: u32,
}

impl Batch {
    pub fn instances(&self) -> usize {
        self.batch as usize
    }

    /// After `go`, encrypts the instances of `bits` bits each, and sends them.
    pub fn encrypt(
        &self,
        bits: usize,
        decryptor: &mut Socket,
        mut report: Report,
        encrypt: impl FnOnce(&Bits) -> Result<Vec<u8>>,
    ) -> Result<()> {
        let go = runner_protocol::ready()?;
        let (input, wanted) = (Bits::of(go.input()), self.instances() * bits);
        let given = input.len();
        ensure!(given == wanted, "the encryptor must give {wanted} input bits, but gave {given}");
        go.wait()?;
        let (ciphertexts, span) = timed(|| {
            let ciphertexts = step(&mut report, "encrypt_ms", |_| encrypt(&input))?;
            decryptor.write(&ciphertexts).map(|()| ciphertexts)
        })?;
        report.total_ns = Some(span);
        count(&mut report, ciphertexts.len(), 0);
        go.report(&report)
    }

    /// After `go`, receives a tuple of `tuple_bytes` for each instance, and then decrypts them. The caller reports.
    pub fn decrypt<T>(
        &self,
        tuple_bytes: usize,
        encryptor: &mut Socket,
        report: &mut Report,
        decrypt: impl FnOnce(&[u8], &mut Report) -> Result<(String, T)>,
    ) -> Result<(Go, T)> {
        let (go, size) = (runner_protocol::ready()?, self.instances() * tuple_bytes);
        go.wait()?;
        let ((output, kept), span) = timed(|| {
            let mut tuples = vec![0; size];
            encryptor.read(&mut tuples)?;
            step(report, "decrypt_ms", |report| decrypt(&tuples, report))
        })?;
        (report.output, report.total_ns) = (Some(output.parse::<Bits>()?.iter().collect()), Some(span));
        report.metrics.insert("tuple_bytes", tuple_bytes.into());
        count(report, 0, size);
        Ok((go, kept))
    }
}
