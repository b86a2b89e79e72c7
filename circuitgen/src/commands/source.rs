//! The options that say how a circuit file is read.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use circuitgen::{
    Circuit,
    formats::{self, Synthesis, Verilog},
    functions::Optimise,
    words::{self, Loadable, Traced},
    xors,
};

#[derive(clap::Args)]
pub struct Source {
    pub file: PathBuf,
    /// Further Verilog files.
    more: Vec<PathBuf>,
    /// Verilog's top module, if more than one could be.
    #[arg(long, value_name = "MODULE")]
    top: Option<String>,
    /// A parameter of the top module: a number such as 16 or 8'hff, or a string.
    #[arg(long = "parameter", value_name = "NAME=VALUE", value_parser = parameter)]
    parameters: Vec<(String, String)>,
    /// What the gates of Verilog or of a program on words keep small [default: size]
    #[arg(long, alias = "optimize")]
    optimise: Option<Optimise>,
    /// Cuts the input bits into groups of these sizes, such as 32,32,3.
    #[arg(long = "inputs", value_name = "SIZES", value_delimiter = ',')]
    groups: Vec<u32>,
    /// Makes XOR gates of those that are spelt with ANDs, as in AIGER.
    #[arg(long)]
    recover_xors: bool,
}

fn parameter(text: &str) -> Result<(String, String)> {
    let (name, value) = text.split_once('=').context("expected NAME=VALUE")?;
    Ok((name.trim().into(), value.trim().into()))
}

impl Source {
    /// The program on words, if the file has one and no option asks for gates.
    pub fn words(&self) -> Result<Option<Traced>> {
        let as_it_is =
            self.is_alone() && self.optimise.is_none() && self.groups.is_empty() && !self.recover_xors;
        (as_it_is && words::is_program(&self.file)).then(|| Traced::read(&self.file)).transpose()
    }

    pub fn loadable(&self) -> Result<Loadable> {
        Ok(match self.words()? {
            Some(traced) => Loadable::Words(traced),
            None => Loadable::Gates(self.read()?.0),
        })
    }

    fn is_alone(&self) -> bool {
        self.more.is_empty() && self.top.is_none() && self.parameters.is_empty()
    }

    pub fn read(&self) -> Result<(Circuit, Option<Synthesis>)> {
        let name = || self.file.display().to_string();
        let (mut circuit, synthesis) = if formats::is_verilog(&self.file) {
            let verilog = Verilog {
                files: [&self.file].into_iter().chain(&self.more).cloned().collect(),
                top: self.top.clone(),
                parameters: self.parameters.clone(),
                optimise: self.optimise,
            };
            let (circuit, synthesis) = verilog.synthesise().map_err(|cause| anyhow!(cause))?;
            (circuit, Some(synthesis))
        } else if let Some(optimise) =
            self.optimise.filter(|_| self.is_alone() && words::is_program(&self.file))
        {
            (Traced::read(&self.file)?.circuit(optimise).with_context(name)?, None)
        } else {
            let circuit = formats::read_file(&self.file)?;
            ensure!(
                self.is_alone() && self.optimise.is_none(),
                "{} is not Verilog, so it takes no further file, top, parameter or optimise",
                name()
            );
            (circuit, None)
        };
        if self.recover_xors {
            circuit = xors::recovered(&circuit).with_context(name)?;
        }
        if !self.groups.is_empty() {
            circuit = circuit.regrouped(self.groups.clone()).with_context(name)?;
        }
        Ok((circuit, synthesis))
    }
}
