//! Seeded circuits, and the parties of a computation.

use std::{
    env,
    thread::{self, JoinHandle},
};

use anyhow::Result;
use bench2pc_pfe::{data_owner, direct, garbling_host, lowering};
use circuit_form::{FIRST_INPUT, Gate, bits::Bits};
use circuitgen::Circuit;
use enclave_platform::KeyPair;
use pfe_protocol::{DataOwner, Technique, Terms};
use rand_chacha::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng},
};
use study_host::{Channel, EnclaveOptions, Mode, Policy, Progress, Server};

/// Has every type of gate, on any wires: constants too, and one wire twice. Its outputs begin with both constants and
/// an input, and most others are of the last gates.
pub fn circuit(seed: u64, inputs: u32, gates: u32, outputs: u32) -> Circuit {
    let (mut random, first) = (ChaCha8Rng::seed_from_u64(seed), FIRST_INPUT + inputs);
    let gate = |own: u32| {
        let [a, b, c] = [(); 3].map(|()| random.next_u32() % own);
        let all = [Gate::Xor(a, b), Gate::And(a, b), Gate::Or(a, b), Gate::Inv(a), Gate::Mux(a, b, c)];
        [&all[..], &[Gate::Xor(own - 1, a), Gate::And(a, a)]].concat()[random.next_u32() as usize % 7]
    };
    let wires = (0..3).chain((0..first + gates).rev().cycle()).take(outputs as usize);
    Circuit::new(vec![inputs], (first..first + gates).map(gate).collect(), wires.collect()).unwrap()
}

pub fn bits(seed: u64, count: usize) -> Bits {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    Bits::from_fn(count, |_| random.next_u32() & 1 == 1)
}

pub fn keys(party: usize) -> KeyPair {
    KeyPair::from_private(&[party as u8 + 1; 32])
}

pub fn terms(technique: Technique, circuit: &Circuit, shares: &[u32]) -> Terms {
    let data_owner = |(&input_bits, party)| DataOwner { key: keys(party).public(), input_bits };
    Terms {
        id: "test".into(),
        technique,
        gates: lowering::gates(circuit),
        outputs: circuit.shape().outputs,
        function_owner: keys(0).public(),
        data_owners: shares.iter().zip(1..).map(data_owner).collect(),
    }
}

pub fn input(terms: &Terms, party: usize) -> Bits {
    bits(party as u64, terms.input_bits(party))
}

pub fn expected(terms: &Terms, circuit: &Circuit) -> Bits {
    let inputs: Vec<_> = (1..=terms.data_owners.len()).map(|party| input(terms, party)).collect();
    circuit.evaluate(&[Bits::concat(&inputs)]).unwrap()
}

pub fn options() -> EnclaveOptions {
    let [images, memcheck] =
        ["PFE_TEST_IMAGES", "PFE_TEST_MEMCHECK"].map(|name| env::var_os(name).map(Into::into));
    EnclaveOptions { enclave: if images.is_some() { Mode::SgxSim } else { Mode::Native }, images, memcheck }
}

/// A host in a thread of its own.
pub struct Host {
    address: String,
    terms: Terms,
    thread: JoinHandle<Result<Progress>>,
}

impl Host {
    /// Only technique 1's host looks at the circuit.
    pub fn start(terms: &Terms, circuit: &Circuit) -> Self {
        let (technique, circuit) = (terms.technique, circuit.clone());
        Self::with(terms, move |server| match technique {
            Technique::Direct => direct::load(server, &circuit).and_then(|()| direct::serve(server)),
            Technique::Garble => garbling_host::serve(server).map(drop),
        })
    }

    pub fn with(terms: &Terms, work: impl FnOnce(&mut Server) -> Result<()> + Send + 'static) -> Self {
        let enclave = match terms.technique {
            Technique::Direct => direct::start(&options(), terms, &keys(0)),
            Technique::Garble => garbling_host::start(&options(), terms),
        };
        let mut server = Server::bind("127.0.0.1:0", enclave.unwrap()).unwrap();
        let address = server.address().unwrap().to_string();
        let thread = thread::spawn(move || {
            work(&mut server)?;
            // Under the check, this figure is of secret bytes. With none, it would have passed for nothing.
            assert!(options().memcheck.is_none() || server.enclave().usage().peak_heap_bytes > Some(0));
            Ok(server.progress().clone())
        });
        Self { address, terms: terms.clone(), thread }
    }

    pub fn connect(&self, party: usize) -> Channel {
        data_owner::connect(&self.address, &self.terms, &keys(party), &Policy::insecure()).unwrap()
    }

    /// The data owners' channels, once they have submitted. The last one goes first.
    pub fn data_owners(&self) -> Vec<Channel> {
        let parties = || (1..=self.terms.data_owners.len()).rev();
        let mut channels: Vec<_> = parties().map(|party| self.connect(party)).collect();
        for (channel, party) in channels.iter_mut().zip(parties()) {
            data_owner::submit(channel, &self.terms, &input(&self.terms, party)).unwrap();
        }
        channels
    }

    pub fn end(self) -> Result<Progress> {
        self.thread.join().unwrap()
    }
}

#[track_caller]
pub fn assert_refused<T>(outcome: Result<T>, reason: &str) {
    let error = format!("{:#}", outcome.err().expect("it was not refused"));
    assert!(error.contains(reason), "{error}");
}
