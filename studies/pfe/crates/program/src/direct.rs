//! Technique 1's function owner, who is the enclave's host.

use anyhow::Result;
use circuitgen::Circuit;
use enclave_platform::KeyPair;
use pfe_direct::{Enclave, command};
use pfe_protocol::{DONE, Terms};
use sgx2pc::enclave::heap_bytes_for;
use study_host::{EnclaveOptions, Hosted, NativePlatform, Server};

use crate::{base_heap_bytes, serve_until_told};

/// Starts an enclave that has room for the circuit, and opens the computation in it.
pub fn start(options: &EnclaveOptions, terms: &Terms, keys: &KeyPair, circuit: &Circuit) -> Result<Hosted> {
    let heap_bytes = base_heap_bytes(terms) + heap_bytes_for(circuit);
    let mut enclave = options.start::<Enclave<NativePlatform>>("pfe-direct", heap_bytes)?;
    enclave.command(&[&[command::OPEN][..], keys.private(), &terms.encode()].concat())?;
    Ok(enclave)
}

/// Gives the enclave the function.
pub fn load(server: &mut Server, circuit: &Circuit) -> Result<()> {
    for chunk in circuit.encoding().chunks() {
        server.command(&[&[command::CIRCUIT_CHUNK], chunk].concat())?;
    }
    server.command(&[command::CIRCUIT_END])
}

/// Serves the data owners until their outputs are sent.
pub fn serve(server: &mut Server) -> Result<()> {
    serve_until_told(server, DONE)
}
