//! The host's handle on an enclave, in whichever mode it runs.

use std::{fmt, path::Path, time::Duration};

use anyhow::{Context, Result, bail};
use circuit_form::CircuitHash;
use circuitgen::Circuit;
use clap::ValueEnum;
use sgx2pc_core::{
    boundary::{Event, Request, decode_events},
    evaluator::Evaluator,
};

use crate::{
    evidence::Evidence,
    native::{Native, NativePlatform},
    sgx::Sgx,
};

/// Where the enclave's code runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
#[non_exhaustive]
pub enum Mode {
    /// In the host's process, with no isolation and mock evidence.
    Native,
    /// A signed enclave in Intel's simulator, with no isolation and mock evidence.
    SgxSim,
    /// Real SGX, with a DCAP quote.
    SgxHw,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("no mode is skipped").get_name())
    }
}

/// The host's side of what differs between the modes.
pub trait Boundary: Send {
    /// The mode that is really running.
    fn mode(&self) -> Mode;
    /// Passes a request in, and the reply out.
    fn call(&mut self, request: &[u8]) -> Result<Vec<u8>>;
    /// Whom the enclave must make its report out to.
    fn report_target(&mut self) -> Result<Vec<u8>>;
    /// Turns that report into evidence for the parties.
    fn evidence(&mut self, report: &[u8]) -> Result<Evidence>;
    /// What the enclave has cost so far.
    fn usage(&self) -> Usage;
}

/// What an enclave is and has cost. What does not apply to its mode is `None`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Usage {
    /// How long it took to create.
    pub creation: Option<Duration>,
    /// Its measurement, once it has been asked for evidence.
    pub mrenclave: Option<[u8; 32]>,
    /// The size of its heap.
    pub heap_limit_bytes: Option<u64>,
    /// The peak of its live allocations.
    pub peak_heap_bytes: Option<u64>,
    /// Calls across the boundary: ECALLs, in the SGX modes.
    pub calls: u64,
    /// Bytes that those calls copied in and out.
    pub copied_bytes: u64,
}

impl Usage {
    pub(crate) fn count_call(&mut self, copied_bytes: usize) {
        self.calls += 1;
        self.copied_bytes += copied_bytes as u64;
    }
}

/// The heap that an enclave needs without circuits: headroom, the copies of one call, and a few connections.
pub const BASE_HEAP_BYTES: u64 = 2 << 20;

/// The further heap that it needs to hold a circuit, and to evaluate one instance.
pub fn heap_bytes_for(circuit: &Circuit) -> u64 {
    heap_bytes_for_batch(circuit, 1)
}

/// The same for `batch` instances.
pub fn heap_bytes_for_batch(circuit: &Circuit, batch: u32) -> u64 {
    let shape = circuit.shape();
    let thirds = circuit.each_gate().filter(|gate| gate.operands().count() == 3).count();
    // Packed bits are held in plain, encrypted, and on their way out, for two parties.
    let messages = u64::from(batch) * u64::from(shape.inputs() + 2 * shape.outputs);
    Evaluator::heap_bytes(shape, thirds as u64)
        + Evaluator::batch_heap_bytes(shape, batch as usize)
        + messages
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
        match self.call(&Request::CircuitEnd)?.events()?[..] {
            [Event::Loaded(hash)] => Ok(hash),
            _ => bail!("the enclave loaded no circuit"),
        }
    }
}
