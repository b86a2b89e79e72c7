//! What a right output cannot show. `tests/programs/test_planted_faults.py` plants a fault for each of these.

use std::collections::HashSet;

use super::{instance::Instance, *};
use crate::{
    channel::both,
    ot::challenge::{Transcript, factor},
};

/// Enough for SoftSpoken and three instances of both sets, and for evaluations that end within a row.
const COUNTS: [usize; 6] = [128, 256, 0, 5120 + 128, 600_064, 1024];

impl<const K: usize, const MALICIOUS: bool> Silent<K, MALICIOUS> {
    fn instance(&mut self) -> &mut Instance {
        self.streams[0].instance.as_mut().unwrap()
    }
}

fn lines(blocks: &[Block]) -> Lines {
    let mut lines = Lines::zeros(blocks.len().next_multiple_of(4)).unwrap();
    lines[..blocks.len()].copy_from_slice(blocks);
    lines
}

fn connect(channel: &mut Channel, party: circuit_form::Party) -> Ferret {
    let end = [End::Sender(Ferret::draw_delta().unwrap()), End::Receiver][party as usize];
    Ferret::connect(channel, end, |_| Ok(())).unwrap().0
}

fn make(ferret: &mut Ferret, channel: &mut Channel, count: usize) -> Vec<Block> {
    let mut all = vec![ZERO; count];
    ferret.begin(&[count]);
    let ots =
        if ferret.streams[0].delta.is_some() { [&mut all[..], &mut []] } else { [&mut [], &mut all[..]] };
    ferret.fill(channel, ots).unwrap();
    all
}

/// An end's `delta`, its OTs of all evaluations, and its instances after each.
type Seen = (Option<Block>, Vec<Block>, Vec<(Set, Lines)>);

fn correlated() -> [Seen; 2] {
    both(|channel, party| {
        let (mut ferret, mut all, mut instances) = (connect(channel, party), Vec::new(), Vec::new());
        for count in COUNTS {
            all.extend(make(&mut ferret, channel, count));
            instances.extend(ferret.streams[0].instance.as_ref().map(|each| (each.set, each.base.clone())));
        }
        instances.dedup();
        (ferret.streams[0].delta, all, instances)
    })
}

fn distinct<'a>(blocks: impl IntoIterator<Item = &'a Block>) -> bool {
    let mut all: Vec<u128> = blocks.into_iter().map(|&block| bytemuck::cast(block)).collect();
    all.sort_unstable();
    all.windows(2).all(|pair| pair[0] != pair[1])
}

#[test]
fn the_ends_differ_by_delta_where_the_choice_is_one() {
    let [(delta, sent, _), (_, received, _)] = correlated();
    let (delta, count) = (delta.unwrap(), COUNTS.iter().sum::<usize>());
    assert_eq!((sent.len(), received.len()), (count, count));
    assert!((30..98).contains(&bytemuck::cast::<_, u128>(delta).count_ones()));
    for (&zero, &chosen) in sent.iter().zip(&received) {
        assert_eq!(chosen, if low_bit(chosen) { zero ^ delta } else { zero });
    }
    // Without the code, nearly all choices would be 0.
    for stretch in received.chunks_exact(1 << 16) {
        assert!(stretch.iter().filter(|&&ot| low_bit(ot)).count().abs_diff(1 << 15) < 1 << 10);
    }
}

#[test]
fn no_ot_is_handed_out_twice_or_also_starts_an_instance() {
    let [(_, sent, instances), _] = correlated();
    assert_eq!(instances.iter().map(|(set, _)| *set).collect::<Vec<_>>(), [SMALL, LARGE, SMALL]);
    assert!(distinct(sent.iter().chain(instances.iter().flat_map(|(_, base)| base.iter()))));
}

