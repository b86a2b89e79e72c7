//! Programs on words, as the tracer writes them for a NumPy function.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use word_form::{Program, Step, VERSION};

/// The key with which a program's file begins.
pub const FIRST_KEY: &str = "program_on_words";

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
            serde_json::from_slice(text)?;
        ensure!(program_on_words == VERSION, "this bench2pc reads programs on words in version {VERSION}");
        let program = Program::new(steps, outputs)?;
        let counts = [program.inputs().len(), program.outputs().len(), program.steps().len()];
        ensure!(
            counts == [input_names.len(), output_names.len(), lines.len()],
            "each input and each output needs a name, and each step a line"
        );
        Ok(Self { program, input_names, output_names, lines })
    }

    /// Its errors name the file.
    pub fn read(path: &Path) -> Result<Self> {
        fs::read(path)
            .map_err(Into::into)
            .and_then(|text| Self::parse(&text))
            .context(path.display().to_string())
    }
}
