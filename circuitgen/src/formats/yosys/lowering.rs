//! Makes the circuit of a flat design, from only those bits of its words that the outputs need.

use circuit_form::{FIRST_INPUT, MAX_GATES, ONE, Wire, ZERO};
use hashbrown::{HashMap, HashSet};

use super::{
    cells::{self, Gates},
    doubts::{self, Doubts},
    flat::Flat,
    muxes,
    nodes::{FIRST_NET, FLOATING, Kind, Op, Shift, UNKNOWN},
    sums::{self, Sums},
};
use crate::{
    Circuit,
    builder::{Builder, Word},
    covers::Covers,
    formats::netlist::Net,
    functions::Optimise,
    ports, progress,
    proof::{Effort, Prover, Verdict},
};

pub struct Demand {
    /// The nodes that are needed, in order, each with the number of its low bits that are.
    pub nodes: Vec<(u32, u32)>,
    /// For each net, how often it is read, up to 255.
    pub readers: Vec<u8>,
}

impl Demand {
    /// An `x` in any bit of an operand spoils a whole sum, so the `doubtful` bits are followed even if they are cut off.
    fn of(flat: &Flat, doubtful: &[bool]) -> Self {
        let (mut nodes, mut readers, mut is_followed) =
            (Vec::new(), vec![0_u8; flat.nets], vec![false; doubtful.len()]);
        let read =
            |readers: &mut [u8], net: Net| readers[net as usize] = readers[net as usize].saturating_add(1);
        flat.outputs.iter().for_each(|&net| read(&mut readers, net));
        for &number in flat.order.iter().rev() {
            let node = flat.nodes.get(number as usize);
            let is_sum = matches!(node.kind, Kind::Add | Kind::Subtract | Kind::Negate | Kind::Multiply);
            let mut followed = node.y.iter().filter(|&&net| is_followed.get(net as usize) == Some(&true));
            if !is_sum {
                followed.clone().for_each(|&net| read(&mut readers, net));
            }
            let last = node.y.iter().rposition(|&net| readers[net as usize] > 0);
            let Some(last) = last.or(followed.next().map(|_| 0)) else { continue };
            nodes.push((number, last as u32 + 1));
            match node.kind {
                Kind::Bitwise(_) => {
                    for bit in 0..=last {
                        if readers[node.y[bit] as usize] > 0 {
                            node.lane(bit).into_iter().for_each(|net| read(&mut readers, net));
                        }
                    }
                }
                _ if is_sum => {
                    (0..=last)
                        .flat_map(|bit| [0, 1].map(|side| node.bit(side, bit)))
                        .for_each(|net| read(&mut readers, net));
                    let cut = [node.a, node.b].into_iter().flat_map(|nets| nets.iter().skip(last + 1));
                    cut.filter(|&&net| doubtful.get(net as usize) == Some(&true))
                        .for_each(|&net| is_followed[net as usize] = true);
                }
                Kind::Shift(Shift::Left) => {
                    node.extended(0, last + 1).iter().chain(node.b).for_each(|&net| read(&mut readers, net))
                }
                _ => flat.nodes.reads(number as usize).iter().for_each(|&net| read(&mut readers, net)),
            }
        }
        nodes.reverse();
        Self { nodes, readers }
    }
}

/// Lets every node read what a copy stands for. If any node has to tell `x` or `z` from 0 and 1, returns
/// for each net whether it could be either.
fn bypass_copies(flat: &mut Flat) -> Option<Vec<bool>> {
    let (mut originals, mut doubtful): (Vec<Net>, _) =
        ((0..flat.nets as Net).collect(), vec![false; flat.nets]);
    (doubtful[UNKNOWN as usize], doubtful[FLOATING as usize]) = (true, true);
    let mut has_sinks = false;
    for &number in &flat.order {
        let reads = flat.nodes.reads_mut(number as usize);
        reads.iter_mut().for_each(|net| *net = originals[*net as usize]);
        let has_doubts = reads.iter().any(|&net| doubtful[net as usize]);
        let node = flat.nodes.get(number as usize);
        if node.kind == Kind::Bitwise(Op::Copy) || node.kind == Kind::Bitwise(Op::Defined) && !has_doubts {
            node.y.iter().enumerate().for_each(|(bit, &net)| originals[net as usize] = node.bit(0, bit));
        } else if doubts::is_sink(node.kind) {
            has_sinks |= has_doubts;
        } else if has_doubts || doubts::is_source(node.kind) {
            node.y.iter().for_each(|&net| doubtful[net as usize] = true);
        }
    }
    flat.outputs.iter_mut().for_each(|net| *net = originals[*net as usize]);
    has_sinks.then_some(doubtful)
}

