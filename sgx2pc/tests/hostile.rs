//! A host that tampers with what it carries. Each test ends with the same two checks: the host has seen no input or
//! output, and the pair can still use the enclave. `protocol.rs` has the parties that deviate.

mod support;

use circuit_form::{FIRST_INPUT, Gate, Party, bits::Bits};
use circuitgen::Circuit;
use enclave_platform::KeyPair;
use sgx2pc_core::{
    boundary::{ConnectionId, Request},
    messages::{Ending, Refusal, Terms},
};
use support::{
    keys,
    rig::{ALICE, BOB, Outcome, Rig, THIRD, output},
};

const SECRETS: [&[u8; 8]; 3] = [
    b"ALICE'S.",
    b"bobs~bit",
    &(u64::from_le_bytes(*b"ALICE'S.") ^ u64::from_le_bytes(*b"bobs~bit")).to_le_bytes(),
];
const MALFORMED: Option<Outcome> = Some(Err(Refusal::Malformed));

fn text(secret: usize) -> String {
    Bits::from_packed(SECRETS[secret], 64).unwrap().to_text()
}

/// 64 gates, each on a bit of either party.
fn bitwise(gate: fn(u32, u32) -> Gate) -> Circuit {
    let gates = (FIRST_INPUT..FIRST_INPUT + 64).map(|wire| gate(wire, wire + 64));
    Circuit::new(vec![64, 64], gates.collect(), (FIRST_INPUT + 128..FIRST_INPUT + 192).collect()).unwrap()
}

fn rig() -> Rig {
    let mut rig = Rig::new();
    rig.enclave.load(&bitwise(Gate::Xor)).unwrap();
    rig
}

fn terms(rig: &Rig, id: &str) -> Terms {
    Terms { circuit: bitwise(Gate::Xor).hash(), ..rig.terms(id) }
}

/// Alice's or Bob's honest submission, which the host now holds.
fn sealed(rig: &mut Rig, id: ConnectionId, terms: &Terms) -> Vec<u8> {
    rig.seal(id, Party::BOTH[id as usize], terms, &text(id as usize).repeat(terms.batch as usize))
}

fn deliver(rig: &mut Rig, id: ConnectionId, terms: &Terms) {
    let stream = sealed(rig, id, terms);
    rig.request(Request::Receive(id, &stream));
}

/// Bob waits, and not even the host's asking has given him an output.
#[track_caller]
fn assert_bob_times_out(rig: &mut Rig) {
    [Request::Evaluate(ALICE), Request::Evaluate(BOB), Request::Expire(BOB)]
        .into_iter()
        .for_each(|each| rig.request(each));
    assert_eq!(rig.outcome(BOB), Some(Err(Refusal::TimedOut)));
}

#[track_caller]
fn finish(mut rig: Rig) {
    [ALICE, BOB].into_iter().for_each(|id| rig.reconnect(id));
    let terms = terms(&rig, "afterwards");
    assert_eq!(rig.compute([&terms; 2], [&text(0), &text(1)]), [output(&text(2)), output(&text(2))]);
    let mut windows = rig.seen.iter().flat_map(|bytes| bytes.windows(8));
    assert!(!windows.any(|window| SECRETS.iter().any(|secret| window == *secret)));
}

#[test]
fn a_different_circuit_does_not_pass_for_the_agreed_one() {
    let mut rig = Rig::new();
    rig.enclave.load(&bitwise(Gate::And)).unwrap();
    let terms = terms(&rig, "a");
    let refused = Err(Refusal::UnknownCircuit);
    assert_eq!(rig.compute([&terms; 2], [&text(0), &text(1)]), [refused.clone(), refused]);
    rig.enclave.load(&bitwise(Gate::Xor)).unwrap();
    finish(rig);
}

#[test]
fn circuits_that_are_loaded_between_the_steps_replace_nothing() {
    let mut rig = Rig { evaluates: false, ..rig() };
    let terms = terms(&rig, "a");
    deliver(&mut rig, ALICE, &terms);
    rig.enclave.load(&bitwise(Gate::And)).unwrap();
    deliver(&mut rig, BOB, &terms);
    rig.enclave.load(&bitwise(Gate::Or)).unwrap();
    rig.request(Request::CircuitChunk(b"B2PC\x01\x00\x40\x40\x02\x40\x40\x01"));
    rig.request(Request::Evaluate(BOB));
    assert_eq!([ALICE, BOB].map(|id| rig.outcome(id)), [Some(output(&text(2))), Some(output(&text(2)))]);
    finish(Rig { evaluates: true, ..rig });
}

#[test]
fn a_submission_that_is_altered_or_cut_short_at_any_byte() {
    let mut rig = rig();
    let length = sealed(&mut rig, ALICE, &terms(&self::rig(), "")).len();
    for (place, cut) in (0..length).flat_map(|place| [(place, false), (place, true)]) {
        rig.reconnect(ALICE);
        let terms = terms(&rig, &format!("{place} {cut}"));
        deliver(&mut rig, BOB, &terms);
        let mut stream = sealed(&mut rig, ALICE, &terms);
        stream[place] ^= 1 << (place % 8);
        stream.truncate(if cut { place } else { length });
        rig.request(Request::Receive(ALICE, &stream));
        // The enclave waits for the rest of a record that is cut short, or whose length has grown.
        let waits = usize::from(
            stream.len() < 2 || 2 + usize::from(u16::from_be_bytes([stream[0], stream[1]])) > stream.len(),
        );
        assert_eq!(rig.outcome(ALICE), [MALFORMED, None][waits], "at {place}");
        assert_bob_times_out(&mut rig);
    }
    finish(rig);
}

