//! Circuit files. The format is recognised from the content. Only Verilog goes by the file's name too.

mod aby;
mod bristol;
mod inputs;
mod lines;
mod netlist;
mod plain;
mod programming;
mod secret;
mod verilog;
mod wire_names;
mod yosys;

use std::{
    fs::File,
    io::{self, BufWriter, Read, Write},
    path::{Path, PathBuf},
};

use circuit_form::bits::Bits;
use clap::ValueEnum;

use crate::{Circuit, Port, functions::Optimise, values::BitOrder, words};
use lines::{LineError, Lines};
pub use secret::SecretText;
pub use verilog::{Synthesis, Verilog};

const UNKNOWN: &str = "this is in no format that circuitgen reads. It reads ABY's, Bristol, Bristol Fashion, BLIF, \
    AIGER, ISCAS .bench, Yosys's JSON, NIST's straight-line programs, and Verilog in a file named .v or .sv";

/// Three bytes for each of the most programming bits would be 29 MiB.
const MAX_PROGRAMMING_KIB: usize = 64 << 10;
const MAX_INPUT_KIB: usize = 192 << 10;

/// A format that can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// ABY's Boolean circuit format.
    Aby,
    /// Bristol Fashion.
    BristolFashion,
    /// The old Bristol format.
    Bristol,
    /// Bristol Fashion with OR, EQ and EQW, which keeps the hash of a circuit without a MUX. emp and MP-SPDZ misread it.
    BristolExact,
}

/// Why a file cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{}: {}{cause}", path.display(), line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct ReadError {
    /// The file.
    pub path: PathBuf,
    /// The line, counted from 1, unless the file could not be read at all.
    pub line: Option<u64>,
    /// What is wrong.
    pub cause: String,
}

impl LineError {
    fn in_file(self, path: &Path) -> ReadError {
        ReadError { path: path.into(), line: self.line, cause: self.cause }
    }
}

/// Reads the circuit in a file.
pub fn read_file(path: &Path) -> Result<Circuit, ReadError> {
    let failed = |error: io::Error| ReadError { path: path.into(), line: None, cause: error.to_string() };
    if is_verilog(path) {
        let verilog = Verilog { files: vec![path.into()], ..Verilog::default() };
        let own =
            |cause: String| cause.strip_prefix(&format!("{}: ", path.display())).unwrap_or(&cause).into();
        let failed = |cause| ReadError { path: path.into(), line: None, cause: own(cause) };
        return Ok(verilog.synthesise().map_err(failed)?.0);
    }
    read(File::open(path).map_err(failed)?, path)
}

/// Whether the file is named as Verilog is, and does not start as a circuit in ABY's or Bristol's format does.
pub fn is_verilog(path: &Path) -> bool {
    let named = path
        .extension()
        .is_some_and(|extension| ["v", "sv"].iter().any(|each| extension.eq_ignore_ascii_case(each)));
    let is_circuit =
        |file| Lines::new(file).peek(1).is_ok_and(|start| start.iter().any(|line| has_numbers(line)));
    named && path.is_file() && !File::open(path).is_ok_and(is_circuit)
}

/// Whether the line has wire ids or counts, perhaps after one character.
fn has_numbers(line: &[u8]) -> bool {
    line[0].is_ascii_digit()
        || b"SCAXYUVIMO".contains(&line[0])
            && lines::fields(&line[1..]).take(1).all(|field| lines::integer(field).is_ok())
}

/// Reads a file of inputs for those ports: a bit string on each line, or a value for each port of each instance in
/// turn. Also returns whether there were numbers. Errors never quote the file, which may be secret.
pub fn read_inputs(
    path: &Path,
    ports: Option<&[Port]>,
    order: BitOrder,
) -> Result<(Vec<Bits>, bool), ReadError> {
    inputs::read_values(&SecretText::read(path, MAX_INPUT_KIB)?, ports, order)
        .map_err(|error| error.in_file(path))
}

