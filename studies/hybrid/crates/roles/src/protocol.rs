//! The hybrid protocol for any ℓ-way even-odd partition (figure 4), and its dual (section 5.2).
//!
//! The two differ only in who gets each round's output: Alice, or in the dual Bob.
//!
//! In the paper a round gets all of the last round's output, and the last round gives the result. Here a receiver
//! passes on only what the next round reads, and keeps the rest, so answers that Bob already has need no OTs.

use anyhow::{Context, Result};
use circuit_form::{Party, Receivers};

use crate::{
    garbled::{Circuit, Yao},
    odd::Odd,
};

/// The parties' side of a partitioned function (section 4.1). Its odd rounds are the enclave's
/// [`OddRounds`](hybrid_enclave::OddRounds). Rounds count from 1.
pub trait Partition {
    /// Who gets the output of every round.
    fn receivers(&self) -> Receivers;

    /// Splits a party's input into one for each round: the paper's SpA and SpB. It may draw randomness.
    fn split(&self, party: Party, input: &[u8]) -> Result<Vec<Vec<u8>>>;

    /// The function of an even round.
    fn circuit(&self, round: usize) -> Option<Box<dyn Circuit>>;

    /// What a receiver gives to a round after the first. The paper joins its own part and all of the last output.
    /// A partition may leave out what that round does not read.
    fn carry(&self, _round: usize, own: &[u8], last_output: &[u8]) -> Result<Vec<u8>> {
        Ok([own, last_output].concat())
    }

    /// The function's output, from those of all rounds. In the paper it is the last. A receiver that already has a
    /// part of it need not pass that through later rounds.
    fn output(&self, mut outputs: Vec<Vec<u8>>) -> Result<Vec<u8>> {
        outputs.pop().context("a partition has at least one round")
    }
}

/// Plays one party's part in all rounds, and returns the output if it is owed it. One round needs no `even`.
pub fn run(
    partition: &dyn Partition,
    odd: &mut Odd,
    mut even: Option<&mut Yao>,
    input: &[u8],
) -> Result<Option<Vec<u8>>> {
    let receivers = partition.receivers();
    let owed = receivers.include(odd.party());
    let mut outputs: Vec<Vec<u8>> = Vec::new();
    for (round, own) in (1..).zip(partition.split(odd.party(), input)?) {
        let input = match outputs.last() {
            Some(last) if owed => partition.carry(round, &own, last)?,
            _ => own,
        };
        let output = match (round % 2, partition.circuit(round).zip(even.as_deref_mut())) {
            (1, _) => odd.evaluate(receivers, &input),
            (_, Some((circuit, yao))) => yao.evaluate(&*circuit, receivers, &input),
            (_, None) => Err(anyhow::anyhow!("it needs a circuit, and a connection to garble it on")),
        };
        outputs.push(output.with_context(|| format!("round {round}"))?);
    }
    owed.then(|| partition.output(outputs)).transpose()
}
