//! Setup and online phase of the built-in Yao and GMW, with both parties, over a socket pair. Base OTs lie outside.

use std::{os::unix::net::UnixStream, process, thread};

use anyhow::{Result, ensure};
use bench2pc_builtin::{Channel, Evaluation, ProtocolParty, Schedule};
use circuit_form::{Owners, Party, Receivers, bits::Bits};
use circuitgen::Circuit;

use crate::{case::Case, rounds::Rounds, span};

pub fn run<P: ProtocolParty + Send>(circuit: &Circuit, count: usize) -> Result<Rounds> {
    let schedule = Schedule::new(circuit.clone(), &Owners::default(), Receivers::Both, 1, P::PROGRAMMED)?;
    let mut parties = both(UnixStream::pair()?.into(), |party, socket| {
        let mut channel = Channel::new(socket);
        Ok((P::connect(&mut channel, party)?, channel))
    });
    let mut rounds = Rounds::default();
    for round in 0..count {
        let case = Case::new(circuit, round)?;
        let (evaluations, ns) = span::timed(|| {
            both(parties.each_mut(), |party, (protocol, channel)| {
                span::counted(|| {
                    Evaluation::run(protocol, channel, &schedule, party, &case.inputs[party as usize])
                })
            })
        });
        let outputs = evaluations.map(|evaluation| evaluation.output.unwrap_or_default());
        ensure!(outputs.iter().all(|output| *output == case.expected), "a party's output is wrong");
        rounds.add(ns, outputs.iter().map(Bits::packed));
    }
    Ok(rounds)
}

/// Takes a step as both parties, a thread each. If one fails the process ends, since the other would wait for it.
fn both<S: Send, T: Send>(states: [S; 2], step: impl Fn(Party, S) -> Result<T> + Sync) -> [T; 2] {
    let ([zero, one], step) = (states, &step);
    thread::scope(|scope| {
        let threads = [(Party::Zero, zero), (Party::One, one)].map(|(party, state)| {
            scope.spawn(move || {
                step(party, state).unwrap_or_else(|error| {
                    eprintln!("regression-probe: party {}: {error:#}", party as u8);
                    process::exit(1)
                })
            })
        });
        threads.map(|thread| thread.join().expect("a party panicked"))
    })
}
