//! The odd rounds of the three workloads. Outside the hybrid form there is one round: the identity partition.

use circuit_form::Receivers;
use enclave_service::Refusal;

use crate::{Form, OddRounds, Outcome, Random, Task, Terms, dijkstra, millionaires};

/// The terms, and what one round leaves for the next.
pub struct Functions {
    terms: Terms,
    trees: dijkstra::Trees,
}

impl OddRounds for Functions {
    fn agree(terms: &[u8]) -> Result<Self, Refusal> {
        Ok(Self { terms: Terms::decode(terms)?, trees: Default::default() })
    }

    fn rounds(&self) -> usize {
        match (self.terms.task(), self.terms.form()) {
            (Task::Database(_), Form::Hybrid) => 2,
            (Task::Dijkstra(_), Form::Hybrid) => 3,
            _ => 1,
        }
    }

    fn receivers(&self) -> Receivers {
        self.terms.task().receivers()
    }

    fn input_bytes(&self, round: usize) -> [usize; 2] {
        match (self.terms.task(), self.terms.form()) {
            (Task::Database(database), Form::Hybrid) => database.first_round_bytes(),
            (Task::Dijkstra(graph), Form::Hybrid) => dijkstra::round_bytes(graph, round),
            (task, _) => task.input_bits().map(|bits| bits.div_ceil(8)),
        }
    }

    fn evaluate(
        &mut self,
        round: usize,
        inputs: [&[u8]; 2],
        random: &mut Random,
    ) -> Result<Outcome, Refusal> {
        match (self.terms.task(), self.terms.form()) {
            (Task::Millionaires { .. }, Form::Naive) => millionaires::naive(inputs),
            (Task::Millionaires { .. }, _) => millionaires::oblivious(inputs),
            (Task::Database(database), Form::Naive) => database.naive(inputs),
            (Task::Database(database), Form::Scan) => database.scan(inputs),
            (Task::Database(database), Form::Oram) => database.oram(inputs, random),
            (Task::Database(database), Form::Hybrid) => database.first_round(inputs),
            (Task::Dijkstra(graph), Form::Naive) => dijkstra::naive(graph, inputs),
            (Task::Dijkstra(graph), Form::Hybrid) if round == 1 => self.trees.first_round(graph, inputs),
            (Task::Dijkstra(_), Form::Hybrid) => self.trees.third_round(inputs[0]),
            (Task::Dijkstra(graph), _) => dijkstra::oblivious(graph, inputs),
        }
    }
}
