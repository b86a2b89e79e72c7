//! A party's connections for one trial.

use std::net::{SocketAddr, TcpListener, TcpStream};

use anyhow::{Context, Result};
use bench2pc_hybrid::{garbled::Yao, odd::Odd, protocol, workloads};
use circuit_form::Party;
use hybrid_enclave::{Enclave, Form, Task, Terms};
use study_host::{EnclaveOptions, Hosted, NativePlatform, Policy, Server, Traffic, listen, total};

pub enum Connections {
    Garbled(Party, Yao),
    Partitioned { terms: Terms, odd: Odd, even: Option<Yao> },
}

/// Starts an enclave whose heap is large enough for the terms.
pub fn start_enclave(options: &EnclaveOptions, terms: Terms) -> Result<Hosted> {
    let task = terms.task();
    // A byte for each bit: inputs and outputs are copied several times at the boundary, and a pad doubles the database.
    let copies = task.input_bits().iter().sum::<usize>() + task.output_bits();
    let state = match (task, terms.form()) {
        (Task::Database(sizes), Form::Oram) => 140 * sizes.entries().next_power_of_two(),
        (Task::Dijkstra(graph), _) => 100 * graph.all_nodes(),
        _ => 0,
    };
    options.start::<Enclave<NativePlatform>>("hybrid", ((1 << 20) + copies + state) as u64)
}

fn connect(address: SocketAddr) -> Result<Yao> {
    let stream = TcpStream::connect(address).with_context(|| format!("no connection at {address}"))?;
    Yao::connect(stream, Party::One)
}

/// Where the even rounds are garbled, if there are any.
fn even_address(address: SocketAddr, terms: Terms) -> Result<Option<SocketAddr>> {
    let next =
        || Ok(SocketAddr::new(address.ip(), address.port().checked_add(1).context("there is no next port")?));
    (terms.form() == Form::Hybrid).then(next).transpose()
}

impl Connections {
    /// Does Alice's one-time work.
    pub fn alice(address: SocketAddr, enclave: Option<(Terms, Hosted)>) -> Result<Self> {
        let accept = |listener: TcpListener| Yao::connect(listener.accept()?.0, Party::Zero);
        let Some((terms, enclave)) = enclave else {
            return Ok(Self::Garbled(Party::Zero, accept(listen(address)?)?));
        };
        // Bob starts when the first port is open, so that comes last.
        let listener = even_address(address, terms)?.map(listen).transpose()?;
        let odd = Odd::host(Server::bind(&address.to_string(), enclave)?, &terms.encode())?;
        Ok(Self::Partitioned { terms, odd, even: listener.map(accept).transpose()? })
    }

    /// Does Bob's.
    pub fn bob(address: SocketAddr, terms: Option<Terms>, policy: &Policy) -> Result<Self> {
        let Some(terms) = terms else { return Ok(Self::Garbled(Party::One, connect(address)?)) };
        let odd = Odd::attest(&address.to_string(), policy, &terms.encode())?;
        Ok(Self::Partitioned { terms, odd, even: even_address(address, terms)?.map(connect).transpose()? })
    }

    /// Returns the output if this party is owed it.
    pub fn evaluate(&mut self, task: Task, input: &[u8]) -> Result<Option<Vec<u8>>> {
        match self {
            Self::Garbled(party, yao) => {
                let output = yao.evaluate(&*workloads::circuit(task), task.receivers(), input)?;
                Ok(task.receivers().include(*party).then_some(output))
            }
            Self::Partitioned { terms, odd, even } => {
                protocol::run(&*workloads::partition(*terms), odd, even.as_mut(), input)
            }
        }
    }

    pub fn enclave(&mut self) -> Option<&mut Hosted> {
        match self {
            Self::Partitioned { odd: Odd::Alice(server), .. } => Some(server.enclave()),
            _ => None,
        }
    }

    pub fn and_gates(&self) -> Option<u64> {
        match self {
            Self::Garbled(_, yao) => Some(yao.and_gates()),
            Self::Partitioned { even, .. } => even.as_ref().map(Yao::and_gates),
        }
    }

    /// The bytes so far, on all connections.
    pub fn traffic(&mut self) -> Traffic {
        match self {
            Self::Garbled(_, yao) => yao.traffic(),
            Self::Partitioned { odd, even, .. } => {
                total([odd.traffic(), even.as_mut().map(Yao::traffic).unwrap_or_default()])
            }
        }
    }
}