struct Lowering<'f, 'a> {
    flat: &'f Flat<'a>,
    demand: Demand,
    optimise: Optimise,
    has_doubts: bool,
}

struct Lowered {
    builder: Builder,
    outputs: Word,
    /// Each guard's node, and the wire that has to be 1.
    guards: Vec<(u32, Wire)>,
}

pub fn circuit(mut flat: Flat, optimise: Optimise) -> Result<Circuit, String> {
    let (demand, has_doubts) = if flat.has_words {
        let doubtful = bypass_copies(&mut flat).unwrap_or_default();
        for pass in [muxes::prune, sums::absorb_steps] {
            let before = Demand::of(&flat, &doubtful);
            pass(&mut flat.nodes, &before, &doubtful);
        }
        (Demand::of(&flat, &doubtful), !doubtful.is_empty())
    } else {
        let whole = |number: u32| (number, flat.nodes.get(number as usize).y.len() as u32);
        let nodes = std::mem::take(&mut flat.order).into_iter().map(whole).filter(|&(_, width)| width > 0);
        (Demand { nodes: nodes.collect(), readers: Vec::new() }, false)
    };
    let lowering = Lowering { flat: &flat, demand, optimise, has_doubts };
    lowering.check_size()?;
    let lowered = lowering.build(&[])?;
    lowering.check_guards(&lowered)?;
    let circuit = lowered.builder.finish(&lowered.outputs).map_err(|error| error.0)?;
    Ok(circuit.with_ports(flat.ports).with_ambiguous_bus(flat.ambiguous))
}

impl Lowering<'_, '_> {
    /// Building what is too large would take minutes and gigabytes before the limit was reached.
    fn check_size(&self) -> Result<(), String> {
        let (Flat { nodes, design, .. }, mut total, mut largest) = (self.flat, 0, (0, 0));
        for &(number, width) in self.demand.nodes.iter().filter(|_| self.flat.has_words) {
            let node = nodes.get(number as usize);
            let own =
                cells::estimate(&node, width as usize).map_err(|cause| design.fault(node.name, &cause))?;
            (total, largest) = (total + own, largest.max((own, number)));
        }
        if total > MAX_GATES.into() {
            let cause = format!(
                "is the largest part of about {total} gates, which are past the limit of {MAX_GATES}"
            );
            return Err(design.fault(nodes.get(largest.1 as usize).name, &cause));
        }
        Ok(())
    }

    /// The bits of the guards in `unproven` become further inputs, one guard after the other.
    fn build(&self, unproven: &[u32]) -> Result<Lowered, String> {
        let (flat, mut groups) = (self.flat, ports::widths(&self.flat.ports.inputs));
        let (mut free, mut unproven_at) = (FIRST_INPUT + flat.inputs.len() as Wire, HashMap::new());
        for &number in unproven {
            unproven_at.insert(number, free);
            free += flat.nodes.get(number as usize).y.len() as Wire;
        }
        if !unproven.is_empty() {
            groups = vec![free - FIRST_INPUT];
        }
        let (builder, first) = Builder::of_groups(groups, flat.has_words).map_err(|error| error.0)?;
        let mut gates = Gates { builder, covers: Covers::default(), optimise: self.optimise };
        let (mut sums, mut doubts, mut guards) =
            (Sums::find(&flat.nodes, &self.demand), Doubts::new(), Vec::new());
        let mut wires = vec![ZERO; flat.nets.max(FIRST_NET as usize)];
        wires[ONE as usize] = ONE;
        flat.inputs.iter().zip(first..).for_each(|(&net, wire)| wires[net as usize] = wire);
        for (done, &(number, width)) in self.demand.nodes.iter().enumerate() {
            progress::report("making gates", done, self.demand.nodes.len());
            let (node, width) = (flat.nodes.get(number as usize), width as usize);
            if let Kind::Bitwise(op) = node.kind {
                for (bit, &net) in node.y[..width].iter().enumerate() {
                    wires[net as usize] = gates.lane(op, node.lane(bit), |net| wires[net as usize]);
                }
                if op == Op::Guard {
                    guards.push((number, wires[node.lane(0)[2] as usize]));
                    let own = unproven_at.get(&number).into_iter().flat_map(|&first| first..);
                    node.y.iter().zip(own).for_each(|(&net, wire)| wires[net as usize] = wire);
                }
            } else {
                let wire = |net: Net| wires[net as usize];
                let word = match node.kind {
                    Kind::Add => sums.build(&mut gates, number, &node, width, &wire),
                    _ => gates.word(&node, width, &wire),
                };
                node.y.iter().zip(word).for_each(|(&net, wire)| wires[net as usize] = wire);
            }
            if self.has_doubts {
                doubts.follow(&mut gates, &node, &mut wires);
            }
            gates.builder.check_size().map_err(|error| error.0)?;
        }
        let outputs = flat.outputs.iter().map(|&net| wires[net as usize]).collect();
        Ok(Lowered { builder: gates.builder, outputs, guards })
    }

