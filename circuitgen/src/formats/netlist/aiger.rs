//! And-inverter graphs in AIGER's binary and ASCII forms.

use std::io::Read;

use circuit_form::{MAX_GATES, MAX_INPUTS, MAX_OUTPUTS};

use super::{Bits, Downward, Net, Netlist, is_of_yosys};
use crate::{
    Circuit,
    circuit::check_limit,
    covers::{Cover, Covers},
    formats::{
        lines::{LineError, Lines, fields, integer},
        plain::{Plain, Spelling},
    },
};

/// Variables may have gaps, but each costs memory.
const MOST_VARIABLES_FOR_EACH: u32 = 16;
const CUT_SHORT: &str = "the file is cut short: it has less than its header announces";

/// A variable's number, doubled, plus 1 if it is inverted.
type Literal = u32;

struct Header {
    is_binary: bool,
    variables: u32,
    inputs: u32,
    outputs: u32,
    gates: u32,
}

pub fn read(lines: &mut Lines<impl Read>) -> Result<Circuit, LineError> {
    let header = Header::of(lines.next()?.unwrap_or_default()).map_err(|cause| lines.error(cause))?;
    let (mut netlist, mut ports) = (Netlist::default(), [Bits::new(), Bits::new()]);
    // Variable 0 is the constant, and each output gets a net after the last variable's.
    let nets = header.variables + 1..header.variables + 1 + header.outputs;
    netlist.push(Cover::Table(0), [], 0).map_err(|cause| lines.error(cause))?;
    for implied in 1..=header.inputs {
        let net = if header.is_binary { implied } else { header.definition::<1>(lines)?[0] / 2 };
        ports[0].push((net, String::new()));
    }
    let outputs: Vec<[Literal; 1]> =
        nets.clone().map(|_| header.literals(lines)).collect::<Result<_, _>>()?;
    header.ands(lines, &mut netlist)?;
    for ([literal], net) in outputs.into_iter().zip(nets.clone()) {
        let cover = if literal & 1 == 1 { Cover::NOT } else { Cover::COPY };
        netlist.push(cover, [literal / 2], net).map_err(|cause| lines.error(cause))?;
        ports[1].push((net, String::new()));
    }
    // Comments follow a `c`. ABC puts data of its own on the same line.
    while let Some(line) = lines.next()?.filter(|line| line[0] != b'c') {
        // The lines of a binary file cannot be counted.
        symbol(line, &mut ports)
            .map_err(|cause| if header.is_binary { failed(cause) } else { lines.error(cause) })?;
    }
    let of_yosys = lines.next().is_ok_and(|comment| comment.is_some_and(is_of_yosys));
    let downward = if of_yosys { Downward::LastIsLeast } else { Downward::Ambiguous };
    let name = |net: Net| format!("with the literal {}", 2 * net);
    netlist.finish(nets.end as usize, ports, downward, &mut Covers::default(), name).map_err(failed)
}

fn failed(cause: impl Into<String>) -> LineError {
    LineError { line: None, cause: cause.into() }
}

impl Header {
    fn of(line: &[u8]) -> Result<Self, String> {
        let counts: Vec<_> = fields(line).skip(1).take(10).map(integer).collect::<Result<_, _>>()?;
        let [variables, inputs, latches, outputs, gates, ref properties @ ..] = counts[..] else {
            return Err(
                "an AIGER file starts with its numbers of variables, inputs, latches, outputs and ANDs"
                    .into(),
            );
        };
        if latches != 0 {
            return Err(format!("the file has {latches} latches, and a circuit has no state"));
        }
        if properties.iter().any(|&count| count != 0) {
            return Err("the file has properties for a model checker, which a circuit has not".into());
        }
        let within =
            |count: i64, limit, what| check_limit(count as u64, limit, what).map_err(|error| error.0);
        let (inputs, gates) = (within(inputs, MAX_INPUTS, "inputs")?, within(gates, MAX_GATES, "gates")?);
        let variables =
            within(variables, MOST_VARIABLES_FOR_EACH * (inputs + gates) + (1 << 16), "variables")?;
        if variables < inputs + gates {
            return Err("the header has fewer variables than inputs and ANDs".into());
        }
        let outputs = within(outputs, MAX_OUTPUTS, "outputs")?;
        Ok(Self { is_binary: line.starts_with(b"aig"), variables, inputs, outputs, gates })
    }

