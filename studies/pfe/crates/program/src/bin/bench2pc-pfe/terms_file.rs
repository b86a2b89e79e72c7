//! The terms as a JSON file, which is all that a data owner or a third party is given.

use std::{
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use bench2pc_pfe::lowering;
use circuitgen::formats;
use pfe_protocol::{DataOwner, Technique, Terms};
use study_host::key_file;

const MAX_FILE_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Padding {
    None,
    PowerOfTwo,
}

#[derive(clap::Args)]
pub struct Args {
    /// direct or garble.
    #[arg(long, value_parser = |name: &str| serde_json::from_value::<Technique>(name.into()))]
    technique: Technique,
    /// A name for this computation that the parties have not used before.
    #[arg(long)]
    id: String,
    /// The function. Only its dimensions go into the terms.
    #[arg(long, value_name = "FILE")]
    circuit: PathBuf,
    /// What the terms show instead of the number of gates.
    #[arg(long, default_value = "none")]
    padding: Padding,
    /// The function owner's public key, from `sgx2pc keygen`.
    #[arg(long, value_name = "FILE")]
    function_owner: PathBuf,
    /// A data owner's number of input bits and its public key. Give it once for each, in the order of the input wires.
    #[arg(long = "data-owner", value_name = "BITS:FILE", required = true, value_parser = data_owner)]
    data_owners: Vec<(u32, PathBuf)>,
    /// Where the terms go.
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

fn data_owner(text: &str) -> Result<(u32, PathBuf)> {
    let (bits, path) = text.split_once(':').context("expected BITS:FILE")?;
    Ok((bits.parse()?, path.into()))
}

pub fn write(args: &Args) -> Result<()> {
    ensure!(
        args.padding == Padding::None || args.technique == Technique::Garble,
        "only the technique garble is padded: direct evaluates no idle gate, so its time would show the size"
    );
    let circuit = formats::read_file(&args.circuit)?;
    let gates = lowering::gates(&circuit);
    let padded = gates.next_power_of_two().min(circuit_form::MAX_GATES).max(gates);
    let data_owner = |(input_bits, path): &(u32, PathBuf)| {
        Ok(DataOwner { key: key_file::read_public(path)?, input_bits: *input_bits })
    };
    let terms = Terms {
        id: args.id.clone(),
        technique: args.technique,
        gates: if args.padding == Padding::PowerOfTwo { padded } else { gates },
        outputs: circuit.shape().outputs,
        function_owner: key_file::read_public(&args.function_owner)?,
        data_owners: args.data_owners.iter().map(data_owner).collect::<Result<_>>()?,
    };
    terms.check()?;
    lowering::require_fit(&circuit, &terms)?;
    fs::write(&args.output, serde_json::to_string_pretty(&terms)? + "\n")
        .with_context(|| format!("cannot write {}", args.output.display()))
}

pub fn read(path: &Path) -> Result<Terms> {
    let read = || {
        let mut text = Vec::new();
        File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut text)?;
        ensure!(text.len() as u64 <= MAX_FILE_BYTES, "terms have at most {} KiB", MAX_FILE_BYTES >> 10);
        let terms: Terms = serde_json::from_slice(&text)?;
        terms.check()?;
        Ok(terms)
    };
    read().with_context(|| path.display().to_string())
}
