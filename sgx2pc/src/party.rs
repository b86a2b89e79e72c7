//! A party: attests the enclave once, then asks it for any number of computations.

use std::{
    io::{ErrorKind, Read, Write},
    net::{Shutdown, TcpStream, ToSocketAddrs},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail};
use circuit_form::{Party, bits::Bits};
use enclave_platform::{
    KeyPair,
    channel::{Initiator, Records, Session},
};
use sgx2pc_core::messages::{ComputationId, PROTOCOL, Submission, Terms, Verdict};
use sha2::{Digest, Sha256};

use crate::{
    Traffic,
    evidence::{Evidence, Policy},
};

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
        let deadline = Instant::now() + timeout;
        let mut link =
            Link::connect(host, timeout).with_context(|| format!("cannot reach the host at {host}"))?;
        let (mut first, mut last) = (Vec::new(), Vec::new());
        let initiator = Initiator::start(PROTOCOL, keys, crate::os_random, &mut first)?;
        link.send(&first, deadline)?;
        let attested = policy.verify(&Evidence::decode(&link.record(deadline)?)?)?;
        let session = initiator.finish(&link.record(deadline)?, &attested, &mut last)?;
        link.send(&last, deadline)?;
        Ok(Self { link, session, timeout })
    }

    /// Submits an input and waits for the verdict. Returns the output if the terms give it to this party.
    ///
    /// The enclave's refusal is an error that downcasts to [`Refusal`](sgx2pc_core::messages::Refusal), and
    /// the channel can be used again. Any other error closes it, and leaves open whether the peer got an output:
    /// a host can always withhold a verdict. An enclave remembers ids only while it lives, so do not use this one again.
    pub fn compute(&mut self, role: Party, terms: &Terms, input: &Bits) -> Result<Option<Bits>> {
        let submission = Submission { role, terms: terms.clone(), input_bits: input.len() as u64 };
        // Without the shutdown, a verdict that comes late would pass for that of the next computation.
        let message = self.exchange(&submission, input).map_err(|error| {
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

    /// Changes how long each later step may take.
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.timeout = timeout;
    }

    /// The bytes so far.
    pub fn traffic(&self) -> Traffic {
        self.link.traffic
    }

    fn exchange(
        &mut self,
        submission: &Submission,
        input: &Bits,
    ) -> Result<enclave_platform::channel::Message> {
        let deadline = Instant::now() + self.timeout;
        let mut stream = Vec::new();
        self.session.seal(&[&submission.header(), input.packed()], &mut stream)?;
        self.link.send(&stream, deadline)?;
        loop {
            if let Some(message) = self.session.open(&self.link.record(deadline)?)? {
                return Ok(message);
            }
        }
    }
}

/// A socket that carries records, under deadlines that a trickle of bytes cannot stretch.
struct Link {
    stream: TcpStream,
    records: Records,
    buffer: Vec<u8>,
    unread: std::ops::Range<usize>,
    traffic: Traffic,
}

impl Link {
    fn connect(host: &str, timeout: Duration) -> Result<Self> {
        let mut connected = Err(ErrorKind::NotFound.into());
        for address in host.to_socket_addrs()? {
            connected = connected.or_else(|_| TcpStream::connect_timeout(&address, timeout));
        }
        let stream = connected?;
        stream.set_nodelay(true)?;
        let (records, traffic) = (Records::default(), Traffic::default());
        Ok(Self { stream, records, buffer: vec![0; 1 << 16], unread: 0..0, traffic })
    }

    fn send(&mut self, mut bytes: &[u8], deadline: Instant) -> Result<()> {
        while !bytes.is_empty() {
            self.stream.set_write_timeout(Some(time_left(deadline)?))?;
            let sent = moved(self.stream.write(bytes))?;
            self.traffic.sent_bytes += sent as u64;
            bytes = &bytes[sent..];
        }
        Ok(())
    }

    fn record(&mut self, deadline: Instant) -> Result<Vec<u8>> {
        loop {
            let mut unread = &self.buffer[self.unread.clone()];
            let record = self.records.next(&mut unread)?;
            self.unread.start = self.unread.end - unread.len();
            if let Some(record) = record {
                return Ok(record);
            }
            self.stream.set_read_timeout(Some(time_left(deadline)?))?;
            self.unread = 0..moved(self.stream.read(&mut self.buffer))?;
            self.traffic.received_bytes += self.unread.end as u64;
        }
    }

    fn shut_down(&self) {
        // It fails only if the connection is gone already.
        self.stream.shutdown(Shutdown::Both).ok();
    }
}

fn time_left(deadline: Instant) -> Result<Duration> {
    let left = deadline.saturating_duration_since(Instant::now());
    Some(left).filter(|left| !left.is_zero()).context("timed out waiting for the host or the peer")
}

/// The bytes that a read or write moved. It is 0 if the caller should look at the clock and try again.
fn moved(result: std::io::Result<usize>) -> Result<usize> {
    match result {
        Ok(0) => bail!("the host closed the connection"),
        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => Ok(0),
        other => other.context("the connection to the host failed"),
    }
}
