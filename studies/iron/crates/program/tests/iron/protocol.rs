//! What the three enclaves compute, refuse and keep. The Python tests also run these on the signed images.

use bench2pc_iron::{
    encryptor,
    images::{Decryption, Function, KeyManager},
    node::DecryptionEnclave,
};
use circuitgen::{Bits, Circuit, Gate};
use iron_function::command::{CIRCUIT_CHUNK, DECRYPT};
use iron_scheme::{FunctionIdentity, Parameters, encryption, handover::WrappedKey};

use crate::rig::*;

const BAD_KEY: &str = "the function key is forged, or is for another circuit or enclave";
const BAD_CIPHERTEXT: &str = "a ciphertext was altered, or is for another system or width";
const BAD_SEAL: &str = "the sealed keys were altered, or another enclave sealed them";
const BAD_REPORT: &str = "the report is forged, or was made for another enclave";
const OTHER_REQUEST: &str = "the report is for another request, or for other parameters";
const FOREIGN: &str = "the report is not the decryption enclave's";
const OUT_OF_TURN: &str = "out of turn";
const TRUTH_TABLE: [&str; 8] = ["0", "0", "0", "1", "1", "0", "1", "1"];

#[test]
fn two_functions_get_their_own_outputs_from_the_same_ciphertexts() {
    let mut system = System::new();
    let tuples = system.encrypt(&TRUTH_TABLE);
    assert_eq!(system.authorised(&one_gate(Gate::And)).decrypt(4, &tuples).unwrap(), "0001");
    assert_eq!(system.authorised(&one_gate(Gate::Xor)).decrypt(4, &tuples).unwrap(), "0110");
}

#[test]
fn groups_of_any_width_reach_their_wires_over_several_commands() {
    let (groups, count) = ([3, 0, 130, 64, 1], 259);
    let copy = Circuit::new(groups.to_vec(), Vec::new(), (2..200).collect()).unwrap();
    let sizes = (0..count).flat_map(|_| groups).filter(|&size| size > 0).zip(1u64..);
    let messages: Vec<_> = sizes
        .map(|(size, seed)| {
            Bits::from_fn(size as usize, |bit| {
                seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (bit % 61) & 1 == 1
            })
        })
        .collect();
    let mut system = System::new();
    let tuples = encryptor::encrypt(&system.parameters, messages.clone()).unwrap();
    assert_eq!(system.authorised(&copy).decrypt(count, &tuples).unwrap(), Bits::concat(&messages).to_text());
}

#[test]
fn spare_bits_do_not_reach_the_next_input() {
    let (mut system, mut tuple) = (System::new(), Vec::new());
    let parameters = system.parameters;
    encryption::encrypt(&parameters.encryption_key, &parameters.context(), &[9; 32], &[0xff], 1, &mut tuple);
    tuple.extend(system.encrypt(&["0"]));
    assert_eq!(system.authorised(&one_gate(Gate::Xor)).decrypt(1, &tuple).unwrap(), "1");
}

#[test]
fn a_key_for_one_function_is_refused_for_another() {
    let (mut system, and, xor) = (System::new(), one_gate(Gate::And), one_gate(Gate::Xor));
    let (function_key, mut enclave) = (system.issue(&and), function::<Function>(&xor));
    let mut request = enclave.ask(&system.parameters).unwrap();
    refused(system.node.release(&function_key, &request), BAD_KEY);
    // Nor can the host claim that the enclave has the other circuit.
    request[..32].copy_from_slice(&and.hash());
    refused(system.node.release(&function_key, &request), OTHER_REQUEST);
    refused(enclave.decrypt(1, &system.encrypt(&["1", "1"])), OUT_OF_TURN);
}

#[test]
fn an_enclave_that_has_the_key_takes_no_other_circuit() {
    let mut system = System::new();
    let mut enclave = system.authorised(&one_gate(Gate::And));
    refused(enclave.hosted.command(&[CIRCUIT_CHUNK, b'B']), OUT_OF_TURN);
    refused(enclave.decrypt(1, &system.encrypt(&["1", "1"])), OUT_OF_TURN);
}

