//! Random OTs from correlated ones. Hashing each block under a tweak of its OT's own hides what relates them.

use anyhow::Result;

use super::{Correlated, End, Source};
use crate::{
    Channel,
    block::{Block, ZERO, zeros},
    cipher::{Hash, Prg},
};

/// The OTs to hash at a time, in the first-level cache.
const PIECE: usize = 512;

/// Some of one direction's random OTs, in multiples of 128.
pub enum Batch<'a> {
    /// Both messages of each.
    Offered(&'a [[Block; 2]]),
    /// The choices, 128 to a block, and the chosen messages.
    Chosen(&'a [Block], &'a [Block]),
}

/// A party's end of random OTs. Each direction has a key for its hash, which its receiver draws.
pub struct Random<O> {
    pub(crate) source: O,
    /// With `delta`.
    pub(super) sending: Option<(Hash, Block)>,
    pub(super) receiving: Option<Hash>,
    pub(super) made: u64,
    pub(super) hashes: bool,
}

impl<O: Source> Random<O> {
    /// As [`Source::connect`].
    pub fn connect<M>(
        channel: &mut Channel,
        end: End,
        meanwhile: impl FnOnce(&mut Channel) -> Result<M>,
    ) -> Result<(Self, M)> {
        let mut receiving = None;
        if end.receives() {
            let key = Prg::fresh()?.block();
            channel.send_blocks(&[key])?;
            receiving = Some(Hash::new(key));
        }
        let (source, (value, sending)) = O::connect(channel, end, |channel| {
            let value = meanwhile(channel)?;
            let Some(delta) = end.delta() else { return Ok((value, None)) };
            Ok((value, Some((Hash::new(channel.receive_blocks(1)?[0]), delta))))
        })?;
        Ok((Self { source, sending, receiving, made: 0, hashes: true }, value))
    }

    /// The same OTs without the hash, for a protocol that wants their two messages to differ by `delta`.
    pub fn unhashed(self) -> Self {
        Self { hashes: false, ..self }
    }

    /// Its `delta`, if it sends.
    pub fn delta(&self) -> Option<Block> {
        self.sending.as_ref().map(|&(_, delta)| delta)
    }

    /// As [`Source::make`].
    pub fn make(
        &mut self,
        channel: &mut Channel,
        count: usize,
        mut take: impl FnMut(usize, Batch),
    ) -> Result<()> {
        let (first_tweak, mut pairs) = (self.made, [[ZERO; 2]; PIECE]);
        self.made += count as u64;
        self.source.make(channel, count, |first, batch| match batch {
            Correlated::Sent(zeros) => {
                let (hash, delta) = self.sending.as_ref().expect("only an end with a delta sends");
                for (zeros, first) in zeros.chunks(PIECE).zip((first..).step_by(PIECE)) {
                    let pairs = &mut pairs[..zeros.len()];
                    pairs.iter_mut().zip(zeros).for_each(|(pair, &zero)| *pair = [zero, zero ^ *delta]);
                    if self.hashes {
                        hash.apply::<2>(pairs.as_flattened_mut(), first_tweak + first as u64);
                    }
                    take(first, Batch::Offered(pairs));
                }
            }
            Correlated::Received(choices, blocks) => {
                let hash = self.receiving.as_ref().expect("only an end with a key receives");
                let pieces = choices.chunks(PIECE / 128).zip(blocks.chunks_mut(PIECE));
                for ((choices, blocks), first) in pieces.zip((first..).step_by(PIECE)) {
                    if self.hashes {
                        hash.apply::<1>(blocks, first_tweak + first as u64);
                    }
                    take(first, Batch::Chosen(choices, blocks));
                }
            }
        })
    }

    /// A sender's messages of at least `count` OTs.
    pub fn offer(&mut self, channel: &mut Channel, count: usize) -> Result<Vec<[Block; 2]>> {
        let mut all = zeros(count.next_multiple_of(128))?;
        self.make(channel, all.len(), |first, batch| {
            if let Batch::Offered(messages) = batch {
                all[first..][..messages.len()].copy_from_slice(messages);
            }
        })?;
        Ok(all)
    }

