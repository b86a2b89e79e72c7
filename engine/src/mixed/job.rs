//! A listing that is laid out in memory for a batch.
//!
//! The instances of a batch are the innermost axis of each register, so they share all rounds.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use circuit_form::{MAX_BATCH, Owners, Party, Receivers};
use circuitgen::words::listing::{Instruction, Kind, Listing, Op};

use crate::{Function, Programmed};

/// All that is public about a computation on words.
pub struct Job {
    /// Its instructions name places in memory, and have the lanes of all instances.
    pub(super) listing: Listing,
    /// The memory for shares, in words, and for labels.
    pub(super) words: usize,
    pub(super) labels: usize,
    /// The OTs that each party sends, and the triples that are made before each round.
    pub(super) ots: [usize; 2],
    pub(super) triples: Vec<usize>,
    pub(super) garbled: usize,
    pub(super) receivers: Receivers,
    pub(super) batch: usize,
}

/// The lanes of all of an instruction's results.
pub fn all_lanes(instruction: &Instruction) -> usize {
    instruction.lanes as usize * instruction.writes.len()
}

impl Job {
    /// Inputs and outputs hold one instance after the other.
    pub fn new(mut listing: Listing, receivers: Receivers, batch: u32) -> Result<Self> {
        ensure!((1..=MAX_BATCH).contains(&batch), "a batch has 1 to {MAX_BATCH} instances, not {batch}");
        let (mut ends, mut widest) = ([0; 2], 0);
        let starts = listing.registers.iter().map(|&(kind, lanes)| {
            let (lanes, end) =
                (u64::from(lanes) * u64::from(batch), &mut ends[usize::from(kind == Kind::Labels)]);
            widest = lanes.max(widest);
            std::mem::replace(end, *end + if kind == Kind::Bits { lanes.div_ceil(64) } else { lanes }) as u32
        });
        let starts: Vec<_> = starts.collect();
        let most = widest.max(ends[0]).max(ends[1]);
        ensure!(
            most <= u32::MAX.into(),
            "the batch has {most} shares or labels at once, and the limit is 2^32"
        );

        let (mut ots, mut triples, mut spare, mut garbled) = ([0; 2], Vec::new(), 0, 0);
        for round in &mut listing.rounds {
            let mut ands = 0;
            for own in round.exchanges.iter_mut().chain(&mut round.locals) {
                own.reads
                    .iter_mut()
                    .chain(&mut own.writes)
                    .for_each(|place| *place = starts[*place as usize]);
                let each = own.op.ots(own.lanes).map(|count| count as usize * batch as usize);
                own.lanes *= batch;
                match own.op {
                    Op::Triple => ands += all_lanes(own),
                    Op::Garble | Op::Half(_) => garbled += all_lanes(own),
                    Op::Vector { .. } => ots = [0, 1].map(|party| ots[party] + each[party]),
                    _ => ots = [0, 1].map(|party| ots[party] + each[party] * own.writes.len()),
                }
            }
            // Triples come 128 at a time, and those left over serve later rounds.
            let made = ands.saturating_sub(spare).next_multiple_of(128);
            (spare, ots[0]) = (spare + made - ands, ots[0] + 2 * made);
            triples.push(made);
        }
        for output in &mut listing.outputs {
            output.register = starts[output.register as usize];
        }
        let [words, labels] = ends.map(|end| end as usize);
        Ok(Self { listing, words, labels, ots, triples, garbled, receivers, batch: batch as usize })
    }
}

impl Function for Job {
    fn read(
        path: &Path,
        _: Option<&Owners>,
        receivers: Receivers,
        batch: u32,
        _: Programmed,
    ) -> Result<Self> {
        let listing = fs::read(path).map_err(Into::into).and_then(|bytes| Listing::decode(&bytes));
        Self::new(listing.context(path.display().to_string())?, receivers, batch)
    }

    fn input_bits(&self, party: Party) -> usize {
        self.batch * self.listing.input_bits[party as usize] as usize
    }
}
