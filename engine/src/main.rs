//! One party of a built-in Yao or GMW, under bench2pc's runner protocol.

use std::{
    net::{SocketAddr, TcpListener, TcpStream},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::{Context, Result};
use bench2pc_builtin::{
    Channel, Evaluation, ProtocolParty, Schedule,
    cipher::aes_instructions,
    gmw::Gmw,
    ot::{Ferret, Iknp},
    yao::{HalfGates, Streamed, ThreeHalves, Yao},
};
use circuit_form::{MAX_BATCH, Owners, Party, Receivers};
use circuitgen::formats::{self, ReadError};
use clap::{Parser, ValueEnum, builder::PossibleValuesParser};
use runner_protocol::{Report, spanning};

#[global_allocator]
static ALLOCATOR: large_pages::LargePages = large_pages::LargePages;

type Role = fn(&Args) -> Result<()>;

/// Each protocol's name, its party, and its party under `--schedule=stream` if it has one.
const PROTOCOLS: &[(&str, Role, Option<Role>)] = &[
    ("yao", run::<Yao<Iknp, HalfGates>>, Some(run::<Streamed<HalfGates>>)),
    ("gmw", run::<Gmw<Iknp>>, None),
    ("yao-three-halves", run::<Yao<Iknp, ThreeHalves>>, Some(run::<Streamed<ThreeHalves>>)),
    ("gmw-silent", run::<Gmw<Ferret>>, None),
];

/// One party of bench2pc's own Yao or GMW. `bench2pc trial` starts it and speaks the runner protocol with it.
#[derive(Parser)]
#[command(version)]
struct Args {
    #[arg(value_parser = PossibleValuesParser::new(PROTOCOLS.iter().map(|(name, ..)| name)))]
    protocol: String,
    /// When the tables of Yao's protocol are evaluated.
    #[arg(long, value_enum, default_value_t)]
    schedule: TableSchedule,
    #[arg(long, value_name = "0|1")]
    party: Party,
    /// Where party 0 listens and party 1 connects.
    #[arg(long)]
    address: SocketAddr,
    #[arg(long, value_name = "FILE")]
    circuit: PathBuf,
    /// The owner of each input group. The last one listed owns the rest too [default: as in a config]
    #[arg(long, value_name = "PARTIES")]
    owners: Option<Owners>,
    /// Who gets the output.
    #[arg(long, value_name = "PARTIES", default_value = "0,1")]
    receivers: Receivers,
    /// How many instances of the circuit to evaluate. Inputs and outputs hold one after the other.
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=MAX_BATCH.into()))]
    batch: u32,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum TableSchedule {
    /// They are sent in a setup phase, and kept until the inputs come.
    #[default]
    Store,
    /// The inputs come first, and no table is kept.
    Stream,
}

fn role(args: &Args) -> Result<Role> {
    let (name, stored, streamed) =
        PROTOCOLS.iter().find(|(name, ..)| *name == args.protocol).expect("clap takes no other name");
    match args.schedule {
        TableSchedule::Store => Ok(*stored),
        TableSchedule::Stream => streamed.with_context(|| format!("{name} has no tables to stream")),
    }
}

fn connect<P: ProtocolParty>(args: &Args) -> Result<(P, Channel)> {
    let stream = match args.party {
        Party::Zero => TcpListener::bind(args.address).and_then(|listener| Ok(listener.accept()?.0)),
        Party::One => TcpStream::connect(args.address),
    };
    let stream = stream.with_context(|| format!("no connection at {}", args.address))?;
    stream.set_nodelay(true)?;
    let mut channel = Channel::new(stream);
    Ok((P::connect(&mut channel, args.party)?, channel))
}

fn run<P: ProtocolParty>(args: &Args) -> Result<()> {
    let mut report = Report::default();
    let (mut protocol, mut channel) = spanning(&mut report.one_time_ns, || connect::<P>(args))?;
    let schedule = spanning(&mut report.load_ns, || {
        let circuit = formats::read_file(&args.circuit)?;
        let owners = args.owners.clone().unwrap_or_else(|| circuit.default_owners());
        Schedule::new(circuit, &owners, args.receivers, args.batch, P::PROGRAMMED)
    })?;
    channel.take_counts();
    report.settings.extend([
        ("security_bits", 128.into()),
        ("threads", 1.into()),
        ("aes", aes_instructions().into()),
    ]);
    report.metrics.extend(P::METRICS.iter().map(|&(name, value)| (name, value.into())));
    runner_protocol::repeat(report, |go, report| {
        let input = go.input().parse()?;
        go.wait()?;
        let Evaluation { setup_end_ns, output } = spanning(&mut report.total_ns, || {
            Evaluation::run(&mut protocol, &mut channel, &schedule, args.party, &input)
        })?;
        let (sent_bytes, received_bytes) = channel.take_counts();
        (report.sent_bytes, report.received_bytes) = (Some(sent_bytes), Some(received_bytes));
        (report.setup_end_ns, report.output) = (setup_end_ns, output.map(|bits| bits.to_text()));
        Ok(())
    })
}

fn main() -> ExitCode {
    let args = Args::parse();
    let Err(error) = role(&args).and_then(|run| run(&args)) else { return ExitCode::SUCCESS };
    eprintln!("bench2pc-builtin: {error:#}");
    ExitCode::from(if error.is::<ReadError>() { 2 } else { 1 })
}
