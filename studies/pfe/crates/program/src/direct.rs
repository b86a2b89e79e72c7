//! Technique 1's function owner, who is the enclave's host.

use anyhow::Result;
use circuit_form::Shape;
use circuitgen::Circuit;
use enclave_platform::KeyPair;
use pfe_direct::{Enclave, command};
use pfe_protocol::{DONE, Terms};
use sgx2pc_core::evaluator::Evaluator;
use study_host::{EnclaveOptions, Hosted, NativePlatform, Server};

use crate::{base_heap_bytes, serve_until_told};

/// Starts an enclave that has room for any function within the terms, and opens the computation in it.
pub fn start(options: &EnclaveOptions, terms: &Terms, keys: &KeyPair) -> Result<Hosted> {
    // The heap's size is part of what the data owners attest, so it must not follow the circuit. A MUX takes less
    // room than the three gates that the terms count for it.
    let (input_groups, gates, outputs) = (vec![terms.inputs()], terms.gates, terms.outputs);
    let shape = Shape { universal: false, input_groups, gates, outputs };
    let heap_bytes = base_heap_bytes(terms) + Evaluator::heap_bytes(&shape, 0);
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
