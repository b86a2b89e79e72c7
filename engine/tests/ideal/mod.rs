//! A transport, OTs and a garbling scheme that do their jobs with no socket and no secrecy.

use std::{collections::VecDeque, io::Read, sync::mpsc};

use anyhow::Result;
use bench2pc_builtin::{
    Channel, Programmed, Step, Transport,
    block::{Block, ZERO, bit, low_bit, mask, number},
    cipher::Prg,
    ot::{Correlated, End, Source},
    yao::{Place, Scheme},
};

struct Memory(mpsc::Sender<Vec<u8>>, mpsc::Receiver<Vec<u8>>, VecDeque<u8>);

pub fn channels() -> [Channel; 2] {
    let (there, back) = (mpsc::channel(), mpsc::channel());
    [(there.0, back.1), (back.0, there.1)].map(|(to, from)| Channel::over(Memory(to, from, VecDeque::new())))
}

impl Transport for Memory {
    fn send(&mut self, bytes: &[u8]) -> Result<()> {
        Ok(self.0.send(bytes.to_vec())?)
    }

    fn receive(&mut self, bytes: &mut [u8]) -> Result<()> {
        while self.2.len() < bytes.len() {
            self.2.extend(self.1.recv()?);
        }
        Ok(self.2.read_exact(bytes)?)
    }

    fn has(&mut self, count: usize) -> Result<bool> {
        self.2.extend(self.1.try_iter().flatten());
        Ok(self.2.len() >= count)
    }
}

/// A sender gives away its `delta` and the seed of its blocks, as if a dealer handed them out. So OTs cost no traffic.
pub struct IdealOt {
    own: Option<Prg>,
    peers: Option<(Prg, Block)>,
}

impl Source for IdealOt {
    fn connect<M>(
        channel: &mut Channel,
        end: End,
        meanwhile: impl FnOnce(&mut Channel) -> Result<M>,
    ) -> Result<(Self, M)> {
        let (value, seed) = (meanwhile(channel)?, Prg::fresh()?.block());
        if let Some(delta) = end.delta() {
            channel.send_blocks(&[seed, delta])?;
        }
        let told = end.receives().then(|| channel.receive_blocks(2)).transpose()?;
        let peers = told.map(|told| (Prg::new(told[0]), told[1]));
        Ok((Self { own: end.delta().map(|_| Prg::new(seed)), peers }, value))
    }

    fn make(&mut self, _: &mut Channel, count: usize, mut take: impl FnMut(usize, Correlated)) -> Result<()> {
        if let Some((prg, delta)) = &mut self.peers {
            let (choices, mut blocks) = (Prg::fresh()?.blocks(count / 128), prg.blocks(count));
            blocks.iter_mut().zip(0..).for_each(|(block, ot)| *block ^= *delta & mask(bit(&choices, ot)));
            take(0, Correlated::Received(&choices, &mut blocks));
        }
        if let Some(prg) = &mut self.own {
            take(0, Correlated::Sent(&prg.blocks(count)));
        }
        Ok(())
    }
}

/// A gate's table is its value for each pair of colours, in the last 4 of 197 bits. So tables straddle bytes.
/// It has no switch of its own, and so garbles one as a universal gate.
pub struct OddTables;

impl Scheme for OddTables {
    const PROGRAMMED: Programmed = Programmed::UniversalsAndSwitches;
    const AND_BITS: usize = 197;
    const UNIVERSAL_BITS: usize = 197;

    fn start(_: Block) -> Result<Self> {
        Ok(Self)
    }

    fn split_off(&mut self, _: usize, _: usize) -> Self {
        Self
    }

    fn put_ands(&mut self, ands: &[Step], delta: Block, zeros: &mut [Block], (tables, first): Place) {
        for (&step, at) in ands.iter().zip((first..).step_by(197)) {
            self.put_universal(step, [false, false, false, true], delta, zeros, (tables, at));
        }
    }

    fn put_universal(&mut self, step: Step, truth: [bool; 4], _: Block, zeros: &mut [Block], to: Place) {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(to.0);
        for (row, at) in (0..4).zip(to.1 + 193..) {
            let value = u8::from(truth[row ^ colours(step, zeros)]);
            bytes[at / 8] = bytes[at / 8] & !(1 << (at % 8)) | value << (at % 8);
        }
        zeros[step.out as usize] = ZERO;
    }

    fn run_ands(&mut self, ands: &[Step], (tables, first): (&[Block], usize), labels: &mut [Block]) {
        for (&step, at) in ands.iter().zip((first..).step_by(197)) {
            self.run_universal(step, (tables, at), labels);
        }
    }

    fn run_universal(&mut self, step: Step, (tables, at): (&[Block], usize), labels: &mut [Block]) {
        labels[step.out as usize] = number(bit(tables, at + 193 + colours(step, labels)).into());
    }
}

fn colours(step: Step, labels: &[Block]) -> usize {
    2 * usize::from(low_bit(labels[step.a as usize])) + usize::from(low_bit(labels[step.b as usize]))
}
