//! The header, which is where the Bristol dialects differ.
//!
//! Errors repeat none of its numbers: a party's input or programming, given by mistake, is read as a header.

use std::io::Read;

use circuit_form::{MAX_GATES, MAX_GROUPS, MAX_INPUTS, MAX_OUTPUTS};

use crate::formats::lines::{LineError, Lines, fields, integer};

/// Wire numbers may have gaps, so there can be more of them than gates and inputs.
const MAX_WIRES: u32 = 1_000_000_000;

pub struct Header {
    pub gate_lines: u32,
    pub wires: u32,
    pub input_groups: Vec<u32>,
    pub output_groups: Vec<u32>,
}

pub fn read(lines: &mut Lines<impl Read>) -> Result<Header, LineError> {
    let [gate_lines, wires] = counts(lines)?[..] else {
        return Err(lines.error("a Bristol file starts with two numbers: its gates and its wires"));
    };
    let gate_lines = within(lines, gate_lines, MAX_GATES, "gates")?;
    let wires = within(lines, wires, MAX_WIRES, "wires")?;

    let second = counts(lines)?;
    // `2 64 64` fits both the old format and Bristol Fashion, so the next line decides.
    let fashion = lines.peek(1)?.first().is_some_and(|line| fields(line).all(|field| integer(field).is_ok()));
    let sizes = |lines: &Lines<_>, sizes: &[u64], limit: u32, what: &str| {
        let total = sizes.iter().fold(0, |sum: u64, &size| sum.saturating_add(size));
        if within(lines, total, limit, what)? > wires {
            return Err(lines.error(format!("the {what} do not fit in the wires that the header announces")));
        }
        Ok(sizes.iter().map(|&size| size as u32).collect::<Vec<_>>())
    };

    let (input_groups, output_groups) = if fashion {
        let inputs =
            sizes(lines, listed(&second).map_err(|cause| lines.error(cause))?, MAX_INPUTS, "inputs")?;
        let third = counts(lines)?;
        (inputs, sizes(lines, listed(&third).map_err(|cause| lines.error(cause))?, MAX_OUTPUTS, "outputs")?)
    } else {
        let (inputs, outputs) = match &second[..] {
            // PFE-SGX with one party. Read as `n1 n2 nout`, it would need one more wire than there are.
            [1, size, outputs] if u64::from(gate_lines) + size == u64::from(wires) => {
                (&second[1..2], outputs)
            }
            [_, _, outputs] => (&second[..2], outputs),
            [parties, groups @ .., outputs] if *parties == groups.len() as u64 => (groups, outputs),
            _ => {
                return Err(lines.error(
                    "expected the input and output sizes: `n1 n2 nout`, `k n1 .. nk nout`, or `k n1 .. nk` \
                     with the outputs on the next line",
                ));
            }
        };
        (sizes(lines, inputs, MAX_INPUTS, "inputs")?, sizes(lines, &[*outputs], MAX_OUTPUTS, "outputs")?)
    };
    within(lines, input_groups.len() as u64, MAX_GROUPS, "input groups")?;
    Ok(Header { gate_lines, wires, input_groups, output_groups })
}

fn within(lines: &Lines<impl Read>, count: u64, limit: u32, what: &str) -> Result<u32, LineError> {
    let count = u32::try_from(count).ok().filter(|&count| count <= limit);
    count.ok_or_else(|| lines.error(format!("the header's {what} are past the limit of {limit}")))
}

/// The sizes in `k n1 .. nk`.
fn listed(line: &[u64]) -> Result<&[u64], String> {
    match line {
        [count, sizes @ ..] if *count == sizes.len() as u64 => Ok(sizes),
        [_, sizes @ ..] => Err(format!("the line lists {} groups but announces another number", sizes.len())),
        [] => Err("expected a list of groups".into()),
    }
}

fn counts(lines: &mut Lines<impl Read>) -> Result<Vec<u64>, LineError> {
    let Some(line) = lines.next()? else {
        return Err(lines.error("the file is cut short: it ends within the header"));
    };
    let count = |(index, field)| {
        if index > MAX_GROUPS as usize + 1 {
            return Err(format!("the line lists more groups than the limit of {MAX_GROUPS}"));
        }
        let value = integer(field)?;
        u64::try_from(value).map_err(|_| "a count cannot be negative".to_owned())
    };
    let counts: Result<_, _> = fields(line).enumerate().map(count).collect();
    counts.map_err(|cause| lines.error(cause))
}
