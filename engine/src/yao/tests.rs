//! What a right output cannot show. `tests/programs/test_planted_faults.py` plants a fault for each of these.

use std::{cell::RefCell, collections::HashSet};

use circuit_form::{Owners, Receivers};
use circuitgen::generate::{self, Kind};

use super::*;
use crate::{
    Evaluation, Step, Transport,
    block::Block,
    block::ZERO,
    channel::{both, both_over, pair},
    ot::{Iknp, SoftSpoken},
};

thread_local! {
    /// The garbler's `delta` and labels for 0 at each AND, and what the AND's hashes make of labels of zero.
    static SEEN: RefCell<Vec<[Block; 4]>> = const { RefCell::new(Vec::new()) };
    /// What a party has sent, and how much that was each time that it received.
    static TAPPED: RefCell<(Vec<u8>, Vec<usize>)> = RefCell::default();
}

/// Half-gates that tell what they are given.
struct Watched<const CORRELATED: bool>(HalfGates);

impl<const CORRELATED: bool> Scheme for Watched<CORRELATED> {
    const CORRELATED: bool = CORRELATED;
    const AND_BITS: usize = HalfGates::AND_BITS;
    const UNIVERSAL_BITS: usize = HalfGates::UNIVERSAL_BITS;

    fn start(hash_key: Block) -> Result<Self> {
        HalfGates::start(hash_key).map(Self)
    }

    fn split_off(&mut self, ands: usize, universals: usize) -> Self {
        Self(self.0.split_off(ands, universals))
    }

    fn put_ands(&mut self, ands: &[Step], delta: Block, zeros: &mut [Block], to: Place) {
        let mut twin = self.0.clone();
        for step in ands {
            let mut hashed = [ZERO];
            twin.run_ands(&[Step::default()], (&[ZERO; 2], 0), &mut hashed);
            SEEN.with_borrow_mut(|seen| {
                seen.push([delta, zeros[step.a as usize], zeros[step.b as usize], hashed[0]])
            });
        }
        self.0.put_ands(ands, delta, zeros, to);
    }

    fn run_ands(&mut self, ands: &[Step], from: (&[Block], usize), labels: &mut [Block]) {
        self.0.run_ands(ands, from, labels);
    }

    fn put_universal(&mut self, _: Step, _: [bool; 4], _: Block, _: &mut [Block], _: Place) {
        unreachable!("the circuit is one AND")
    }

    fn run_universal(&mut self, _: Step, _: (&[Block], usize), _: &mut [Block]) {
        unreachable!("the circuit is one AND")
    }
}

/// A batch of one AND, and an input for either party.
fn ands(batch: usize) -> (Schedule, Bits) {
    let circuit = generate::sequential(Kind::And, 1).unwrap();
    let schedule =
        Schedule::new(circuit, &Owners::default(), Receivers::Both, batch as u32, HalfGates::PROGRAMMED);
    (schedule.unwrap(), Bits::zeros(batch))
}

#[test]
fn no_label_delta_or_tweak_is_used_twice_across_instances_and_evaluations() {
    are_distinct::<Iknp, false>(4);
}

#[test]
fn nor_is_a_label_or_tweak_under_the_delta_of_the_ots() {
    assert_ne!(are_distinct::<SoftSpoken<4>, true>(1), are_distinct::<SoftSpoken<4>, true>(1));
}

/// Evaluates four times, and returns the first `delta`.
fn are_distinct<O: Source, const CORRELATED: bool>(deltas: usize) -> Block {
    // Three groups, each with the same inputs.
    let batch = 20_000;
    let (schedule, input) = ands(batch);
    let [seen, _] = both(|channel, party| {
        let mut streamed = Streamed::<O, Watched<CORRELATED>>::connect(channel, party).unwrap();
        for _ in 0..2 {
            Evaluation::run(&mut streamed, channel, &schedule, party, &input).unwrap();
            Evaluation::run(&mut streamed.0, channel, &schedule, party, &input).unwrap();
        }
        SEEN.take()
    });
    let distinct = |part: usize| seen.iter().map(|each| each[part].to_array()).collect::<HashSet<_>>().len();
    assert_eq!([0, 1, 2, 3].map(distinct), [deltas, 4 * batch, 4 * batch, 4 * batch]);
    seen[0][0]
}

/// A link that fills `TAPPED`.
struct Tapped(Channel);

impl Transport for Tapped {
    fn send(&mut self, bytes: &[u8]) -> Result<()> {
        TAPPED.with_borrow_mut(|(sent, _)| sent.extend_from_slice(bytes));
        self.0.send(bytes)
    }

    fn receive(&mut self, bytes: &mut [u8]) -> Result<()> {
        TAPPED.with_borrow_mut(|(sent, marks)| marks.push(sent.len()));
        self.0.receive(bytes)
    }

    /// As on a long link, nothing has ever arrived yet.
    fn has(&mut self, _: usize) -> Result<bool> {
        Ok(false)
    }
}

/// Streams a batch of one AND. Returns what each party sent, its length at each receiving, and the garbler's `delta`.
fn tapped<O: Source, const CORRELATED: bool>(batch: usize) -> [(Vec<u8>, Vec<usize>, Option<Block>); 2] {
    let (schedule, input) = ands(batch);
    both_over(pair().map(|link| Channel::over(Tapped(link))), |channel, party| {
        let mut streamed = Streamed::<O, Watched<CORRELATED>>::connect(channel, party).unwrap();
        Evaluation::run(&mut streamed, channel, &schedule, party, &input).unwrap();
        let (sent, marks) = TAPPED.take();
        (sent, marks, SEEN.take().first().map(|seen| seen[0]))
    })
}

#[test]
fn a_stream_does_not_hold_delta() {
    for [(sent, _, delta), _] in [tapped::<Iknp, false>(100), tapped::<SoftSpoken<4>, true>(100)] {
        let delta: [u8; 16] = bytemuck::cast(delta.unwrap());
        assert!(sent.len() > 100 * 32 && !sent.windows(16).any(|window| window == delta));
    }
}

#[test]
fn a_streams_evaluator_asks_for_a_bounded_number_of_ots_ahead() {
    let [_, (sent, marks, _)] = tapped::<Iknp, false>(1 << 19);
    let longest = marks.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap();
    assert!(sent.len() > 8 << 20 && (4 << 20..5 << 20).contains(&longest), "{longest}");
}
