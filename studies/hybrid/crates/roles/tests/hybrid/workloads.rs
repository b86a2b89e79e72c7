//! Every form of each workload, at the edges of its domain. `tests/studies/test_hybrid.py` checks paths against SciPy.

use bench2pc_hybrid::workloads::check_input;
use circuit_form::{Party, bits::Bits};
use hybrid_enclave::{
    Form, Task,
    database::Database,
    graph::{Graph, NO_NODE},
    numbers,
};

use crate::rig::{Chance, garbled, in_form, node_bytes, unwrapped};

/// The outputs of these forms, and of the whole circuit.
fn everywhere(task: Task, forms: &[Form], inputs: [&[u8]; 2]) -> Vec<[Option<Vec<u8>>; 2]> {
    forms
        .iter()
        .map(|&form| unwrapped(in_form(task, form, inputs).0))
        .chain([garbled(task, inputs)])
        .collect()
}

#[test]
fn the_highest_bit_that_differs_decides_for_the_millionaires() {
    for (bits, a, b) in
        [(1, 1u128, 0u128), (1, 1, 1), (9, 255, 256), (77, 1 << 64, u64::MAX.into()), (77, 9, 8)]
    {
        for (a, b) in [(a, b), (b, a)] {
            let (length, expected) = (usize::div_ceil(bits, 8), Some(vec![u8::from(a > b)]));
            let inputs = [&a.to_le_bytes()[..length], &b.to_le_bytes()[..length]];
            for outputs in everywhere(Task::millionaires(bits).unwrap(), &[Form::Naive, Form::Scan], inputs) {
                assert_eq!(outputs, [expected.clone(), expected.clone()], "{a} against {b}");
            }
        }
    }
}

#[test]
fn queries_see_the_sets_before_them() {
    let mut chance = Chance::new(2);
    for (entries, queries) in [(1, 1), (1, 30), (2, 20), (5, 61), (64, 21), (101, 100)] {
        let (alices, bobs) = (chance.bytes(8 * entries), chance.queries(queries, entries));
        let (mut plain, mut expected) = (alices.clone(), Vec::new());
        for query in bobs.chunks(12) {
            let entry = &mut plain[8 * usize::from(query[0] / 2)..][..8];
            expected.extend_from_slice(entry);
            if query[0] % 2 == 1 {
                entry.copy_from_slice(&query[4..]);
            }
        }
        let task = Task::Database(Database::new(entries, queries).unwrap());
        for outputs in
            everywhere(task, &[Form::Naive, Form::Scan, Form::Oram, Form::Hybrid], [&alices, &bobs])
        {
            assert_eq!(outputs, [None, Some(expected.clone())], "{entries} entries");
        }
    }
}

/// Bellman and Ford's distances, over walks that have left the sensitive part once or not at all, and over any.
fn distances(graph: Graph, weights: &[u64], start: usize) -> [Vec<u64>; 2] {
    let mut found = vec![[u64::MAX / 2; 3]; graph.all_nodes()];
    found[start] = [0; 3];
    for _ in 0..2 * graph.all_nodes() {
        for ([a, b], weight) in graph.edges().zip(weights) {
            for (near, far) in [(a, b), (b, a)] {
                let [before, after, any] = found[near];
                let steps = match (near < graph.nodes(), far < graph.nodes()) {
                    (true, true) => [before, after, any],
                    (false, true) => [u64::MAX / 2, before, any],
                    _ => [before, u64::MAX / 2, any],
                };
                found[far] = std::array::from_fn(|kind| found[far][kind].min(steps[kind] + weight));
            }
        }
    }
    [found.iter().map(|each| each[0].min(each[1])).collect(), found.iter().map(|each| each[2]).collect()]
}

#[test]
fn paths_are_shortest_among_ties_zeros_and_the_largest_weights() {
    let (mut chance, mut crossings, mut outer) = (Chance::new(3), 0, 0);
    for case in 0..48 {
        let (nodes, sensitive) = (5 + chance.below(12), 5 + chance.below(8));
        let graph = Graph::new(nodes, sensitive, 2 + 2 * chance.below(nodes.min(sensitive) / 2)).unwrap();
        // The least weight and the number of values, outside the sensitive part and at it.
        let (any, largest) = ((0, 1 << 32), (u32::MAX - 1, 2));
        let kinds = [
            [(0, 1); 2],
            [largest; 2],
            [(2, 2), (0, 2)],
            [(9, 1), (1, 1)],
            [any, (0, 1 << 28)],
            [largest, (0, 3)],
        ];
        let weight = |edge| {
            let (least, spread) = kinds[case % 6][usize::from(edge >= graph.outer_edge_count())];
            u64::from(least) + chance.below(spread) as u64
        };
        let weights: Vec<u64> = (0..2 * graph.all_nodes()).map(weight).collect();
        let (start, end) = (chance.below(nodes), chance.below(nodes));
        let [once, any] = distances(graph, &weights, start).map(|each| each[end]);

        let bobs: Vec<u8> = weights.iter().flat_map(|&weight| (weight as u32).to_le_bytes()).collect();
        let forms = [Form::Hybrid, Form::Naive, Form::Scan];
        let all = everywhere(Task::Dijkstra(graph), &forms, [&node_bytes([start, end]), &bobs]);
        for ([alices, bobs], shortest) in all.into_iter().zip([once, any, any, any]) {
            let padded: Vec<_> = numbers::<2>(&alices.unwrap()).map(|node| node as usize).collect();
            let path: Vec<_> = padded.iter().copied().filter(|&node| node as u64 != NO_NODE).collect();
            assert!(bobs.is_none() && padded.len() == graph.all_nodes() && padded.starts_with(&path));
            assert_eq!((path[0], path[path.len() - 1]), (start, end), "case {case}");
            assert!((1..path.len()).all(|step| !path[..step].contains(&path[step])), "case {case}: {path:?}");
            let edge =
                |step: &[usize]| graph.edges().position(|[a, b]| step == [a, b] || step == [b, a]).unwrap();
            assert_eq!(path.windows(2).map(|step| weights[edge(step)]).sum::<u64>(), shortest, "case {case}");
            *if path.iter().any(|&node| node >= nodes) { &mut crossings } else { &mut outer } += 1;
        }
    }
    assert!(crossings >= 20 && outer >= 20, "{crossings} paths cross, and {outer} do not");
}

#[test]
fn an_index_or_a_node_out_of_range_is_refused_by_the_role_and_by_the_enclave() {
    let (database, graph) = (Database::new(3, 21).unwrap(), Graph::new(5, 5, 2).unwrap());
    let (mut queries, nodes) = (vec![0; 12 * 21], node_bytes([0, 5]));
    queries[0] = 2 * 3;
    for (task, party, inputs) in [
        (Task::Database(database), Party::One, [&[0; 24][..], &queries]),
        (Task::Dijkstra(graph), Party::Zero, [&nodes, &[0; 80]]),
    ] {
        let input = inputs[party as usize];
        assert!(check_input(task, party, &Bits::from_packed(input, 8 * input.len()).unwrap()).is_err());
        assert!(check_input(task, party, &Bits::zeros(8 * input.len())).is_ok());
        assert!(check_input(task, party, &Bits::zeros(8)).is_err());
        for form in [Form::Naive, Form::Scan, Form::Hybrid]
            .into_iter()
            .chain((party == Party::One).then_some(Form::Oram))
        {
            let error = format!("{:#}", in_form(task, form, inputs).0[party as usize].as_ref().unwrap_err());
            assert!(error.ends_with("an index or a node is out of range"), "{error}");
        }
    }
}
