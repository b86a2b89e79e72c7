//! The host's handle on a study's enclave, in whichever mode it runs.

use std::{
    iter,
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use enclave_platform::Core;
use enclave_service::{
    ConnectionId,
    boundary::{Frame, Kind},
};
use runner_protocol::Report;
use sgx2pc::{
    boundary::{Boundary, Mode, Usage},
    command::describe_enclave,
    evidence::Evidence,
    native::Native,
    sgx::Sgx,
};

use crate::memcheck::Memcheck;

/// What `{enclave_host_options}` stands for.
#[derive(Clone, clap::Args)]
#[command(about = None, long_about = None)]
pub struct EnclaveOptions {
    /// Where the enclave's code runs.
    #[arg(long, value_name = "MODE", default_value = "native")]
    pub enclave: Mode,
    /// A folder with a folder for each image. The SGX modes need it.
    #[arg(long, value_name = "DIR")]
    pub images: Option<PathBuf>,
    /// For the constant-time check: a folder with a program for each image, which is run under Valgrind.
    #[arg(long, value_name = "DIR", conflicts_with_all = ["enclave", "images"])]
    pub memcheck: Option<PathBuf>,
}

impl EnclaveOptions {
    /// Starts the smallest `image` that has a heap of `heap_bytes`. `C` is its crate's `Enclave<NativePlatform>`.
    pub fn start<C: Core + Send + 'static>(&self, image: &str, heap_bytes: u64) -> Result<Hosted> {
        let mode = self.enclave;
        Ok(Hosted::new(match (&self.memcheck, &self.images) {
            (Some(programs), _) => Box::new(Memcheck::start(&programs.join(image))?),
            _ if mode == Mode::Native => Box::new(Native::<C>::start()?),
            (_, Some(images)) => Box::new(Sgx::create(mode, &images.join(image), heap_bytes)?),
            _ => bail!("{mode} needs --images"),
        }))
    }
}

/// The enclave's answer to a request.
pub struct Reply(Vec<u8>);

impl Reply {
    /// Its parts, in order.
    pub fn frames(&self) -> impl Iterator<Item = Frame<'_>> {
        let mut rest = &self.0[..];
        iter::from_fn(move || Frame::take(&mut rest))
    }

    /// The contents of the parts of one kind, joined, or the enclave's refusal.
    pub fn contents(&self, kind: Kind) -> Result<Vec<u8>> {
        if let Some(refusal) = self.frames().find(|frame| frame.kind == Kind::Refused) {
            bail!("the enclave refused: {}", String::from_utf8_lossy(refusal.bytes));
        }
        let parts: Vec<_> =
            self.frames().filter(|frame| frame.kind == kind).map(|frame| frame.bytes).collect();
        Ok(parts.concat())
    }
}

/// A running enclave.
pub struct Hosted {
    boundary: Box<dyn Boundary>,
    inside: Duration,
    at_go: (Usage, Duration),
}

impl Hosted {
    /// Takes charge of an enclave that has been started.
    pub fn new(boundary: Box<dyn Boundary>) -> Self {
        Self { boundary, inside: Duration::ZERO, at_go: Default::default() }
    }

    /// The mode that is really running.
    pub fn mode(&self) -> Mode {
        self.boundary.mode()
    }

    /// What the enclave has cost so far.
    pub fn usage(&self) -> Usage {
        self.boundary.usage()
    }

    /// The time in all calls so far.
    pub fn time_inside(&self) -> Duration {
        self.inside
    }

    /// Makes one request. A refusal is part of the reply.
    pub fn call(&mut self, kind: Kind, connection: ConnectionId, bytes: &[u8]) -> Result<Reply> {
        let mut request = Vec::new();
        Frame { kind, connection, bytes }.put(&mut request)?;
        let start = Instant::now();
        let reply = self.boundary.call(&request);
        self.inside += start.elapsed();
        reply.map(Reply)
    }

    /// Gives a command, and returns all that the service told. With parties to send to, use [`crate::Server::command`].
    pub fn command(&mut self, command: &[u8]) -> Result<Vec<u8>> {
        self.call(Kind::Service, 0, command)?.contents(Kind::Service)
    }

    /// The evidence that binds the enclave's channel key.
    pub fn evidence(&mut self) -> Result<Evidence> {
        let target = self.boundary.report_target()?;
        let report = self.call(Kind::Attest, 0, &target)?.contents(Kind::Attest)?;
        self.boundary.evidence(&report).context("the enclave made no report")
    }

    /// Call it just before the role says `ready`.
    pub fn mark_ready(&mut self) {
        self.at_go = (self.usage(), self.inside);
    }

    /// Reports the enclave's mode and costs. Its `evaluate_ms` is the time in all calls since [`Self::mark_ready`].
    pub fn describe(&self, report: &mut Report) {
        describe_enclave(report, self.mode(), self.at_go.0, self.usage(), self.inside - self.at_go.1);
    }
}
