//! The protocol: takes submissions, pairs them, checks their terms, and evaluates.

use alloc::{string::ToString, vec::Vec};
use core::{fmt::Display, marker::PhantomData};

use circuit_form::{CircuitHash, DecodeError, Decoder, Party};
use enclave_platform::{
    Core, KeyPair, Platform, PlatformError,
    channel::{ChannelError, MAX_MESSAGE_BYTES, Message, Received, Responder},
    report_data,
};
use sha2::{Digest, Sha256};
use word_form::Program;

use crate::{
    boundary::{ConnectionId, Event, Events, Request},
    connections::{Connections, Pending},
    evaluator::Evaluator,
    ledger::{Ledger, Ticket},
    loaded::Loaded,
    messages::{Ending, PROTOCOL, Refusal, Submission, Verdict},
};

/// Leaves room in a message for the verdict's header.
const MAX_OUTPUT_BITS: u64 = (MAX_MESSAGE_BYTES as u64 - 16) * 8;

/// Anyone can connect, so what all parties together can make the enclave hold is bounded.
const MAX_HELD_BYTES: usize = 8 * MAX_MESSAGE_BYTES;
/// So is the work of one computation, over all instances. Nobody else is served meanwhile.
const MAX_WORK: u64 = 1 << 35;
/// A connection that holds no more than this is never closed to make room for another.
const SMALL_HOLDING_BYTES: usize = 2048;

/// More than any request takes of the stack, where registers and the cipher's blocks are spilt.
const WIPED_STACK_BYTES: usize = 32 << 10;

/// The enclave's whole state.
pub struct Enclave<P> {
    /// Made at the start and never stored, so nothing that was sent to one enclave opens in another.
    keys: KeyPair,
    loading: Decoder<Evaluator>,
    circuits: Vec<(CircuitHash, Loaded)>,
    connections: Connections,
    ledger: Ledger,
    events: Events,
    platform: PhantomData<P>,
}

impl<P: Platform> Core for Enclave<P> {
    fn start() -> Result<Self, PlatformError> {
        Ok(Self {
            keys: KeyPair::generate(P::random)?,
            loading: Decoder::default(),
            circuits: Vec::new(),
            connections: Connections::default(),
            ledger: Ledger::new(),
            events: Events::default(),
            platform: PhantomData,
        })
    }

    fn call(&mut self, request: &[u8]) -> &[u8] {
        self.answer(request);
        zeroize::zeroize_stack::<WIPED_STACK_BYTES>();
        self.events.bytes()
    }
}

impl<P: Platform> Enclave<P> {
    /// Not inlined, so that its frame lies in the part of the stack that is wiped.
    #[inline(never)]
    fn answer(&mut self, request: &[u8]) {
        self.events = Events::default();
        match postcard::from_bytes(request) {
            Ok(Request::Attest(target)) => match P::report(target, &report_data(&self.keys.public())) {
                Ok(report) => self.events.push(&Event::Report(&report)),
                Err(error) => self.fail(error),
            },
            Ok(Request::CircuitChunk(chunk)) => {
                self.load_chunk(chunk).unwrap_or_else(|error| self.fail(error))
            }
            Ok(Request::CircuitEnd) => self.load_end().unwrap_or_else(|error| self.fail(error)),
            Ok(Request::Program(bytes)) => match Program::decode(bytes) {
                Ok(program) => self
                    .load_program(program, Sha256::digest(bytes).into())
                    .unwrap_or_else(|error| self.fail(error)),
                Err(error) => self.fail(error),
            },
            Ok(Request::Open(id)) => self.open(id),
            Ok(Request::Receive(id, bytes)) => {
                self.receive(id, bytes).unwrap_or_else(|refusal| self.close(id, Some(refusal)));
            }
            Ok(Request::Evaluate(id)) => self.evaluate(id),
            Ok(Request::Expire(id)) => {
                if let Some(ticket) = self.connections.ticket(id) {
                    self.refuse(ticket, Refusal::TimedOut);
                }
            }
            Ok(Request::Close(id)) => self.close(id, None),
            Err(_) => self.fail("malformed request"),
        }
    }

    fn fail(&mut self, reason: impl Display) {
        self.events.push(&Event::Failed(&reason.to_string()));
    }

