//! The parties' connections, and the submissions that wait on them.

use alloc::vec::Vec;

use enclave_platform::channel::{Message, Responder};

use crate::{
    boundary::{ConnectionId, Event, Events, MAX_CONNECTIONS},
    ledger::Ticket,
    messages::{Submission, Verdict},
};

/// A submission that has no verdict yet. Dropping it wipes the input.
pub struct Pending {
    pub connection: ConnectionId,
    pub ticket: Ticket,
    pub submission: Submission,
    /// The whole message, of which the input is the end.
    pub message: Message,
}

impl Pending {
    pub fn input(&self) -> &[u8] {
        &self.message[self.message.len() - self.submission.input_bits.div_ceil(8) as usize..]
    }
}

pub struct Connection {
    id: ConnectionId,
    pub channel: Responder,
    pub pending: Option<Pending>,
}

#[derive(Default)]
pub struct Connections(Vec<Connection>);

impl Connections {
    /// Adds a connection, and returns whether there was room for it.
    pub fn add(&mut self, id: ConnectionId, channel: Responder) -> bool {
        let room = self.0.len() < MAX_CONNECTIONS && self.0.try_reserve(1).is_ok();
        if room {
            self.0.push(Connection { id, channel, pending: None });
        }
        room
    }

    pub fn get(&mut self, id: ConnectionId) -> Option<&mut Connection> {
        self.0.iter_mut().find(|connection| connection.id == id)
    }

    pub fn remove(&mut self, id: ConnectionId, events: &mut Events) {
        self.0.retain(|connection| connection.id != id);
        events.push(&Event::Closed(id));
    }

    /// For each connection, the memory in messages that are arriving or waiting.
    pub fn held_bytes(&self) -> impl Iterator<Item = (usize, ConnectionId)> {
        self.0.iter().map(|Connection { id, channel, pending }| {
            (channel.held_bytes() + pending.as_ref().map_or(0, |pending| pending.message.len()), *id)
        })
    }

    /// The ticket that this connection waits on.
    pub fn ticket(&mut self, id: ConnectionId) -> Option<Ticket> {
        Some(self.get(id)?.pending.as_ref()?.ticket)
    }

    /// The one or two pending submissions of a computation.
    pub fn pending(&self, ticket: Ticket) -> impl Iterator<Item = &Pending> {
        self.0
            .iter()
            .filter_map(|connection| connection.pending.as_ref())
            .filter(move |pending| pending.ticket == ticket)
    }

    /// Takes a computation's submissions away from their connections, so that no input can serve twice.
    pub fn withdraw(&mut self, ticket: Ticket) -> Vec<Pending> {
        self.0
            .iter_mut()
            .filter_map(|connection| connection.pending.take_if(|pending| pending.ticket == ticket))
            .collect()
    }

    /// Sends a verdict to a connection that has nothing pending. One that cannot be told is closed.
    pub fn tell(&mut self, id: ConnectionId, verdict: Verdict, output: &[u8], events: &mut Events) {
        let Some(session) = self.get(id).and_then(|connection| connection.channel.session()) else { return };
        let mut stream = Vec::new();
        let sealed = session.seal(&[&verdict.header(), output], &mut stream);
        if sealed.is_ok() && events.try_push(&Event::Send(id, &stream)) {
            events.push(&Event::Idle(id));
        } else {
            self.remove(id, events);
        }
    }
}
