//! The protocols against evaluation in the clear, in memory, with the real parts and with ideal ones.

mod ideal;

use std::{os::unix::net::UnixStream, process::Command, thread};

use bench2pc_builtin::{
    Channel, Evaluation, Function, Programmed, ProtocolParty, Schedule,
    authenticated::Authenticated,
    gmw::Gmw,
    ot::{Ferret, Iknp, SoftSpoken},
    yao::{HalfGates, Streamed, ThreeHalves, Yao},
};
use circuit_form::{Owners, Party, Receivers, bits::Bits};
use circuitgen::{
    Circuit,
    generate::{self, Kind},
};
use ideal::{IdealOt, OddTables, channels};

struct Case {
    circuit: Circuit,
    owners: Owners,
    receivers: Receivers,
    batch: u32,
    inputs: [Bits; 2],
    expected: [Option<Bits>; 2],
}

impl Case {
    fn schedule(&self, programmed: Programmed) -> Schedule {
        Schedule::new(self.circuit.clone(), &self.owners, self.receivers, self.batch, programmed).unwrap()
    }
}

fn case(circuit: Circuit, owners: &str, receivers: Receivers, seed: u64) -> Case {
    batch(circuit, owners, receivers, seed, 1)
}

fn batch(circuit: Circuit, owners: &str, receivers: Receivers, seed: u64, batch: u32) -> Case {
    let owners: Owners = owners.parse().unwrap();
    let (inputs, output) = generate::instances(&circuit, &owners, batch as usize, seed);
    let expected = Party::BOTH.map(|party| receivers.include(party).then(|| output.clone()));
    Case { circuit, owners, receivers, batch, inputs, expected }
}

/// The bytes that each party sent for each case.
type Sent = [Vec<u64>; 2];

/// Runs the cases over one connection, and checks the outputs.
fn run_over<P: ProtocolParty>([near, far]: [Channel; 2], cases: &[Case]) -> Sent {
    let schedules: Vec<_> = cases.iter().map(|case| case.schedule(P::PROGRAMMED)).collect();
    let party = |party: Party, mut channel: Channel| {
        let mut protocol = P::connect(&mut channel, party).unwrap();
        channel.take_counts();
        let sent = cases.iter().zip(&schedules).enumerate().map(|(index, (case, schedule))| {
            let input = &case.inputs[party as usize];
            let evaluation = Evaluation::run(&mut protocol, &mut channel, schedule, party, input).unwrap();
            assert_eq!(evaluation.output, case.expected[party as usize], "case {index}, {party:?}");
            assert_eq!(evaluation.setup_end_ns.is_some(), P::HAS_SETUP);
            channel.take_counts().0
        });
        (sent.collect::<Vec<_>>(), channel)
    };
    thread::scope(|scope| {
        let theirs = scope.spawn(|| party(Party::One, far));
        [party(Party::Zero, near), theirs.join().unwrap()].map(|(sent, _open_until_both_are_done)| sent)
    })
}

fn run<P: ProtocolParty>(cases: &[Case]) -> Sent {
    run_over::<P>(<[_; 2]>::from(UnixStream::pair().unwrap()).map(Channel::new), cases)
}

type Runner = fn(&[Case]) -> Sent;

const YAO: Runner = run::<Yao<Iknp, HalfGates>>;
const GMW: Runner = run::<Gmw<Iknp>>;
const THREE_HALVES: Runner = run::<Yao<SoftSpoken<4>, ThreeHalves>>;
const STREAMED_THREE_HALVES: Runner = run::<Streamed<SoftSpoken<4>, ThreeHalves>>;
const STREAMED_YAO: Runner = run::<Streamed<Iknp, HalfGates>>;
const SILENT_GMW: Runner = run::<Gmw<Ferret>>;
const AUTHENTICATED: Runner = run::<Authenticated>;
const IDEAL_YAO: Runner = |cases| run_over::<Yao<IdealOt, OddTables>>(channels(), cases);
const IDEAL_GMW: Runner = |cases| run_over::<Gmw<IdealOt>>(channels(), cases);