#[test]
fn records_that_are_reordered_repeated_or_dropped() {
    let mut rig = rig();
    for (id, order) in [("a", [1, 0, 2]), ("b", [0, 2, 1]), ("c", [0, 0, 1]), ("d", [0, 2, 2])] {
        rig.reconnect(ALICE);
        let terms = Terms { batch: 20_000, ..terms(&rig, id) };
        rig.submit(BOB, Party::One, &terms, &text(1).repeat(20_000));
        let stream = sealed(&mut rig, ALICE, &terms);
        let records: Vec<&[u8]> = stream.chunks(2 + usize::from(u16::MAX)).collect();
        order.into_iter().for_each(|index| rig.request(Request::Receive(ALICE, records[index])));
        assert_eq!(rig.outcome(ALICE), MALFORMED);
        assert_bob_times_out(&mut rig);
    }
    finish(rig);
}

/// With it, Bob could evaluate Alice's input against a second one of his own.
#[test]
fn a_submission_cannot_be_replayed_nor_can_its_whole_connection() {
    let (mut rig, start) = (rig(), [4, ALICE as u8]);
    rig.seen.clear();
    rig.reconnect(ALICE);
    let terms = terms(&rig, "a");
    assert_eq!(rig.compute([&terms; 2], [&text(0), &text(1)]), [output(&text(2)), output(&text(2))]);
    // The two handshake messages and the submission, as requests.
    let recorded: Vec<_> = rig.seen.iter().filter(|request| request.starts_with(&start)).cloned().collect();
    assert_eq!(recorded.len(), 3);
    let replay = |rig: &mut Rig, requests: &[Vec<u8>]| {
        requests.iter().for_each(|request| rig.request(postcard::from_bytes(request).unwrap()));
    };

    rig.submit(BOB, Party::One, &terms, &"0".repeat(64));
    assert_eq!(rig.outcome(BOB), Some(Err(Refusal::IdSpent(Ending::Evaluated))));
    replay(&mut rig, &recorded[2..]);
    assert_eq!(rig.outcome(ALICE), MALFORMED);

    // A second enclave has not seen the id.
    let mut second = self::rig();
    second.request(Request::Close(BOB));
    second.connect(BOB, &KeyPair::from_private(rig.keys[1].private()));
    second.submit(BOB, Party::One, &terms, &"0".repeat(64));
    for rig in [&mut rig, &mut second] {
        [Request::Close(ALICE), Request::Open(ALICE)].into_iter().for_each(|request| rig.request(request));
        replay(rig, &recorded[..2]);
        assert_eq!(rig.seen.last().unwrap(), b"Closed(0)");
        replay(rig, &recorded[2..]);
    }
    assert_bob_times_out(&mut second);
    [rig, second].into_iter().for_each(finish);
}

#[test]
fn a_submission_cannot_be_moved_to_another_channel_or_computation() {
    let mut rig = rig();
    let [first, second] = ["a", "b"].map(|id| terms(&rig, id));
    rig.connect(THIRD, &KeyPair::from_private(rig.keys[0].private()));
    let stream = sealed(&mut rig, ALICE, &first);
    rig.request(Request::Receive(THIRD, &stream));
    assert_eq!(rig.outcome(THIRD), MALFORMED);

    deliver(&mut rig, BOB, &second);
    rig.request(Request::Receive(ALICE, &stream));
    assert_bob_times_out(&mut rig);
    assert_eq!(rig.outcome(ALICE), None);
    finish(rig);
}

#[test]
fn a_peer_with_the_wrong_key_is_refused() {
    let (mut rig, impostor) = (rig(), keys());
    let terms = terms(&rig, "a");
    deliver(&mut rig, BOB, &terms);
    rig.request(Request::Close(ALICE));
    rig.connect(ALICE, &impostor);
    deliver(&mut rig, ALICE, &terms);
    assert_eq!(rig.outcome(ALICE), Some(Err(Refusal::WrongKey)));
    deliver(&mut rig, ALICE, &Terms { keys: [impostor.public(), terms.keys[1]], ..terms });
    assert_bob_times_out(&mut rig);
    finish(rig);
}

#[test]
fn a_party_cannot_change_its_input_once_it_has_submitted() {
    let mut rig = Rig { evaluates: false, ..rig() };
    let terms = terms(&rig, "a");
    [ALICE, BOB].into_iter().for_each(|id| deliver(&mut rig, id, &terms));
    rig.connect(THIRD, &KeyPair::from_private(rig.keys[1].private()));
    rig.submit(THIRD, Party::One, &terms, &"0".repeat(64));
    [BOB, THIRD, BOB].into_iter().for_each(|id| rig.request(Request::Evaluate(id)));
    let outcomes = [output(&text(2)), output(&text(2)), Err(Refusal::IdSpent(Ending::Open))];
    assert_eq!([ALICE, BOB, THIRD].map(|id| rig.outcome(id).unwrap()), outcomes);
    finish(Rig { evaluates: true, ..rig });
}

#[test]
fn the_sizes_that_a_host_sees_do_not_depend_on_the_inputs() {
    let sizes = |inputs: [&str; 2]| {
        let mut rig = rig();
        rig.seen.clear();
        let terms = terms(&rig, "a");
        assert!(rig.compute([&terms; 2], inputs).iter().all(Result::is_ok));
        rig.seen.iter().map(Vec::len).collect::<Vec<_>>()
    };
    let (zeros, ones) = ("0".repeat(64), "1".repeat(64));
    for inputs in [[&*zeros, &ones], [&ones, &ones], [&text(0), &text(1)]] {
        assert_eq!(sizes(inputs), sizes([&zeros; 2]));
    }
}
