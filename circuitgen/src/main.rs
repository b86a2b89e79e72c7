//! The `circuitgen` command.

mod commands {
    pub mod count;
    pub mod destination;
    pub mod eval;
    pub mod plans;
    pub mod source;
    pub mod stats;
    pub mod universal;
}

use std::{
    io::{self, Write},
    iter,
    path::{Path, PathBuf},
    process::ExitCode,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, bail};
use circuitgen::{
    Circuit,
    formats::{self, Format},
    functions::{Function, Optimise},
    generate::{self, Kind},
    progress,
};
use clap::{Parser, ValueEnum};
use commands::{
    count::{count, small_count},
    destination::Destination,
    source::Source,
};
use zeroize::Zeroizing;

/// A quarter of the time to read a netlist would go to touching its memory in small pages.
#[global_allocator]
static ALLOCATOR: large_pages::LargePages = large_pages::LargePages;

/// Generates, inspects, evaluates and converts Boolean circuits. Reads ABY's and Bristol's formats, netlists and Verilog.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Writes a sequential, parallel, wide or random circuit.
    Generate {
        #[arg(long)]
        structure: Structure,
        #[arg(long)]
        kind: Kind,
        /// How many gates, such as 10000, 10_000 or 1e4. A parallel circuit needs a square number.
        #[arg(long, value_parser = count)]
        gates: u64,
        /// Chooses the random circuit. The other structures have no randomness.
        #[arg(long, default_value_t = 0, value_parser = count)]
        seed: u64,
        /// Input bits per party of a random circuit [default: 16, or 1 with --kind and]
        #[arg(long, value_parser = small_count)]
        input_bits: Option<u32>,
        #[arg(long, default_value = "aby")]
        format: Format,
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Writes a real function of two inputs, each with its least significant bit on the first wire.
    Function {
        name: Function,
        /// Bits per input: at most 65536, or 1024 for the multiplier. Not for aes128 and sha256 [default: 32]
        #[arg(long, value_parser = small_count)]
        bits: Option<u32>,
        #[arg(long, alias = "optimize", default_value = "size")]
        optimise: Optimise,
        #[arg(long, default_value = "aby")]
        format: Format,
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Evaluates a circuit in the clear and prints the output bits.
    Eval(commands::eval::Args),
    /// Checks a universal circuit's programming, and prints it as the bits that are party 0's input.
    Programming { circuit: PathBuf, programming: PathBuf },
    /// Prints a circuit's sizes, AND depth and hash.
    Stats {
        #[command(flatten)]
        source: Source,
        /// Prints one JSON object.
        #[arg(long)]
        json: bool,
    },
    /// Writes a circuit in another format.
    Convert {
        #[command(flatten)]
        source: Source,
        #[arg(long)]
        to: Format,
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Compiles a function into a universal circuit and its programming.
    Universal(commands::universal::Args),
    /// For a planner: prints the steps of a program on words, and the work of each plan that standard input has.
    Survey { program: PathBuf },
    /// Compiles a program on words into gates on whole arrays, in the sharings of the plan on standard input.
    Schedule {
        program: PathBuf,
        /// The owner of each input. The last one listed owns the rest too.
        #[arg(long, value_name = "PARTIES", default_value = "0,1")]
        owners: circuit_form::Owners,
        /// The instances that it will run on.
        #[arg(long, default_value_t = 1)]
        batch: u32,
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
}

#[derive(Clone, Copy, ValueEnum)]
enum Structure {
    /// One chain, with one output.
    Sequential,
    /// √n layers of √n gates, with √n outputs.
    Parallel,
    /// n independent gates, with n input bits per party and n outputs.
    Wide,
    /// Gates that read random earlier wires, with √n outputs.
    Random,
}

/// The harness knows these lines by their start, and passes them on.
fn show_progress() {
    let start = Instant::now();
    for seconds in iter::successors(Some(2), |last| Some(last + (last / 4).max(2))) {
        thread::sleep(Duration::from_secs(seconds).saturating_sub(start.elapsed()));
        let _ = writeln!(io::stderr(), "circuitgen: after {seconds} s: {}", progress::now());
    }
}

fn main() -> ExitCode {
    let command = Command::parse();
    large_pages::share_one_heap();
    thread::spawn(show_progress);
    match run(command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("circuitgen: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Generate { structure, kind, gates, seed, input_bits, format, output } => {
            let circuit = match (structure, input_bits) {
                (Structure::Random, _) => generate::random(kind, gates, input_bits, seed)?,
                (_, Some(_)) => bail!("--input-bits is for random circuits: the others have a fixed number"),
                (Structure::Sequential, None) => generate::sequential(kind, gates)?,
                (Structure::Parallel, None) => generate::parallel(kind, gates)?,
                (Structure::Wide, None) => generate::wide(kind, gates)?,
            };
            save(&circuit, format, &output)
        }
        Command::Function { name, bits, optimise, format, output } => {
            save(&name.build(bits, optimise)?, format, &output)
        }
        Command::Eval(args) => commands::eval::run(args),
        Command::Programming { circuit, programming } => {
            let bits = formats::read_programming(&programming, &formats::read_file(&circuit)?)?;
            Ok(writeln!(io::stdout(), "{}", *Zeroizing::new(bits.to_text()))?)
        }
        Command::Stats { source, json } => {
            Ok(writeln!(io::stdout(), "{}", commands::stats::text(&source, json)?)?)
        }
        Command::Convert { source, to, output } => {
            let (circuit, _) = source.read()?;
            if matches!(to, Format::Aby | Format::Bristol) && circuit.shape().input_groups.len() > 2 {
                eprintln!("circuitgen: this format has two input groups, so all after the first are joined");
            }
            if to != Format::Aby && circuit.shape().universal {
                eprintln!(
                    "circuitgen: the programming becomes an ordinary input, so nothing keeps the output from its owner"
                );
            }
            save(&circuit, to, &output)
        }
        Command::Universal(args) => commands::universal::run(args),
        Command::Survey { program } => commands::plans::survey(&program),
        Command::Schedule { program, owners, batch, output } => {
            commands::plans::schedule(&program, owners, batch, &output)
        }
    }
}

fn save(circuit: &Circuit, format: Format, path: &Path) -> Result<()> {
    let mut file = Destination::open(path, 0o666)?;
    formats::write(circuit, format, &mut file)?;
    Ok(file.commit()?)
}
