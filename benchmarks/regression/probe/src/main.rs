//! Runs one workload of the regression gate, checks its output, and prints its times as JSON.
//!
//! One source is built against two revisions, so it uses only the public API of the project's crates. It does not
//! depend on `sgx2pc`, which is slow to build.

mod case;
mod engines;
mod evaluator;
mod loader;
mod span;

use std::{env, process::ExitCode};

use anyhow::{Context, Result, bail};
use circuitgen::{
    Circuit,
    formats::Format,
    functions::{Function, Optimise},
    generate::{self, Kind},
};
use serde_json::json;

/// Small enough for hundreds of fresh processes in a few seconds.
const EVALUATOR_GATES: u64 = 250_000;
const LOADER_GATES: u64 = 50_000;
const ENGINE_GATES: u64 = 90_000;
const BATCH: usize = 256;

struct Workload {
    name: &'static str,
    circuit: fn() -> Result<Circuit>,
    /// Runs that many rounds, and returns the nanoseconds of each.
    run: fn(&Circuit, usize) -> Result<Vec<u64>>,
}

const WORKLOADS: &[Workload] = &[
    Workload {
        name: "evaluate-sequential",
        circuit: || Ok(generate::sequential(Kind::Mixed, EVALUATOR_GATES)?),
        run: |circuit, rounds| evaluator::run(circuit, 1, rounds),
    },
    Workload {
        name: "evaluate-parallel",
        circuit: || parallel(EVALUATOR_GATES),
        run: |circuit, rounds| evaluator::run(circuit, 1, rounds),
    },
    Workload {
        name: "evaluate-random",
        circuit: || random(EVALUATOR_GATES),
        run: |circuit, rounds| evaluator::run(circuit, 1, rounds),
    },
    Workload {
        name: "evaluate-batch",
        circuit: || Ok(Function::Aes128.build(None, Optimise::Size)?),
        run: |circuit, rounds| evaluator::run(circuit, BATCH, rounds),
    },
    Workload {
        name: "load-aby-format",
        circuit: || random(LOADER_GATES),
        run: |circuit, rounds| loader::run(circuit, Format::Aby, rounds),
    },
    Workload {
        name: "load-bristol-format",
        circuit: || random(LOADER_GATES),
        run: |circuit, rounds| loader::run(circuit, Format::BristolFashion, rounds),
    },
    Workload { name: "yao", circuit: || parallel(ENGINE_GATES), run: engines::yao },
    Workload { name: "gmw", circuit: || parallel(ENGINE_GATES), run: engines::gmw },
];

fn parallel(gates: u64) -> Result<Circuit> {
    Ok(generate::parallel(Kind::Mixed, gates)?)
}

fn random(gates: u64) -> Result<Circuit> {
    Ok(generate::random(Kind::Mixed, gates, None, 1)?)
}

fn run(arguments: &[String]) -> Result<serde_json::Value> {
    match arguments {
        [word] if word == "list" => Ok(WORKLOADS.iter().map(|workload| workload.name).collect()),
        [name, rounds] => {
            let workload = WORKLOADS.iter().find(|workload| workload.name == name);
            let workload = workload.with_context(|| format!("there is no workload {name}"))?;
            let rounds = rounds.parse().context("ROUNDS must be a whole number")?;
            let circuit = (workload.circuit)()?;
            let hash = hex::encode(circuit.hash());
            Ok(json!({"circuit_hash": hash, "rounds_ns": (workload.run)(&circuit, rounds)?}))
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
