//! Which sharing each step of a program runs in, and which it can run in.

use std::hash::Hash;

use anyhow::{Result, bail, ensure};
use circuit_form::Owners;
use hashbrown::{HashMap, HashSet};
use word_form::{Binary, Op, Program, Step, Type, View, elements};

use super::{graph::Sharing, listing::Holder};
use crate::functions::Optimise;

/// A sharing and a form for each step, and the trial that they are for.
pub struct Plan {
    /// The width of all arithmetic shares. Without one, each has the bits that its readers need.
    pub(super) ring: Option<u32>,
    pub(super) choices: Vec<(Sharing, Optimise)>,
    /// Who has a part in each step.
    pub(super) holders: Vec<Holder>,
    pub(super) owners: Owners,
    pub(super) batch: u32,
}

impl Plan {
    /// Reads `RING:LETTERS`, which has a letter for each step: `a` for arithmetic sharing, `y` for Yao's, `b` for
    /// Boolean sharing with few ANDs, and `d` for it with a low depth. The letter of a given step has no effect.
    ///
    /// The ring `own` makes it a plan for a listing. There the letter of a step that one party can compute has none.
    pub fn parse(text: &str, program: &Program, owners: Owners, batch: u32) -> Result<Self> {
        let (ring @ ("8" | "16" | "32" | "64" | "own"), letters) =
            text.trim().split_once(':').unwrap_or_default()
        else {
            bail!("a plan starts with its ring, which is 8, 16, 32, 64 or `own`, and a colon");
        };
        let (ring, steps) = (ring.parse().ok(), program.steps());
        ensure!(letters.len() == steps.len(), "the plan needs one letter for each of {} steps", steps.len());
        let choices = letters.chars().zip(steps).enumerate().map(|(number, (letter, step))| match letter {
            'a' if step.dtype.bits() <= ring.unwrap_or(64) && fits_arithmetic(step, steps) => {
                Ok((Sharing::Arithmetic, Optimise::Size))
            }
            'y' => Ok((Sharing::Yao, Optimise::Size)),
            'b' => Ok((Sharing::Boolean, Optimise::Size)),
            'd' => Ok((Sharing::Boolean, Optimise::Depth)),
            _ => bail!("step {number} cannot run as `{letter}` in this ring"),
        });
        let (mut choices, holders) = (choices.collect::<Result<Vec<_>>>()?, holders(program, &owners));
        let given = given(program);
        for (number, step) in steps.iter().enumerate().filter(|&(number, _)| holders[number] != Holder::Both)
        {
            // Sums, products and sorts are quickest on words. A move stays on bits, which show the zeros at a number's top.
            let moves = matches!(step.op, Op::Cast(_) | Op::Select(..) | Op::Take(..) | Op::Join(..));
            let on_bits = |source: usize| !given[source] && choices[source].0 == Sharing::Boolean;
            let stays = moves && step.views().any(|view| on_bits(view.step as usize));
            if ring.is_none() {
                let sorts = matches!(step.op, Op::Sort(_)) && step.dtype != Type::Bool;
                let on_words = sorts || fits_arithmetic(step, steps) && !stays;
                choices[number] =
                    (if on_words { Sharing::Arithmetic } else { Sharing::Boolean }, Optimise::Size);
            }
        }
        Ok(Self { ring, choices, holders, owners, batch })
    }

    /// Every step in Boolean sharing, as in a circuit.
    pub(super) fn boolean(program: &Program, optimise: Optimise) -> Self {
        let (choices, owners) =
            (vec![(Sharing::Boolean, optimise); program.steps().len()], Owners::default());
        Self { ring: Some(64), choices, holders: holders(program, &owners), owners, batch: 1 }
    }
}

/// For each step, the parties whose inputs it depends on.
pub(super) fn holders(program: &Program, owners: &Owners) -> Vec<Holder> {
    let mut holders = Vec::<Holder>::new();
    for (number, step) in program.steps().iter().enumerate() {
        let own = if step.op == Op::Input { Holder::of(owners.of(number)) } else { Holder::Public };
        holders.push(step.views().map(|view| holders[view.step as usize]).fold(own, Holder::with));
    }
    holders
}

/// Whether the low bits of its result follow from those of its operands, by sums and products.
pub(super) fn fits_arithmetic(step: &Step, steps: &[Step]) -> bool {
    let source = |view: &View| &steps[view.step as usize];
    step.dtype != Type::Bool
        && match &step.op {
            Op::Binary(Binary::Add | Binary::Subtract | Binary::Multiply, ..) => true,
            Op::Binary(Binary::ShiftLeft, _, amount) => matches!(source(amount).op, Op::Constant(_)),
            // A bool's share is exact, since no bool is computed in this sharing.
            Op::Cast(view) => {
                source(view).dtype == Type::Bool || source(view).dtype.bits() >= step.dtype.bits()
            }
            Op::Select(..) | Op::Sum(_) | Op::Dot(..) | Op::Scan(_) | Op::Take(..) | Op::Join(..) => true,
            Op::Input | Op::Constant(_) | Op::Binary(..) | Op::Sort(_) => false,
        }
}

/// For each step, whether it is *given*: it only moves inputs and constants, and keeps their values. The parties
/// bring such a step into each sharing that needs it, and never convert it.
pub(super) fn given(program: &Program) -> Vec<bool> {
    let (steps, mut given) = (program.steps(), Vec::<bool>::new());
    for step in steps {
        let keeps = |view: &View| {
            let (from, to) = (steps[view.step as usize].dtype, step.dtype);
            given[view.step as usize]
                && (from == to || from.bits() < to.bits() && (to.is_signed() || !from.is_signed()))
        };
        let moves =
            matches!(step.op, Op::Input | Op::Constant(_) | Op::Cast(_) | Op::Take(..) | Op::Join(..));
        given.push(moves && step.views().all(keeps));
    }
    given
}

/// A step's views, each with the elements that it has. Public indices may reach any.
pub(super) fn reads(step: &Step) -> impl Iterator<Item = (&View, u64)> {
    let all = elements(&step.shape);
    step.views().enumerate().map(move |(index, view)| match &step.op {
        Op::Take(..) => (view, u64::MAX),
        Op::Join(axis, parts) => {
            (view, all / u64::from(step.shape[usize::from(*axis)]) * u64::from(parts[index].0))
        }
        _ => (view, all),
    })
}

/// The steps of which it is cheaper to convert everything than each view, with the `kind` of reader for which it is.
pub(super) fn read_whole<K: Copy + Eq + Hash>(
    steps: &[Step],
    kind: impl Fn(usize) -> K,
) -> HashSet<(u32, K)> {
    let (mut seen, mut totals) = (HashSet::new(), HashMap::<(u32, K), u64>::new());
    for (number, step) in steps.iter().enumerate() {
        for (view, count) in reads(step) {
            if seen.insert((view.step, kind(number), view.offset, &view.strides, count)) {
                let total = totals.entry((view.step, kind(number))).or_default();
                *total = total.saturating_add(count);
            }
        }
    }
    totals
        .into_iter()
        .filter(|&((step, _), total)| total >= steps[step as usize].len() as u64)
        .map(|own| own.0)
        .collect()
}
