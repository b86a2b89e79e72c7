//! Yao's protocol. Party 0 garbles and party 1 evaluates.
//!
//! Setup makes an OT for each of the evaluator's inputs, and garbles and sends the circuit. Online, the
//! input labels are transferred, and the evaluator evaluates. [`Streamed`] has no such phases.

mod evaluator;
mod garbler;
mod garbling;
mod half_gates;
pub(crate) mod pieces;
mod scheme;
mod stream;
#[cfg(test)]
mod tests;
mod three_halves;

use anyhow::Result;
use circuit_form::{Party, bits::Bits};

use crate::{
    Channel, Programmed, ProtocolParty, Schedule,
    block::number,
    cipher::Prg,
    ot::{End, Random, Source},
};
use evaluator::Received;
pub use evaluator::{receive_labels, send_flips};
use garbler::Garbled;
pub use garbling::Garbling;
pub use half_gates::HalfGates;
pub use scheme::{BATCH, Place, Scheme};
pub use stream::Streamed;
pub use three_halves::ThreeHalves;

/// A party of Yao's protocol, with a source of OTs and a garbling scheme.
pub struct Yao<O, S> {
    ot: Random<O>,
    side: Side<S>,
}

#[allow(clippy::large_enum_variant, reason = "a process has only the one or the other")]
enum Side<S> {
    Garbler(Garbling<S>),
    Evaluator(S),
}

/// A party after setup.
pub enum Prepared<'a, S> {
    /// Party 0.
    Garbled(Garbled<'a>),
    /// Party 1.
    Received(Received<'a, S>),
}

impl<O: Source, S: Scheme> ProtocolParty for Yao<O, S> {
    type Prepared<'a> = Prepared<'a, S>;

    const PROGRAMMED: Programmed = S::PROGRAMMED;

    fn fixed_key_hashes(&self) -> Option<usize> {
        O::FIXED_KEY_HASHES
    }

    fn connect(channel: &mut Channel, party: Party) -> Result<Self> {
        let (ot, gates) = connect(channel, party)?;
        let side = match party {
            Party::Zero => {
                let mut garbling = Garbling::new(gates)?;
                garbling.delta = ot.delta().filter(|_| S::CORRELATED);
                Side::Garbler(garbling)
            }
            Party::One => Side::Evaluator(gates),
        };
        Ok(Self { ot, side })
    }

    fn setup<'a>(
        &mut self,
        channel: &mut Channel,
        schedule: &'a Schedule,
        programming: &Bits,
        early_input: Option<&Bits>,
    ) -> Result<Prepared<'a, S>> {
        match &mut self.side {
            Side::Garbler(garbling) => {
                Garbled::send(channel, &mut self.ot, garbling, schedule, programming).map(Prepared::Garbled)
            }
            Side::Evaluator(gates) => {
                Received::receive(channel, &mut self.ot, gates, schedule, early_input).map(Prepared::Received)
            }
        }
    }

    fn online(&mut self, channel: &mut Channel, prepared: Prepared<S>, input: &Bits) -> Result<Option<Bits>> {
        match prepared {
            Prepared::Garbled(garbled) => garbled.online::<S>(channel, input),
            Prepared::Received(received) => received.online(channel, input),
        }
    }
}

/// Does the one-time work of either party: the base OTs, and the key that the garbler draws for the hash.
pub fn connect<O: Source, S: Scheme>(channel: &mut Channel, party: Party) -> Result<(Random<O>, S)> {
    let (ot, hash_key) = if party == Party::Zero {
        let (key, end) =
            (Prg::fresh()?.block(), End::Sender(O::draw_delta()? | number(S::CORRELATED.into())));
        Random::connect(channel, end, |channel| channel.send_blocks(&[key]).map(|()| key))?
    } else {
        Random::connect(channel, End::Receiver, |channel| Ok(channel.receive_blocks(1)?[0]))?
    };
    Ok((if S::CORRELATED { ot.unhashed() } else { ot }, S::start(hash_key)?))
}
