//! The enclave's evaluator, on a circuit that is loaded.

use std::array;

use anyhow::{Result, ensure};
use circuit_form::{Decoder, Owners};
use circuitgen::{Bits, Circuit};
use sgx2pc_core::evaluator::Evaluator;

use crate::{case::Case, rounds::Rounds, span};

/// A round has several evaluations, so that a cost which only some of them pay is part of its time.
const EVALUATIONS: usize = 5;
/// A batch cycles through this many cases. It is odd, so that a mix-up of lanes shows in the output.
const CASES: usize = 3;

pub fn run(circuit: &Circuit, batch: usize, count: usize) -> Result<Rounds> {
    let (mut evaluator, owners) = (load(circuit)?, Owners::default());
    let cases = (0..CASES).map(|number| Case::new(circuit, number)).collect::<Result<Vec<_>>>()?;
    let batches: [Case; EVALUATIONS] = array::from_fn(|first| joined(&cases, first, batch));
    let mut rounds = Rounds::default();
    for _ in 0..count {
        let (outputs, ns) = span::timed(|| {
            batches
                .each_ref()
                .map(|case| evaluator.evaluate(&owners, batch, case.inputs.each_ref().map(Bits::packed)))
        });
        let outputs = outputs.into_iter().collect::<Result<Vec<_>, _>>()?;
        let outputs = outputs.iter().map(|output| &output[..]);
        ensure!(
            outputs.clone().eq(batches.iter().map(|case| case.expected.packed())),
            "the evaluator's output is wrong"
        );
        rounds.add(ns, outputs);
    }
    Ok(rounds)
}

fn load(circuit: &Circuit) -> Result<Evaluator> {
    Ok(circuit.encoding().chunks().try_fold(Decoder::default(), Decoder::feed)?.finish()?.0)
}

/// `batch` cases from `first` on, packed one after the other.
fn joined(cases: &[Case], first: usize, batch: usize) -> Case {
    let join = |part: fn(&Case) -> &Bits| {
        Bits::concat(&cases.iter().cycle().skip(first).take(batch).map(part).cloned().collect::<Vec<_>>())
    };
    Case {
        inputs: [join(|case| &case.inputs[0]), join(|case| &case.inputs[1])],
        expected: join(|case| &case.expected),
    }
}
