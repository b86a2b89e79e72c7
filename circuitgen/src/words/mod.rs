//! Programs on words, as the tracer writes them for a NumPy function.

mod elements;
mod factors;
mod gates;
mod graph;
pub mod listing;
mod loadable;
mod lowering;
mod plan;
mod rows;
mod schedule;
mod survey;
mod vectors;

use std::{
    fs::{self, File},
    io::Read,
    path::Path,
};

use anyhow::{Context, Result, ensure};
pub use loadable::Loadable;
pub use plan::Plan;
use serde::Deserialize;
use word_form::{Program, Step, VERSION};

use crate::{Array, Port, Ports};

/// Whether a file begins as a program's does. A pipe is left unread, for the reader of circuits.
pub fn is_program(path: &Path) -> bool {
    let mut start = Vec::new();
    path.is_file()
        && File::open(path).and_then(|file| file.take(256).read_to_end(&mut start)).is_ok()
        && starts_program(&start)
}

pub(crate) fn starts_program(start: &[u8]) -> bool {
    let object = without_mark(start).trim_ascii_start().strip_prefix(b"{");
    object.is_some_and(|keys| keys.trim_ascii_start().starts_with(b"\"program_on_words\""))
}

fn without_mark(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

/// A program with what its file says about it. Only the program has a part in the hash.
pub struct Traced {
    #[allow(missing_docs)]
    pub program: Program,
    /// One for each input.
    pub input_names: Vec<String>,
    /// One for each output.
    pub output_names: Vec<String>,
    /// For each step, the line of the user's file that it comes from, or 0.
    pub lines: Vec<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Json {
    program_on_words: u8,
    steps: Vec<Step>,
    outputs: Vec<u32>,
    input_names: Vec<String>,
    output_names: Vec<String>,
    lines: Vec<u32>,
}

impl Traced {
    /// From the JSON of a program's file.
    pub fn parse(text: &[u8]) -> Result<Self> {
        let Json { program_on_words, steps, outputs, input_names, output_names, lines } =
            serde_json::from_slice(without_mark(text))?;
        ensure!(program_on_words == VERSION, "this bench2pc reads programs on words in version {VERSION}");
        let program = Program::new(steps, outputs)?;
        let counts = [program.inputs().len(), program.outputs().len(), program.steps().len()];
        ensure!(
            counts == [input_names.len(), output_names.len(), lines.len()],
            "each input and each output needs a name, and each step a line"
        );
        Ok(Self { program, input_names, output_names, lines })
    }

    /// Its inputs and outputs by name.
    pub fn ports(&self) -> Ports {
        let port = |(step, name): (&Step, &String)| Port {
            name: name.clone(),
            bits: step.bits() as u32,
            signed: step.dtype.is_signed(),
            array: (step.len() > 1).then(|| Array { elements: step.len() as u32, is_number: false }),
        };
        let outputs = self.program.outputs().iter().map(|&step| &self.program.steps()[step as usize]);
        Ports {
            inputs: self.program.inputs().iter().zip(&self.input_names).map(port).collect(),
            outputs: outputs.zip(&self.output_names).map(port).collect(),
        }
    }

    /// Its errors name the file.
    pub fn read(path: &Path) -> Result<Self> {
        fs::read(path)
            .map_err(Into::into)
            .and_then(|text| Self::parse(&text))
            .context(path.display().to_string())
    }
}
