//! Technique 2's host: a third party, who knows the terms and nothing else.

use std::time::Duration;

use anyhow::Result;
use pfe_garble::{COMPLETE, Enclave, GARBLED, command, function};
use pfe_protocol::{DONE, Terms};
use study_host::{EnclaveOptions, Hosted, NativePlatform, Server};

use crate::{base_heap_bytes, serve_until_told};

/// Starts an enclave that has room for any function within the terms, and opens the computation in it.
pub fn start(options: &EnclaveOptions, terms: &Terms) -> Result<Hosted> {
    let heap_bytes = base_heap_bytes(terms) + function::length(terms.gates, terms.outputs) as u64;
    let mut enclave = options.start::<Enclave<NativePlatform>>("pfe-garble", heap_bytes)?;
    enclave.command(&[&[command::OPEN][..], &terms.encode()].concat())?;
    Ok(enclave)
}

/// Serves the parties until the outputs are sent. Returns the enclave's time for garbling and encrypting the pieces.
pub fn serve(server: &mut Server) -> Result<Duration> {
    serve_until_told(server, COMPLETE)?;
    let before = server.enclave().time_inside();
    while server.progress().told.is_empty() {
        server.command(&[command::NEXT_PIECE])?;
    }
    let garbling = server.enclave().time_inside() - before;
    serve_until_told(server, GARBLED)?;
    serve_until_told(server, DONE)?;
    Ok(garbling)
}
