//! Both protocols against evaluation in the clear, over a socket pair.

use std::{os::unix::net::UnixStream, thread};

use bench2pc_builtin::{Channel, Schedule, gmw::Gmw, yao};
use circuit_form::{Owners, Party, Receivers, bits::Bits};
use circuitgen::{
    Circuit,
    generate::{self, Kind},
};

struct Case {
    schedule: Schedule,
    for_garbling: Schedule,
    inputs: [Bits; 2],
    expected: [Option<Bits>; 2],
}

fn case(circuit: Circuit, owners: &str, receivers: Receivers, seed: u64) -> Case {
    batch(circuit, owners, receivers, seed, 1)
}

fn batch(circuit: Circuit, owners: &str, receivers: Receivers, seed: u64, batch: u32) -> Case {
    let owners: Owners = owners.parse().unwrap();
    let (mut state, mut outputs, mut owned) = (seed, vec![], [vec![], vec![]]);
    for _ in 0..batch {
        let mut groups = vec![];
        for (group, &size) in circuit.shape().input_groups.iter().enumerate().filter(|(_, size)| **size > 0) {
            groups.push(Bits::from_fn(size as usize, |_| {
                state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
                state >> 63 == 1
            }));
            owned[owners.of(group) as usize].push(groups.last().unwrap().clone());
        }
        outputs.push(circuit.evaluate(&groups).unwrap());
    }
    let output = Bits::concat(&outputs);
    Case {
        schedule: Schedule::new(circuit.clone(), &owners, receivers).unwrap().with_batch(batch).unwrap(),
        for_garbling: Schedule::for_garbling(circuit, &owners, receivers).unwrap().with_batch(batch).unwrap(),
        inputs: owned.map(|groups| Bits::concat(&groups)),
        expected: Party::BOTH.map(|party| receivers.include(party).then(|| output.clone())),
    }
}

/// Runs the cases over one connection, checks the outputs, and returns the bytes that each party sent for each.
fn run(garbled: bool, cases: &[Case]) -> [Vec<u64>; 2] {
    let party = |party: Party, channel: &mut Channel| {
        type Evaluate = Box<dyn FnMut(&mut Channel, &Schedule, &Bits) -> anyhow::Result<Option<Bits>>>;
        let mut evaluate: Evaluate = match (garbled, party) {
            (true, Party::Zero) => {
                let mut engine = yao::Garbler::connect(channel).unwrap();
                Box::new(move |channel, schedule, input| {
                    engine.setup(channel, schedule, input)?.online(channel, input)
                })
            }
            (true, Party::One) => {
                let mut engine = yao::Evaluator::connect(channel).unwrap();
                Box::new(move |channel, schedule, input| {
                    engine.setup(channel, schedule)?.online(channel, input)
                })
            }
            (false, _) => {
                let mut engine = Gmw::connect(channel, party).unwrap();
                Box::new(move |channel, schedule, input| {
                    engine.setup(channel, schedule)?.online(channel, input)
                })
            }
        };
        channel.take_counts();
        let sent = cases.iter().enumerate().map(|(index, case)| {
            let output = evaluate(
                channel,
                if garbled { &case.for_garbling } else { &case.schedule },
                &case.inputs[party as usize],
            )
            .unwrap();
            assert_eq!(output, case.expected[party as usize], "case {index}, {party:?}");
            channel.take_counts().0
        });
        sent.collect::<Vec<_>>()
    };
    let (near, far) = UnixStream::pair().unwrap();
    thread::scope(|scope| {
        let threads = [(Party::Zero, near), (Party::One, far)].map(|(role, socket)| {
            scope.spawn(move || {
                let mut channel = Channel::new(socket);
                (party(role, &mut channel), channel)
            })
        });
        threads.map(|thread| thread.join().unwrap()).map(|(sent, _open_until_both_are_done)| sent)
    })
}

#[test]
fn awkward_circuits_with_any_owners_and_receivers() {
    let receivers = [Receivers::Both, Receivers::Only(Party::Zero), Receivers::Only(Party::One)];
    let cases: Vec<Case> = (0..600)
        .map(|seed| {
            let owners = ["0,1", "1,0", "0", "1", "0,1,0"][seed as usize % 5];
            let size = [1, 1, 2, 7, 64, 65, 200][seed as usize % 7];
            batch(generate::awkward(seed), owners, receivers[seed as usize % 3], seed, size)
        })
        .collect();
    run(true, &cases);
    run(false, &cases);
}

