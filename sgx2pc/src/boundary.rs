//! What the host needs of an enclave, whichever mode implements it.

use std::{fmt, time::Duration};

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::evidence::Evidence;

/// Where the enclave's code runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Mode {
    /// In the host's process, with no isolation and mock evidence.
    Native,
    /// A signed enclave in Intel's simulator, with no isolation and mock evidence.
    SgxSim,
    /// Real SGX, with a DCAP quote.
    SgxHw,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("no mode is skipped").get_name())
    }
}

/// The host's side of what differs between the modes. What is left out is as in `native`.
pub trait Boundary: Send {
    /// The mode that is really running.
    fn mode(&self) -> Mode {
        Mode::Native
    }
    /// Passes a request in, and the reply out.
    fn call(&mut self, request: &[u8]) -> Result<Vec<u8>>;
    /// Whom the enclave must make its report out to.
    fn report_target(&mut self) -> Result<Vec<u8>> {
        Ok(Vec::new())
    }
    /// Turns that report into evidence for the parties.
    fn evidence(&mut self, report: &[u8]) -> Result<Evidence> {
        Ok(Evidence::Mock(*report.first_chunk().context("the report is too short")?))
    }
    /// What the enclave has cost so far.
    fn usage(&self) -> Usage;
}

/// What an enclave is and has cost. What does not apply to its mode is `None`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// How long it took to create.
    pub creation: Option<Duration>,
    /// Its measurement, once it has been asked for evidence.
    pub mrenclave: Option<[u8; 32]>,
    /// The size of its heap.
    pub heap_limit_bytes: Option<u64>,
    /// The peak of its live allocations.
    pub peak_heap_bytes: Option<u64>,
    /// Calls across the boundary: ECALLs, in the SGX modes.
    pub calls: u64,
    /// Bytes that those calls copied in and out.
    pub copied_bytes: u64,
}

impl Usage {
    pub(crate) fn count_call(&mut self, copied_bytes: usize) {
        self.calls += 1;
        self.copied_bytes += copied_bytes as u64;
    }
}
