//! The rows of `make benchmarks` that need no link. Each command prints one JSON object.

mod plain_loop;
mod silent;
mod words;

use std::{
    ffi::OsString,
    hint::black_box,
    io::Write,
    path::{Path, PathBuf},
    process::{self, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use bench2pc_builtin::{
    Schedule,
    cipher::Prg,
    yao::{Garbling, HalfGates, Scheme},
};
use circuit_form::{Decoder, Owners, Receivers, bits::Bits};
use circuitgen::{Circuit, formats, generate};
use clap::Parser;
use nix::sys::resource::{UsageWho, getrusage};
use serde_json::{Value, json};
use sgx2pc_core::evaluator::Evaluator;

use plain_loop::PlainLoop;

#[global_allocator]
static ALLOCATOR: large_pages::LargePages = large_pages::LargePages;

const ROUNDS: usize = 31;

#[derive(Parser)]
enum Command {
    /// Runs the enclave's evaluator and the plain loop in turn. Prints the median time of each for one instance.
    Evaluate { circuit: PathBuf, batch: usize },
    /// Evaluates a program on words, on the packed bits of all its inputs. Prints the median time and the output.
    Words { program: PathBuf, input: PathBuf },
    /// Garbles a circuit again and again, and throws the tables away.
    Garble { circuit: PathBuf, times: u64 },
    /// Makes correlated OTs with Ferret's large set, on a thread for each end, and times the receiver.
    Silent { instances: usize },
    /// The same with the checks that stop a peer who cheats.
    SilentMalicious { instances: usize },
    /// Runs a program, and prints its time and peak size. A child's size starts at its parent's, and Python's is large.
    Usage { program: PathBuf, arguments: Vec<OsString> },
}

/// The second of two runs, so that the caches and the branch predictor are as warm for one side as for the other.
fn warm_time(mut work: impl FnMut()) -> Duration {
    work();
    let start = Instant::now();
    work();
    start.elapsed()
}

fn median_ms(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e3
}

fn evaluate(circuit: &Circuit, batch: usize) -> Result<Value> {
    let owners = Owners::default();
    let (mut evaluator, _) =
        circuit.encoding().chunks().try_fold(Decoder::<Evaluator>::default(), Decoder::feed)?.finish()?;
    let mut plain = PlainLoop::new(circuit)?;

    let (inputs, expected) = generate::instances(circuit, &owners, 1, 0);
    plain.set_inputs(&Bits::concat(&inputs));
    plain.run();
    ensure!(plain.output() == expected, "the plain loop's output is wrong");
    let (inputs, expected) = generate::instances(circuit, &owners, batch, 0);
    let mut ours = || evaluator.evaluate(&owners, batch, inputs.each_ref().map(Bits::packed));
    ensure!(ours()?[..] == *expected.packed(), "the evaluator's output is wrong");

    let round = |_| (warm_time(|| drop(black_box(ours()))), warm_time(|| black_box(&mut plain).run()));
    let (evaluator, plain) = (0..ROUNDS).map(round).unzip();
    Ok(json!({"evaluator_ms": median_ms(evaluator) / batch as f64, "plain_ms": median_ms(plain)}))
}

fn garble(circuit: Circuit, times: u64) -> Result<Value> {
    let schedule = Schedule::new(circuit, &Owners::default(), Receivers::Both, 1, HalfGates::PROGRAMMED)?;
    let (mut garbling, mut table_bytes) = (Garbling::new(HalfGates::start(Prg::fresh()?.block())?)?, 0);
    let start = Instant::now();
    for _ in 0..times {
        black_box(garbling.garble(&schedule, &Bits::default(), |tables| {
            table_bytes += black_box(tables).len() as u64;
            Ok(())
        })?);
    }
    Ok(
        json!({"garble_ms": start.elapsed().as_secs_f64() * 1e3 / times as f64, "table_bytes": table_bytes / times}),
    )
}

fn usage(program: &Path, arguments: &[OsString]) -> Result<Value> {
    let start = Instant::now();
    let status = process::Command::new(program).args(arguments).stdout(Stdio::null()).status()?;
    let wall_ms = start.elapsed().as_secs_f64() * 1e3;
    ensure!(status.success(), "{} ended with {status}", program.display());
    Ok(json!({"wall_ms": wall_ms, "peak_rss_bytes": 1024 * getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss()}))
}

fn main() -> Result<()> {
    let figures = match Command::parse() {
        Command::Evaluate { circuit, batch } => evaluate(&formats::read_file(&circuit)?, batch)?,
        Command::Words { program, input } => words::measure(&program, &input)?,
        Command::Usage { program, arguments } => usage(&program, &arguments)?,
        Command::Garble { circuit, times } => garble(formats::read_file(&circuit)?, times)?,
        Command::Silent { instances } => silent::measure::<8, false>(instances)?,
        Command::SilentMalicious { instances } => silent::measure::<4, true>(instances)?,
    };
    Ok(writeln!(std::io::stdout(), "{figures}")?)
}
