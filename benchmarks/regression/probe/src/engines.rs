//! Setup and online phase of the built-in Yao and GMW, with both parties, over a socket pair. Base OTs lie outside.

use std::{os::unix::net::UnixStream, process, thread};

use anyhow::{Result, ensure};
use bench2pc_builtin::{Channel, Schedule, gmw::Gmw, yao};
use circuit_form::{Owners, Party, Receivers};
use circuitgen::{Bits, Circuit};

use crate::{case::Case, span};

/// A connected party: from its input to its output.
type Engine<'a> = Box<dyn FnMut(&mut Channel, &Bits) -> Result<Option<Bits>> + Send + 'a>;

pub fn yao(circuit: &Circuit, rounds: usize) -> Result<Vec<u64>> {
    let schedule = &Schedule::for_garbling(circuit.clone(), &Owners::default(), Receivers::Both)?;
    run(circuit, rounds, |party, channel| match party {
        Party::Zero => {
            let mut garbler = yao::Garbler::connect(channel)?;
            Ok(Box::new(move |channel, input| {
                garbler.setup(channel, schedule, input)?.online(channel, input)
            }))
        }
        Party::One => {
            let mut evaluator = yao::Evaluator::connect(channel)?;
            Ok(Box::new(move |channel, input| evaluator.setup(channel, schedule)?.online(channel, input)))
        }
    })
}

pub fn gmw(circuit: &Circuit, rounds: usize) -> Result<Vec<u64>> {
    let schedule = &Schedule::new(circuit.clone(), &Owners::default(), Receivers::Both)?;
    run(circuit, rounds, |party, channel| {
        let mut gmw = Gmw::connect(channel, party)?;
        Ok(Box::new(move |channel, input| gmw.setup(channel, schedule)?.online(channel, input)))
    })
}

fn run<'a>(
    circuit: &Circuit,
    rounds: usize,
    connect: impl Fn(Party, &mut Channel) -> Result<Engine<'a>> + Sync,
) -> Result<Vec<u64>> {
    let (near, far) = UnixStream::pair()?;
    let mut parties = both([near, far], |party, socket| {
        let mut channel = Channel::new(socket);
        Ok((connect(party, &mut channel)?, channel))
    });
    (0..rounds)
        .map(|round| {
            let case = Case::new(circuit, round)?;
            let (outputs, ns) = span::timed(|| {
                both(parties.each_mut(), |party, (engine, channel)| {
                    span::counted(|| engine(channel, &case.inputs[party as usize]))
                })
            });
            ensure!(
                outputs.iter().all(|bits| bits.as_ref() == Some(&case.expected)),
                "a party's output is wrong"
            );
            Ok(ns)
        })
        .collect()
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
