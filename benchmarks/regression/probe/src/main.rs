//! Runs one workload of the regression gate, checks its output, and prints its times as JSON.
//!
//! Each revision is measured by its own probe. Every key beside `rounds_ns` says what was computed, and the gate
//! compares a workload only if the base's keys have kept their values. The probe does not depend on `sgx2pc`, which is
//! slow to build.

mod case;
mod engines;
mod evaluator;
mod loader;
mod rounds;
mod span;

use std::{env, process::ExitCode};

use anyhow::{Context, Result, bail};
use bench2pc_builtin::{
    gmw::Gmw,
    ot::Iknp,
    yao::{HalfGates, Yao},
};
use circuitgen::{
    Circuit,
    formats::Format,
    functions::{Function, Optimise},
    generate::{self, Kind},
};

use rounds::Rounds;

/// Small enough for hundreds of fresh processes in a few seconds.
const EVALUATOR_GATES: u64 = 250_000;
const LOADER_GATES: u64 = 50_000;
const ENGINE_GATES: u64 = 90_000;
const BATCH: usize = 256;

enum Work {
    /// With the size of its batch.
    Evaluate(usize),
    Load(Format),
    Compute(fn(&Circuit, usize) -> Result<Rounds>),
}

type Workload = (&'static str, fn() -> Result<Circuit>, Work);

const WORKLOADS: &[Workload] = &[
    ("evaluate-sequential", || Ok(generate::sequential(Kind::Mixed, EVALUATOR_GATES)?), Work::Evaluate(1)),
    ("evaluate-parallel", || parallel(EVALUATOR_GATES), Work::Evaluate(1)),
    ("evaluate-random", || random(EVALUATOR_GATES), Work::Evaluate(1)),
    ("evaluate-batch", || Ok(Function::Aes128.build(None, Optimise::Size)?), Work::Evaluate(BATCH)),
    ("load-aby-format", || random(LOADER_GATES), Work::Load(Format::Aby)),
    ("load-bristol-format", || random(LOADER_GATES), Work::Load(Format::BristolFashion)),
    ("yao", || parallel(ENGINE_GATES), Work::Compute(engines::run::<Yao<Iknp, HalfGates>>)),
    ("gmw", || parallel(ENGINE_GATES), Work::Compute(engines::run::<Gmw<Iknp>>)),
];

fn parallel(gates: u64) -> Result<Circuit> {
    Ok(generate::parallel(Kind::Mixed, gates)?)
}

fn random(gates: u64) -> Result<Circuit> {
    Ok(generate::random(Kind::Mixed, gates, None, 1)?)
}

fn run(arguments: &[String]) -> Result<serde_json::Value> {
    match arguments {
        [word] if word == "list" => Ok(WORKLOADS.iter().map(|(name, ..)| *name).collect()),
        [name, rounds] => {
            let workload = WORKLOADS.iter().find(|(known, ..)| known == name);
            let (_, build, work) = workload.with_context(|| format!("there is no workload {name}"))?;
            let rounds = rounds.parse().context("ROUNDS must be a whole number")?;
            let circuit = build()?;
            let measured = match *work {
                Work::Evaluate(batch) => evaluator::run(&circuit, batch, rounds),
                Work::Load(format) => loader::run(&circuit, format, rounds),
                Work::Compute(run) => run(&circuit, rounds),
            };
            let mut report = measured?.to_json();
            report["circuit_hash"] = hex::encode(circuit.hash()).into();
            Ok(report)
        }
        _ => bail!("expected `list`, or WORKLOAD ROUNDS"),
    }
}

fn main() -> ExitCode {
    match run(&env::args().skip(1).collect::<Vec<_>>()) {
        Ok(report) => {
            println!("{report}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("regression-probe: {error:#}");
            ExitCode::FAILURE
        }
    }
}
