//! What every part agrees on about a circuit: its gates, its limits, its canonical encoding and its hash.
//!
//! This crate runs inside the enclave, so it is `no_std` and depends on no other part of the project.
//!
//! Wires are numbered by position: the constants [`ZERO`] and [`ONE`], then the inputs group by group, then
//! each gate's output in turn. A gate reads only wires that come before its own.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

pub mod bits;
mod decode;
mod encode;
mod packed;
mod parties;
pub mod slices;

use alloc::vec::Vec;

pub use decode::{DecodeError, Decoder, GateSink};
pub use encode::Encoding;
pub use packed::PackedGates;
pub use parties::{NotParties, Owners, Party, Receivers};

/// A wire's number.
pub type Wire = u32;
/// A circuit's identity: the SHA-256 of its canonical encoding.
pub type CircuitHash = [u8; 32];

/// The wire that is always 0.
pub const ZERO: Wire = 0;
/// The wire that is always 1.
pub const ONE: Wire = 1;
/// The first input wire.
pub const FIRST_INPUT: Wire = 2;

/// The most gates in a circuit.
pub const MAX_GATES: u32 = 100_000_000;
/// The most input bits in a circuit.
pub const MAX_INPUTS: u32 = 10_000_000;
/// The most output bits in a circuit.
pub const MAX_OUTPUTS: u32 = 10_000_000;
/// The most input groups in a circuit.
pub const MAX_GROUPS: u32 = 1024;

/// The most instances of a circuit in one computation.
pub const MAX_BATCH: u32 = 1 << 20;

const MAGIC: &[u8; 4] = b"B2PC";
const VERSION: u8 = 1;

/// A gate and the wires that it reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    /// `a ^ b`
    Xor(Wire, Wire),
    /// `a & b`
    And(Wire, Wire),
    /// `a | b`
    Or(Wire, Wire),
    /// `!a`
    Inv(Wire),
    /// `Mux(a, b, s)` is `s ? b : a`.
    Mux(Wire, Wire, Wire),
    /// `Unchosen(a, b, m)` is the one of `a` and `b` that the MUX `m` did not choose: `a ^ b ^ m`.
    ///
    /// A universal circuit's Y switch is a MUX, and its X switch is a MUX followed by this.
    Unchosen(Wire, Wire, Wire),
    /// `Universal(a, b, p)` is the value of wire `p + 2a + b`. Those four wires are programming bits.
    Universal(Wire, Wire, Wire),
}

impl Gate {
    /// The wires that the gate reads, in order. Of a universal gate's programming, that is the first.
    #[inline]
    pub fn operands(self) -> impl Iterator<Item = Wire> {
        let (wires, count) = match self {
            Gate::Inv(a) => ([a, 0, 0], 1),
            Gate::Xor(a, b) | Gate::And(a, b) | Gate::Or(a, b) => ([a, b, 0], 2),
            Gate::Mux(a, b, c) | Gate::Unchosen(a, b, c) | Gate::Universal(a, b, c) => ([a, b, c], 3),
        };
        wires.into_iter().take(count)
    }

    /// The same gate on other wires.
    #[inline]
    pub fn map(self, mut rename: impl FnMut(Wire) -> Wire) -> Gate {
        match self {
            Gate::Xor(a, b) => Gate::Xor(rename(a), rename(b)),
            Gate::And(a, b) => Gate::And(rename(a), rename(b)),
            Gate::Or(a, b) => Gate::Or(rename(a), rename(b)),
            Gate::Inv(a) => Gate::Inv(rename(a)),
            Gate::Mux(a, b, s) => Gate::Mux(rename(a), rename(b), rename(s)),
            Gate::Unchosen(a, b, m) => Gate::Unchosen(rename(a), rename(b), rename(m)),
            Gate::Universal(a, b, p) => Gate::Universal(rename(a), rename(b), rename(p)),
        }
    }

    /// The ANDs that the gate costs where XOR is free.
    #[inline]
    pub fn and_cost(self) -> u32 {
        match self {
            Gate::Xor(..) | Gate::Inv(_) | Gate::Unchosen(..) => 0,
            Gate::Universal(..) => 3,
            Gate::And(..) | Gate::Or(..) | Gate::Mux(..) => 1,
        }
    }
}

/// The gate codes of the canonical encoding.
mod code {
    pub const XOR: u8 = 0;
    pub const AND: u8 = 1;
    pub const OR: u8 = 2;
    pub const INV: u8 = 3;
    pub const MUX: u8 = 4;
    pub const UNCHOSEN: u8 = 5;
    pub const UNIVERSAL: u8 = 6;
}

/// A circuit's dimensions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    /// Whether this is a universal circuit. Its first input group is then the programming.
    pub universal: bool,
    /// The bits in each input group. A group may be empty.
    pub input_groups: Vec<u32>,
    /// The number of gates.
    pub gates: u32,
    /// The number of output bits.
    pub outputs: u32,
}

impl Shape {
    /// The programming bits, which are none unless the circuit is universal.
    pub fn programming_bits(&self) -> u32 {
        self.input_groups.first().copied().filter(|_| self.universal).unwrap_or(0)
    }

    /// Whether a universal gate can have its four programming bits from wire `first` on.
    pub fn holds_table(&self, first: Wire) -> bool {
        first >= FIRST_INPUT && u64::from(first) + 4 <= u64::from(FIRST_INPUT + self.programming_bits())
    }

    /// Whether these seats keep a universal circuit's output from the function's owner, who could otherwise
    /// program it to put out the other party's input.
    pub fn permits(&self, owners: &Owners, receivers: Receivers) -> bool {
        !(self.universal && receivers.include(owners.of(0)))
    }

    /// The input bits of all groups.
    pub fn inputs(&self) -> u32 {
        self.input_groups.iter().sum()
    }

    /// The input bits that belong to `party`.
    pub fn bits_of(&self, owners: &Owners, party: Party) -> usize {
        let groups = self.input_groups.iter().enumerate();
        groups.filter(|(group, _)| owners.of(*group) == party).map(|(_, &size)| size as usize).sum()
    }

    /// The input wires that belong to `party`, in order.
    pub fn wires_of<'a>(&'a self, owners: &'a Owners, party: Party) -> impl Iterator<Item = Wire> + 'a {
        let ranges = self.input_groups.iter().scan(FIRST_INPUT, |next, &size| {
            *next += size;
            Some(*next - size..*next)
        });
        ranges.enumerate().filter(move |(group, _)| owners.of(*group) == party).flat_map(|(_, range)| range)
    }
}
