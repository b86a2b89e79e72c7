//! The enclave's protocol, with the test as its host and no sockets.

mod support;

use circuit_form::{Owners, Party, Receivers, bits::Bits};
use circuitgen::generate;
use enclave_platform::KeyPair;
use sgx2pc_core::{
    boundary::{Event, Request, decode_events},
    messages::{Ending, Refusal, Term, Terms},
};
use support::{
    circuits::{instances, universal},
    half_adder, keys,
    rig::{ALICE, BOB, Rig, THIRD, output},
};

#[test]
fn one_channel_serves_many_circuits_owners_and_batches() {
    let mut rig = Rig::new();
    for seed in 0..200 {
        let circuit = generate::awkward(seed);
        let owners: Owners = ["0,1", "1,0", "0", "1", "0,1,0"][seed as usize % 5].parse().unwrap();
        let batch = [1, 3, 8, 9, 20, 1, 1][seed as usize % 7];
        let (inputs, expected) = instances(&circuit, &owners, batch, seed);
        let circuit = rig.enclave.load(&circuit).unwrap();
        let terms = Terms { circuit, owners, batch, ..rig.terms(&seed.to_string()) };
        let outcomes = rig.compute([&terms; 2], [&inputs[0], &inputs[1]]);
        assert_eq!(outcomes, [output(&expected), output(&expected)], "seed {seed}");
    }
}

#[test]
fn inputs_and_outputs_may_span_many_records() {
    let mut rig = Rig::new();
    let terms = Terms { batch: 600_000, ..rig.terms("large") };
    let [outcome, _] = rig.compute([&terms; 2], [&"01".repeat(300_000), &"1".repeat(600_000)]);
    assert!(outcome == output(&"0110".repeat(300_000)));
}

#[test]
fn too_much_work_is_refused() {
    let mut rig = Rig::new();
    let circuit = rig.enclave.load(&generate::sequential(generate::Kind::And, 40_000).unwrap()).unwrap();
    let (terms, input) = (Terms { circuit, batch: 1 << 20, ..rig.terms("a") }, "0".repeat(1 << 20));
    assert_eq!(rig.compute([&terms; 2], [&input; 2]), [Err(Refusal::TooLarge), Err(Refusal::TooLarge)]);
}

#[test]
fn unfinished_messages_cannot_take_all_memory() {
    let mut rig = Rig::new();
    // The first eight fill the limit to the byte, so the pair is served only if one of them has to go.
    for id in THIRD..THIRD + 9 {
        rig.connect(id, &keys());
        let mut stream = vec![];
        rig.sessions.get_mut(&id).unwrap().seal(&[&vec![0; 32 << 20]], &mut stream).unwrap();
        rig.request(Request::Receive(id, &stream[..2 + usize::from(u16::MAX)]));
    }
    assert!((THIRD..THIRD + 9).any(|id| rig.outcome(id) == Some(Err(Refusal::TooLarge))));
    rig.assert_still_serves();
}

#[test]
fn switches_and_universal_gates_on_every_programming_and_input() {
    let (mut rig, circuit) = (Rig::new(), universal());
    let (mut inputs, mut expected) = ([String::new(), String::new()], String::new());
    for case in 0..256 {
        let groups = [
            Bits::from_fn(6, |bit| case >> bit & 1 == 1),
            Bits::from_fn(2, |bit| case >> (6 + bit) & 1 == 1),
        ];
        inputs.iter_mut().zip(&groups).for_each(|(input, group)| *input += &group.to_text());
        expected += &circuit.evaluate(&groups).unwrap().to_text();
    }
    let (circuit, receivers) = (rig.enclave.load(&circuit).unwrap(), Receivers::Only(Party::One));
    let terms = Terms { circuit, receivers, batch: 256, ..rig.terms("a") };
    assert_eq!(rig.compute([&terms; 2], [&inputs[0], &inputs[1]]), [Ok(None), output(&expected)]);
}

#[test]
fn the_functions_owner_gets_no_output_even_if_its_peer_agrees() {
    let mut rig = Rig::new();
    let circuit = rig.enclave.load(&universal()).unwrap();
    for (id, receivers) in [("a", Receivers::Both), ("b", Receivers::Only(Party::Zero))] {
        let (terms, refused) =
            (Terms { circuit, receivers, ..rig.terms(id) }, Err(Refusal::OutputForFunctionOwner));
        assert_eq!(rig.compute([&terms; 2], ["000000", "00"]), [refused.clone(), refused]);
    }
    rig.assert_still_serves();
}

#[test]
fn only_receivers_get_the_output() {
    let mut rig = Rig::new();
    let terms = Terms { receivers: Receivers::Only(Party::One), ..rig.terms("one") };
    assert_eq!(rig.compute([&terms; 2], ["1", "0"]), [Ok(None), output("01")]);
}

#[test]
fn any_difference_in_the_terms_is_refused_to_both() {
    let mut rig = Rig::new();
    let other = rig.enclave.load(&generate::awkward(1)).unwrap();
    for (theirs, term) in [
        (Terms { circuit: other, ..rig.terms("a") }, Term::Circuit),
        (Terms { owners: "1,0".parse().unwrap(), ..rig.terms("b") }, Term::Owners),
        (Terms { receivers: Receivers::Only(Party::One), ..rig.terms("c") }, Term::Receivers),
        (Terms { batch: 2, ..rig.terms("d") }, Term::Batch),
    ] {
        let ours = Terms { id: theirs.id, ..rig.terms("") };
        let refused = Err(Refusal::Mismatch(term));
        assert_eq!(rig.compute([&ours, &theirs], ["1", "1"]), [refused.clone(), refused]);
    }
    rig.assert_still_serves();
}

