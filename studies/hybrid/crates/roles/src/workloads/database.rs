//! The database's circuit, and its partition for the dual protocol (section 5.3).
//!
//! Every backend answers one query after the other. None sorts them into a batch, which would need fewer gates.

use std::ops::Range;

use anyhow::{Context, Result};
use bench2pc_builtin::block::ZERO;
use circuit_form::{Party, Receivers};
use hybrid_enclave::database::{Database, ENTRY_BYTES, QUERY_BYTES};

use super::{fields, pad};
use crate::{
    garbled::{
        Circuit, Gates, Wire,
        words::{and, index_bits, one_hot, words, xor, xor_into},
    },
    protocol::Partition,
};

const ENTRY_BITS: usize = 8 * ENTRY_BYTES;

/// Answers queries one after the other, each by a scan: an AND for each bit to read it, and one to write it.
pub struct Queries {
    entries: usize,
    queries: usize,
    /// Whether the entries are the XOR of Alice's input and what follows Bob's queries. If not, they are Alice's input.
    shared: bool,
}

impl Queries {
    pub fn all(sizes: Database) -> Self {
        Self { entries: sizes.entries(), queries: sizes.queries(), shared: false }
    }
}

impl Circuit for Queries {
    fn wired(&self, party: Party) -> Vec<Range<usize>> {
        let entries = |first| fields(first, 1, 0, ENTRY_BITS * self.entries);
        if party == Party::Zero {
            return entries(0).collect();
        }
        let heads = fields(0, self.queries, QUERY_BYTES, 1 + index_bits(self.entries));
        let values = fields(8 * (QUERY_BYTES - ENTRY_BYTES), self.queries, QUERY_BYTES, ENTRY_BITS);
        let share = entries(8 * QUERY_BYTES * self.queries).filter(|_| self.shared);
        heads.zip(values).flat_map(<[_; 2]>::from).chain(share).collect()
    }

    fn build(&self, gates: &mut dyn Gates, [mut alices, bobs]: [Vec<Wire>; 2]) -> Result<Vec<Wire>> {
        let head_bits = 1 + index_bits(self.entries);
        let (queries, share) = bobs.split_at(self.queries * (head_bits + ENTRY_BITS));
        xor_into(&mut alices, share);
        let (mut entries, mut answers) = (words(&alices, ENTRY_BITS), Vec::new());
        for query in queries.chunks(head_bits + ENTRY_BITS) {
            let (set, index, value) = (query[0], &query[1..head_bits], &query[head_bits..]);
            let chosen = one_hot(gates, index, self.entries)?;
            let read =
                |bit: &Vec<Wire>| Ok(and(gates, bit.clone(), &chosen)?.iter().fold(ZERO, |a, &b| a ^ b));
            let old = entries.iter().map(read).collect::<Result<Vec<_>>>()?;
            let change = and(gates, xor(&old, value), &[set; ENTRY_BITS])?;
            for (bit, change) in entries.iter_mut().zip(change) {
                xor_into(bit, &and(gates, vec![change; self.entries], &chosen)?);
            }
            answers.extend(old);
        }
        Ok(answers)
    }
}

/// Round 1 answers the first queries, and gives Bob the entries under Alice's pad. Round 2 takes the pad off, and
/// answers the sensitive queries.
pub struct TwoRounds(pub Database);

impl TwoRounds {
    fn first_answers_bytes(&self) -> usize {
        ENTRY_BYTES * (self.0.queries() - self.0.sensitive_queries())
    }
}

impl Partition for TwoRounds {
    fn receivers(&self) -> Receivers {
        Receivers::Only(Party::One)
    }

    fn split(&self, party: Party, input: &[u8]) -> Result<Vec<Vec<u8>>> {
        Ok(match party {
            Party::Zero => pad(input.len()).map(|pad| vec![[input, &pad].concat(), pad])?,
            Party::One => {
                let (first, sensitive) = input.split_at(self.0.first_round_bytes()[1]);
                vec![first.to_vec(), sensitive.to_vec()]
            }
        })
    }

    fn circuit(&self, round: usize) -> Option<Box<dyn Circuit>> {
        let circuit = Queries { queries: self.0.sensitive_queries(), shared: true, ..Queries::all(self.0) };
        (round == 2).then(|| Box::new(circuit) as _)
    }

    fn carry(&self, _: usize, sensitive: &[u8], first_output: &[u8]) -> Result<Vec<u8>> {
        let share =
            first_output.get(self.first_answers_bytes()..).context("round 1's output is too short")?;
        Ok([sensitive, share].concat())
    }

    fn output(&self, outputs: Vec<Vec<u8>>) -> Result<Vec<u8>> {
        Ok([&outputs[0][..self.first_answers_bytes()], &outputs[1]].concat())
    }
}
