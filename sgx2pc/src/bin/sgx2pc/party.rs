//! `sgx2pc party`.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use circuit_form::{CircuitHash, MAX_BATCH, Owners, Party, Receivers, bits::Bits};
use circuitgen::{
    Port, formats,
    values::{self, BitOrder, Notation, Value},
    words::Loadable,
};
use enclave_platform::{KeyPair, channel::MAX_MESSAGE_BYTES};
use hex::FromHex;
use nix::sys::prctl;
use runner_protocol::{Report, spanning};
use sgx2pc::{
    command::{Failure, Trust, count_traffic},
    evidence::Policy,
    key_file, native,
    party::{Channel, computation_id},
};
use sgx2pc_core::messages::Terms;

use crate::seconds;

#[derive(clap::Args)]
pub struct Args {
    /// The host's address and port.
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7766")]
    host: String,
    /// Which party this is.
    #[arg(long, value_name = "0|1")]
    role: Party,
    /// This party's private key, from `sgx2pc keygen`.
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// The peer's public key.
    #[arg(long, value_name = "FILE")]
    peer: PathBuf,
    /// A name for this computation that both parties give, and have not given before.
    #[arg(long)]
    id: String,
    /// The circuit, or the program on words, that this party agrees to.
    #[arg(long, value_name = "FILE", required_unless_present = "circuit_hash")]
    circuit: Option<PathBuf>,
    /// The same, by the hash that `circuitgen stats` prints.
    #[arg(long, value_name = "HEX", conflicts_with = "circuit", value_parser = |text: &str| CircuitHash::from_hex(text))]
    circuit_hash: Option<CircuitHash>,
    /// The owner of each input group. The last one listed owns the rest too [default: party 0 up to the first
    /// group that an output depends on, and party 1 after it; or 0,1 for a program and with --circuit-hash]
    #[arg(long, value_name = "PARTIES")]
    owners: Option<Owners>,
    /// Who gets the output [default: 0,1, or the data's owner if --circuit is universal]
    #[arg(long, value_name = "PARTIES")]
    receivers: Option<Receivers>,
    /// How many instances of the circuit to evaluate.
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=MAX_BATCH.into()))]
    batch: u32,
    /// A file with this party's bits, or - for standard input. Its lines are joined: the party's groups in
    /// order, one instance after the other. Leave it out if the party has no input. With --circuit, each line may
    /// instead be one group's number, as in 0d42 or a=42, and the outputs are then printed by name.
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Prints each output port as a number after its name, whatever the input.
    #[arg(long, requires = "circuit")]
    by_name: bool,
    /// The programming of a universal circuit, which is the input of the function's owner.
    #[arg(long, value_name = "FILE", requires = "circuit", conflicts_with_all = ["input", "runner", "circuit_hash"])]
    programming: Option<PathBuf>,
    #[command(flatten)]
    trust: Trust,
    /// How long to wait for the handshake, and then for the result.
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = seconds)]
    timeout: Duration,
    /// Takes the input from bench2pc's runner protocol, and reports there.
    #[arg(long, conflicts_with = "input")]
    runner: bool,
}

/// All that a party knows before it connects.
struct Prepared {
    keys: KeyPair,
    policy: Policy,
    terms: Terms,
    input: Bits,
    named_outputs: Option<Vec<Port>>,
}

pub fn run(args: Args) -> Result<(), Failure> {
    native::wipe_freed_memory();
    // A core dump would hold the input and the key.
    prctl::set_dumpable(false).map_err(|error| Failure::BadInput(error.into()))?;
    let prepared = prepare(&args).map_err(Failure::BadInput)?;
    if args.runner { run_trial(&args, &prepared) } else { compute(&args, &prepared) }
        .map_err(Failure::Computation)
}

