//! A shortest path from Alice's start to her end (section 5.4), as a list of nodes that [`NO_NODE`] fills up.
//!
//! A search grows a tree from its root, in which each node knows its next hop towards the root. The graph is
//! undirected, so a search from the end gives the path in its order.

use alloc::{collections::BinaryHeap, vec::Vec};
use core::{cmp::Reverse, iter};

use enclave_service::Refusal;

use crate::{
    Fault, Outcome, filled,
    graph::{Edge, Graph, NO_NODE, NODE_BYTES, WEIGHT_BYTES},
    numbers,
    oblivious::{min, read, select},
    put_numbers,
};

/// The length of a distance that the first round hands on.
pub const DISTANCE_BYTES: usize = 8;

/// A label is a distance above a node's 16 bits. A link is the same with an edge's weight and its far end.
const NODE_BITS: u32 = 16;
/// Set in a label until its node is settled.
const OPEN: u64 = 1 << 63;

fn node(label: u64) -> u64 {
    label & NO_NODE
}

/// Each node's four links. One that is missing leads to no node.
fn links(nodes: usize, edges: impl Iterator<Item = Edge>, weights: &[u8]) -> Result<Vec<[u64; 4]>, Refusal> {
    let (mut links, mut degrees) = (filled([NO_NODE; 4], nodes)?, filled(0, nodes)?);
    for ([a, b], weight) in edges.zip(numbers::<WEIGHT_BYTES>(weights)) {
        for (near, far) in [(a, b), (b, a)] {
            links[near][degrees[near]] = (weight << NODE_BITS) | far as u64;
            degrees[near] += 1;
        }
    }
    Ok(links)
}

/// Alice's two nodes, which must be outer ones.
fn two_nodes(bytes: &[u8], outer_nodes: usize) -> ([u64; 2], Fault) {
    let (mut nodes, mut fault) = (numbers::<NODE_BYTES>(bytes), Fault::NONE);
    ([(); 2].map(|()| fault.within(nodes.next().unwrap_or(NO_NODE), outer_nodes)), fault)
}

/// The textbook's search, with a binary heap. It stops when the start is settled.
pub(crate) fn naive(graph: Graph, [alices, weights]: [&[u8]; 2]) -> Result<Outcome, Refusal> {
    let ([start, end], fault) = two_nodes(alices, graph.nodes());
    let links = links(graph.all_nodes(), graph.edges(), weights)?;
    let (mut distances, mut hops) = (filled(u64::MAX, links.len())?, filled(NO_NODE, links.len())?);
    let mut heap = BinaryHeap::new();
    heap.try_reserve(4 * links.len())?;
    distances[end as usize] = 0;
    heap.push(Reverse(end));
    while let Some(Reverse(label)) = heap.pop().filter(|&Reverse(label)| node(label) != start) {
        let (distance, near) = (label >> NODE_BITS, node(label));
        if distance > distances[near as usize] {
            continue;
        }
        for link in links[near as usize] {
            let (through, far) = (distance + (link >> NODE_BITS), node(link));
            if through < distances[far as usize] {
                (distances[far as usize], hops[far as usize]) = (through, near);
                heap.push(Reverse((through << NODE_BITS) | far));
            }
        }
    }
    let mut output = filled(0xff, NODE_BYTES * links.len())?;
    put_numbers::<NODE_BYTES>(
        &mut output,
        iter::successors(Some(start), |&at| hops.get(at as usize).copied()),
    );
    Ok(Outcome { output, fault })
}