#[test]
fn nor_is_one_after_the_stock_was_emptied_or_filled() {
    let [(delta, sent, bases), (_, received, _)] = both(|channel, party| {
        let (mut ferret, mut all, mut bases) = (connect(channel, party), Vec::new(), Vec::new());
        for stock in [Stock::Empty, Stock::Full, Stock::Full, Stock::Empty, Stock::Empty, Stock::Full] {
            ferret.restock(channel, stock).unwrap();
            all.extend(make(&mut ferret, channel, 2048 + 128));
            bases.push(ferret.instance().base.to_vec());
        }
        (ferret.streams[0].delta, all, bases)
    });
    assert!(distinct(sent.iter().chain(bases.iter().flatten())));
    for (&zero, &chosen) in sent.iter().zip(&received) {
        assert_eq!(chosen, if low_bit(chosen) { zero ^ delta.unwrap() } else { zero });
    }
}

#[test]
fn each_tree_has_one_noisy_place_and_it_is_anywhere() {
    let (set, mut prg) = (SMALL, Prg::new(number(1)));
    let delta = prg.block() | number(1);
    // With a secret of zeros, the receiver's choices are the noise itself.
    let mut bases = [vec![ZERO; set.secret], vec![ZERO; set.secret]];
    for random in prg.blocks(set.trees * set.depth) {
        let zero = random & !number(1);
        bases[0].push(zero);
        bases[1].push(if low_bit(random) { zero ^ delta } else { zero });
    }
    let choices: Vec<_> = bases[1][set.secret..].iter().map(|&ot| usize::from(low_bit(ot))).collect();
    let [mut sender, mut receiver] = bases.map(|base| Instance::new(set, lines(&base), [ZERO; 2]));
    let (mut sent, mut received, mut places) =
        (vec![ZERO; set.leaves()], vec![ZERO; set.leaves()], Vec::new());
    for choices in choices.chunks(set.depth) {
        let mut message = Vec::new();
        sender.grow(prg.block(), delta, &mut sent, &mut message);
        let noisy = receiver.regrow(&message, &mut received);
        sender.encode(&sent.clone(), &[], &mut sent, false);
        receiver.encode(&received.clone(), &[noisy], &mut received, true);
        let ones: Vec<_> = (0..set.leaves()).filter(|&leaf| low_bit(received[leaf])).collect();
        let differing: Vec<_> = (0..set.leaves()).filter(|&leaf| sent[leaf] != received[leaf]).collect();
        assert_eq!((ones, differing), (vec![noisy], vec![noisy]));
        // Each level of each tree has an OT of its own.
        assert_eq!(noisy, choices.iter().rfold(0, |place, bit| 2 * place + bit));
        places.push(noisy);
    }
    // 850 draws from 1,024 places find 578 of them, give or take 10.
    assert!(places.iter().collect::<HashSet<_>>().len() > 530);
    for level in 0..set.depth {
        assert!(places.iter().filter(|&place| place >> level & 1 == 1).count().abs_diff(425) < 70);
    }
}

#[test]
fn no_tree_shares_its_seed_and_no_instance_its_code() {
    let [(leaves, rows), _] = both(|channel, party| {
        let (mut ferret, mut leaves, mut rows) = (connect(channel, party), Vec::new(), Vec::new());
        for _ in 0..3 {
            // Without a secret, the OTs are the leaves. Without leaves, they show the rows of the code.
            ferret.restock(channel, Stock::Full).unwrap();
            ferret.instance().base.fill(ZERO);
            for _ in 0..2 {
                leaves.extend(make(&mut ferret, channel, 2048));
            }
            Prg::new(ZERO).fill(&mut ferret.instance().base);
            let mut outputs = [ZERO; 1024];
            ferret.instance().encode(&[ZERO; LARGE.row()], &[], &mut outputs, false);
            rows.extend(outputs);
        }
        (leaves, rows)
    });
    assert!(distinct(&leaves), "a seed was used twice");
    assert!(distinct(&rows), "a row was used twice");
}

