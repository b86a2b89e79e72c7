//! Sorts drafts into rounds, and gives their results registers.

use hashbrown::HashMap;

use super::{
    drafts::{Draft, Drafts, Value},
    form::{Instruction, Kind, Op, Output, Round},
};

/// Where a draft runs. Sorting by it puts each after those that it reads.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub round: u32,
    is_local: bool,
    /// Steps stay together, so that few values are alive at a time.
    step: u32,
    /// The garbled gates of one depth come first in it, and are independent.
    depth: u32,
    is_free: bool,
}

/// The drafts that the outputs need, in order.
pub fn ordered<'a>(drafts: &'a Drafts, outputs: &[Output]) -> Vec<(Place, &'a Draft)> {
    let (all, makers) =
        (&drafts.all, |draft: &'a Draft| draft.reads.iter().map(|&value| drafts.maker(value)));
    let mut places = vec![Place::default(); all.len()];
    for (index, draft) in all.iter().enumerate() {
        let before = makers(draft).map(|maker| places[maker].round).fold(0, u32::max);
        places[index].round = before + u32::from(draft.op.is_exchange());
    }
    // The last round in which each draft may run. One that only adds to the memory in use waits until then.
    let mut latest = vec![None; all.len()];
    for maker in outputs.iter().map(|output| drafts.maker(output.register)) {
        latest[maker] = Some(places[maker].round);
    }
    for (index, draft) in all.iter().enumerate().rev() {
        let Some(last) = latest[index] else { continue };
        let grows = || draft.reads.iter().all(|&value| drafts.lanes(value) <= draft.lanes);
        if draft.reads.is_empty() || matches!(draft.op, Op::Pick(_) | Op::Enter(_)) && grows() {
            places[index].round = last;
        }
        let needed = places[index].round - u32::from(draft.op.is_exchange());
        makers(draft)
            .for_each(|maker| latest[maker] = Some(latest[maker].map_or(needed, |own| needed.min(own))));
    }
    let mut order = Vec::new();
    for (index, draft) in all.iter().enumerate().filter(|&(index, _)| latest[index].is_some()) {
        let mut place = Place { round: places[index].round, ..Place::default() };
        if !draft.op.is_exchange() {
            let of_round = || makers(draft).map(|maker| places[maker]).filter(|own| own.round == place.round);
            let step = of_round().map(|own| own.step).fold(draft.origin.step, u32::max);
            let depth = of_round().filter(|own| own.step == step).map(|own| own.depth).fold(0, u32::max);
            let is_free = !draft.op.is_garbled();
            place = Place { is_local: true, step, depth: depth + u32::from(!is_free), is_free, ..place };
        }
        places[index] = place;
        order.push((place, draft));
    }
    order.sort_by_key(|&(place, _)| place);
    order
}

/// A register serves values whose lanes round up to the same power of two.
#[derive(Default)]
struct Registers {
    all: Vec<(Kind, u32)>,
    free: HashMap<(Kind, u32), Vec<u32>>,
    /// Of each value: its register, and the readers that are still to come.
    homes: Vec<u32>,
    readers: Vec<u32>,
}

impl Registers {
    fn take(&mut self, draft: &Draft, value: Value) -> u32 {
        let free = self.free.get_mut(&(draft.kind, draft.lanes.next_power_of_two())).and_then(Vec::pop);
        let register = free.unwrap_or_else(|| {
            self.all.push((draft.kind, 0));
            self.all.len() as u32 - 1
        });
        self.all[register as usize].1 = self.all[register as usize].1.max(draft.lanes);
        self.homes[value as usize] = register;
        register
    }

    /// Frees what no later draft reads. A draft counts as a reader of its own results.
    fn release(&mut self, draft: &Draft) {
        for value in draft.reads.iter().copied().chain(draft.writes.clone()).map(|value| value as usize) {
            self.readers[value] -= 1;
            if self.readers[value] == 0 {
                let (kind, lanes) = self.all[self.homes[value] as usize];
                self.free.entry((kind, lanes.next_power_of_two())).or_default().push(self.homes[value]);
            }
        }
    }
}

/// The rounds and the registers. The outputs get theirs.
pub fn rounds(
    drafts: &Drafts,
    order: &[(Place, &Draft)],
    outputs: &mut [Output],
) -> (Vec<Round>, Vec<(Kind, u32)>) {
    let mut readers = vec![0; drafts.values()];
    let touched = order.iter().flat_map(|(_, draft)| draft.reads.iter().copied().chain(draft.writes.clone()));
    touched
        .chain(outputs.iter().map(|output| output.register))
        .for_each(|value| readers[value as usize] += 1);
    let mut registers = Registers { homes: vec![0; readers.len()], readers, ..Registers::default() };
    let mut rounds = Vec::<Round>::new();
    for together in order.chunk_by(|a, b| a.0 == b.0) {
        let place = together[0].0;
        rounds.resize_with(place.round as usize + 1, Round::default);
        let Round { exchanges, locals } = &mut rounds[place.round as usize];
        let list = if place.is_local { locals } else { exchanges };
        let first = list.len();
        for &(_, draft @ &Draft { ref op, kind, holder, lanes, .. }) in together {
            let reads: Vec<_> = draft.reads.iter().map(|&value| registers.homes[value as usize]).collect();
            let writes: Vec<_> = draft.writes.clone().map(|value| registers.take(draft, value)).collect();
            let repeats = |last: &&mut Instruction| {
                (&last.op, last.kind, last.holder, last.lanes) == (op, kind, holder, lanes)
                    && !matches!(op, Op::Split | Op::Vector { .. })
                    && last.reads.len() == last.writes.len() * reads.len()
            };
            if let Some(last) = list[first..].last_mut().filter(repeats) {
                last.reads.extend(reads);
                last.writes.extend(writes);
            } else {
                list.push(Instruction { op: op.clone(), kind, holder, lanes, reads, writes });
            }
            if place.is_local {
                registers.release(draft);
            }
        }
        // An exchange reads its operands again when the peer has answered.
        together.iter().filter(|_| !place.is_local).for_each(|(_, draft)| registers.release(draft));
    }
    outputs.iter_mut().for_each(|output| output.register = registers.homes[output.register as usize]);
    (rounds, registers.all)
}
