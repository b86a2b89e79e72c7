//! A byte stream to the peer, on which both ends may send at once.
//!
//! Both ends know every message's size from the circuit, so there is no framing.

use std::{
    collections::VecDeque,
    io::Read,
    os::fd::{AsFd, AsRawFd, OwnedFd},
};

use anyhow::{Context, Result, bail};
use circuit_form::bits::Bits;
use nix::{
    errno::Errno,
    poll::{PollFd, PollFlags, PollTimeout, poll},
    sys::socket::{MsgFlags, recv, send},
};

use crate::{
    block::{Block, zeros},
    cheating::check,
};

const MOST_QUEUED: usize = 32 << 10;

/// What carries a channel's bytes.
pub trait Transport: Send {
    /// Sends all of `bytes`, even while the peer sends too.
    fn send(&mut self, bytes: &[u8]) -> Result<()>;
    /// Waits until `bytes` is full.
    fn receive(&mut self, bytes: &mut [u8]) -> Result<()>;
    /// Whether `count` bytes can be received without waiting.
    fn has(&mut self, count: usize) -> Result<bool>;
    /// Fails from now on if the peer is ever more than `bytes` ahead of what has been received.
    fn limit_lead(&mut self, _bytes: usize) {}
}

/// A connection that counts its bytes.
pub struct Channel {
    transport: Box<dyn Transport>,
    queued: Vec<u8>,
    sent_bytes: u64,
    received_bytes: u64,
}

impl Channel {
    /// Takes over a blocking socket.
    pub fn new(socket: impl Into<OwnedFd>) -> Self {
        Self::over(Socket {
            socket: socket.into(),
            inbox: VecDeque::new(),
            scratch: vec![0; 1 << 17],
            most: usize::MAX,
        })
    }

    /// Takes over any transport.
    pub fn over(transport: impl Transport + 'static) -> Self {
        Self { transport: Box::new(transport), queued: Vec::new(), sent_bytes: 0, received_bytes: 0 }
    }

    /// The bytes sent and received since the last call.
    pub fn take_counts(&mut self) -> (u64, u64) {
        (std::mem::take(&mut self.sent_bytes), std::mem::take(&mut self.received_bytes))
    }

    /// See [`Transport::send`].
    pub fn send(&mut self, bytes: &[u8]) -> Result<()> {
        if !self.queued.is_empty() {
            return self.queue(bytes).and_then(|()| self.flush());
        }
        self.sent_bytes += bytes.len() as u64;
        self.transport.send(bytes)
    }

    /// Holds small messages back, so that they share packets. They leave before anything else is sent or awaited.
    pub fn queue(&mut self, bytes: &[u8]) -> Result<()> {
        self.sent_bytes += bytes.len() as u64;
        self.queued.extend_from_slice(bytes);
        if self.queued.len() < MOST_QUEUED { Ok(()) } else { self.flush() }
    }

    /// Sends what is queued.
    pub fn flush(&mut self) -> Result<()> {
        if !self.queued.is_empty() {
            self.transport.send(&self.queued)?;
            self.queued.clear();
        }
        Ok(())
    }

    /// See [`Transport::receive`].
    pub fn receive(&mut self, bytes: &mut [u8]) -> Result<()> {
        self.flush()?;
        self.received_bytes += bytes.len() as u64;
        self.transport.receive(bytes)
    }

    /// See [`Transport::has`].
    pub fn has(&mut self, count: usize) -> Result<bool> {
        self.transport.has(count)
    }

    /// See [`Transport::limit_lead`].
    pub fn limit_lead(&mut self, bytes: usize) {
        self.transport.limit_lead(bytes);
    }

    /// Sends blocks.
    pub fn send_blocks(&mut self, blocks: &[Block]) -> Result<()> {
        self.send(bytemuck::cast_slice(blocks))
    }

    /// Waits for `count` blocks.
    pub fn receive_blocks(&mut self, count: usize) -> Result<Vec<Block>> {
        let mut blocks = zeros(count)?;
        self.receive(bytemuck::cast_slice_mut(&mut blocks))?;
        Ok(blocks)
    }

