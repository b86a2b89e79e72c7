//! Inputs and outputs as people write them: bit strings, and numbers in hex or decimal.

use std::str::FromStr;

use circuit_form::{
    Shape,
    bits::{Bits, NotABit},
};
use clap::ValueEnum;
use num_bigint::BigUint;

/// Which end of a number is on the first wire. Bit strings are always in the order of the wires.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum BitOrder {
    /// The least significant bit, as in the built-in functions.
    LsbFirst,
    /// The most significant bit.
    MsbFirst,
}

impl BitOrder {
    /// The bit of a number that is on wire `index` of `width`, and the other way round.
    fn position(self, index: usize, width: usize) -> usize {
        match self {
            Self::LsbFirst => index,
            Self::MsbFirst => width - 1 - index,
        }
    }
}

/// How an output is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Notation {
    /// 0s and 1s, first wire first.
    Bits,
    /// 0x and a digit for every four bits.
    Hex,
    /// Plain digits.
    Decimal,
}

impl Notation {
    /// Writes all of `bits` as one value.
    pub fn format(self, bits: &Bits, order: BitOrder) -> String {
        let number = || {
            let lsb_first = Bits::from_fn(bits.len(), |index| bits.get(order.position(index, bits.len())));
            BigUint::from_bytes_le(lsb_first.packed())
        };
        match self {
            Self::Bits => bits.to_text(),
            Self::Hex => {
                // A width in a format string is at most 65,535, which an output can exceed.
                let digits = number().to_str_radix(16);
                format!("0x{}{digits}", "0".repeat(bits.len().div_ceil(4).saturating_sub(digits.len())))
            }
            Self::Decimal => number().to_string(),
        }
    }
}

/// Why a value cannot be used. It names the place but not the value, which may be secret.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ValueError {
    /// Text without a prefix is not a bit string.
    #[error("{0}; a number starts with 0x for hex or 0d for decimal")]
    NotABit(#[from] NotABit),
    /// Nothing follows the prefix.
    #[error("the number has no digits")]
    NoDigits,
    /// A number has a character that is not one of its digits.
    #[error("character {position} is not a digit in base {radix}")]
    NotADigit {
        /// The character's place, counted from 1 and with the prefix.
        position: usize,
        /// 10 or 16.
        radix: u32,
    },
    /// A number is too great for its group.
    #[error("input group {group} has {width} bits, but its number needs {needed}")]
    TooWide {
        /// The group, counted from 0 and with the empty ones.
        group: usize,
        /// The group's bits.
        width: u32,
        /// The number's bits, without leading zeros.
        needed: u64,
    },
}

/// The value of one input group.
#[derive(Clone)]
pub enum Value {
    /// A bit for each wire, written as `0110`.
    Bits(Bits),
    /// A number that takes its width from the group, written as `0x2a` or `0d42`.
    Number(BigUint),
}

impl FromStr for Value {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let (digits, radix) = match text.split_at_checked(2) {
            Some(("0x" | "0X", digits)) => (digits, 16),
            Some(("0d" | "0D", digits)) => (digits, 10),
            _ => return Ok(Self::Bits(text.parse()?)),
        };
        if let Some(index) = digits.chars().position(|digit| !digit.is_digit(radix)) {
            return Err(ValueError::NotADigit { position: index + 3, radix });
        }
        BigUint::parse_bytes(digits.as_bytes(), radix).map(Self::Number).ok_or(ValueError::NoDigits)
    }
}

/// The bit strings for `values`, which go in order to the input groups that are not empty.
///
/// Their count and the lengths of those given as bits are left for [`crate::Circuit::evaluate`] to check.
pub fn to_inputs(values: &[Value], shape: &Shape, order: BitOrder) -> Result<Vec<Bits>, ValueError> {
    let mut groups = shape.input_groups[shape.universal.into()..]
        .iter()
        .copied()
        .enumerate()
        .filter(|&(_, width)| width > 0);
    let inputs = values.iter().map(|value| match (value, groups.next()) {
        (Value::Bits(bits), _) => Ok(bits.clone()),
        (Value::Number(number), Some((group, width))) if number.bits() > width.into() => {
            Err(ValueError::TooWide { group, width, needed: number.bits() })
        }
        (Value::Number(number), group) => {
            let width = group.map_or(number.bits() as usize, |(_, width)| width as usize);
            Ok(Bits::from_fn(width, |index| number.bit(order.position(index, width) as u64)))
        }
    });
    inputs.collect()
}