    fn ands(&self, lines: &mut Lines<impl Read>, netlist: &mut Netlist) -> Result<(), LineError> {
        const BARE: Spelling = Spelling { before: b"", after: b"", xor: b"", and: b"" };
        let mut left = self.gates;
        while left > 0 {
            let implied = 2 * (1 + self.inputs + self.gates - left);
            let literals = if self.is_binary { binary_and(lines, implied)? } else { self.definition(lines)? };
            and(netlist, literals).map_err(|cause| lines.error(cause))?;
            left -= 1;
            if !self.is_binary {
                lines.take_plain(&BARE, |Plain { a, b, out, .. }| {
                    // In AIGER, the literal that is defined comes first.
                    let literals = [a, b, out].map(|literal| literal as Literal);
                    let fits = literals.iter().all(|literal| literal / 2 <= self.variables);
                    (left > 0 && fits && is_definable(literals[0]))
                        .then(|| and(netlist, literals).ok())??;
                    left -= 1;
                    Some(())
                });
            }
        }
        Ok(())
    }

    /// The next line's.
    fn literals<const N: usize>(&self, lines: &mut Lines<impl Read>) -> Result<[Literal; N], LineError> {
        let Some(line) = lines.next()? else { return Err(lines.error(CUT_SHORT)) };
        let (mut words, most) = (fields(line), 2 * self.variables + 1);
        let found = [(); N].map(|()| words.next().and_then(|word| integer(word).ok()).unwrap_or(-1) as u64);
        if words.count() > 0 || found.iter().any(|&literal| literal > most.into()) {
            let wanted = if N == 1 { "one literal" } else { "an AND's three literals" };
            return Err(lines.error(format!("expected {wanted}, from 0 to {most}")));
        }
        Ok(found.map(|literal| literal as Literal))
    }

    /// The literals of a line that defines the first of them.
    fn definition<const N: usize>(&self, lines: &mut Lines<impl Read>) -> Result<[Literal; N], LineError> {
        let literals = self.literals(lines)?;
        if !is_definable(literals[0]) {
            return Err(lines.error("the literal of an input or an AND must be even, and cannot be 0"));
        }
        Ok(literals)
    }
}

fn is_definable(literal: Literal) -> bool {
    literal > 0 && literal & 1 == 0
}

#[inline(always)]
fn and(netlist: &mut Netlist, [out, a, b]: [Literal; 3]) -> Result<(), String> {
    // The one row of the table in which both literals are true.
    netlist.push(Cover::of_two(1 << ((!a & 1) + 2 * (!b & 1))), [a / 2, b / 2], out / 2)
}

/// Each operand is written as its distance below the literal before it, in LEB128.
#[inline]
fn binary_and(lines: &mut Lines<impl Read>, out: Literal) -> Result<[Literal; 3], LineError> {
    let mut below = |literal: Literal| {
        let mut distance = 0;
        for shift in [0, 7, 14, 21, 28] {
            let byte = lines.byte()?.ok_or_else(|| failed(CUT_SHORT))?;
            distance |= u64::from(byte & 0x7f) << shift;
            if distance > literal.into() {
                break;
            }
            if byte < 0x80 {
                return Ok(literal - distance as Literal);
            }
        }
        Err(failed(format!("the AND with the literal {out} is broken: it reads a literal below 0")))
    };
    let a = below(out)?;
    Ok([out, a, below(a)?])
}

/// `i0 name` names the first input, and `o0 name` the first output.
fn symbol(line: &[u8], ports: &mut [Bits; 2]) -> Result<(), &'static str> {
    let (side, mut words) = (b"io".iter().position(|&each| each == line[0]), fields(&line[1..]));
    let place = words.next().and_then(|word| usize::try_from(integer(word).ok()?).ok());
    let (_, name) = side
        .zip(place)
        .and_then(|(side, place)| ports[side].get_mut(place))
        .ok_or("after the header's ANDs, expected the name of one of its inputs or outputs, as in `i0 a`")?;
    *name = String::from_utf8_lossy(&words.collect::<Vec<_>>().join(&b' ')).into();
    Ok(())
}
