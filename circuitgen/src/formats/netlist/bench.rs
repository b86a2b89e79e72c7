//! The `.bench` files of the ISCAS benchmarks, with the look-up tables and constants that ABC adds.

use std::io::Read;

use super::{Named, Net, shown};
use crate::{
    Circuit,
    covers::{Cover, Join, WIDE},
    formats::lines::{LineError, Lines, fields, position_of, without_comment},
};

/// `out = kind(operands)`. An input or output has no `out`, and a constant or a copy has no brackets.
struct Statement<'a> {
    out: Option<&'a [u8]>,
    kind: &'a [u8],
    operands: Option<&'a [u8]>,
}

impl<'a> Statement<'a> {
    #[inline]
    fn of(line: &'a [u8]) -> Option<Self> {
        let split = |text: &'a [u8]| text.split_at(position_of(*b"=(", text).unwrap_or(text.len()));
        let (out, (kind, rest)) = match split(line) {
            (out, [b'=', gate @ ..]) => (Some(out.trim_ascii()), split(gate)),
            declaration => (None, declaration),
        };
        match rest {
            [b'(', operands @ .., b')'] => {
                Some(Self { out, kind: kind.trim_ascii(), operands: Some(operands) })
            }
            [] => Some(Self { out: Some(out?), kind: kind.trim_ascii(), operands: None }),
            _ => None,
        }
    }

    /// 0 for an input, and 1 for an output.
    fn side(&self) -> Option<usize> {
        [&b"INPUT"[..], b"OUTPUT"]
            .iter()
            .position(|word| self.out.is_none() && word.eq_ignore_ascii_case(self.kind))
    }
}

/// Whether the line can only be of this format.
pub fn is_statement(line: &[u8]) -> bool {
    Statement::of(without_comment(line)).is_some_and(|statement| {
        statement.side().is_some() || statement.out.is_some_and(is_name) && Kind::of(statement.kind).is_some()
    })
}

fn is_name(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(|&byte| byte > b' ' && byte != b',')
}

enum Kind {
    /// And whether it is inverted.
    Joined(Join, bool),
    Unary(Cover),
    Constant(bool),
    Table,
    State,
}

impl Kind {
    /// A table's name is followed by its rows.
    #[inline]
    fn of(text: &[u8]) -> Option<Self> {
        let (name, rest) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_alphabetic()).count());
        let mut upper = [0; 7];
        upper.iter_mut().zip(name).for_each(|(upper, byte)| *upper = byte.to_ascii_uppercase());
        Some(match &upper[..name.len().min(7)] {
            b"LUT" => Self::Table,
            _ if !rest.is_empty() => return None,
            b"AND" => Self::Joined(Join::And, false),
            b"NAND" => Self::Joined(Join::And, true),
            b"OR" => Self::Joined(Join::Or, false),
            b"NOR" => Self::Joined(Join::Or, true),
            b"XOR" => Self::Joined(Join::Xor, false),
            b"XNOR" | b"NXOR" => Self::Joined(Join::Xor, true),
            b"NOT" | b"INV" => Self::Unary(Cover::NOT),
            b"BUF" | b"BUFF" => Self::Unary(Cover::COPY),
            b"VDD" => Self::Constant(true),
            b"GND" => Self::Constant(false),
            b"DFF" | b"DFFRSE" | b"LATCH" => Self::State,
            _ => return None,
        })
    }
}

pub fn read(lines: &mut Lines<impl Read>) -> Result<Circuit, LineError> {
    let (mut netlist, mut nets) = (Named::default(), Vec::new());
    while let Some(line) = lines.next_uncommented()? {
        statement(&mut netlist, line, &mut nets).map_err(|cause| lines.error(cause))?;
    }
    netlist.finish()
}

fn statement(netlist: &mut Named, line: &[u8], nets: &mut Vec<Net>) -> Result<(), String> {
    let unknown = || "expected INPUT(wire), OUTPUT(wire), or a gate such as y = AND(a, b)".to_owned();
    let statement = Statement::of(line).ok_or_else(unknown)?;
    let operands = statement.operands.unwrap_or_default().trim_ascii();
    let Some(out) = statement.out.filter(|out| !out.is_empty()) else {
        if !is_name(operands) {
            return Err(unknown());
        }
        return netlist.port(statement.side().ok_or_else(unknown)?, operands, operands);
    };
    nets.clear();
    if !operands.is_empty() {
        operands.split(|&byte| byte == b',').for_each(|name| nets.push(netlist.names.net(name.trim_ascii())));
    }
    let kind = || shown(statement.kind);
    let cover = match (Kind::of(statement.kind), nets.len()) {
        (Some(Kind::Joined(join, inverted)), width @ 1..) => Cover::joined(join, inverted, width),
        (Some(Kind::Unary(cover)), 1) => cover,
        (Some(Kind::Constant(value)), 0) => Cover::Table(if value { !0 } else { 0 }),
        (Some(Kind::Table), width) => table(netlist, &statement.kind[3..], width)?,
        (Some(Kind::State), _) => {
            return Err(format!("{} is a {}, and a circuit has no state", shown(out), kind()));
        }
        (Some(_), width) => return Err(format!("{} cannot have {width} inputs", kind())),
        (None, _) if statement.operands.is_none() => {
            nets.push(netlist.names.net(statement.kind));
            Cover::COPY
        }
        (None, _) => return Err(format!("the gate {} is unknown", kind())),
    };
    netlist.gates.push(cover, nets.iter().copied(), netlist.names.net(out))
}

/// Bit i of the number is the value where the inputs spell i, with the first input as the lowest bit.
fn table(netlist: &mut Named, text: &[u8], width: usize) -> Result<Cover, String> {
    if width > WIDE {
        return Err(format!("a LUT's {width} inputs are past the limit of {WIDE}"));
    }
    let mut words = fields(text);
    let (Some([b'0', b'x' | b'X', digits @ ..]), None) =
        (words.next().filter(|word| word.len() > 2), words.next())
    else {
        return Err("a LUT's table is a number in hex, as in y = LUT 0x8 (a, b)".into());
    };
    let mut rows = [0; 1 << (WIDE - 6)];
    for (&digit, place) in digits.iter().rev().zip((0..).step_by(4)) {
        match char::from(digit).to_digit(16) {
            Some(0) => {}
            Some(value) if place + (value.ilog2() as usize) < 1 << width => {
                rows[place / 64] |= u64::from(value) << (place % 64);
            }
            _ => return Err(format!("this LUT's table must be a number of {} bits in hex", 1 << width)),
        }
    }
    Ok(netlist.covers.of_rows(width, &rows))
}
