//! Dijkstra's algorithm as a circuit, for a public graph with at most four edges at a node.
//!
//! Each step settles one node. As the topology is public, no address is decoded: an edge is active if one of its ends
//! is that node, and passes its weight to the other. With w bits to a distance, a step has 5w + 71 ANDs for a node.

use std::array;

use anyhow::Result;
use bench2pc_builtin::block::ZERO;
use hybrid_enclave::graph::{Edge, NODE_BYTES};

use crate::garbled::{
    Gates, Wire,
    words::{Lanes, Words, add, and, least, less, replace, xor_into},
};

/// The nodes from `first` on, each in a lane, and the edges between them.
pub struct Part {
    first: usize,
    edges: Vec<Edge>,
    /// Each node's edges, as the edge's number and the lane of its far end.
    links: Vec<Vec<(usize, usize)>>,
}

/// Shortest paths to the nearest root.
pub struct Tree {
    pub distances: Words,
    /// A 1 for the link on which a node's path goes on. A root has none.
    hops: [Lanes; 4],
}

impl Part {
    pub fn new(first: usize, nodes: usize, edges: impl Iterator<Item = Edge>) -> Self {
        let edges: Vec<Edge> = edges.map(|edge| edge.map(|node| node - first)).collect();
        let mut links = vec![Vec::new(); nodes];
        for (edge, &[a, b]) in edges.iter().enumerate() {
            links[a].push((edge, b));
            links[b].push((edge, a));
        }
        Self { first, edges, links }
    }

    /// For each node, the XOR of its edges' wires.
    fn at_nodes(&self, of_edges: &[Wire]) -> Lanes {
        let mut lanes = vec![ZERO; self.links.len()];
        for (&[a, b], &wire) in self.edges.iter().zip(of_edges) {
            lanes[a] ^= wire;
            lanes[b] ^= wire;
        }
        lanes
    }

    /// `distances` has each root's head start, and all ones for the other nodes. Each of those must have a way to a
    /// root, and a distance must have room for one more weight.
    pub fn search(&self, gates: &mut dyn Gates, weights: &Words, mut distances: Words) -> Result<Tree> {
        let nodes = self.links.len();
        let (mut settled, mut hops) = (vec![ZERO; nodes], array::from_fn(|_| vec![ZERO; nodes]));
        // The last node to be settled can improve no other.
        for _ in 1..nodes {
            let keys: Vec<_> = distances.iter().chain([&settled]).map(Vec::as_slice).collect();
            let (reached, current) = least(gates, &keys)?;
            xor_into(&mut settled, &current);

            let active: Lanes = self.edges.iter().map(|&[a, b]| current[a] ^ current[b]).collect();
            let pass_on = |bit: &Lanes| Ok(self.at_nodes(&and(gates, bit.clone(), &active)?));
            let offered = weights.iter().map(pass_on).collect::<Result<Words>>()?;
            let reached = reached[..distances.len()].iter().map(|&bit| vec![bit; nodes]).collect();
            let through = add(gates, reached, &offered)?;

            // No settled node is improved, so it does not matter that the current one is offered a mix of weights.
            let shorter = less(gates, nodes, through.iter().zip(&distances).map(|(a, b)| (&a[..], &b[..])))?;
            let improved = and(gates, shorter, &self.at_nodes(&active))?;
            for (old, new) in distances.iter_mut().zip(&through) {
                replace(gates, &improved, old, new)?;
            }
            for (link, old) in hops.iter_mut().enumerate() {
                let is_active =
                    |links: &Vec<(usize, usize)>| links.get(link).map_or(ZERO, |&(edge, _)| active[edge]);
                replace(gates, &improved, old, &self.links.iter().map(is_active).collect::<Lanes>())?;
            }
        }
        Ok(Tree { distances, hops })
    }

    /// The numbers of the nodes from the one whose lane has a 1 in `at`, if any, to its root. All ones fill them up.
    pub fn walk(&self, gates: &mut dyn Gates, tree: &Tree, mut at: Lanes) -> Result<Vec<Wire>> {
        let mut path = self.number(gates.one(), &at).to_vec();
        for _ in 1..self.links.len() {
            let mut next = vec![ZERO; at.len()];
            for (link, hops) in tree.hops.iter().enumerate() {
                for (links, taken) in self.links.iter().zip(and(gates, at.clone(), hops)?) {
                    if let Some(&(_, far)) = links.get(link) {
                        next[far] ^= taken;
                    }
                }
            }
            at = next;
            path.extend(self.number(gates.one(), &at));
        }
        Ok(path)
    }

    /// It starts from all ones, and the node with a 1 clears the bits that its number lacks. No gate.
    fn number(&self, one: Wire, at: &[Wire]) -> [Wire; 8 * NODE_BYTES] {
        array::from_fn(|bit| {
            let lacking = at.iter().zip(self.first..).filter(|(_, node)| node >> bit & 1 == 0);
            lacking.fold(one, |number, (&here, _)| number ^ here)
        })
    }
}
