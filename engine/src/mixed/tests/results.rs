//! Outputs against the plain evaluation of the same program.

use circuit_form::Party;
use circuitgen::words::listing::Ots;
use word_cases::{TYPES, edges, packed};
use word_form::Binary;

use super::*;
use crate::channel::both;

/// Evaluates without a barrier, with one, and without one again.
fn check(job: &Job, inputs: &[Bits; 2], expected: &Bits, name: &str) {
    let outputs = both(|channel, party| {
        let mut own = Connected::new(channel, party, job.listing.ots).unwrap();
        [false, true, false]
            .map(|has_barrier| evaluate(&mut own, channel, job, &inputs[party as usize], has_barrier))
    });
    for (party, outputs) in Party::BOTH.into_iter().zip(outputs) {
        let expected = job.receivers.include(party).then_some(expected);
        assert_eq!(outputs.map(|output| output.as_ref() == expected), [true; 3], "{name}, {party:?}");
    }
}

/// Two shared words, each from a part of each party's, and the parts that make them all pairs of edges.
fn pairs_of_edges(dtype: Type, letter: char) -> (Sketch, [View; 6], Vec<Vec<i128>>) {
    let (mut sketch, edges) = (Sketch::default(), edges(dtype));
    let [a, b, c, d] = [(); 4].map(|()| sketch.add('y', dtype, &[16], Op::Input));
    let x = sketch.add(letter, dtype, &[16], Op::Binary(Binary::Add, a.clone(), c.clone()));
    let y = sketch.add(letter, dtype, &[16], Op::Binary(Binary::Add, b.clone(), d.clone()));
    // The parts are edges too, so their sums carry in every way.
    let own = [3, 7].map(|step| (0..16).map(|index| edges[(index * step + 5) % 16]).collect::<Vec<_>>());
    let rest =
        own.each_ref().map(|own| own.iter().zip(edges).map(|(own, edge)| edge - own).collect::<Vec<_>>());
    let wrapped =
        |values: Vec<i128>| values.into_iter().map(|value| word_cases::wrapped(value, dtype)).collect();
    (sketch, [a, b, c, d, x, y], own.into_iter().chain(rest).map(wrapped).collect())
}

fn check_edges(sketch: &Sketch, outputs: &[View], groups: &[Vec<i128>]) {
    let (program, dtype) = (sketch.program(outputs), sketch.steps[0].dtype);
    let job = job(&program, &sketch.letters, &"0,0,1".parse().unwrap(), Receivers::Both, 1);
    let inputs = [&groups[..2], &groups[2..]].map(|own| packed(&own.concat(), dtype));
    check(&job, &inputs, &word_cases::evaluate(&program, groups), &format!("{dtype:?}, {}", sketch.letters));
}

#[test]
fn each_conversion_keeps_the_edges_of_each_width() {
    for (&dtype, from) in TYPES[1..].iter().flat_map(|dtype| "aybd".chars().map(move |from| (dtype, from))) {
        let (mut sketch, [.., x, y], groups) = pairs_of_edges(dtype, from);
        let mut outputs = Vec::new();
        for to in "aybd".chars() {
            outputs.push(sketch.add(to, dtype, &[16], Op::Binary(Binary::Subtract, x.clone(), y.clone())));
            outputs.push(sketch.add(to, Type::Uint8, &[16], Op::Cast(x.clone())));
        }
        check_edges(&sketch, &outputs, &groups);
    }
}

#[test]
fn each_product_is_right_at_the_edges_of_each_width() {
    for &dtype in &TYPES[1..] {
        let (mut sketch, [a, b, c, _, x, y], groups) = pairs_of_edges(dtype, 'a');
        let laid = |view: &View, strides: &[i32]| View { strides: strides.into(), ..*view };
        let less = sketch.add('d', Type::Bool, &[16], Op::Binary(Binary::Less, x.clone(), b));
        let own_bit = sketch.add('y', Type::Bool, &[16], Op::Cast(c.clone()));
        let [bit, own] = [&less, &own_bit].map(|view| sketch.add('a', dtype, &[16], Op::Cast(view.clone())));
        let constant = packed(&edges(dtype), dtype).packed().into();
        let constant = sketch.add('y', dtype, &[16], Op::Constant(constant));
        let mut outputs = Vec::new();
        for left in [&x, &a, &c, &bit, &own, &constant] {
            for right in [&x, &y, &a, &c, &constant] {
                let multiply = |left, right| Op::Binary(Binary::Multiply, left, right);
                outputs.push(sketch.add('a', dtype, &[16], multiply(left.clone(), right.clone())));
                outputs.push(sketch.add(
                    'a',
                    dtype,
                    &[16, 16],
                    multiply(laid(left, &[0, 1]), laid(right, &[1, 0])),
                ));
                let matrices = Op::Dot(laid(left, &[4, 0, 1]), laid(right, &[0, 1, 4]));
                outputs.push(sketch.add('a', dtype, &[4, 3, 4], matrices));
            }
            outputs.push(sketch.add('a', dtype, &[16], Op::Select(less.clone(), left.clone(), y.clone())));
        }
        check_edges(&sketch, &outputs, &groups);
    }
}

