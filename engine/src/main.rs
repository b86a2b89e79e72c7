//! One party of a built-in protocol, under bench2pc's runner protocol.

use std::{
    net::{SocketAddr, TcpListener, TcpStream},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::{Context, Result, ensure};
use bench2pc_builtin::{
    Channel, Evaluation, Function, ProtocolParty,
    authenticated::Authenticated,
    cipher::aes_instructions,
    gmw::Gmw,
    mixed::Mixed,
    ot::{Ferret, Iknp, SoftSpoken},
    yao::{HalfGates, Streamed, ThreeHalves, Yao},
};
use circuit_form::{MAX_BATCH, Owners, Party, Receivers, bits::Bits};
use circuitgen::{formats::ReadError, words::listing::Listing};
use clap::{Parser, ValueEnum, builder::PossibleValuesParser};
use runner_protocol::{Go, Report, Request, Setup, spanning};

#[global_allocator]
static ALLOCATOR: large_pages::LargePages = large_pages::LargePages;

type Role = fn(&Args) -> Result<()>;

/// Each protocol's name, its party, and its party under `--schedule=stream` if it has one.
const PROTOCOLS: &[(&str, Role, Option<Role>)] = &[
    ("yao", run::<_, Yao<Iknp, HalfGates>>, Some(run::<_, Streamed<Iknp, HalfGates>>)),
    ("gmw", run::<_, Gmw<Iknp>>, None),
    (
        "yao-three-halves",
        run::<_, Yao<SoftSpoken<4>, ThreeHalves>>,
        Some(run::<_, Streamed<SoftSpoken<4>, ThreeHalves>>),
    ),
    ("gmw-silent", run::<_, Gmw<Ferret>>, None),
    ("yao-authenticated", run::<_, Authenticated>, None),
    ("mixed", run_mixed, None),
];

/// One party of one of bench2pc's own protocols. `bench2pc trial` starts it and speaks the runner protocol with it.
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
    /// A circuit, or for `mixed` a listing, which also says whose inputs are whose.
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
        TableSchedule::Stream => streamed.with_context(|| format!("{name} cannot stream")),
    }
}

fn connect<F, P: ProtocolParty<F>>(args: &Args) -> Result<(P, Channel)> {
    let stream = match args.party {
        Party::Zero => TcpListener::bind(args.address).and_then(|listener| Ok(listener.accept()?.0)),
        Party::One => TcpStream::connect(args.address),
    };
    let stream = stream.with_context(|| format!("no connection at {}", args.address))?;
    stream.set_nodelay(true)?;
    let mut channel = Channel::new(stream);
    Ok((P::connect(&mut channel, args.party)?, channel))
}

/// It does only the base OTs that its listing needs.
fn run_mixed(args: &Args) -> Result<()> {
    let ots = Listing::ots_in(&args.circuit).context(args.circuit.display().to_string())?;
    [run::<_, Mixed<0>>, run::<_, Mixed<1>>, run::<_, Mixed<2>>, run::<_, Mixed<3>>][ots as usize](args)
}

fn run<F: Function, P: ProtocolParty<F>>(args: &Args) -> Result<()> {
    let mut report = Report { starts_cold: true, pauses: P::HAS_SETUP, ..Report::default() };
    let (protocol, mut channel) = spanning(&mut report.one_time_ns, || connect::<F, P>(args))?;
    let function = spanning(&mut report.load_ns, || {
        F::read(&args.circuit, args.owners.as_ref(), args.receivers, args.batch, P::PROGRAMMED)
    })?;
    channel.take_counts();
    report.settings.extend([
        ("security_bits", 128.into()),
        ("threads", 1.into()),
        ("aes", aes_instructions().into()),
    ]);
    let mut connected = Connected { protocol, channel, function, party: args.party };
    runner_protocol::serve(report, |request, report| connected.answer(request, report))
}

/// A party that has done its one-time work and loaded its circuit.
struct Connected<F, P> {
    protocol: P,
    channel: Channel,
    function: F,
    party: Party,
}

impl<F: Function, P: ProtocolParty<F>> Connected<F, P> {
    fn answer(&mut self, request: Request, report: &mut Report) -> Result<()> {
        let Evaluation { setup_end_ns, output } = match request {
            Request::Evaluate(go) => self.in_one_piece(&go, report)?,
            Request::Prepare(setup) => self.with_barrier(setup, report)?,
            Request::Restock(stock) => {
                self.protocol.restock(&mut self.channel, stock)?;
                self.channel.take_counts();
                return Ok(());
            }
        };
        let ((sent_bytes, received_bytes), refills) = (self.channel.take_counts(), self.protocol.refills());
        (report.sent_bytes, report.received_bytes) = (Some(sent_bytes), Some(received_bytes));
        (report.refills, report.refills_per_evaluation) = refills.map(|each| (each.last, each.rate)).unzip();
        report
            .metrics
            .extend(self.protocol.fixed_key_hashes().map(|count| ("fixed_key_hashes", count.into())));
        (report.setup_end_ns, report.output) = (setup_end_ns, output.map(|bits| bits.iter().collect()));
        Ok(())
    }

    fn in_one_piece(&mut self, go: &Go, report: &mut Report) -> Result<Evaluation> {
        let Self { protocol, channel, function, party } = self;
        let input = Bits::of(go.input());
        go.wait()?;
        report.mixes_setup = P::MIXES_SETUP;
        spanning(&mut report.total_ns, || Evaluation::run(protocol, channel, function, *party, &input))
    }

    fn with_barrier(&mut self, setup: Setup, report: &mut Report) -> Result<Evaluation> {
        let Self { protocol, channel, function, party } = self;
        let programming = Bits::of(setup.programming());
        setup.wait()?;
        let programming = function.repeated_programming(*party, programming)?;
        let prepared = protocol.setup(channel, function, &programming, None)?;
        channel.take_counts();

        let (setup_end_ns, go) = setup.prepared()?;
        let input = Bits::of(go.input());
        function.check_input(*party, &input)?;
        go.wait()?;
        let output = spanning(&mut report.total_ns, || protocol.online(channel, prepared, &input))?;
        ensure!(
            *function.programming(*party, &input) == programming,
            "the input's programming is not the setup's"
        );
        Ok(Evaluation { setup_end_ns: P::HAS_SETUP.then_some(setup_end_ns), output })
    }
}

fn main() -> ExitCode {
    let args = Args::parse();
    let Err(error) = role(&args).and_then(|run| run(&args)) else { return ExitCode::SUCCESS };
    eprintln!("bench2pc-builtin: {error:#}");
    ExitCode::from(if error.is::<ReadError>() { 2 } else { 1 })
}
