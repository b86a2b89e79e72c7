//! Each workload as one circuit, and as a partition.

mod database;
mod dijkstra;
mod search;

use std::ops::Range;

use anyhow::{Result, ensure};
use bench2pc_builtin::cipher::Prg;
use circuit_form::{Party, Receivers, bits::Bits};
use hybrid_enclave::{Form, Task, Terms, database::queries, graph::NODE_BYTES, numbers};

use crate::{
    garbled::{Circuit, Gates, Wire, words::less},
    protocol::Partition,
};

/// The whole function as one circuit.
pub fn circuit(task: Task) -> Box<dyn Circuit> {
    match task {
        Task::Millionaires { bits } => Box::new(Millionaires { bits }),
        Task::Database(sizes) => Box::new(database::Queries::all(sizes)),
        Task::Dijkstra(graph) => Box::new(dijkstra::WholePath(graph)),
    }
}

/// The partition whose odd rounds the enclave evaluates under these terms.
pub fn partition(terms: Terms) -> Box<dyn Partition> {
    match (terms.task(), terms.form()) {
        (Task::Database(sizes), Form::Hybrid) => Box::new(database::TwoRounds(sizes)),
        (Task::Dijkstra(graph), Form::Hybrid) => Box::new(dijkstra::ThreeRounds(graph)),
        (task, _) => Box::new(Identity(task.receivers())),
    }
}

/// Refuses what a party can tell from its own input to be outside the function's domain.
pub fn check_input(task: Task, party: Party, input: &Bits) -> Result<()> {
    let (expected, given) = (task.input_bits()[party as usize], input.len());
    ensure!(given == expected, "party {} must give {expected} input bits, but gave {given}", party as u8);
    match (task, party) {
        (Task::Database(sizes), Party::One) => ensure!(
            queries(input.packed()).all(|query| query.index < sizes.entries() as u64),
            "a query's index is past the last entry"
        ),
        (Task::Dijkstra(graph), Party::Zero) => ensure!(
            numbers::<NODE_BYTES>(input.packed()).all(|node| node < graph.nodes() as u64),
            "the start and the end must be outer nodes"
        ),
        _ => {}
    }
    Ok(())
}

/// A one-time pad. With it, the value that one round hands to the next tells its carrier nothing (footnote 8).
fn pad(bytes: usize) -> Result<Vec<u8>> {
    Ok(bytemuck::cast_slice(&Prg::fresh()?.blocks(bytes.div_ceil(16)))[..bytes].to_vec())
}

/// The lowest `bits` of each of `count` numbers of `bytes`, the first of which starts at bit `first`.
fn fields(first: usize, count: usize, bytes: usize, bits: usize) -> impl Iterator<Item = Range<usize>> {
    (0..count).map(move |number| first + 8 * bytes * number).map(move |start| start..start + bits)
}

/// One round, in the enclave.
struct Identity(Receivers);

impl Partition for Identity {
    fn receivers(&self) -> Receivers {
        self.0
    }

    fn split(&self, _: Party, input: &[u8]) -> Result<Vec<Vec<u8>>> {
        Ok(vec![input.to_vec()])
    }

    fn circuit(&self, _: usize) -> Option<Box<dyn Circuit>> {
        None
    }
}

struct Millionaires {
    bits: usize,
}

impl Circuit for Millionaires {
    fn wired(&self, _: Party) -> Vec<Range<usize>> {
        fields(0, 1, 0, self.bits).collect()
    }

    fn build(&self, gates: &mut dyn Gates, [alices, bobs]: [Vec<Wire>; 2]) -> Result<Vec<Wire>> {
        less(gates, 1, bobs.chunks(1).zip(alices.chunks(1)))
    }
}
