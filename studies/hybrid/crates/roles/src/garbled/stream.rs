//! The two ends of a stream of half-gates.

use anyhow::Result;
use bench2pc_builtin::{
    Channel, Step,
    block::{Block, ZERO},
    yao::{BATCH, HalfGates, Scheme},
};

use super::{Gates, Wire};

/// Tables go out in pieces of 64 KiB, so that the link works while the garbler does.
const PIECE_BLOCKS: usize = 4096;

/// The garbler's end or the evaluator's. It takes a batch of ANDs, each of slots i and `BATCH` + i into slot i.
pub struct End<'a, const GARBLES: bool> {
    channel: &'a mut Channel,
    gates: &'a mut HalfGates,
    and_gates: &'a mut u64,
    /// The garbler's offset between a wire's labels. The evaluator's label for 1 is zero.
    one: Wire,
    steps: [Step; BATCH],
    slots: [Block; 2 * BATCH],
    tables: Vec<Block>,
    filled: usize,
}

impl<'a, const GARBLES: bool> End<'a, GARBLES> {
    pub fn new(
        channel: &'a mut Channel,
        gates: &'a mut HalfGates,
        and_gates: &'a mut u64,
        one: Wire,
    ) -> Self {
        let steps = std::array::from_fn(|i| Step { a: i as u32, b: (BATCH + i) as u32, out: i as u32 });
        let (slots, tables) = ([ZERO; 2 * BATCH], vec![ZERO; PIECE_BLOCKS + 2 * BATCH]);
        Self { channel, gates, and_gates, one, steps, slots, tables, filled: 0 }
    }

    /// The garbler's last tables, which the caller must send.
    pub fn unsent(self) -> Vec<u8> {
        bytemuck::cast_slice(&self.tables[..self.filled]).to_vec()
    }
}

impl<const GARBLES: bool> Gates for End<'_, GARBLES> {
    fn one(&self) -> Wire {
        self.one
    }

    fn and(&mut self, a: &mut [Wire], b: &[Wire]) -> Result<()> {
        assert_eq!(a.len(), b.len());
        *self.and_gates += a.len() as u64;
        for (a, b) in a.chunks_mut(BATCH).zip(b.chunks(BATCH)) {
            self.slots[..a.len()].copy_from_slice(a);
            self.slots[BATCH..][..b.len()].copy_from_slice(b);
            let (steps, tables) = (&self.steps[..a.len()], &mut self.tables[self.filled..][..2 * a.len()]);
            if GARBLES {
                self.gates.put_ands(steps, self.one, &mut self.slots, (tables, 0));
                self.filled += tables.len();
                if self.filled >= PIECE_BLOCKS {
                    self.channel.send_blocks(&self.tables[..std::mem::take(&mut self.filled)])?;
                }
            } else {
                // Asking makes the channel read ahead, so that a system call serves many batches.
                self.channel.has(size_of_val(tables))?;
                self.channel.receive(bytemuck::cast_slice_mut(tables))?;
                self.gates.run_ands(steps, (tables, 0), &mut self.slots);
            }
            a.copy_from_slice(&self.slots[..a.len()]);
        }
        Ok(())
    }
}
