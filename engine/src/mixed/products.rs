//! A cross term of a product, by Gilboa's method (CRYPTO 1999) on random factors.
//!
//! The OTs' choices are the bits of the receiver's mask r, and the sender draws a mask b. The OT of bit i is corrected
//! so that its messages differ by b, in the bits that are left after a shift by i. That gives shares of r b. An OT has
//! a long message, so it serves all products that its element has a part in.
//!
//! Each party later opens its factor once, under its mask: d = x - r, and e = y - b. Then x y = r b + r e + d y.

use std::ops::Range;

use anyhow::Result;
use bytemuck::{cast_slice, cast_slice_mut};
use circuit_form::{Party, slices::low_mask};
use circuitgen::words::listing::Cross;

use super::local::multiply;
use crate::{
    Channel,
    bit_string::{Reader, Writer},
    block::{Block, low_bit, zeros},
    cipher::Prg,
    ot::{Random, Supply},
};

/// The products to work on at a time, in the first-level cache.
const PIECE: usize = 512;

/// Buffers that are kept from piece to piece.
#[derive(Default)]
pub struct Scratch {
    pub pads: Vec<Block>,
    message: Vec<u64>,
    /// For each product of a piece: its place in the result, the sender's mask, and this party's share.
    places: Vec<usize>,
    masks: Vec<u64>,
    sums: Vec<u64>,
}

/// A party's part of one cross term.
pub struct Product {
    pub(super) cross: Cross,
    batch: usize,
    /// Which factor is this party's.
    pub(super) side: usize,
    pub(super) mask: Vec<u64>,
    /// Its share of the masks' product.
    pub(super) share: Vec<u64>,
}

/// Who sends the OTs.
pub fn sender(reversed: bool) -> Party {
    Party::BOTH[usize::from(reversed)]
}

impl Product {
    /// `lanes` are those of the result. Its OTs are yet to be [`corrected`](Self::correct).
    pub fn new(cross: Cross, lanes: usize, batch: usize, party: Party, prg: &mut Prg) -> Result<Self> {
        let side = cross.chosen ^ usize::from(party == sender(cross.reversed));
        let count = cross.axes.factor(side) as usize * batch;
        let mut mask = zeros(count)?;
        if side != cross.chosen {
            for words in mask.chunks_mut(128) {
                let random = &mut [Block::default(); 64][..words.len().div_ceil(2)];
                prg.fill(random);
                let random = cast_slice::<_, u64>(random).iter();
                words
                    .iter_mut()
                    .zip(random)
                    .for_each(|(word, random)| *word = random & low_mask(cross.bits(side) as usize));
            }
        }
        Ok(Self { cross, batch, side, mask, share: zeros(lanes)? })
    }

    /// The elements of the chosen factor, in the pieces that [`correct`](Self::correct) takes.
    pub fn pieces(cross: Cross, batch: usize) -> impl Iterator<Item = Range<usize>> {
        let count = cross.axes.factor(cross.chosen) as usize * batch;
        let size = PIECE.div_ceil(cross.axes.rows[1 - cross.chosen] as usize);
        (0..count).step_by(size).map(move |first| first..count.min(first + size))
    }

    /// Notes where each product of some elements belongs, and which of the sender's masks it has.
    fn locate(&self, elements: Range<usize>, scratch: &mut Scratch) {
        let (Cross { axes, chosen, .. }, batch) = (self.cross, self.batch);
        let [own_rows, reach, terms] =
            [axes.rows[chosen], axes.rows[1 - chosen], axes.terms].map(|count| count as usize);
        let (row_stride, reach_stride) = if chosen == 0 { (reach, 1) } else { (1, own_rows) };
        let Scratch { places, masks, sums, .. } = scratch;
        places.clear();
        masks.clear();
        let (mut instance, mut term, rows) =
            (elements.start % batch, elements.start / batch % terms, elements.start / batch / terms);
        let (mut row, mut group) = (rows % own_rows, rows / own_rows);
        for _ in elements {
            let first = group * own_rows * reach + row * row_stride;
            places.extend((0..reach).map(|other| (first + other * reach_stride) * batch + instance));
            if self.side != chosen {
                masks.extend(
                    (0..reach)
                        .map(|other| self.mask[((group * reach + other) * terms + term) * batch + instance]),
                );
            }
            let counters =
                [(&mut instance, batch), (&mut term, terms), (&mut row, own_rows), (&mut group, usize::MAX)];
            for (counter, length) in counters {
                *counter = if *counter + 1 == length { 0 } else { *counter + 1 };
                if *counter > 0 {
                    break;
                }
            }
        }
        sums.clear();
        sums.resize(places.len(), 0);
    }