fn run_all(cases: &[Case]) {
    for run in [
        IDEAL_YAO,
        IDEAL_GMW,
        YAO,
        GMW,
        THREE_HALVES,
        STREAMED_THREE_HALVES,
        STREAMED_YAO,
        SILENT_GMW,
        AUTHENTICATED,
    ] {
        run(cases);
    }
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
    run_all(&cases);
    assert_eq!(run_over::<Yao<Iknp, HalfGates>>(channels(), &cases), YAO(&cases));
    assert_eq!(run_over::<Gmw<Iknp>>(channels(), &cases), GMW(&cases));
}

#[test]
fn enough_tables_for_the_largest_pieces() {
    let cases = [batch(generate::parallel(Kind::And, 100 * 100).unwrap(), "0,1", Receivers::Both, 1, 551)];
    for run in [THREE_HALVES, STREAMED_THREE_HALVES, STREAMED_YAO] {
        assert!(run(&cases)[0][0] > 128 << 20);
    }
}

#[test]
fn bytes_follow_the_protocols_formulas() {
    let cases = [Kind::And, Kind::Xor]
        .map(|kind| case(generate::parallel(kind, 256 * 256).unwrap(), "0,1", Receivers::Both, 1));
    let (ands, output_bytes) = (256 * 256, 256 / 8);
    let (labels, one_ot) = (16 + 32, 128 * 16 + 1);
    assert_eq!(
        YAO(&cases),
        [vec![32 * ands + output_bytes + labels, output_bytes + labels], vec![one_ot + output_bytes; 2]]
    );
    let each = vec![16 * ands + ands / 4 + 1 + output_bytes, 1 + output_bytes];
    assert_eq!(GMW(&cases), [each.clone(), each]);
    let [garbler, evaluator] = IDEAL_YAO(&cases[..1]);
    assert_eq!((garbler[0], evaluator[0]), (197 * ands / 8 + output_bytes + labels, 1 + output_bytes));
}

#[test]
fn a_batch_packs_its_bits_without_gaps() {
    let cases = [batch(generate::sequential(Kind::And, 64).unwrap(), "0,1", Receivers::Both, 1, 200)];
    let (ands, one_bit_each) = (64 * 200, 200 / 8);
    assert_eq!(YAO(&cases), [[32 * ands + one_bit_each + 200 * 48], [256 * 16 + 2 * one_bit_each]]);
    assert_eq!(GMW(&cases), [[16 * ands + ands / 4 + 2 * one_bit_each]; 2]);
}

#[test]
fn a_garbled_circuit_that_is_thrown_away_does_not_spoil_the_next() {
    let case =
        case(generate::random(Kind::Mixed, 10_000, None, 1).unwrap(), "0,1", Receivers::Only(Party::One), 1);
    let ([near, far], schedule) = (channels(), case.schedule(Programmed::Universals));
    let output = |party: Party, mut channel: Channel| {
        let mut yao = Yao::<Iknp, HalfGates>::connect(&mut channel, party).unwrap();
        yao.setup(&mut channel, &schedule, &Bits::default(), None).unwrap();
        Evaluation::run(&mut yao, &mut channel, &schedule, party, &case.inputs[party as usize])
            .unwrap()
            .output
    };
    thread::scope(|scope| {
        scope.spawn(|| output(Party::Zero, near));
        assert_eq!(output(Party::One, far), case.expected[1]);
    });
}

#[test]
fn an_input_of_the_wrong_length_is_refused() {
    let schedule = batch(generate::sequential(Kind::And, 1).unwrap(), "0,1", Receivers::Both, 1, 3)
        .schedule(Programmed::None);
    let refusal = schedule.check_input(Party::One, &Bits::zeros(2)).unwrap_err();
    assert_eq!(refusal.to_string(), "party 1 must give 3 input bits, but gave 2");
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
    let seats = [
        ("0,1", Receivers::Only(Party::One)),
        ("1,0", Receivers::Only(Party::Zero)),
        ("0", Receivers::Only(Party::One)),
    ];
    let cases: Vec<Case> = (0..400)
        .map(|seed| {
            let (owners, receivers) = seats[seed as usize / 3 % 3];
            batch(circuit(), owners, receivers, seed, [1, 3, 70][seed as usize % 3])
        })
        .collect();
    run_all(&cases);
    assert!(Schedule::new(circuit(), &Owners::default(), Receivers::Both, 1, Programmed::None).is_err());
}

