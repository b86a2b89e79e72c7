//! Where a protocol's random OTs come from.

use anyhow::Result;

use crate::{
    Channel, Transport,
    block::{Block, zeros},
};

/// A party's end of the OTs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    /// It learns both messages of each.
    Sender,
    /// It learns one, by a random choice.
    Receiver,
    /// There are as many in each direction.
    Both,
}

/// Some of one direction's OTs, in multiples of 128.
pub enum Batch<'a> {
    /// Both messages of each.
    Offered(&'a [[Block; 2]]),
    /// The choices, 128 to a block, and the chosen messages.
    Chosen(&'a [Block], &'a [Block]),
}

/// A party's end of a protocol for random OTs. It lasts as long as the connection.
pub trait Source: Sized {
    /// Whether it has only one direction, and so refuses [`End::Both`].
    const ONE_WAY: bool = false;

    /// Does the one-time work. It calls `meanwhile` before it first waits, so that the two share a round trip.
    fn connect<T: Transport, M>(
        channel: &mut Channel<T>,
        end: End,
        meanwhile: impl FnOnce(&mut Channel<T>) -> Result<M>,
    ) -> Result<(Self, M)>;

    /// Makes all OTs of one evaluation, in rounds and batches of its own choosing. `count` is a multiple of 128.
    /// Each batch goes to `take` with the index of its first OT, so that they need not all be kept.
    fn make(
        &mut self,
        channel: &mut Channel<impl Transport>,
        count: usize,
        take: impl FnMut(usize, Batch),
    ) -> Result<()>;

    /// A sender's messages of at least `count` OTs.
    fn offer(&mut self, channel: &mut Channel<impl Transport>, count: usize) -> Result<Vec<[Block; 2]>> {
        let mut all = zeros(count.next_multiple_of(128))?;
        self.make(channel, all.len(), |first, batch| {
            if let Batch::Offered(messages) = batch {
                all[first..][..messages.len()].copy_from_slice(messages);
            }
        })?;
        Ok(all)
    }

    /// The receiver's choices and messages of the same.
    fn choose(&mut self, channel: &mut Channel<impl Transport>, count: usize) -> Result<[Vec<Block>; 2]> {
        let (mut all_choices, mut all) = (zeros(count.div_ceil(128))?, zeros(count.next_multiple_of(128))?);
        self.make(channel, all.len(), |first, batch| {
            if let Batch::Chosen(choices, messages) = batch {
                all_choices[first / 128..][..choices.len()].copy_from_slice(choices);
                all[first..][..messages.len()].copy_from_slice(messages);
            }
        })?;
        Ok([all_choices, all])
    }
}
