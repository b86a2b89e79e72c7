//! `circuitgen eval`.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use circuit_form::MAX_BATCH;
use circuitgen::{
    formats,
    values::{self, BitOrder, Notation, Value},
    words::Loadable,
};
use zeroize::Zeroizing;

/// The command's arguments.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: super::source::Source,
    /// One input group as 0s and 1s, first wire first, or as a number: 0x2a in hex, 0d42 in decimal.
    /// Give it once for each group that is not empty. With its name, as in a=42, the outputs are printed by name too.
    /// An array port takes its elements, as in x=1,2,3,4.
    #[arg(long = "input", value_name = "VALUE")]
    inputs: Vec<String>,
    /// Reads the groups from a file instead, one a line.
    #[arg(long, value_name = "FILE", conflicts_with = "inputs")]
    input_file: Option<PathBuf>,
    /// Evaluates N instances and prints a line for each. The inputs are the groups of each instance in turn.
    #[arg(long, value_name = "N", default_value = "1", value_parser = batch)]
    batch: usize,
    /// The programming, if the circuit is universal. All instances share it.
    #[arg(long, value_name = "FILE")]
    programming: Option<PathBuf>,
    /// Which end of a number is on the first wire of an input group, and of the output [default: lsb-first]
    #[arg(long)]
    bit_order: Option<BitOrder>,
    /// How to print the output [default: bits, or decimal by name]
    #[arg(long)]
    print: Option<Notation>,
    /// Prints each output port on a line of its own, after its name.
    #[arg(long)]
    by_name: bool,
}

fn batch(text: &str) -> Result<usize> {
    let instances = super::count::count(text)?;
    ensure!((1..=MAX_BATCH.into()).contains(&instances), "a batch has from 1 to {MAX_BATCH} instances");
    Ok(instances as usize)
}

pub fn run(args: Args) -> Result<()> {
    let circuit = args.source.loadable()?;
    let (shape, file, batch, ports) =
        (&circuit.shape(), args.source.file.display(), args.batch, circuit.ports());
    let order = args.bit_order.unwrap_or(BitOrder::LsbFirst);
    let groups = shape.input_groups[shape.universal.into()..].iter().filter(|&&width| width > 0).count();
    let mut has_names = args.inputs.iter().any(|text| text.contains('='));
    let given: Vec<Value> = match &args.input_file {
        Some(path) => {
            let (inputs, has_numbers) = formats::read_inputs(path, Some(&ports.inputs), order)?;
            has_names = has_numbers;
            inputs.into_iter().map(Value::Bits).collect()
        }
        None if has_names => {
            let (mut all, size) = (Vec::new(), if batch == 1 { args.inputs.len() } else { groups.max(1) });
            for texts in Zeroizing::new(args.inputs).chunks(size) {
                let found = values::assign(texts, &ports.inputs, order);
                let first = 1 + all.len();
                all.extend(
                    found
                        .map_err(|(index, cause)| anyhow!("input {}: {cause}", first + index))?
                        .into_iter()
                        .map(Value::Bits),
                );
            }
            all
        }
        // Not left to clap, whose message would repeat the value.
        None => (1..)
            .zip(Zeroizing::new(args.inputs).iter())
            .map(|(number, text)| text.parse().with_context(|| format!("input {number}")))
            .collect::<Result<_>>()?,
    };
    let by_name = has_names || args.by_name;
    let notation = args.print.unwrap_or(if by_name { Notation::Decimal } else { Notation::Bits });
    let takes_numbers = has_names || given.iter().any(|value| matches!(value, Value::Number(_)));
    if args.bit_order.is_none() && (takes_numbers || notation != Notation::Bits) {
        circuit.check_numbers().map_err(|error| anyhow!("{file}: {error}, or give --bit-order"))?;
    }
    let programming = match (&args.programming, &circuit) {
        (Some(path), Loadable::Gates(circuit)) => vec![formats::read_programming(path, circuit)?],
        (Some(_), Loadable::Words(_)) => bail!("{file} is a program on words, so it takes no --programming"),
        (None, _) if shape.universal => bail!("{file} is universal, so it needs --programming"),
        (None, _) => Vec::new(),
    };
    // For a single instance, the evaluation says more exactly what is wrong.
    ensure!(
        batch == 1 || given.len() == batch * groups,
        "{file}: a batch of {batch} takes {} inputs, {groups} for each instance in turn, but got {}",
        batch * groups,
        given.len()
    );

    // Nothing is printed unless every instance is well-formed.
    let (each, mut lines) = (given.len() / batch, String::new());
    for instance in 0..batch {
        let place = || if batch == 1 { file.to_string() } else { format!("{file}: instance {instance}") };
        let inputs =
            values::to_inputs(&given[instance * each..][..each], shape, order).with_context(place)?;
        let output = circuit.evaluate(&[programming.clone(), inputs].concat()).with_context(place)?;
        lines += &match by_name {
            true => values::by_name(&output, &ports.outputs, notation, order),
            false => notation.format(&output, order) + "\n",
        };
    }
    Ok(io::stdout().write_all(lines.as_bytes())?)
}
