//! The canonical form of a program on words, as a host may hand it to the enclave.

use circuit_form::{Owners, bits::Bits};
use word_evaluator::Evaluator;
use word_form::{Program, Type};

/// The reference is slow, so a larger program is only decoded.
const MOST_WORK: u64 = 200_000;

pub fn seeds() -> Vec<Vec<u8>> {
    let kernels = [Type::Bool, Type::Int8, Type::Uint64].map(|dtype| word_cases::every_kernel(dtype, 2, 3));
    let random = (0..).map(word_cases::random).filter(|program| program.encoded_bytes() < 1000).take(8);
    kernels.into_iter().chain(random).map(|program| program.encode()).collect()
}

pub fn check(bytes: &[u8]) -> bool {
    let Ok(program) = Program::decode(bytes) else { return false };
    assert!(program.encode() == bytes, "a program has a second encoding");
    Evaluator::heap_bytes(&program).expect("it is short");
    if program.work() <= MOST_WORK {
        let (owners, batch) = (Owners::default(), 1 + bytes.len() % 2);
        let (inputs, expected) = word_cases::instances(&program, &owners, batch, 0);
        let mut evaluator = Evaluator::new(program).expect("it is small");
        let output = evaluator.evaluate(&owners, batch, inputs.each_ref().map(Bits::packed));
        assert!(output.expect("it is small")[..] == *expected.packed());
    }
    true
}
