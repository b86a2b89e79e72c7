//! Whole computations, with honest parties and with others.

use bench2pc_pfe::{data_owner, direct, function_owner, garbling_host, lowering};
use circuit_form::{Gate, bits::Bits};
use circuitgen::Circuit;
use pfe_garble::{command, function, scheme::Block};
use pfe_protocol::{
    MAX_DATA_OWNERS,
    Technique::{self, Direct, Garble},
    Terms,
};
use study_host::{Channel, Traffic};

use crate::support::{Host, assert_refused, circuit, expected, input, keys, options, terms};

fn output_labels(channel: &mut Channel, terms: &Terms, circuit: &Circuit) -> Vec<Block> {
    let function = lowering::lower(circuit, terms).unwrap();
    function_owner::submit(channel, terms, &function).unwrap();
    function_owner::evaluate(channel, terms, &function).unwrap().0
}

/// Checks every data owner's output, and returns each party's traffic and the number of messages.
fn compute(terms: &Terms, circuit: &Circuit) -> (Vec<Traffic>, usize) {
    let host = Host::start(terms, circuit);
    let mut channels = host.data_owners();
    let function_owner = (terms.technique == Garble).then(|| {
        let mut channel = host.connect(0);
        let labels = output_labels(&mut channel, terms, circuit);
        function_owner::finish(&mut channel, &labels).unwrap();
        channel
    });
    for channel in &mut channels {
        assert_eq!(channel.receive().unwrap()[..], *expected(terms, circuit).packed());
    }
    let messages = host.end().unwrap().messages;
    (channels.iter().chain(&function_owner).map(Channel::traffic).collect(), messages)
}

fn small(technique: Technique) -> (Terms, Circuit) {
    let circuit = circuit(1, 12, 60, 20);
    (terms(technique, &circuit, &[5, 7]), circuit)
}

#[test]
fn every_data_owner_gets_the_output() {
    // No gate at all; shares that end inside a byte; and more than one piece of everything.
    for (gates, outputs, shares) in [(0, 4, &[1][..]), (300, 70, &[3, 9, 1, 20]), (6000, 4100, &[4000, 200])]
    {
        let circuit = circuit(gates.into(), shares.iter().sum(), gates, outputs);
        for technique in [Direct, Garble] {
            compute(&terms(technique, &circuit, shares), &circuit);
        }
    }
}

#[test]
fn functions_within_the_same_terms_have_the_same_traffic() {
    let like = |gate, count| Circuit::new(vec![12], vec![gate; count], vec![2; 20]).unwrap();
    let circuits = [circuit(1, 12, 600, 20), like(Gate::Inv(0), 1100), like(Gate::Mux(2, 3, 4), 1)];
    for technique in [Direct, Garble] {
        let terms = Terms { gates: 1100, ..small(technique).0 };
        let [first, second, third] = circuits.each_ref().map(|circuit| compute(&terms, circuit));
        assert!(first == second && second == third);
    }
}

#[test]
fn a_forged_output_label_is_refused_and_nobody_gets_an_output() {
    // The forgery is in the first of two pieces. The host goes on, so the forger can try the genuine labels after it.
    let circuit = circuit(2, 12, 60, 4100);
    let terms = terms(Garble, &circuit, &[5, 7]);
    let host = Host::with(&terms, |server| {
        assert_refused(garbling_host::serve(server), "an output label is forged");
        server.serve_until(|_| false)
    });
    let (data_owners, mut channel) = (host.data_owners(), host.connect(0));
    let labels = output_labels(&mut channel, &terms, &circuit);
    let mut forged = labels.clone();
    forged[10][0] ^= 1;
    assert_refused(function_owner::finish(&mut channel, &forged), "an output label is forged");
    assert_refused(function_owner::finish(&mut channel, &labels[..1]), "out of turn");
    assert_refused(host.end(), "out of turn");
    for mut channel in data_owners {
        assert_refused(channel.receive(), "the host closed the connection");
    }
}

#[test]
fn labels_of_an_earlier_evaluation_are_forgeries() {
    let ((terms, circuit), mut earlier) = (small(Garble), None);
    for _ in 0..2 {
        let host = Host::start(&terms, &circuit);
        let (_data_owners, mut channel) = (host.data_owners(), host.connect(0));
        let labels = output_labels(&mut channel, &terms, &circuit);
        match earlier.replace(labels.clone()) {
            None => function_owner::finish(&mut channel, &labels).unwrap(),
            Some(earlier) => assert_refused(function_owner::finish(&mut channel, &earlier), "forged"),
        }
        host.end().ok();
    }
}

