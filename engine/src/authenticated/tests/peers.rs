//! The whole protocol against peers that cheat.

use std::sync::{Arc, Mutex};

use circuit_form::{Owners, Receivers};
use circuitgen::generate::{self, Kind};

use crate::{
    Evaluation, Programmed,
    authenticated::*,
    cheating::peer::{Echo, both, cheat},
};

const POINT: &str = "invalid point";
const SEEDS: &str = "its seeds of the OTs";
const CHOICES: &str = "its choices of the OTs";
const TREES: &str = "its trees of the OTs";
const TRIPLE: &str = "an AND triple";
const OPENED: &str = "a bit that it opened";
const GATE: &str = "a garbled gate";
const LABELS: &str = "does not hold the labels";
const OUTPUT: &str = "the mask of an output";

/// A party's messages in two evaluations, each with the check that stops it if all of it is altered. The first
/// evaluation has SoftSpoken's OTs, and the second Ferret's.
fn messages(party: Party) -> Vec<(&'static str, &'static str)> {
    let start = [("hash keys", TRIPLE), ("Ferret's seeds", TREES), ("announcement", POINT)];
    let connect = [&start[..], &[("base OTs", POINT); 6], &[("SoftSpoken's trees", SEEDS)]].concat();
    let extension =
        |batches| [vec![("batch", CHOICES); batches], vec![("pad", CHOICES), ("proof", CHOICES)]].concat();
    let triples = [
        ("half gates", TRIPLE),
        ("products", TRIPLE),
        ("commitment", TRIPLE),
        ("coin", TRIPLE),
        ("opened bits", OPENED),
        ("their MACs", OPENED),
    ];
    let circuit: &[_] = match party {
        Party::Zero => &[
            ("tables", GATE),
            ("own labels", GATE),
            ("peer's labels", GATE),
            ("errors", GATE),
            ("masks", OUTPUT),
        ],
        Party::One => &[("masked inputs", LABELS), ("masked values", LABELS), ("masks", OUTPUT)],
    };
    let (trees, check) = ([("Ferret's trees", TREES)], [("question", ""), ("answer", TREES)]);
    [
        &connect[..],
        &extension(1),
        &triples,
        circuit,
        &extension(10),
        &trees,
        &extension(1),
        &check,
        &triples,
        circuit,
    ]
    .concat()
}

/// Evaluates twice, while `change` gets each message of the `cheater` with its number. Returns the honest party's error.
/// It panics if that party has a wrong output.
fn against(cheater: Party, change: impl Fn(usize, &mut [u8]) + Clone + Sync + 'static) -> Option<String> {
    let (circuit, owners) = (generate::parallel(Kind::And, 16).unwrap(), Owners::default());
    let (inputs, output) = generate::instances(&circuit, &owners, 2, 1);
    let schedule = Schedule::new(circuit, &owners, Receivers::Both, 2, Programmed::None).unwrap();
    let results = both(|channel, party| {
        if party == cheater {
            let (change, mut numbers) = (change.clone(), 0..);
            cheat(move |message| change(numbers.next().unwrap(), message));
        }
        let mut protocol = Authenticated::connect(channel, party)?;
        (0..2).try_for_each(|_| {
            let done = Evaluation::run(&mut protocol, channel, &schedule, party, &inputs[party as usize]);
            if done.is_err() {
                let again = protocol.restock(channel, Stock::Full).unwrap_err();
                assert!(again.to_string().contains("has aborted"));
            }
            assert!(done?.output.as_ref() == Some(&output) || party == cheater, "a wrong output");
            anyhow::Ok(())
        })
    });
    results[cheater.peer() as usize].as_ref().err().map(|error| error.to_string())
}

/// The numbers of a party's messages, without those of a kind that has just been sent.
fn kinds(party: Party) -> impl Iterator<Item = (usize, (&'static str, &'static str))> {
    let all = messages(party);
    all.clone().into_iter().enumerate().filter(move |&(number, kind)| number == 0 || all[number - 1] != kind)
}

#[test]
fn the_list_has_every_message_and_honest_parties_do_not_abort() {
    for party in Party::BOTH {
        let count = Arc::new(Mutex::new(0));
        let counter = count.clone();
        assert_eq!(against(party, move |_, _| *counter.lock().unwrap() += 1), None);
        assert_eq!(*count.lock().unwrap(), messages(party).len());
    }
}

/// Alters all of each message that `check` guards.
fn is_stopped_by(check: &str) {
    for cheater in Party::BOTH {
        for (number, (kind, _)) in kinds(cheater).filter(|(_, (_, guard))| *guard == check) {
            let error = against(cheater, move |each, message| {
                message.iter_mut().filter(|_| each == number).for_each(|byte| *byte = !*byte);
            });
            assert!(
                error.as_ref().is_some_and(|error| error.contains(check)),
                "{cheater:?}'s {kind}: {error:?}"
            );
        }
    }
}

macro_rules! checks {
    ($($test:ident: $check:ident),*) => {$(
        #[test]
        fn $test() {
            is_stopped_by($check);
        }
    )*};
}
checks!(altered_points_abort: POINT, altered_seeds_abort: SEEDS, altered_choices_abort: CHOICES,
    altered_trees_abort: TREES, altered_triples_abort: TRIPLE, altered_openings_abort: OPENED,
    altered_gates_abort: GATE, altered_values_abort: LABELS, altered_masks_abort: OUTPUT);

