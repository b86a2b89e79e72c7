//! Multiplication triples, each from two random OTs, one in each direction (Asharov, Lindell, Schneider and
//! Zohner, CCS 2013).

use anyhow::Result;

use crate::{
    Channel,
    block::{Block, low_bit, zeros},
    cipher::Prg,
    ot,
};

/// A party's shares of triples with a ∧ b = c, 64 to a word.
pub struct Triples {
    pub a: Vec<u64>,
    pub b: Vec<u64>,
    pub c: Vec<u64>,
}

/// Both ends of an OT extension.
pub struct Dealer {
    sender: ot::Sender,
    receiver: ot::Receiver,
}

/// The lowest bit of each of 64 messages.
#[inline]
fn low_bits<T>(messages: &[T; 64], message: impl Fn(&T) -> Block) -> u64 {
    messages.iter().zip(0..).fold(0, |word, (each, index)| word | u64::from(low_bit(message(each))) << index)
}

impl Dealer {
    pub fn connect(channel: &mut Channel, prg: &mut Prg) -> Result<Self> {
        let started = ot::Receiver::start(channel, prg)?;
        let sender = ot::Sender::connect(channel, prg)?;
        Ok(Self { sender, receiver: started.finish(channel)? })
    }

    /// As receiver, a party's choice is its share of a. As sender, its messages differ by its share of b. The
    /// chosen message and the peer's first one are then shares of the cross term.
    pub fn triples(&mut self, channel: &mut Channel, prg: &mut Prg, count: usize) -> Result<Triples> {
        let words = count.next_multiple_of(128) / 64;
        let (mut a, mut b, mut c) = (zeros::<u64>(words)?, zeros::<u64>(words)?, zeros::<u64>(words)?);
        let batches = || ot::batches(count).zip((0..).step_by(ot::BATCH / 64)).peekable();
        let (mut to_choose, mut to_offer) = (batches(), batches());
        // Choosing never waits for the peer, so both directions of the link stay full.
        while let Some(&(next_size, next_word)) = to_offer.peek() {
            if let Some((size, word)) = to_choose.next() {
                let (choices, messages) = self.receiver.extend(channel, prg, size)?;
                a[word..][..2 * choices.len()].copy_from_slice(bytemuck::cast_slice(choices));
                for (c, messages) in c[word..].iter_mut().zip(messages.as_chunks().0) {
                    *c ^= low_bits(messages, |&chosen| chosen);
                }
            }
            if to_choose.peek().is_none() || channel.has(ot::matrix_bytes(next_size))? {
                to_offer.next();
                let offered = self.sender.extend(channel, next_size)?.as_chunks().0;
                for ((b, c), pairs) in b[next_word..].iter_mut().zip(&mut c[next_word..]).zip(offered) {
                    let zeros = low_bits(pairs, |pair| pair[0]);
                    *b = zeros ^ low_bits(pairs, |pair| pair[1]);
                    *c ^= zeros;
                }
            }
        }
        c.iter_mut().zip(a.iter().zip(&b)).for_each(|(c, (a, b))| *c ^= a & b);
        Ok(Triples { a, b, c })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn triples_multiply_and_every_share_is_balanced() {
        let count = 5 * ot::BATCH + 128;
        let [mut near, mut far] = crate::channel::pair();
        let make = |channel: &mut Channel| {
            let mut prg = Prg::fresh().unwrap();
            Dealer::connect(channel, &mut prg).unwrap().triples(channel, &mut prg, count).unwrap()
        };
        let (ours, theirs) = std::thread::scope(|scope| {
            let theirs = scope.spawn(|| make(&mut far));
            (make(&mut near), theirs.join().unwrap())
        });
        for i in 0..count / 64 {
            assert_eq!((ours.a[i] ^ theirs.a[i]) & (ours.b[i] ^ theirs.b[i]), ours.c[i] ^ theirs.c[i]);
        }
        for shares in [ours.a, ours.b, ours.c, theirs.a, theirs.b, theirs.c] {
            let ones: u32 = shares.iter().map(|word| word.count_ones()).sum();
            assert!((ones as usize).abs_diff(count / 2) < count / 50);
        }
    }
}
