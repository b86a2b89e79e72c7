//! A test as the enclave's host and as its parties, with no sockets.

use std::collections::HashMap;

use circuit_form::{Party, bits::Bits};
use enclave_platform::{
    KeyPair,
    channel::{Initiator, Records, Session},
};
use sgx2pc::{enclave::Enclave, evidence::Policy, os_random};
use sgx2pc_core::{
    boundary::{ConnectionId, Event, Request},
    messages::{PROTOCOL, Refusal, Submission, Terms, Verdict},
};

use super::{half_adder, keys, terms};

pub const ALICE: ConnectionId = 0;
pub const BOB: ConnectionId = 1;
pub const THIRD: ConnectionId = 2;

/// An enclave that has loaded the half adder, with Alice and Bob connected.
pub struct Rig {
    pub enclave: Enclave,
    pub keys: [KeyPair; 2],
    pub sessions: HashMap<ConnectionId, Session>,
    pub inboxes: HashMap<ConnectionId, Vec<u8>>,
    pub evaluates: bool,
    /// Every request and every event, which is all that a host sees.
    pub seen: Vec<Vec<u8>>,
}

/// A party's output, or why it has none.
pub type Outcome = Result<Option<String>, Refusal>;

impl Rig {
    pub fn new() -> Self {
        Self::around(super::enclave())
    }

    pub fn around(enclave: Enclave) -> Self {
        let (sessions, inboxes, seen) = Default::default();
        let mut rig = Rig { enclave, keys: [keys(), keys()], sessions, inboxes, evaluates: true, seen };
        rig.enclave.load(&half_adder()).unwrap();
        rig.reconnect(ALICE);
        rig.reconnect(BOB);
        rig
    }

    /// Gives Alice or Bob a new channel.
    pub fn reconnect(&mut self, id: ConnectionId) {
        self.request(Request::Close(id));
        self.inboxes.remove(&id);
        self.connect(id, &KeyPair::from_private(self.keys[id as usize].private()));
    }

    pub fn terms(&self, id: &str) -> Terms {
        terms(half_adder().hash(), [&self.keys[0], &self.keys[1]], id)
    }

    pub fn request(&mut self, request: Request) {
        let reply = self.enclave.call(&request).unwrap();
        self.seen.push(request.encode());
        for event in reply.events().unwrap() {
            self.seen.push(if let Event::Send(_, bytes) = event {
                bytes.to_vec()
            } else {
                format!("{event:?}").into()
            });
            match event {
                Event::Send(id, bytes) => self.inboxes.entry(id).or_default().extend(bytes),
                Event::Agreed(id) if self.evaluates => self.request(Request::Evaluate(id)),
                _ => {}
            }
        }
    }

    pub fn connect(&mut self, id: ConnectionId, keys: &KeyPair) {
        let attested = Policy::insecure().verify(&self.enclave.evidence().unwrap()).unwrap();
        let (mut first, mut last) = (vec![], vec![]);
        let initiator = Initiator::start(PROTOCOL, keys, os_random, &mut first).unwrap();
        self.request(Request::Open(id));
        self.request(Request::Receive(id, &first));
        let answer = self.inboxes.remove(&id).unwrap();
        self.sessions.insert(id, initiator.finish(&answer[2..], &attested, &mut last).unwrap());
        self.request(Request::Receive(id, &last));
    }

    pub fn seal(&mut self, id: ConnectionId, role: Party, terms: &Terms, input: &str) -> Vec<u8> {
        let input: Bits = input.parse().unwrap();
        let header = Submission { role, terms: terms.clone(), input_bits: input.len() as u64 }.header();
        let mut stream = vec![];
        self.sessions.get_mut(&id).unwrap().seal(&[&header, input.packed()], &mut stream).unwrap();
        stream
    }

    pub fn submit(&mut self, id: ConnectionId, role: Party, terms: &Terms, input: &str) {
        let stream = self.seal(id, role, terms, input);
        stream.chunks(1 << 16).for_each(|piece| self.request(Request::Receive(id, piece)));
    }

    /// What the party has been told since the last look, if anything.
    pub fn outcome(&mut self, id: ConnectionId) -> Option<Outcome> {
        let inbox = self.inboxes.remove(&id)?;
        let (mut stream, mut records, session) =
            (&inbox[..], Records::default(), self.sessions.get_mut(&id).unwrap());
        let message = loop {
            if let Some(message) = session.open(&records.next(&mut stream).unwrap().unwrap()).unwrap() {
                break message;
            }
        };
        assert!(stream.is_empty());
        Some(match Verdict::parse(&message).unwrap() {
            (Verdict::Output(bits), packed) => {
                Ok(Some(Bits::from_packed(packed, bits as usize).unwrap().to_text()))
            }
            (Verdict::Done, []) => Ok(None),
            (Verdict::Refused(refusal), []) => Err(refusal),
            _ => panic!("bytes follow a verdict that has no output"),
        })
    }

    pub fn compute(&mut self, terms: [&Terms; 2], inputs: [&str; 2]) -> [Outcome; 2] {
        self.submit(ALICE, Party::Zero, terms[0], inputs[0]);
        self.submit(BOB, Party::One, terms[1], inputs[1]);
        [ALICE, BOB].map(|id| self.outcome(id).unwrap())
    }

    #[track_caller]
    pub fn assert_still_serves(&mut self) {
        let terms = self.terms("afterwards");
        assert_eq!(self.compute([&terms; 2], ["1", "1"]), [output("10"), output("10")]);
    }
}

pub fn output(bits: &str) -> Outcome {
    Ok(Some(bits.into()))
}
