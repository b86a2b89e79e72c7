//! The straight-line programs of NIST's collection of circuits.

use std::io::Read;

use circuit_form::MAX_INPUTS;

use super::{Named, shown};
use crate::{
    Circuit,
    covers::Cover,
    formats::lines::{LineError, Lines, fields},
};

#[derive(Default)]
struct Reader {
    netlist: Named,
    ended: bool,
}

pub fn read(lines: &mut Lines<impl Read>) -> Result<Circuit, LineError> {
    let mut reader = Reader::default();
    while let Some(line) = lines.next()? {
        reader.line(line).map_err(|cause| lines.error(cause))?;
    }
    if !reader.ended {
        return Err(lines.error("the file is cut short: it has no `end SLP`"));
    }
    reader.netlist.finish()
}

impl Reader {
    fn line(&mut self, line: &[u8]) -> Result<(), String> {
        let mut words = fields(line);
        let first = words.next().unwrap_or_default();
        let (cover, operands) = match first {
            b"end" => {
                self.ended = true;
                return Ok(());
            }
            _ if self.ended => return Err("the file goes on after its circuit".into()),
            b"XOR" => (Cover::of_two(0b0110), 2),
            b"AND" => (Cover::of_two(0b1000), 2),
            b"XNOR" => (Cover::of_two(0b1001), 2),
            b"NAND" => (Cover::of_two(0b0111), 2),
            b"OR" => (Cover::of_two(0b1110), 2),
            b"NOR" => (Cover::of_two(0b0001), 2),
            b"NOT" => (Cover::NOT, 1),
            b"EQUAL" => (Cover::COPY, 1),
            b"begin" | b"Internal:" => return Ok(()),
            b"Inputs:" | b"Outputs:" => {
                return words.try_for_each(|range| self.port(usize::from(first[0] == b'O'), range));
            }
            b"GateSyntax:" if words.by_ref().eq([&b"GateName"[..], b"Output", b"Inputs"]) => return Ok(()),
            b"GateSyntax:" => return Err("only the syntax `GateName Output Inputs` is known".into()),
            _ => return Err(format!("the gate {} is unknown", shown(first))),
        };
        let mut net = || words.next().map(|name| self.netlist.names.net(name));
        match (net(), net(), net(), net(), operands) {
            (Some(out), Some(a), None, _, 1) => self.netlist.gates.push(cover, [a], out),
            (Some(out), Some(a), Some(b), None, 2) => self.netlist.gates.push(cover, [a, b], out),
            _ => Err(format!("{} takes its output and {operands} inputs", shown(first))),
        }
    }

    /// `x1:x8` is the port `x`, whose bit 0 is `x1`. A name alone is a port of one bit.
    fn port(&mut self, side: usize, range: &[u8]) -> Result<(), String> {
        let text = String::from_utf8_lossy(range);
        let Some((first, last)) = text.split_once(':') else {
            return self.netlist.port(side, range, range);
        };
        let stem = first.trim_end_matches(|each: char| each.is_ascii_digit());
        let number = |name: &str| name.strip_prefix(stem)?.parse::<u32>().ok();
        let ends = number(first).zip(number(last));
        let (from, to) =
            ends.ok_or_else(|| format!("expected a range such as x1:x8, found {}", shown(range)))?;
        if self.netlist.ports[side].len() + from.abs_diff(to) as usize >= MAX_INPUTS as usize {
            return Err(format!("the ports' bits are past the limit of {MAX_INPUTS}"));
        }
        for bit in 0..=from.abs_diff(to) {
            let name = format!("{stem}{}", if from <= to { from + bit } else { from - bit });
            self.netlist.port(side, name.as_bytes(), format!("{stem}[{bit}]").as_bytes())?;
        }
        Ok(())
    }
}
