//! `circuitgen stats`.

use std::fmt::Write;

use anyhow::Result;
use circuitgen::{Port, Ports, Stats, formats::Synthesis, functions::Optimise, words::Traced, xors};
use serde::Serialize;

use super::source::Source;

/// What does not apply to a file is left out.
#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    stats: Stats,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    netlist: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    ports: Option<Ports>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unread_groups: Vec<usize>,
    /// Why its ports cannot be read as numbers.
    #[serde(skip_serializing_if = "Option::is_none")]
    no_numbers: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hidden_xors: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    synthesis: Option<Synthesis>,
}

fn of_words(traced: &Traced, json: bool) -> String {
    let (program, ports) = (&traced.program, traced.ports());
    let (shape, hash, steps, work) =
        (program.shape(), hex::encode(program.hash()), program.steps().len(), program.work());
    if json {
        let [size, depth] =
            [Optimise::Size, Optimise::Depth].map(|form| traced.most_gates(form).unwrap_or(u64::MAX));
        return serde_json::json!({
            "inputs": shape.inputs(), "input_groups": shape.input_groups, "outputs": shape.outputs, "hash": hash,
            "steps": steps, "work": work, "ports": ports, "most_gates": {"size": size, "depth": depth},
        })
        .to_string();
    }
    let ports = format!("{} -> {}", listed(&ports.inputs), listed(&ports.outputs));
    format!(
        "a program on words\nsteps      {steps}\nwork       {work}\nhash       {hash}\nports      {ports}"
    )
}

pub fn text(source: &Source, json: bool) -> Result<String> {
    if let Some(traced) = source.words()? {
        return Ok(of_words(&traced, json));
    }
    let (circuit, synthesis) = source.read()?;
    let (netlist, hidden_xors) =
        (circuit.is_netlist(), Some(xors::hidden(&circuit)).filter(|&count| count > 0));
    let ports = Some(circuit.ports()).filter(|ports| netlist || ports.outputs.len() > 1);
    let no_numbers = circuit.check_numbers().err().map(|error| error.to_string());
    // Finding them takes two more passes over the gates.
    let unread_groups = if json { circuit.unread_groups() } else { Vec::new() };
    let report =
        Report { stats: circuit.stats(), netlist, ports, unread_groups, no_numbers, hidden_xors, synthesis };
    if json {
        return Ok(serde_json::to_string(&report)?);
    }
    let mut text = report.stats.to_string();
    if let Some(Ports { inputs, outputs, .. }) = &report.ports {
        write!(text, "\nports      {} -> {}", listed(inputs), listed(outputs))?;
    }
    if let Some(Synthesis { front_end, top, .. }) = &report.synthesis {
        write!(text, "\nsynthesis  {top}, with {front_end}")?;
    }
    if let Some(cause) = &report.no_numbers {
        write!(text, "\nIt takes no numbers, because {cause}.")?;
    }
    if let Some(count) = hidden_xors {
        write!(text, "\nIts ANDs hide {count} XORs. `circuitgen convert --recover-xors` makes them free.")?;
    }
    Ok(text)
}

fn listed(ports: &[Port]) -> String {
    let shown = ports.iter().take(16).map(|port| format!("{}[{}]", port.name.escape_debug(), port.bits));
    shown.chain((ports.len() > 16).then(|| "...".into())).collect::<Vec<_>>().join(", ")
}
