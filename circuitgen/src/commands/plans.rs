//! `circuitgen survey` and `circuitgen schedule`, through which a planner prices its plans and runs one.

use std::{
    collections::BTreeMap,
    io::{self, Write},
    path::Path,
};

use anyhow::Result;
use circuit_form::Owners;
use circuitgen::words::{Plan, Traced};
use serde::Deserialize;

use super::destination::Destination;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Question {
    owners: String,
    batch: u32,
    rounds: BTreeMap<String, u64>,
    plans: Vec<String>,
}

pub fn survey(program: &Path) -> Result<()> {
    let traced = Traced::read(program)?;
    let Question { owners, batch, rounds, plans } = serde_json::from_str(&io::read_to_string(io::stdin())?)?;
    let owners: Owners = owners.parse()?;
    let survey =
        |plan: &String| traced.survey(&Plan::parse(plan, &traced.program, owners.clone(), batch)?, &rounds);
    let plans = plans.iter().map(survey).collect::<Result<Vec<_>>>()?;
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string(&(traced.outline(&owners), plans))?)?)
}

pub fn schedule(program: &Path, owners: Owners, batch: u32, output: &Path) -> Result<()> {
    let traced = Traced::read(program)?;
    let plan = Plan::parse(&io::read_to_string(io::stdin())?, &traced.program, owners, batch)?;
    let mut file = Destination::open(output, 0o666)?;
    traced.schedule(&plan, &mut file)?;
    Ok(file.commit()?)
}