#[test]
fn a_forged_function_key_is_refused() {
    let (mut system, circuit) = (System::new(), one_gate(Gate::And));
    let (genuine, mut enclave) = (system.issue(&circuit), function::<Function>(&circuit));
    let request = enclave.ask(&system.parameters).unwrap();
    let altered = [0, 31, 32, 63].map(|index| flipped(&genuine, index, 0).try_into().unwrap());
    for forged in [[0; 64], System::new().issue(&circuit)].iter().chain(&altered) {
        refused(system.node.release(forged, &request), BAD_KEY);
    }
    enclave.accept(&system.node.release(&genuine, &request).unwrap()).unwrap();
}

#[test]
fn an_altered_ciphertext_is_refused() {
    let mut system = System::new();
    let (mut enclave, tuples) = (system.authorised(&one_gate(Gate::And)), system.encrypt(&["1"; 4]));
    let last = tuples.len() - encryption::ciphertext_bytes(1);
    // X25519 ignores the highest bit of a point, and the circuit ignores the highest of the message's byte.
    for (index, bit) in (last..tuples.len()).flat_map(|index| [(index, 0), (index, 7)]) {
        refused(enclave.decrypt(2, &flipped(&tuples, index, bit)), BAD_CIPHERTEXT);
    }
    refused(enclave.decrypt(1, &System::new().encrypt(&["1", "1"])), BAD_CIPHERTEXT);
    refused(enclave.decrypt(1, &system.encrypt(&["1", "11"])), BAD_CIPHERTEXT);
    for (count, reason) in [(0u32, "from 1 to 256"), (u32::MAX, "from 1 to 256"), (3, "do not fit")] {
        refused(enclave.hosted.command(&[&[DECRYPT][..], &count.to_le_bytes(), &tuples].concat()), reason);
    }
    assert_eq!(enclave.decrypt(2, &tuples).unwrap(), "11");
}

#[test]
fn a_foreign_function_enclave_is_refused_even_with_the_right_circuit() {
    let (mut system, circuit) = (System::new(), one_gate(Gate::And));
    let function_key = system.issue(&circuit);
    let outcome =
        function::<ForeignFunction>(&circuit).attest(&system.parameters, &mut system.node, &function_key);
    refused(outcome, BAD_KEY);
}

#[test]
fn an_altered_or_misdirected_request_is_refused() {
    let (mut system, circuit) = (System::new(), one_gate(Gate::And));
    let function_key = system.issue(&circuit);
    let request = function::<Function>(&circuit).ask(&system.parameters).unwrap();
    for index in (0..request.len()).step_by(7) {
        let reason = if index < 64 { OTHER_REQUEST } else { BAD_REPORT };
        refused(system.node.release(&function_key, &flipped(&request, index, 0)), reason);
    }
    refused(system.node.release(&function_key, &request[..request.len() - 1]), BAD_REPORT);
    let elsewhere =
        Parameters { decryption_enclave: measurement::<ForeignDecryption>(), ..system.parameters };
    let request = function::<Function>(&circuit).ask(&elsewhere).unwrap();
    refused(system.node.release(&function_key, &request), BAD_REPORT);
}

#[test]
fn a_function_enclave_takes_only_the_decryption_enclaves_answer_to_its_own_request() {
    let (mut system, circuit) = (System::new(), one_gate(Gate::And));
    let (function_key, parameters) = (system.issue(&circuit), system.parameters);
    let mut answered = || {
        let mut enclave = function::<Function>(&circuit);
        let answer = system.node.release(&function_key, &enclave.ask(&parameters).unwrap()).unwrap();
        (enclave, answer)
    };
    let (mut enclave, earlier) = answered();
    refused(enclave.accept(&flipped(&earlier, 40, 0)), "the answer was altered");
    refused(answered().0.accept(&earlier), "is to another request");
    refused(answered().0.accept(&flipped(&earlier, earlier.len() - 1, 0)), BAD_REPORT);

    // A genuine report for the function enclave, from one that takes it for the key manager.
    let misled = Parameters { key_manager: measurement::<Function>(), ..parameters };
    let foreign = DecryptionEnclave(start::<ForeignDecryption>()).ask(&misled).unwrap();
    let (mut enclave, answer) = answered();
    refused(enclave.accept(&[&answer[..size_of::<WrappedKey>()], &foreign[32..]].concat()), FOREIGN);
}

