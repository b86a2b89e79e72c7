//! What the enclave is given, after decryption, and what a party sees between rounds.

use std::thread;

use bench2pc_hybrid::{odd::Odd, workloads};
use circuit_form::Party;
use hybrid_enclave::{
    Form, Functions, Task, Terms, database::Database, dijkstra::distances_bytes, graph::Graph,
};
use study_host::Policy;

use crate::rig::{Chance, in_form, node_bytes, server, unwrapped};

/// How many of the `secrets` are anywhere in `seen`.
fn found<'a>(secrets: impl Iterator<Item = &'a [u8]>, seen: &[u8]) -> usize {
    secrets.filter(|secret| seen.windows(secret.len()).any(|window| window == *secret)).count()
}

#[test]
fn the_sensitive_queries_never_reach_the_enclave() {
    let (task, mut chance) = (Task::Database(Database::new(30, 100).unwrap()), Chance::new(4));
    let (entries, first) = (chance.bytes(240), chance.queries(95, 30));
    let [one, other] = [(); 2].map(|()| {
        let sensitive = chance.queries(5, 30);
        let inputs = [&entries[..], &[&first[..], &sensitive].concat()];
        // The search does find them where the enclave computes everything.
        assert_eq!(found(sensitive.chunks(12), &in_form(task, Form::Scan, inputs).1.concat()), 5);
        let (outputs, mut given) = in_form(task, Form::Hybrid, inputs);
        assert_eq!(found(sensitive.chunks(12), &given.concat()), 0);
        // Alice's pad follows her entries, and is drawn without a look at Bob.
        given[1].truncate(240);
        (unwrapped(outputs), given)
    });
    assert_ne!(one.0, other.0);
    assert_eq!(one.1, other.1);
    assert_eq!(one.1[1..], [entries, first]);
}

#[test]
fn the_sensitive_weights_never_reach_the_enclave() {
    let (graph, mut chance) = (Graph::new(30, 12, 8).unwrap(), Chance::new(5));
    let (task, outer) = (Task::Dijkstra(graph), chance.bytes(4 * graph.outer_edge_count()));
    // The sensitive weights are lighter, so that the path often goes through their part.
    let ends = node_bytes([2, 18]);
    let seen = [(); 12].map(|()| {
        let mut sensitive = chance.bytes(8 * graph.all_nodes() - outer.len());
        sensitive.iter_mut().skip(3).step_by(4).for_each(|top| *top /= 2);
        let inputs = [&ends[..], &[&outer[..], &sensitive].concat()];
        let all = sensitive.len() / 4;
        assert_eq!(found(sensitive.chunks(4), &in_form(task, Form::Scan, inputs).1.concat()), all);
        let (outputs, mut given) = in_form(task, Form::Hybrid, inputs);
        assert_eq!(found(sensitive.chunks(4), &given.concat()), 0);
        // Bob's pad follows the outer weights.
        assert_eq!(given[2].split_off(outer.len()).len(), distances_bytes(graph));
        let [alices, _] = unwrapped(outputs);
        let doors = node_bytes(around_the_sensitive_stretch(&alices.unwrap(), graph));
        assert_eq!(given[1..], [ends.clone(), outer.clone(), doors.clone(), Vec::new()]);
        doors
    });
    // That much does depend on the sensitive weights. Alice, the host, has it from her output.
    assert!(seen.iter().any(|doors| *doors != seen[0]));
}

/// The outer nodes at which a path leaves and returns, or its start twice.
fn around_the_sensitive_stretch(path: &[u8], graph: Graph) -> [usize; 2] {
    let path: Vec<_> =
        path.chunks(2).map(|node| usize::from(u16::from_le_bytes([node[0], node[1]]))).collect();
    let is_sensitive = |node: &usize| (graph.nodes()..graph.all_nodes()).contains(node);
    match path.iter().position(is_sensitive).zip(path.iter().rposition(is_sensitive)) {
        Some((first, last)) => [path[first - 1], path[last + 1]],
        None => [path[0]; 2],
    }
}

/// What the receiver gets from the hybrid's first round.
fn first_output(task: Task, [alices, bobs]: [&[u8]; 2]) -> Vec<u8> {
    let (terms, (server, address)) = (Terms::new(task, Form::Hybrid).unwrap(), server::<Functions>());
    let part = |mut odd: Odd, party, input| {
        let own = workloads::partition(terms).split(party, input).unwrap();
        odd.evaluate(task.receivers(), &own[0]).unwrap()
    };
    thread::scope(|scope| {
        let attest = || Odd::attest(&address, &Policy::insecure(), &terms.encode()).unwrap();
        let bob = scope.spawn(move || part(attest(), Party::One, bobs));
        [part(Odd::host(server, &terms.encode()).unwrap(), Party::Zero, alices), bob.join().unwrap()].concat()
    })
}

#[test]
fn what_one_round_hands_to_the_next_is_under_a_fresh_pad() {
    let (database, graph) = (Database::new(30, 1).unwrap(), Graph::new(9, 9, 4).unwrap());
    for (task, inputs, numbers) in [
        (Task::Database(database), [&[0; 240][..], &[0; 12]], 30),
        (Task::Dijkstra(graph), [&[0; 4], &[0; 144]], 9),
    ] {
        let [one, other] = [(); 2].map(|()| first_output(task, inputs));
        assert_eq!(one.len(), 8 * numbers);
        assert_eq!(found(one.chunks(8), &other), 0);
    }
}
