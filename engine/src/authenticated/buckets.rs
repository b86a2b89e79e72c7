//! Buckets of leaky triples, each of which multiplies the masks α and β of one AND's inputs.
//!
//! The triples lie in layers, and a bucket has one from each. A coin toss turns each layer by a random number of places.
//! The parties open y ⊕ β for each triple, which makes its product one with β, and then α plus the sum of all x. That
//! hides α unless every x has leaked. `docs/security.md` derives the sizes.

use anyhow::Result;
use bytemuck::cast;
use circuit_form::{
    Party,
    bits::{Bits, packed_bit},
};

use super::{
    checks::{Claim, Tally},
    leaky::Leaky,
    share::{Share, Tag, tag, times},
};
use crate::{Channel, block::Block, cipher::Prg};

/// Each size of a bucket, and the fewest buckets with which it gives 40 bits. The layout in backends.yaml reads the same file.
pub const SIZES: [[usize; 2]; 6] = include!("buckets.json");

/// ANDs whose triples are made together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chunk {
    pub ands: usize,
    /// There may be more buckets than ANDs.
    pub buckets: usize,
    pub layers: usize,
}

impl Chunk {
    /// Cuts ANDs into as many even chunks as still have the smallest buckets, so that the triples' memory is bounded.
    pub fn all(ands: usize) -> Vec<Self> {
        let count = (ands / SIZES[0][1]).max(1);
        (0..count).map(|index| Self::of(ands / count + usize::from(index < ands % count))).collect()
    }

    fn of(ands: usize) -> Self {
        let buckets = |least: usize| if ands == 0 { 0 } else { ands.max(least) };
        let choices = SIZES.map(|[layers, least]| Self { ands, buckets: buckets(least), layers });
        choices.into_iter().min_by_key(|chunk| chunk.triples()).expect("there are sizes")
    }

    pub fn triples(self) -> usize {
        self.buckets * self.layers
    }
}

/// A chunk's buckets. Its ANDs go through [`open`](Self::open) and then through [`multiply`](Self::multiply), in the
/// same pieces, all but the last of which have a multiple of 8.
pub struct Buckets<'a> {
    chunk: Chunk,
    party: Party,
    leaky: &'a Leaky<'a>,
    turns: Vec<usize>,
    /// A row of bits for each layer, and one for the sums of x. They are its own shares, and later the peer's.
    bits: Vec<u8>,
    /// The MACs of its own shares, and later those that the peer's must have.
    tally: Tally,
    promised: Vec<Block>,
}

impl<'a> Buckets<'a> {
    pub fn new(chunk: Chunk, leaky: &'a Leaky, party: Party) -> Self {
        let turn = |block: Block| (cast::<_, u128>(block) % chunk.buckets as u128) as usize;
        let turns = Prg::new(leaky.coin).blocks(chunk.layers).into_iter().map(turn).collect();
        let bits = vec![0; (chunk.layers + 1) * chunk.ands.div_ceil(8)];
        Self {
            chunk,
            leaky,
            turns,
            bits,
            party,
            tally: Tally::new(Claim::Opened(party)),
            promised: Vec::new(),
        }
    }

    /// A layer's triples for the ANDs from `first` on.
    #[inline]
    pub fn members(&self, layer: usize, first: usize) -> impl Iterator<Item = usize> + use<> {
        let (size, start) = (self.chunk.buckets, first + self.turns[layer]);
        (start..).map(move |place| layer * size + if place < size { place } else { place - size })
    }

    fn row(&self, row: usize, first: usize) -> usize {
        row * self.chunk.ands.div_ceil(8) + first / 8
    }

    /// Notes what it opens for some ANDs, given the tags of its MACs on their α and β.
    pub fn open(&mut self, first: usize, [alphas, betas]: [&mut [Tag]; 2]) {
        let mut differences = vec![0; betas.len()];
        for layer in 0..self.chunk.layers {
            let ands = differences.iter_mut().zip(&mut *alphas).zip(&*betas);
            for (((difference, alpha), beta), triple) in ands.zip(self.members(layer, first)) {
                *difference = self.leaky.y(triple)[0] ^ beta;
                *alpha ^= tag(self.leaky.x_mac(triple));
            }
            self.put(self.row(layer, first), &differences);
        }
        self.put(self.row(self.chunk.layers, first), alphas);
    }

    fn put(&mut self, start: usize, macs: &[Tag]) {
        self.tally.add(macs);
        for (byte, macs) in self.bits[start..].iter_mut().zip(macs.chunks(8)) {
            *byte = macs.iter().rfold(0, |byte, &mac| byte << 1 | mac as u8 & 1);
        }
    }

    pub fn exchange(&mut self, channel: &mut Channel) -> Result<()> {
        channel.send(&self.bits)?;
        channel.send_blocks(&self.tally.digest())?;
        self.tally = Tally::new(Claim::Opened(self.party.peer()));
        channel.receive(&mut self.bits)?;
        self.promised = channel.receive_blocks(2)?;
        Ok(())
    }

    /// Adds αβ to `sums`. What it returns are public bits that are still to be added.
    pub fn multiply(
        &mut self,
        first: usize,
        [alphas, betas]: [&[Share]; 2],
        sums: &mut [Share],
        delta: Block,
    ) -> Bits {
        let (count, delta) = (sums.len(), tag(delta));
        let (mut public, mut expected) = (vec![false; count], vec![0; count]);
        let mut masked: Vec<_> = alphas.iter().map(|alpha| [tag(alpha.mac), tag(alpha.key)]).collect();
        for layer in 0..self.chunk.layers {
            let bits = &self.bits[self.row(layer, first)..];
            for (index, triple) in (0..count).zip(self.members(layer, first)) {
                let (x, [mac, key], (z, d)) =
                    (self.leaky.x(triple), self.leaky.y(triple), self.leaky.z(triple));
                let (beta, theirs) = (betas[index], u64::from(packed_bit(bits, index)));
                expected[index] = key ^ tag(beta.key) ^ times(delta, theirs);
                sums[index] = sums[index] ^ z ^ x.times((mac ^ tag(beta.mac) ^ theirs) & 1 == 1);
                public[index] ^= d;
                masked[index] = [masked[index][0] ^ tag(x.mac), masked[index][1] ^ tag(x.key)];
            }
            self.tally.add(&expected);
        }
        let bits = &self.bits[self.row(self.chunk.layers, first)..];
        for (index, [mac, key]) in masked.into_iter().enumerate() {
            let theirs = u64::from(packed_bit(bits, index));
            expected[index] = key ^ times(delta, theirs);
            sums[index] = sums[index] ^ betas[index].times((mac ^ theirs) & 1 == 1);
        }
        self.tally.add(&expected);
        Bits::from_fn(count, |index| public[index])
    }

    /// Until this has passed, the products may be wrong.
    pub fn verify(self) -> Result<()> {
        self.tally.verify(&self.promised)
    }
}