    /// A failure drops what was loaded of the circuit, and the next chunk starts another.
    fn load_chunk(&mut self, chunk: &[u8]) -> Result<(), DecodeError> {
        let loading = core::mem::take(&mut self.loading).feed(chunk)?;
        if !P::has_headroom() {
            return Err(DecodeError::OutOfMemory);
        }
        self.loading = loading;
        Ok(())
    }

    fn load_end(&mut self) -> Result<(), DecodeError> {
        let (evaluator, hash) = core::mem::take(&mut self.loading).finish()?;
        self.keep(hash, Loaded::Gates(evaluator))
    }

    fn load_program(&mut self, program: Program, hash: CircuitHash) -> Result<(), DecodeError> {
        let evaluator = word_evaluator::Evaluator::new(program)?;
        if !P::has_headroom() {
            return Err(DecodeError::OutOfMemory);
        }
        self.keep(hash, Loaded::Words(evaluator))
    }

    fn keep(&mut self, hash: CircuitHash, evaluator: Loaded) -> Result<(), DecodeError> {
        if self.circuits.iter().all(|(loaded, _)| *loaded != hash) {
            self.circuits.try_reserve(1)?;
            self.circuits.push((hash, evaluator));
        }
        self.events.push(&Event::Loaded(hash));
        Ok(())
    }

    /// Closes those that hold the most until memory is no longer short, and returns whether that helped. So large
    /// messages, finished or stalled, cannot keep small ones out.
    fn make_room(&mut self) -> bool {
        loop {
            let held: usize = self.connections.held_bytes().map(|(bytes, _)| bytes).sum();
            if held <= MAX_HELD_BYTES && P::has_headroom() {
                return true;
            }
            match self.connections.held_bytes().max() {
                Some((bytes, id)) if bytes > SMALL_HOLDING_BYTES => self.close(id, Some(Refusal::TooLarge)),
                _ => return false,
            }
        }
    }

    fn open(&mut self, id: ConnectionId) {
        if self.connections.get(id).is_some() {
            return self.fail("that connection is open already");
        }
        let channel =
            self.make_room().then(|| Responder::new(PROTOCOL, &self.keys, P::random).ok()).flatten();
        if !channel.is_some_and(|channel| self.connections.add(id, channel)) {
            self.events.push(&Event::Closed(id));
        }
    }

    /// An error ends the connection.
    fn receive(&mut self, id: ConnectionId, mut bytes: &[u8]) -> Result<(), Refusal> {
        while let Some(connection) = self.connections.get(id) {
            let mut answer = Vec::new();
            let received =
                connection.channel.receive(&mut bytes, &mut answer).map_err(|error| match error {
                    ChannelError::TooLarge | ChannelError::OutOfMemory => Refusal::TooLarge,
                    _ => Refusal::Malformed,
                })?;
            if !self.make_room() || !answer.is_empty() && !self.events.try_push(&Event::Send(id, &answer)) {
                return Err(Refusal::TooLarge);
            }
            match received {
                None => break,
                Some(Received::Established) => self.events.push(&Event::Idle(id)),
                Some(Received::Message(message)) => self.submit(id, message)?,
            }
        }
        Ok(())
    }

    fn submit(&mut self, id: ConnectionId, message: Message) -> Result<(), Refusal> {
        let (submission, _) = Submission::parse(&message).ok_or(Refusal::Malformed)?;
        let connection = self.connections.get(id).filter(|connection| connection.pending.is_none());
        let key =
            connection.and_then(|connection| connection.channel.session()).ok_or(Refusal::Malformed)?.peer();
        let (role, keys, ticket) = (submission.role, submission.terms.keys, Ticket::new(&submission.terms));

        let admitted = if keys[role as usize] != key || keys[role.peer() as usize] == key {
            Err(Refusal::WrongKey)
        } else {
            // The holder of the ticket's other key may join a party that waits. Anyone else needs a new ticket.
            match self.connections.pending(ticket).map(|pending| &pending.submission).collect::<Vec<_>>()[..]
            {
                [first] if first.terms.keys[first.role as usize] != key => Ok(Event::Agreed(id)),
                _ => self.ledger.claim(ticket).map(|()| Event::Waiting(id)),
            }
        };
        let event = match admitted {
            Ok(event) => event,
            Err(refusal) => {
                self.connections.tell(id, Verdict::Refused(refusal), &[], &mut self.events);
                return Ok(());
            }
        };
        let connection = self.connections.get(id).ok_or(Refusal::Malformed)?;
        connection.pending = Some(Pending { connection: id, ticket, submission, message });
        let checked = match self.connections.pending(ticket).collect::<Vec<_>>()[..] {
            [first, second] => check(&self.circuits, [first, second]).map(drop),
            _ => Ok(()),
        };
        match checked {
            Ok(()) => self.events.push(&event),
            Err(refusal) => self.refuse(ticket, refusal),
        }
        Ok(())
    }

