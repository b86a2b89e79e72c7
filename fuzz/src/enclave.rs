//! The enclave under any host and any parties. The bytes are a script of their moves.
//!
//! Nothing may make it panic. An output must be the right one for two submissions with the same terms, each from the
//! holder of its role's key, must go to a receiver, and must be the only one for those terms.

use std::sync::LazyLock;

use arbitrary::{Result, Unstructured};
use circuit_form::{CircuitHash, Owners, Party, Receivers, bits::Bits};
use circuitgen::{
    formats,
    generate::{self, Kind},
};
use enclave_platform::{
    Core, KeyPair, PublicKey,
    channel::{Initiator, Records, Session},
};
use sgx2pc::{native::NativePlatform, os_random};
use sgx2pc_core::{
    Enclave,
    boundary::{ConnectionId, Event, Request, decode_events},
    messages::{PROTOCOL, Submission, Terms, Verdict},
};

use crate::canonical::{self, Listed, MOST_BITS, scrambled};

const CONNECTIONS: usize = 4;
/// Handshakes are slow.
const MOST_HANDSHAKES: usize = 5;

static KEYS: LazyLock<[KeyPair; 3]> =
    LazyLock::new(|| [1, 2, 3].map(|byte| KeyPair::from_private(&[byte; 32])));

struct Channel {
    key: usize,
    session: Session,
    /// The submissions that have had no verdict, as indices. One that was tampered with is `None`.
    open: Vec<Option<usize>>,
}

struct Sent {
    key: usize,
    submission: Submission,
    input: Bits,
}

struct World {
    enclave: Enclave<NativePlatform>,
    circuits: Vec<(Listed, CircuitHash)>,
    channels: [Option<Channel>; CONNECTIONS],
    handshakes: usize,
    sent: Vec<Sent>,
    last_terms: [usize; 6],
    /// The keys whose holders have sent bytes of which the model does not know the meaning.
    garbled: Vec<PublicKey>,
    answered: Vec<(Terms, Party)>,
}

impl World {
    /// Returns what the enclave sent to connections that have no channel yet, and its report.
    fn call(&mut self, request: &[u8]) -> Vec<u8> {
        let (reply, mut unclaimed) = (self.enclave.call(request).to_vec(), Vec::new());
        for event in decode_events(&reply).expect("a reply is a list of events") {
            match event {
                Event::Send(id, bytes) if self.channel(id).is_some() => self.hear(id, bytes),
                Event::Send(_, bytes) | Event::Report(bytes) => unclaimed.extend(bytes),
                Event::Closed(id) if self.channel(id).is_some() => self.channels[id as usize] = None,
                _ => {}
            }
        }
        unclaimed
    }

    fn request(&mut self, request: &Request) -> Vec<u8> {
        self.call(&request.encode())
    }

    fn channel(&mut self, id: ConnectionId) -> Option<&mut Channel> {
        self.channels.get_mut(id as usize)?.as_mut()
    }

    fn hear(&mut self, id: ConnectionId, mut stream: &[u8]) {
        let (channel, mut records) = (self.channel(id).expect("the caller has looked"), Records::default());
        let message = loop {
            let record = records.next(&mut stream).ok().flatten().expect("a verdict is whole");
            if let Some(message) = channel.session.open(&record).expect("a verdict is for this channel") {
                break message;
            }
        };
        let key = KEYS[channel.key].public();
        let asked = (!channel.open.is_empty()).then(|| channel.open.remove(0)).flatten();
        match Verdict::parse(&message).expect("a message is a verdict") {
            (Verdict::Output(bits), packed) if !self.garbled.contains(&key) => {
                let output = Bits::from_packed(packed, bits as usize).expect("an output has its length");
                self.check_output(asked.expect("an output answers a submission"), &output);
            }
            (Verdict::Output(_), _) => {}
            (_, rest) => assert!(rest.is_empty()),
        }
    }

