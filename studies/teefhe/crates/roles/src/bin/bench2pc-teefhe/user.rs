//! The user's role.

use std::{net::SocketAddr, path::PathBuf};

use anyhow::Result;
use bench2pc_teefhe::{bridge::Scheme, user::User};
use circuit_form::bits::Bits;
use runner_protocol::{spanning, timed};
use study_host::{
    Failure::{self, BadInput, Computation},
    Socket, Trust, count_traffic, key_file,
};

use crate::{Terms, worker_addresses};

#[derive(clap::Args)]
pub struct Options {
    /// Where the compute nodes listen.
    #[arg(long)]
    compute: SocketAddr,
    /// Where the refresh service listens, if there is one.
    #[arg(long, requires = "key")]
    service: Option<SocketAddr>,
    /// The service's enclaves. Each is attested, and given the BFV key.
    #[arg(long, default_value = "1", value_parser = 1..=4)]
    workers: i64,
    /// The private key by which the enclaves know the user, from `sgx2pc keygen`.
    #[arg(long, value_name = "FILE", requires = "service")]
    key: Option<PathBuf>,
    #[command(flatten)]
    trust: Trust,
}

pub fn run(terms: &Terms, options: &Options) -> Result<(), Failure> {
    let policy = options.trust.policy().map_err(BadInput)?;
    let identity = options.key.as_deref().map(key_file::read_private).transpose().map_err(BadInput)?;
    let workers = options.service.map(|service| worker_addresses(service, options.workers as u16));
    let workers = workers.transpose().map_err(BadInput)?;

    let mut report = terms.report();
    let scheme = spanning(&mut report.load_ns, || Scheme::new(terms.plan.parameters.clone()));
    let scheme = scheme.map_err(Computation)?;
    let (mut user, mut nodes) = spanning(&mut report.one_time_ns, || {
        let ((user, keys), [start, end]) = timed(|| {
            let mut user = User::new(&scheme, rand::rng());
            user.evaluation_keys(&terms.plan.needs).map(|keys| (user, keys))
        })?;
        report.metrics.insert("keygen_ms", ((end - start) as f64 / 1e6).into());
        if let Some((workers, identity)) = workers.zip(identity) {
            workers.into_iter().try_for_each(|worker| user.provision(worker, &identity, &policy))?;
        }
        let mut nodes = Socket::connect(options.compute)?;
        keys.into_iter().try_for_each(|key| nodes.send(&key))?;
        Ok((user, nodes))
    })
    .map_err(Computation)?;

    let (before, go) = (nodes.traffic(), runner_protocol::ready().map_err(Computation)?);
    let input = Bits::of(go.input());
    terms.workload.check_input(&input).map_err(BadInput)?;
    go.wait().map_err(Computation)?;
    let output = spanning(&mut report.total_ns, || {
        let results = user.outsource(terms.workload, &terms.workload.encode(&input), &mut nodes)?;
        Ok(terms.workload.decode(&results, terms.plan.parameters.plaintext))
    })
    .map_err(Computation)?;

    report.output = Some(output.iter().collect());
    count_traffic(&mut report, before, nodes.traffic());
    user.stopwatch.describe(&mut report);
    go.report(&report).map_err(Computation)
}
