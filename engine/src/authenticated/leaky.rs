//! Leaky AND triples (the paper's figure 5). They are right, but a peer may guess a party's share of an x, and is caught
//! only if it guessed wrongly.
//!
//! With Δ for the sum of both `delta`s, the parties hold shares of yΔ. A half gate in each direction turns those into
//! shares S of (xy ⊕ r)Δ. Bit 1 of Δ is set, so bit 1 of their sum is d = xy ⊕ r, and S ⊕ d·`delta` must be the same at both.

use anyhow::Result;
use bytemuck::{cast_slice, cast_slice_mut};

use super::{
    Own,
    checks::{Claim, Tally, agree_and_toss},
    share::{Share, Shares, Tag, tag},
};
use crate::{
    Channel,
    block::{Block, ZERO, low_bit, mask, zeros},
};

/// The triples to send for at a time, and those to hash at a time, in the first-level cache.
const PIECE: usize = 4096;
const HASHED: usize = 192;

/// Triples whose product is r ⊕ d. They lie where their shares did: all x, then all r, then all y.
pub struct Leaky<'a> {
    pub shares: &'a Shares,
    /// Where the x, the r and the y start.
    starts: [usize; 3],
    d: Vec<u8>,
    /// A seed that both learnt only after the triples were fixed.
    pub coin: Block,
}

impl<'a> Leaky<'a> {
    /// Makes triples from three times `count` shares, from `first` on. If they are the `last` that these shares make, it
    /// frees the keys of the y, which it has used up. That is room for the evaluator's tables.
    pub fn new(
        own: &mut Own,
        channel: &mut Channel,
        shares: &'a mut Shares,
        first: usize,
        count: usize,
        last: bool,
    ) -> Result<Self> {
        let (delta, hashes) = (own.delta, [own.party, own.party.peer()].map(|party| own.next_hash(party)));
        let starts = [0, 1, 2].map(|part| first + part * count);
        let [[x_keys, r_keys, y_keys], [x_macs, r_macs, y_macs]] =
            [&mut shares.keys, &mut shares.macs].map(|all| {
                all.get_disjoint_mut(starts.map(|start| start..start + count))
                    .expect("there are as many shares")
            });
        let (mut rows, mut d) = (vec![ZERO; PIECE], zeros::<u8>(count.div_ceil(8))?);
        let (mut sent, mut received) = (0, 0);
        while received < count {
            if sent < count {
                let rows = &mut rows[..PIECE.min(count - sent)];
                for rows in rows.chunks_mut(HASHED) {
                    let (range, mut pairs, mut chosen) =
                        (sent..sent + rows.len(), [[ZERO; 2]; HASHED], [ZERO; HASHED]);
                    let (pairs, chosen) = (&mut pairs[..rows.len()], &mut chosen[..rows.len()]);
                    let [x_keys, x_macs, r_keys, r_macs] =
                        [&*x_keys, x_macs, r_keys, r_macs].map(|blocks| &blocks[range.clone()]);
                    let (y_keys, y_macs) = (&mut y_keys[range.clone()], &mut y_macs[range]);
                    pairs.iter_mut().zip(x_keys).for_each(|(pair, &key)| *pair = [key, key ^ delta]);
                    chosen.copy_from_slice(x_macs);
                    hashes[0].apply::<2>(pairs.as_flattened_mut(), sent as u64);
                    hashes[1].apply::<1>(chosen, sent as u64);
                    for index in 0..rows.len() {
                        let y = Share { key: y_keys[index], mac: y_macs[index] };
                        let r = Share { key: r_keys[index], mac: r_macs[index] };
                        let ([zero, one], y_times_both) = (pairs[index], y.keyed(delta) ^ y.mac);
                        rows[index] = zero ^ one ^ y_times_both;
                        // Only its tags are needed of y from now on, which leaves room for S.
                        let own_term = y_times_both & mask(low_bit(x_macs[index]));
                        y_keys[index] = zero ^ chosen[index] ^ own_term ^ r.keyed(delta) ^ r.mac;
                        y_macs[index] = Block::new([tag(y.mac), tag(y.key)]);
                    }
                    sent += rows.len();
                }
                channel.send_blocks(rows)?;
            }
            // It waits only once it has sent all, so both directions of the link stay full.
            while let size = PIECE.min(sent - received)
                && size > 0
                && (sent == count || channel.has(size * size_of::<Block>())?)
            {
                let (range, rows) = (received..received + size, &mut rows[..size]);
                channel.receive(cast_slice_mut(rows))?;
                let sums = &mut y_keys[range.clone()];
                for ((sum, &row), &x) in sums.iter_mut().zip(&*rows).zip(&x_macs[range]) {
                    *sum ^= row & mask(low_bit(x));
                }
                for (byte, sums) in d[received / 8..].iter_mut().zip(sums.chunks(8)) {
                    *byte = sums.iter().rfold(0, |byte, &sum| byte << 1 | (tag(sum) >> 1 & 1) as u8);
                }
                received += size;
            }
        }
        channel.send(&d)?;
        d.iter_mut().zip(channel.receive_bits(count)?.packed()).for_each(|(own, theirs)| *own ^= theirs);

        let mut tally = Tally::new(Claim::Triples);
        for (sums, d) in y_keys.chunks(PIECE).zip(d.chunks(PIECE / 8)) {
            for ((rows, sums), &byte) in rows.chunks_mut(8).zip(sums.chunks(8)).zip(d) {
                for ((row, &sum), bit) in rows.iter_mut().zip(sums).zip(0..) {
                    *row = sum ^ (delta & mask(byte >> bit & 1 == 1));
                }
            }
            tally.add(&rows[..sums.len()]);
        }
        let coin = agree_and_toss(own, channel, tally)?;
        if last {
            shares.keys.truncate(starts[2]);
            shares.keys.shrink_to_fit();
        }
        Ok(Self { shares, starts, d, coin })
    }

    #[inline]
    pub fn x(&self, index: usize) -> Share {
        self.shares.get(self.starts[0] + index)
    }

    #[inline]
    pub fn x_mac(&self, index: usize) -> Block {
        self.shares.macs[self.starts[0] + index]
    }

    /// The tags of its MAC and its key.
    #[inline]
    pub fn y(&self, index: usize) -> [Tag; 2] {
        cast_slice(&self.shares.macs)[self.starts[2] + index]
    }

    /// The product is the shared bit plus the public one.
    #[inline]
    pub fn z(&self, index: usize) -> (Share, bool) {
        (self.shares.get(self.starts[1] + index), self.d[index / 8] >> (index % 8) & 1 == 1)
    }
}
