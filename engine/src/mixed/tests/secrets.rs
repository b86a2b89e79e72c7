//! What a right output cannot show. `tests/programs/test_planted_faults.py` plants a fault for each of these.

use std::{cell::RefCell, collections::HashSet};

use anyhow::Result;
use circuit_form::Party;
use circuitgen::words::listing::Ots;
use word_form::Binary;

use super::*;
use crate::{
    Function, Transport,
    block::{ZERO, number},
    channel::{both, both_over, pair},
    mixed::exchange::Part,
};

thread_local!(static SENT: RefCell<Vec<u8>> = RefCell::default());

struct Tapped(Channel);

impl Transport for Tapped {
    fn send(&mut self, bytes: &[u8]) -> Result<()> {
        SENT.with_borrow_mut(|sent| sent.extend_from_slice(bytes));
        self.0.send(bytes)
    }

    fn receive(&mut self, bytes: &mut [u8]) -> Result<()> {
        self.0.receive(bytes)
    }

    fn has(&mut self, count: usize) -> Result<bool> {
        self.0.has(count)
    }
}

/// Every kind of exchange and of garbled gate, with OTs in both directions. Only party 1 gets the output.
fn everything() -> Job {
    let (mut sketch, word, lanes) = (Sketch::default(), Type::Uint16, [512]);
    let [a, b] = [(); 2].map(|()| sketch.add('y', word, &lanes, Op::Input));
    let first = |view: &View| View { strides: vec![0], ..*view };
    let mut binary = |letter, op, a: &View, b: &View| {
        let dtype = if op == Binary::Less { Type::Bool } else { word };
        sketch.add(letter, dtype, &lanes, Op::Binary(op, a.clone(), b.clone()))
    };
    let (x, y) = (binary('a', Binary::Add, &a, &b), binary('b', Binary::Xor, &a, &b));
    let (less, garbled) = (binary('b', Binary::Less, &x, &y), binary('y', Binary::Minimum, &x, &y));
    let mut parts = vec![
        binary('a', Binary::Multiply, &x, &y),
        binary('a', Binary::Multiply, &first(&a), &b),
        binary('d', Binary::Maximum, &x, &y),
        binary('y', Binary::And, &a, &first(&b)),
        binary('y', Binary::And, &a, &garbled),
    ];
    parts.push(sketch.add('a', word, &lanes, Op::Select(less, x, y)));
    // Its ANDs share their OTs, and their operands are no random shares that would hide a repeated mask.
    let own_bit = sketch.add('b', Type::Bool, &lanes, Op::Cast(a));
    parts.push(sketch.add('b', word, &lanes, Op::Select(own_bit, first(&b), b)));
    let outputs: Vec<_> =
        parts.into_iter().map(|part| sketch.add('a', word, &lanes, Op::Sum(part))).collect();
    let job = job(&sketch.program(&outputs), &sketch.letters, &Owners::default(), "1".parse().unwrap(), 2);
    assert_eq!(job.listing.ots, Ots::Both);
    job
}

/// What each party sends in each evaluation of one connection, on inputs that are all 0.
fn transcripts(job: &Job, barriers: &[bool]) -> [Vec<Vec<u8>>; 2] {
    both_over(pair().map(|end| Channel::over(Tapped(end))), |channel, party| {
        let (mut own, input) =
            (Connected::new(channel, party, job.listing.ots).unwrap(), Bits::zeros(job.input_bits(party)));
        let mut sent = |&has_barrier: &bool| {
            SENT.take();
            evaluate(&mut own, channel, job, &input, has_barrier);
            SENT.take()
        };
        barriers.iter().map(&mut sent).collect()
    })
}

/// Whether some bits are as many ones as zeros, within six standard deviations.
fn is_balanced(ones: usize, bits: usize) -> bool {
    (2 * ones).abs_diff(bits).pow(2) <= 36 * bits
}

#[test]
fn on_equal_inputs_no_message_repeats_and_all_are_balanced() {
    let job = everything();
    let all = [transcripts(&job, &[false, true, true, false]), transcripts(&job, &[true])].concat().concat();
    for piece in all.iter().flat_map(|sent| sent.chunks(512)) {
        assert!(is_balanced(piece.iter().map(|byte| byte.count_ones() as usize).sum(), 8 * piece.len()));
    }
    let windows = all.iter().flat_map(|sent| sent.windows(10));
    let mut windows: Vec<_> =
        windows.map(|bytes| bytes.iter().fold(0, |all, &byte| all << 8 | u128::from(byte))).collect();
    windows.sort_unstable();
    assert!(windows.len() > 1_000_000 && windows.is_sorted_by(|a, b| a < b));
}

#[test]
fn every_bit_of_a_products_masks_and_shares_is_uniform() {
    let job = everything();
    let checked = both(|channel, party| {
        let prepared =
            Connected::new(channel, party, job.listing.ots).unwrap().setup(channel, &job, true).unwrap();
        let products = prepared.made.rounds.iter().flatten().filter_map(|part| match part {
            Part::Product(product) if product.mask.len() >= 512 => Some(product),
            _ => None,
        });
        let is_uniform = |words: &[u64], bits: u32| {
            (0..bits).all(|bit| {
                is_balanced(words.iter().filter(|&word| word >> bit & 1 == 1).count(), words.len())
            })
        };
        let check = |own: &&super::super::products::Product| {
            assert!(
                is_uniform(&own.mask, own.cross.bits(own.side)) && is_uniform(&own.share, own.cross.width)
            );
        };
        products.inspect(check).count()
    });
    assert!(checked.iter().all(|&count| count > 20));
}

#[test]
fn each_evaluation_garbles_under_a_key_of_its_own() {
    let (job, mut seen) = (everything(), HashSet::new());
    let hashed = |channel: &mut Channel, party| {
        let mut own = Connected::new(channel, party, job.listing.ots).unwrap();
        [(); 2].map(|()| {
            let (mut table, mut gates) = ([ZERO; 2], own.setup(channel, &job, false).unwrap().labels.gates);
            gates.put_halves(&[crate::Step::default()], number(1), &mut [ZERO], (&mut table, 0));
            table[0].to_array()
        })
    };
    assert!([both(hashed), both(hashed)].iter().flat_map(|parties| parties[0]).all(|row| seen.insert(row)));
}

#[test]
fn only_a_receiver_is_sent_shares_of_the_output_and_only_in_its_bits() {
    let mut sketch = Sketch::default();
    let [a, b] = [(); 2].map(|()| sketch.add('y', Type::Uint64, &[5], Op::Input));
    let sum = sketch.add('a', Type::Uint64, &[5], Op::Binary(Binary::Add, a, b));
    let low = sketch.add('a', Type::Uint8, &[5], Op::Cast(sum));
    for receiver in Party::BOTH {
        let receivers = (receiver as u8).to_string().parse().unwrap();
        let job = job(
            &sketch.program(std::slice::from_ref(&low)),
            &sketch.letters,
            &Owners::default(),
            receivers,
            1,
        );
        let sent = transcripts(&job, &[false]).map(|own| own[0].len());
        assert_eq!([sent[receiver as usize], sent[receiver.peer() as usize]], [0, 5]);
    }
}
