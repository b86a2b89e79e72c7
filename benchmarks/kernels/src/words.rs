//! The enclave's evaluator on a program on words.

use std::{fs, hint::black_box, path::Path};

use anyhow::Result;
use circuitgen::words::Traced;
use serde_json::{Value, json};
use word_evaluator::Evaluator;

use crate::{ROUNDS, median_ms, warm_time};

pub fn measure(program: &Path, input: &Path) -> Result<Value> {
    let mut evaluator = Evaluator::new(Traced::read(program)?.program)?;
    let (owners, input) = ("0".parse()?, fs::read(input)?);
    let mut evaluate = || evaluator.evaluate(&owners, 1, [&input, &[]]);
    let output = hex::encode(&evaluate()?[..]);
    let times = (0..ROUNDS).map(|_| warm_time(|| drop(black_box(evaluate())))).collect();
    Ok(json!({"ms": median_ms(times), "output": output}))
}
