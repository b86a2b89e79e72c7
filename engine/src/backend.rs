//! The built-in backends: each is a protocol with a source of OTs and a garbling scheme.

use anyhow::{Result, ensure};
use circuit_form::{Owners, Party, Receivers, bits::Bits};
use circuitgen::Circuit;

use crate::{
    Channel, Engine, Protocol, Schedule, Socket, Transport,
    ot::{Ferret, Iknp, Source},
    yao::{EvaluatorWith, GarblerWith, HalfGates, Scheme, ThreeHalves},
};

/// Which backend to run.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
#[non_exhaustive]
#[allow(missing_docs, reason = "they would become the command's help")]
pub enum Backend {
    Yao,
    Gmw,
    YaoThreeHalves,
    GmwSilent,
}

/// When the tables of Yao's protocol are evaluated.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
#[non_exhaustive]
pub enum TableSchedule {
    /// They are sent in a setup phase, and kept until the inputs come.
    #[default]
    Store,
    /// The inputs come first, and no table is kept.
    Stream,
}

/// A party after its one-time work. Each call evaluates, and returns the end of setup, if there is one, and the output.
pub type Seat<T = Socket> =
    Box<dyn FnMut(&mut Channel<T>, &Schedule, &Bits) -> Result<(Option<u64>, Option<Bits>)>>;

impl Backend {
    /// Schedules a circuit in the way that suits it.
    pub fn schedule(self, circuit: Circuit, owners: &Owners, receivers: Receivers) -> Result<Schedule> {
        match self {
            Self::Yao => Schedule::for_garbling(circuit, owners, receivers),
            Self::YaoThreeHalves => Schedule::for_garbling_switches(circuit, owners, receivers),
            Self::Gmw | Self::GmwSilent => Schedule::new(circuit, owners, receivers),
        }
    }

    /// Does the one-time work.
    pub fn connect<T: Transport>(
        self,
        channel: &mut Channel<T>,
        party: Party,
        tables: TableSchedule,
    ) -> Result<Seat<T>> {
        let streams = tables == TableSchedule::Stream;
        ensure!(!streams || matches!(self, Self::Yao | Self::YaoThreeHalves), "GMW has no tables to stream");
        match self {
            Self::Yao if streams => streaming::<HalfGates, T>(channel, party),
            Self::YaoThreeHalves if streams => streaming::<ThreeHalves, T>(channel, party),
            Self::Yao => in_phases::<Iknp, HalfGates, T>(channel, Protocol::Yao, party),
            Self::YaoThreeHalves => in_phases::<Iknp, ThreeHalves, T>(channel, Protocol::Yao, party),
            Self::Gmw => in_phases::<Iknp, HalfGates, T>(channel, Protocol::Gmw, party),
            Self::GmwSilent => in_phases::<Ferret, HalfGates, T>(channel, Protocol::Gmw, party),
        }
    }
}

fn in_phases<O: Source + 'static, S: Scheme + 'static, T: Transport>(
    channel: &mut Channel<T>,
    protocol: Protocol,
    party: Party,
) -> Result<Seat<T>> {
    let mut engine = Engine::<O, S>::connect(channel, protocol, party)?;
    Ok(Box::new(move |channel, schedule, input| {
        engine.evaluate(channel, schedule, input).map(|(end_ns, output)| (Some(end_ns), output))
    }))
}

fn streaming<S: Scheme + 'static, T: Transport>(channel: &mut Channel<T>, party: Party) -> Result<Seat<T>> {
    Ok(if party == Party::Zero {
        let mut garbler = GarblerWith::<Iknp, S>::connect(channel)?;
        Box::new(move |channel, schedule, input| Ok((None, garbler.stream(channel, schedule, input)?)))
    } else {
        let mut evaluator = EvaluatorWith::<Iknp, S>::connect(channel)?;
        Box::new(move |channel, schedule, input| Ok((None, evaluator.stream(channel, schedule, input)?)))
    })
}