    fn check_output(&mut self, own: usize, output: &Bits) {
        let (own, holds_its_key) = (&self.sent[own], |sent: &Sent| {
            sent.submission.terms.keys[sent.submission.role as usize] == KEYS[sent.key].public()
        });
        let Submission { role, terms, .. } = &own.submission;
        let (circuit, _) =
            self.circuits.iter().find(|(_, hash)| *hash == terms.circuit).expect("the circuit is loaded");
        assert!(
            holds_its_key(own)
                && terms.receivers.include(*role)
                && circuit.shape.permits(&terms.owners, terms.receivers)
        );
        let mut peers = self.sent.iter().filter(|peer| {
            holds_its_key(peer)
                && peer.key != own.key
                && peer.submission.role != *role
                && peer.submission.terms == *terms
        });
        assert!(
            self.garbled.contains(&terms.keys[role.peer() as usize])
                || peers.any(|peer| {
                    let mut inputs = [&own.input; 2];
                    inputs[role.peer() as usize] = &peer.input;
                    let whole =
                        circuit.shape.wires_of(&terms.owners, role.peer()).count() * terms.batch as usize;
                    peer.input.len() == whole
                        && circuit.evaluate(&terms.owners, terms.batch, inputs) == *output
                })
        );
        let answer = (terms.clone(), *role);
        assert!(!self.answered.contains(&answer));
        self.answered.push(answer);
    }

    fn load(&mut self, bytes: &[u8]) {
        // This drops whatever the host has begun to load.
        self.request(&Request::CircuitEnd);
        self.request(&Request::CircuitChunk(bytes));
        self.request(&Request::CircuitEnd);
        self.circuits
            .extend(canonical::check(bytes).filter(|(circuit, _)| circuit.shape.inputs() <= MOST_BITS));
    }

    fn connect(&mut self, id: ConnectionId, key: usize) {
        self.handshakes += 1;
        self.request(&Request::Close(id));
        self.request(&Request::Open(id));
        let attested = self.request(&Request::Attest(&[])).try_into().expect("the report is its data");
        let (mut first, mut last) = (Vec::new(), Vec::new());
        let initiator =
            Initiator::start(PROTOCOL, &KEYS[key], os_random, &mut first).expect("it has randomness");
        let answer = self.request(&Request::Receive(id, &first));
        let session =
            initiator.finish(&answer[2..], &attested, &mut last).expect("an honest party can connect");
        self.request(&Request::Receive(id, &last));
        self.channels[id as usize] = Some(Channel { key, session, open: Vec::new() });
    }

    /// Each byte of the terms is a change to the submission before, so that one mutation can change both of a pair.
    fn submit(&mut self, id: ConnectionId, script: &mut Unstructured) -> Result<()> {
        let [role, changes @ .., extra, seed, place, flip] = script.arbitrary::<[u8; 11]>()?.map(usize::from);
        self.last_terms.iter_mut().zip(changes).for_each(|(term, change)| *term ^= change);
        let [keys, name, circuit, owners, receivers, batch] = self.last_terms;
        let Some((circuit, hash)) = self.circuits.get(circuit % self.circuits.len().max(1)) else {
            return Ok(());
        };
        let owners = Owners::new((0..3).map(|group| Party::BOTH[(owners ^ 6) >> group & 1]).collect())
            .expect("they are three");
        let role = Party::BOTH[role % 2];
        let input =
            scrambled(circuit.shape.wires_of(&owners, role).count() * (batch + 1) + extra / 250, seed as u64);
        let terms = Terms {
            circuit: *hash,
            owners,
            receivers: [Receivers::Both, Receivers::Only(Party::One), Receivers::Only(Party::Zero)]
                [receivers % 3],
            batch: batch as u32 + 1,
            keys: [keys % 3, (1 + keys / 3) % 3].map(|key| KEYS[key].public()),
            id: [name as u8 % 4; 16],
        };
        let submission = Submission { role, terms, input_bits: input.len() as u64 };
        let mut message = [&submission.header(), input.packed()].concat();
        let tampered = message
            .get_mut(place)
            .filter(|_| place >= 1 && flip > 0)
            .map(|byte| *byte ^= flip as u8)
            .is_some();
        let index = self.sent.len();
        let Some(channel) = self.channel(id) else { return Ok(()) };
        let (key, mut stream) = (channel.key, Vec::new());
        channel.open.push((!tampered).then_some(index));
        channel.session.seal(&[&message], &mut stream).expect("it is small");
        self.garbled.extend(tampered.then(|| KEYS[key].public()));
        self.sent.push(Sent { key, submission, input });
        self.request(&Request::Receive(id, &stream));
        Ok(())
    }

