//! An enclave behind a TCP port, for one trial. Any party's fault ends it.

use std::{
    collections::{BTreeMap, VecDeque},
    io::{ErrorKind, Read, Write},
    net::{SocketAddr, TcpListener, TcpStream},
    os::fd::AsFd,
};

use anyhow::{Context, Result, bail, ensure};
use enclave_platform::channel::put_record;
use enclave_service::{ConnectionId, boundary::Kind};
use nix::{
    errno::Errno,
    poll::{PollFd, PollFlags, ppoll},
};
use sgx2pc::Traffic;

use crate::Hosted;

/// What a server has done so far.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// Handshakes that were completed.
    pub channels: usize,
    /// Messages that the service has taken.
    pub messages: usize,
    /// What the service has told the host, and nobody has taken yet.
    pub told: VecDeque<Vec<u8>>,
    /// Bytes to and from all parties.
    pub traffic: Traffic,
}

/// Moves bytes between parties and one enclave. It blocks on a party that does not read, so a stream is never queued.
pub struct Server {
    enclave: Hosted,
    /// The evidence, as the first record of every connection.
    greeting: Vec<u8>,
    listener: TcpListener,
    sockets: BTreeMap<ConnectionId, TcpStream>,
    last_id: ConnectionId,
    buffer: Vec<u8>,
    progress: Progress,
}

impl Server {
    /// Gets the enclave's evidence and starts to listen.
    pub fn bind(address: &str, mut enclave: Hosted) -> Result<Self> {
        let mut greeting = Vec::new();
        put_record(&mut greeting, &enclave.evidence()?.encode())?;
        let listener = TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"))?;
        let (sockets, buffer, progress) = (BTreeMap::new(), vec![0; 1 << 16], Progress::default());
        Ok(Self { enclave, greeting, listener, sockets, last_id: 0, buffer, progress })
    }

    /// The address that it listens on.
    pub fn address(&self) -> Result<SocketAddr> {
        Ok(self.listener.local_addr()?)
    }

    /// The enclave.
    pub fn enclave(&mut self) -> &mut Hosted {
        &mut self.enclave
    }

    /// What it has done so far.
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// Accepts parties and delivers their bytes until `done` holds.
    pub fn serve_until(&mut self, mut done: impl FnMut(&Progress) -> bool) -> Result<()> {
        while !done(&self.progress) {
            let (incoming, ready) = self.poll()?;
            ready.into_iter().try_for_each(|id| self.deliver(id))?;
            if incoming {
                self.accept()?;
            }
        }
        Ok(())
    }

    /// The oldest thing that the service has told the host. Serves until there is one.
    pub fn told(&mut self) -> Result<Vec<u8>> {
        self.serve_until(|progress| !progress.told.is_empty())?;
        self.progress.told.pop_front().context("the enclave told nothing")
    }

    /// Gives a command, and sends the parties what it made. What the service tells is kept for [`Self::told`].
    pub fn command(&mut self, command: &[u8]) -> Result<()> {
        self.relay(Kind::Service, 0, command)
    }

    /// Waits, and returns whether a party wants to connect and which sockets are ready.
    fn poll(&self) -> Result<(bool, Vec<ConnectionId>)> {
        let all = [self.listener.as_fd()].into_iter().chain(self.sockets.values().map(AsFd::as_fd));
        let mut fds: Vec<_> = all.map(|fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
        if let Err(error) = ppoll(&mut fds, None, None) {
            ensure!(error == Errno::EINTR, error);
        }
        let ready = |fd: &PollFd| fd.any().unwrap_or(true);
        let ids = self.sockets.keys().zip(&fds[1..]).filter(|(_, fd)| ready(fd)).map(|(&id, _)| id);
        Ok((ready(&fds[0]), ids.collect()))
    }

    fn accept(&mut self) -> Result<()> {
        let (mut stream, _) = self.listener.accept()?;
        stream.set_nodelay(true)?;
        stream.write_all(&self.greeting)?;
        self.progress.traffic.sent_bytes += self.greeting.len() as u64;
        self.last_id += 1;
        self.sockets.insert(self.last_id, stream);
        self.relay(Kind::Open, self.last_id, &[])
    }

    fn deliver(&mut self, id: ConnectionId) -> Result<()> {
        let size = match (&self.sockets[&id]).read(&mut self.buffer) {
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(()),
            other => other.context("the connection to a party failed")?,
        };
        if size == 0 {
            self.sockets.remove(&id);
            self.relay(Kind::Close, id, &[])?;
            ensure!(!self.sockets.is_empty(), "all parties have left");
            return Ok(());
        }
        self.progress.traffic.received_bytes += size as u64;
        let buffer = std::mem::take(&mut self.buffer);
        let relayed = self.relay(Kind::Bytes, id, &buffer[..size]);
        self.buffer = buffer;
        relayed
    }

    /// Makes a request, and does what the enclave answers.
    fn relay(&mut self, kind: Kind, id: ConnectionId, bytes: &[u8]) -> Result<()> {
        let mut refusal = None;
        for frame in self.enclave.call(kind, id, bytes)?.frames() {
            match frame.kind {
                Kind::Bytes => {
                    let socket = self.sockets.get_mut(&frame.connection).context("a party has left")?;
                    socket.write_all(frame.bytes).context("the connection to a party failed")?;
                    self.progress.traffic.sent_bytes += frame.bytes.len() as u64;
                }
                Kind::Open => self.progress.channels += 1,
                Kind::Delivered => self.progress.messages += 1,
                Kind::Service => self.progress.told.push_back(frame.bytes.to_vec()),
                Kind::Refused => {
                    refusal = refusal.or(Some(String::from_utf8_lossy(frame.bytes).into_owned()))
                }
                Kind::Attest | Kind::Close => {}
            }
        }
        match refusal {
            Some(reason) => bail!("the enclave refused: {reason}"),
            None => Ok(()),
        }
    }
}
