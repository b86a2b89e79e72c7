//! Multiplication triples, each from two random OTs (Asharov, Lindell, Schneider and Zohner, CCS 2013).

use anyhow::Result;
use bytemuck::cast_slice;
use circuit_form::{
    Party,
    slices::{low_mask, merge_word, read_word},
};

use super::shares::words_of;
use crate::{
    Channel,
    block::{low_bits, zeros},
    ot::{Batch, End, Random, Source},
};

/// A party's shares of triples with a ∧ b = c, 64 to a word.
#[derive(Default)]
pub struct Triples {
    a: Vec<u64>,
    b: Vec<u64>,
    c: Vec<u64>,
    used: usize,
}

impl Triples {
    /// Does the one-time work. Where all OTs go one way, party 0 sends them.
    pub fn source<O: Source>(channel: &mut Channel, party: Party) -> Result<Random<O>> {
        let delta = O::draw_delta()?;
        let end =
            if O::ONE_WAY { [End::Sender(delta), End::Receiver][party as usize] } else { End::Both(delta) };
        Ok(Random::connect(channel, end, |_| Ok(()))?.0)
    }

    /// A receiver's choice is its share of one factor, and the sender's messages differ by its share of the other.
    /// The chosen message and the sender's first one are then shares of a cross term. The receiver's factor is a,
    /// except in the second OT of a triple whose OTs both go one way.
    pub fn new<O: Source>(ot: &mut Random<O>, channel: &mut Channel, count: usize) -> Result<Self> {
        let words = count.next_multiple_of(128) / 64;
        let (mut factors, mut c) = ([zeros::<u64>(words)?, zeros(words)?], zeros::<u64>(words)?);
        let mut put = |word: usize, sends: bool, factor: u64, term: u64| {
            let (second, word) = if word < words { (false, word) } else { (true, word - words) };
            factors[usize::from(sends != second)][word] = factor;
            c[word] ^= term;
        };
        ot.make(channel, (64 * words) << usize::from(O::ONE_WAY), |first, batch| match batch {
            Batch::Chosen(choices, messages) => {
                let chosen = cast_slice(choices).iter().zip(messages.as_chunks().0);
                for ((&choices, messages), word) in chosen.zip(first / 64..) {
                    put(word, false, choices, low_bits(messages, |&chosen| chosen));
                }
            }
            Batch::Offered(offered) => {
                for (pairs, word) in offered.as_chunks().0.iter().zip(first / 64..) {
                    let zeros = low_bits(pairs, |pair| pair[0]);
                    put(word, true, zeros ^ low_bits(pairs, |pair| pair[1]), zeros);
                }
            }
        })?;
        let [a, b] = factors;
        c.iter_mut().zip(a.iter().zip(&b)).for_each(|(c, (a, b))| *c ^= a & b);
        Ok(Self { a, b, c, used: 0 })
    }

    /// Puts more triples after these, and forgets those that are used up.
    pub fn extend(&mut self, more: Self) {
        for (own, more) in [&mut self.a, &mut self.b, &mut self.c].into_iter().zip([more.a, more.b, more.c]) {
            own.drain(..self.used / 64);
            own.extend(more);
        }
        self.used %= 64;
    }

    #[inline]
    fn next(&self, shares: &[u64], first: usize) -> u64 {
        read_word(cast_slice(shares), self.used + first)
    }

    /// The message for the next `count` ANDs: the shares of all d = x ⊕ a, and then of all e = y ⊕ b.
    #[inline]
    pub fn mask(&self, [x, y]: [&[u64]; 2], count: usize, sent: &mut Vec<u8>) {
        assert!(self.used + count <= 64 * self.a.len(), "without a triple, shares would leave as they are");
        sent.clear();
        sent.resize((2 * count).div_ceil(8), 0);
        for (word, bits) in words_of(count) {
            // The mask keeps later triples back.
            let (first, mask) = (bits.start, low_mask(bits.len()));
            merge_word(sent, first, (x[word] ^ self.next(&self.a, first)) & mask);
            merge_word(sent, count + first, (y[word] ^ self.next(&self.b, first)) & mask);
        }
    }

    /// The shares of those ANDs, from both messages. It uses up their triples. One party `leads`.
    #[inline]
    pub fn multiply(&mut self, sent: &[u8], theirs: &mut [u8], count: usize, leads: bool, ands: &mut [u64]) {
        theirs.iter_mut().zip(sent).for_each(|(theirs, ours)| *theirs ^= ours);
        for (word, bits) in words_of(count) {
            let (d, e) = (read_word(theirs, bits.start), read_word(theirs, count + bits.start));
            let [a, b, c] = [&self.a, &self.b, &self.c].map(|shares| self.next(shares, bits.start));
            ands[word] = c ^ (d & b) ^ (e & a) ^ (d & e & u64::from(leads).wrapping_neg());
        }
        self.used += count;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ot::{Ferret, Iknp};

    fn check<O: Source>() {
        // Several of either source's batches, and part of another.
        let count = 5 * 8192 + 128;
        let [ours, theirs] = crate::channel::both(|channel, party| {
            Triples::new(&mut Triples::source::<O>(channel, party).unwrap(), channel, count).unwrap()
        });
        for i in 0..count / 64 {
            assert_eq!((ours.a[i] ^ theirs.a[i]) & (ours.b[i] ^ theirs.b[i]), ours.c[i] ^ theirs.c[i]);
        }
        // One party's shares must not tell another share, so any two of them differ in half their bits.
        let shares = [ours.a, ours.b, ours.c, theirs.a, theirs.b, theirs.c, vec![0; count / 64]];
        for (one, other) in (0..7).flat_map(|one| (0..one).map(move |other| (one, other))) {
            let ones: u32 = shares[one].iter().zip(&shares[other]).map(|(x, y)| (x ^ y).count_ones()).sum();
            let expected = if (one, other) == (5, 2) { count / 4 } else { count / 2 };
            assert!((ones as usize).abs_diff(expected) < count / 50, "shares {one} and {other}");
        }
    }

    #[test]
    fn triples_multiply_and_their_shares_are_balanced_and_unrelated() {
        check::<Iknp>();
        check::<Ferret>();
    }
}
