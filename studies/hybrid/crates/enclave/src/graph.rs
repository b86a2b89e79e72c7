//! The public topology of Dijkstra's workload: an undirected graph with four edges at every node.
//!
//! The outer nodes come first, and then the sensitive ones. Each part of n nodes is a ring with chords, from i to i + 1
//! and to i + ⌊√n⌋. Each pair of entrances replaces one outer chord and one edge of the sensitive ring, and joins their
//! ends. So the outer part stays connected, and no sensitive node has two entrances.

use enclave_service::Refusal;

/// The length of a node's number.
pub const NODE_BYTES: usize = 2;
/// The length of a weight.
pub const WEIGHT_BYTES: usize = 4;
/// What fills a path after its end.
pub const NO_NODE: u64 = 0xffff;

/// An edge's two nodes.
pub type Edge = [usize; 2];

/// The sizes, from which all else follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Graph {
    nodes: usize,
    sensitive: usize,
    entrances: usize,
}

impl Graph {
    /// Refuses sizes that are out of range. Within them, a node's number has 15 bits and a distance 47.
    pub fn new(nodes: usize, sensitive: usize, entrances: usize) -> Result<Self, Refusal> {
        if !(5..=20_000).contains(&nodes) || !(5..=10_000).contains(&sensitive) {
            return Err(Refusal("nodes must be 5 to 20,000, and sensitive 5 to 10,000"));
        }
        if entrances % 2 == 1 || !(2..=nodes.min(sensitive)).contains(&entrances) {
            return Err(Refusal("entrances must be even, at least 2, and at most nodes and sensitive"));
        }
        Ok(Self { nodes, sensitive, entrances })
    }

    /// The number of outer nodes.
    pub fn nodes(self) -> usize {
        self.nodes
    }

    /// The number of sensitive nodes.
    pub fn sensitive(self) -> usize {
        self.sensitive
    }

    /// The number of edges between the two parts. Each is an exit too.
    pub fn entrances(self) -> usize {
        self.entrances
    }

    /// The number of nodes in both parts.
    pub fn all_nodes(self) -> usize {
        self.nodes + self.sensitive
    }

    /// The number of edges between outer nodes. Only their weights are not sensitive.
    pub fn outer_edge_count(self) -> usize {
        2 * self.nodes - self.entrances / 2
    }

    /// Alice gives the start and the end, and Bob a weight for each of [`Self::edges`].
    pub(crate) fn input_bytes(self) -> [usize; 2] {
        [2 * NODE_BYTES, WEIGHT_BYTES * 2 * self.all_nodes()]
    }

    /// The edges between outer nodes.
    pub fn outer_edges(self) -> impl Iterator<Item = Edge> {
        self.ring(0, self.nodes, self.nodes.isqrt())
    }

    /// The edges between sensitive nodes.
    pub fn sensitive_edges(self) -> impl Iterator<Item = Edge> {
        self.ring(self.nodes, self.sensitive, 1)
    }

    /// The edges between the parts, each with its outer node first.
    pub fn entrance_edges(self) -> impl Iterator<Item = Edge> + Clone {
        let Self { nodes, sensitive, .. } = self;
        self.cuts(nodes).zip(self.cuts(sensitive)).flat_map(move |(outer, inner)| {
            [[outer, nodes + inner], [(outer + nodes.isqrt()) % nodes, nodes + (inner + 1) % sensitive]]
        })
    }

    /// All edges, in the order of their weights.
    pub fn edges(self) -> impl Iterator<Item = Edge> {
        self.outer_edges().chain(self.sensitive_edges()).chain(self.entrance_edges())
    }

    /// The nodes of a part of `count` nodes at which an edge is left out.
    fn cuts(self, count: usize) -> impl Iterator<Item = usize> + Clone {
        let pairs = self.entrances / 2;
        (0..pairs).map(move |pair| pair * count / pairs)
    }

    fn ring(self, first: usize, count: usize, cut_step: usize) -> impl Iterator<Item = Edge> {
        let (mut cuts, chord) = (self.cuts(count).peekable(), count.isqrt());
        (0..count).flat_map(move |node| {
            let cut = cuts.next_if_eq(&node).is_some();
            let steps = [1, chord].into_iter().filter(move |&step| !cut || step != cut_step);
            steps.map(move |step| [first + node, first + (node + step) % count])
        })
    }
}

#[cfg(test)]
mod tests {
    use alloc::{collections::BTreeSet, vec};

    use super::*;

    #[test]
    fn every_node_has_four_neighbours_and_no_sensitive_one_has_two_entrances() {
        for (nodes, sensitive) in (5..30).flat_map(|nodes| (5..30).map(move |sensitive| (nodes, sensitive))) {
            for entrances in (2..=nodes.min(sensitive)).step_by(2) {
                let graph = Graph::new(nodes, sensitive, entrances).unwrap();
                let mut neighbours = vec![BTreeSet::new(); graph.all_nodes()];
                assert!(graph.edges().all(|[a, b]| neighbours[a].insert(b) && neighbours[b].insert(a)));
                assert!(neighbours.iter().all(|of_one| of_one.len() == 4));
                assert!(neighbours[nodes..].iter().all(|of_one| of_one.range(..nodes).count() <= 1));
                assert_eq!(graph.outer_edges().count(), graph.outer_edge_count());
            }
        }
    }
}
