//! Netlists whose cells work on single bits or on whole words, in the JSON that Yosys and our Verilog front end write.
//!
//! `json` reads the modules, `flat` lays them out as one list of `nodes`, and `lowering` chooses gates for those.

mod cells;
mod compound;
mod doubts;
mod flat;
mod json;
mod lowering;
mod muxes;
mod nodes;
mod sums;

use std::io::Read;

use super::lines::LineError;
use crate::{Circuit, functions::Optimise};
pub use json::Design;

const MAX_BYTES: u64 = 2 << 30;

pub fn read(source: impl Read) -> Result<Circuit, LineError> {
    let (mut bytes, failed) = (Vec::new(), |cause| LineError { line: None, cause });
    source.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(|error| failed(error.to_string()))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(failed(format!("the JSON is larger than the limit of {} GiB", MAX_BYTES >> 30)));
    }
    let text = String::from_utf8(bytes).map_err(|_| failed("the JSON is not UTF-8 text".into()))?;
    let design = Design::parse(&text).map_err(|error| LineError {
        line: Some(error.line() as u64).filter(|&line| line > 0),
        // Its own message could quote the file.
        cause: format!(
            "the JSON is {}",
            if error.is_data() { "no netlist of Yosys's" } else { "broken or cut short" }
        ),
    })?;
    Design { synthesis: None, ..design }.circuit(Optimise::Size).map_err(failed)
}

impl Design<'_> {
    /// A netlist of single gates is kept as it is.
    pub fn circuit(self, optimise: Optimise) -> Result<Circuit, String> {
        lowering::circuit(flat::Flat::of(self)?, optimise)
    }
}
