//! Real functions of two parties' inputs, each with few ANDs or with a low AND depth.
//!
//! Every input and output is an unsigned integer with its least significant bit on the first wire. For AES and
//! SHA-256 that integer is the standard's byte string, read as one big-endian number.

pub(crate) mod addition;
mod aes;
pub(crate) mod choices;
pub(crate) mod integers;
mod sbox;
mod sha256;

use std::fmt;

use clap::ValueEnum;

use crate::{
    builder::Builder,
    circuit::{Circuit, CircuitError},
};

/// The width of each input where the function takes one and none is given.
pub const DEFAULT_BITS: u32 = 32;

/// A function of party 0's input `a` and party 1's input `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Function {
    /// a + b, with the carry.
    Adder,
    /// 1 if a > b: the millionaires' problem.
    Comparator,
    /// 1 if a = b.
    Equality,
    /// a × b, in twice the width.
    Multiplier,
    /// The number of bits in which a and b differ.
    Hamming,
    /// AES-128 of the plaintext b under the key a, with the key schedule.
    Aes128,
    /// SHA-256's compression function of the block a and the chaining value b.
    Sha256,
}

/// What a circuit keeps small.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Optimise {
    /// The number of ANDs, which Yao's protocol pays for in bytes.
    Size,
    /// The AND depth, which GMW pays for in rounds.
    Depth,
}

impl Function {
    /// The greatest width of each input, or `None` if the function's widths are fixed.
    pub fn max_bits(self) -> Option<u32> {
        match self {
            Self::Adder | Self::Comparator | Self::Equality | Self::Hamming => Some(65_536),
            Self::Multiplier => Some(1024),
            Self::Aes128 | Self::Sha256 => None,
        }
    }

    /// Builds the circuit. `bits` is the width of each input, for a function that has [`Self::max_bits`].
    pub fn build(self, bits: Option<u32>, optimise: Optimise) -> Result<Circuit, CircuitError> {
        let (mut builder, [a, b]) = Builder::new(self.input_groups(bits)?);
        let outputs = match self {
            Self::Adder => addition::add(&mut builder, &[&a, &b], a.len() + 1, optimise),
            Self::Comparator => vec![integers::greater(&mut builder, &a, &b, optimise)],
            Self::Equality => vec![integers::equal(&mut builder, &a, &b)],
            Self::Multiplier => integers::multiply(&mut builder, &a, &b, optimise),
            Self::Hamming => integers::hamming_distance(&mut builder, &a, &b),
            Self::Aes128 => aes::encrypt(&mut builder, &a, &b, optimise),
            Self::Sha256 => sha256::compress(&mut builder, &a, &b, optimise),
        };
        builder.finish(&outputs)
    }

    fn input_groups(self, bits: Option<u32>) -> Result<[u32; 2], CircuitError> {
        let width = bits.unwrap_or(DEFAULT_BITS);
        match (self, bits, self.max_bits()) {
            (Self::Aes128, None, _) => Ok([128, 128]),
            (Self::Sha256, None, _) => Ok([512, 256]),
            (_, _, None) => Err(CircuitError(format!("{self} has fixed widths, so it takes no --bits"))),
            (_, _, Some(most)) if (1..=most).contains(&width) => Ok([width; 2]),
            (_, _, Some(most)) => Err(CircuitError(format!(
                "{self} takes --bits from 1 to {most}, and {width} is outside that"
            ))),
        }
    }
}

/// The name on the command line.
impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| f.write_str(value.get_name()))
    }
}
