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

use crate::span;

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

pub fn run(circuit: &Circuit, format: Format, rounds: usize) -> Result<Vec<u64>> {
    let file = NamedTempFile::new()?;
    formats::write(circuit, format, file.as_file())?;
    let expected = circuit.hash();
    (0..rounds)
        .map(|_| {
            let mut enclave = Enclave::start()?;
            let (hash, ns) = span::timed(|| load(&mut enclave, file.path()));
            ensure!(hash? == expected, "the enclave loaded another circuit than was written");
            Ok(ns)
        })
        .collect()
}

fn load(enclave: &mut Enclave<Process>, path: &Path) -> Result<CircuitHash> {
    formats::read_file(path)?.encode(|chunk| call(enclave, &Request::CircuitChunk(chunk)).map(drop))?;
    call(enclave, &Request::CircuitEnd)?.context("the enclave did not load the circuit")
}

/// Returns the circuit's hash once it is loaded.
fn call(enclave: &mut Enclave<Process>, request: &Request) -> Result<Option<CircuitHash>> {
    match decode_events(enclave.call(&request.encode())).as_deref() {
        Some([]) => Ok(None),
        Some([Event::Loaded(hash)]) => Ok(Some(*hash)),
        other => bail!("the enclave answered {other:?}"),
    }
}
