//! Verifies DCAP quotes offline, with `dcap-qvl`, against Intel's root certificate.

use std::{fs, path::Path, time::Duration};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use dcap_qvl::{
    PckCertFlag, Policy, QuoteClaims, QuoteCollateralV3, QuotePolicy, TcbStatus, intel,
    quote::{EnclaveReport, Quote},
    verify::QuoteVerifier,
};

/// The DEBUG flag in the first byte of an enclave's attributes.
const DEBUG: u8 = 0x02;

/// A weakness of the host's platform that a party is prepared to accept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Tolerated {
    /// The TCB status SWHardeningNeeded. This enclave has no such hardening, against load value injection for one.
    SwHardeningNeeded,
    /// The TCB status ConfigurationNeeded.
    ConfigurationNeeded,
    /// The TCB status ConfigurationAndSWHardeningNeeded.
    ConfigurationAndSwHardeningNeeded,
    /// Simultaneous multithreading is on.
    Smt,
    /// Processor packages can be added to the platform.
    DynamicPlatform,
    /// Intel's registration service keeps the platform's keys.
    CachedKeys,
    /// The firmware or the quoting enclave lacks Intel's security updates, so known attacks may read the inputs.
    /// It is for benchmarks alone.
    OutOfDate,
}

/// All that must be tolerated for a platform to pass.
fn weaknesses(claims: &QuoteClaims) -> Vec<Tolerated> {
    let mut found = match claims.tcb.status {
        TcbStatus::SWHardeningNeeded => vec![Tolerated::SwHardeningNeeded],
        TcbStatus::ConfigurationNeeded => vec![Tolerated::ConfigurationNeeded],
        TcbStatus::ConfigurationAndSWHardeningNeeded => vec![Tolerated::ConfigurationAndSwHardeningNeeded],
        TcbStatus::OutOfDate => vec![Tolerated::OutOfDate],
        TcbStatus::OutOfDateConfigurationNeeded => vec![Tolerated::OutOfDate, Tolerated::ConfigurationNeeded],
        _ => vec![],
    };
    let pck = &claims.platform.pck;
    let flags = [
        (pck.smt_enabled, Tolerated::Smt),
        (pck.dynamic_platform, Tolerated::DynamicPlatform),
        (pck.cached_keys, Tolerated::CachedKeys),
    ];
    found.extend(
        flags.into_iter().filter_map(|(flag, weakness)| (flag == PckCertFlag::True).then_some(weakness)),
    );
    found
}

/// What a quote must show.
pub struct DcapPolicy {
    collateral: QuoteCollateralV3,
    mrenclaves: Vec<[u8; 32]>,
    tolerated: Vec<Tolerated>,
}

impl DcapPolicy {
    /// Accepts the enclaves `mrenclaves` on a platform that is up to date, but for what is `tolerated`.
    /// `collateral` is the file that `bench2pc collateral` writes.
    pub fn new(collateral: &Path, mrenclaves: Vec<[u8; 32]>, tolerated: Vec<Tolerated>) -> Result<Self> {
        let text = fs::read(collateral).with_context(|| format!("cannot read {}", collateral.display()))?;
        let parsed = serde_json::from_slice(&text)
            .with_context(|| format!("{} is not DCAP collateral", collateral.display()))?;
        Ok(Self { collateral: parsed, mrenclaves, tolerated })
    }

    /// Returns the report data of a quote that this policy accepts at the Unix time `now_s`.
    pub fn verify(&self, quote: &[u8], now_s: u64) -> Result<[u8; 64]> {
        let claims = self.claims(quote, now_s)?;
        self.appraise(&claims, now_s).context("the host's quote is refused")?;
        admit(claims.report.as_sgx().context("the quote is not from an SGX enclave")?, &self.mrenclaves)
    }

