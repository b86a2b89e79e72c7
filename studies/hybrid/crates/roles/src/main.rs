//! Alice or Bob, under bench2pc's runner protocol.

mod connections;

use std::{fs, net::SocketAddr, path::PathBuf, process::ExitCode};

use anyhow::{Context, Result, bail};
use bench2pc_builtin::cipher::aes_instructions;
use bench2pc_hybrid::workloads::check_input;
use circuit_form::{Party, bits::Bits};
use clap::{Parser, Subcommand, ValueEnum};
use hybrid_enclave::{Form, Task, Terms, database::Database, graph::Graph};
use runner_protocol::timed;
use study_host::{Allocator, EnclaveOptions, Failure, Trust, count_traffic, exit_status, new_report};

use connections::Connections;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

/// One party of the hybrid of SGX and garbled circuits. `bench2pc trial` starts it, and speaks the runner protocol with
/// it.
#[derive(Parser)]
#[command(version)]
struct Args {
    #[arg(long)]
    method: Method,
    /// A JSON object with the `workload` and its sizes.
    #[arg(long, value_name = "FILE")]
    workload: PathBuf,
    /// Where Alice listens. In the hybrid, the garbled circuits use the next port.
    #[arg(long)]
    address: SocketAddr,
    #[command(subcommand)]
    role: Role,
}

#[derive(Subcommand)]
enum Role {
    /// Party 0, who hosts the enclave and garbles.
    Alice(EnclaveOptions),
    /// Party 1, who attests the enclave and evaluates the garbled circuits.
    Bob(Trust),
}

#[derive(Clone, Copy, ValueEnum)]
enum Method {
    /// All in the enclave, with no protection against side channels.
    Naive,
    /// All in the enclave, branch-free, with linear scans.
    Scan,
    /// The same, with the database in a tree ORAM.
    Oram,
    /// Odd rounds in the enclave, and even ones as garbled circuits.
    Hybrid,
    /// All as one garbled circuit.
    Yao,
}

fn read_task(text: &str) -> Result<Task> {
    let fields: serde_json::Value = serde_json::from_str(text)?;
    let size = |key: &str| {
        let size = fields[key].as_u64().and_then(|size| usize::try_from(size).ok());
        size.with_context(|| format!("`{key}` must be a whole number"))
    };
    Ok(match fields["workload"].as_str() {
        Some("millionaires") => Task::millionaires(size("bits")?)?,
        Some("database") => {
            let database = Database::new(size("entries")?, size("queries")?)?;
            let percent = fields.get("sensitive_percent").map(|_| size("sensitive_percent")).transpose()?;
            Task::Database(database.with_percent(percent.unwrap_or(database.percent()))?)
        }
        Some("dijkstra") => {
            Task::Dijkstra(Graph::new(size("nodes")?, size("sensitive")?, size("entrances")?)?)
        }
        _ => bail!("`workload` must be millionaires, database or dijkstra"),
    })
}

impl Args {
    /// The task, and the enclave's terms if it has a part in it.
    fn load(&self) -> Result<(Task, Option<Terms>)> {
        let task = fs::read_to_string(&self.workload).map_err(Into::into).and_then(|text| read_task(&text));
        let task = task.with_context(|| self.workload.display().to_string())?;
        let form = match self.method {
            Method::Naive => Form::Naive,
            Method::Scan => Form::Scan,
            Method::Oram => Form::Oram,
            Method::Hybrid => Form::Hybrid,
            Method::Yao => return Ok((task, None)),
        };
        Ok((task, Some(Terms::new(task, form)?)))
    }
}

fn run(args: &Args) -> Result<(), Failure> {
    let ((task, terms), load_ns) = timed(|| args.load()).map_err(Failure::BadInput)?;
    let (party, connected) = match &args.role {
        Role::Alice(options) => {
            let enclave = terms.map(|terms| connections::start_enclave(options, terms)).transpose();
            let enclave = enclave.map_err(Failure::BadInput)?;
            (Party::Zero, timed(|| Connections::alice(args.address, terms.zip(enclave))))
        }
        Role::Bob(trust) => {
            let policy = trust.policy().map_err(Failure::BadInput)?;
            (Party::One, timed(|| Connections::bob(args.address, terms, &policy)))
        }
    };
    let (mut connections, one_time_ns) = connected.map_err(Failure::Computation)?;
    let before = connections.traffic();
    connections.enclave().into_iter().for_each(|enclave| enclave.mark_ready());

    let go = runner_protocol::ready().map_err(Failure::Computation)?;
    let input = Bits::of(go.input());
    check_input(task, party, &input).map_err(Failure::BadInput)?;
    let evaluated = go.wait().and_then(|()| timed(|| connections.evaluate(task, input.packed())));
    let (output, total_ns) = evaluated.map_err(Failure::Computation)?;

    // There is no setup: a stream's tables are used as they come, so the inputs' labels have to go first.
    let mut report = new_report();
    (report.one_time_ns, report.load_ns, report.total_ns) =
        (Some(one_time_ns), Some(load_ns), Some(total_ns));
    let bits =
        |output: Vec<u8>| Bits::from_packed(&output, task.output_bits()).context("the output is malformed");
    report.output =
        output.map(bits).transpose().map_err(Failure::Computation)?.map(|bits| bits.iter().collect());
    count_traffic(&mut report, before, connections.traffic());
    report.settings.extend([("security_bits", 128.into()), ("threads", 1.into())]);
    if let Some(and_gates) = connections.and_gates() {
        report.metrics.insert("and_gates", and_gates.into());
        report.settings.insert("aes", aes_instructions().into());
    }
    connections.enclave().into_iter().for_each(|enclave| enclave.describe(&mut report));
    go.report(&report).map_err(Failure::Computation)
}

fn main() -> ExitCode {
    exit_status("bench2pc-hybrid", run(&Args::parse()))
}
