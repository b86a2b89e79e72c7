//! Which sharing each step of a program runs in, and which it can run in.

use std::hash::Hash;

use anyhow::{Result, bail, ensure};
use hashbrown::{HashMap, HashSet};
use word_form::{Binary, Op, Program, Step, Type, View, elements};

use super::graph::Sharing;
use crate::functions::Optimise;

/// The width of arithmetic shares, and a sharing and a form for each step.
pub struct Plan {
    pub(super) ring: u32,
    pub(super) choices: Vec<(Sharing, Optimise)>,
}

impl Plan {
    /// Reads `RING:LETTERS`, which has a letter for each step: `a` for arithmetic sharing, `y` for Yao's, `b` for
    /// Boolean sharing with few ANDs, and `d` for it with a low depth. The letter of a given step has no effect.
    pub fn parse(text: &str, program: &Program) -> Result<Self> {
        let (ring @ ("8" | "16" | "32" | "64"), letters) = text.trim().split_once(':').unwrap_or_default()
        else {
            bail!("a plan starts with its ring, of 8, 16, 32 or 64 bits, and a colon");
        };
        let (ring, steps) = (ring.parse()?, program.steps());
        ensure!(letters.len() == steps.len(), "the plan needs one letter for each of {} steps", steps.len());
        let choices = letters.chars().zip(steps).enumerate().map(|(number, (letter, step))| match letter {
            'a' if step.dtype.bits() <= ring && fits_arithmetic(step, steps) => {
                Ok((Sharing::Arithmetic, Optimise::Size))
            }
            'y' => Ok((Sharing::Yao, Optimise::Size)),
            'b' => Ok((Sharing::Boolean, Optimise::Size)),
            'd' => Ok((Sharing::Boolean, Optimise::Depth)),
            _ => bail!("step {number} cannot run as `{letter}` with a ring of {ring} bits"),
        });
        Ok(Self { ring, choices: choices.collect::<Result<_>>()? })
    }

    /// Every step in Boolean sharing, as in a circuit.
    pub(super) fn boolean(program: &Program, optimise: Optimise) -> Self {
        Self { ring: 64, choices: vec![(Sharing::Boolean, optimise); program.steps().len()] }
    }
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
