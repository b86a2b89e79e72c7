//! Both protocols against evaluation in the clear, in memory, with the real parts and with ideal ones.

mod ideal;

use std::{os::unix::net::UnixStream, thread};

use bench2pc_builtin::{
    Backend, Channel, Engine,
    Protocol::{self, Gmw, Yao},
    Schedule,
    TableSchedule::{self, Store, Stream},
    Transport,
    ot::{Iknp, Source},
    yao::{self, HalfGates, Scheme},
};
use circuit_form::{Owners, Party, Receivers, bits::Bits};
use circuitgen::{
    Circuit,
    generate::{self, Kind},
};
use ideal::{IdealOt, OddTables, channels};

struct Case {
    /// For Yao, for GMW, and for Yao with switches.
    schedules: [Schedule; 3],
    inputs: [Bits; 2],
    expected: [Option<Bits>; 2],
}

fn case(circuit: Circuit, owners: &str, receivers: Receivers, seed: u64) -> Case {
    batch(circuit, owners, receivers, seed, 1)
}

fn batch(circuit: Circuit, owners: &str, receivers: Receivers, seed: u64, batch: u32) -> Case {
    let owners: Owners = owners.parse().unwrap();
    let (inputs, output) = generate::instances(&circuit, &owners, batch as usize, seed);
    let schedule =
        |backend: Backend| backend.schedule(circuit.clone(), &owners, receivers)?.with_batch(batch);
    let expected = Party::BOTH.map(|party| receivers.include(party).then(|| output.clone()));
    Case {
        schedules: [Backend::Yao, Backend::Gmw, Backend::YaoThreeHalves].map(schedule).map(Result::unwrap),
        inputs,
        expected,
    }
}

/// Runs the cases over one connection, checks the outputs, and returns the bytes that each party sent for each.
fn run_seats<T: Transport + Send, F: FnMut(&mut Channel<T>, &Case, &Bits) -> Option<Bits>>(
    [near, far]: [Channel<T>; 2],
    cases: &[Case],
    connect: impl Fn(&mut Channel<T>, Party) -> F + Sync,
) -> [Vec<u64>; 2] {
    let party = |party: Party, mut channel: Channel<_>| {
        let mut evaluate = connect(&mut channel, party);
        channel.take_counts();
        let sent = cases.iter().enumerate().map(|(index, case)| {
            let output = evaluate(&mut channel, case, &case.inputs[party as usize]);
            assert_eq!(output, case.expected[party as usize], "case {index}, {party:?}");
            channel.take_counts().0
        });
        (sent.collect::<Vec<_>>(), channel)
    };
    thread::scope(|scope| {
        let theirs = scope.spawn(|| party(Party::One, far));
        [party(Party::Zero, near), theirs.join().unwrap()].map(|(sent, _open_until_both_are_done)| sent)
    })
}

fn run_with<O: Source, S: Scheme>(
    channels: [Channel<impl Transport + Send>; 2],
    protocol: Protocol,
    cases: &[Case],
) -> [Vec<u64>; 2] {
    run_seats(channels, cases, |channel, party| {
        let mut engine = Engine::<O, S>::connect(channel, protocol, party).unwrap();
        move |channel, case, input| {
            engine.evaluate(channel, &case.schedules[protocol as usize], input).unwrap().1
        }
    })
}

fn sockets() -> [Channel; 2] {
    <[_; 2]>::from(UnixStream::pair().unwrap()).map(Channel::new)
}

/// Runs them with ideal parts in memory and with the real ones over a socket, and returns the bytes of the real ones.
fn run(protocol: Protocol, cases: &[Case]) -> [Vec<u64>; 2] {
    run_with::<IdealOt, OddTables>(channels(), protocol, cases);
    run_with::<Iknp, HalfGates>(sockets(), protocol, cases)
}