#[test]
fn a_circuit_that_is_not_loaded_and_a_wrong_input_size_are_refused_to_both() {
    let mut rig = Rig::new();
    for (terms, input, refusal) in [
        (Terms { circuit: [7; 32], ..rig.terms("a") }, "1", Refusal::UnknownCircuit),
        (rig.terms("b"), "11", Refusal::InputSize { party: 1, expected: 1, got: 2 }),
    ] {
        assert_eq!(rig.compute([&terms; 2], ["1", input]), [Err(refusal), Err(refusal)]);
    }
    rig.assert_still_serves();
}

#[test]
fn two_parties_in_one_role_are_refused() {
    let mut rig = Rig::new();
    let ours = rig.terms("a");
    rig.submit(ALICE, Party::Zero, &ours, "1");
    rig.submit(BOB, Party::Zero, &Terms { keys: [ours.keys[1], ours.keys[0]], ..ours.clone() }, "1");
    assert_eq!(
        [ALICE, BOB].map(|id| rig.outcome(id).unwrap()),
        [Err(Refusal::SameRole), Err(Refusal::SameRole)]
    );
    rig.assert_still_serves();
}

#[test]
fn a_stranger_can_neither_take_a_role_nor_disturb_the_pair() {
    let (mut rig, stranger) = (Rig::new(), keys());
    rig.connect(THIRD, &stranger);
    let terms = rig.terms("a");
    rig.submit(ALICE, Party::Zero, &terms, "1");
    rig.submit(THIRD, Party::One, &terms, "0");
    assert_eq!(rig.outcome(THIRD), Some(Err(Refusal::WrongKey)));
    rig.submit(THIRD, Party::One, &Terms { keys: [terms.keys[0], stranger.public()], ..terms.clone() }, "0");
    rig.request(Request::Evaluate(THIRD));
    assert_eq!([ALICE, THIRD].map(|id| rig.outcome(id)), [None, None]);
    rig.submit(BOB, Party::One, &terms, "1");
    assert_eq!([ALICE, BOB, THIRD].map(|id| rig.outcome(id)), [Some(output("10")), Some(output("10")), None]);
}

#[test]
fn a_party_cannot_take_both_roles() {
    let mut rig = Rig::new();
    rig.connect(THIRD, &KeyPair::from_private(rig.keys[0].private()));
    let terms = rig.terms("a");
    rig.submit(ALICE, Party::Zero, &terms, "1");
    rig.submit(THIRD, Party::One, &Terms { keys: [terms.keys[1], terms.keys[0]], ..terms.clone() }, "1");
    assert_eq!([ALICE, THIRD].map(|id| rig.outcome(id)), [None, Some(Err(Refusal::IdSpent(Ending::Open)))]);
}

#[test]
fn an_input_and_an_id_serve_once() {
    let mut rig = Rig::new();
    let terms = rig.terms("a");
    assert_eq!(rig.compute([&terms; 2], ["1", "0"]), [output("01"), output("01")]);
    rig.request(Request::Evaluate(ALICE));
    rig.submit(BOB, Party::One, &terms, "1");
    assert_eq!(
        [ALICE, BOB].map(|id| rig.outcome(id)),
        [None, Some(Err(Refusal::IdSpent(Ending::Evaluated)))]
    );
}

#[test]
fn a_timeout_or_an_abort_reaches_the_peer_even_if_it_comes_later() {
    for (request, told, ending) in [
        (Request::Expire(ALICE), Some(Err(Refusal::TimedOut)), Ending::TimedOut),
        (Request::Close(ALICE), None, Ending::Aborted),
    ] {
        let mut rig = Rig::new();
        let terms = rig.terms("a");
        rig.submit(ALICE, Party::Zero, &terms, "1");
        rig.request(request);
        rig.submit(BOB, Party::One, &terms, "1");
        assert_eq!([ALICE, BOB].map(|id| rig.outcome(id)), [told, Some(Err(Refusal::IdSpent(ending)))]);
    }
}

#[test]
fn a_party_that_leaves_after_agreeing_aborts_the_computation() {
    let mut rig = Rig { evaluates: false, ..Rig::new() };
    let terms = rig.terms("a");
    rig.submit(ALICE, Party::Zero, &terms, "1");
    rig.submit(BOB, Party::One, &terms, "1");
    rig.request(Request::Close(ALICE));
    rig.request(Request::Evaluate(BOB));
    assert_eq!(rig.outcome(BOB), Some(Err(Refusal::PeerLeft)));
}

#[test]
fn a_malformed_circuit_is_refused_and_the_next_one_loads() {
    let mut rig = Rig::new();
    let reply = rig.enclave.call(&Request::CircuitChunk(b"B2PC\x01\x00\x01\x01\x00\x03\x09")).unwrap();
    assert!(reply.events().unwrap_err().to_string().contains("does not exist"));
    assert_eq!(rig.enclave.load(&half_adder()).unwrap(), half_adder().hash());
    rig.assert_still_serves();
}

#[test]
fn a_malformed_request_is_refused() {
    use enclave_platform::Core;
    let mut core = sgx2pc_core::Enclave::<sgx2pc::native::NativePlatform>::start().unwrap();
    // No request at all, one of no kind, and one whose bytes are fewer than it says.
    for request in [&[][..], &[99], &[1, 0xff, 0xff, 0xff, 0xff, 0x0f, 0]] {
        assert_eq!(decode_events(core.call(request)).unwrap(), [Event::Failed("malformed request")]);
    }
    assert!(matches!(
        decode_events(core.call(&Request::Attest(&[]).encode())).unwrap()[..],
        [Event::Report(_)]
    ));
}