#[test]
fn the_key_manager_provisions_only_its_decryption_enclave_with_its_own_parameters() {
    let System { mut manager, parameters, .. } = System::new();
    let mut provision = |enclave, parameters| {
        let request = DecryptionEnclave(enclave).ask(&parameters).unwrap();
        manager.asked_by(STRANGER, |client| client.provision(&request))
    };
    refused(provision(start::<ForeignDecryption>(), parameters), FOREIGN);
    let hosts = Parameters { verifying_key: System::new().parameters.verifying_key, ..parameters };
    refused(provision(start::<Decryption>(), hosts), OTHER_REQUEST);
    let hosts = Parameters { decryption_enclave: measurement::<ForeignDecryption>(), ..parameters };
    refused(provision(start::<ForeignDecryption>(), hosts), OTHER_REQUEST);
}

#[test]
fn a_decryption_enclave_takes_only_the_key_managers_answer_to_its_own_request() {
    let System { mut manager, parameters, .. } = System::new();
    let [(mut node, answer), (_, another)] = [(); 2].map(|()| {
        let mut node = DecryptionEnclave(start::<Decryption>());
        let request = node.ask(&parameters).unwrap();
        (node, manager.asked_by(STRANGER, |client| client.provision(&request)).unwrap())
    });
    for wrong in [another, flipped(&answer, 40, 0), flipped(&answer, 100, 0)] {
        refused(node.accept(&wrong), "the answer is not the key manager's");
    }
    refused(node.release(&[0; 64], &[0; 200]), OUT_OF_TURN);
    node.accept(&answer).unwrap();
}

#[test]
fn only_the_authority_gets_function_keys_and_nobody_changes_the_setup() {
    let function = FunctionIdentity { enclave: [1; 32], circuit: [2; 32] };
    let mut new = Manager::start::<KeyManager>();
    refused(new.asked_by(AUTHORITY, |client| client.issue(&function)), "no keys yet");

    let System { mut manager, parameters, .. } = System::new();
    assert_eq!(parameters.key_manager, measurement::<KeyManager>());
    refused(manager.asked_by(STRANGER, |client| client.issue(&function)), "only the authority");
    for (party, enclave) in [(STRANGER, parameters.decryption_enclave), (AUTHORITY, [3; 32])] {
        refused(manager.asked_by(party, |client| client.set_up(&enclave)), "the keys are for another");
    }
    let mut trusting = |party| manager.asked_by(STRANGER, |client| client.parameters(&keys(party).public()));
    assert_eq!(trusting(AUTHORITY).unwrap(), parameters);
    assert_eq!(trusting(STRANGER).unwrap_err().to_string(), "the key manager serves another authority");
}

#[test]
fn sealed_keys_survive_a_restart() {
    let (mut system, circuit) = (System::new(), one_gate(Gate::And));
    let (tuples, old_key) = (system.encrypt(&TRUTH_TABLE), system.issue(&circuit));
    system.manager = Manager::start::<KeyManager>();
    system.manager.restore(&system.sealed_by_manager).unwrap();
    system.node = DecryptionEnclave(start::<Decryption>());
    assert_eq!(system.node.restore(&system.sealed_by_node).unwrap(), system.parameters);

    assert_eq!(system.issue(&circuit), old_key);
    assert_eq!(system.authorised(&circuit).decrypt(4, &tuples).unwrap(), "0001");
    // A new node gets the same decryption key from the restarted key manager.
    system.node = DecryptionEnclave(start::<Decryption>());
    let request = system.node.ask(&system.parameters).unwrap();
    system
        .node
        .accept(&system.manager.asked_by(STRANGER, |client| client.provision(&request)).unwrap())
        .unwrap();
    assert_eq!(system.authorised(&one_gate(Gate::Or)).decrypt(4, &tuples).unwrap(), "0111");
}

#[test]
fn sealed_keys_open_only_unaltered_and_in_the_enclave_that_sealed_them() {
    let System { mut manager, sealed_by_manager: sealed, sealed_by_node, .. } = System::new();
    refused(Manager::start::<ForeignKeyManager>().restore(&sealed), BAD_SEAL);
    refused(DecryptionEnclave(start::<ForeignDecryption>()).restore(&sealed_by_node), BAD_SEAL);
    refused(manager.restore(&sealed), OUT_OF_TURN);

    let (mut new, end) = (Manager::start::<KeyManager>(), sealed.len());
    let altered = [0, 2, end - 100, end - 1].map(|index| flipped(&sealed, index, 1));
    for wrong in altered.iter().chain(&[sealed_by_node, sealed[..end - 1].to_vec(), Vec::new()]) {
        refused(new.restore(wrong), BAD_SEAL);
    }
    new.restore(&sealed).unwrap();
}
