//! Stops polytune after its preprocessing, and gives it its input only then.
//!
//! `mpc` borrows the input from its first line, so nothing can be filled in later. But it takes the peer's inputs from
//! its channel, as masked bits. So it is told that the peer owns every input wire, and this channel masks the party's
//! own bits. The preprocessing does not depend on who owns a wire, and the link carries an ordinary run's messages.
//!
//! One step is left out. The MAC on the peer's share of each own mask goes unchecked, as only polytune has the key.

use std::{
    cell::{Cell, RefCell},
    ops::Range,
};

use anyhow::{Context, Error, Result, ensure};
use bincode::{Decode, Encode, config::legacy};
use polytune::{
    channel::Channel,
    garble_lang::register_circuit::{Circuit, Input, Op},
};
use runner_protocol::{Setup, now_ns};

use crate::link::{FIRST_ONLINE, Link};

/// polytune's name for the message that follows [`FIRST_ONLINE`].
const MASKED_INPUTS: &str = "masked inputs";

/// A register's entry in [`FIRST_ONLINE`]: for an input of the recipient, a share of its mask and that share's MAC.
type MaskShare = Option<(bool, u128)>;

/// Gives the first `bits[0]` input wires to party 0, and the others to party 1.
pub fn assign_inputs(circuit: &mut Circuit, bits: [usize; 2]) {
    let inputs =
        (0..2).flat_map(|party| (0..bits[party as usize] as u32).map(move |input| Input { party, input }));
    circuit.insts.iter_mut().zip(inputs).for_each(|(instruction, input)| instruction.op = Op::Input(input));
    circuit.input_regs = bits.into();
}

/// The channel of one evaluation with a barrier.
pub struct Barrier<'a> {
    link: &'a Link,
    setup: Cell<Option<Setup>>,
    own_wires: Range<usize>,
    /// The sum so far of the input and both shares of its masks.
    masked: RefCell<Vec<bool>>,
    /// When the setup ended, and when the online phase began.
    pub pause_ns: Cell<Option<[u64; 2]>>,
}

impl<'a> Barrier<'a> {
    pub fn new(link: &'a Link, setup: Setup, own_wires: Range<usize>) -> Self {
        let masked = vec![false; own_wires.len()].into();
        Self { link, setup: Some(setup).into(), own_wires, masked, pause_ns: None.into() }
    }

    fn pause(&self) -> Result<()> {
        self.link.flush()?;
        let (setup_end_ns, go) = self.setup.take().context("polytune shares its masks twice")?.prepared()?;
        let (input, expected) = (go.input().collect::<Vec<_>>(), self.own_wires.len());
        ensure!(
            input.len() == expected,
            "the party must give {expected} input bits, but gave {}",
            input.len()
        );
        go.wait()?;
        self.pause_ns.set(Some([setup_end_ns, now_ns()]));
        self.masked.borrow_mut().iter_mut().zip(input).for_each(|(sum, bit)| *sum ^= bit);
        Ok(())
    }

    /// Adds a party's shares of the own masks, and returns its message without them.
    fn take_shares(&self, message: &[u8]) -> Result<Vec<u8>> {
        self.edit(message, |entry: &mut MaskShare, sum| {
            *sum ^= entry.take().context("a share of an input's mask is missing")?.0;
            Ok(())
        })
    }

    fn add_masked_input(&self, message: &[u8]) -> Result<Vec<u8>> {
        self.edit(message, |entry: &mut Option<bool>, sum| {
            ensure!(entry.replace(*sum).is_none(), "the peer gives an input that is not its own");
            Ok(())
        })
    }

    /// Changes the own wires' entries in a message that has one for each register.
    fn edit<T: Decode<()> + Encode>(
        &self,
        message: &[u8],
        change: impl Fn(&mut T, &mut bool) -> Result<()>,
    ) -> Result<Vec<u8>> {
        let (mut entries, _): (Vec<T>, _) = bincode::decode_from_slice(message, legacy())?;
        let own = entries.get_mut(self.own_wires.clone()).context("a message is too short")?;
        own.iter_mut()
            .zip(self.masked.borrow_mut().iter_mut())
            .try_for_each(|(entry, sum)| change(entry, sum))?;
        Ok(bincode::encode_to_vec(entries, legacy())?)
    }
}

impl Channel for Barrier<'_> {
    type SendError = Error;
    type RecvError = Error;

    async fn send_bytes_to(&self, peer: usize, mut message: Vec<u8>, phase: &str) -> Result<()> {
        if phase == FIRST_ONLINE {
            message = self.take_shares(&message)?;
            self.pause()?;
        } else if phase == MASKED_INPUTS {
            message = self.add_masked_input(&message)?;
        }
        self.link.send_bytes_to(peer, message, phase).await
    }

    async fn recv_bytes_from(&self, peer: usize, phase: &str) -> Result<Vec<u8>> {
        let message = self.link.recv_bytes_from(peer, phase).await?;
        match phase {
            FIRST_ONLINE => self.take_shares(&message),
            MASKED_INPUTS => self.add_masked_input(&message),
            _ => Ok(message),
        }
    }
}