    /// What a quote says, once its signatures have been verified. Nothing has been judged yet.
    pub fn claims(&self, quote: &[u8], now_s: u64) -> Result<QuoteClaims> {
        let (verifier, any) = (QuoteVerifier::new_prod(), QuotePolicy::claims_only(now_s));
        verifier
            .verify_with_policy(quote, self.collateral.clone(), now_s, &any)
            .context("the host's quote is refused")
    }

    /// Judges the platform in verified claims. A refusal names every option that is missing.
    pub fn appraise(&self, claims: &QuoteClaims, now_s: u64) -> Result<()> {
        let missing = weaknesses(claims).into_iter().filter(|weakness| !self.tolerated.contains(weakness));
        let names = missing.filter_map(|weakness| weakness.to_possible_value());
        let options: String = names.map(|name| format!(" --tolerate {}", name.get_name())).collect();
        let status = claims.tcb.status;
        ensure!(
            options.is_empty(),
            "the platform's TCB status is {status:?}, and accepting the platform takes{options}"
        );
        let tcb =
            self.tolerated.iter().fold(QuotePolicy::strict(now_s), |policy, tolerated| match tolerated {
                Tolerated::SwHardeningNeeded => policy.allow_status(TcbStatus::SWHardeningNeeded),
                Tolerated::ConfigurationNeeded => policy.allow_status(TcbStatus::ConfigurationNeeded),
                Tolerated::ConfigurationAndSwHardeningNeeded => {
                    policy.allow_status(TcbStatus::ConfigurationAndSWHardeningNeeded)
                }
                Tolerated::Smt => policy.allow_smt(true),
                Tolerated::DynamicPlatform => policy.allow_dynamic_platform(true),
                Tolerated::CachedKeys => policy.allow_cached_keys(true),
                Tolerated::OutOfDate => policy
                    .allow_status(TcbStatus::OutOfDate)
                    .allow_status(TcbStatus::OutOfDateConfigurationNeeded)
                    .platform_grace_period(Duration::MAX)
                    .qe_grace_period(Duration::MAX),
            });
        tcb.validate(claims)
    }
}

/// Checks the enclave in a report whose signatures have been verified.
fn admit(report: &EnclaveReport, mrenclaves: &[[u8; 32]]) -> Result<[u8; 64]> {
    // `dcap-qvl` refuses these too, but only by default.
    ensure!(report.attributes[0] & DEBUG == 0, "the host runs a debug enclave, whose memory it can read");
    let measured = hex::encode(report.mr_enclave);
    ensure!(
        mrenclaves.contains(&report.mr_enclave),
        "the host runs the enclave {measured}, which is not pinned"
    );
    Ok(report.report_data)
}

/// What a quote claims, **unverified**: its MRENCLAVE, and the FMSPC and CA by which its collateral is looked up.
pub fn describe(quote: &[u8]) -> Result<serde_json::Value> {
    let quote = Quote::parse(quote).context("not a DCAP quote")?;
    let report = quote.report.as_sgx().context("the quote is not from an SGX enclave")?;
    let no_certificate = "the quote has no PCK certificate: was Intel's quote provider library installed?";
    Ok(serde_json::json!({
        "mrenclave": hex::encode(report.mr_enclave),
        "fmspc": hex::encode_upper(intel::quote_fmspc(&quote).context(no_certificate)?),
        "ca": intel::quote_ca(&quote).context(no_certificate)?.as_id_str(),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_debug_enclave_is_refused_even_if_pinned() {
        let mut report = EnclaveReport {
            cpu_svn: [0; 16],
            misc_select: 0,
            reserved1: [0; 28],
            attributes: [0; 16],
            mr_enclave: [1; 32],
            reserved2: [0; 32],
            mr_signer: [0; 32],
            reserved3: [0; 96],
            isv_prod_id: 0,
            isv_svn: 0,
            reserved4: [0; 60],
            report_data: [2; 64],
        };
        assert_eq!(admit(&report, &[[1; 32]]).unwrap(), [2; 64]);
        report.attributes[0] = DEBUG;
        assert!(admit(&report, &[[1; 32]]).unwrap_err().to_string().contains("debug enclave"));
    }
}