    /// The receiver's choices and messages of the same.
    pub fn choose(&mut self, channel: &mut Channel, count: usize) -> Result<[Vec<Block>; 2]> {
        let (mut all_choices, mut all) = (zeros(count.div_ceil(128))?, zeros(count.next_multiple_of(128))?);
        self.make(channel, all.len(), |first, batch| {
            if let Batch::Chosen(choices, messages) = batch {
                all_choices[first / 128..][..choices.len()].copy_from_slice(choices);
                all[first..][..messages.len()].copy_from_slice(messages);
            }
        })?;
        Ok([all_choices, all])
    }
}

/// `tests/programs/test_planted_faults.py` plants faults that these must find.
#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use circuit_form::Party;

    use super::*;
    use crate::{
        block::{bit, number},
        channel::{both, pair},
        ot::{Ferret, Iknp},
    };

    /// Checks a connection's OTs, and returns its `delta`.
    fn check<O: Source>() -> Block {
        let delta = O::draw_delta().unwrap();
        let [(offered, _), (_, chosen)] = both(|channel, party| {
            let end = [End::Sender(delta), End::Receiver][party as usize];
            let (mut ot, ()) = Random::<O>::connect(channel, end, |_| Ok(())).unwrap();
            let (mut offered, mut chosen) = (Vec::new(), Vec::new());
            for count in [1, 128, 9000] {
                if party == Party::Zero {
                    offered.extend(ot.offer(channel, count).unwrap());
                } else {
                    let [choices, messages] = ot.choose(channel, count).unwrap();
                    chosen.extend(messages.into_iter().zip(0..).map(|(each, ot)| (bit(&choices, ot), each)));
                }
            }
            (offered, chosen)
        });
        let mut seen = HashSet::new();
        assert_eq!((offered.len(), chosen.len()), (9344, 9344));
        for (&[zero, one], &(choice, message)) in offered.iter().zip(&chosen) {
            assert_eq!(message, if choice { one } else { zero });
            assert!([zero, one, zero ^ one].iter().all(|block| seen.insert(block.to_array())));
        }
        assert!(chosen.iter().filter(|(choice, _)| *choice).count().abs_diff(9344 / 2) < 300);
        delta
    }

    #[test]
    fn the_receiver_gets_the_chosen_one_of_two_unrelated_messages() {
        assert_ne!(check::<Iknp>(), check::<Iknp>());
        assert_ne!(check::<Ferret>(), check::<Ferret>());
    }

    /// All of its OTs are alike, so only the hash can tell them apart.
    struct Constant;

    impl Source for Constant {
        fn connect<M>(
            channel: &mut Channel,
            _: End,
            meanwhile: impl FnOnce(&mut Channel) -> Result<M>,
        ) -> Result<(Self, M)> {
            Ok((Self, meanwhile(channel)?))
        }

        fn make(
            &mut self,
            _: &mut Channel,
            count: usize,
            mut take: impl FnMut(usize, Correlated),
        ) -> Result<()> {
            for first in (0..count).step_by(2 * PIECE) {
                take(first, Correlated::Sent(&[ZERO; 2 * PIECE][..(count - first).min(2 * PIECE)]));
            }
            Ok(())
        }
    }

    #[test]
    fn each_random_ot_has_a_tweak_of_its_own_and_each_connection_a_key() {
        let mut seen = HashSet::new();
        for [mut near, mut far] in [pair(), pair()] {
            Random::<Constant>::connect(&mut far, End::Receiver, |_| Ok(())).unwrap();
            let (mut ot, ()) =
                Random::<Constant>::connect(&mut near, End::Sender(number(7)), |_| Ok(())).unwrap();
            for count in [128, 2048 + 128, 640] {
                let offered = ot.offer(&mut near, count).unwrap();
                assert!(offered.as_flattened().iter().all(|message| seen.insert(message.to_array())));
            }
        }
    }
}
