//! Takes out a multiplexer whose select is already decided by another one on its only way to the outputs.

use hashbrown::HashMap;

use super::{
    lowering::Demand,
    nodes::{Kind, Nodes, Op},
};
use crate::formats::netlist::Net;

enum Step {
    /// One side of the multiplexer that drives the net.
    Side(Net, usize),
    Forget(Net),
}

/// A select that could be `x` chooses neither side, so it decides nothing.
pub fn prune(nodes: &mut Nodes, demand: &Demand, doubtful: &[bool]) {
    // The node and the bit that drive a net.
    let (mut lanes, mut roots) = (HashMap::new(), Vec::new());
    for &(number, width) in &demand.nodes {
        let node = nodes.get(number as usize);
        let is_plain = [node.a.len(), node.b.len()] == [node.y.len(); 2] && node.s.len() == 1;
        if node.kind == Kind::Bitwise(Op::Mux) && is_plain && doubtful.get(node.s[0] as usize) != Some(&true)
        {
            lanes.extend(node.y.iter().zip(0..width).map(|(&net, bit)| (net, (number, bit))));
            roots.extend(&node.y[..width as usize]);
        }
    }
    let (mut decided, mut steps, mut is_seen) =
        (HashMap::new(), Vec::new(), vec![false; demand.readers.len()]);
    let mut enter = |steps: &mut Vec<Step>, nodes: &Nodes, net: Net| {
        if let Some(&(number, _)) = lanes.get(&net)
            && !std::mem::replace(&mut is_seen[net as usize], true)
        {
            steps.extend([
                Step::Forget(nodes.get(number as usize).s[0]),
                Step::Side(net, 0),
                Step::Side(net, 1),
            ]);
        }
    };
    for root in roots.into_iter().rev().filter(|&net: &Net| demand.readers[net as usize] > 0) {
        enter(&mut steps, nodes, root);
        while let Some(step) = steps.pop() {
            let ((number, bit), side) = match step {
                Step::Side(net, side) => (lanes[&net], side),
                Step::Forget(select) => {
                    decided.remove(&select);
                    continue;
                }
            };
            let node = nodes.get(number as usize);
            decided.insert(node.s[0], side);
            let (place, mut net) = (side * node.y.len() + bit as usize, node.bit(side, bit as usize));
            let mut is_only_way = demand.readers[net as usize] == 1;
            while let Some(&(inner, bit)) = lanes.get(&net)
                && let Some(&side) = decided.get(&nodes.get(inner as usize).s[0])
            {
                net = nodes.get(inner as usize).bit(side, bit as usize);
                is_only_way &= demand.readers[net as usize] == 1;
            }
            nodes.reads_mut(number as usize)[place] = net;
            if is_only_way {
                enter(&mut steps, nodes, net);
            }
        }
    }
}
