//! The parties' side of the odd-round protocol (figure 6) and of its dual. [`Oracle`] is the enclave's.

use anyhow::{Context, Result, bail, ensure};
use circuit_form::{Party, Receivers};
use enclave_platform::KeyPair;
use enclave_service::Service;
use hybrid_enclave::{Fault, Functions, Oracle};
use study_host::{Channel, Policy, Server, Traffic, os_random};

/// A party's way to the enclave, once the terms are agreed.
pub enum Odd {
    /// She hosts it.
    Alice(Box<Server>),
    /// He has attested it.
    Bob(Box<Channel>),
}

impl Odd {
    /// Serves Bob until he has named his terms, which must be these.
    pub fn host(mut server: Server, terms: &[u8]) -> Result<Self> {
        ensure!(server.told()? == terms, "Bob has named other terms");
        Ok(Self::Alice(server.into()))
    }

    /// Attests the enclave, and waits until it has accepted the terms.
    pub fn attest(address: &str, policy: &Policy, terms: &[u8]) -> Result<Self> {
        let keys = KeyPair::generate(os_random)?;
        let mut channel = Channel::connect(address, Oracle::<Functions>::PROTOCOL, &keys, policy)?;
        channel.send(&[terms])?;
        channel.receive()?;
        Ok(Self::Bob(channel.into()))
    }

    /// Whose way it is.
    pub fn party(&self) -> Party {
        match self {
            Self::Alice(_) => Party::Zero,
            Self::Bob(_) => Party::One,
        }
    }

    /// The bytes so far.
    pub fn traffic(&self) -> Traffic {
        match self {
            Self::Alice(server) => server.progress().traffic,
            Self::Bob(channel) => channel.traffic(),
        }
    }

    /// Evaluates the next odd round. The output is empty if this party is not owed it.
    pub fn evaluate(&mut self, receivers: Receivers, input: &[u8]) -> Result<Vec<u8>> {
        match self {
            Self::Alice(server) => {
                let messages = server.progress().messages;
                server.command(input)?;
                server.serve_until(|progress| progress.messages > messages)?;
            }
            Self::Bob(channel) => channel.send(&[input])?,
        }
        if !receivers.include(self.party()) {
            return Ok(Vec::new());
        }
        match self {
            Self::Alice(server) => output(&server.told()?),
            Self::Bob(channel) => output(&channel.receive()?),
        }
    }
}

fn output(answer: &[u8]) -> Result<Vec<u8>> {
    let (&fault, output) = answer.split_first().context("the enclave's answer is empty")?;
    if let Some(cause) = Fault(fault).cause() {
        bail!("the enclave gave no output: {cause}");
    }
    Ok(output.to_vec())
}
