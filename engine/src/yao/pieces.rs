//! Tables on their way, a piece at a time.

use anyhow::Result;
use bytemuck::{cast_slice, cast_slice_mut};

use crate::{Channel, block::Block};

/// Emits a piece that is `filled` with `enough` bits, and returns the bits that it still holds.
#[inline]
pub fn depart(
    piece: &mut [Block],
    filled: usize,
    enough: usize,
    emit: impl FnOnce(&[u8]) -> Result<()>,
) -> Result<usize> {
    if filled < enough {
        return Ok(filled);
    }
    emit(&cast_slice(piece)[..filled / 8])?;
    // A byte that is not full starts the next piece.
    cast_slice_mut::<_, u8>(piece).copy_within(filled / 8..filled.div_ceil(8), 0);
    Ok(filled % 8)
}

/// Where the evaluator's tables come from.
pub trait Tables {
    /// A string of blocks that holds the next `bits`, and where those start in it.
    fn next(&mut self, bits: usize) -> Result<(&[Block], usize)>;
}

impl Tables for (&[Block], usize) {
    #[inline]
    fn next(&mut self, bits: usize) -> Result<(&[Block], usize)> {
        self.1 += bits;
        Ok((self.0, self.1 - bits))
    }
}

/// Tables of which a piece is held at a time.
pub struct Arriving<'a> {
    channel: &'a mut Channel,
    buffer: &'a mut [Block],
    /// The next bit in the buffer, the bytes that it holds, and the bytes that have yet to be received.
    bit: usize,
    filled: usize,
    left: usize,
}

impl<'a> Arriving<'a> {
    /// It reads `bytes` in all. The buffer holds a block more than is ever asked for at once.
    pub fn new(channel: &'a mut Channel, buffer: &'a mut [Block], bytes: usize) -> Self {
        Self { channel, buffer, bit: 0, filled: 0, left: bytes }
    }
}

impl Tables for Arriving<'_> {
    #[inline]
    fn next(&mut self, bits: usize) -> Result<(&[Block], usize)> {
        if self.bit + bits > 8 * self.filled {
            // Whole blocks go, so that tables keep their alignment.
            let (bytes, used) = (cast_slice_mut::<_, u8>(self.buffer), self.bit / 128 * size_of::<Block>());
            bytes.copy_within(used..self.filled, 0);
            (self.bit, self.filled) = (self.bit % 128, self.filled - used);
            let more = self.left.min(bytes.len() - self.filled);
            self.channel.receive(&mut bytes[self.filled..][..more])?;
            (self.filled, self.left) = (self.filled + more, self.left - more);
        }
        self.bit += bits;
        Ok((self.buffer, self.bit - bits))
    }
}