#[test]
fn more_inputs_and_ands_than_any_buffer_holds() {
    let circuit = || generate::random(Kind::Mixed, 200_000, Some(50_000), 1).unwrap();
    let cases = [1, 2].map(|seed| case(circuit(), "0,1", Receivers::Both, seed));
    run(true, &cases);
    run(false, &cases);
}

#[test]
fn bytes_follow_the_protocols_formulas() {
    let cases = [Kind::And, Kind::Xor]
        .map(|kind| case(generate::parallel(kind, 256 * 256).unwrap(), "0,1", Receivers::Both, 1));
    let (ands, output_bytes) = (256 * 256, 256 / 8);
    let (labels, one_ot) = (16 + 32, 128 * 16 + 1);
    assert_eq!(
        run(true, &cases),
        [vec![32 * ands + output_bytes + labels, output_bytes + labels], vec![one_ot + output_bytes; 2]]
    );
    let each = vec![16 * ands + ands / 4 + 1 + output_bytes, 1 + output_bytes];
    assert_eq!(run(false, &cases), [each.clone(), each]);
}

#[test]
fn a_batch_packs_its_bits_without_gaps() {
    let cases = [batch(generate::sequential(Kind::And, 64).unwrap(), "0,1", Receivers::Both, 1, 200)];
    let (ands, one_bit_each) = (64 * 200, 200 / 8);
    assert_eq!(run(true, &cases), [[32 * ands + one_bit_each + 200 * 48], [256 * 16 + 2 * one_bit_each]]);
    assert_eq!(run(false, &cases), [[16 * ands + ands / 4 + 2 * one_bit_each]; 2]);
}

#[test]
fn a_garbled_circuit_that_is_thrown_away_does_not_spoil_the_next() {
    let case =
        case(generate::random(Kind::Mixed, 10_000, None, 1).unwrap(), "0,1", Receivers::Only(Party::One), 1);
    let [mut near, mut far] = <[_; 2]>::from(UnixStream::pair().unwrap()).map(Channel::new);
    thread::scope(|scope| {
        scope.spawn(|| {
            let mut garbler = yao::Garbler::connect(&mut near).unwrap();
            garbler.setup(&mut near, &case.schedule, &case.inputs[0]).unwrap();
            garbler
                .setup(&mut near, &case.schedule, &case.inputs[0])
                .unwrap()
                .online(&mut near, &case.inputs[0])
                .unwrap();
        });
        let mut evaluator = yao::Evaluator::connect(&mut far).unwrap();
        evaluator.setup(&mut far, &case.schedule).unwrap();
        let received = evaluator.setup(&mut far, &case.schedule).unwrap();
        assert_eq!(received.online(&mut far, &case.inputs[1]).unwrap(), case.expected[1]);
    });
}

fn universal(text: &str) -> Circuit {
    circuitgen::formats::read(text.as_bytes(), "uc".as_ref()).unwrap()
}

#[test]
fn universal_circuits_whoever_programs_them() {
    let circuit = || {
        universal(
            "C 0 1 2\nX 0 1 3 4\nU 3 4 5\nU 2 2 6\nY 5 6 7\nU 7 3 8\nU 8 5 9\nX 9 6 10 11\nO 5 6 7 8 10 11",
        )
    };
    let seats = [("0,1", Receivers::Only(Party::One)), ("1,0", Receivers::Only(Party::Zero))];
    let cases: Vec<Case> = (0..400)
        .map(|seed| {
            batch(
                circuit(),
                seats[seed as usize % 2].0,
                seats[seed as usize % 2].1,
                seed,
                [1, 3, 70][seed as usize % 3],
            )
        })
        .collect();
    run(true, &cases);
    run(false, &cases);
    assert!(Schedule::new(circuit(), &Owners::default(), Receivers::Both).is_err());
}

#[test]
fn a_universal_gate_is_one_garbled_gate_or_three_ands() {
    let cases = ["U 0 1 2\nO 2", "U 0 1 2\nU 0 1 3\nO 3"]
        .map(|gates| case(universal(&format!("C 0 1\n{gates}")), "0,1", Receivers::Only(Party::One), 1));
    let [garbler, _] = run(true, &cases);
    assert_eq!(garbler[1] - garbler[0], 3 * 16);
    assert_eq!(universal("C 0 1\nU 0 1 2\nO 2").stats().and_gates, 3);
}
