//! A party: attests the enclave once, then asks it for any number of computations.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use circuit_form::{Party, bits::Bits};
use enclave_platform::{KeyPair, channel::Session};
use sgx2pc_core::messages::{ComputationId, PROTOCOL, Submission, Terms, Verdict};
use sha2::{Digest, Sha256};

use crate::{Traffic, evidence::Policy, link::Link};

/// The id for a name that the parties have agreed on.
pub fn computation_id(name: &str) -> ComputationId {
    *Sha256::digest(name).first_chunk().expect("a digest has 32 bytes")
}

/// An attested channel to an enclave.
pub struct Channel {
    link: Link,
    session: Session,
    timeout: Duration,
}

impl Channel {
    /// Connects, verifies the evidence and authenticates with `keys`. This and each later step may take `timeout`.
    pub fn connect(host: &str, keys: &KeyPair, policy: &Policy, timeout: Duration) -> Result<Self> {
        let (link, session) = Link::attested(host, PROTOCOL, keys, policy, timeout)?;
        Ok(Self { link, session, timeout })
    }

    /// Submits an input and waits for the verdict. Returns the output if the terms give it to this party.
    ///
    /// The enclave's refusal is an error that downcasts to [`Refusal`](sgx2pc_core::messages::Refusal), and
    /// the channel can be used again. Any other error closes it, and leaves open whether the peer got an output:
    /// a host can always withhold a verdict. An enclave remembers ids only while it lives, so do not use this one again.
    pub fn compute(&mut self, role: Party, terms: &Terms, input: &Bits) -> Result<Option<Bits>> {
        let submission = Submission { role, terms: terms.clone(), input_bits: input.len() as u64 };
        let deadline = Instant::now() + self.timeout;
        let sent = self.link.seal(&mut self.session, &[&submission.header(), input.packed()], deadline);
        // Without the shutdown, a verdict that comes late would pass for that of the next computation.
        let message =
            sent.and_then(|()| self.link.message(&mut self.session, deadline)).map_err(|error| {
                self.link.shut_down();
                error.context("no verdict came, though the peer may have its output")
            })?;
        match Verdict::parse(&message) {
            Some((Verdict::Output(bits), packed)) => {
                Bits::from_packed(packed, bits as usize).map(Some).context("the output has the wrong length")
            }
            Some((Verdict::Done, _)) => Ok(None),
            Some((Verdict::Refused(refusal), _)) => Err(anyhow!(refusal).context("the enclave refused")),
            None => bail!("the enclave's verdict is malformed"),
        }
    }

    /// The bytes so far.
    pub fn traffic(&self) -> Traffic {
        self.link.traffic()
    }
}
