//! The shortest path's circuits, and its partition for the standard protocol (section 5.4).

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use bench2pc_builtin::block::ZERO;
use circuit_form::{Party, Receivers};
use hybrid_enclave::{
    dijkstra::{DISTANCE_BYTES, distances_bytes},
    graph::{Graph, NO_NODE, NODE_BYTES, WEIGHT_BYTES},
    numbers,
};

use super::{fields, pad, search::Part};
use crate::{
    garbled::{
        Circuit, Gates, Wire,
        words::{Lanes, Words, add, and, index_bits, least, less, one_hot, words, xor},
    },
    protocol::Partition,
};

const WEIGHT_BITS: usize = 8 * WEIGHT_BYTES;

/// The bits for a sum of `edges` weights, with all ones to spare.
fn distance_bits(edges: usize) -> usize {
    WEIGHT_BITS + index_bits(edges)
}

/// Searches the whole graph from the end, and walks from the start.
pub struct WholePath(pub Graph);

impl Circuit for WholePath {
    fn wired(&self, party: Party) -> Vec<Range<usize>> {
        match party {
            Party::Zero => fields(0, 2, NODE_BYTES, index_bits(self.0.nodes())).collect(),
            Party::One => fields(0, 2 * self.0.all_nodes(), WEIGHT_BYTES, WEIGHT_BITS).collect(),
        }
    }

    fn build(&self, gates: &mut dyn Gates, [alices, weights]: [Vec<Wire>; 2]) -> Result<Vec<Wire>> {
        let (graph, (start, end)) = (self.0, alices.split_at(alices.len() / 2));
        let [mut start, mut end] =
            [one_hot(gates, start, graph.nodes())?, one_hot(gates, end, graph.nodes())?];
        start.resize(graph.all_nodes(), ZERO);
        end.resize(graph.all_nodes(), ZERO);
        let unreached: Lanes = end.iter().map(|&is_end| is_end ^ gates.one()).collect();
        let part = Part::new(0, graph.all_nodes(), graph.edges());
        let distances = vec![unreached; distance_bits(graph.all_nodes())];
        let tree = part.search(gates, &words(&weights, WEIGHT_BITS), distances)?;
        part.walk(gates, &tree, start)
    }
}

/// Round 2: the sensitive nodes on the shortest path, which are none if the outer part has one that is as short.
///
/// Alice gives round 1's distances under Bob's pad. Bob gives the sensitive weights, and the pad.
struct SensitivePath(Graph);

impl SensitivePath {
    /// A way through an entrance and an exit may use an outer edge twice.
    fn distance_bits(&self) -> usize {
        distance_bits(self.0.nodes() + self.0.all_nodes())
    }

    fn weights(&self) -> usize {
        2 * self.0.all_nodes() - self.0.outer_edge_count()
    }
}

impl Circuit for SensitivePath {
    fn wired(&self, party: Party) -> Vec<Range<usize>> {
        let distances =
            |first| fields(first, 2 * self.0.entrances() + 1, DISTANCE_BYTES, self.distance_bits());
        match party {
            Party::Zero => distances(0).collect(),
            Party::One => fields(0, self.weights(), WEIGHT_BYTES, WEIGHT_BITS)
                .chain(distances(WEIGHT_BITS * self.weights()))
                .collect(),
        }
    }