/// Reads a universal circuit's programming, which is its first input group.
pub fn read_programming(path: &Path, circuit: &Circuit) -> Result<Bits, ReadError> {
    programming::read(&SecretText::read(path, MAX_PROGRAMMING_KIB)?, circuit)
        .map_err(|error| error.in_file(path))
}

/// Reads a circuit in any supported format. `path` only names it in errors.
pub fn read(mut source: impl Read, path: &Path) -> Result<Circuit, ReadError> {
    let mut start = Vec::new();
    let failed = |error: io::Error| ReadError { path: path.into(), line: None, cause: error.to_string() };
    source.by_ref().take(256).read_to_end(&mut start).map_err(failed)?;
    let text = start.strip_prefix(lines::BYTE_ORDER_MARK).unwrap_or(&start).trim_ascii_start();
    let circuit = match text {
        [b'a', b'i', b'g', b' ' | b'\t', ..] => netlist::aiger::read(&mut Lines::binary(text.chain(source))),
        _ if words::starts_program(text) => {
            let lowered = io::read_to_string(text.chain(source))
                .map_err(Into::into)
                .and_then(|text| words::Traced::parse(text.as_bytes())?.circuit(Optimise::Size));
            lowered.map_err(|error| LineError { line: None, cause: format!("{error:#}") })
        }
        [b'{', ..] => yosys::read(text.chain(source)),
        _ => parse(&mut Lines::new(start.as_slice().chain(source)), netlist::is_of_yosys(text)),
    };
    circuit.map_err(|error| error.in_file(path))
}

fn parse(lines: &mut Lines<impl Read>, of_yosys: bool) -> Result<Circuit, LineError> {
    let start = lines.peek(3)?;
    let numeric = |line: &[u8]| line[0].is_ascii_digit();
    // An ABY file may open with its constants, `0 id` and `1 id`. A Bristol file opens with three numeric lines.
    let constant = |line: &[u8]| matches!(lines::fields(line).next(), Some(b"0" | b"1"));
    match &start[..] {
        [] => Err(lines.error("the file holds no circuit")),
        [[b'.', ..], ..] => netlist::blif::read(lines, of_yosys),
        [first, ..] if lines::fields(first).next() == Some(b"aag") => netlist::aiger::read(lines),
        [first, ..] if first.starts_with(b"begin") || first.starts_with(b"Inputs:") => {
            netlist::slp::read(lines)
        }
        _ if start.iter().any(|line| netlist::bench::is_statement(line)) => netlist::bench::read(lines),
        // ABY passes over lines that it does not know, so such a file may still be one of its own.
        _ if !start.iter().any(|line| has_numbers(line)) => {
            aby::read(lines).map_err(|_| LineError { line: None, cause: UNKNOWN.into() })
        }
        [first, ..] if !numeric(first) => aby::read(lines),
        [first, ..] if constant(first) && !start.iter().all(|line| numeric(line)) => aby::read(lines),
        _ => bristol::read(lines),
    }
}

/// Writes a circuit.
pub fn write(circuit: &Circuit, format: Format, sink: impl Write) -> io::Result<()> {
    let mut sink = BufWriter::with_capacity(1 << 16, sink);
    match format {
        Format::Aby => aby::write(circuit, &mut sink)?,
        Format::BristolFashion => bristol::write(circuit, bristol::Dialect::Fashion, &mut sink)?,
        Format::Bristol => bristol::write(circuit, bristol::Dialect::Old, &mut sink)?,
        Format::BristolExact => bristol::write(circuit, bristol::Dialect::Exact, &mut sink)?,
    }
    sink.flush()
}

/// Writes one line: `prefix`, the numbers with a space before each, and `suffix`.
pub(crate) fn write_line<N: itoa::Integer>(
    sink: &mut impl Write,
    prefix: &str,
    numbers: impl IntoIterator<Item = N>,
    suffix: &str,
) -> io::Result<()> {
    sink.write_all(prefix.as_bytes())?;
    for number in numbers {
        sink.write_all(b" ")?;
        sink.write_all(itoa::Buffer::new().format(number).as_bytes())?;
    }
    sink.write_all(suffix.as_bytes())?;
    sink.write_all(b"\n")
}
