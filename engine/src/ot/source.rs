//! Where a protocol's OTs come from.

use anyhow::Result;
use runner_protocol::Stock;

use crate::{Channel, block::Block, cipher::Prg};

/// A party's end of the OTs. One that sends has a secret `delta`, by which the two blocks of each of its OTs differ.
#[derive(Clone, Copy, PartialEq)]
pub enum End {
    /// It learns both blocks of each.
    Sender(Block),
    /// It learns one, by a random choice.
    Receiver,
    /// There are as many in each direction.
    Both(Block),
}

impl End {
    /// Its `delta`, if it sends.
    pub fn delta(self) -> Option<Block> {
        match self {
            Self::Sender(delta) | Self::Both(delta) => Some(delta),
            Self::Receiver => None,
        }
    }

    /// Whether any OTs come to it.
    pub fn receives(self) -> bool {
        !matches!(self, Self::Sender(_))
    }
}

/// Some of one direction's correlated OTs, in multiples of 128.
pub enum Correlated<'a> {
    /// The block for choice 0 of each. The block for choice 1 is that plus `delta`.
    Sent(&'a [Block]),
    /// The choices, 128 to a block, and the chosen blocks, which may be overwritten.
    Received(&'a [Block], &'a mut [Block]),
}

/// How often a source refills the stock that it makes its OTs from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Refills {
    /// In the last evaluation.
    pub last: u64,
    /// For each evaluation, in a long run of such ones.
    pub rate: f64,
}

/// A party's end of a protocol for correlated OTs. It lasts as long as the connection.
pub trait Source: Sized {
    /// Whether a second direction costs it a second start, so that a protocol should have only one if it can.
    const ONE_WAY: bool = false;
    /// The most hashes under one key that it takes itself, however few OTs are asked for.
    const FIXED_KEY_HASHES: Option<usize> = None;

    /// A new `delta` that suits it.
    fn draw_delta() -> Result<Block> {
        Ok(Prg::fresh()?.block())
    }

    /// Does the one-time work. It calls `meanwhile` before it first waits, so that the two share a round trip.
    fn connect<M>(
        channel: &mut Channel,
        end: End,
        meanwhile: impl FnOnce(&mut Channel) -> Result<M>,
    ) -> Result<(Self, M)>;

    /// Makes `count` OTs, a multiple of 128, in rounds and batches of its own choosing. Each batch goes to `take` with
    /// the index of its first OT, so that they need not all be kept.
    fn make(
        &mut self,
        channel: &mut Channel,
        count: usize,
        take: impl FnMut(usize, Correlated),
    ) -> Result<()>;

    /// Its refills, if it has a stock. Each call of `make` counts as an evaluation.
    fn refills(&self) -> Option<Refills> {
        None
    }

    /// Empties or refills any stock between two evaluations. Both ends must do the same.
    fn restock(&mut self, _: &mut Channel, _: Stock) -> Result<()> {
        Ok(())
    }
}
