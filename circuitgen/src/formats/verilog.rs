//! Verilog. The program `bench2pc-verilog` elaborates it to cells of whole words, and we choose the gates for those.

use std::{
    collections::BTreeMap,
    env,
    os::unix::process::ExitStatusExt,
    path::PathBuf,
    process::{self, Command, Stdio},
};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::yosys::Design;
use crate::{Circuit, functions::Optimise, progress};

const FRONT_END: &str = "bench2pc-verilog";
const SIGXCPU: i32 = 24;

/// What to synthesise.
#[derive(Clone, Debug, Default)]
pub struct Verilog {
    /// The source files. An included file is looked for beside the one that includes it, and beside the first.
    pub files: Vec<PathBuf>,
    /// The top module, if more than one could be.
    pub top: Option<String>,
    /// Values for the top module's parameters.
    pub parameters: Vec<(String, String)>,
    /// What to keep small, if not the number of ANDs.
    pub optimise: Option<Optimise>,
}

/// What a circuit was synthesised from, and with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Synthesis {
    /// The name and version of what read the sources.
    pub front_end: String,
    /// The top module.
    pub top: String,
    /// The parameters that were set.
    pub parameters: BTreeMap<String, String>,
    /// The SHA-256 of each source, included file and table, by its name.
    pub sources: BTreeMap<String, String>,
}

impl Verilog {
    /// An error starts with the file, and with the line if the cause has one.
    pub fn synthesise(&self) -> Result<(Circuit, Synthesis), String> {
        let first = self.files.first().ok_or("there is no source")?.display();
        let text = self.elaborated().map_err(|cause| format!("{first}: {cause}"))??;
        let design =
            Design::parse(&text).map_err(|error| format!("{first}: {FRONT_END} is faulty: {error}"))?;
        let synthesis =
            design.synthesis.clone().ok_or(format!("{first}: {FRONT_END} is of another version"))?;
        let named = |cause: String| if cause.contains(": ") { cause } else { format!("{first}: {cause}") };
        Ok((design.circuit(self.optimise.unwrap_or(Optimise::Size)).map_err(named)?, synthesis))
    }

    /// The front end's cells, or its refusal, unless it could give neither.
    fn elaborated(&self) -> Result<Result<String, String>, String> {
        let parameters: BTreeMap<_, _> = self.parameters.iter().cloned().collect();
        if parameters.len() < self.parameters.len() {
            return Err("a parameter is given twice".into());
        }
        // pip installs it beside our programs. One of the same name elsewhere could be of another version.
        let program = env::current_exe().map_err(|error| error.to_string())?.with_file_name(FRONT_END);
        let request = json!({"top": self.top, "parameters": parameters, "parent": process::id()});
        progress::report("elaborating the Verilog", 0, 0);
        let done =
            Command::new(&program).arg(request.to_string()).args(&self.files).stdin(Stdio::null()).output();
        let done = done.map_err(|error| {
            format!("cannot run {}, which pip installs with bench2pc: {error}", program.display())
        })?;
        let said = String::from_utf8_lossy(&done.stderr).trim().to_string();
        match (done.status.code(), done.status.signal()) {
            (Some(0), _) => String::from_utf8(done.stdout).map(Ok).map_err(|error| error.to_string()),
            (Some(2), _) => Ok(Err(said)),
            (_, Some(SIGXCPU)) => {
                Err("the design is past the limit of time for its elaboration: its modules, \
                generate loops or constants never end, or expand to too much. If it is only large, \
                BENCH2PC_VERILOG_EFFORT=10 allows ten times as much"
                    .into())
            }
            (Some(_), _) => {
                Err(format!("{FRONT_END} has a fault: {}", said.lines().last().unwrap_or_default()))
            }
            _ => Err(format!(
                "the elaboration ended with {}, as it does if a design is nested too deeply or fills the memory",
                done.status
            )),
        }
    }
}
