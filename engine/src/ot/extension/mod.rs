//! OT extension by Roy's SoftSpoken (ePrint 2022/192), which cuts `delta` into pieces of `K` bits.
//!
//! An OT costs the receiver a bit on the wire for each piece but the first, and each end 2^K / K blocks of AES. The
//! sender sends nothing. With `K` = 1 it is IKNP with the savings of Asharov, Lindell, Schneider and Zohner (CCS 2013),
//! whose receiver sends all 128 bits.

#[cfg(test)]
mod tests;
mod transpose;
mod trees;

use anyhow::Result;
use bytemuck::cast_slice_mut;

use super::{
    Correlated, End, KAPPA, Source, base,
    challenge::{Transcript, hash},
};
use crate::{
    Channel,
    block::{Block, Digest, ZERO, add, bit, digest, mask, vectorised},
    cheating::check,
    cipher::Prg,
};
use transpose::transpose;

/// The OTs to ask for at a time, so that their matrix stays in the cache.
const BATCH: usize = 8192;

/// IKNP as a source of OTs.
pub type Iknp = SoftSpoken<1>;

/// SoftSpoken as a source of OTs. If it is `MALICIOUS`, the sender checks the receiver's seeds and its every message.
pub struct SoftSpoken<const K: usize, const MALICIOUS: bool = false> {
    /// It draws IKNP's choices.
    prg: Prg,
    /// The sender's `delta`, and its base OTs until it has read the receiver's trees.
    delta: Block,
    base: Option<Vec<Block>>,
    sender: Option<Matrix<K>>,
    receiver: Option<Matrix<K>>,
}

impl<const K: usize, const MALICIOUS: bool> Source for SoftSpoken<K, MALICIOUS> {
    fn connect<M>(
        channel: &mut Channel,
        end: End,
        meanwhile: impl FnOnce(&mut Channel) -> Result<M>,
    ) -> Result<(Self, M)> {
        const { assert!(KAPPA.is_multiple_of(K)) };
        let mut prg = Prg::fresh()?;
        let (base::Seeds { offered, chosen }, value) =
            base::exchange(channel, &mut prg, end, MALICIOUS, meanwhile)?;
        let mut message = Vec::new();
        let receiver = offered.map(|offered| {
            let mut seeds = trees::grow::<K>(&mut message, &offered);
            let promise = if MALICIOUS { trees::commit::<K>(&mut message, &mut seeds) } else { [ZERO; 2] };
            Matrix::new(seeds, promise)
        });
        channel.send_blocks(&message)?;
        Ok((Self { prg, delta: end.delta().unwrap_or(ZERO), base: chosen, sender: None, receiver }, value))
    }

    fn make(
        &mut self,
        channel: &mut Channel,
        count: usize,
        mut take: impl FnMut(usize, Correlated),
    ) -> Result<()> {
        self.finish_connecting(channel)?;
        let Self { prg, delta, sender, receiver, .. } = self;
        let [mut received, mut sent] =
            [receiver.is_some(), sender.is_some()].map(|has| if has { 0 } else { count });
        // Choosing never waits for the peer, so both directions of the link stay full.
        while received.min(sent) < count {
            if let Some(receiver) = receiver.as_mut().filter(|_| received < count) {
                let size = BATCH.min(count - received);
                receiver.choose(channel, prg, size / 128, MALICIOUS)?;
                transpose(&receiver.rows, &mut receiver.columns);
                take(received, Correlated::Received(&receiver.choices, &mut receiver.columns));
                received += size;
                if MALICIOUS && received == count {
                    receiver.prove(channel, prg)?;
                }
            }
            let size = BATCH.min(count - sent);
            if let Some(sender) = sender.as_mut().filter(|_| size > 0)
                && (received == count || channel.has(size * Matrix::<K>::SENT_ROWS / 8)?)
            {
                sender.offer(channel, *delta, size / 128, MALICIOUS)?;
                transpose(&sender.rows, &mut sender.columns);
                take(sent, Correlated::Sent(&sender.columns));
                sent += size;
            }
        }
        match sender {
            Some(sender) if MALICIOUS && count > 0 => sender.verify(channel, *delta),
            _ => Ok(()),
        }
    }
}

impl<const K: usize, const MALICIOUS: bool> SoftSpoken<K, MALICIOUS> {
    /// The bits that the receiver sends for each OT.
    pub const BITS: usize = Matrix::<K>::SENT_ROWS;

    /// Takes away the direction in which it receives, once it has finished connecting.
    pub(super) fn split_off(&mut self) -> Self {
        let prg = Prg::new(self.prg.block());
        Self { prg, delta: ZERO, base: None, sender: None, receiver: self.receiver.take() }
    }

    /// Reads the receiver's trees. A sender that has something else to do first need not wait for them when it connects.
    pub(super) fn finish_connecting(&mut self, channel: &mut Channel) -> Result<()> {
        if let Some(base) = self.base.take() {
            let mut seeds = trees::regrow::<K>(channel, &base, self.delta)?;
            let promise =
                if MALICIOUS { trees::verify::<K>(channel, &mut seeds, self.delta)? } else { [ZERO; 2] };
            self.sender = Some(Matrix::new(seeds, promise));
        }
        Ok(())
    }
}

