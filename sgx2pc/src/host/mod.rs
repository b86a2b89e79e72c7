//! The host: moves bytes between many parties and one enclave, and keeps time for it.
//!
//! One thread polls all sockets, since the enclave takes one call at a time anyway.

mod socket;

use std::{
    collections::BTreeMap,
    net::{SocketAddr, TcpListener},
    os::fd::AsFd,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use enclave_platform::channel::put_record;
use nix::{
    errno::Errno,
    poll::{PollFd, PollFlags, ppoll},
};
use sgx2pc_core::boundary::{ConnectionId, Event, MAX_CONNECTIONS, Request};

use crate::{Traffic, enclave::Enclave};
use socket::{Socket, Stage};

/// What all parties together may leave unread.
const MAX_UNSENT_BYTES: usize = 256 << 20;

/// How long a host waits.
#[derive(Clone, Copy, Debug)]
pub struct Timeouts {
    /// For a party to finish its handshake.
    pub handshake: Duration,
    /// For a party's peer.
    pub peer: Duration,
    /// For the next submission on a channel.
    pub idle: Duration,
}

impl Default for Timeouts {
    fn default() -> Self {
        Self {
            handshake: Duration::from_secs(30),
            peer: Duration::from_secs(60),
            idle: Duration::from_secs(3600),
        }
    }
}

/// What a host has done so far.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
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
    /// The evidence, as the first record of every connection.
    greeting: Vec<u8>,
    listener: TcpListener,
    timeouts: Timeouts,
    sockets: BTreeMap<ConnectionId, Socket>,
    next_id: ConnectionId,
    buffer: Vec<u8>,
    progress: Progress,
}

impl Host {
    /// Gets the enclave's evidence and starts to listen.
    pub fn bind(address: &str, mut enclave: Enclave, timeouts: Timeouts) -> Result<Self> {
        let mut greeting = Vec::new();
        put_record(&mut greeting, &enclave.evidence()?.encode())?;
        let listener = TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"))?;
        listener.set_nonblocking(true)?;
        let (sockets, buffer, progress) = (BTreeMap::new(), vec![0; 1 << 16], Progress::default());
        Ok(Self { enclave, greeting, listener, timeouts, sockets, next_id: 0, buffer, progress })
    }

    /// The address that it listens on.
    pub fn address(&self) -> Result<SocketAddr> {
        Ok(self.listener.local_addr()?)
    }

    /// The enclave, to load circuits into.
    pub fn enclave(&mut self) -> &mut Enclave {
        &mut self.enclave
    }

    /// What it has done so far.
    pub fn progress(&self) -> Progress {
        self.progress
    }

    /// Serves until `done` holds and everything has been sent. No party's fault makes this fail.
    pub fn serve_until(&mut self, mut done: impl FnMut(&Progress) -> bool) -> Result<()> {
        while !done(&self.progress) || self.sockets.values().any(Socket::has_unsent) {
            let (incoming, ready) = self.poll()?;
            for id in ready {
                self.serve(id)?;
            }
            if incoming {
                self.accept()?;
            }
            let now = Instant::now();
            let overdue = self.sockets.iter().filter(|(_, socket)| socket.deadline <= now);
            for (id, stage) in overdue.map(|(&id, socket)| (id, socket.stage)).collect::<Vec<_>>() {
                match stage {
                    Stage::Waiting => {
                        self.enter(id, Stage::Idle);
                        self.relay(&Request::Expire(id))?;
                    }
                    _ => self.hang_up(id)?,
                }
            }
        }
        Ok(())
    }

