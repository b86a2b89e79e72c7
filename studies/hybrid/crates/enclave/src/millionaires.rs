//! Whether Alice's number is greater than Bob's. Both have their least significant byte first.

use enclave_service::Refusal;

use crate::{Fault, Outcome, filled, numbers, oblivious::select};

fn outcome(greater: u8) -> Result<Outcome, Refusal> {
    Ok(Outcome { output: filled(greater, 1)?, fault: Fault::NONE })
}

/// Stops at the highest byte that differs.
pub fn naive([alices, bobs]: [&[u8]; 2]) -> Result<Outcome, Refusal> {
    outcome(alices.iter().rev().gt(bobs.iter().rev()).into())
}

pub fn oblivious(inputs: [&[u8]; 2]) -> Result<Outcome, Refusal> {
    let [alices, bobs] =
        inputs.map(|bytes| numbers::<8>(bytes).chain(numbers::<1>(bytes.as_chunks::<8>().1)));
    outcome(alices.zip(bobs).fold(0, |greater, (a, b)| select(a == b, greater, (a > b).into())) as u8)
}
