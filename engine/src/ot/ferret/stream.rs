//! One end of one direction of Ferret: its instances, one after the other, and their messages.

use anyhow::Result;

use super::{
    check::Check,
    instance::Instance,
    sets::{LARGE, SMALL, Set},
};
use crate::{
    Channel,
    block::{Block, Lines, ZERO},
    cipher::Prg,
};

/// The sender holds its messages back until another row's would not fit into one packet with them.
const PACKET_BLOCKS: usize = 90;

pub struct Stream {
    /// Only the sender has it.
    pub delta: Option<Block>,
    /// There is none until Ferret is first needed.
    pub instance: Option<Instance>,
    pub check: Option<Check>,
    pub secret: Prg,
    /// The keys of the hash, which protects the sender, and the seeds of the code, which protects the receiver.
    public: [Prg; 2],
    unsent: Vec<Block>,
    leaves: Lines,
}

impl Stream {
    /// `seeds` are public: one from the sender, and one from the receiver.
    pub fn new(delta: Option<Block>, seeds: [Block; 2], check: Option<Check>) -> Result<Self> {
        let (secret, public) = (Prg::fresh()?, seeds.map(Prg::new));
        Ok(Self {
            delta,
            instance: None,
            check,
            secret,
            public,
            unsent: Vec::new(),
            leaves: Lines::zeros(LARGE.row())?,
        })
    }

    pub fn start(&mut self, set: Set, base: Lines) {
        self.instance = Some(Instance::new(set, base, self.public.each_mut().map(Prg::block)));
    }

    pub fn set(&self) -> Set {
        self.instance.as_ref().map_or(SMALL, |instance| instance.set)
    }

    /// Whether the instance has only the rows left that it keeps back.
    pub fn is_spent(&self) -> bool {
        self.instance
            .as_ref()
            .is_some_and(|Instance { set, grown, .. }| *grown == set.lanes * set.open_rows())
    }

    /// The rows that it skips are never grown.
    pub fn spend(&mut self) {
        self.instance.iter_mut().for_each(|each| each.grown = each.set.lanes * each.set.open_rows());
    }

    /// Starts an instance from rows of this one that nothing else gets. It trades its memory for a `spare` one that
    /// fits, because new pages are slow.
    pub fn renew(&mut self, channel: &mut Channel, set: Set, spare: &mut Option<Lines>) -> Result<()> {
        let size = self.set().row();
        let count = set.base().next_multiple_of(size);
        let mut base =
            spare.take().filter(|spare| spare.len() == count).map_or_else(|| Lines::zeros(count), Ok)?;
        base.chunks_mut(size).try_for_each(|row| self.next_row(channel, row, false))?;
        *spare = self.instance.take().map(|old| old.base);
        self.start(set, base);
        Ok(())
    }

    pub fn flush(&mut self, channel: &mut Channel) -> Result<()> {
        channel.send_blocks(&std::mem::take(&mut self.unsent))
    }

    /// Makes the next row's OTs. It drops those for which `ots` has no room.
    pub fn next_row(&mut self, channel: &mut Channel, ots: &mut [Block], is_far: bool) -> Result<()> {
        let instance = self.instance.as_mut().expect("it has been started");
        let (Set { depth, lanes, .. }, leaves) = (instance.set, instance.set.leaves());
        let (row, mut message, mut noisy) = (&mut self.leaves[..lanes * leaves], Vec::new(), Vec::new());
        if let Some(delta) = self.delta {
            row.chunks_mut(leaves)
                .for_each(|tree| instance.grow(self.secret.block(), delta, tree, &mut message));
            self.unsent.extend(&message);
            if self.unsent.len() + message.len() > PACKET_BLOCKS {
                channel.send_blocks(&std::mem::take(&mut self.unsent))?;
            }
        } else {
            message.resize(lanes * depth, ZERO);
            channel.receive(bytemuck::cast_slice_mut(&mut message))?;
            let trees = row.chunks_mut(leaves).zip(message.chunks(depth)).zip((0..).step_by(leaves));
            noisy.extend(trees.map(|((tree, message), first)| first + instance.regrow(message, tree)));
        }
        self.check.iter_mut().for_each(|check| check.add(&message, row, &noisy));
        instance.encode(row, &noisy, ots, is_far);
        Ok(())
    }
}
