//! One party of `yao` or `gmw`, under bench2pc's runner protocol.

use std::{
    net::{SocketAddr, TcpListener, TcpStream},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::{Context, Result};
use bench2pc_builtin::{Channel, Schedule, aes_instructions, gmw::Gmw, yao};
use circuit_form::{MAX_BATCH, Owners, Party, Receivers, bits::Bits};
use circuitgen::formats::{self, ReadError};
use clap::{Parser, ValueEnum};
use runner_protocol::{Report, now_ns, timed};

#[global_allocator]
static ALLOCATOR: large_pages::LargePages = large_pages::LargePages;

/// One party of bench2pc's own Yao or GMW. `bench2pc trial` starts it and speaks the runner protocol with it.
#[derive(Parser)]
#[command(version)]
struct Args {
    protocol: Protocol,
    #[arg(long, value_name = "0|1")]
    party: Party,
    /// Where party 0 listens and party 1 connects.
    #[arg(long)]
    address: SocketAddr,
    #[arg(long, value_name = "FILE")]
    circuit: PathBuf,
    /// The owner of each input group. The last one listed owns the rest too.
    #[arg(long, value_name = "PARTIES", default_value = "0,1")]
    owners: Owners,
    /// Who gets the output.
    #[arg(long, value_name = "PARTIES", default_value = "0,1")]
    receivers: Receivers,
    /// How many instances of the circuit to evaluate. Inputs and outputs hold one after the other.
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=MAX_BATCH.into()))]
    batch: u32,
}

#[derive(Clone, Copy, ValueEnum)]
enum Protocol {
    Yao,
    Gmw,
}

enum Engine {
    Garbler(Box<yao::Garbler>),
    Evaluator(Box<yao::Evaluator>),
    Gmw(Box<Gmw>),
}

impl Engine {
    fn connect(args: &Args) -> Result<(Engine, Channel)> {
        let stream = match args.party {
            Party::Zero => TcpListener::bind(args.address).and_then(|listener| Ok(listener.accept()?.0)),
            Party::One => TcpStream::connect(args.address),
        };
        let stream = stream.with_context(|| format!("no connection at {}", args.address))?;
        stream.set_nodelay(true)?;
        let mut channel = Channel::new(stream);
        let engine = match (args.protocol, args.party) {
            (Protocol::Yao, Party::Zero) => Engine::Garbler(yao::Garbler::connect(&mut channel)?.into()),
            (Protocol::Yao, Party::One) => Engine::Evaluator(yao::Evaluator::connect(&mut channel)?.into()),
            (Protocol::Gmw, party) => Engine::Gmw(Gmw::connect(&mut channel, party)?.into()),
        };
        Ok((engine, channel))
    }

    /// Returns the end of setup, and the output.
    fn evaluate(
        &mut self,
        channel: &mut Channel,
        schedule: &Schedule,
        input: &Bits,
    ) -> Result<(u64, Option<Bits>)> {
        match self {
            Engine::Garbler(party) => party
                .setup(channel, schedule, input)
                .and_then(|done| Ok((now_ns(), done.online(channel, input)?))),
            Engine::Evaluator(party) => {
                party.setup(channel, schedule).and_then(|done| Ok((now_ns(), done.online(channel, input)?)))
            }
            Engine::Gmw(party) => {
                party.setup(channel, schedule).and_then(|done| Ok((now_ns(), done.online(channel, input)?)))
            }
        }
    }
}

fn run(args: &Args) -> Result<()> {
    let ((mut engine, mut channel), one_time_ns) = timed(|| Engine::connect(args))?;
    let build = match args.protocol {
        Protocol::Yao => Schedule::for_garbling,
        Protocol::Gmw => Schedule::new,
    };
    let (schedule, load_ns) = timed(|| {
        build(formats::read_file(&args.circuit)?, &args.owners, args.receivers)?.with_batch(args.batch)
    })?;
    channel.take_counts();
    let go = runner_protocol::ready()?;
    let input = go.input().parse()?;
    go.wait()?;
    let ((setup_end_ns, output), total_ns) = timed(|| engine.evaluate(&mut channel, &schedule, &input))?;

    let (sent_bytes, received_bytes) = channel.take_counts();
    let mut report = Report::default();
    (report.one_time_ns, report.load_ns, report.total_ns) =
        (Some(one_time_ns), Some(load_ns), Some(total_ns));
    (report.sent_bytes, report.received_bytes) = (Some(sent_bytes), Some(received_bytes));
    (report.setup_end_ns, report.output) = (Some(setup_end_ns), output.map(|bits| bits.to_text()));
    report.settings.extend([
        ("security_bits", 128.into()),
        ("threads", 1.into()),
        ("aes", aes_instructions().into()),
    ]);
    go.report(&report)
}

fn main() -> ExitCode {
    let Err(error) = run(&Args::parse()) else { return ExitCode::SUCCESS };
    eprintln!("bench2pc-builtin: {error:#}");
    ExitCode::from(if error.is::<ReadError>() { 2 } else { 1 })
}
