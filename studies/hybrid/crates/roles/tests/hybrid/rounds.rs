//! The protocol and its dual on a function of any number of rounds, against figure 3 in the clear.

use std::ops::Range;

use anyhow::Result;
use bench2pc_hybrid::{
    garbled::{
        Circuit, Gates, Wire,
        words::{add, and, words},
    },
    protocol::Partition,
};
use circuit_form::{Party, Receivers};
use enclave_service::Refusal;
use hybrid_enclave::{Fault, OddRounds, Outcome, Random, numbers};

use crate::rig::{Chance, play, unwrapped};

/// Each round takes a number of 32 bits from either party and the last output. Odd rounds also mix them into a state.
#[derive(Clone, Copy)]
struct Chain {
    rounds: usize,
    receiver: Party,
    state: u32,
}

/// With this number from Bob, an odd round fails.
const POISON: u32 = 0xdead_beef;

fn odd_round(state: &mut u32, [a, b, last]: [u32; 3]) -> u32 {
    *state = (*state ^ a).wrapping_mul(0x9e37_79b9).wrapping_add(b).rotate_left(7) ^ last;
    *state >> 3
}

fn even_round([a, b, last]: [u32; 3]) -> u32 {
    (a & b).wrapping_add(last)
}

impl Chain {
    fn bytes(&self, party: Party, round: usize) -> usize {
        if party == self.receiver && round > 1 { 8 } else { 4 }
    }

    fn terms(&self) -> [u8; 2] {
        [self.rounds as u8, self.receiver as u8]
    }
}

impl OddRounds for Chain {
    fn agree(terms: &[u8]) -> Result<Self, Refusal> {
        Ok(Self { rounds: terms[0].into(), receiver: Party::BOTH[usize::from(terms[1])], state: 0 })
    }

    fn rounds(&self) -> usize {
        self.rounds
    }

    fn receivers(&self) -> Receivers {
        Receivers::Only(self.receiver)
    }

    fn input_bytes(&self, round: usize) -> [usize; 2] {
        Party::BOTH.map(|party| self.bytes(party, round))
    }

    fn evaluate(&mut self, _: usize, inputs: [&[u8]; 2], _: &mut Random) -> Result<Outcome, Refusal> {
        let number = |party: usize, place| numbers::<4>(inputs[party]).nth(place).unwrap_or(0) as u32;
        let output =
            odd_round(&mut self.state, [number(0, 0), number(1, 0), number(self.receiver as usize, 1)]);
        let fault = if number(1, 0) == POISON { Fault::STASH_OVERFLOW } else { Fault::NONE };
        Ok(Outcome { output: output.to_le_bytes().to_vec(), fault })
    }
}

impl Circuit for Chain {
    fn wired(&self, party: Party) -> Vec<Range<usize>> {
        (0..self.bytes(party, 2)).map(|byte| 8 * byte..8 * byte + 8).collect()
    }

    fn build(&self, gates: &mut dyn Gates, inputs: [Vec<Wire>; 2]) -> Result<Vec<Wire>> {
        let both = and(gates, inputs[0][..32].to_vec(), &inputs[1][..32])?;
        Ok(add(gates, words(&both, 32), &words(&inputs[self.receiver as usize][32..], 32))?.concat())
    }
}

impl Partition for Chain {
    fn receivers(&self) -> Receivers {
        Receivers::Only(self.receiver)
    }

    fn split(&self, _: Party, input: &[u8]) -> Result<Vec<Vec<u8>>> {
        Ok(input.chunks(4).map(<[u8]>::to_vec).collect())
    }

    fn circuit(&self, _: usize) -> Option<Box<dyn Circuit>> {
        Some(Box::new(*self))
    }
}

#[test]
fn any_number_of_rounds_gives_the_output_to_the_receiver_alone() {
    let mut chance = Chance::new(1);
    for (rounds, receiver) in (1..=6).flat_map(|rounds| Party::BOTH.map(|receiver| (rounds, receiver))) {
        let (chain, alices, bobs) =
            (Chain { rounds, receiver, state: 0 }, chance.bytes(4 * rounds), chance.bytes(4 * rounds));
        let (mut state, mut last) = (0, 0);
        for (round, (a, b)) in (1..).zip(numbers::<4>(&alices).zip(numbers::<4>(&bobs))) {
            let inputs = [a as u32, b as u32, last];
            last = if round % 2 == 1 { odd_round(&mut state, inputs) } else { even_round(inputs) };
        }
        let (outputs, given) = play::<Chain>(&chain.terms(), || Box::new(chain), [&alices, &bobs]);
        let expected = Party::BOTH.map(|party| (party == receiver).then(|| last.to_le_bytes().to_vec()));
        assert_eq!(unwrapped(outputs), expected, "{rounds} rounds");
        // The enclave gets the inputs of the odd rounds, and no others.
        let odd = alices.chunks(4).zip(bobs.chunks(4)).step_by(2).flat_map(<[_; 2]>::from);
        assert!(given[1..].iter().map(|input| &input[..4]).eq(odd));
    }
}

#[test]
fn a_fault_is_the_receivers_error_and_never_an_output() {
    for receiver in Party::BOTH {
        let (chain, bobs) = (Chain { rounds: 3, receiver, state: 0 }, [1, 2, POISON].map(u32::to_le_bytes));
        let (outputs, _) = play::<Chain>(&chain.terms(), || Box::new(chain), [&[1; 12], bobs.as_flattened()]);
        let error = outputs[receiver as usize].as_ref().unwrap_err();
        assert_eq!(format!("{error:#}"), "round 3: the enclave gave no output: the ORAM's stash overflowed");
        assert!(matches!(outputs[receiver.peer() as usize], Ok(None)));
    }
}
