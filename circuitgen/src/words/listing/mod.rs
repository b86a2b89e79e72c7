//! A listing: a program as instructions on each party's own shares, for a plan in which each step has its own width.
//!
//! It knows who holds each value. So what one party can compute stays with that party, and a product has only the
//! cross terms that are not 0.

mod drafts;
mod form;
mod ordering;
mod placing;
mod products;
mod work;

pub use form::{Axes, Cross, Holder, Instruction, Kind, Listing, Op, Ots, Output, Round, Run};
use indexmap::IndexSet;
use word_form::Program;

use super::{
    Plan,
    lowering::Lowered,
    survey::{Survey, Work},
};
use ordering::{ordered, rounds};
use placing::{ONES, Placing};
use work::{Flights, units};

/// OTs in the second direction need base OTs of their own. Saving this many OTs repays their bytes.
const WORTH_REVERSING: u64 = 8192;
/// At 4 bytes each, so many OTs fit TCP's first window.
const FEW_OTS: u64 = 3072;

fn placed<'a>(program: &Program, lowered: &'a Lowered, plan: &Plan) -> Placing<'a> {
    let forward = Placing::of(program, lowered, &plan.owners, false);
    if forward.products.saved_ots.saturating_mul(plan.batch.into()) < WORTH_REVERSING {
        return forward;
    }
    drop(forward);
    Placing::of(program, lowered, &plan.owners, true)
}

fn runs(places: &[u64]) -> Vec<Run> {
    let mut runs = Vec::<Run>::new();
    for (index, &place) in places.iter().enumerate() {
        let step = (place as i64 - places[index.saturating_sub(1)] as i64) as i32;
        match runs.last_mut() {
            Some(last) if last.count == 1 || last.step == step => {
                (last.step, last.count) = (step, last.count + 1)
            }
            _ => runs.push(Run { start: place as u32, step: 1, count: 1 }),
        }
    }
    runs
}

pub(super) fn make(program: &Program, lowered: &Lowered, plan: &Plan) -> Listing {
    let Placing { products, mut outputs, input_bits, .. } = placed(program, lowered, plan);
    let order = ordered(&products.drafts, &outputs);
    let count = |sender: usize| order.iter().map(|(_, draft)| draft.op.ots(draft.lanes)[sender]).sum::<u64>();
    let ots = match [count(0).saturating_mul(plan.batch.into()), count(1)] {
        [0, 0] if order.iter().all(|(_, draft)| draft.kind != Kind::Labels) => Ots::None,
        [0..=FEW_OTS, 0] => Ots::Few,
        [_, 0] => Ots::Forward,
        _ => Ots::Both,
    };
    let (mut rounds, registers) = rounds(&products.drafts, &order, &mut outputs);
    let (mut picks, mut constants) = (IndexSet::new(), IndexSet::new());
    for instruction in rounds.iter_mut().flat_map(|round| &mut round.locals) {
        match &mut instruction.op {
            Op::Pick(list) => *list = picks.insert_full(*list).0 as u32,
            Op::Constant(list) => *list = constants.insert_full(*list).0 as u32,
            _ => {}
        }
    }
    let constant = |list: u32| {
        let words = if list == ONES { vec![1] } else { lowered.graph.list(list as usize) };
        if words.iter().all(|&word| word == words[0]) { vec![words[0]] } else { words }
    };
    let picks = picks.into_iter().map(|list| runs(&lowered.graph.list(list as usize))).collect();
    let constants = constants.into_iter().map(constant).collect();
    Listing { ots, input_bits, registers, picks, constants, rounds, outputs }
}

/// A step's work leaves out the conversions of what it reads.
pub(super) fn survey(program: &Program, lowered: &Lowered, plan: &Plan) -> Survey {
    let Placing { products, outputs, .. } = placed(program, lowered, plan);
    let (order, mut flights) = (ordered(&products.drafts, &outputs), Flights::default());
    let (mut total, mut steps) = (Work::default(), vec![Work::default(); program.steps().len()]);
    let mut chains = vec![0; products.drafts.values()];
    for (_, draft) in &order {
        units(draft).for_each(|(unit, amount)| total.add(unit, [1, amount]));
        if !draft.origin.converts {
            let own = &mut steps[draft.origin.step as usize];
            units(draft).for_each(|(unit, amount)| own.add(unit, [1, amount]));
            let of_step =
                draft.reads.iter().filter(|&&value| products.drafts.of(value).origin == draft.origin);
            let chain = of_step.map(|&value| chains[value as usize]).fold(0, u64::max);
            let chain = chain + u64::from(draft.op.is_exchange());
            draft.writes.clone().for_each(|value| chains[value as usize] = chain);
            own.rounds = own.rounds.max(chain);
        }
    }
    for round in order.chunk_by(|a, b| a.0.round == b.0.round) {
        flights.add(round.iter().map(|&(_, draft)| draft));
    }
    flights.send(outputs.iter().map(|output| output.holder).fold(Holder::Public, Holder::with));
    outputs.iter().for_each(|own| total.add("output_bit", [1, u64::from(own.lanes) * u64::from(own.bits)]));
    total.rounds = flights.longest();
    Survey { total, steps }
}