#[test]
fn each_output_adds_ten_places_from_the_whole_secret_of_its_lane() {
    for set in [SMALL, LARGE] {
        let (base, code) =
            (Prg::new(number(2)).blocks(set.base()), Prg::new(number(3)).blocks(3 * set.leaves()));
        let mut outputs = vec![ZERO; set.row()];
        Instance::new(set, lines(&base), [ZERO, number(3)]).encode(
            &[ZERO; LARGE.row()],
            &[],
            &mut outputs,
            false,
        );
        for (lane, outputs) in outputs.chunks(set.leaves()).enumerate() {
            for (output, row) in outputs.iter().zip(bytemuck::cast_slice::<_, u32>(&code).chunks(10)) {
                let places = row.iter().map(|&place| place as usize % set.secret * set.lanes + lane);
                assert_eq!(*output, places.fold(ZERO, |sum, place| sum ^ base[place]));
            }
        }
    }
}

#[test]
fn each_connection_has_its_own_secrets() {
    let secrets = || {
        both(|channel, party| {
            let mut ferret = connect(channel, party);
            let choices = low_bits(make(&mut ferret, channel, 128).first_chunk().unwrap(), |&ot| ot);
            (ferret.streams[0].delta, ferret.streams[0].secret.block(), choices)
        })
    };
    let ([sender, receiver], [next_sender, next_receiver]) = (secrets(), secrets());
    assert!(sender.0 != next_sender.0 && sender.1 != next_sender.1 && receiver.2 != next_receiver.2);
}

/// Its messages and its answer agree with each other, unlike those that are altered on the link.
#[test]
fn a_sender_whose_trees_have_another_delta_is_stopped() {
    let [_, error] = both(|channel, party| {
        let delta = MaliciousFerret::draw_delta()?;
        let end = [End::Sender(delta), End::Receiver][party as usize];
        let (mut ferret, ()) = MaliciousFerret::connect(channel, end, |_| Ok(()))?;
        // The trees of a refill are checked with the next evaluation's.
        ferret.streams[0].delta = end.delta().map(|delta| delta ^ number(2));
        ferret.restock(channel, Stock::Full)?;
        ferret.streams[0].delta = end.delta();
        ferret.make(channel, 128, |_, _| ())
    });
    assert!(error.unwrap_err().to_string().contains("its trees"));
}

#[test]
fn the_question_of_the_check_hides_the_noisy_places() {
    let (ots, mut check) = (Prg::new(ZERO).blocks(128), Check::new([ZERO; 2]));
    check.add(&[ZERO], &[ZERO; 8], &[5]);
    check.hide(&ots);
    let choices = Block::new([0, 64].map(|first| low_bits(ots[first..].first_chunk().unwrap(), |&ot| ot)));
    assert_eq!(check.question(), factor(Transcript::new([ZERO; 2]).challenge(&[ZERO]), 2, 3) ^ choices);
}

#[test]
fn it_refuses_a_delta_that_would_not_show_the_choices() {
    let refusal = Ferret::connect(&mut crate::channel::pair()[0], End::Sender(number(2)), |_| Ok(()));
    assert!(refusal.err().unwrap().to_string().contains("lowest bit"));
}

#[test]
fn the_sets_are_as_published() {
    assert_eq!(
        [SMALL, LARGE].map(|set| (set.trees * set.leaves(), set.secret.ilog2(), set.trees)),
        [(870_400, 16, 850), (2_396_160, 17, 1170)]
    );
}

#[test]
fn a_first_evaluation_takes_the_source_that_sends_less() {
    for count in (78..84).map(|trees| trees * 1024) {
        let [(sent, received), _] = both(|channel, party| {
            let mut ferret = connect(channel, party);
            channel.take_counts();
            make(&mut ferret, channel, count);
            channel.take_counts()
        });
        assert_eq!((sent + received) as usize, (count * 15 / 8).min(74_112 * 15 / 8 + count / 1024 * 160));
    }
}
