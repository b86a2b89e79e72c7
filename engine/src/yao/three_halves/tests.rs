//! What a right output cannot show. `tests/programs/test_planted_faults.py` plants a fault for each of these.

use std::collections::HashSet;

use super::*;
use crate::block::number;

const GATE: Step = Step { a: 0, b: 1, out: 2 };

fn control_bits(tables: &[Block], gate: usize) -> u64 {
    read::<2>(tables, 197 * gate)[1].to_array()[1] & 31
}

fn ends() -> [ThreeHalves; 2] {
    [1, 2].map(|dice| ThreeHalves::new(number(9), Prg::new(number(dice))))
}

#[test]
fn what_the_evaluator_sees_of_the_control_bits_is_alike_for_every_input() {
    let ([mut garbler, mut evaluator], mut prg) = (ends(), Prg::new(ZERO));
    // By the colours and the values of both inputs: how often each row's two bits came with each table's five.
    let mut seen = [[0; 128]; 16];
    for _ in 0..16 * 128 * 100 / BATCH {
        let (delta, mut tables) = (prg.block() | number(1), [ZERO; 2 * BATCH]);
        let (mut zeros, values) = (prg.blocks(3 * BATCH), prg.blocks(3 * BATCH));
        let mut labels: Vec<_> =
            (0..3 * BATCH).map(|wire| zeros[wire] ^ (delta & mask(low_bit(values[wire])))).collect();
        let gates: Vec<_> =
            (0..BATCH as u32).map(|gate| Step { a: 3 * gate, b: 3 * gate + 1, out: 3 * gate + 2 }).collect();
        garbler.put_ands(&gates, delta, &mut zeros, (&mut tables, 0));
        evaluator.run_ands(&gates, (&tables, 0), &mut labels);
        for (gate, &hashes) in evaluator.hashes.as_chunks().0[..BATCH].iter().enumerate() {
            let [i, j] = [0, 1].map(|input| u64::from(low_bit(labels[3 * gate + input])));
            let [x, y] = [0, 1].map(|input| low_bit(values[3 * gate + input]));
            assert_eq!(labels[3 * gate + 2], zeros[3 * gate + 2] ^ (delta & mask(x && y)));
            let bits = control_bits(&tables, gate);
            let own = bits_of(control(bits, pads(hashes).1, masks(Block::new([i, j]))));
            seen[(i << 3 | j << 2 | u64::from(x) << 1 | u64::from(y)) as usize]
                [(own << 5 | bits) as usize] += 1;
        }
    }
    for (case, counts) in seen.iter().enumerate() {
        let expected = f64::from(counts.iter().sum::<i32>()) / 128.0;
        let chi_squared: f64 =
            counts.iter().map(|&count| (f64::from(count) - expected).powi(2) / expected).sum();
        // With 127 degrees of freedom, it has a mean of 127 and a deviation of 16.
        assert!(chi_squared < 200.0, "case {case:04b}: {chi_squared}");
    }
}

#[test]
fn no_two_hashes_share_a_tweak_within_a_circuit_or_across_circuits() {
    let ([_, mut connection], mut tweaks) = (ends(), HashSet::new());
    for _ in 0..3 {
        let mut gates = connection.split_off(0, 0);
        for count in [1, 2 * BATCH, 7, 2 * BATCH] {
            // With labels of zero, what is hashed is the tweaks alone.
            let (steps, tables) = (vec![GATE; count], [ZERO; 4 * BATCH]);
            gates.run_ands(&steps, (&tables, 0), &mut [ZERO; 3]);
            assert!(gates.inputs[..3 * count].iter().all(|tweak| tweaks.insert(tweak.to_array())));
            gates.run_switches(&steps, (&tables, 0), &mut [ZERO; 3]);
            assert!(gates.inputs[..count].iter().all(|tweak| tweaks.insert(tweak.to_array())));
        }
    }
}

#[test]
fn the_dice_are_new_for_each_circuit_and_unknown_to_the_other_end() {
    let mut ends = [(); 2].map(|()| ThreeHalves::start(number(9)).unwrap());
    let throws: HashSet<_> = [0, 1, 0, 1].map(|end| ends[end].split_off(0, 0).dice.block().to_array()).into();
    assert_eq!(throws.len(), 4);
}

#[test]
fn each_gate_has_a_die_of_its_own() {
    let ([mut garbler, mut evaluator], mut pairs) = (ends(), [0_u32; 16]);
    let (gates, mut tables) = ([GATE; BATCH], [ZERO; 2 * BATCH]);
    for _ in 0..16_000 / BATCH {
        // The row in which both labels have the colour 0 has the die for its control bits.
        garbler.put_ands(&gates, number(77), &mut [ZERO; 3], (&mut tables, 0));
        evaluator.run_ands(&gates, (&tables, 0), &mut [ZERO; 3]);
        let hashes = evaluator.hashes.as_chunks().0;
        let die = |gate: usize| bits_of(control(control_bits(&tables, gate), pads(hashes[gate]).1, ZERO));
        (1..BATCH).for_each(|gate| pairs[(4 * die(gate - 1) + die(gate)) as usize] += 1);
    }
    assert!(pairs.iter().all(|count| count.abs_diff(1000) < 150), "{pairs:?}");
}
