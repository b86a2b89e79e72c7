//! What a party and the enclave say to each other inside the channel: a submission, then a verdict.
//!
//! Each is a `postcard` header followed by packed bits. Their sizes depend on public values only.

use alloc::vec::Vec;

use circuit_form::{CircuitHash, MAX_BATCH, Owners, Party, Receivers};
use enclave_platform::PublicKey;
use serde::{Deserialize, Serialize};

/// The protocol's name and version. It is the handshake's prologue, so other versions cannot connect.
pub const PROTOCOL: &[u8] = b"sgx2pc 1";

/// Names one computation of a pair of parties.
pub type ComputationId = [u8; 16];

/// Everything that the parties must agree on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Terms {
    /// The circuit, or the program on words.
    pub circuit: CircuitHash,
    /// Who owns which inputs.
    pub owners: Owners,
    /// Who gets the output.
    pub receivers: Receivers,
    /// How many instances are evaluated. Inputs and outputs hold one instance after the other.
    pub batch: u32,
    /// The keys of party 0 and party 1.
    pub keys: [PublicKey; 2],
    /// An id that this pair has not used before.
    pub id: ComputationId,
}

impl Terms {
    /// The first term in which the two differ.
    pub(crate) fn difference(&self, other: &Terms) -> Option<Term> {
        let Terms { circuit, owners, receivers, batch, keys, id } = other;
        [
            (self.circuit != *circuit, Term::Circuit),
            (self.owners != *owners, Term::Owners),
            (self.receivers != *receivers, Term::Receivers),
            (self.batch != *batch, Term::Batch),
            (self.keys != *keys || self.id != *id, Term::KeysOrId),
        ]
        .into_iter()
        .find_map(|(differs, term)| differs.then_some(term))
    }
}

/// A party's role and terms. Its input follows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Submission {
    /// Which party it is.
    pub role: Party,
    /// What it agrees to.
    pub terms: Terms,
    /// The bits in its input, over all instances.
    pub input_bits: u64,
}

#[derive(Serialize, Deserialize)]
struct SubmissionHeader<'a> {
    role: u8,
    circuit: CircuitHash,
    #[serde(with = "serde_bytes")]
    owners: &'a [u8],
    sole_receiver: Option<u8>,
    batch: u32,
    keys: [PublicKey; 2],
    id: ComputationId,
    input_bits: u64,
}

impl Submission {
    /// The bytes that go before the input.
    pub fn header(&self) -> Vec<u8> {
        let Terms { circuit, ref owners, receivers, batch, keys, id } = self.terms;
        let owners: &Vec<u8> = &owners.parties().iter().map(|&party| party as u8).collect();
        let sole_receiver = match receivers {
            Receivers::Both => None,
            Receivers::Only(party) => Some(party as u8),
        };
        let (role, input_bits) = (self.role as u8, self.input_bits);
        header_bytes(&SubmissionHeader { role, circuit, owners, sole_receiver, batch, keys, id, input_bits })
    }

    /// Splits a message into the submission and its input.
    pub(crate) fn parse(message: &[u8]) -> Option<(Self, &[u8])> {
        let (header, input) = postcard::take_from_bytes::<SubmissionHeader>(message).ok()?;
        let SubmissionHeader { role, circuit, owners, sole_receiver, batch, keys, id, input_bits } = header;
        if owners.len() > circuit_form::MAX_GROUPS as usize
            || !(1..=MAX_BATCH).contains(&batch)
            || input.len() as u64 != input_bits.div_ceil(8)
        {
            return None;
        }
        let owners =
            Owners::new(owners.iter().map(|&party| party.try_into().ok()).collect::<Option<_>>()?).ok()?;
        let receivers = match sole_receiver {
            None => Receivers::Both,
            Some(party) => Receivers::Only(party.try_into().ok()?),
        };
        let terms = Terms { circuit, owners, receivers, batch, keys, id };
        Some((Self { role: role.try_into().ok()?, terms, input_bits }, input))
    }
}

/// How a submission ended. A channel has one submission open at a time, so a verdict needs no id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    /// The circuit was evaluated, and this many output bits follow.
    Output(u64),
    /// The circuit was evaluated, and the terms give this party no output.
    Done,
    /// Nothing was evaluated, and the inputs are wiped.
    Refused(Refusal),
}

impl Verdict {
    pub(crate) fn header(&self) -> Vec<u8> {
        header_bytes(self)
    }

    /// Splits a message into the verdict and the output.
    pub fn parse(message: &[u8]) -> Option<(Self, &[u8])> {
        postcard::take_from_bytes(message).ok()
    }
}

fn header_bytes(header: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(header).expect("a header has nothing that postcard cannot write")
}

/// Why the enclave did not evaluate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum Refusal {
    #[error("a message was altered, replayed, reordered or malformed")]
    Malformed,
    #[error("the terms must name this party's key for its role, and another key for its peer")]
    WrongKey,
    #[error("both parties claim the same role")]
    SameRole,
    #[error("the parties disagree on {0}")]
    Mismatch(Term),
    #[error("the enclave has loaded no circuit with that hash")]
    UnknownCircuit,
    #[error("party {party} must send {expected} input bits, but sent {got}")]
    InputSize { party: u8, expected: u64, got: u64 },
    #[error("an id serves once, and this one {0}")]
    IdSpent(Ending),
    #[error("the peer did not join in time (do both name the same id, and each other's keys?)")]
    TimedOut,
    #[error("the peer left")]
    PeerLeft,
    #[error("the computation is past the enclave's limits on memory, work or message size")]
    TooLarge,
    #[error("the enclave can remember no more ids, and must be restarted")]
    LedgerFull,
    #[error("the party that programs a universal circuit cannot get its output")]
    OutputForFunctionOwner,
}

/// One of the [`Terms`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum Term {
    #[error("the circuit")]
    Circuit,
    #[error("who owns which inputs")]
    Owners,
    #[error("who gets the output")]
    Receivers,
    #[error("the batch size")]
    Batch,
    #[error("their keys or the id")]
    KeysOrId,
}

/// What became of an id. It tells a party that comes late why its peer is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it means")]
pub enum Ending {
    #[error("is in use")]
    Open,
    #[error("has been evaluated")]
    Evaluated,
    #[error("has timed out")]
    TimedOut,
    #[error("was aborted: a party left")]
    Aborted,
    #[error("has been refused")]
    Refused,
}
