//! The roles under the runner protocol.
//!
//! The function is its owner's private input, as a universal circuit's programming is. So it is read before `go`, but
//! reaches the enclave only after. Every role reports its span, since the total starts with whichever wakes first.
//!
//! `load_ms` is reading the circuit, and in technique 2 making its truth tables. `evaluate_ms` is all time in the
//! enclave after `go`. The reports also have `function_ms` (technique 1's loading), `garbling_ms` and
//! `garbled_evaluation_ms`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use bench2pc_pfe::{data_owner, direct, function_owner, garbling_host, lowering};
use circuit_form::bits::Bits;
use circuitgen::{Circuit, formats};
use enclave_platform::KeyPair;
use pfe_protocol::{FUNCTION_OWNER, Technique, Terms};
use runner_protocol::{Report, spanning, timed};
use study_host::{
    Channel, EnclaveOptions, Policy, Role, Server, Trust, count_traffic, key_file, milliseconds,
    wipe_freed_memory,
};

use crate::terms_file;

/// What both parties with a channel are given.
#[derive(clap::Args)]
struct Party {
    /// The host's address and port.
    #[arg(long, value_name = "ADDRESS")]
    host: String,
    /// The terms that this party agrees to.
    #[arg(long, value_name = "FILE")]
    terms: PathBuf,
    /// This party's private key.
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    #[command(flatten)]
    trust: Trust,
}

pub struct Participant {
    terms: Terms,
    party: usize,
    keys: KeyPair,
    policy: Policy,
}

impl Party {
    fn read(&self, is_function_owner: bool) -> Result<Participant> {
        let (terms, keys) = (terms_file::read(&self.terms)?, key_file::read_private(&self.key)?);
        let party =
            terms.party_of(&keys.public()).filter(|&party| (party == FUNCTION_OWNER) == is_function_owner);
        let Some(party) = party else {
            anyhow::bail!("the terms do not give this role to {}", self.key.display())
        };
        Ok(Participant { terms, party, keys, policy: self.trust.policy()? })
    }

    fn connect(
        &self,
        Participant { terms, keys, policy, .. }: &Participant,
        report: &mut Report,
    ) -> Result<Channel> {
        spanning(&mut report.one_time_ns, || data_owner::connect(&self.host, terms, keys, policy))
    }
}

/// What both hosts are given.
#[derive(clap::Args)]
struct Host {
    /// The address and port to listen on.
    #[arg(long, value_name = "ADDRESS")]
    listen: String,
    /// The terms of the computation.
    #[arg(long, value_name = "FILE")]
    terms: PathBuf,
    #[command(flatten)]
    enclave: EnclaveOptions,
}

/// Waits for the handshakes.
fn attest(server: &mut Server, parties: usize, report: &mut Report) -> Result<()> {
    spanning(&mut report.one_time_ns, || server.serve_until(|progress| progress.channels >= parties))
}

/// Does `work` after `go`, and reports.
fn host(
    mut server: Server,
    mut report: Report,
    work: impl FnOnce(&mut Server, &mut Report) -> Result<()>,
) -> Result<()> {
    let before = server.progress().traffic;
    server.enclave().mark_ready();
    let go = runner_protocol::ready()?;
    go.wait()?;
    report.total_ns = Some(timed(|| work(&mut server, &mut report))?.1);
    count_traffic(&mut report, before, server.progress().traffic);
    server.enclave().describe(&mut report);
    go.report(&report)
}

#[derive(clap::Args)]
pub struct DataOwner {
    #[command(flatten)]
    party: Party,
}

impl Role for DataOwner {
    type Prepared = Participant;

    fn prepare(&self, report: &mut Report) -> Result<Participant> {
        // In both techniques, it waits for work on the function alone.
        report.mixes_setup = true;
        wipe_freed_memory();
        self.party.read(false)
    }

