//! Inputs and outputs as people write them: bit strings, and numbers in hex or decimal.

use std::str::FromStr;

use circuit_form::{
    Shape,
    bits::{Bits, NotABit},
};
use clap::ValueEnum;
use num_bigint::{BigInt, BigUint};

use crate::{Array, Port};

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

/// One instance's bit strings, in the order of the ports that are not empty. A text is a [`Value`] for the port in its
/// place, or `name=number` in any order, where a number is decimal unless it starts with 0x or 0b.
///
/// An error has the index of the text, and repeats nothing of it.
pub fn assign(
    texts: &[impl AsRef<str>],
    ports: &[Port],
    order: BitOrder,
) -> Result<Vec<Bits>, (usize, String)> {
    let ports: Vec<_> = ports.iter().filter(|port| port.bits > 0).collect();
    let names = || {
        ports.iter().take(12).map(|port| port.name.escape_debug().to_string()).collect::<Vec<_>>().join(", ")
    };
    let mut found = vec![None; ports.len()];
    for (index, text) in texts.iter().map(AsRef::as_ref).enumerate() {
        let named = text.rsplit_once('=').map(|(name, number)| (name.trim(), number.trim()));
        let place = named.map_or(Some(index), |(name, _)| ports.iter().position(|port| port.name == name));
        let place = place.filter(|&place| place < ports.len());
        let place = place
            .ok_or_else(|| (index, format!("there is no such input here: the inputs are {}", names())))?;
        let port = ports[place];
        let failed = |cause: &str| (index, format!("the input {} {cause}", port.name.escape_debug()));
        let width = port.bits as usize;
        let bits = match named.map_or_else(|| text.parse().map(Err), |(_, numbers)| Ok(Ok(numbers))) {
            Ok(Ok(numbers)) => of_numbers(numbers, port, order),
            Ok(Err(Value::Number(number))) => fitted(&number.into(), false, width, port.signed, order),
            Ok(Err(Value::Bits(own))) if own.len() != width => Err(format!("has {width} bits")),
            Ok(Err(Value::Bits(own))) => Ok(own),
            Err(error) => return Err((index, ValueError::to_string(&error))),
        };
        if found[place].replace(bits.map_err(|cause| failed(&cause))?).is_some() {
            return Err(failed("is given twice"));
        }
    }
    let given = |(bits, port): (Option<Bits>, &&Port)| {
        bits.ok_or_else(|| {
            (texts.len().saturating_sub(1), format!("the input {} is missing", port.name.escape_debug()))
        })
    };
    found.into_iter().zip(&ports).map(given).collect()
}

/// One number, or one for each element of an array, with commas between them.
fn of_numbers(text: &str, port: &Port, order: BitOrder) -> Result<Bits, String> {
    let texts: Vec<_> = text.split(',').map(str::trim).collect();
    let signed = match port.array {
        Some(array) if texts.len() == array.elements as usize => port.signed,
        Some(array) if texts.len() == 1 && array.is_number => false,
        Some(Array { elements, .. }) => {
            return Err(format!("takes {elements} numbers, with commas between them"));
        }
        None if texts.len() == 1 => port.signed,
        None => return Err("takes one number, without commas".into()),
    };
    let each = texts.iter().map(|text| {
        let number = integer(text).ok_or("takes a number such as 42, -7 or 0x2a")?;
        let is_value = text.bytes().all(|each| each.is_ascii_digit());
        fitted(&number, is_value, port.bits as usize / texts.len(), signed, order)
    });
    Ok(Bits::concat(&each.collect::<Result<Vec<_>, _>>()?))
}

/// Hex may spell a signed port's bits, but a decimal number must be its value.
fn fitted(
    number: &BigInt,
    is_value: bool,
    width: usize,
    signed: bool,
    order: BitOrder,
) -> Result<Bits, String> {
    let rest = number >> (width - usize::from(signed && is_value || *number < BigInt::ZERO));
    if rest != BigInt::ZERO && !(signed && rest == BigInt::from(-1)) {
        let sign = if signed { "with a sign" } else { "and no sign" };
        return Err(format!("has {width} bits {sign}, and its number does not fit"));
    }
    Ok(Bits::from_fn(width, |bit| number.bit(order.position(bit, width) as u64)))
}

fn integer(text: &str) -> Option<BigInt> {
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (digits, radix) = match text.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (digits, 16),
        Some(("0b" | "0B", digits)) => (digits, 2),
        Some(("0d" | "0D", digits)) => (digits, 10),
        _ => (text, 10),
    };
    Some(BigInt::from(BigUint::parse_bytes(digits.as_bytes(), radix)?) * sign)
}

/// A line of `name = value` for each output port.
pub fn by_name(output: &Bits, ports: &[Port], notation: Notation, order: BitOrder) -> String {
    let mut bits = output.iter();
    let line = |port: &Port| {
        let count = port.array.map_or(1, |array| array.elements);
        let width = (port.bits / count) as usize;
        let number = |_| {
            let own = Bits::from_fn(width, |_| bits.next() == Some(true));
            let value = notation.format(&own, order);
            let is_negative = port.signed && width > 0 && own.get(order.position(width - 1, width));
            match notation {
                Notation::Decimal if is_negative => {
                    (integer(&value).unwrap_or_default() - (BigInt::from(1) << width)).to_string()
                }
                _ => value,
            }
        };
        format!("{} = {}\n", port.name.escape_debug(), (0..count).map(number).collect::<Vec<_>>().join(","))
    };
    ports.iter().map(line).collect()
}
