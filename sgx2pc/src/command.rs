//! What every program around an enclave shares: its exit statuses, a party's options, and the roles' reports.

use std::{path::PathBuf, process::ExitCode, time::Duration};

use anyhow::Result;
use hex::FromHex;
use runner_protocol::Report;

use crate::{
    Traffic,
    boundary::{Mode, Usage},
    dcap::{DcapPolicy, Tolerated},
    evidence::Policy,
};

/// Why a command ended early, which decides its exit status.
pub enum Failure {
    /// Status 2.
    BadInput(anyhow::Error),
    /// Status 1.
    Computation(anyhow::Error),
}

/// Prints a failure's cause, and returns the status to end with.
pub fn exit_status(program: &str, outcome: Result<(), Failure>) -> ExitCode {
    let (status, error) = match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Computation(error)) => (1, error),
        Err(Failure::BadInput(error)) => (2, error),
    };
    eprintln!("{program}: {error:#}");
    ExitCode::from(status)
}

/// The options with which a party says whom it trusts.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Trust {
    /// An enclave to trust, as `bench2pc enclave sgx-hw` prints it. Give it once for each.
    #[arg(long = "mrenclave", value_name = "HEX", requires = "collateral", value_parser = |text: &str| <[u8; 32]>::from_hex(text))]
    mrenclaves: Vec<[u8; 32]>,
    /// What Intel says about the host's platform, from `bench2pc collateral`.
    #[arg(long, value_name = "FILE", requires = "mrenclaves")]
    collateral: Option<PathBuf>,
    /// A weakness of that platform to accept. Give it once for each.
    #[arg(long, value_name = "WEAKNESS", requires = "collateral")]
    tolerate: Vec<Tolerated>,
    /// Accepts a host without SGX hardware, which can read the inputs.
    #[arg(long, conflicts_with = "collateral")]
    insecure_mock_evidence: bool,
}

impl Trust {
    /// Reads the collateral, if there is any.
    pub fn policy(&self) -> Result<Policy> {
        let dcap = |path| DcapPolicy::new(path, self.mrenclaves.clone(), self.tolerate.clone());
        let dcap = self.collateral.as_deref().map(dcap).transpose()?;
        Ok(Policy { insecure_mock_evidence: self.insecure_mock_evidence, dcap, time_s: None })
    }
}

/// Reports the bytes between `go` and the end.
pub fn count_traffic(report: &mut Report, before: Traffic, after: Traffic) {
    report.sent_bytes = Some(after.sent_bytes - before.sent_bytes);
    report.received_bytes = Some(after.received_bytes - before.received_bytes);
}

/// A time as the reports have it.
pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// Reports an enclave's mode and costs. `at_go` is its usage when the role said `ready`.
pub fn describe_enclave(report: &mut Report, mode: Mode, at_go: Usage, usage: Usage, evaluating: Duration) {
    report.metrics.extend([
        ("evaluate_ms", milliseconds(evaluating).into()),
        ("enclave_create_ms", usage.creation.map(milliseconds).into()),
        ("enclave_heap_bytes", usage.peak_heap_bytes.into()),
        ("ecalls", usage.calls.into()),
        ("ecall_bytes", usage.copied_bytes.into()),
        ("ecalls_after_go", (usage.calls - at_go.calls).into()),
        ("ecall_bytes_after_go", (usage.copied_bytes - at_go.copied_bytes).into()),
    ]);
    report.settings.extend([
        ("enclave_mode", mode.to_string().into()),
        ("enclave_heap_limit_bytes", usage.heap_limit_bytes.into()),
        ("mrenclave", usage.mrenclave.map(hex::encode).into()),
    ]);
}
