//! What the protocol's tests share.
#![allow(dead_code, reason = "each test program uses a part")]

pub mod circuits;
pub mod rig;

use circuit_form::{CircuitHash, Gate, Owners, Receivers};
use circuitgen::Circuit;
use enclave_platform::KeyPair;
use sgx2pc::{boundary::Mode, enclave::Enclave, os_random, party::computation_id};
use sgx2pc_core::messages::Terms;

/// Native, or in Intel's simulator if SGX2PC_TEST_IMAGES names the folder that `bench2pc enclave sgx-sim` builds.
pub fn enclave() -> Enclave {
    match std::env::var_os("SGX2PC_TEST_IMAGES") {
        Some(images) => Enclave::sgx(Mode::SgxSim, images.as_ref(), 64 << 20).unwrap(),
        None => Enclave::native().unwrap(),
    }
}

pub fn keys() -> KeyPair {
    KeyPair::generate(os_random).unwrap()
}

/// One bit from each party. The outputs are their AND and their XOR.
pub fn half_adder() -> Circuit {
    Circuit::new(vec![1, 1], vec![Gate::And(2, 3), Gate::Xor(2, 3)], vec![4, 5]).unwrap()
}

pub fn terms(circuit: CircuitHash, keys: [&KeyPair; 2], id: &str) -> Terms {
    Terms {
        circuit,
        owners: Owners::default(),
        receivers: Receivers::Both,
        batch: 1,
        keys: keys.map(KeyPair::public),
        id: computation_id(id),
    }
}
