//! The two ends of a stream of half-gates.

use anyhow::Result;
use bench2pc_builtin::{
    Channel,
    parts::{BATCH, Block, HalfGates, Step, ZERO},
};

use super::{Gates, Wire};

/// Tables go out in pieces of 64 KiB, so that the link works while the garbler does.
const PIECE_BLOCKS: usize = 4096;

/// What both ends have: a batch of ANDs, each of slots i and `BATCH` + i into slot i.
struct End<'a> {
    channel: &'a mut Channel,
    gates: &'a mut HalfGates,
    and_gates: &'a mut u64,
    steps: [Step; BATCH],
    slots: [Block; 2 * BATCH],
    tables: Vec<Block>,
}

impl<'a> End<'a> {
    fn new(channel: &'a mut Channel, gates: &'a mut HalfGates, and_gates: &'a mut u64) -> Self {
        let steps = std::array::from_fn(|i| Step { a: i as u32, b: (BATCH + i) as u32, out: i as u32 });
        let (slots, tables) = ([ZERO; 2 * BATCH], vec![ZERO; PIECE_BLOCKS + 2 * BATCH]);
        Self { channel, gates, and_gates, steps, slots, tables }
    }

    fn in_batches(
        &mut self,
        a: &mut [Wire],
        b: &[Wire],
        mut work: impl FnMut(&mut Self, usize) -> Result<()>,
    ) -> Result<()> {
        assert_eq!(a.len(), b.len());
        *self.and_gates += a.len() as u64;
        for (a, b) in a.chunks_mut(BATCH).zip(b.chunks(BATCH)) {
            self.slots[..a.len()].copy_from_slice(a);
            self.slots[BATCH..][..b.len()].copy_from_slice(b);
            work(self, a.len())?;
            a.copy_from_slice(&self.slots[..a.len()]);
        }
        Ok(())
    }
}

pub struct Garbling<'a> {
    end: End<'a>,
    delta: Block,
    filled: usize,
}

impl<'a> Garbling<'a> {
    pub fn new(
        channel: &'a mut Channel,
        gates: &'a mut HalfGates,
        and_gates: &'a mut u64,
        delta: Block,
    ) -> Self {
        Self { end: End::new(channel, gates, and_gates), delta, filled: 0 }
    }

    /// The last tables, which the caller must send.
    pub fn unsent(self) -> Vec<u8> {
        bytemuck::cast_slice(&self.end.tables[..self.filled]).to_vec()
    }
}

impl Gates for Garbling<'_> {
    fn one(&self) -> Wire {
        self.delta
    }

    fn and(&mut self, a: &mut [Wire], b: &[Wire]) -> Result<()> {
        self.end.in_batches(a, b, |end, count| {
            end.gates.garble(&end.steps[..count], self.delta, &mut end.slots, &mut end.tables[self.filled..]);
            self.filled += 2 * count;
            if self.filled >= PIECE_BLOCKS {
                end.channel.send_blocks(&end.tables[..std::mem::take(&mut self.filled)])?;
            }
            Ok(())
        })
    }
}

pub struct Evaluating<'a>(End<'a>);

impl<'a> Evaluating<'a> {
    pub fn new(channel: &'a mut Channel, gates: &'a mut HalfGates, and_gates: &'a mut u64) -> Self {
        Self(End::new(channel, gates, and_gates))
    }
}

impl Gates for Evaluating<'_> {
    fn one(&self) -> Wire {
        ZERO
    }

    fn and(&mut self, a: &mut [Wire], b: &[Wire]) -> Result<()> {
        self.0.in_batches(a, b, |end, count| {
            let tables = bytemuck::cast_slice_mut(&mut end.tables[..2 * count]);
            // Asking makes the channel read ahead, so that a system call serves many batches.
            end.channel.has(tables.len())?;
            end.channel.receive(tables)?;
            end.gates.evaluate(&end.steps[..count], &end.tables, &mut end.slots);
            Ok(())
        })
    }
}
