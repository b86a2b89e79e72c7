//! What a listing holds. It is made for one trial and never stored, so its encoding may change with the code.

use std::{fs::File, io::Read, path::Path};

use anyhow::{Context, Result};
use circuit_form::Party;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use word_form::Type;

const MAGIC: &[u8; 4] = b"B2PL";

/// What a register has in each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    /// An additive share in 64 bits, of which only as many are right as its readers need.
    Words,
    /// An XOR share.
    Bits,
    /// The garbler's label for 0, or the evaluator's active one.
    Labels,
}

/// Who has a part in a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Holder {
    /// Party 0 knows it, and party 1's share is 0.
    Zero,
    /// The other way round.
    One,
    /// Neither knows it.
    Both,
    /// Each party has the value itself, and not a share.
    Public,
}

impl Holder {
    /// One party alone.
    pub fn of(party: Party) -> Self {
        [Self::Zero, Self::One][party as usize]
    }

    /// The party, if it is one alone.
    pub fn alone(self) -> Option<Party> {
        Party::BOTH.get(self as usize).copied()
    }

    /// Whether this party's register can be anything but 0.
    pub fn includes(self, party: Party) -> bool {
        self != Self::of(party.peer())
    }

    /// The holder of what is computed from two values.
    pub fn with(self, other: Self) -> Self {
        match (self, other) {
            (Self::Public, any) | (any, Self::Public) => any,
            _ if self == other => self,
            _ => Self::Both,
        }
    }
}

/// A product `out[g, m, n] = Σ left[g, m, k] * right[g, n, k]`, by the lengths of its axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Axes {
    /// Of `g`.
    pub groups: u32,
    /// Of `m` and `n`.
    pub rows: [u32; 2],
    /// Of `k`.
    pub terms: u32,
}

impl Axes {
    /// Lane by lane.
    pub fn flat(lanes: u32) -> Self {
        Self { groups: lanes, rows: [1, 1], terms: 1 }
    }

    /// The lanes of the left factor for 0, and of the right one for 1.
    pub fn factor(self, side: usize) -> u64 {
        u64::from(self.groups) * u64::from(self.rows[side]) * u64::from(self.terms)
    }

    /// The products of two elements.
    pub fn products(self) -> u64 {
        self.factor(0) * u64::from(self.rows[1])
    }
}

/// The product of one party's share of one factor and the other's share of the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Cross {
    #[allow(missing_docs)]
    pub axes: Axes,
    /// The factor whose bits choose in the OTs.
    pub chosen: usize,
    /// Whether that factor is party 0's, so that the OTs go from party 1 to party 0.
    pub reversed: bool,
    /// Whether each factor is 0 or 1. The axes are then flat.
    pub is_bit: [bool; 2],
    /// The product is taken in this many bits.
    pub width: u32,
    /// It is then shifted to the left by this many.
    pub shift: u32,
}

impl Cross {
    /// The bits of a factor.
    pub fn bits(self, side: usize) -> u32 {
        if self.is_bit[side] { 1 } else { self.width }
    }

    /// The bits that correct the OTs of one product. Each OT needs one fewer than the one before.
    pub fn correction_bits(self) -> u32 {
        (0..self.bits(self.chosen)).map(|bit| self.width - bit).sum()
    }
}

/// The lanes `start`, `start + step` and so on.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Run {
    pub start: u32,
    pub step: i32,
    pub count: u32,
}

/// What an instruction does. Unless it is an exchange, each party does it on its own registers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// Elements of the holder's input, which are extended to words.
    #[allow(missing_docs)]
    Input { first_bit: u32, bits: u32, signed: bool },
    /// The words of one of [`Listing::constants`]. A single word fills all lanes.
    Constant(u32),
    /// The same bit in all lanes.
    Fill(bool),
    /// Of words.
    Add,
    /// Of words.
    Subtract,
    /// Of words.
    Multiply(Axes),
    /// Sorts each row of this length, of words that the holder knows and that have this type.
    Sort(u32, Type),
    /// The word that has these bits, the lowest first.
    Number,
    /// The lowest bits of a word.
    Split,
    /// Of bits or of labels.
    Xor,
    /// Of bits, or of labels and public bits.
    And,
    /// The lanes of one register after those of another, each with this many.
    Join(Vec<u32>),
    /// The lanes that one of [`Listing::picks`] names.
    Pick(u32),
    /// The labels of bits that have this holder. If that includes party 1, a [`Op::Transfer`] is read too.
    Enter(Holder),
    /// The colours of labels, which are XOR shares of their value.
    Colours,
    /// A garbled AND.
    Garble,
    /// A garbled AND whose second operand this holder knows. The third operand has it in the clear.
    Half(Holder),
    /// An exchange: the AND of two shared bits.
    Triple,
    /// An exchange: the ANDs of one party's share of the first operand with the other's shares of the rest.
    Vector {
        /// Whether the first party is party 0.
        reversed: bool,
    },
    /// An exchange.
    Cross(Cross),
    /// An exchange: the labels of party 1's share.
    Transfer,
}

