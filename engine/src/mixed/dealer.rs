//! Prepares the exchanges of a round from OTs. That needs no input, and only the OTs' sender sends.

use std::{collections::VecDeque, ops::Range};

use anyhow::Result;
use circuit_form::Party;
use circuitgen::words::listing::{Instruction, Op};

use super::{
    Job,
    exchange::{Part, repetitions},
    products::{Product, Scratch, sender},
    vectors::Vector,
};
use crate::{
    Channel,
    block::zeros,
    cipher::Prg,
    gmw::Triples,
    ot::{MOST_TAKEN, Random, Supply},
};

/// A step of a round's preparation.
enum Task<'a> {
    Triples(usize),
    /// The number of a part, and for a product the elements of a piece.
    Part(usize, &'a Instruction, Range<usize>),
}

/// Those that take the OTs which one party sends.
fn tasks(job: &Job, round: usize, by: Party) -> impl Iterator<Item = Task<'_>> {
    let of_parts =
        repetitions(&job.listing.rounds[round].exchanges).enumerate().flat_map(move |(index, (own, ..))| {
            let (whole, pieces) = match own.op {
                Op::Cross(cross) if sender(cross.reversed) == by => {
                    (false, Some(Product::pieces(cross, job.batch)))
                }
                Op::Vector { reversed } => (sender(reversed) == by, None),
                _ => (own.op == Op::Transfer && by == Party::Zero, None),
            };
            pieces
                .into_iter()
                .flatten()
                .chain(whole.then_some(0..0))
                .map(move |piece| Task::Part(index, own, piece))
        });
    let count = job.triples[round];
    (count > 0 && by == Party::Zero).then_some(Task::Triples(count)).into_iter().chain(of_parts)
}

/// Whether a round's sender prepares it two rounds before, and its receiver one, so that each works while it would
/// wait. The link holds those messages meanwhile, so they must not be corrections, and no tables must follow them.
fn is_early(job: &Job, round: usize) -> bool {
    let rounds = &job.listing.rounds;
    (2..rounds.len()).contains(&round)
        && !rounds[round].exchanges.iter().any(|own| matches!(own.op, Op::Cross(_)))
        && !rounds[round - 2].locals.iter().any(|own| own.op.is_garbled())
}

/// What is prepared for one evaluation and not yet used.
#[derive(Default)]
pub struct Material {
    pub triples: Triples,
    /// The parts of each round that is begun.
    pub rounds: VecDeque<Vec<Part>>,
}

/// A party's OTs and its own randomness, and what it has made of them.
pub struct Dealer {
    party: Party,
    /// By the party that sends them.
    pub ots: Vec<Random<Supply>>,
    pub prg: Prg,
    pub made: Material,
    scratch: Scratch,
}

impl Dealer {
    pub fn new(party: Party, ots: Vec<Random<Supply>>) -> Result<Self> {
        Ok(Self { party, ots, prg: Prg::fresh()?, made: Material::default(), scratch: Scratch::default() })
    }

    /// Begins an evaluation. A receiver's messages come first, so that neither party waits before it has sent its own.
    pub fn begin(&mut self, channel: &mut Channel, job: &Job) -> Result<()> {
        self.made = Material { rounds: [Vec::new()].into(), ..Material::default() };
        for sender in [self.party.peer(), self.party].map(|party| party as usize) {
            self.ots.get_mut(sender).map_or(Ok(()), |ot| ot.source.begin(channel, job.ots[sender]))?;
        }
        Ok(())
    }

    fn begin_round(&mut self, job: &Job, round: usize) -> Result<()> {
        let part = |(own, ..): (&Instruction, _, _)| match own.op {
            Op::Cross(cross) => Product::new(cross, own.lanes as usize, job.batch, self.party, &mut self.prg)
                .map(Part::Product),
            _ => Ok(Part::None),
        };
        let parts = repetitions(&job.listing.rounds[round].exchanges).map(part).collect::<Result<_>>()?;
        self.made.rounds.push_back(parts);
        Ok(())
    }

    /// Does a task of the round that was begun last.
    fn run(&mut self, channel: &mut Channel, by: Party, task: Task) -> Result<()> {
        let (ot, parts) =
            (&mut self.ots[by as usize], self.made.rounds.back_mut().expect("a round was begun"));
        match task {
            Task::Triples(count) => self.made.triples.extend(Triples::new(ot, channel, count)?),
            Task::Part(index, instruction, elements) => match &mut parts[index] {
                Part::Product(product) => product.correct(channel, ot, elements, &mut self.scratch)?,
                part if instruction.op == Op::Transfer => {
                    let mut all = zeros(instruction.lanes as usize)?;
                    for piece in all.chunks_mut(MOST_TAKEN) {
                        piece.copy_from_slice(ot.source.take(channel, piece.len())?);
                    }
                    *part = Part::Transfer(all);
                }
                part => *part = Part::Vector(Vector::new(channel, ot, instruction, &mut self.scratch.pads)?),
            },
        }
        Ok(())
    }

    fn run_all(&mut self, channel: &mut Channel, job: &Job, round: usize, by: Party) -> Result<()> {
        tasks(job, round, by).try_for_each(|task| self.run(channel, by, task))
    }

    /// Prepares all of a round. The peer sent the bytes of `earlier` before its part of this, so they are read too.
    fn prepare(&mut self, channel: &mut Channel, job: &Job, round: usize, earlier: &mut [u8]) -> Result<()> {
        self.begin_round(job, round)?;
        let (party, mut earlier) = (self.party, Some(earlier));
        let mut receiving = tasks(job, round, party.peer()).peekable();
        for task in tasks(job, round, party) {
            let corrects = matches!(&task, Task::Part(.., elements) if !elements.is_empty());
            self.run(channel, party, task)?;
            // Corrections must not pile up at a party that sends its own. Sending never waits, so what has begun will end.
            if corrects && (earlier.is_some() || receiving.peek().is_some()) && channel.has(1)? {
                match earlier.take() {
                    Some(bytes) => channel.receive(bytes)?,
                    None => receiving.next().map_or(Ok(()), |task| self.run(channel, party.peer(), task))?,
                }
            }
        }
        channel.receive(earlier.unwrap_or_default())?;
        receiving.try_for_each(|task| self.run(channel, party.peer(), task))
    }

    /// Reads the peer's `message` of a round, and sees to it that the next round is prepared.
    pub fn meanwhile(
        &mut self,
        channel: &mut Channel,
        job: &Job,
        round: usize,
        mut message: &mut [u8],
    ) -> Result<()> {
        if is_early(job, round + 1) {
            self.run_all(channel, job, round + 1, self.party.peer())?;
        } else if round + 1 < job.listing.rounds.len() {
            self.prepare(channel, job, round + 1, std::mem::take(&mut message))?;
        }
        if is_early(job, round + 2) {
            self.begin_round(job, round + 2)?;
            self.run_all(channel, job, round + 2, self.party)?;
        }
        channel.receive(message)
    }
}
