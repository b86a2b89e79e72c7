//! Programs on words in the enclave, under the protocol that circuits have.

mod support;

use circuit_form::{CircuitHash, Owners};
use sgx2pc_core::{
    boundary::Request,
    messages::{Refusal, Term, Terms},
};
use support::rig::{Rig, output};
use word_cases::{every_kernel, instances, random};
use word_form::{Binary, MAX_BYTES, Op, Program, Step, Type, View};

/// A byte from each party. `op` takes them `count` times over, and the output is the sum.
fn repeated(op: Binary, count: u32) -> Program {
    let view = |step, stride| View { step, offset: 0, strides: vec![stride] };
    let steps = [
        (1, Op::Input),
        (1, Op::Input),
        (count, Op::Binary(op, view(0, 0), view(1, 0))),
        (count, Op::Sum(view(2, 1))),
    ];
    let steps = steps.map(|(length, op)| Step { dtype: Type::Uint8, shape: vec![length], op });
    Program::new(steps.into(), vec![3]).unwrap()
}

const SIX_AND_THREE: [&str; 2] = ["01100000", "11000000"];

#[test]
fn one_channel_serves_many_programs_owners_and_batches() {
    let mut rig = Rig::new();
    for seed in 0..60 {
        let program = random(seed);
        let owners: Owners = ["0,1", "1,0", "0", "1", "0,1,0"][seed as usize % 5].parse().unwrap();
        assert_eq!(rig.enclave.load_program(&program).unwrap(), program.hash());
        for batch in [3, 1] {
            let (inputs, expected) = instances(&program, &owners, batch as usize, seed + u64::from(batch));
            let terms = rig.terms(&format!("{seed} {batch}"));
            let terms = Terms { circuit: program.hash(), owners: owners.clone(), batch, ..terms };
            let outcomes = rig.compute([&terms; 2], [&inputs[0].to_text(), &inputs[1].to_text()]);
            assert!(outcomes == [(); 2].map(|()| output(&expected.to_text())), "seed {seed}");
        }
    }
    rig.assert_still_serves();
}

#[test]
fn only_the_program_that_both_parties_pin_is_evaluated() {
    let (mut rig, [sum, product]) = (Rig::new(), [Binary::Add, Binary::Multiply].map(|op| repeated(op, 1)));
    let compute = |rig: &mut Rig, id, pins: [CircuitHash; 2]| {
        let terms = pins.map(|circuit| Terms { circuit, ..rig.terms(id) });
        let [ours, theirs] = rig.compute(terms.each_ref(), SIX_AND_THREE);
        assert_eq!(ours, theirs);
        ours
    };
    rig.enclave.load_program(&product).unwrap();
    assert_eq!(compute(&mut rig, "a", [sum.hash(); 2]), Err(Refusal::UnknownCircuit));
    rig.enclave.load_program(&sum).unwrap();
    assert_eq!(compute(&mut rig, "b", [sum.hash(), product.hash()]), Err(Refusal::Mismatch(Term::Circuit)));
    assert_eq!(compute(&mut rig, "c", [sum.hash(); 2]), output("10010000"));
    assert_eq!(compute(&mut rig, "d", [product.hash(); 2]), output("01001000"));
}

#[test]
fn a_short_input_and_too_much_work_are_refused() {
    let mut rig = Rig::new();
    let circuit = rig.enclave.load_program(&repeated(Binary::Divide, 1 << 20)).unwrap();
    let terms = Terms { circuit, ..rig.terms("short") };
    let short = Refusal::InputSize { party: 1, expected: 8, got: 7 };
    assert_eq!(rig.compute([&terms; 2], ["00000000", "0000000"]), [Err(short), Err(short)]);
    let (terms, input) = (Terms { circuit, batch: 4096, ..rig.terms("long") }, "0".repeat(8 * 4096));
    assert_eq!(rig.compute([&terms; 2], [&input; 2]), [Err(Refusal::TooLarge), Err(Refusal::TooLarge)]);
}

#[test]
fn a_malformed_program_is_refused_and_the_enclave_goes_on() {
    let (mut rig, good) = (Rig::new(), every_kernel(Type::Int16, 2, 3).encode());
    let mut refusal =
        |bytes: &[u8]| rig.enclave.call(&Request::Program(bytes)).unwrap().events().unwrap_err().to_string();
    for length in 0..good.len() {
        assert!(refusal(&good[..length]).contains("not the canonical form"), "{length} bytes");
    }
    // It claims 2^62 steps.
    assert!(refusal(b"B2PW\x01\x80\x80\x80\x80\x80\x80\x80\x80\x40\x01").contains("not the canonical form"));
    // Its second step copies two elements from an input of one.
    assert!(
        refusal(b"B2PW\x01\x02\x01\x00\x00\x01\x01\x02\x02\x00\x00\x01\x02\x01\x01")
            .contains("leaves the array")
    );
    assert!(refusal(&vec![0; MAX_BYTES + 1]).contains("the limit is"));
    rig.assert_still_serves();
}