    /// A latch that never has to hold, or drivers that take turns, are as good as none. So is one that nothing needs.
    ///
    /// A proof must not rest on the bits of a guard that has none, so this goes on until those guards stay the same.
    fn check_guards(&self, lowered: &Lowered) -> Result<(), String> {
        let (mut unproven, mut proven, mut freed) = (Vec::new(), HashSet::new(), None);
        loop {
            let now: &Lowered = freed.as_ref().unwrap_or(lowered);
            let known: HashSet<u32> = unproven.iter().copied().collect();
            let is_open = |&(number, wire): &(u32, Wire)| {
                (wire != ONE || known.contains(&number)) && !proven.contains(&number)
            };
            let (open, wires): (Vec<u32>, Word) = now.guards.iter().copied().filter(is_open).unzip();
            if open.is_empty() {
                return Ok(());
            }
            let conditions = now.builder.needed_by(&wires).map_err(|error| error.0)?;
            let mut prover = Prover::new(&conditions);
            let is_new = |&guard: &usize| {
                !known.contains(&open[guard]) && prover.is_one(guard, Effort::Glance) != Verdict::Always
            };
            let new: Vec<_> = (0..open.len()).filter(is_new).map(|guard| open[guard]).collect();
            if new.is_empty() {
                let needed = self.needed_among(&unproven, now)?;
                if needed.is_empty() {
                    return Ok(());
                }
                // Each guard comes after those that its proof may rest on.
                let first = open.iter().position(|number| needed.contains(number));
                for (guard, &number) in open.iter().enumerate().filter(|(_, number)| needed.contains(*number))
                {
                    progress::report("proving that it holds no state", guard, open.len());
                    match prover.is_one(guard, Effort::Full) {
                        Verdict::Always => _ = proven.insert(number),
                        _ if Some(guard) != first => break,
                        verdict => {
                            let fault =
                                self.flat.design.fault(self.flat.nodes.get(number as usize).name, "can fail");
                            let doubt = " (perhaps no input causes that, but it was too hard to prove)";
                            return Err(if verdict == Verdict::Unknown { fault + doubt } else { fault });
                        }
                    }
                }
            }
            unproven.extend(new);
            unproven.retain(|number| !proven.contains(number));
            freed = Some(self.build(&unproven)?);
        }
    }

    /// The guards whose bits an output reads, in the build in which those of `unproven` are inputs.
    fn needed_among(&self, unproven: &[u32], freed: &Lowered) -> Result<HashSet<u32>, String> {
        if unproven.is_empty() {
            return Ok(HashSet::new());
        }
        let circuit = freed.builder.needed_by(&freed.outputs).map_err(|error| error.0)?;
        let mut is_read = vec![false; circuit.first_gate_wire() as usize];
        for wire in
            circuit.each_gate().flat_map(|gate| gate.operands()).chain(circuit.outputs().iter().copied())
        {
            is_read.get_mut(wire as usize).into_iter().for_each(|read| *read = true);
        }
        let mut rest = &is_read[FIRST_INPUT as usize + self.flat.inputs.len()..];
        let is_needed = |&number: &u32| {
            rest.split_off(..self.flat.nodes.get(number as usize).y.len())
                .is_some_and(|own| own.contains(&true))
        };
        Ok(unproven.iter().copied().filter(is_needed).collect())
    }
}