    fn step(&mut self, script: &mut Unstructured) -> Result<()> {
        fn bytes<'a>(script: &mut Unstructured<'a>) -> Result<&'a [u8]> {
            let length = script.arbitrary::<u16>()?;
            script.bytes(usize::from(length).min(script.len()))
        }
        let code: u8 = script.arbitrary()?;
        let id = ConnectionId::from(code >> 4) % CONNECTIONS as ConnectionId;
        match code % 16 {
            0 => self.load(bytes(script)?),
            1 if self.handshakes < MOST_HANDSHAKES => {
                self.connect(id, usize::from(script.arbitrary::<u8>()?) % KEYS.len())
            }
            2 => self.submit(id, script)?,
            3 => drop(self.request(&Request::Evaluate(id))),
            4 => drop(self.request(&Request::Expire(id))),
            5 => drop(self.request(&Request::Close(id))),
            6 => drop(self.request(&Request::Open(id))),
            7 => drop(self.request(&Request::Receive(id, bytes(script)?))),
            8 => drop(self.request(&Request::CircuitChunk(bytes(script)?))),
            9 => drop(self.call(bytes(script)?)),
            10 => {
                let (message, mut stream) = (bytes(script)?, Vec::new());
                let Some(channel) = self.channel(id) else { return Ok(()) };
                channel.session.seal(&[message], &mut stream).expect("it is small");
                let key = KEYS[channel.key].public();
                self.garbled.push(key);
                self.request(&Request::Receive(id, &stream));
            }
            _ => {}
        }
        Ok(())
    }
}

pub fn check(bytes: &[u8]) -> bool {
    let (circuits, channels, sent, last_terms, answered) = Default::default();
    let enclave = Enclave::start().expect("it has randomness");
    let mut world =
        World { enclave, circuits, channels, handshakes: 0, sent, last_terms, garbled: Vec::new(), answered };
    let mut script = Unstructured::new(bytes);
    while !script.is_empty() && world.step(&mut script).is_ok() {}
    !world.answered.is_empty()
}

pub fn seeds() -> Vec<Vec<u8>> {
    let universal = formats::read(&b"C 0 1\nX 0 1 2 3\nY 2 3 4\nU 2 3 5\nO 2 3 4 5"[..], "seed".as_ref());
    let circuits = [
        generate::awkward(3),
        generate::sequential(Kind::Mixed, 70).expect("it is small"),
        generate::random(Kind::Mixed, 70, Some(4), 1).expect("it is small"),
        universal.expect("it is a circuit"),
    ];
    let script = |circuit: &circuitgen::Circuit| {
        let encoded: Vec<u8> = circuit.encoding().chunks().flatten().copied().collect();
        let submit =
            |party: u8| [party << 4 | 2, party, 0, 0, 0, 0, 1 - party, 2 - 2 * party, 0, party, 0, 0];
        let (load, connect, evaluate) = ([0], [0x01, 0, 0x11, 1], [3]);
        let length = (encoded.len() as u16).to_le_bytes();
        [&load[..], &length, &encoded, &connect, &submit(0), &submit(1), &evaluate].concat()
    };
    circuits.iter().map(script).collect()
}
