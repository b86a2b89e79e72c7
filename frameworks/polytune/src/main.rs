//! One party of polytune, under bench2pc's runner protocol. Party 0 garbles and party 1 evaluates.

mod barrier;
mod link;

use std::{
    iter::repeat_n,
    net::{SocketAddr, TcpListener, TcpStream},
    path::PathBuf,
};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
use polytune::{
    channel::Channel,
    garble_lang::{
        circuit::{Circuit, Gate},
        register_circuit,
    },
};
use runner_protocol::{Report, Request, Setup, now_ns, spanning};

use barrier::{Barrier, assign_inputs};
use link::Link;

const EVALUATOR: usize = 1;

#[derive(Parser)]
struct Args {
    #[arg(long)]
    party: usize,
    /// Party 0 listens here.
    #[arg(long)]
    address: SocketAddr,
    /// In Bristol Fashion.
    #[arg(long)]
    circuit: PathBuf,
    #[arg(long, value_delimiter = ',')]
    owners: Vec<usize>,
    #[arg(long, value_delimiter = ',')]
    receivers: Vec<usize>,
    #[arg(long)]
    batch: usize,
}

/// The instances side by side, with all of party 0's inputs before party 1's.
fn batched(one: &Circuit, owners: &[usize], batch: usize) -> Circuit {
    let owners: Vec<_> =
        owners.iter().zip(&one.input_gates).flat_map(|(&who, &bits)| repeat_n(who, bits)).collect();
    let bits = [0, 1].map(|party| batch * owners.iter().filter(|&&owner| owner == party).count());
    let mut all = Circuit { input_gates: bits.into(), gates: Vec::new(), output_gates: Vec::new() };
    let mut next_input = [0..bits[0], bits[0]..bits[0] + bits[1]];
    for _ in 0..batch {
        let inputs: Vec<_> = owners.iter().flat_map(|&owner| next_input[owner].next()).collect();
        let shift = (batch - 1) * inputs.len() + all.gates.len();
        let place = |wire: usize| inputs.get(wire).copied().unwrap_or(wire + shift);
        all.gates.extend(one.gates.iter().map(|gate| match *gate {
            Gate::Xor(a, b) => Gate::Xor(place(a), place(b)),
            Gate::And(a, b) => Gate::And(place(a), place(b)),
            Gate::Not(a) => Gate::Not(place(a)),
        }));
        all.output_gates.extend(one.output_gates.iter().copied().map(place));
    }
    all
}

fn mpc(
    args: &Args,
    channel: &impl Channel,
    circuit: &register_circuit::Circuit,
    input: &[bool],
) -> Result<Vec<bool>> {
    let protocol = polytune::mpc(channel, circuit, input, EVALUATOR, args.party, &args.receivers, None);
    pollster::block_on(protocol).map_err(|error| anyhow!("{error}"))
}

fn with_barrier(
    args: &Args,
    link: &Link,
    circuit: &mut register_circuit::Circuit,
    setup: Setup,
    report: &mut Report,
) -> Result<Vec<bool>> {
    let bits = [0, 1].map(|party| circuit.input_regs[party]);
    let all = bits[0] + bits[1];
    let (own_wires, all_the_peers) =
        if args.party == 0 { (0..bits[0], [0, all]) } else { (bits[0]..all, [all, 0]) };
    assign_inputs(circuit, all_the_peers);
    setup.wait()?;
    let barrier = Barrier::new(link, setup, own_wires);
    let output = mpc(args, &barrier, circuit, &[])?;
    let [setup_end_ns, start_ns] = barrier.pause_ns.get().context("polytune never came to its inputs")?;
    (report.setup_end_ns, report.total_ns) = (Some(setup_end_ns), Some([start_ns, now_ns()]));
    assign_inputs(circuit, bits);
    Ok(output)
}

fn main() -> Result<()> {
    let (args, mut report) = (Args::parse(), Report { starts_cold: true, pauses: true, ..Report::default() });
    ensure!(args.owners.iter().chain([&args.party]).all(|&party| party < 2), "a party is 0 or 1");
    let link = spanning(&mut report.one_time_ns, || match args.party {
        0 => Link::over(TcpListener::bind(args.address)?.accept()?.0),
        _ => Link::over(TcpStream::connect(args.address)?),
    })?;
    let mut circuit = spanning(&mut report.load_ns, || {
        let one = Circuit::bristol_to_garble(&args.circuit).map_err(|error| anyhow!("{error:?}"))?;
        Ok(register_circuit::Circuit::from(batched(&one, &args.owners, args.batch)))
    })?;
    report.settings.extend([("security_bits", 128.into()), ("threads", 1.into())]);
    runner_protocol::serve(report, |request, report| {
        let output = match request {
            Request::Evaluate(go) => {
                let input: Vec<_> = go.input().collect();
                go.wait()?;
                let output = spanning(&mut report.total_ns, || mpc(&args, &link, &circuit, &input))?;
                report.setup_end_ns = link.setup_end_ns.take();
                output
            }
            Request::Prepare(setup) => with_barrier(&args, &link, &mut circuit, setup, report)?,
            Request::Restock(_) => return Ok(()),
        };
        report.output = args.receivers.contains(&args.party).then(|| output.into_iter().collect());
        report.metrics.insert("fixed_key_hashes", link.fixed_key_hashes.get().into());
        Ok(())
    })
}