#[test]
fn a_malformed_function_or_a_label_too_many_is_refused() {
    let (terms, circuit) = small(Garble);
    let function = lowering::lower(&circuit, &terms).unwrap();
    let cyclic = function::Gate { a: terms.first_gate_wire(), b: 0, table: 6 }.to_bytes();
    for (function, reason) in [
        ([&cyclic, &function[cyclic.len()..]].concat(), "reads a wire before it is defined"),
        ([&function[..], &[0]].concat(), "longer than the terms say"),
    ] {
        let host = Host::start(&terms, &circuit);
        let (_data_owners, mut channel) = (host.data_owners(), host.connect(0));
        function_owner::submit(&mut channel, &terms, &function).unwrap();
        assert_refused(host.end(), reason);
    }
    let host = Host::start(&terms, &circuit);
    let (_data_owners, mut channel) = (host.data_owners(), host.connect(0));
    let labels = [output_labels(&mut channel, &terms, &circuit), vec![[0; 16]]].concat();
    assert_refused(function_owner::finish(&mut channel, &labels), "one label for each output");
}

#[test]
fn a_refused_submission_leaves_the_computation_as_it_was() {
    for technique in [Direct, Garble] {
        let (terms, circuit) = small(technique);
        let function = circuit.clone();
        let host = Host::with(&terms, move |server| {
            if technique == Direct {
                direct::load(server, &function)?;
            }
            for _ in 0..5 {
                assert_refused(server.serve_until(|_| false), "the enclave refused");
            }
            if technique == Direct { direct::serve(server) } else { garbling_host::serve(server).map(drop) }
        });
        let refused = |channel: &mut Channel, terms: &Terms, input: &Bits, reason| {
            assert_refused(data_owner::compute(channel, terms, input), reason);
        };
        let [mut first, mut second, mut stranger] = [1, 2, 3].map(|party| host.connect(party));
        let (ones, mut other_keys) = (Bits::from_fn(5, |_| true), terms.clone());
        other_keys.data_owners[1].key = keys(3).public();
        refused(&mut stranger, &terms, &ones, "the terms do not name this key");
        refused(&mut first, &Terms { id: "other".into(), ..terms.clone() }, &ones, "other terms");
        refused(&mut first, &other_keys, &ones, "other terms");
        refused(&mut first, &terms, &Bits::from_fn(9, |_| true), "this party's length");
        // Spare bits of the last byte must not reach the next data owner's wires.
        let padded = Bits::concat(&[input(&terms, 1), Bits::from_fn(3, |_| true)]);
        data_owner::submit(&mut first, &terms, &padded).unwrap();
        refused(&mut first, &terms, &ones, "this party has already joined");

        data_owner::submit(&mut second, &terms, &input(&terms, 2)).unwrap();
        if technique == Garble {
            let mut channel = host.connect(0);
            let labels = output_labels(&mut channel, &terms, &circuit);
            function_owner::finish(&mut channel, &labels).unwrap();
        }
        for mut channel in [first, second] {
            assert_eq!(channel.receive().unwrap()[..], *expected(&terms, &circuit).packed());
        }
        host.end().unwrap();
        assert_refused(stranger.receive(), "the host closed the connection");
    }
}

#[test]
fn the_direct_enclave_takes_only_the_function_owner_and_a_circuit_within_the_terms() {
    let (terms, function) = small(Direct);
    for party in [1, 3] {
        assert_refused(direct::start(&options(), &terms, &keys(party)), "function owner's key");
    }
    for other in [circuit(1, 13, 60, 20), circuit(1, 12, terms.gates + 1, 20), circuit(1, 12, 60, 21)] {
        assert_refused(Host::start(&terms, &other).end(), "the terms' dimensions");
    }
    // Its function owner has no channel in the protocol, and gains nothing by opening one.
    let host = Host::start(&terms, &function);
    let mut channel = host.connect(0);
    assert_refused(
        data_owner::compute(&mut channel, &terms, &Bits::default()),
        "this party has already joined",
    );
}

#[test]
fn the_enclaves_refuse_bad_terms_and_steps_out_of_turn() {
    let (terms, circuit) = small(Garble);
    let changed = |change: &dyn Fn(&mut Terms)| {
        let mut terms = terms.clone();
        change(&mut terms);
        garbling_host::start(&options(), &terms)
    };
    assert_refused(
        changed(&|terms| terms.function_owner = terms.data_owners[1].key),
        "two parties have one key",
    );
    assert_refused(changed(&|terms| terms.data_owners[0].input_bits = 0), "needs an input bit");
    assert_refused(changed(&|terms| terms.technique = Direct), "the other technique");
    let crowd = crate::support::terms(Garble, &circuit, &[1; MAX_DATA_OWNERS + 1]);
    assert_refused(garbling_host::start(&options(), &crowd), &format!("to {MAX_DATA_OWNERS} data owners"));

    let mut enclave = garbling_host::start(&options(), &terms).unwrap();
    for command in [&[&[command::OPEN][..], &terms.encode()].concat()[..], &[command::NEXT_PIECE], &[]] {
        assert_refused(enclave.command(command), "out of turn");
    }
}