const NEWER: [(Backend, TableSchedule); 4] = [
    (Backend::YaoThreeHalves, Store),
    (Backend::YaoThreeHalves, Stream),
    (Backend::Yao, Stream),
    (Backend::GmwSilent, Store),
];

fn run_backend((backend, tables): (Backend, TableSchedule), cases: &[Case]) -> [Vec<u64>; 2] {
    let index = usize::from(backend != Backend::Yao) + usize::from(backend == Backend::YaoThreeHalves);
    run_seats(sockets(), cases, |channel, party| {
        let mut seat = backend.connect(channel, party, tables).unwrap();
        move |channel, case, input| {
            let (setup_end_ns, output) = seat(channel, &case.schedules[index], input).unwrap();
            assert_eq!(setup_end_ns.is_none(), tables == Stream);
            output
        }
    })
}

fn run_all(cases: &[Case]) {
    run(Yao, cases);
    run(Gmw, cases);
    NEWER.into_iter().for_each(|backend| drop(run_backend(backend, cases)));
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
    run_all(&cases);
}

#[test]
fn more_inputs_and_ands_than_any_buffer_holds() {
    let circuit = || generate::random(Kind::Mixed, 200_000, Some(50_000), 1).unwrap();
    let cases = [1, 2].map(|seed| case(circuit(), "0,1", Receivers::Both, seed));
    for protocol in [Yao, Gmw] {
        assert_eq!(run_with::<Iknp, HalfGates>(channels(), protocol, &cases), run(protocol, &cases));
    }
    NEWER.into_iter().for_each(|backend| drop(run_backend(backend, &cases)));
}

#[test]
fn enough_tables_for_the_largest_pieces() {
    let cases = [batch(generate::parallel(Kind::And, 100 * 100).unwrap(), "0,1", Receivers::Both, 1, 551)];
    NEWER[..3].iter().for_each(|&backend| assert!(run_backend(backend, &cases)[0][0] > 128 << 20));
}

#[test]
fn bytes_follow_the_protocols_formulas() {
    let cases = [Kind::And, Kind::Xor]
        .map(|kind| case(generate::parallel(kind, 256 * 256).unwrap(), "0,1", Receivers::Both, 1));
    let (ands, output_bytes) = (256 * 256, 256 / 8);
    let (labels, one_ot) = (16 + 32, 128 * 16 + 1);
    assert_eq!(
        run(Yao, &cases),
        [vec![32 * ands + output_bytes + labels, output_bytes + labels], vec![one_ot + output_bytes; 2]]
    );
    let each = vec![16 * ands + ands / 4 + 1 + output_bytes, 1 + output_bytes];
    assert_eq!(run(Gmw, &cases), [each.clone(), each]);
    let [garbler, evaluator] = run_with::<IdealOt, OddTables>(channels(), Yao, &cases[..1]);
    assert_eq!((garbler[0], evaluator[0]), (197 * ands / 8 + output_bytes + labels, 1 + output_bytes));
}

#[test]
fn a_batch_packs_its_bits_without_gaps() {
    let cases = [batch(generate::sequential(Kind::And, 64).unwrap(), "0,1", Receivers::Both, 1, 200)];
    let (ands, one_bit_each) = (64 * 200, 200 / 8);
    assert_eq!(run(Yao, &cases), [[32 * ands + one_bit_each + 200 * 48], [256 * 16 + 2 * one_bit_each]]);
    assert_eq!(run(Gmw, &cases), [[16 * ands + ands / 4 + 2 * one_bit_each]; 2]);
}

