//! The garbler against the evaluator, and against a plain statement of the scheme.

use std::collections::BTreeSet;

use bench2pc_pfe::{evaluator::Evaluator, lowering};
use pfe_garble::{
    function::{Gate, Records},
    garbler::Garbler,
    scheme::{Block, Permutation, Table, double},
};
use pfe_protocol::Technique;

use crate::support::{circuit, terms};

fn garbler() -> Garbler {
    Garbler::new(&[[1; 32], [2; 32]])
}

fn label(garbler: &Garbler, wire: u32, value: u8) -> Block {
    let mut labels = [Block::default()];
    garbler.encode(wire, |_| value, &mut labels);
    labels[0]
}

fn garble(garbler: &Garbler, gates: &[Gate], first: u32) -> Vec<Table> {
    let mut tables = vec![Table::default(); gates.len()];
    garbler.garble(&gates.iter().map(|gate| gate.to_bytes()).collect::<Vec<_>>(), first, &mut tables);
    tables
}

/// Each truth table on each pair of five wires.
fn all_gates() -> Vec<Gate> {
    (0..400).map(|index| Gate { a: index / 80, b: index / 16 % 5, table: index as u8 % 16 }).collect()
}

#[test]
fn every_row_is_as_the_scheme_says() {
    let (garbler, gates) = (garbler(), all_gates());
    let rows = Permutation::new(garbler.row_cipher_key());
    let number = |wire, value| u128::from_le_bytes(label(&garbler, wire, value));
    let times_two = |value: u128| if value >> 127 == 1 { value << 1 ^ 0x87 } else { value << 1 };
    for ((gate, table), own) in gates.iter().zip(garble(&garbler, &gates, 5)).zip(5..) {
        for values in 0..4 {
            let (a, b) = (number(gate.a, values / 2), number(gate.b, values % 2));
            assert_eq!(double(a), times_two(a));
            let key = times_two(a) ^ times_two(times_two(b)) ^ u128::from(own);
            let mut pad = [key.to_le_bytes()];
            rows.apply(&mut pad);
            let row = u128::from_le_bytes(pad[0]) ^ key ^ number(own, gate.table >> values & 1);
            assert_eq!(table[(2 * (a & 1) + (b & 1)) as usize], row.to_le_bytes());
        }
    }
}

#[test]
fn no_row_repeats_and_no_two_wires_share_an_offset() {
    let garbler = garbler();
    let rows: BTreeSet<_> = garble(&garbler, &all_gates(), 5).into_iter().flatten().collect();
    assert_eq!(rows.len(), 4 * all_gates().len());
    let pairs =
        || (0..1000).map(|wire| [0, 1].map(|value| u128::from_le_bytes(label(&garbler, wire, value))));
    assert_eq!(pairs().map(|[zero, one]| zero ^ one).collect::<BTreeSet<_>>().len(), 1000);
    assert!(pairs().all(|[zero, one]| (zero ^ one) & 1 == 1));
    // A colour says nothing of the value.
    assert!((430..570).contains(&pairs().filter(|[zero, _]| zero & 1 == 1).count()));
}

#[test]
fn each_contribution_changes_the_labels() {
    let labels = (0..5).map(|changed| {
        let contributions = [0, 1, 2, 3].map(|party| [u8::from(party == changed); 32]);
        label(&Garbler::new(&contributions), 2, 0)
    });
    assert_eq!(labels.collect::<BTreeSet<_>>().len(), 5);
}

#[test]
fn any_changed_bit_and_any_other_wires_label_is_a_forgery() {
    let garbler = garbler();
    let decode = |labels: [Block; 2]| {
        let mut values = [9; 2];
        let genuine =
            garbler.decode(&[7, 8].map(u32::to_le_bytes), &labels, |index, value| values[index] = value);
        (genuine == 1).then_some(values)
    };
    let labels = [label(&garbler, 7, 1), label(&garbler, 8, 0)];
    assert_eq!(decode(labels), Some([1, 0]));
    assert_eq!(decode([labels[1], labels[0]]), None);
    for bit in 0..256 {
        let mut forged = labels;
        forged.as_flattened_mut()[bit / 8] ^= 1 << (bit % 8);
        assert_eq!(decode(forged), None);
    }
}

#[test]
fn a_wire_must_be_defined_before_it_is_read() {
    let well_wired = |a, b, output: u32| {
        let bytes = [&Gate { a, b, table: 6 }.to_bytes()[..], &output.to_le_bytes()].concat();
        Records::new(&bytes, 1).well_wired(4)
    };
    assert_eq!(well_wired(3, 3, 4), 1);
    for (a, b, output) in [(4, 3, 4), (3, 4, 4), (3, 3, 5), (u32::MAX, 0, 0), (0, 0, u32::MAX)] {
        assert_eq!(well_wired(a, b, output), 0);
    }
}

#[test]
fn the_evaluator_takes_no_piece_that_does_not_fit() {
    let circuit = circuit(0, 2, 0, 1);
    let terms = terms(Technique::Garble, &circuit, &[2]);
    let (function, rows) = (lowering::lower(&circuit, &terms).unwrap(), Permutation::new(&[0; 16]));
    let mut evaluator = Evaluator::new(Records::new(&function, 0), 4).unwrap();
    assert_eq!(
        [15, 80, 64, 64].map(|bytes| evaluator.take(&rows, &vec![0; bytes]).is_ok()),
        [false, false, true, false]
    );
}
