//! `circuitgen universal`.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result, bail};
use circuitgen::{
    formats,
    universal::{self, Construction, Function},
};

use super::{count::count, destination::Destination};

/// The command's arguments.
#[derive(clap::Args)]
pub struct Args {
    /// The function, as a circuit. Its input groups are joined as one.
    #[arg(required_unless_present = "random", conflicts_with_all = ["random", "seed"])]
    file: Option<PathBuf>,
    /// Takes a random function of size N instead: one input, one output and N - 2 gates.
    #[arg(long, value_name = "N", value_parser = count)]
    random: Option<u64>,
    /// Chooses the random function [default: 0]
    #[arg(long, value_parser = count)]
    seed: Option<u64>,
    #[arg(long)]
    construction: Construction,
    /// Makes room for this many reduced gates, to hide how many the function has.
    #[arg(long, value_name = "GATES", value_parser = count)]
    pad_to: Option<u64>,
    /// Where the universal circuit goes. It is public.
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Where the programming goes. It is as secret as the function.
    #[arg(long, value_name = "FILE")]
    programming: PathBuf,
}

/// Compiles the function, and reports the sizes on standard error.
pub fn run(args: Args) -> Result<()> {
    let mut function = match (&args.file, args.random) {
        (Some(file), _) => {
            Function::reduce(&formats::read_file(file)?).with_context(|| file.display().to_string())?
        }
        (None, Some(size)) => Function::reduce(&universal::random_function(size, args.seed.unwrap_or(0))?)?,
        (None, None) => bail!("give a circuit file or --random"),
    };
    let reduced = function.gates();
    if let Some(bound) = args.pad_to {
        function.pad_to(bound)?;
    }

    let mut circuit = Destination::open(&args.output, 0o666)?;
    let mut programming = Destination::open(&args.programming, 0o600)?;
    let source = args.file.and_then(|file| fs::canonicalize(file).ok());
    if circuit.replaces(programming.target()) {
        bail!("--output and --programming are the same file, {}", args.output.display());
    }
    if let Some(clash) = [&circuit, &programming].iter().find(|file| file.replaces(source.as_deref())) {
        bail!("cannot write {}: it is the function's own file", clash.name.display());
    }
    let counts = universal::compile(&function, args.construction, &mut circuit, &mut programming)?;
    circuit.commit()?;
    programming.commit()?;

    let padding = args.pad_to.map(|bound| format!(", padded to {bound}")).unwrap_or_default();
    eprintln!(
        "function: {reduced} gates after reduction{padding} (inputs {}, outputs {}, n = {})",
        function.inputs(),
        function.outputs(),
        function.size()
    );
    eprintln!("universal circuit: {counts}");
    Ok(())
}
