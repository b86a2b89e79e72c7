//! One party of polytune, under bench2pc's runner protocol. Party 0 garbles and party 1 evaluates.

mod link;

use std::{
    iter::repeat_n,
    net::{SocketAddr, TcpListener, TcpStream},
    path::PathBuf,
};

use anyhow::{Result, anyhow, ensure};
use clap::Parser;
use polytune::garble_lang::{
    circuit::{Circuit, Gate},
    register_circuit,
};
use runner_protocol::{Report, spanning};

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

fn main() -> Result<()> {
    let (args, mut report) = (Args::parse(), Report::default());
    ensure!(args.owners.iter().chain([&args.party]).all(|&party| party < 2), "a party is 0 or 1");
    let link = spanning(&mut report.one_time_ns, || match args.party {
        0 => Link::over(TcpListener::bind(args.address)?.accept()?.0),
        _ => Link::over(TcpStream::connect(args.address)?),
    })?;
    let circuit = spanning(&mut report.load_ns, || {
        let one = Circuit::bristol_to_garble(&args.circuit).map_err(|error| anyhow!("{error:?}"))?;
        Ok(register_circuit::Circuit::from(batched(&one, &args.owners, args.batch)))
    })?;
    report.settings.extend([("security_bits", 128.into()), ("threads", 1.into())]);
    runner_protocol::repeat(report, |go, report| {
        let input: Vec<_> = go.input().bytes().map(|bit| bit == b'1').collect();
        go.wait()?;
        let protocol = polytune::mpc(&link, &circuit, &input, EVALUATOR, args.party, &args.receivers, None);
        let output = spanning(&mut report.total_ns, || {
            pollster::block_on(protocol).map_err(|error| anyhow!("{error}"))
        })?;
        let text = output.into_iter().map(|bit| if bit { '1' } else { '0' }).collect();
        report.output = args.receivers.contains(&args.party).then_some(text);
        report.setup_end_ns = link.setup_end_ns.take();
        Ok(())
    })
}
