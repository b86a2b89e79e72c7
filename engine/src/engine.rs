//! Either party of either protocol.

use anyhow::Result;
use circuit_form::{Owners, Party, Receivers, bits::Bits};
use circuitgen::Circuit;
use runner_protocol::now_ns;

use crate::{Channel, Schedule, Transport, gmw::GmwWith, ot, yao};

/// Which protocol to run.
#[derive(Clone, Copy, clap::ValueEnum)]
#[allow(missing_docs, reason = "they would become the command's help")]
pub enum Protocol {
    Yao,
    Gmw,
}

impl Protocol {
    /// Schedules a circuit in the way that suits it.
    pub fn schedule(self, circuit: Circuit, owners: &Owners, receivers: Receivers) -> Result<Schedule> {
        let build = if let Self::Yao = self { Schedule::for_garbling } else { Schedule::new };
        build(circuit, owners, receivers)
    }
}

/// A party, after the base OTs. It serves any number of evaluations.
pub enum Engine<O = ot::Iknp, S = yao::HalfGates> {
    /// Party 0 of Yao's protocol.
    Garbler(Box<yao::GarblerWith<O, S>>),
    /// Its party 1.
    Evaluator(Box<yao::EvaluatorWith<O, S>>),
    /// Either party of GMW.
    Gmw(Box<GmwWith<O>>),
}

impl<O: ot::Source, S: yao::Scheme> Engine<O, S> {
    /// Does the one-time work.
    pub fn connect(channel: &mut Channel<impl Transport>, protocol: Protocol, party: Party) -> Result<Self> {
        Ok(match (protocol, party) {
            (Protocol::Yao, Party::Zero) => Self::Garbler(yao::GarblerWith::connect(channel)?.into()),
            (Protocol::Yao, Party::One) => Self::Evaluator(yao::EvaluatorWith::connect(channel)?.into()),
            (Protocol::Gmw, party) => Self::Gmw(GmwWith::connect(channel, party)?.into()),
        })
    }

    /// Returns the end of setup, and the output.
    pub fn evaluate(
        &mut self,
        channel: &mut Channel<impl Transport>,
        schedule: &Schedule,
        input: &Bits,
    ) -> Result<(u64, Option<Bits>)> {
        match self {
            Self::Garbler(party) => party.evaluate(channel, schedule, input),
            Self::Evaluator(party) => {
                party.setup(channel, schedule).and_then(|done| Ok((now_ns(), done.online(channel, input)?)))
            }
            Self::Gmw(party) => {
                party.setup(channel, schedule).and_then(|done| Ok((now_ns(), done.online(channel, input)?)))
            }
        }
    }
}