    fn build(&self, gates: &mut dyn Gates, [padded, bobs]: [Vec<Wire>; 2]) -> Result<Vec<Wire>> {
        let (graph, bits) = (self.0, self.distance_bits());
        let (weights, pad) = bobs.split_at(WEIGHT_BITS * self.weights());
        let (within, across) = weights.split_at(weights.len() - WEIGHT_BITS * graph.entrances());
        let (outer, across) = (xor(&padded, pad), words(across, WEIGHT_BITS));
        let (from_start, rest) = outer.split_at(bits * graph.entrances());
        let (from_end, direct) = rest.split_at(bits * graph.entrances());

        let doors: Vec<_> = graph.entrance_edges().map(|[_, inner]| inner - graph.nodes()).collect();
        let at_doors = |wires: &Lanes, elsewhere: Wire| {
            let mut lanes = vec![elsewhere; graph.sensitive()];
            doors.iter().zip(wires).for_each(|(&door, &wire)| lanes[door] = wire);
            lanes
        };
        // Every exit is a root, whose head start is its way to the end.
        let head_starts = add(gates, words(from_end, bits), &across)?;
        let distances = head_starts.iter().map(|bit| at_doors(bit, gates.one())).collect();
        let part = Part::new(graph.nodes(), graph.sensitive(), graph.sensitive_edges());
        let tree = part.search(gates, &words(within, WEIGHT_BITS), distances)?;

        let onward: Words =
            tree.distances.iter().map(|bit| doors.iter().map(|&door| bit[door]).collect()).collect();
        let to_doors = add(gates, words(from_start, bits), &across)?;
        let totals = add(gates, to_doors, &onward)?;
        let (best, entrance) = least(gates, &totals.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
        // Only a way that is strictly shorter counts, and its two outer stretches then share no node.
        let crosses = less(gates, 1, best.chunks(1).zip(direct.chunks(1)))?[0];
        let entrance = and(gates, vec![crosses; doors.len()], &entrance)?;
        part.walk(gates, &tree, at_doors(&entrance, ZERO))
    }
}

/// Round 1 searches the outer part, round 2 finds the sensitive stretch, and round 3 gives the two outer stretches.
pub struct ThreeRounds(pub Graph);

fn nodes(path: &[u8]) -> Vec<u64> {
    numbers::<NODE_BYTES>(path).take_while(|&node| node != NO_NODE).collect()
}

fn bytes(nodes: impl IntoIterator<Item = u64>) -> Vec<u8> {
    nodes.into_iter().flat_map(|node| (node as u16).to_le_bytes()).collect()
}

impl Partition for ThreeRounds {
    fn receivers(&self) -> Receivers {
        Receivers::Only(Party::Zero)
    }

    fn split(&self, party: Party, input: &[u8]) -> Result<Vec<Vec<u8>>> {
        Ok(match party {
            Party::Zero => vec![input.to_vec(), Vec::new(), input[..NODE_BYTES].to_vec()],
            Party::One => {
                let (outer, sensitive) = input.split_at(WEIGHT_BYTES * self.0.outer_edge_count());
                let pad = pad(distances_bytes(self.0))?;
                vec![[outer, &pad].concat(), [sensitive, &pad].concat(), Vec::new()]
            }
        })
    }

    fn circuit(&self, round: usize) -> Option<Box<dyn Circuit>> {
        (round == 2).then(|| Box::new(SensitivePath(self.0)) as _)
    }

    /// The sensitive stretch stays outside the enclave, which is told only the outer nodes next to it.
    fn carry(&self, round: usize, own: &[u8], last_output: &[u8]) -> Result<Vec<u8>> {
        if round == 2 {
            return Ok(last_output.to_vec());
        }
        let outside = |door: u64| {
            let edge = self.0.entrance_edges().find(|&[_, inner]| inner as u64 == door);
            Ok::<_, anyhow::Error>(edge.context("the sensitive stretch ends at no entrance")?[0] as u64)
        };
        let stretch = nodes(last_output);
        match stretch.first().zip(stretch.last()) {
            Some((&first, &last)) => Ok(bytes([outside(first)?, outside(last)?])),
            // The way from the start to itself, and from there to the end.
            None => Ok(own.repeat(2)),
        }
    }

    fn output(&self, outputs: Vec<Vec<u8>>) -> Result<Vec<u8>> {
        let (to_start, to_end) = outputs[2].split_at(outputs[2].len() / 2);
        let (mut path, stretch) = (nodes(to_start), nodes(&outputs[1]));
        path.reverse();
        if stretch.is_empty() {
            path.clear();
        }
        path.extend(stretch.into_iter().chain(nodes(to_end)));
        ensure!(path.len() <= self.0.all_nodes(), "the path is longer than the graph");
        path.resize(self.0.all_nodes(), NO_NODE);
        Ok(bytes(path))
    }
}
