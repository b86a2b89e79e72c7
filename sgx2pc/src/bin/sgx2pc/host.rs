//! `sgx2pc host`.

use std::{fs, path::PathBuf, time::Duration};

use anyhow::{Context, Result};
use circuit_form::{CircuitHash, MAX_BATCH};
use circuitgen::words::Loadable;
use nix::{errno::Errno, libc};
use runner_protocol::{Report, spanning};
use sgx2pc::{
    boundary::Mode,
    command::{Failure, count_traffic, describe_enclave},
    enclave::{BASE_HEAP_BYTES, Enclave, heap_bytes_for, heap_bytes_for_program},
    host::{Host, Progress},
    port::Timeouts,
    port::UNTIMED,
};

use crate::seconds;

#[derive(clap::Args)]
pub struct Args {
    /// The address and port to listen on. 0.0.0.0:7766 lets other machines in.
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7766")]
    listen: String,
    /// A circuit or a program on words to load. Give it once for each.
    #[arg(long = "circuit", value_name = "FILE", required = true)]
    circuits: Vec<PathBuf>,
    #[arg(long, value_name = "MODE", default_value = "native")]
    enclave: Mode,
    /// The folder that `bench2pc enclave MODE` builds. The SGX modes need it.
    #[arg(long, value_name = "DIR")]
    images: Option<PathBuf>,
    /// The largest batch that the heap is sized for.
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=MAX_BATCH.into()))]
    batch: u32,
    /// The least heap, for many parties [default: what the circuits and one pair need]
    #[arg(long, value_name = "MIB")]
    heap_mib: Option<u32>,
    /// How long a party's input waits for its peer's.
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    peer_timeout: Duration,
    /// Serves one pair of parties under bench2pc's runner protocol.
    #[arg(long)]
    runner: bool,
    /// Disables speculative store bypass, as SGX hardware does inside an enclave.
    #[arg(long)]
    no_store_bypass: bool,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let enclave = create(&args).map_err(Failure::BadInput)?;
    if args.runner {
        return run_trial(&args, enclave).map_err(Failure::Computation);
    }
    let mut host = start(&args, enclave).map_err(Failure::BadInput)?;
    host.serve_until(|_| false).map_err(Failure::Computation)
}

/// For this thread, which makes every call into the enclave.
fn disable_store_bypass() -> Result<()> {
    // From <linux/prctl.h>: PR_SET_SPECULATION_CTRL, PR_SPEC_STORE_BYPASS and PR_SPEC_DISABLE.
    let (option, [feature, control, unused]): (_, [libc::c_ulong; 3]) = (53, [0, 1 << 2, 0]);
    // SAFETY: this option takes numbers alone.
    let status = unsafe { libc::prctl(option, feature, control, unused, unused) };
    Errno::result(status).map(drop).context("speculative store bypass cannot be disabled on this machine")
}

fn create(args: &Args) -> Result<Enclave> {
    if args.no_store_bypass {
        disable_store_bypass()?;
    }
    let mode = args.enclave;
    if mode == Mode::Native {
        return Enclave::native();
    }
    let images = args
        .images
        .as_ref()
        .with_context(|| format!("{mode} needs --images, from `bench2pc enclave {mode}`"))?;
    // The heap is fixed at creation, so the circuits are read once just for their size.
    let needed = |path: &PathBuf| match Loadable::read(path)? {
        Loadable::Gates(circuit) => Ok(heap_bytes_for(&circuit, args.batch)),
        Loadable::Words(traced) => heap_bytes_for_program(&traced.program, args.batch),
    };
    let heap_bytes = match args.heap_mib {
        Some(mib) => u64::from(mib) << 20,
        None => BASE_HEAP_BYTES + args.circuits.iter().map(needed).sum::<Result<u64>>()?,
    };
    Enclave::sgx(mode, images, heap_bytes)
}

fn load(args: &Args, enclave: &mut Enclave) -> Result<Vec<CircuitHash>> {
    let one = |path: &PathBuf| {
        match Loadable::read(path)? {
            Loadable::Gates(circuit) => enclave.load(&circuit),
            Loadable::Words(traced) => enclave.load_program(&traced.program),
        }
        .with_context(|| path.display().to_string())
    };
    args.circuits.iter().map(one).collect()
}

fn start(args: &Args, mut enclave: Enclave) -> Result<Host> {
    for (path, hash) in args.circuits.iter().zip(load(args, &mut enclave)?) {
        eprintln!("Loaded {} as {}", path.display(), hex::encode(hash));
    }
    let mut host =
        Host::bind(&args.listen, enclave, Timeouts { peer: args.peer_timeout, ..Timeouts::default() })?;
    let (mode, usage) = (host.enclave().mode(), host.enclave().usage());
    if let (Some(mrenclave), Some(heap_bytes)) = (usage.mrenclave, usage.heap_limit_bytes) {
        eprintln!("MRENCLAVE {}, with a heap of {} MiB", hex::encode(mrenclave), heap_bytes >> 20);
    }
    let warning =
        if mode == Mode::SgxHw { "" } else { ": no isolation, so this machine can read the inputs" };
    eprintln!("Enclave mode {mode}{warning}\nListening on {}", host.address()?);
    Ok(host)
}

fn run_trial(args: &Args, mut enclave: Enclave) -> Result<()> {
    let mut report = Report { starts_cold: true, ..Report::default() };
    spanning(&mut report.load_ns, || load(args, &mut enclave))?;
    let status = fs::read_to_string("/proc/self/status")?;
    let store_bypass = status.lines().find_map(|line| line.strip_prefix("Speculation_Store_Bypass:"));
    report.settings.insert("store_bypass", store_bypass.map(str::trim).into());
    let mut host = Host::bind(&args.listen, enclave, UNTIMED)?;
    spanning(&mut report.one_time_ns, || host.serve_until(|progress| progress.channels == 2))?;

    // From cold, the evaluation can be over with the second handshake. So it is counted from the last report.
    let mut reported = Progress::default();
    runner_protocol::repeat(report, |_, report| {
        let (traffic, at_go) = (host.progress().traffic, host.enclave().usage());
        host.serve_until(|progress| progress.evaluations > reported.evaluations)?;
        let (after, mode, usage) = (host.progress(), host.enclave().mode(), host.enclave().usage());
        count_traffic(report, traffic, after.traffic);
        describe_enclave(report, mode, at_go, usage, after.evaluating - reported.evaluating);
        reported = after;
        Ok(())
    })
}
