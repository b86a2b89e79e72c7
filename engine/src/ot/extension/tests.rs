//! What a right output cannot show. `tests/programs/test_planted_faults.py` plants a fault for each of these.

use std::collections::HashSet;

use super::*;
use crate::cheating::peer::{both, cheat};

/// Both directions, in several batches and calls. Returns each party's seeds as a sender and as a receiver.
fn correlates<const K: usize, const MALICIOUS: bool>() {
    let ends = both(|channel, _| {
        let delta = Iknp::draw_delta().unwrap();
        let (mut ot, ()) =
            SoftSpoken::<K, MALICIOUS>::connect(channel, End::Both(delta), |_| Ok(())).unwrap();
        let (mut sent, mut received) = (Vec::new(), Vec::new());
        channel.take_counts();
        for count in [128, 0, BATCH + 384] {
            let take = |_, batch: Correlated| match batch {
                Correlated::Sent(zeros) => sent.extend_from_slice(zeros),
                Correlated::Received(choices, blocks) => {
                    received.extend(blocks.iter().zip(0..).map(|(&block, ot)| (bit(choices, ot), block)));
                }
            };
            ot.make(channel, count, take).unwrap();
        }
        let bytes = ((BATCH + 512) * (KAPPA / K - usize::from(K > 1)) / 8) as u64;
        let checks = u64::from(MALICIOUS) * 2 * (16 * (KAPPA / K - 1) as u64 + 48);
        assert_eq!(channel.take_counts(), (bytes + checks, bytes + checks));
        (delta, sent, received)
    });
    for ((delta, sent, _), (_, _, received)) in ends.iter().zip(ends.iter().rev()) {
        assert!(
            sent.iter()
                .zip(received)
                .all(|(&zero, &(choice, block))| block == zero ^ (*delta & mask(choice)))
        );
        assert_eq!(sent.iter().map(|zero| zero.to_array()).collect::<HashSet<_>>().len(), BATCH + 512);
        assert!(received.iter().filter(|(choice, _)| *choice).count().abs_diff(received.len() / 2) < 300);
    }
}

#[test]
fn the_ends_differ_by_delta_at_every_size_of_a_piece() {
    correlates::<1, false>();
    correlates::<2, true>();
    correlates::<4, false>();
    correlates::<4, true>();
    correlates::<8, false>();
}

#[test]
fn the_sender_has_every_seed_of_a_tree_but_one() {
    let (mut prg, [mut near, mut far]) = (Prg::new(ZERO), crate::channel::pair());
    let (delta, offered) = (prg.block(), [(); KAPPA].map(|()| prg.array::<2>()));
    let chosen: Vec<_> =
        offered.iter().zip(0..).map(|(seeds, ot)| seeds[usize::from(bit(&[delta], ot))]).collect();
    let mut message = Vec::new();
    let all = trees::grow::<4>(&mut message, &offered);
    near.send_blocks(&message).unwrap();
    let known = trees::regrow::<4>(&mut far, &chosen, delta).unwrap();
    assert_eq!(all.iter().map(|seed| seed.to_array()).collect::<HashSet<_>>().len(), 32 * 16);
    for (tree, (all, known)) in all.chunks(16).zip(known.chunks(16)).enumerate() {
        let piece = (bytemuck::cast::<_, u128>(delta) >> (4 * tree)) as usize % 16;
        assert!((1..16).all(|seed| known[seed] == all[seed ^ piece]));
        assert!(!known.contains(&all[piece]) && !message.contains(&all[piece]));
    }
}

/// Its messages and its proof agree with each other, unlike those that are altered on the link.
#[test]
fn a_receiver_whose_rows_have_other_choices_is_stopped() {
    let [error, _] = both(|channel, party| {
        let end = [End::Sender(Iknp::draw_delta()?), End::Receiver][party as usize];
        let (mut ot, ()) = SoftSpoken::<4, true>::connect(channel, end, |_| Ok(()))?;
        if let Some(receiver) = &mut ot.receiver {
            // The sender lacks at most one of these two.
            receiver.prgs[40..42].iter_mut().for_each(|prg| *prg = Prg::fresh().unwrap());
        }
        ot.make(channel, 256, |_, _| ())
    });
    assert!(error.unwrap_err().to_string().contains("its choices"));
}

#[test]
fn a_challenge_covers_the_seeds_and_the_whole_message_and_the_proof_hides_the_choices() {
    let promises = || {
        both(|channel, party| {
            let (sender, messages) = std::sync::mpsc::channel();
            cheat(move |message| sender.send(bytemuck::pod_collect_to_vec::<_, Block>(message)).unwrap());
            let end = [End::Sender(Iknp::draw_delta().unwrap()), End::Receiver][party as usize];
            let (mut ot, ()) = SoftSpoken::<4, true>::connect(channel, end, |_| Ok(())).unwrap();
            let mut own = Vec::new();
            let take = |_, batch: Correlated| {
                if let Correlated::Received(choices, _) = batch {
                    own.extend_from_slice(choices);
                }
            };
            ot.make(channel, 128, take).unwrap();
            let messages: Vec<_> = messages.try_iter().collect();
            let [_, trees, batch, pad, proof] = &messages[..] else {
                // Masny and Rindal's answers have two points each.
                assert_eq!(messages.concat().len(), 4 * KAPPA);
                return None;
            };
            let mut transcript = Transcript::new(*trees.last_chunk().unwrap());
            let hidden = hash(transcript.challenge(batch), &own);
            assert_eq!(proof[0] ^ hidden, hash(transcript.challenge(pad), &ot.receiver.unwrap().choices));
            trees.last().copied()
        })
    };
    assert_ne!(promises()[1], promises()[1]);
}
