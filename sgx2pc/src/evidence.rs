//! The evidence that a host shows for its enclave, and what a party makes of it.

use std::time::SystemTime;

use anyhow::{Context, Result, bail};

use crate::dcap::DcapPolicy;

const MOCK: u8 = 0;
const DCAP: u8 = 1;

/// An enclave's claim to a channel key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// Report data that nothing vouches for. Anyone can make it.
    Mock([u8; 64]),
    /// A quote from SGX hardware.
    Dcap(Vec<u8>),
}

impl Evidence {
    /// The first record that a host sends.
    pub fn encode(&self) -> Vec<u8> {
        match self {
            Evidence::Mock(data) => [&[MOCK][..], data].concat(),
            Evidence::Dcap(quote) => [&[DCAP][..], quote].concat(),
        }
    }

    /// Reads that record.
    pub fn decode(record: &[u8]) -> Result<Self> {
        match record {
            [MOCK, data @ ..] if data.len() == 64 => Ok(Evidence::Mock(data.try_into()?)),
            [DCAP, quote @ ..] => Ok(Evidence::Dcap(quote.to_vec())),
            _ => bail!("the host sent evidence of an unknown kind: is it an sgx2pc host?"),
        }
    }
}

/// Which evidence a party accepts. The default accepts none.
#[derive(Default)]
pub struct Policy {
    /// Accept evidence that proves nothing, so that the host can read the inputs.
    pub insecure_mock_evidence: bool,
    /// Accept quotes that meet this.
    pub dcap: Option<DcapPolicy>,
    /// Judge quotes as of this Unix time, and not as of now.
    pub time_s: Option<u64>,
}

impl Policy {
    /// The policy for benchmarks and tests on machines without SGX.
    pub fn insecure() -> Self {
        Self { insecure_mock_evidence: true, ..Self::default() }
    }

    /// Returns the report data of evidence that this policy accepts.
    pub fn verify(&self, evidence: &Evidence) -> Result<[u8; 64]> {
        match evidence {
            Evidence::Mock(data) if self.insecure_mock_evidence => Ok(*data),
            Evidence::Mock(_) => bail!(
                "the host has only mock evidence, so it could read the inputs; \
                 --insecure-mock-evidence accepts that, for tests and benchmarks"
            ),
            Evidence::Dcap(quote) => {
                let policy = self
                    .dcap
                    .as_ref()
                    .context("the host sent a quote: verify it with --mrenclave and --collateral")?;
                policy.verify(quote, self.time_s.unwrap_or(SystemTime::UNIX_EPOCH.elapsed()?.as_secs()))
            }
        }
    }
}
