//! Verification of a real quote: the sample in `dcap-qvl`'s package, which is read from where Cargo unpacked it.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
    thread,
    time::Duration,
};

use anyhow::Result;
use enclave_platform::{KeyPair, channel::ChannelError};
use sgx2pc::{
    boundary::{Boundary, Mode, Usage},
    dcap::{self, DcapPolicy, Tolerated},
    enclave::Enclave,
    evidence::{Evidence, Policy},
    host::Host,
    native::{Native, NativePlatform},
    os_random,
    party::Channel,
    port::Timeouts,
};

/// When the sample's collateral was valid.
const THEN: u64 = 1_751_328_000;
const ITS_STATUS: Tolerated = Tolerated::ConfigurationAndSwHardeningNeeded;

static SAMPLES: LazyLock<PathBuf> = LazyLock::new(|| {
    let arguments = ["metadata", "--format-version=1", "--locked", "--filter-platform=host-tuple"];
    let metadata = Command::new(env!("CARGO")).args(arguments).output().unwrap().stdout;
    let metadata: serde_json::Value = serde_json::from_slice(&metadata).unwrap();
    let package =
        metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == "dcap-qvl");
    Path::new(package.unwrap()["manifest_path"].as_str().unwrap()).with_file_name("sample")
});

fn quote() -> Vec<u8> {
    fs::read(SAMPLES.join("sgx_quote")).unwrap()
}

/// From the layout of a version 3 quote: a header of 48 bytes, then the report.
fn its_mrenclave() -> [u8; 32] {
    quote()[112..144].try_into().unwrap()
}

fn policy(mrenclave: [u8; 32], tolerated: &[Tolerated]) -> DcapPolicy {
    DcapPolicy::new(&SAMPLES.join("sgx_quote_collateral.json"), vec![[9; 32], mrenclave], tolerated.to_vec())
        .unwrap()
}

#[track_caller]
fn assert_refused(verdict: Result<[u8; 64]>, cause: &str) {
    let message = format!("{:#}", verdict.unwrap_err());
    assert!(message.to_lowercase().contains(cause), "{message}");
}

#[test]
fn it_is_parsed_and_verifies_at_its_time() {
    assert_eq!(dcap::describe(&quote()).unwrap()["mrenclave"], hex::encode(its_mrenclave()));
    assert_eq!(policy(its_mrenclave(), &[ITS_STATUS]).verify(&quote(), THEN).unwrap(), quote()[368..432]);
}

#[test]
fn it_is_refused_when_expired() {
    assert_refused(policy(its_mrenclave(), &[ITS_STATUS]).verify(&quote(), THEN + 90 * 86_400), "expired");
}

#[test]
fn it_is_refused_when_altered_or_cut_short() {
    let policy = policy(its_mrenclave(), &[ITS_STATUS]);
    // The attributes, MRENCLAVE, report data, signature, attestation key and quoting enclave's report.
    for offset in [96, 112, 368, 440, 510, 600] {
        let mut altered = quote();
        altered[offset] ^= 2;
        assert_refused(policy.verify(&altered, THEN), "quote is refused");
    }
    for length in [0, 47, 432, 1000] {
        assert_refused(policy.verify(&quote()[..length], THEN), "quote is refused");
    }
}

#[test]
fn it_is_refused_under_another_mrenclave() {
    assert_refused(policy([0; 32], &[ITS_STATUS]).verify(&quote(), THEN), "not pinned");
}

#[test]
fn it_is_refused_under_a_stricter_tcb_policy() {
    for tolerated in
        [&[][..], &[Tolerated::SwHardeningNeeded, Tolerated::ConfigurationNeeded, Tolerated::Smt]]
    {
        assert_refused(
            policy(its_mrenclave(), tolerated).verify(&quote(), THEN),
            "configurationandswhardeningneeded",
        );
    }
}

#[test]
fn neither_kind_of_evidence_passes_under_the_policy_for_the_other() {
    let strict = Policy { dcap: Some(policy(its_mrenclave(), &[ITS_STATUS])), ..Policy::default() };
    assert_refused(strict.verify(&Evidence::Mock([0; 64])), "only mock evidence");
    assert_refused(Policy::insecure().verify(&Evidence::Dcap(quote())), "--mrenclave");
}

/// A host without SGX that shows somebody else's genuine quote.
struct Impostor(Native<sgx2pc_core::Enclave<NativePlatform>>);

impl Boundary for Impostor {
    fn mode(&self) -> Mode {
        Mode::SgxHw
    }
    fn call(&mut self, request: &[u8]) -> Result<Vec<u8>> {
        self.0.call(request)
    }
    fn evidence(&mut self, _: &[u8]) -> Result<Evidence> {
        Ok(Evidence::Dcap(quote()))
    }
    fn usage(&self) -> Usage {
        Usage::default()
    }
}

#[test]
fn it_is_refused_for_a_channel_key_that_it_does_not_bind() {
    let enclave = Enclave::new(Box::new(Impostor(Native::start().unwrap())));
    let mut host = Host::bind("127.0.0.1:0", enclave, Timeouts::default()).unwrap();
    let address = host.address().unwrap().to_string();
    thread::spawn(move || host.serve_until(|_| false));

    let mut accepting = Policy::default();
    (accepting.dcap, accepting.time_s) = (Some(policy(its_mrenclave(), &[ITS_STATUS])), Some(THEN));
    let keys = KeyPair::generate(os_random).unwrap();
    let refused = Channel::connect(&address, &keys, &accepting, Duration::from_secs(30));
    assert_eq!(refused.err().unwrap().downcast_ref(), Some(&ChannelError::UnboundKey));
}

#[test]
fn a_refusal_names_all_that_a_platform_needs_and_an_outdated_one_can_be_accepted() {
    use dcap_qvl::{PckCertFlag, TcbStatus};
    let mut claims = policy([0; 32], &[]).claims(&quote(), THEN).unwrap();
    (claims.platform.pck.smt_enabled, claims.platform.pck.cached_keys) =
        (PckCertFlag::True, PckCertFlag::True);
    for (status, name, weakness) in [
        (TcbStatus::SWHardeningNeeded, "sw-hardening-needed", Tolerated::SwHardeningNeeded),
        (TcbStatus::OutOfDate, "out-of-date", Tolerated::OutOfDate),
    ] {
        (claims.tcb.status, claims.platform.tcb_level.tcb_status) = (status, status);
        let refusal = policy([0; 32], &[]).appraise(&claims, THEN).unwrap_err().to_string();
        assert!(
            refusal.ends_with(&format!("--tolerate {name} --tolerate smt --tolerate cached-keys")),
            "{refusal}"
        );
        policy([0; 32], &[weakness, Tolerated::Smt, Tolerated::CachedKeys]).appraise(&claims, THEN).unwrap();
    }
    claims.tcb.status = TcbStatus::Revoked;
    assert!(
        policy([0; 32], <Tolerated as clap::ValueEnum>::value_variants()).appraise(&claims, THEN).is_err()
    );
}