fn prepare(args: &Args) -> Result<Prepared> {
    let keys = key_file::read_private(&args.key)?;
    let mut public_keys = [key_file::read_public(&args.peer)?; 2];
    ensure!(
        public_keys[0] != keys.public(),
        "{} is this party's own key, not its peer's",
        args.peer.display()
    );
    public_keys[args.role as usize] = keys.public();

    let mut receivers = Receivers::Both;
    let circuit = args.circuit.as_deref().map(Loadable::read).transpose()?;
    let owners =
        args.owners.clone().or_else(|| circuit.as_ref().map(Loadable::default_owners)).unwrap_or_default();
    let ports = circuit.as_ref().map(|circuit| (circuit.ports(), usize::from(circuit.shape().universal)));
    let own: Option<Vec<_>> = ports.as_ref().map(|(ports, first)| {
        let groups = ports.inputs.iter().zip(*first..);
        groups.filter(|&(_, group)| owners.of(group) == args.role).map(|(port, _)| port.clone()).collect()
    });
    let read = |path: &Path| formats::read_inputs(path, own.as_deref(), BitOrder::LsbFirst);
    let (groups, has_numbers) = match args.input.as_deref() {
        None => (Vec::new(), false),
        Some(path) if path == Path::new("-") => read(Path::new("/dev/stdin"))?,
        // The reader's error would repeat the name.
        Some(path)
            if !path.exists()
                && path.to_str().is_some_and(|name| name.contains('=') || name.parse::<Value>().is_ok()) =>
        {
            bail!("--input takes a file, or - for standard input: other users can read a command line")
        }
        Some(path) => read(path)?,
    };
    let mut input = Bits::concat(&groups);
    let named_outputs = ports.filter(|_| has_numbers || args.by_name).map(|(ports, _)| ports.outputs);
    let circuit = match circuit {
        None => args.circuit_hash.context("name the circuit with --circuit or --circuit-hash")?,
        Some(circuit) => {
            if named_outputs.is_some() {
                circuit.check_numbers()?;
            }
            let shape = circuit.shape();
            if shape.universal {
                receivers = Receivers::Only(owners.of(0).peer());
            }
            let expected = shape.bits_of(&owners, args.role) * args.batch as usize;
            let longest = expected.max(shape.programming_bits() as usize * args.batch as usize);
            ensure!(
                longest <= 8 * MAX_MESSAGE_BYTES,
                "an input of {longest} bits is past the limit of {} MiB on a message",
                MAX_MESSAGE_BYTES >> 20
            );
            if let Some(programming) = &args.programming {
                let Loadable::Gates(circuit) = &circuit else {
                    bail!("--programming is for a universal circuit, and this is a program on words")
                };
                let programming = formats::read_programming(programming, circuit)?;
                input = Bits::concat(&vec![programming; args.batch as usize]);
            }
            let (role, given) = (args.role as u8, input.len());
            ensure!(
                args.runner || given == expected,
                "party {role} must give {expected} input bits, but gave {given}"
            );
            circuit.hash()
        }
    };
    let (receivers, batch) = (args.receivers.unwrap_or(receivers), args.batch);
    let terms = Terms { circuit, owners, receivers, batch, keys: public_keys, id: computation_id(&args.id) };
    Ok(Prepared { keys, policy: args.trust.policy()?, terms, input, named_outputs })
}

fn compute(args: &Args, Prepared { keys, policy, terms, input, named_outputs }: &Prepared) -> Result<()> {
    let mut channel = Channel::connect(&args.host, keys, policy, args.timeout)?;
    let Some(output) = channel.compute(args.role, terms, input)? else {
        eprintln!("Done. The output went to the peer alone.");
        return Ok(());
    };
    let mut stdout = io::stdout().lock();
    for instance in output.to_text().as_bytes().chunks((output.len() / args.batch as usize).max(1)) {
        if let Some(ports) = named_outputs {
            let bits = Bits::from_fn(instance.len(), |bit| instance[bit] == b'1');
            stdout
                .write_all(values::by_name(&bits, ports, Notation::Decimal, BitOrder::LsbFirst).as_bytes())?;
            continue;
        }
        stdout.write_all(instance)?;
        stdout.write_all(b"\n")?;
    }
    Ok(())
}

fn run_trial(args: &Args, Prepared { keys, policy, terms, .. }: &Prepared) -> Result<()> {
    let (mut report, host) = (Report { starts_cold: true, ..Report::default() }, &args.host);
    let mut channel =
        spanning(&mut report.one_time_ns, || Channel::connect(host, keys, policy, args.timeout))?;
    let mut terms = terms.clone();
    runner_protocol::repeat(report, |go, report| {
        let (before, input) = (channel.traffic(), Bits::of(go.input()));
        go.wait()?;
        let output = spanning(&mut report.total_ns, || channel.compute(args.role, &terms, &input))?;
        report.output = output.map(|bits| bits.iter().collect());
        count_traffic(report, before, channel.traffic());
        // An id serves once, and both parties come to the same next one.
        terms.id = computation_id(&hex::encode(terms.id));
        Ok(())
    })
}
