//! Reads the gates, which all Bristol dialects write as `inputs outputs wire.. NAME`.

use std::io::Read;

use circuit_form::{FIRST_INPUT, Gate, MAX_GATES, ONE, PackedGates, Wire, ZERO};

use super::header;
use crate::{
    Circuit,
    circuit::check_limit,
    formats::{
        lines::{LineError, Lines, fields, integer, quoted},
        plain::{Plain, Spelling},
        wire_names::WireNames,
    },
};

/// A line's wire ids are held all at once, in more memory than their text.
const MAX_MAND_GATES: usize = 1_000_000;

pub fn read(lines: &mut Lines<impl Read>) -> Result<Circuit, LineError> {
    let header = header::read(lines)?;
    let mut reader = Reader {
        wires: header.wires.into(),
        inputs: header.input_groups.iter().sum(),
        names: WireNames::with_inputs(header.input_groups.iter().sum()),
        gates: PackedGates::default(),
    };
    let (mut seen, mut numbers) = (0, Vec::new());
    while let Some(line) = lines.next()? {
        seen += 1;
        reader.line(line, &mut numbers).map_err(|cause| lines.error(cause))?;
        if seen > header.gate_lines {
            return Err(
                lines.error(format!("the header announces {} gates, but more follow", header.gate_lines))
            );
        }
        seen += reader.plain_lines(lines, header.gate_lines - seen);
    }
    if seen < header.gate_lines {
        return Err(lines.error(format!(
            "the header announces {} gates, but the file ends after {seen}: is it cut short?",
            header.gate_lines
        )));
    }

    let first_output = header.wires - header.output_groups.iter().sum::<u32>();
    let output = |id: u32| {
        reader.operand(id.into()).map_err(|_| {
            lines.error(format!(
                "output wire {id} is undefined: the outputs are the last of the header's {} wires",
                header.wires
            ))
        })
    };
    let outputs = (first_output..header.wires).map(output).collect::<Result<_, _>>()?;
    let circuit = Circuit::from_reader(0, header.input_groups, reader.gates, outputs)
        .map_err(|error| lines.error(error))?;
    Ok(circuit.with_output_groups(header.output_groups))
}

struct Reader {
    wires: i64,
    inputs: u32,
    names: WireNames,
    gates: PackedGates,
}

impl Reader {
    /// Takes up to `most` lines, and returns how many.
    #[inline(never)]
    fn plain_lines(&mut self, lines: &mut Lines<impl Read>, most: u32) -> u32 {
        const SPELLING: Spelling = Spelling { before: b"2 1 ", after: b" ???", xor: b"XOR", and: b"AND" };
        let first = self.next_wire();
        let (mut own, end) = (first, first + most.min(MAX_GATES - self.gates.len() as u32));
        lines.take_plain(
            &SPELLING,
            #[inline(always)]
            |Plain { is_and, a, b, out }| {
                let (a, b) = (self.names.get(a)?, self.names.get(b)?);
                if own == end || out >= self.wires || self.names.get(out).is_some() {
                    return None;
                }
                self.names.define(out, own);
                self.gates.push_simple(is_and, a, b, own);
                own += 1;
                Some(())
            },
        );
        own - first
    }

    fn line(&mut self, line: &[u8], numbers: &mut Vec<i64>) -> Result<(), String> {
        numbers.clear();
        let mut fields = fields(line);
        let name = loop {
            match fields.next() {
                Some(name) if name[0].is_ascii_alphabetic() => break name,
                Some(_) if numbers.len() == 2 + 3 * MAX_MAND_GATES => {
                    return Err(format!(
                        "the line has more wires than a MAND at the limit of {MAX_MAND_GATES} ANDs"
                    ));
                }
                Some(number) => numbers.push(integer(number)?),
                None => return Err("the gate has no name: is the line cut short?".into()),
            }
        };
        if let Some(extra) = fields.next() {
            return Err(format!("{} follows the gate's name, {}", quoted(extra), quoted(name)));
        }
        let mut upper = [0; 5];
        upper.iter_mut().zip(name).for_each(|(upper, byte)| *upper = byte.to_ascii_uppercase());

        let miscounted = |form: &str| Err(format!("{} is written as `{form}` and its name", quoted(name)));
        match (&upper[..name.len().min(5)], &numbers[..]) {
            (b"XOR", &[2, 1, a, b, out]) => self.gate(Gate::Xor(self.operand(a)?, self.operand(b)?), out),
            (b"AND", &[2, 1, a, b, out]) => self.gate(Gate::And(self.operand(a)?, self.operand(b)?), out),
            (b"OR" | b"LOR", &[2, 1, a, b, out]) => {
                self.gate(Gate::Or(self.operand(a)?, self.operand(b)?), out)
            }
            (b"INV" | b"NOT", &[1, 1, a, out]) => self.gate(Gate::Inv(self.operand(a)?), out),
            (b"EQW", &[1, 1, a, out]) => self.define(out, self.operand(a)?),
            (b"EQ", &[1, 1, 0, out]) => self.define(out, ZERO),
            (b"EQ", &[1, 1, 1, out]) => self.define(out, ONE),
            (b"MAND", &[inputs, n, ref ids @ ..])
                if n > 0 && inputs == 2 * n && ids.len() as i64 == 3 * n =>
            {
                let (operands, outs) = ids.split_at(inputs as usize);
                // The ANDs are side by side, so none may read another's output.
                let operands: Vec<Wire> =
                    operands.iter().map(|&id| self.operand(id)).collect::<Result<_, _>>()?;
                let (left, right) = operands.split_at(outs.len());
                (0..outs.len()).try_for_each(|i| self.gate(Gate::And(left[i], right[i]), outs[i]))
            }
            (b"XOR" | b"AND" | b"OR" | b"LOR", _) => miscounted("2 1 a b out"),
            (b"INV" | b"NOT" | b"EQW", _) => miscounted("1 1 a out"),
            (b"EQ", _) => miscounted("1 1 0 out` or `1 1 1 out"),
            (b"MAND", _) => miscounted("2n n a1 .. an b1 .. bn out1 .. outn"),
            _ => Err(format!(
                "unknown gate {}: expected XOR, AND, OR, LOR, INV, NOT, EQ, EQW or MAND",
                quoted(name)
            )),
        }
    }

    #[inline]
    fn is_input(&self, id: i64) -> Result<bool, String> {
        if !(0..self.wires).contains(&id) {
            return Err(format!("wire {id} is out of range: the header announces {} wires", self.wires));
        }
        Ok(id < self.inputs.into())
    }

    #[inline]
    fn operand(&self, id: i64) -> Result<Wire, String> {
        self.is_input(id).and_then(|_| self.names.read(id))
    }

    #[inline]
    fn define(&mut self, id: i64, wire: Wire) -> Result<(), String> {
        if self.is_input(id)? {
            return Err(format!("wire {id} is an input, so no gate may define it"));
        }
        if self.names.get(id).is_some() {
            return Err(format!("wire {id} is defined twice"));
        }
        self.names.define(id, wire);
        Ok(())
    }

    #[inline]
    fn gate(&mut self, gate: Gate, out: i64) -> Result<(), String> {
        let own = self.next_wire();
        self.gates.push(gate, own);
        check_limit(self.gates.len() as u64, MAX_GATES, "gates").map_err(|error| error.0)?;
        self.define(out, own)
    }

    #[inline]
    fn next_wire(&self) -> Wire {
        FIRST_INPUT + self.inputs + self.gates.len() as Wire
    }
}
