//! A small service, over loopback and through the bare boundary.

use std::thread;

use enclave_platform::{KeyPair, PlatformError};
use enclave_service::{Outbox, Peer, Refusal, Served, Service, boundary::Kind};
use study_host::{Channel, EnclaveOptions, Hosted, Mode, NativePlatform, Policy, Server, os_random};

/// Answers with the party's key and its message, and refuses an empty one.
struct Echo;

impl Service for Echo {
    const PROTOCOL: &'static [u8] = b"echo";

    fn start() -> Result<Self, PlatformError> {
        Ok(Self)
    }

    fn message(&mut self, from: Peer, message: &mut [u8], out: &mut Outbox) -> Result<(), Refusal> {
        if message.is_empty() {
            return Err(Refusal("it is empty"));
        }
        out.send(from.connection, &[&from.key, message])
    }

    fn command(&mut self, command: &[u8], out: &mut Outbox) -> Result<(), Refusal> {
        out.tell(command)
    }
}

fn echo() -> Hosted {
    let options = EnclaveOptions { enclave: Mode::Native, images: None, memcheck: None };
    options.start::<Served<Echo, NativePlatform>>("echo", 0).unwrap()
}

fn connect(address: &str, protocol: &[u8], policy: &Policy) -> anyhow::Result<(Channel, KeyPair)> {
    let keys = KeyPair::generate(os_random)?;
    Ok((Channel::connect(address, protocol, &keys, policy)?, keys))
}

#[test]
fn a_long_message_is_answered_and_a_refusal_reaches_both_sides() {
    let mut server = Server::bind("127.0.0.1:0", echo()).unwrap();
    let address = server.address().unwrap().to_string();
    let party = thread::spawn(move || {
        let (mut channel, keys) = connect(&address, Echo::PROTOCOL, &Policy::insecure()).unwrap();
        let long = vec![7; 200_000];
        channel.send(&[&long]).unwrap();
        assert_eq!(channel.receive().unwrap()[..], [&keys.public()[..], &long].concat());
        channel.send(&[]).unwrap();
        assert_eq!(channel.receive().unwrap_err().to_string(), "the enclave refused: it is empty");
        channel.traffic()
    });
    assert_eq!(server.serve_until(|_| false).unwrap_err().to_string(), "the enclave refused: it is empty");
    let (theirs, ours) = (party.join().unwrap(), server.progress());
    assert_eq!((ours.channels, ours.messages), (1, 1));
    assert_eq!(
        (ours.traffic.sent_bytes, ours.traffic.received_bytes),
        (theirs.received_bytes, theirs.sent_bytes)
    );
}

#[test]
fn another_protocol_and_mock_evidence_get_no_channel() {
    for (protocol, policy) in [(&b"other"[..], Policy::insecure()), (Echo::PROTOCOL, Policy::default())] {
        let mut server = Server::bind("127.0.0.1:0", echo()).unwrap();
        let address = server.address().unwrap().to_string();
        let party = thread::spawn(move || connect(&address, protocol, &policy).is_err());
        assert!(server.serve_until(|progress| progress.channels > 0).is_err());
        assert!(party.join().unwrap());
    }
}

#[test]
fn a_connections_name_serves_once() {
    let mut enclave = echo();
    assert_eq!(enclave.command(b"hello").unwrap(), b"hello");
    let mut request = |kind| enclave.call(kind, 1, &[]).unwrap().contents(Kind::Bytes).is_ok();
    assert_eq!(
        [Kind::Open, Kind::Close, Kind::Open, Kind::Delivered].map(&mut request),
        [true, true, false, false]
    );
}