    /// The same for the last message of the one-time work, which stays out of the counts however late it is read.
    pub fn receive_one_time(&mut self, count: usize) -> Result<Vec<Block>> {
        let before = self.received_bytes;
        self.receive_blocks(count).inspect(|_| self.received_bytes = before)
    }

    /// Waits for `count` packed bits.
    pub fn receive_bits(&mut self, count: usize) -> Result<Bits> {
        let mut bytes = vec![0; count.div_ceil(8)];
        self.receive(&mut bytes)?;
        Ok(Bits::from_packed(&bytes, count).expect("the length was computed from the count"))
    }
}

/// A connected stream socket.
struct Socket {
    socket: OwnedFd,
    /// What arrived while a send was blocked. Without it, two ends that both send would wait for ever.
    inbox: VecDeque<u8>,
    most: usize,
    scratch: Vec<u8>,
}

impl Transport for Socket {
    fn send(&mut self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            match send(self.socket.as_raw_fd(), bytes, MsgFlags::MSG_DONTWAIT | MsgFlags::MSG_NOSIGNAL) {
                Ok(sent) => bytes = &bytes[sent..],
                Err(Errno::EAGAIN | Errno::EINTR) => {
                    let either = PollFlags::POLLIN | PollFlags::POLLOUT;
                    match poll(&mut [PollFd::new(self.socket.as_fd(), either)], PollTimeout::NONE) {
                        Ok(_) | Err(Errno::EINTR) => self.collect()?,
                        Err(error) => return Err(error.into()),
                    };
                }
                Err(error) => return Err(error).context("the connection to the peer failed"),
            }
        }
        Ok(())
    }

    fn receive(&mut self, bytes: &mut [u8]) -> Result<()> {
        let (buffered, mut rest) = bytes.split_at_mut(self.inbox.len().min(bytes.len()));
        self.inbox.read_exact(buffered)?;
        while !rest.is_empty() {
            let received = read(&self.socket, rest, MsgFlags::empty())?;
            rest = &mut rest[received..];
        }
        Ok(())
    }

    fn has(&mut self, count: usize) -> Result<bool> {
        while self.inbox.len() < count && self.collect()? {}
        Ok(self.inbox.len() >= count)
    }

    fn limit_lead(&mut self, bytes: usize) {
        self.most = bytes;
    }
}

impl Socket {
    /// Moves bytes that have arrived to the inbox, and returns whether there were any.
    fn collect(&mut self) -> Result<bool> {
        let received = read(&self.socket, &mut self.scratch, MsgFlags::MSG_DONTWAIT)?;
        self.inbox.extend(&self.scratch[..received]);
        check(self.inbox.len() <= self.most, "it sends more than the protocol has")?;
        Ok(received > 0)
    }
}

/// Returns 0 if nothing has arrived yet.
fn read(socket: &OwnedFd, bytes: &mut [u8], flags: MsgFlags) -> Result<usize> {
    match recv(socket.as_raw_fd(), bytes, flags) {
        Ok(0) => bail!("the peer closed the connection"),
        Err(Errno::EAGAIN | Errno::EINTR) => Ok(0),
        other => other.context("the connection to the peer failed"),
    }
}

#[cfg(test)]
pub(crate) fn pair() -> [Channel; 2] {
    <[_; 2]>::from(std::os::unix::net::UnixStream::pair().unwrap()).map(Channel::new)
}

/// Runs each party on its end of a pair.
#[cfg(test)]
pub(crate) fn both<R: Send>(run: impl Fn(&mut Channel, circuit_form::Party) -> R + Sync) -> [R; 2] {
    both_over(pair(), run)
}

/// The same on given ends.
#[cfg(test)]
pub(crate) fn both_over<R: Send>(
    [near, far]: [Channel; 2],
    run: impl Fn(&mut Channel, circuit_form::Party) -> R + Sync,
) -> [R; 2] {
    use circuit_form::Party;
    // An end closes when its party panics, so that the other does not wait for ever.
    let run = |mut channel, party| (run(&mut channel, party), channel);
    std::thread::scope(|scope| {
        let theirs = scope.spawn(|| run(far, Party::One));
        [run(near, Party::Zero), theirs.join().unwrap()].map(|(result, _)| result)
    })
}