#[test]
fn an_array_of_both_parties_elements_needs_no_ot_while_they_stay_apart() {
    for letters in ["aaaaba", "bbbbbb", "abadab", "yyyyyy", "yabyay"] {
        let (mut sketch, [a, _, c, _, x, _], groups) = pairs_of_edges(Type::Int16, 'a');
        let (mut letters, word) = (letters.chars(), Type::Int16);
        let constant = packed(&edges(word).repeat(2), word).packed().into();
        let constant = sketch.add('y', word, &[32], Op::Constant(constant));
        let joined = sketch.add('y', word, &[32], Op::Join(0, vec![(16, a), (16, c)]));
        let joined =
            sketch.add('y', word, &[32], Op::Take(0, joined, (0..32).map(|at| at * 7 % 32).collect()));
        let mut binary = |op, a: &View, b: &View| {
            let letter = letters.next().filter(|&letter| letter != 'a' || (op as u8) < 3).unwrap_or('b');
            sketch.add(letter, word, &[32], Op::Binary(op, a.clone(), b.clone()))
        };
        let less = binary(Binary::Subtract, &constant, &joined);
        let product = binary(Binary::Multiply, &less, &joined);
        let sum = binary(Binary::Add, &product, &constant);
        let least = binary(Binary::Minimum, &sum, &constant);
        let apart = binary(Binary::Multiply, &least, &less);
        // Reversed, its lanes meet those of the other party.
        let met = binary(Binary::Multiply, &apart, &View { offset: 31, strides: vec![-1], ..apart });
        let shared = sketch.add('a', word, &[16], Op::Binary(Binary::Multiply, apart.clone(), x));
        check_edges(&sketch, &[apart.clone(), met, shared], &groups);
        let job =
            job(&sketch.program(&[apart]), &sketch.letters, &"0,0,1".parse().unwrap(), Receivers::Both, 1);
        assert_eq!(job.listing.ots, Ots::None, "{}", sketch.letters);
    }
}

#[test]
fn every_operation_is_right_on_what_one_party_knows() {
    for dtype in TYPES {
        let (program, owners) = (word_cases::every_kernel(dtype, 3, 7), "1".parse().unwrap());
        let job = job(&program, &"y".repeat(program.steps().len()), &owners, Receivers::Both, 2);
        let (inputs, expected) = word_cases::instances(&program, &owners, 2, 0);
        assert_eq!(job.listing.ots, Ots::None);
        check(&job, &inputs, &expected, &format!("{dtype:?}"));
    }
}

/// Returns the OTs that it needed.
fn check_random(seed: u64) -> Ots {
    let program = word_cases::random(seed);
    let mut dice = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mut below = |bound: usize| {
        dice = dice.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (dice >> 33) as usize % bound
    };
    let owners = Owners::new((0..5).map(|_| Party::BOTH[below(2)]).collect()).unwrap();
    let mut letters = "y".repeat(program.steps().len());
    for step in 0..letters.len() {
        letters.replace_range(step..=step, ["a", "a", "y", "b", "d"][below(5)]);
        if Plan::parse(&format!("own:{letters}"), &program, owners.clone(), 1).is_err() {
            letters.replace_range(step..=step, ["y", "b", "d"][below(3)]);
        }
    }
    let (receivers, batch) = (["0", "1", "0,1"][below(3)].parse().unwrap(), [1, 1, 3][below(3)]);
    let (inputs, expected) = word_cases::instances(&program, &owners, batch, seed);
    let job = job(&program, &letters, &owners, receivers, batch as u32);
    check(&job, &inputs, &expected, &format!("seed {seed}"));
    job.listing.ots
}

fn seeds(most_work: u64) -> impl Iterator<Item = u64> {
    (0..).filter(move |&seed| word_cases::random(seed).work() < most_work)
}

#[test]
fn random_plans_of_random_programs_are_right() {
    let needed: Vec<_> = seeds(20_000).take(40).map(check_random).collect();
    assert!([Ots::None, Ots::Few, Ots::Forward, Ots::Both].iter().all(|kind| needed.contains(kind)));
}

#[test]
#[ignore = "slow"]
fn so_are_those_of_larger_programs() {
    seeds(100_000).take(400).map(check_random).for_each(drop);
}

#[test]
fn a_file_that_is_no_whole_listing_is_refused() {
    let (sketch, [.., x, _], _) = pairs_of_edges(Type::Int8, 'y');
    let file = job(&sketch.program(&[x]), &sketch.letters, &"0,0,1".parse().unwrap(), Receivers::Both, 1)
        .listing
        .encode();
    assert!(Listing::decode(b"R 32\n").unwrap_err().to_string().contains("no listing"));
    assert!(
        (4..file.len())
            .all(|end| Listing::decode(&file[..end]).unwrap_err().to_string().contains("cut short"))
    );
}
