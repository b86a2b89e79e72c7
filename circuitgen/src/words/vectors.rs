//! In Boolean sharing, ANDs that have an operand in common and fall in one round can share their OTs.

use std::ops::RangeInclusive;

use anyhow::Result;
use circuit_form::Wire;
use hashbrown::HashMap;
use indexmap::IndexMap;
use word_form::Program;

use super::{
    Plan,
    graph::{Graph, Node, Sharing},
    lowering::{Lowered, lower},
};

/// The lowered program, with [`Node::Vector`] and [`Node::Member`] for such ANDs of one step.
pub fn with_vectors(program: &Program, plan: &Plan) -> Result<Lowered> {
    let lowered = lower(program, plan)?;
    // The ANDs of one vector. With fewer than the least, moving their bits costs more than it saves.
    let widths = if plan.ring.is_some() { 3..=32 } else { 3..=64 };
    Ok(Lowered { nodes: gathered(&lowered.graph, lowered.nodes, widths), ..lowered })
}

fn gathered(graph: &Graph, mut nodes: Vec<(Wire, Node)>, widths: RangeInclusive<usize>) -> Vec<(Wire, Node)> {
    let and = |(wire, node): &(Wire, Node)| match *node {
        Node::And(a, b) if graph.layout(*wire).sharing == Sharing::Boolean => Some([a, b]),
        _ => None,
    };
    let mut depths = vec![0_u32; graph.wires()];
    for own in &nodes {
        let before = own.1.operands().map(|operand| depths[operand as usize]).fold(0, u32::max);
        depths[own.0 as usize] = before + u32::from(and(own).is_some());
    }
    // The ANDs of a round read only earlier rounds, so they can come first in it, and in any order.
    let place = |own: &(Wire, Node)| (depths[own.0 as usize], and(own).is_none());
    nodes.sort_by_key(place);
    let mut result = Vec::with_capacity(nodes.len());
    for run in nodes.chunk_by(|a, b| place(a) == place(b) && graph.step_of(a.0) == graph.step_of(b.0)) {
        if run.len() < *widths.start() || and(&run[0]).is_none() {
            result.extend_from_slice(run);
            continue;
        }
        let (mut uses, mut by_choice) = (HashMap::<Wire, u32>::new(), IndexMap::<Wire, Vec<_>>::new());
        run.iter().filter_map(and).flatten().for_each(|operand| *uses.entry(operand).or_default() += 1);
        for ((wire, _), [a, b]) in run.iter().zip(run.iter().filter_map(and)) {
            let [choice, other] = if uses[&a] >= uses[&b] { [a, b] } else { [b, a] };
            by_choice.entry(choice).or_default().push((*wire, other));
        }
        for (&choice, all) in &by_choice {
            for members in all.chunks(*widths.end()) {
                if !widths.contains(&members.len()) {
                    result.extend(members.iter().map(|&(wire, other)| (wire, Node::And(choice, other))));
                    continue;
                }
                let (first, others) = (members[0].0, members.iter().map(|member| member.1));
                result.push((first, Node::Vector([choice].into_iter().chain(others).collect())));
                result.extend(
                    members.iter().zip(0..).skip(1).map(|(own, index)| (own.0, Node::Member(first, index))),
                );
            }
        }
    }
    result
}
