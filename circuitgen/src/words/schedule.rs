//! A program's gates on whole arrays, as lines of a letter and numbers. `docs/backends.md` has the format.

use std::io::{BufWriter, Write};

use anyhow::Result;
use hashbrown::HashMap;

use super::{
    Plan, Traced,
    graph::{Node, Sharing},
    listing,
    lowering::Lowered,
    vectors::with_vectors,
};
use crate::formats::write_line;

impl Traced {
    /// Writes the schedule of a plan, which is a listing if the plan has no ring.
    pub fn schedule(&self, plan: &Plan, mut sink: impl Write) -> Result<()> {
        let lowered = with_vectors(&self.program, plan)?;
        let Some(ring) = plan.ring else {
            return Ok(sink.write_all(&listing::make(&self.program, &lowered, plan).encode())?);
        };
        let (mut sink, steps) = (BufWriter::new(sink), self.program.steps());
        let Lowered { graph, nodes, outputs, .. } = lowered;
        // Every number fits 32 bits with a sign. A factor is two of them, the lower first.
        let mut line = |letter: &str, numbers: &[u32]| {
            write_line(&mut sink, letter, numbers.iter().map(|&number| number as i32), "")
        };
        let (mut renamed, mut lists) = (vec![0; graph.wires()], HashMap::new());
        line("R", &[ring])?;
        for (own, (wire, node)) in (0..).zip(&nodes) {
            renamed[*wire as usize] = own;
            let (sharing, lanes) = (graph.layout(*wire).sharing as u32, graph.layout(*wire).lanes);
            let mut numbers: Vec<u32> = node.operands().map(|operand| renamed[operand as usize]).collect();
            if let Node::Scale(_, list) | Node::Pick(_, list) = *node {
                if !lists.contains_key(&list) {
                    let halves = if matches!(node, Node::Scale(..)) { &[0, 32][..] } else { &[0] };
                    let split = |value: u64| halves.iter().map(move |shift| (value >> shift) as u32);
                    line("L", &graph.list(list).into_iter().flat_map(split).collect::<Vec<_>>())?;
                    lists.insert(list, lists.len() as u32);
                }
                numbers.push(lists[&list]);
            }
            let (letter, more) = match *node {
                Node::Input { group, bit } => {
                    match (steps[group as usize].dtype, graph.layout(*wire).sharing) {
                        (dtype, Sharing::Arithmetic) => {
                            ("W", vec![group, dtype.bits(), dtype.is_signed().into()])
                        }
                        (dtype, _) => ("N", vec![group, dtype.bits(), bit, sharing]),
                    }
                }
                Node::Constant(bit) => ("K", vec![sharing, lanes, bit.into()]),
                Node::Bit(_, bit) => ("B", vec![bit]),
                Node::Vector(_) => ("V", vec![]),
                Node::Member(_, index) => ("M", vec![index]),
                Node::Xor(..) => ("X", vec![]),
                Node::And(..) => ("A", vec![]),
                Node::Inv(_) => ("I", vec![]),
                Node::Add(..) => ("+", vec![]),
                Node::Subtract(..) => ("-", vec![]),
                Node::Multiply(..) => ("*", vec![]),
                Node::Scale(..) => ("F", vec![]),
                Node::Join(_) => ("J", vec![]),
                Node::Pick(..) => ("P", vec![]),
                Node::Convert(_) => ("C", vec![]),
                Node::Number(_) => ("T", vec![]),
                Node::Product(..) | Node::Sorted(..) | Node::Gated(..) | Node::Share(..) => {
                    unreachable!("only a listing has it")
                }
            };
            line(letter, &[numbers, more].concat())?;
        }
        for (word, &step) in outputs.iter().zip(self.program.outputs()) {
            let wires = word.iter().map(|&wire| renamed[wire as usize]);
            line("O", &[steps[step as usize].dtype.bits()].into_iter().chain(wires).collect::<Vec<_>>())?;
        }
        Ok(sink.flush()?)
    }
}
