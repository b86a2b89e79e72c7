//! A TCP connection that carries ciphertexts and public keys, and counts their bytes.

use std::{
    io::{Read, Write},
    net::{Shutdown, SocketAddr, TcpListener, TcpStream},
};

use anyhow::{Context, Result, ensure};
use study_host::Traffic;

/// It is neither encrypted nor authenticated.
pub struct Link {
    stream: TcpStream,
    traffic: Traffic,
}

/// The bytes of several links.
pub fn total(all: impl IntoIterator<Item = Traffic>) -> Traffic {
    all.into_iter().fold(Traffic::default(), |sum, each| Traffic {
        sent_bytes: sum.sent_bytes + each.sent_bytes,
        received_bytes: sum.received_bytes + each.received_bytes,
    })
}

impl Link {
    fn new(stream: TcpStream) -> Result<Self> {
        stream.set_nodelay(true)?;
        Ok(Self { stream, traffic: Traffic::default() })
    }

    /// Connects.
    pub fn connect(address: SocketAddr) -> Result<Self> {
        Self::new(TcpStream::connect(address).with_context(|| format!("cannot reach {address}"))?)
    }

    /// Waits for a connection.
    pub fn accept(listener: &TcpListener) -> Result<Self> {
        Self::new(listener.accept()?.0)
    }

    /// Sends bytes whose number the peer knows.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.traffic.sent_bytes += bytes.len() as u64;
        self.stream.write_all(bytes).context("the peer has left")
    }

    /// Fills `bytes`.
    pub fn read(&mut self, bytes: &mut [u8]) -> Result<()> {
        self.traffic.received_bytes += bytes.len() as u64;
        self.stream.read_exact(bytes).context("the peer has left")
    }

    /// Reads one byte.
    pub fn byte(&mut self) -> Result<u8> {
        let mut byte = [0];
        self.read(&mut byte).map(|()| byte[0])
    }

    /// Sends a message with its length.
    pub fn send(&mut self, message: &[u8]) -> Result<()> {
        self.write(&u32::try_from(message.len())?.to_le_bytes())?;
        self.write(message)
    }

    /// Takes a message of at most `most` bytes.
    pub fn receive(&mut self, most: usize) -> Result<Vec<u8>> {
        let mut length = [0; 4];
        self.read(&mut length)?;
        let length = u32::from_le_bytes(length) as usize;
        ensure!(length <= most, "the peer sends {length} bytes, where the parameters allow {most}");
        let mut message = vec![0; length];
        self.read(&mut message).map(|()| message)
    }

    /// Ends the connection in both directions.
    pub fn shut_down(&self) {
        // It fails only if the connection is gone already.
        self.stream.shutdown(Shutdown::Both).ok();
    }

    /// The bytes so far.
    pub fn traffic(&self) -> Traffic {
        self.traffic
    }
}
