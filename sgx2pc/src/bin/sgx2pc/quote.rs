//! `sgx2pc quote`.

use std::{fs, path::PathBuf, time::Instant};

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use hex::FromHex;
use sgx2pc::{
    boundary::Mode,
    command::milliseconds,
    dcap::{self, DcapPolicy, Tolerated},
    enclave::Enclave,
    evidence::Evidence,
};

#[derive(clap::Args)]
pub struct Args {
    /// The quote.
    file: PathBuf,
    /// First writes FILE, with a quote from this machine's hardware for the smallest enclave in this folder.
    #[arg(long, value_name = "DIR")]
    from_images: Option<PathBuf>,
    /// Times a party's check of the quote against this collateral, and adds `verify_ms`. Any enclave and any weakness
    /// that a party could accept passes, so this says nothing of whom to trust.
    #[arg(long, value_name = "FILE", requires = "at")]
    time_against: Option<PathBuf>,
    /// The Unix time of that check.
    #[arg(long, value_name = "SECONDS", requires = "time_against")]
    at: Option<u64>,
}

pub fn run(args: &Args) -> Result<()> {
    if let Some(images) = &args.from_images {
        let Evidence::Dcap(quote) = Enclave::sgx(Mode::SgxHw, images, 0)?.evidence()? else {
            bail!("the enclave gave no quote");
        };
        fs::write(&args.file, quote).with_context(|| format!("cannot write {}", args.file.display()))?;
    }
    let named = || args.file.display().to_string();
    let quote = fs::read(&args.file).with_context(named)?;
    let mut claims = dcap::describe(&quote).with_context(named)?;
    if let Some((collateral, at)) = args.time_against.as_ref().zip(args.at) {
        let mrenclave = <[u8; 32]>::from_hex(claims["mrenclave"].as_str().unwrap_or_default())?;
        let policy = DcapPolicy::new(collateral, vec![mrenclave], Tolerated::value_variants().to_vec())?;
        let start = Instant::now();
        policy.verify(&quote, at).with_context(named)?;
        claims["verify_ms"] = milliseconds(start.elapsed()).into();
    }
    println!("{claims}");
    Ok(())
}