#[test]
fn a_garbled_circuit_that_is_thrown_away_does_not_spoil_the_next() {
    let case =
        case(generate::random(Kind::Mixed, 10_000, None, 1).unwrap(), "0,1", Receivers::Only(Party::One), 1);
    let ([mut near, mut far], schedule) = (channels(), &case.schedules[0]);
    thread::scope(|scope| {
        scope.spawn(|| {
            let mut garbler = yao::Garbler::connect(&mut near).unwrap();
            garbler.setup(&mut near, schedule, &case.inputs[0]).unwrap();
            let garbled = garbler.setup(&mut near, schedule, &case.inputs[0]).unwrap();
            garbled.online(&mut near, &case.inputs[0]).unwrap();
        });
        let mut evaluator = yao::Evaluator::connect(&mut far).unwrap();
        evaluator.setup(&mut far, schedule).unwrap();
        let received = evaluator.setup(&mut far, schedule).unwrap();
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
            let (owners, receivers) = seats[seed as usize % 2];
            batch(circuit(), owners, receivers, seed, [1, 3, 70][seed as usize % 3])
        })
        .collect();
    run_all(&cases);
    assert!(Schedule::new(circuit(), &Owners::default(), Receivers::Both).is_err());
}

#[test]
fn a_universal_gate_is_one_garbled_gate_or_three_ands() {
    let cases = ["U 0 1 2\nO 2", "U 0 1 2\nU 0 1 3\nO 3"]
        .map(|gates| case(universal(&format!("C 0 1\n{gates}")), "0,1", Receivers::Only(Party::One), 1));
    let [garbler, _] = run(Yao, &cases);
    assert_eq!(garbler[1] - garbler[0], 3 * 16);
    assert_eq!(universal("C 0 1\nU 0 1 2\nO 2").stats().and_gates, 3);
}

#[test]
fn a_batch_is_streamed_in_groups_whoever_has_the_inputs() {
    let circuit = || generate::random(Kind::Mixed, 1500, Some(700), 1).unwrap();
    run_all(&["0,1", "0", "1"].map(|owners| batch(circuit(), owners, Receivers::Both, 1, 501)));
}

#[test]
fn the_newer_backends_bytes_follow_their_formulas() {
    let cases = [case(generate::parallel(Kind::And, 256 * 256).unwrap(), "0,1", Receivers::Both, 1)];
    let (ands, output_bytes) = (256 * 256, 256 / 8);
    let (evaluator, gmw) = (128 * 16 + 1 + output_bytes, ands / 4 + 1 + output_bytes);
    let expected = [
        [197 * ands / 8 + output_bytes + 16 + 32, evaluator],
        [197 * ands / 8 + output_bytes + 16 + 16, evaluator],
        [32 * ands + output_bytes + 16 + 16, evaluator],
        [2 * ands / 1024 * 10 * 16 + gmw, gmw],
    ];
    assert_eq!(NEWER.map(|backend| run_backend(backend, &cases).map(|sent| sent[0])), expected);
}

#[test]
fn a_switch_is_one_half_gate_and_no_label() {
    let cases = ["Y 0 1 2\nO 2", "Y 0 1 2\nY 0 2 3\nO 3", "Y 0 1 2\nX 0 2 3 4\nO 3"]
        .map(|gates| case(universal(&format!("C 0 1\n{gates}")), "0,1", Receivers::Only(Party::One), 1));
    for (backend, bytes) in [(NEWER[0], 16), (NEWER[1], 16), ((Backend::Yao, Store), 48)] {
        let [garbler, _] = run_backend(backend, &cases);
        assert_eq!([garbler[1] - garbler[0], garbler[2] - garbler[0]], [bytes; 2]);
    }
    // A scheme that has no switch of its own garbles one as a universal gate.
    run_seats(channels(), &cases, |channel, party| {
        let mut engine = Engine::<IdealOt, HalfGates>::connect(channel, Yao, party).unwrap();
        move |channel, case, input| engine.evaluate(channel, &case.schedules[2], input).unwrap().1
    });
}

#[test]
fn gmw_has_no_tables_to_stream() {
    let refusal = Backend::GmwSilent.connect(&mut sockets()[0], Party::Zero, Stream).err().unwrap();
    assert_eq!(refusal.to_string(), "GMW has no tables to stream");
}
