//! A whole system, in `native` or in the mode that the environment names.

use std::{env, fmt::Debug, thread};

use anyhow::Result;
use bench2pc_iron::{
    client::Client,
    encryptor,
    images::{Decryption, Function, Image, KeyManager},
    mock::Mock,
    node::{DecryptionEnclave, FunctionEnclave, function_heap_bytes},
};
use circuitgen::{Circuit, Gate};
use enclave_platform::KeyPair;
use iron_scheme::{FunctionIdentity, Measurement, Parameters, Signature};
use study_host::{EnclaveOptions, Hosted, Mode, Policy, Server};

/// The three enclaves' code under other measurements. In the simulator they have another heap.
pub struct ForeignKeyManager;
pub struct ForeignDecryption;
pub struct ForeignFunction;

impl Image for ForeignKeyManager {
    const NAME: &'static str = "iron-key-manager-foreign";
    type Mocked = iron_key_manager::KeyManager<Mock<Self>>;
}

impl Image for ForeignDecryption {
    const NAME: &'static str = "iron-decryption-foreign";
    type Mocked = iron_decryption::Decryption<Mock<Self>>;
}

impl Image for ForeignFunction {
    const NAME: &'static str = "iron-function-foreign";
    type Mocked = iron_function::Function<Mock<Self>>;
}

pub const AUTHORITY: u8 = 1;
pub const STRANGER: u8 = 2;

pub fn keys(party: u8) -> KeyPair {
    KeyPair::from_private(&[party; 32])
}

fn options() -> EnclaveOptions {
    let [images, memcheck] =
        ["IRON_TEST_IMAGES", "IRON_TEST_MEMCHECK"].map(|name| env::var_os(name).map(Into::into));
    EnclaveOptions { enclave: if images.is_some() { Mode::SgxSim } else { Mode::Native }, images, memcheck }
}

pub fn start<I: Image>() -> Hosted {
    I::start(&options(), 0).unwrap()
}

pub fn measurement<I: Image>() -> Measurement {
    I::measurement(&options(), 0).unwrap()
}

pub fn function<I: Image>(circuit: &Circuit) -> FunctionEnclave {
    FunctionEnclave::load(I::start(&options(), function_heap_bytes(circuit)).unwrap(), circuit).unwrap()
}

/// `gate` on two groups of one bit.
pub fn one_gate(gate: fn(u32, u32) -> Gate) -> Circuit {
    Circuit::new(vec![1, 1], vec![gate(2, 3)], vec![4]).unwrap()
}

pub fn flipped(bytes: &[u8], index: usize, bit: usize) -> Vec<u8> {
    let mut altered = bytes.to_vec();
    altered[index] ^= 1 << bit;
    altered
}

#[track_caller]
pub fn refused<T: Debug>(outcome: Result<T>, reason: &str) {
    let said = outcome.unwrap_err().to_string();
    assert!(said.starts_with("the enclave refused") && said.contains(reason), "{said}");
}

/// A key manager behind a loopback port.
pub struct Manager(pub Server);

impl Manager {
    pub fn start<I: Image>() -> Self {
        Self(Server::bind("127.0.0.1:0", start::<I>()).unwrap())
    }

    pub fn restore(&mut self, sealed: &[u8]) -> Result<()> {
        self.0.command(&[&[iron_key_manager::command::RESTORE], sealed].concat())
    }

    /// Serves one party until it leaves.
    pub fn asked_by<T: Send>(
        &mut self,
        party: u8,
        ask: impl FnOnce(&mut Client) -> Result<T> + Send,
    ) -> Result<T> {
        let address = self.0.address()?.to_string();
        thread::scope(|scope| {
            let party =
                scope.spawn(|| ask(&mut Client::connect(&address, &keys(party), &Policy::insecure())?));
            loop {
                match self.0.serve_until(|_| false).unwrap_err().to_string() {
                    said if said == "all parties have left" => return party.join().unwrap(),
                    said if said.starts_with("the enclave refused") => {}
                    // The party would wait for ever, and the scope for the party.
                    said => {
                        eprintln!("{said}");
                        std::process::exit(1)
                    }
                }
            }
        })
    }
}

/// After setup, with one decryption enclave that has the key.
pub struct System {
    pub manager: Manager,
    pub parameters: Parameters,
    pub node: DecryptionEnclave,
    pub sealed_by_manager: Vec<u8>,
    pub sealed_by_node: Vec<u8>,
}

impl System {
    pub fn new() -> Self {
        let mut manager = Manager::start::<KeyManager>();
        let parameters =
            manager.asked_by(AUTHORITY, |client| client.set_up(&measurement::<Decryption>())).unwrap();
        let sealed_by_manager = manager.0.told().unwrap();
        let mut node = DecryptionEnclave(start::<Decryption>());
        let request = node.ask(&parameters).unwrap();
        let answer = manager.asked_by(STRANGER, |client| client.provision(&request)).unwrap();
        let sealed_by_node = node.accept(&answer).unwrap();
        Self { manager, parameters, node, sealed_by_manager, sealed_by_node }
    }

    pub fn issue(&mut self, circuit: &Circuit) -> Signature {
        let enclave = Function::measurement(&options(), function_heap_bytes(circuit)).unwrap();
        let function = FunctionIdentity { enclave, circuit: circuit.hash() };
        self.manager.asked_by(AUTHORITY, |client| client.issue(&function)).unwrap()
    }

    /// A function enclave that has the key.
    pub fn authorised(&mut self, circuit: &Circuit) -> FunctionEnclave {
        let (function_key, mut enclave) = (self.issue(circuit), function::<Function>(circuit));
        enclave.attest(&self.parameters, &mut self.node, &function_key).unwrap();
        enclave
    }

    pub fn encrypt(&self, messages: &[&str]) -> Vec<u8> {
        encryptor::encrypt(&self.parameters, messages.iter().map(|text| text.parse().unwrap())).unwrap()
    }
}