    fn run(&self, participant: Participant, mut report: Report) -> Result<()> {
        let mut channel = self.party.connect(&participant, &mut report)?;
        let (before, go) = (channel.traffic(), runner_protocol::ready()?);
        let (input, bits) = (Bits::of(go.input()), participant.terms.input_bits(participant.party));
        ensure!(input.len() == bits, "this data owner must give {bits} input bits, but gave {}", input.len());
        go.wait()?;
        let (output, span) = timed(|| data_owner::compute(&mut channel, &participant.terms, &input))?;
        (report.output, report.total_ns) = (Some(output.iter().collect()), Some(span));
        count_traffic(&mut report, before, channel.traffic());
        go.report(&report)
    }
}

#[derive(clap::Args)]
pub struct DirectHost {
    #[command(flatten)]
    host: Host,
    /// The function owner's private key.
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// The function.
    #[arg(long, value_name = "FILE")]
    circuit: PathBuf,
}

impl Role for DirectHost {
    type Prepared = (Terms, Circuit, Server);

    fn prepare(&self, report: &mut Report) -> Result<Self::Prepared> {
        let (terms, keys) = (terms_file::read(&self.host.terms)?, key_file::read_private(&self.key)?);
        let circuit = spanning(&mut report.load_ns, || Ok(formats::read_file(&self.circuit)?))?;
        lowering::require_fit(&circuit, &terms)?;
        let enclave = direct::start(&self.host.enclave, &terms, &keys)?;
        Ok((terms, circuit, Server::bind(&self.host.listen, enclave)?))
    }

    fn run(&self, (terms, circuit, mut server): Self::Prepared, mut report: Report) -> Result<()> {
        attest(&mut server, terms.data_owners.len(), &mut report)?;
        host(server, report, |server, report| {
            let before = server.enclave().time_inside();
            direct::load(server, &circuit)?;
            let loading = server.enclave().time_inside() - before;
            report.metrics.insert("function_ms", milliseconds(loading).into());
            direct::serve(server)
        })
    }
}

#[derive(clap::Args)]
pub struct GarblingHost {
    #[command(flatten)]
    host: Host,
}

impl Role for GarblingHost {
    type Prepared = (Terms, Server);

    fn prepare(&self, _: &mut Report) -> Result<Self::Prepared> {
        let terms = terms_file::read(&self.host.terms)?;
        let enclave = garbling_host::start(&self.host.enclave, &terms)?;
        Ok((terms, Server::bind(&self.host.listen, enclave)?))
    }

    fn run(&self, (terms, mut server): Self::Prepared, mut report: Report) -> Result<()> {
        attest(&mut server, terms.data_owners.len() + 1, &mut report)?;
        report.settings.insert("garbled_gates", terms.gates.into());
        host(server, report, |server, report| {
            report.metrics.insert("garbling_ms", milliseconds(garbling_host::serve(server)?).into());
            Ok(())
        })
    }
}

#[derive(clap::Args)]
pub struct FunctionOwner {
    #[command(flatten)]
    party: Party,
    /// The function.
    #[arg(long, value_name = "FILE")]
    circuit: PathBuf,
}

impl Role for FunctionOwner {
    type Prepared = (Participant, Vec<u8>);

    fn prepare(&self, report: &mut Report) -> Result<Self::Prepared> {
        let participant = self.party.read(true)?;
        ensure!(participant.terms.technique == Technique::Garble, "the terms are for the other technique");
        let (function, span) =
            timed(|| lowering::lower(&formats::read_file(&self.circuit)?, &participant.terms))?;
        report.load_ns = Some(span);
        Ok((participant, function))
    }

    fn run(&self, (participant, function): Self::Prepared, mut report: Report) -> Result<()> {
        let mut channel = self.party.connect(&participant, &mut report)?;
        let (before, go) = (channel.traffic(), runner_protocol::ready()?);
        go.wait()?;
        let evaluating = spanning(&mut report.total_ns, || {
            function_owner::submit(&mut channel, &participant.terms, &function)?;
            let (labels, evaluating) = function_owner::evaluate(&mut channel, &participant.terms, &function)?;
            function_owner::finish(&mut channel, &labels).map(|()| evaluating)
        })?;
        report.metrics.insert("garbled_evaluation_ms", milliseconds(evaluating).into());
        count_traffic(&mut report, before, channel.traffic());
        go.report(&report)
    }
}