impl Op {
    /// Whether it takes OTs and a round.
    pub fn is_exchange(&self) -> bool {
        matches!(self, Op::Triple | Op::Vector { .. } | Op::Cross(_) | Op::Transfer)
    }

    /// Whether it takes a table.
    pub fn is_garbled(&self) -> bool {
        matches!(self, Op::Garble | Op::Half(_))
    }

    /// The OTs that one of these takes: those that party 0 sends, and those that party 1 sends.
    pub fn ots(&self, lanes: u32) -> [u64; 2] {
        let (reversed, count) = match *self {
            Op::Triple => (false, 2 * u64::from(lanes)),
            Op::Transfer => (false, lanes.into()),
            Op::Vector { reversed } => (reversed, lanes.into()),
            Op::Cross(own) => (own.reversed, own.axes.factor(own.chosen) * u64::from(own.bits(own.chosen))),
            _ => (false, 0),
        };
        if reversed { [0, count] } else { [count, 0] }
    }
}

/// An operation, which is repeated for each of the `writes` on an equal part of the `reads`. Only [`Op::Split`] and
/// [`Op::Vector`] are done once, with several results.
#[derive(Debug, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Instruction {
    pub op: Op,
    /// These three describe the results.
    pub kind: Kind,
    pub holder: Holder,
    pub lanes: u32,
    pub reads: Vec<u32>,
    pub writes: Vec<u32>,
}

impl Instruction {
    /// The operands and the result of each repetition.
    pub fn each(&self) -> impl Iterator<Item = (&[u32], u32)> {
        let count = self.reads.len() / self.writes.len();
        self.writes.iter().enumerate().map(move |(index, &out)| (&self.reads[index * count..][..count], out))
    }
}

/// Exchanges that do not depend on each other, and then what needs no later one.
#[derive(Debug, Default, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Round {
    pub exchanges: Vec<Instruction>,
    pub locals: Vec<Instruction>,
}

/// An output, whose shares are in a register of words.
#[derive(Debug, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Output {
    pub register: u32,
    pub holder: Holder,
    pub lanes: u32,
    pub bits: u32,
    /// Whether the shares are added, and not XORed.
    pub is_sum: bool,
}

/// The OTs that a listing needs. The parties choose their base OTs by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ots {
    /// Nor has it labels, which need the OTs' `delta`.
    None,
    /// Party 0 sends them, and their extension fits TCP's first window.
    Few,
    /// Party 0 sends them.
    Forward,
    /// Each party sends some.
    Both,
}

/// A program under a plan, for one instance. No result shares a register with an operand of its own repetition.
#[derive(Debug, Serialize, Deserialize)]
pub struct Listing {
    #[allow(missing_docs)]
    pub ots: Ots,
    /// Of each party.
    pub input_bits: [u32; 2],
    /// The kind of each, and the most lanes that it holds.
    pub registers: Vec<(Kind, u32)>,
    #[allow(missing_docs)]
    pub picks: Vec<Vec<Run>>,
    #[allow(missing_docs)]
    pub constants: Vec<Vec<u64>>,
    /// The first has no exchange.
    pub rounds: Vec<Round>,
    #[allow(missing_docs)]
    pub outputs: Vec<Output>,
}

impl Listing {
    /// The content of its file.
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_allocvec(&(MAGIC, self)).expect("all of it has a length")
    }

    /// The reverse.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        decoded(bytes)
    }

    /// Reads no more of a file than its [`ots`](Self::ots).
    pub fn ots_in(path: &Path) -> Result<Ots> {
        let mut start = Vec::new();
        File::open(path)?.take(MAGIC.len() as u64 + 1).read_to_end(&mut start)?;
        decoded(&start)
    }
}

fn decoded<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let body = bytes.strip_prefix(MAGIC);
    let body = body
        .context("this is no listing. `circuitgen schedule` writes one for a plan that starts with `own:`")?;
    postcard::from_bytes(body).context("the listing is cut short or damaged")
}