/// Flips one bit of each kind of message in turn. The `seed` says which.
fn no_output_is_wrong(seed: u64) {
    let mut prg = Prg::new(number(seed));
    for cheater in Party::BOTH {
        let aborts = kinds(cheater).filter_map(|(number, _)| {
            // The first bit of a message is the one that most often stands for a value.
            let place = if seed == 0 { 0 } else { prg.block().to_array()[0] as usize };
            against(cheater, move |each, message| {
                message[place / 8 % message.len()] ^= u8::from(each == number) << (place % 8);
            })
        });
        assert!(aborts.count() > kinds(cheater).count() / 2);
    }
}

#[test]
fn one_altered_bit_never_gives_a_wrong_output() {
    no_output_is_wrong(0);
}

#[test]
#[ignore = "runs the protocol 700 times"]
fn nor_does_one_anywhere_in_a_message() {
    (1..=10).for_each(no_output_is_wrong);
}

/// Two ANDs, the second of which takes the first. Only the evaluator gets the output.
fn chain() -> Schedule {
    let circuit = generate::sequential(Kind::And, 2).unwrap();
    Schedule::new(circuit, &Owners::default(), Receivers::Only(Party::One), 1, Programmed::None).unwrap()
}

/// Without masks, a spoilt row fails just when its wire has one value, which would tell the garbler that value.
#[test]
fn whether_a_spoilt_row_aborts_does_not_depend_on_the_inputs() {
    let (schedule, runs) = (chain(), 100);
    let [_, aborts] = both(|channel, party| {
        let mut protocol = Authenticated::connect(channel, party).unwrap();
        let cases =
            (0..4).flat_map(|row| [[false, false], [true, false], [true, true]].map(|inputs| (row, inputs)));
        let aborts = cases.map(|(row, inputs)| {
            if party == Party::Zero {
                // The tables are the only message of that length: four rows and two bits.
                cheat(move |message| {
                    if message.len() == 4 * 16 + 1 {
                        message[16 * row] ^= 1;
                    }
                });
            }
            let input = Bits::from_fn(1, |_| inputs[party as usize]);
            let aborts = (0..runs).filter(|_| {
                let done = Evaluation::run(&mut protocol, channel, &schedule, party, &input);
                if let Err(error) = &done {
                    // The test goes on past the output's mask, which the evaluator did not read.
                    assert!(error.to_string().contains(GATE));
                    channel.receive(&mut [0; 33]).unwrap();
                    protocol.aborted = false;
                }
                done.is_err()
            });
            aborts.count()
        });
        aborts.collect::<Vec<_>>()
    });
    // Half of the runs, give or take six standard deviations.
    assert!(aborts.iter().all(|count| count.abs_diff(runs / 2) <= 30), "{aborts:?}");
}

/// What the evaluator may alter in the setup is checked before the garbler has an input. Online it always fails.
#[test]
fn an_evaluator_that_names_a_wrong_value_never_hears_from_the_garbler() {
    let schedule = chain();
    for (input, and) in [(false, 0), (false, 1), (true, 0), (true, 1)] {
        let [garbler, evaluator] = both(|channel, party| {
            let mut protocol = Authenticated::connect(channel, party).unwrap();
            let prepared = protocol.setup(channel, &schedule, &Bits::default(), None).unwrap();
            if party == Party::One {
                cheat(move |message| message[0] ^= u8::from(message.len() == 33) << and);
            }
            protocol.online(channel, prepared, &Bits::from_fn(1, |_| input)).unwrap_err().to_string()
        });
        assert!(garbler.contains(LABELS) && evaluator.contains("closed"), "{garbler}; {evaluator}");
    }
}

/// Without an AND, nothing would check the label that the garbler sends for it.
#[test]
fn a_garbler_cannot_choose_the_evaluators_input() {
    let (circuit, owners) = (generate::sequential(Kind::Xor, 1).unwrap(), "1".parse().unwrap());
    let (inputs, output) = generate::instances(&circuit, &owners, 1, 1);
    let schedule = Schedule::new(circuit, &owners, Receivers::Both, 1, Programmed::None).unwrap();
    let [_, evaluators] = both(|channel, party| {
        let mut protocol = Authenticated::connect(channel, party).unwrap();
        let prepared = protocol.setup(channel, &schedule, &Bits::default(), None).unwrap();
        let mut is_first = true;
        if party == Party::Zero {
            cheat(move |message| message[0] ^= u8::from(std::mem::take(&mut is_first)));
        }
        protocol.online(channel, prepared, &inputs[party as usize]).unwrap()
    });
    assert_eq!(evaluators, Some(output));
}

/// It would have a party run both directions of the OTs with itself, whose MACs would then pass its own checks.
#[test]
fn a_peer_that_sends_every_message_back_is_stopped() {
    for party in Party::BOTH {
        let error = Authenticated::connect(&mut Channel::over(Echo::default()), party).err().unwrap();
        assert!(error.to_string().contains("own message back"));
    }
}

#[test]
fn a_peer_that_only_sends_cannot_fill_the_memory() {
    let [mut near, mut far] = crate::channel::pair();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            Authenticated::connect(&mut far, Party::One).unwrap();
            far.send(&vec![0; 2 * LEAD_BYTES])
        });
        Authenticated::connect(&mut near, Party::Zero).unwrap();
        let error = (0..).find_map(|_| near.has(usize::MAX).err()).unwrap();
        drop(near);
        assert!(error.to_string().contains("sends more than"));
    });
}