    /// Takes the OTs of some elements of the chosen factor, and sends or receives their corrections.
    pub fn correct(
        &mut self,
        channel: &mut Channel,
        ot: &mut Random<Supply>,
        elements: Range<usize>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        self.locate(elements.clone(), scratch);
        let (cross, Scratch { pads, message, places, masks, sums }) = (self.cross, scratch);
        let reach = cross.axes.rows[1 - cross.chosen] as usize;
        let (blocks, bytes) =
            (reach.div_ceil(2), (places.len() * cross.correction_bits() as usize).div_ceil(8));
        message.resize(message.len().max(bytes.div_ceil(8) + 1), 0);
        // Ferret's messages share the link, so a receiver must read them in the sender's order. They come first.
        if self.side == cross.chosen {
            let mask = &mut self.mask[elements.clone()];
            for bit in 0..cross.bits(cross.chosen) {
                let (ots, pads) = ot.long(channel, [elements.len(), blocks], pads)?;
                mask.iter_mut().zip(ots).for_each(|(mask, &ot)| *mask |= u64::from(low_bit(ot)) << bit);
                each_product(sums, reach, |sum, element, other| {
                    *sum = sum.wrapping_add(pads[2 * element * blocks + other] << bit)
                });
            }
            channel.receive(&mut cast_slice_mut(message)[..bytes])?;
            let mut corrections = Reader::new(message);
            for bit in 0..cross.bits(cross.chosen) {
                each_product(sums, reach, |sum, element, _| {
                    let correction = corrections.take((cross.width - bit) as usize);
                    *sum = sum.wrapping_add((correction & (mask[element] >> bit & 1).wrapping_neg()) << bit);
                });
            }
        } else {
            let mut corrections = Writer::new(message);
            for bit in 0..cross.bits(cross.chosen) {
                let ((_, pads), width) =
                    (ot.long(channel, [elements.len(), blocks], pads)?, (cross.width - bit) as usize);
                each_product(sums, reach, |sum, element, other| {
                    let at = 4 * (element * blocks + other / 2) + other % 2;
                    let (zero, one) = (pads[at], pads[at + 2]);
                    corrections.put(
                        zero.wrapping_sub(one).wrapping_add(masks[element * reach + other]) & low_mask(width),
                        width,
                    );
                    *sum = sum.wrapping_sub(zero << bit);
                });
            }
            drop(corrections);
            channel.queue(&cast_slice(message)[..bytes])?;
        }
        places
            .iter()
            .zip(sums)
            .for_each(|(&place, sum)| self.share[place] = self.share[place].wrapping_add(*sum));
        Ok(())
    }

    /// The bits that this party opens, and those that its peer does.
    pub fn opened_bits(&self) -> [usize; 2] {
        let cross = self.cross;
        [self.side, 1 - self.side]
            .map(|side| cross.axes.factor(side) as usize * self.batch * cross.bits(side) as usize)
    }

    /// Writes this party's factor under its mask. In one bit, the difference is an XOR.
    pub fn open(&self, factors: [&[u64]; 2], message: &mut Writer) {
        let bits = self.cross.bits(self.side) as usize;
        for (value, mask) in factors[self.side].iter().zip(&self.mask) {
            message.put(value.wrapping_sub(*mask) & low_mask(bits), bits);
        }
    }

    /// This party's share of the cross term.
    pub fn close(self, factors: [&[u64]; 2], message: &mut Reader) -> Vec<u64> {
        let Self { cross, batch, side, mut mask, mut share } = self;
        let (own, bits) = (&factors[side][..mask.len()], cross.bits(1 - side) as usize);
        let count = cross.axes.factor(1 - side) as usize * batch;
        let theirs: Vec<_> = (0..count).map(|_| message.take(bits) & low_mask(bits)).collect();
        // A bit that is opened as 1 is one less its mask, so its mask counts negatively.
        let negate = |word: &mut u64, bit: u64| *word = (*word ^ bit.wrapping_neg()).wrapping_add(bit);
        if cross.is_bit[1 - side] {
            share.iter_mut().zip(&theirs).for_each(|(share, &bit)| negate(share, bit));
        }
        if cross.is_bit[side] {
            for ((share, mask), value) in share.iter_mut().zip(&mut mask).zip(own) {
                let opened = value ^ *mask;
                negate(share, opened);
                negate(mask, opened);
            }
        }
        let mut pair = [&theirs[..]; 2];
        pair[side] = if side == cross.chosen { &mask } else { own };
        multiply(cross.axes, batch, pair, &mut share);
        share.iter_mut().for_each(|word| *word <<= cross.shift);
        share
    }
}

/// Visits a piece's sums, each with its element and its place among that element's products.
#[inline(always)]
fn each_product(sums: &mut [u64], reach: usize, mut visit: impl FnMut(&mut u64, usize, usize)) {
    if reach == 1 {
        return sums.iter_mut().enumerate().for_each(|(element, sum)| visit(sum, element, 0));
    }
    for (element, sums) in sums.chunks_mut(reach).enumerate() {
        sums.iter_mut().enumerate().for_each(|(other, sum)| visit(sum, element, other));
    }
}