    fn evaluate(&mut self, id: ConnectionId) {
        let paired =
            self.connections.ticket(id).filter(|&ticket| self.connections.pending(ticket).count() == 2);
        let Some(ticket) = paired else { return };
        let mut pair = self.connections.withdraw(ticket);
        pair.sort_unstable_by_key(|pending| pending.submission.role as u8);
        let terms = &pair[0].submission.terms;
        let evaluated = check(&self.circuits, [&pair[0], &pair[1]]).and_then(|index| {
            let evaluator = &mut self.circuits[index].1;
            let inputs = [pair[0].input(), pair[1].input()];
            let output = evaluator.evaluate(&terms.owners, terms.batch as usize, inputs);
            let output = output.ok().filter(|_| P::has_headroom()).ok_or(Refusal::TooLarge)?;
            Ok((output, u64::from(terms.batch) * u64::from(evaluator.shape().outputs)))
        });
        self.ledger.settle(ticket, if evaluated.is_ok() { Ending::Evaluated } else { Ending::Refused });
        for party in &pair {
            let (verdict, output) = match &evaluated {
                Ok((output, bits)) if terms.receivers.include(party.submission.role) => {
                    (Verdict::Output(*bits), &output[..])
                }
                Ok(_) => (Verdict::Done, &[][..]),
                Err(refusal) => (Verdict::Refused(*refusal), &[][..]),
            };
            self.connections.tell(party.connection, verdict, output, &mut self.events);
        }
    }

    /// Ends a computation: wipes its inputs, and tells whoever has submitted to it.
    fn refuse(&mut self, ticket: Ticket, refusal: Refusal) {
        let ending = match refusal {
            Refusal::TimedOut => Ending::TimedOut,
            Refusal::PeerLeft => Ending::Aborted,
            _ => Ending::Refused,
        };
        self.ledger.settle(ticket, ending);
        for pending in self.connections.withdraw(ticket) {
            self.connections.tell(pending.connection, Verdict::Refused(refusal), &[], &mut self.events);
        }
    }

    fn close(&mut self, id: ConnectionId, farewell: Option<Refusal>) {
        let ticket = self
            .connections
            .get(id)
            .and_then(|connection| connection.pending.take())
            .map(|pending| pending.ticket);
        if let Some(refusal) = farewell {
            self.connections.tell(id, Verdict::Refused(refusal), &[], &mut self.events);
        }
        self.connections.remove(id, &mut self.events);
        if let Some(ticket) = ticket {
            self.refuse(ticket, Refusal::PeerLeft);
        }
    }
}

/// Checks that two submissions may be evaluated together, and returns the index of their circuit.
fn check(circuits: &[(CircuitHash, Loaded)], pair: [&Pending; 2]) -> Result<usize, Refusal> {
    let [first, second] = pair.map(|pending| &pending.submission);
    if first.role == second.role {
        return Err(Refusal::SameRole);
    }
    if let Some(term) = first.terms.difference(&second.terms) {
        return Err(Refusal::Mismatch(term));
    }
    let terms = &first.terms;
    let index =
        circuits.iter().position(|(hash, _)| *hash == terms.circuit).ok_or(Refusal::UnknownCircuit)?;
    let (evaluator, batch) = (&circuits[index].1, u64::from(terms.batch));
    if !evaluator.shape().permits(&terms.owners, terms.receivers) {
        return Err(Refusal::OutputForFunctionOwner);
    }
    for party in Party::BOTH {
        let expected = batch * evaluator.shape().bits_of(&terms.owners, party) as u64;
        let got = if first.role == party { first } else { second }.input_bits;
        if got != expected {
            return Err(Refusal::InputSize { party: party as u8, expected, got });
        }
    }
    if batch * u64::from(evaluator.shape().outputs) > MAX_OUTPUT_BITS || batch * evaluator.work() > MAX_WORK {
        return Err(Refusal::TooLarge);
    }
    Ok(index)
}
