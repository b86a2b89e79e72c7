//! The host of the 2PC enclave. It outlasts any party's fault.

use std::{
    net::SocketAddr,
    time::{Duration, Instant},
};

use anyhow::Result;
use sgx2pc_core::boundary::{Event, Request};

use crate::{
    Traffic,
    enclave::Enclave,
    port::{News, Port, Stage, Timeouts},
};

/// What a host has done so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// Handshakes that were completed.
    pub channels: u64,
    /// Calls of the enclave's evaluator.
    pub evaluations: u64,
    /// The time in those calls.
    pub evaluating: Duration,
    /// Bytes to and from all parties.
    pub traffic: Traffic,
}

/// An enclave behind a TCP port.
pub struct Host {
    enclave: Enclave,
    port: Port,
    progress: Progress,
}

impl Host {
    /// Gets the enclave's evidence and starts to listen.
    pub fn bind(address: &str, mut enclave: Enclave, timeouts: Timeouts) -> Result<Self> {
        let port = Port::bind(address, &enclave.evidence()?, timeouts)?;
        Ok(Self { enclave, port, progress: Progress::default() })
    }

    /// The address that it listens on.
    pub fn address(&self) -> Result<SocketAddr> {
        self.port.address()
    }

    /// The enclave, to load circuits into.
    pub fn enclave(&mut self) -> &mut Enclave {
        &mut self.enclave
    }

    /// What it has done so far.
    pub fn progress(&self) -> Progress {
        Progress { traffic: self.port.traffic(), ..self.progress }
    }

    /// Serves until `done` holds and everything has been sent. No party's fault makes this fail.
    pub fn serve_until(&mut self, mut done: impl FnMut(&Progress) -> bool) -> Result<()> {
        while !done(&self.progress()) || self.port.unsent_bytes() > 0 {
            self.port.turn(|port, id, news| {
                let request = match news {
                    News::Opened => Request::Open(id),
                    News::Received(bytes) => Request::Receive(id, bytes),
                    News::Expired => Request::Expire(id),
                    News::Closed(_) => Request::Close(id),
                };
                relay(&mut self.enclave, port, &mut self.progress, &request)
            })?;
        }
        Ok(())
    }
}

/// Makes a request, and does what the enclave answers.
fn relay(enclave: &mut Enclave, port: &mut Port, progress: &mut Progress, request: &Request) -> Result<()> {
    let start = Instant::now();
    let reply = enclave.call(request)?;
    if let Request::Evaluate(_) = request {
        let elapsed = start.elapsed();
        // Nobody could be heard meanwhile, so that time counts against nobody.
        port.postpone_deadlines(elapsed);
        progress.evaluating += elapsed;
        progress.evaluations += 1;
    }
    let (mut touched, mut agreed) = (Vec::new(), Vec::new());
    for event in reply.events()? {
        match event {
            Event::Send(id, bytes) => {
                port.queue(id, bytes);
                touched.push(id);
            }
            Event::Closed(id) => touched.extend(port.enter(id, Stage::Closing).map(|_| id)),
            Event::Idle(id) => {
                progress.channels += u64::from(port.enter(id, Stage::Idle) == Some(Stage::Handshake))
            }
            Event::Waiting(id) => _ = port.enter(id, Stage::Waiting),
            Event::Agreed(id) => agreed.push(id),
            _ => {}
        }
    }
    agreed.into_iter().try_for_each(|id| relay(enclave, port, progress, &Request::Evaluate(id)))?;
    touched.into_iter().for_each(|id| port.flush(id));
    Ok(())
}