#[test]
fn setup_is_given_the_garblers_programming_and_no_other_input() {
    // Each instance has four programming bits and two others, and party 0 owns them all.
    let case = batch(universal("C 0 1\nU 0 1 2\nO 2"), "0", Receivers::Only(Party::One), 1, 2);
    let input = "100011010011".parse().unwrap();
    let programming = |programmed, party| case.schedule(programmed).programming(party, &input).to_text();
    assert_eq!(programming(Programmed::Universals, Party::Zero), "10000100");
    assert_eq!(programming(Programmed::Universals, Party::One), "");
    assert_eq!(programming(Programmed::None, Party::Zero), "");
}

#[test]
fn a_universal_gate_is_one_garbled_gate_or_three_ands() {
    let cases = ["U 0 1 2\nO 2", "U 0 1 2\nU 0 1 3\nO 3"]
        .map(|gates| case(universal(&format!("C 0 1\n{gates}")), "0,1", Receivers::Only(Party::One), 1));
    let [garbler, _] = YAO(&cases);
    assert_eq!(garbler[1] - garbler[0], 3 * 16);
    assert_eq!(universal("C 0 1\nU 0 1 2\nO 2").stats().and_gates, 3);
}

#[test]
fn a_batch_is_streamed_in_groups_whoever_has_the_inputs() {
    let circuit = || generate::random(Kind::Mixed, 1500, Some(700), 1).unwrap();
    run_all(&["0,1", "0", "1"].map(|owners| batch(circuit(), owners, Receivers::Both, 1, 501)));
}

#[test]
fn bytes_of_three_halves_streams_and_silent_gmw_follow_their_formulas() {
    let cases = [case(generate::parallel(Kind::And, 256 * 256).unwrap(), "0,1", Receivers::Both, 1)];
    let (ands, output_bytes) = (256 * 256, 256 / 8);
    let (evaluator, gmw) = (128 * 16 + 1 + output_bytes, ands / 4 + 1 + output_bytes);
    let expected = [
        [197 * ands / 8 + output_bytes + 16 + 16, evaluator - 97 * 16],
        [197 * ands / 8 + output_bytes + 16, evaluator - 97 * 16],
        [32 * ands + output_bytes + 16 + 16, evaluator],
        [2 * ands / 1024 * 10 * 16 + gmw, 74_112 * 15 / 8 + gmw],
    ];
    let runners = [THREE_HALVES, STREAMED_THREE_HALVES, STREAMED_YAO, SILENT_GMW];
    assert_eq!(runners.map(|run| run(&cases).map(|sent| sent[0])), expected);
}

#[test]
fn authenticated_garbling_cuts_a_large_batch_into_chunks_within_an_instance() {
    let cases =
        [batch(generate::random(Kind::And, 270_001, Some(300), 1).unwrap(), "0,1", Receivers::Both, 1, 3)];
    let [garbler, evaluator] = AUTHENTICATED(&cases);
    assert!((garbler[0] + evaluator[0]) / 810_003 < 140);
}

#[test]
fn a_switch_is_one_half_gate_and_no_label() {
    let cases = ["Y 0 1 2\nO 2", "Y 0 1 2\nY 0 2 3\nO 3", "Y 0 1 2\nX 0 2 3 4\nO 3"]
        .map(|gates| case(universal(&format!("C 0 1\n{gates}")), "0,1", Receivers::Only(Party::One), 1));
    for (run, bytes) in [(THREE_HALVES, 16), (STREAMED_THREE_HALVES, 16), (YAO, 48)] {
        let [garbler, _] = run(&cases);
        assert_eq!([garbler[1] - garbler[0], garbler[2] - garbler[0]], [bytes; 2]);
    }
}

#[test]
fn the_program_refuses_to_stream_gmw_before_it_connects() {
    let flags = ["gmw-silent", "--schedule=stream", "--party=1", "--address=127.0.0.1:0", "--circuit=none"];
    let done = Command::new(env!("CARGO_BIN_EXE_bench2pc-builtin")).args(flags).output().unwrap();
    assert_eq!(done.status.code(), Some(1));
    assert_eq!(String::from_utf8_lossy(&done.stderr), "bench2pc-builtin: gmw-silent cannot stream\n");
}