/// Each node's label: its distance from `root`, and its next hop. The graph must be connected.
///
/// One pass over all nodes settles one of them, relaxes its edges, and finds the next.
fn search(links: &[[u64; 4]], root: u64) -> Result<Vec<u64>, Refusal> {
    let mut labels = filled(u64::MAX, links.len())?;
    for (label, place) in labels.iter_mut().zip(0..) {
        *label = select(place == root, OPEN | NO_NODE, *label);
    }
    // The distance and the number of the node to settle.
    let mut next = root;
    for _ in 0..links.len() {
        let (current, reached) = (node(next), OPEN | (next & !NO_NODE));
        next = u64::MAX;
        for ((label, links), place) in labels.iter_mut().zip(links).zip(0..) {
            let offer = |offer, &link| select(node(link) == current, reached.wrapping_add(link), offer);
            // An offer is open, so it never beats a label that is settled.
            *label = min(*label, links.iter().fold(u64::MAX, offer)) ^ select(place == current, OPEN, 0);
            next = min(((*label ^ OPEN) & !NO_NODE) | place, next);
        }
    }
    Ok(labels)
}

/// Writes the path from `from` to the root. It takes as many steps as there are nodes, and scans them all in each.
fn walk(labels: &[u64], from: u64, path: &mut [u8]) {
    let hop = |&at: &u64| Some(select(at == NO_NODE, NO_NODE, node(read(labels, at))));
    put_numbers::<NODE_BYTES>(path, iter::successors(Some(from), hop));
}

pub(crate) fn oblivious(graph: Graph, [alices, weights]: [&[u8]; 2]) -> Result<Outcome, Refusal> {
    let ([start, end], fault) = two_nodes(alices, graph.nodes());
    let labels = search(&links(graph.all_nodes(), graph.edges(), weights)?, end)?;
    let mut output = filled(0, NODE_BYTES * labels.len())?;
    walk(&labels, start, &mut output);
    Ok(Outcome { output, fault })
}

/// The length of the first round's output, and of Bob's pad for it.
pub fn distances_bytes(graph: Graph) -> usize {
    DISTANCE_BYTES * (2 * graph.entrances() + 1)
}

/// In round 1, Bob gives the outer weights and his pad. In round 3 he gives nothing. Alice gives two nodes in each.
pub(crate) fn round_bytes(graph: Graph, round: usize) -> [usize; 2] {
    let bobs = WEIGHT_BYTES * graph.outer_edge_count() + distances_bytes(graph);
    [2 * NODE_BYTES, if round == 1 { bobs } else { 0 }]
}

/// The hybrid's state: the outer part's trees from the start and from the end.
#[derive(Default)]
pub(crate) struct Trees([Vec<u64>; 2]);

impl Trees {
    /// Alice gets distances in the outer part, under Bob's pad: from the start to each entrance, from the end to each
    /// entrance, and between the two.
    pub fn first_round(&mut self, graph: Graph, [alices, bobs]: [&[u8]; 2]) -> Result<Outcome, Refusal> {
        let ([start, end], fault) = two_nodes(alices, graph.nodes());
        let (weights, pad) = bobs.split_at(WEIGHT_BYTES * graph.outer_edge_count());
        let links = links(graph.nodes(), graph.outer_edges(), weights)?;
        self.0 = [search(&links, start)?, search(&links, end)?];

        let at_entrances =
            self.0.iter().flat_map(|tree| graph.entrance_edges().map(|[outer, _]| tree[outer]));
        let distances = at_entrances.chain([read(&self.0[1], start)]).map(|label| label >> NODE_BITS);
        let mut output = filled(0, pad.len())?;
        let padded = distances.zip(numbers::<DISTANCE_BYTES>(pad)).map(|(distance, pad)| distance ^ pad);
        put_numbers::<DISTANCE_BYTES>(&mut output, padded);
        Ok(Outcome { output, fault })
    }

    /// Alice names the outer nodes at which the path leaves and comes back. She gets the way from the first to the
    /// start, and from the second to the end.
    pub fn third_round(&self, alices: &[u8]) -> Result<Outcome, Refusal> {
        let nodes = self.0[0].len();
        let (from, fault) = two_nodes(alices, nodes);
        let mut output = filled(0, 2 * NODE_BYTES * nodes)?;
        for ((tree, from), path) in self.0.iter().zip(from).zip(output.chunks_mut(NODE_BYTES * nodes)) {
            walk(tree, from, path);
        }
        Ok(Outcome { output, fault })
    }
}
