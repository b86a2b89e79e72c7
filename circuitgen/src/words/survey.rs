//! What a planner needs to know: the choices that each step has, and the work and the rounds that a plan takes.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use circuit_form::{ONE, Owners, Wire, ZERO};
use hashbrown::HashSet;
use serde::Serialize;
use word_form::{Binary, Op, Step, View};

use super::{
    Plan, Traced,
    graph::{Node, Sharing},
    listing::{self, Holder},
    lowering::Lowered,
    plan::{fits_arithmetic, given, holders, read_whole, reads},
    vectors::with_vectors,
};

/// A step, as a planner sees it.
#[derive(Serialize)]
pub struct Outline {
    operation: String,
    line: u32,
    bits: u32,
    elements: usize,
    given: bool,
    /// Whether one party can compute it.
    private: bool,
    /// Whether it can run in arithmetic sharing, in a ring of at least its bits.
    fits_arithmetic: bool,
    /// Each step that it reads, with how many elements it would convert, and where those start.
    reads: Vec<(u32, u64, u32)>,
}

/// Work, by the names of the units in a table of costs.
#[derive(Clone, Default, Serialize)]
pub struct Work {
    /// For each unit: its gates on whole arrays, and their lanes.
    units: BTreeMap<&'static str, [u64; 2]>,
    /// The rounds of the longest chain. For a step, the chain is within it.
    pub(super) rounds: u64,
    /// For a step: the different wires of its result, and its bits below the zeros at its top.
    wires: usize,
    bits: usize,
}

impl Work {
    pub(super) fn add(&mut self, unit: &'static str, [gates, lanes]: [u64; 2]) {
        let own = self.units.entry(unit).or_default();
        *own = [own[0] + gates, own[1] + lanes];
    }
}

/// The work of a plan, in all and for each step.
#[derive(Serialize)]
pub struct Survey {
    pub(super) total: Work,
    pub(super) steps: Vec<Work>,
}

impl Traced {
    /// One for each step.
    pub fn outline(&self, owners: &Owners) -> Vec<Outline> {
        let (steps, given) = (self.program.steps(), given(&self.program));
        let (whole, holders) = (read_whole(steps, |_| ()), holders(&self.program, owners));
        let outline = |(number, step): (usize, &Step)| {
            let read = |(view, count): (&View, u64)| match whole.contains(&(view.step, ())) {
                true => (view.step, steps[view.step as usize].len() as u64, 0),
                false => (view.step, count, view.offset),
            };
            Outline {
                operation: name(&step.op),
                line: self.lines[number],
                bits: step.dtype.bits(),
                elements: step.len(),
                given: given[number],
                private: holders[number] != Holder::Both,
                fits_arithmetic: fits_arithmetic(step, steps),
                reads: reads(step).map(read).collect(),
            }
        };
        steps.iter().enumerate().map(outline).collect()
    }

    /// `rounds` has the rounds that one gate of each unit takes, which only a plan with a ring needs.
    pub fn survey(&self, plan: &Plan, rounds: &BTreeMap<String, u64>) -> Result<Survey> {
        let lowered = with_vectors(&self.program, plan)?;
        let mut survey = match plan.ring {
            Some(ring) => of_gates(&lowered, ring.into(), &plan.owners, rounds)?,
            None => listing::survey(&self.program, &lowered, plan),
        };
        for (work, word) in survey.steps.iter_mut().zip(&lowered.results) {
            work.wires = word.iter().filter(|&&wire| wire > ONE).collect::<HashSet<_>>().len();
            work.bits = word.iter().rposition(|&wire| wire != ZERO).map_or(0, |top| top + 1);
        }
        Ok(survey)
    }
}

fn of_gates(lowered: &Lowered, ring: u64, owners: &Owners, rounds: &BTreeMap<String, u64>) -> Result<Survey> {
    let Lowered { graph, nodes, outputs, results } = lowered;
    let (mut total, mut steps) = (Work::default(), vec![Work::default(); results.len()]);
    let ([mut levels, mut own_levels], mut spread) =
        ([(); 2].map(|()| vec![0; graph.wires()]), HashSet::new());
    let mut count = |wire: Wire, unit: &'static str, [gates, each]: [u64; 2]| {
        for work in [&mut total, &mut steps[graph.step_of(wire)]] {
            work.add(unit, [gates, each * u64::from(graph.layout(wire).lanes)]);
        }
        rounds.get(unit).copied().with_context(|| format!("the table of costs lacks the unit {unit}"))
    };
    for (wire, node) in nodes {
        let sharing = graph.layout(*wire).sharing;
        let of = |names: [&'static str; 3]| names[sharing as usize];
        let (unit, amount) = match node {
            Node::Input { group, .. } => {
                let yao = ["yao_input0", "yao_input1"][owners.of(*group as usize) as usize];
                (of(["arithmetic_input", "boolean_input", yao]), [1, 1])
            }
            Node::And(..) => (of(["", "boolean_and", "yao_and"]), [1, 1]),
            Node::Vector(_) => ("boolean_vector", [1, 1]),
            Node::Multiply(..) => ("product_bit", [1, ring]),
            Node::Convert(_) => (of(["", "yao_to_boolean", "boolean_to_yao"]), [1, 1]),
            // The first bit converts the whole ring.
            Node::Bit(number, _) => ("arithmetic_to_yao", [if spread.insert(*number) { ring } else { 0 }; 2]),
            Node::Number(bits) => ("boolean_to_arithmetic", [1, bits.len() as u64]),
            Node::Join(_) | Node::Pick(..) | Node::Member(..) => {
                (of(["arithmetic_local", "boolean_move", "yao_move"]), [1, 1])
            }
            _ => (of(["arithmetic_local", "boolean_xor", "yao_xor"]), [1, 1]),
        };
        let (own, step) = (count(*wire, unit, amount)?, graph.step_of(*wire));
        let of_step = node.operands().filter(|&operand| graph.step_of(operand) == step);
        own_levels[*wire as usize] =
            own + of_step.map(|operand| own_levels[operand as usize]).fold(0, u64::max);
        levels[*wire as usize] =
            own + node.operands().map(|operand| levels[operand as usize]).fold(0, u64::max);
    }
    let mut last = 0;
    for &wire in outputs.iter().flatten() {
        let is_number = graph.layout(wire).sharing == Sharing::Arithmetic;
        let unit = if is_number { "arithmetic_output" } else { "boolean_output" };
        last = last.max(levels[wire as usize] + count(wire, unit, [1, 1])?);
    }
    total.rounds = last;
    for (wire, _) in nodes {
        let work = &mut steps[graph.step_of(*wire)];
        work.rounds = work.rounds.max(own_levels[*wire as usize]);
    }
    Ok(Survey { total, steps })
}

/// As in a program's file.
fn name(op: &Op) -> String {
    let of_binary =
        |op: Binary| serde_json::to_value(op).ok().and_then(|name| Some(name.as_str()?.to_owned()));
    match op {
        Op::Binary(op, ..) => return of_binary(*op).unwrap_or_default(),
        Op::Input => "input",
        Op::Constant(_) => "constant",
        Op::Cast(_) => "cast",
        Op::Select(..) => "select",
        Op::Sum(_) => "sum",
        Op::Dot(..) => "dot",
        Op::Scan(_) => "scan",
        Op::Sort(_) => "sort",
        Op::Take(..) => "take",
        Op::Join(..) => "join",
    }
    .into()
}
