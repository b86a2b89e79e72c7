//! The evaluator's loops and lane widths, each against evaluation in the clear.

mod support;

use circuit_form::{Decoder, Owners, bits::Bits};
use circuitgen::{
    Circuit,
    generate::{self, Kind},
};
use sgx2pc_core::evaluator::Evaluator;
use support::circuits::{draw, every_loop, long_universal, patterned};

fn check(circuit: &Circuit, batches: &[usize], mut state: u64) {
    let mut bytes = vec![];
    circuit.encode(|chunk| std::io::Write::write_all(&mut bytes, chunk)).unwrap();
    let (mut evaluator, _) = Decoder::<Evaluator>::default().feed(&bytes).unwrap().finish().unwrap();
    for &batch in batches {
        let mut group = |size: u32| Bits::from_fn(size as usize, |_| draw(&mut state, 4) > 0);
        let instances: Vec<_> =
            (0..batch).map(|_| [0, 1].map(|index| group(circuit.shape().input_groups[index]))).collect();
        let expected: Vec<_> = instances.iter().map(|groups| circuit.evaluate(groups).unwrap()).collect();
        let inputs = [0, 1].map(|party| {
            Bits::concat(&instances.iter().map(|groups| groups[party].clone()).collect::<Vec<_>>())
        });
        let output =
            evaluator.evaluate(&Owners::default(), batch, inputs.each_ref().map(Bits::packed)).unwrap();
        assert!(output[..] == *Bits::concat(&expected).packed(), "batch {batch}");
    }
}

#[test]
fn every_loop_at_every_width() {
    [every_loop(), long_universal()].iter().for_each(|circuit| check(circuit, &[1, 8, 9, 64, 65, 257], 1));
    (0..40).for_each(|seed| check(&patterned(seed), &[1, 8, 9, 64, 65, 257, 2], seed));
}

#[test]
fn the_generated_families() {
    for kind in [Kind::And, Kind::Xor, Kind::Mixed] {
        let circuits = [
            generate::sequential(kind, 1000),
            generate::parallel(kind, 10_000),
            generate::random(kind, 30_000, None, 1),
        ];
        circuits.into_iter().for_each(|circuit| check(&circuit.unwrap(), &[1, 20, 70], 1));
    }
}

#[test]
fn large_circuits_get_narrow_lanes_and_fit_the_small_enclaves() {
    let shape =
        |gates| circuit_form::Shape { input_groups: vec![1, 1], gates, outputs: 3163, universal: false };
    let heap = |gates| sgx2pc::enclave::BASE_HEAP_BYTES + Evaluator::heap_bytes(&shape(gates), 0);
    assert!(heap(1_000_000) <= 16 << 20 && heap(3163 * 3163) <= 92 << 20);
    let bytes_a_wire = |gates| Evaluator::batch_heap_bytes(&shape(gates), 1024) / u64::from(gates);
    assert_eq!([100_000, 1_000_000, 10_000_000].map(bytes_a_wire), [32, 8, 0]);
}
