//! The `sgx2pc` command.

mod host;
mod party;
mod quote;

use std::{path::PathBuf, process::ExitCode, time::Duration};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use sgx2pc::{
    command::{Failure, exit_status},
    key_file, native,
};

#[global_allocator]
static ALLOCATOR: native::Allocator = native::Allocator;

/// Two-party computation in an SGX enclave.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Makes a party's keys. FILE stays with the party, and FILE.pub goes to its peer.
    Keygen { file: PathBuf },
    /// Loads circuits into an enclave and serves parties until it is ended.
    Host(host::Args),
    /// Sends one party's input to a host's enclave, and prints the output, one instance a line.
    Party(Box<party::Args>),
    /// Prints what a DCAP quote claims, as JSON, without verifying it.
    Quote(quote::Args),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Keygen { file } => key_file::generate(&file)
            .map(|public| {
                eprintln!("Keep {} to yourself. Give {} to your peer.", file.display(), public.display())
            })
            .map_err(Failure::BadInput),
        Command::Quote(args) => quote::run(&args).map_err(Failure::BadInput),
        Command::Host(args) => host::run(args),
        Command::Party(args) => party::run(*args),
    };
    exit_status("sgx2pc", outcome)
}

/// Seconds, or a number with its unit.
fn seconds(text: &str) -> Result<Duration> {
    let units = [("ms", 1e-3), ("min", 60.0), ("s", 1.0), ("h", 3600.0), ("", 1.0)];
    let parsed = units.iter().find_map(|(unit, scale)| {
        Some(text.trim().strip_suffix(unit)?.trim_end().replace('_', "").parse::<f64>().ok()? * scale)
    });
    let seconds = parsed.context("expected a time such as 60, 0.5s, 100ms or 10min")?;
    ensure!(seconds > 0.0 && seconds <= 1e8, "expected a number of seconds above 0, and at most 1e8");
    Ok(Duration::from_secs_f64(seconds))
}

#[test]
fn times_may_have_a_unit() {
    let parsed = ["1_200", "1.2e3 s", "1200000ms", "20min"].map(|text| seconds(text).unwrap());
    assert_eq!(parsed, [Duration::from_secs(1200); 4]);
    assert!(["20m", "0s", "nan", "s"].iter().all(|text| seconds(text).is_err()));
}
