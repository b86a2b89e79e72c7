//! From a circuit file to an enclave that has loaded it.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use circuit_form::CircuitHash;
use circuitgen::{
    Circuit,
    formats::{self, Format},
};
use enclave_platform::{Core, Platform, PlatformError};
use sgx2pc_core::{
    Enclave,
    boundary::{Event, Request, decode_events},
};
use tempfile::NamedTempFile;

use crate::{rounds::Rounds, span};

/// No isolation, as in the `native` mode. Loading asks for no report.
struct Process;

impl Platform for Process {
    fn random(bytes: &mut [u8]) -> Result<(), PlatformError> {
        getrandom::fill(bytes).map_err(|_| PlatformError)
    }

    fn report(_target: &[u8], _data: &[u8; 64]) -> Result<Vec<u8>, PlatformError> {
        Err(PlatformError)
    }

    fn has_headroom() -> bool {
        true
    }
}

pub fn run(circuit: &Circuit, format: Format, count: usize) -> Result<Rounds> {
    let file = NamedTempFile::new()?;
    formats::write(circuit, format, file.as_file())?;
    let (expected, mut rounds) = (circuit.hash(), Rounds::default());
    for _ in 0..count {
        let mut enclave = Enclave::start()?;
        let (hashes, ns) = span::timed(|| load(&mut enclave, file.path()));
        let hashes = hashes?;
        ensure!(hashes == [expected; 2], "another circuit was loaded than was written");
        rounds.add(ns, hashes.iter().map(|hash| &hash[..]));
    }
    Ok(rounds)
}

/// Returns the hash that a party would name, and the enclave's.
fn load(enclave: &mut Enclave<Process>, path: &Path) -> Result<[CircuitHash; 2]> {
    let circuit = formats::read_file(path)?;
    for chunk in circuit.encoding().chunks() {
        call(enclave, &Request::CircuitChunk(chunk))?;
    }
    Ok([
        circuit.hash(),
        call(enclave, &Request::CircuitEnd)?.context("the enclave did not load the circuit")?,
    ])
}

/// Returns the circuit's hash once it is loaded.
fn call(enclave: &mut Enclave<Process>, request: &Request) -> Result<Option<CircuitHash>> {
    match decode_events(enclave.call(&request.encode())).as_deref() {
        Some([]) => Ok(None),
        Some([Event::Loaded(hash)]) => Ok(Some(*hash)),
        other => bail!("the enclave answered {other:?}"),
    }
}