    /// Waits, and returns whether a party wants to connect and which sockets are ready.
    fn poll(&self) -> Result<(bool, Vec<ConnectionId>)> {
        let mut fds = vec![PollFd::new(self.listener.as_fd(), PollFlags::POLLIN)];
        fds.extend(self.sockets.values().map(Socket::interest));
        let deadline = self.sockets.values().map(|socket| socket.deadline).min();
        let wait = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()).into());
        match ppoll(&mut fds, wait, None) {
            Ok(_) | Err(Errno::EINTR) => {}
            Err(error) => return Err(error.into()),
        }
        let ready = |fd: &PollFd| fd.any().unwrap_or(true);
        let ids = self.sockets.keys().zip(&fds[1..]).filter(|(_, fd)| ready(fd)).map(|(&id, _)| id);
        Ok((ready(&fds[0]), ids.collect()))
    }

    fn accept(&mut self) -> Result<()> {
        let deadline = Instant::now() + self.timeouts.handshake;
        let mut socket = match self.listener.accept().and_then(|(stream, _)| Socket::new(stream, deadline)) {
            Ok(socket) => socket,
            Err(error) if error.raw_os_error() == Some(Errno::EMFILE as i32) => {
                if !self.make_room()? {
                    // The listener stays readable, so without a pause the host would spin.
                    std::thread::sleep(Duration::from_millis(10));
                }
                return Ok(());
            }
            Err(_) => return Ok(()),
        };
        if self.sockets.len() >= MAX_CONNECTIONS && !self.make_room()? {
            return Ok(());
        }
        socket.queue(&self.greeting);
        self.next_id += 1;
        self.sockets.insert(self.next_id, socket);
        self.relay(&Request::Open(self.next_id))
    }

    /// Hangs up on the longest idler, or on the oldest unfinished handshake if those are many. So neither kind can keep
    /// new parties out. It never hangs up on a party that waits.
    fn make_room(&mut self) -> Result<bool> {
        let spare = self.sockets.iter().filter(|(_, socket)| socket.stage != Stage::Waiting);
        let flooded =
            4 * spare.clone().filter(|(_, socket)| socket.stage != Stage::Idle).count() > self.sockets.len();
        let chosen =
            spare.min_by_key(|(_, socket)| ((socket.stage == Stage::Idle) == flooded, socket.deadline));
        chosen.map(|(&id, _)| id).map_or(Ok(false), |id| self.hang_up(id).map(|()| true))
    }

    fn serve(&mut self, id: ConnectionId) -> Result<()> {
        let Some(socket) = self.sockets.get_mut(&id) else { return Ok(()) };
        if socket.has_unsent() {
            return self.flush(id);
        }
        let mut buffer = std::mem::take(&mut self.buffer);
        let served = match socket.read(&mut buffer, &mut self.progress.traffic) {
            Ok(bytes) => self.relay(&Request::Receive(id, bytes)),
            Err(_) => self.hang_up(id),
        };
        self.buffer = buffer;
        served
    }

    fn flush(&mut self, id: ConnectionId) -> Result<()> {
        if self.sockets.values().map(Socket::unsent_bytes).sum::<usize>() > MAX_UNSENT_BYTES {
            return self.hang_up(id);
        }
        let Some(socket) = self.sockets.get_mut(&id) else { return Ok(()) };
        if socket.flush(&mut self.progress.traffic).is_err()
            || socket.stage == Stage::Closing && !socket.has_unsent()
        {
            self.hang_up(id)?;
        }
        Ok(())
    }

    fn hang_up(&mut self, id: ConnectionId) -> Result<()> {
        self.sockets.remove(&id);
        self.relay(&Request::Close(id))
    }

    /// Makes a request, and does what the enclave answers.
    fn relay(&mut self, request: &Request) -> Result<()> {
        let start = Instant::now();
        let reply = self.enclave.call(request)?;
        if let Request::Evaluate(_) = request {
            let elapsed = start.elapsed();
            // Nobody could be heard meanwhile, so that time counts against nobody.
            self.sockets.values_mut().for_each(|socket| socket.deadline += elapsed);
            self.progress.evaluating += elapsed;
            self.progress.evaluations += 1;
        }
        let (mut touched, mut agreed) = (Vec::new(), Vec::new());
        for event in reply.events()? {
            match event {
                Event::Send(id, bytes) => {
                    self.sockets.entry(id).and_modify(|socket| socket.queue(bytes));
                    touched.push(id);
                }
                Event::Closed(id) => {
                    self.enter(id, Stage::Closing);
                    touched.push(id);
                }
                Event::Idle(id) => self.enter(id, Stage::Idle),
                Event::Waiting(id) => self.enter(id, Stage::Waiting),
                Event::Agreed(id) => agreed.push(id),
                _ => {}
            }
        }
        agreed.into_iter().try_for_each(|id| self.relay(&Request::Evaluate(id)))?;
        touched.into_iter().try_for_each(|id| self.flush(id))
    }

    fn enter(&mut self, id: ConnectionId, stage: Stage) {
        let Some(socket) = self.sockets.get_mut(&id) else { return };
        self.progress.channels += u64::from((socket.stage, stage) == (Stage::Handshake, Stage::Idle));
        socket.stage = stage;
        socket.deadline = Instant::now()
            + match stage {
                Stage::Handshake | Stage::Closing => self.timeouts.handshake,
                Stage::Idle => self.timeouts.idle,
                Stage::Waiting => self.timeouts.peer,
            };
    }
}
