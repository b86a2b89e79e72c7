//! The host's handle on an enclave, in whichever mode it runs.

use std::path::Path;

use anyhow::{Context, Result, bail};
use circuit_form::{CircuitHash, Shape};
use circuitgen::Circuit;
use sgx2pc_core::{
    boundary::{Event, Request, decode_events},
    evaluator::Evaluator,
};
use word_form::Program;

use crate::{
    boundary::{Boundary, Mode, Usage},
    evidence::Evidence,
    native::{Native, NativePlatform},
    sgx::Sgx,
};

/// The heap that an enclave needs without circuits: headroom, the copies of one call, and a few connections.
pub const BASE_HEAP_BYTES: u64 = 2 << 20;

/// The further heap that it needs to hold a circuit, and to evaluate `batch` instances.
pub fn heap_bytes_for(circuit: &Circuit, batch: u32) -> u64 {
    let shape = circuit.shape();
    let thirds = circuit.each_gate().filter(|gate| gate.operands().count() == 3).count();
    Evaluator::heap_bytes(shape, thirds as u64)
        + Evaluator::batch_heap_bytes(shape, batch as usize)
        + message_bytes(shape, batch)
}

/// The same for a program on words. It comes in one request, which the SDK copies to the heap.
pub fn heap_bytes_for_program(program: &Program, batch: u32) -> Result<u64> {
    let request = program.encoded_bytes() as u64;
    Ok(word_evaluator::Evaluator::heap_bytes(program)? + request + message_bytes(&program.shape(), batch))
}

/// Packed bits are held in plain, encrypted, and on their way out, for two parties.
fn message_bytes(shape: &Shape, batch: u32) -> u64 {
    u64::from(batch) * u64::from(shape.inputs() + 2 * shape.outputs)
}

/// The enclave's answer to a request.
pub struct Reply(Vec<u8>);

impl Reply {
    /// The events, or the enclave's reason if the request failed.
    pub fn events(&self) -> Result<Vec<Event<'_>>> {
        let events = decode_events(&self.0).context("the enclave's reply is malformed")?;
        if let Some(Event::Failed(reason)) = events.first() {
            bail!("the enclave refused: {reason}");
        }
        Ok(events)
    }
}

/// A running enclave.
pub struct Enclave {
    boundary: Box<dyn Boundary>,
}

impl Enclave {
    /// Starts the enclave in `native` mode.
    pub fn native() -> Result<Self> {
        Ok(Self::new(Box::new(Native::<sgx2pc_core::Enclave<NativePlatform>>::start()?)))
    }

    /// Starts the smallest of the signed enclaves in the folder `images` that has a heap of `heap_bytes`.
    pub fn sgx(mode: Mode, images: &Path, heap_bytes: u64) -> Result<Self> {
        Ok(Self::new(Box::new(Sgx::create(mode, images, heap_bytes)?)))
    }

    /// Takes charge of an enclave that has been started.
    pub fn new(boundary: Box<dyn Boundary>) -> Self {
        Self { boundary }
    }

    /// The mode that is really running.
    pub fn mode(&self) -> Mode {
        self.boundary.mode()
    }

    /// What the enclave has cost so far.
    pub fn usage(&self) -> Usage {
        self.boundary.usage()
    }

    /// Makes one request.
    pub fn call(&mut self, request: &Request) -> Result<Reply> {
        self.boundary.call(&request.encode()).map(Reply)
    }

    /// The evidence that binds the enclave's channel key.
    pub fn evidence(&mut self) -> Result<Evidence> {
        let target = self.boundary.report_target()?;
        match self.call(&Request::Attest(&target))?.events()?[..] {
            [Event::Report(report)] => self.boundary.evidence(report),
            _ => bail!("the enclave made no report"),
        }
    }

    /// Loads a circuit, chunk by chunk, and returns the hash that the enclave computed.
    pub fn load(&mut self, circuit: &Circuit) -> Result<CircuitHash> {
        for chunk in circuit.encoding().chunks() {
            self.call(&Request::CircuitChunk(chunk))?.events()?;
        }
        self.finish_loading(&Request::CircuitEnd)
    }

    /// Loads a program on words, and returns the hash that the enclave computed.
    pub fn load_program(&mut self, program: &Program) -> Result<CircuitHash> {
        self.finish_loading(&Request::Program(&program.encode()))
    }

    fn finish_loading(&mut self, request: &Request) -> Result<CircuitHash> {
        match self.call(request)?.events()?[..] {
            [Event::Loaded(hash)] => Ok(hash),
            _ => bail!("the enclave loaded nothing"),
        }
    }
}