/// One end's matrix, which has a row for each bit of `delta` and a column for each OT of a batch.
///
/// The sender's row differs from the receiver's by the choices if that bit is set, and otherwise not at all.
struct Matrix<const K: usize> {
    prgs: Vec<Prg>,
    rows: Vec<Block>,
    columns: Vec<Block>,
    choices: Vec<Block>,
    /// A row for each tree, by which the sum of its seeds' rows differs from the choices.
    message: Vec<Block>,
    transcript: Transcript,
    /// The linear hashes of each row and of the choices, since the last check.
    hashes: [Block; KAPPA + 1],
}

impl<const K: usize> Matrix<K> {
    /// The first tree's sum serves as the choices, except in IKNP.
    const SENT_ROWS: usize = KAPPA / K - (K > 1) as usize;

    /// The challenges follow from the `promise` that binds the seeds, or a receiver could choose seeds to suit them.
    fn new(seeds: Vec<Block>, promise: Digest) -> Self {
        let (prgs, transcript) = (seeds.into_iter().map(Prg::new).collect(), Transcript::new(promise));
        let [rows, columns, choices, message] = Default::default();
        Self { prgs, rows, columns, choices, message, transcript, hashes: [ZERO; _] }
    }

    /// Makes a tree's row j the sum of the rows of its seeds whose number has bit j set, and hands `each` the tree's
    /// index, its rows and the sum over all of its seeds. No row needs seed 0, so the sender `skips` it.
    fn expand(&mut self, width: usize, skips: bool, mut each: impl FnMut(usize, &mut [Block], &[Block])) {
        self.rows.resize(KAPPA * width, ZERO);
        // Place j has the sum over the last whole run of 2^j seeds.
        let mut runs = vec![ZERO; (K + 1) * width];
        let trees = self.prgs.chunks_mut(1 << K).zip(self.rows.chunks_mut(K * width));
        vectorised(
            #[inline(always)]
            || {
                for (tree, (prgs, rows)) in trees.enumerate() {
                    rows.fill(ZERO);
                    for (seed, prg) in prgs.iter_mut().enumerate().skip(skips.into()) {
                        let (shorter, run) = runs.split_at_mut(seed.trailing_ones() as usize * width);
                        let run = &mut run[..width];
                        prg.fill(run);
                        for (row, shorter) in rows.chunks_mut(width).zip(shorter.chunks(width)) {
                            add(row, run);
                            add(run, shorter);
                        }
                    }
                    each(tree, rows, &runs[K * width..]);
                }
            },
        );
    }

    /// The receiver's batch of `width` times 128 OTs.
    fn choose(&mut self, channel: &mut Channel, prg: &mut Prg, width: usize, hashes: bool) -> Result<()> {
        let (mut choices, mut message) = (prg.blocks(width), std::mem::take(&mut self.message));
        message.clear();
        self.expand(width, false, |tree, _, sum| {
            if tree < KAPPA / K - Self::SENT_ROWS {
                choices.copy_from_slice(sum);
            } else {
                message.extend(sum.iter().zip(&choices).map(|(&sum, &choices)| sum ^ choices));
            }
        });
        channel.send_blocks(&message)?;
        (self.choices, self.message) = (choices, message);
        if hashes {
            self.hash(width);
        }
        Ok(())
    }

    /// The sender's.
    fn offer(&mut self, channel: &mut Channel, delta: Block, width: usize, hashes: bool) -> Result<()> {
        let mut message = std::mem::take(&mut self.message);
        message.resize(Self::SENT_ROWS * width, ZERO);
        channel.receive(cast_slice_mut(&mut message))?;
        self.expand(width, true, |tree, rows, _| {
            let Some(sent) = tree.checked_sub(KAPPA / K - Self::SENT_ROWS) else { return };
            for (row, index) in rows.chunks_mut(width).zip(K * tree..) {
                let chosen = mask(bit(&[delta], index));
                row.iter_mut()
                    .zip(&message[sent * width..])
                    .for_each(|(block, &sent)| *block ^= sent & chosen);
            }
        });
        self.message = message;
        if hashes {
            self.hash(width);
        }
        Ok(())
    }

    /// Each row is hashed apart, as in the paper. Keller, Orsini and Scholl's check of their sum has no sound proof.
    fn hash(&mut self, width: usize) {
        let challenge = self.transcript.challenge(&self.message);
        for (sum, row) in self.hashes.iter_mut().zip(self.rows.chunks(width).chain([&self.choices[..]])) {
            *sum ^= hash(challenge, row);
        }
    }

    /// Shows that all rows had the same choices. 128 more OTs, which nothing else gets, hide those in their hash.
    fn prove(&mut self, channel: &mut Channel, prg: &mut Prg) -> Result<()> {
        self.choose(channel, prg, 1, true)?;
        let [rows @ .., choices] = std::mem::replace(&mut self.hashes, [ZERO; _]);
        let [first, second] = digest(&rows);
        channel.send_blocks(&[choices, first, second])
    }

    fn verify(&mut self, channel: &mut Channel, delta: Block) -> Result<()> {
        self.offer(channel, delta, 1, true)?;
        let ([mut rows @ .., _], proof) =
            (std::mem::replace(&mut self.hashes, [ZERO; _]), channel.receive_blocks(3)?);
        rows.iter_mut().zip(0..).for_each(|(row, index)| *row ^= proof[0] & mask(bit(&[delta], index)));
        check(digest(&rows) == proof[1..], "its choices of the OTs differ between rows")
    }
}
