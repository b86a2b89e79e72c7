//! The evaluator against the plain reference.

use circuit_form::{Owners, bits::Bits};
use word_cases::{TYPES, edges, every_kernel, instances, packed, random};
use word_evaluator::Evaluator;
use word_form::Program;

/// Names the first step whose output is wrong.
#[track_caller]
fn assert_same(program: &Program, found: &[u8], expected: &Bits, case: &str) {
    let found = Bits::from_packed(found, expected.len()).expect("the output has its length").to_text();
    let wrong = found.bytes().zip(expected.to_text().bytes()).position(|(ours, right)| ours != right);
    let Some(mut bit) = wrong.map(|bit| bit as u64) else { return };
    for step in program.outputs().iter().cycle().map(|&step| &program.steps()[step as usize]) {
        bit = bit.checked_sub(step.bits()).unwrap_or_else(|| panic!("{case}: bit {bit} of {step:?}"));
    }
}

/// One evaluator takes all the batches, as in an enclave.
fn check(program: &Program, owners: &Owners, batches: &[usize], seed: u64) {
    let mut evaluator = Evaluator::new(program.clone()).unwrap();
    for &batch in batches {
        let (inputs, expected) = instances(program, owners, batch, seed + batch as u64);
        let output = evaluator.evaluate(owners, batch, inputs.each_ref().map(Bits::packed)).unwrap();
        assert_same(program, &output, &expected, &format!("seed {seed}, batch {batch}"));
    }
}

#[test]
fn every_operation_on_every_pair_of_edge_values() {
    for dtype in TYPES {
        let edges = edges(dtype);
        let (program, count) = (every_kernel(dtype, 1, edges.len() as u32), edges.len());
        let mut evaluator = Evaluator::new(program.clone()).unwrap();
        for turn in 0..count {
            let inputs = [edges.to_vec(), [&edges[turn..], &edges[..turn]].concat()];
            let [a, b] = inputs.each_ref().map(|values| packed(values, dtype));
            let output = evaluator.evaluate(&Owners::default(), 1, [a.packed(), b.packed()]).unwrap();
            assert_same(&program, &output, &word_cases::evaluate(&program, &inputs), &format!("turn {turn}"));
        }
    }
}

#[test]
fn every_operation_on_short_and_long_rows() {
    let shapes = [(1, 1), (70, 2), (37, 3), (300, 4), (35, 5), (9, 33), (3, 128), (1, 2500)];
    for (seed, (rows, row)) in (0..).zip(shapes) {
        TYPES
            .into_iter()
            .for_each(|dtype| check(&every_kernel(dtype, rows, row), &Owners::default(), &[1], seed));
    }
}

#[test]
fn seeded_random_programs_with_any_owners_and_batches() {
    for seed in 0..1500 {
        let owners = ["0,1", "1,0", "0", "1", "0,1,0"][seed as usize % 5].parse().unwrap();
        check(&random(seed), &owners, if seed % 7 == 0 { &[3, 1] } else { &[1] }, seed);
    }
}
