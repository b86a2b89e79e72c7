//! IKNP's OT extension with the savings of Asharov, Lindell, Schneider and Zohner (CCS 2013).
//!
//! The receiver sends 128 bits for each OT, and the sender sends nothing.

use anyhow::Result;

use super::{Correlated, End, KAPPA, Source, base, transpose::transpose};
use crate::{
    Channel,
    block::{Block, ZERO, bit, mask},
    cipher::Prg,
};

/// The OTs to ask for at a time, so that their matrix stays in the cache.
const BATCH: usize = 8192;

/// IKNP as a source of OTs.
pub struct Iknp {
    prg: Prg,
    sender: Option<Sender>,
    receiver: Option<Receiver>,
}

impl Source for Iknp {
    fn connect<M>(
        channel: &mut Channel,
        end: End,
        meanwhile: impl FnOnce(&mut Channel) -> Result<M>,
    ) -> Result<(Self, M)> {
        // The base OTs of both directions share one round trip.
        let mut prg = Prg::fresh()?;
        let announced = end.receives().then(|| base::announce(channel, &mut prg)).transpose()?;
        let value = meanwhile(channel)?;
        let sender = end.delta().map(|delta| Sender::connect(channel, &mut prg, delta)).transpose()?;
        let receiver = announced.map(|announced| Receiver::connect(channel, announced)).transpose()?;
        Ok((Self { prg, sender, receiver }, value))
    }

    fn make(
        &mut self,
        channel: &mut Channel,
        count: usize,
        mut take: impl FnMut(usize, Correlated),
    ) -> Result<()> {
        let [mut received, mut sent] =
            [self.receiver.is_some(), self.sender.is_some()].map(|has| if has { 0 } else { count });
        // Choosing never waits for the peer, so both directions of the link stay full.
        while received.min(sent) < count {
            if let Some(receiver) = self.receiver.as_mut().filter(|_| received < count) {
                let choices = self.prg.blocks(BATCH.min(count - received) / 128);
                take(received, Correlated::Received(&choices, receiver.extend(channel, &choices)?));
                received += 128 * choices.len();
            }
            let size = BATCH.min(count - sent);
            if let Some(sender) = &mut self.sender
                && (received == count || channel.has(size * KAPPA / 8)?)
            {
                take(sent, Correlated::Sent(sender.extend(channel, size / 128)?));
                sent += size;
            }
        }
        Ok(())
    }
}

struct Receiver {
    prgs: Vec<[Prg; 2]>,
    matrices: [Vec<Block>; 2],
    columns: Vec<Block>,
}

impl Receiver {
    fn connect(channel: &mut Channel, announced: base::Announced) -> Result<Self> {
        let prgs = announced.finish(channel)?.into_iter().map(|seeds| seeds.map(Prg::new)).collect();
        Ok(Self { prgs, matrices: Default::default(), columns: Vec::new() })
    }

    /// Makes an OT for each bit of `choices`, and returns the chosen blocks.
    fn extend(&mut self, channel: &mut Channel, choices: &[Block]) -> Result<&mut [Block]> {
        let width = choices.len();
        self.matrices.iter_mut().for_each(|matrix| matrix.resize(KAPPA * width, ZERO));
        let [kept, sent] = &mut self.matrices;
        for ((prgs, kept), sent) in
            self.prgs.iter_mut().zip(kept.chunks_mut(width)).zip(sent.chunks_mut(width))
        {
            prgs[0].fill(kept);
            prgs[1].fill(sent);
            sent.iter_mut()
                .zip(kept)
                .zip(choices)
                .for_each(|((sent, kept), choices)| *sent ^= *kept ^ *choices);
        }
        channel.send_blocks(sent)?;
        transpose(kept, &mut self.columns);
        Ok(&mut self.columns)
    }
}

struct Sender {
    delta: Block,
    prgs: Vec<Prg>,
    matrix: Vec<Block>,
    columns: Vec<Block>,
}

impl Sender {
    fn connect(channel: &mut Channel, prg: &mut Prg, delta: Block) -> Result<Self> {
        let prgs = base::choose(channel, prg, delta)?.into_iter().map(Prg::new).collect();
        Ok(Self { delta, prgs, matrix: Vec::new(), columns: Vec::new() })
    }

    /// Makes `width` times 128 OTs, and returns their blocks for choice 0.
    fn extend(&mut self, channel: &mut Channel, width: usize) -> Result<&[Block]> {
        self.matrix.resize(KAPPA * width, ZERO);
        channel.receive(bytemuck::cast_slice_mut(&mut self.matrix))?;
        let mut own = vec![ZERO; width];
        for (index, (prg, row)) in self.prgs.iter_mut().zip(self.matrix.chunks_mut(width)).enumerate() {
            prg.fill(&mut own);
            let chosen = mask(bit(&[self.delta], index));
            row.iter_mut().zip(&own).for_each(|(block, own)| *block = (*block & chosen) ^ *own);
        }
        transpose(&self.matrix, &mut self.columns);
        Ok(&self.columns)
    }
}
