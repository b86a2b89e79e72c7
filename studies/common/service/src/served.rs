//! Attestation and channels around a service.

use alloc::{boxed::Box, collections::BTreeMap, vec::Vec};
use core::marker::PhantomData;

use enclave_platform::{
    Core, KeyPair, Platform, PlatformError,
    channel::{Received, Responder},
    report_data,
};

use crate::{
    ConnectionId, OUT_OF_MEMORY, Outbox, Peer, REFUSAL, Refusal, Service,
    boundary::{Frame, Kind, MAX_CONNECTIONS},
    secrecy,
};

/// More than any call uses, which the constant-time check confirms. The enclave's stack has 256 KiB.
const WIPED_STACK_BYTES: usize = 96 << 10;

/// A service as an enclave's core, on the platform `P`.
pub struct Served<S, P> {
    /// Boxed, as the frame in which the image starts its core is not wiped.
    service: Box<S>,
    keys: KeyPair,
    out: Outbox,
    last_opened: ConnectionId,
    platform: PhantomData<fn() -> P>,
}

impl<S: Service, P: Platform> Core for Served<S, P> {
    fn start() -> Result<Self, PlatformError> {
        let out = Outbox { channels: BTreeMap::new(), reply: Vec::new(), random: P::random };
        let (service, keys) = (Self::start_service()?, KeyPair::generate(P::random)?);
        Ok(Self { service, keys, out, last_opened: 0, platform: PhantomData })
    }

    fn call(&mut self, request: &[u8]) -> &[u8] {
        self.answer(request);
        zeroize::zeroize_stack::<WIPED_STACK_BYTES>();
        &self.out.reply
    }
}

impl<S: Service, P: Platform> Served<S, P> {
    #[inline(never)]
    fn start_service() -> Result<Box<S>, PlatformError> {
        S::start().map(Box::new)
    }

    /// Not inlined, so that all its frames lie in the part of the stack that is wiped.
    #[inline(never)]
    fn answer(&mut self, mut request: &[u8]) {
        self.out.reply.clear();
        let frame = Frame::take(&mut request).filter(|_| request.is_empty());
        let connection = frame.map_or(0, |frame| frame.connection);
        if let Err(Refusal(reason)) = frame.ok_or(MALFORMED).and_then(|frame| self.handle(frame))
            && self.out.put(Kind::Refused, connection, reason.as_bytes()).is_err()
        {
            // A reply that lacks its refusal would pass for a success.
            self.out.reply.clear();
            self.out.put(Kind::Refused, connection, reason.as_bytes()).expect("there is room for one reason");
        }
    }

    fn handle(&mut self, Frame { kind, connection, bytes }: Frame) -> Result<(), Refusal> {
        if kind != Kind::Close && !P::has_headroom() {
            return Err(OUT_OF_MEMORY);
        }
        match kind {
            Kind::Attest => self.out.put(kind, 0, &P::report(bytes, &report_data(&self.keys.public()))?),
            Kind::Open if connection <= self.last_opened => Err(Refusal("a connection's name is used again")),
            Kind::Open if self.out.channels.len() >= MAX_CONNECTIONS => Err(Refusal("too many connections")),
            Kind::Open => {
                self.last_opened = connection;
                self.out.channels.insert(connection, Responder::new(S::PROTOCOL, &self.keys, P::random)?);
                Ok(())
            }
            Kind::Bytes => self.receive(connection, bytes).inspect_err(|_| {
                self.out.channels.remove(&connection);
            }),
            Kind::Close => {
                self.out.channels.remove(&connection);
                Ok(())
            }
            Kind::Service => self.service.command(bytes, &mut self.out),
            Kind::Delivered | Kind::Refused => Err(MALFORMED),
        }
    }

    /// After an error, the channel must be dropped.
    fn receive(&mut self, connection: ConnectionId, mut bytes: &[u8]) -> Result<(), Refusal> {
        while !bytes.is_empty() {
            let channel = self.out.channels.get_mut(&connection).ok_or(Refusal("no such connection"))?;
            let mut handshake = Vec::new();
            let received = channel.receive(&mut bytes, &mut handshake)?;
            let key = channel.session().map(|session| session.peer());
            if !handshake.is_empty() {
                self.out.put(Kind::Bytes, connection, &handshake)?;
            }
            match (received, key) {
                (Some(Received::Established), _) => self.out.put(Kind::Open, connection, &[])?,
                (Some(Received::Message(mut message)), Some(key)) => {
                    self.deliver(Peer { connection, key }, &mut message)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn deliver(&mut self, from: Peer, message: &mut [u8]) -> Result<(), Refusal> {
        secrecy::conceal(message);
        let Err(Refusal(reason)) = self.service.message(from, message, &mut self.out) else {
            return self.out.put(Kind::Delivered, from.connection, &[]);
        };
        self.out.seal(from.connection, REFUSAL, &[reason.as_bytes()])?;
        self.out.put(Kind::Refused, from.connection, reason.as_bytes())
    }
}

const MALFORMED: Refusal = Refusal("the host's request is malformed");
