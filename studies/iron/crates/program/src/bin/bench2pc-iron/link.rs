//! A plain connection between two roles. Each message's size is known to both.

use std::{
    io::{Read, Write},
    net::{TcpListener, TcpStream},
};

use anyhow::{Context, Result, ensure};
use bench2pc_iron::random;
use enclave_platform::{KeyPair, PublicKey};
use iron_scheme::encryption::{self, ciphertext_bytes};

pub struct Link(TcpStream);

pub fn listen(address: &str) -> Result<TcpListener> {
    TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"))
}

impl Link {
    pub fn accept(listener: &TcpListener) -> Result<Self> {
        Self::new(listener.accept()?.0)
    }

    pub fn connect(address: &str) -> Result<Self> {
        Self::new(TcpStream::connect(address).with_context(|| format!("cannot reach {address}"))?)
    }

    fn new(stream: TcpStream) -> Result<Self> {
        stream.set_nodelay(true)?;
        Ok(Self(stream))
    }

    pub fn send(&mut self, bytes: &[u8]) -> Result<()> {
        self.0.write_all(bytes).context("the connection to another role failed")
    }

    pub fn fill(&mut self, bytes: &mut [u8]) -> Result<()> {
        self.0.read_exact(bytes).context("the connection to another role failed")
    }

    pub fn receive<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.fill(&mut bytes).map(|()| bytes)
    }

    /// Lets the other end take its next step.
    pub fn signal(&mut self) -> Result<()> {
        self.send(&[0])
    }

    pub fn await_signal(&mut self) -> Result<()> {
        self.receive::<1>().map(drop)
    }

    /// Whoever has a function's or an identity's key can use it, so it is encrypted to the party that it is meant for.
    pub fn send_key(&mut self, recipient: &PublicKey, key: &[u8]) -> Result<()> {
        let mut ciphertext = Vec::new();
        encryption::encrypt(recipient, recipient, &random()?, key, 8 * key.len(), &mut ciphertext);
        self.send(&ciphertext)
    }

    pub fn receive_key<const N: usize>(&mut self, own: &KeyPair) -> Result<[u8; N]> {
        let (mut ciphertext, mut key) = (vec![0; ciphertext_bytes(8 * N)], [0; N]);
        self.fill(&mut ciphertext)?;
        let opened = encryption::decrypt(own.private(), &own.public(), &ciphertext, 8 * N, &mut key);
        ensure!(opened, "the authority's key is for another decryptor");
        Ok(key)
    }
}
