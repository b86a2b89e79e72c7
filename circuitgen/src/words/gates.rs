//! A program as a Boolean circuit, with a gate for each lane of its [`Graph`](super::graph::Graph).

use anyhow::{Result, ensure};
use circuit_form::{MAX_GATES, Wire};
use hashbrown::HashMap;

use super::{
    Traced,
    graph::Node,
    lowering::{Lowered, lower},
    plan::Plan,
};
use crate::{
    Circuit,
    builder::{Builder, Word},
    functions::Optimise,
    progress,
};

fn most_gates(Lowered { graph, nodes, .. }: &Lowered) -> u64 {
    let gates = nodes.iter().filter(|(_, node)| matches!(node, Node::Xor(..) | Node::And(..) | Node::Inv(_)));
    gates.map(|&(wire, _)| u64::from(graph.layout(wire).lanes)).sum()
}

impl Traced {
    /// A bound on the gates of its circuit, which is known without making them. Lanes with constants save some.
    pub fn most_gates(&self, optimise: Optimise) -> Result<u64> {
        Ok(most_gates(&lower(&self.program, &Plan::boolean(&self.program, optimise))?))
    }

    /// The same function as a circuit.
    pub fn circuit(&self, optimise: Optimise) -> Result<Circuit> {
        let lowered = lower(&self.program, &Plan::boolean(&self.program, optimise))?;
        let gates = most_gates(&lowered);
        ensure!(
            gates <= MAX_GATES.into(),
            "its circuit would have up to {gates} gates, and the limit is {MAX_GATES}"
        );
        let Lowered { graph, nodes, outputs, .. } = lowered;

        let (inputs, groups) = (self.program.inputs(), self.program.shape().input_groups);
        let (mut builder, first) = Builder::of_groups(groups.clone(), true)?;
        let mut readers = vec![0_u32; graph.wires()];
        let reads = nodes.iter().flat_map(|(_, node)| node.operands()).chain(outputs.concat());
        reads.for_each(|wire| readers[wire as usize] += 1);
        // The bits of a word come one after the other and share a list, so few lists need to be kept.
        let (mut words, mut lists) = (vec![Word::new(); graph.wires()], HashMap::new());
        for (done, (wire, node)) in nodes.iter().enumerate() {
            progress::report("making gates", done, nodes.len());
            let (lanes, of) = (graph.layout(*wire).lanes, |wire: Wire| &words[wire as usize]);
            let word = match *node {
                Node::Xor(a, b) => builder.xor_words(of(a), of(b)),
                Node::And(a, b) => of(a).iter().zip(of(b)).map(|(&a, &b)| builder.and(a, b)).collect(),
                Node::Inv(a) => builder.inv_word(of(a)),
                Node::Input { group, bit } => {
                    let start = first + groups[..group as usize].iter().sum::<u32>() + bit;
                    (0..lanes).map(|lane| start + lane * inputs[group as usize].dtype.bits()).collect()
                }
                Node::Constant(bit) => vec![bit.into(); lanes as usize],
                Node::Join(ref parts) => parts.iter().flat_map(|&part| of(part)).copied().collect(),
                Node::Pick(a, list) => {
                    if lists.len() > 8 {
                        lists.clear();
                    }
                    let places = lists.entry(list).or_insert_with(|| graph.list(list));
                    places.iter().map(|&place| of(a)[place as usize]).collect()
                }
                _ => unreachable!("the plan has one sharing"),
            };
            words[*wire as usize] = word;
            for operand in node.operands().map(|operand| operand as usize) {
                readers[operand] -= 1;
                if readers[operand] == 0 {
                    words[operand] = Word::new();
                }
            }
        }
        let mut wires = Word::new();
        for bits in &outputs {
            let words = &words;
            let element = |lane: usize| bits.iter().map(move |&bit| words[bit as usize][lane]);
            wires.extend((0..graph.layout(bits[0]).lanes as usize).flat_map(element));
        }
        Ok(builder.finish(&wires)?.with_ports(self.ports()))
    }
}
