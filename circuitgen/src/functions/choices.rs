//! Shifts and choices among words. Where a bit is `None`, any value will do.

use circuit_form::{ONE, Wire, ZERO};
use indexmap::IndexMap;

use crate::builder::{Builder, Word};

const MAX_TABLE_INPUTS: usize = 20;
const MAX_LOW_INPUTS: usize = 8;

/// The lowest `width` bits after a shift to the right. The largest step comes first, so that few bits take the others.
pub(crate) fn shifted(
    builder: &mut Builder,
    mut word: Word,
    amount: &[Wire],
    fill: Wire,
    width: usize,
) -> Word {
    let (steps, beyond) = amount.split_at(amount.len().min(word.len().next_power_of_two().ilog2() as usize));
    for (step, &select) in steps.iter().enumerate().rev().filter(|&(_, &select)| select != ZERO) {
        let moved = |bit: usize| word.get(bit + (1 << step)).copied().unwrap_or(fill);
        let kept = word.len().min(width + (1 << step) - 1);
        word = (0..kept).map(|bit| builder.mux(word[bit], moved(bit), select)).collect();
    }
    word.resize(width, fill);
    let gone = builder.any(beyond);
    word.into_iter().map(|bit| builder.mux(bit, fill, gone)).collect()
}

/// Word number `index` of a table whose words have `width` bits, or `fill` in each bit if there is none.
pub(crate) fn numbered(
    builder: &mut Builder,
    table: &[Option<Wire>],
    width: usize,
    index: &[Wire],
    fill: Wire,
) -> Word {
    let words = table.len().div_ceil(width.max(1));
    let (steps, beyond) = index.split_at(index.len().min(words.next_power_of_two().ilog2() as usize));
    let gone = builder.any(beyond);
    let is_constant = table.iter().all(|&bit| bit <= Some(ONE)) && steps.len() <= MAX_TABLE_INPUTS;
    let ands = |&low: &usize| {
        let (mut trial, [steps, _]) = Builder::new([steps.len() as u32, 0]);
        let word = looked_up(&mut trial, table, width, &steps, low, fill);
        trial.needed_by(&word).map_or(0, |circuit| circuit.stats().and_gates)
    };
    let expected = |&low: &usize| (1 << low) - low + (width << (steps.len() - low));
    let best =
        (0..=steps.len().min(MAX_LOW_INPUTS)).min_by_key(expected).filter(|&low| is_constant && low > 1);
    // A table with a structure can be cheaper as multiplexers alone.
    let low = best.and_then(|best| [0, best].into_iter().min_by_key(ands)).unwrap_or(0);
    looked_up(builder, table, width, steps, low, fill)
        .into_iter()
        .map(|bit| builder.mux(bit, fill, gone))
        .collect()
}

/// Every function of the `low` first bits of the index is an XOR of their products, which all columns of a constant
/// table share. Multiplexers choose among those functions.
fn looked_up(
    builder: &mut Builder,
    table: &[Option<Wire>],
    width: usize,
    index: &[Wire],
    low: usize,
    fill: Wire,
) -> Word {
    let mut products = vec![ONE];
    for set in 1..1_usize << low {
        let half = (0..set.count_ones() / 2).fold(set, |rest, _| rest & (rest - 1));
        let alone = set.is_power_of_two().then(|| index[set.ilog2() as usize]);
        products.push(alone.unwrap_or_else(|| builder.and(products[half], products[set ^ half])));
    }
    let bit = |bit: usize| {
        let mut column: Vec<_> = table.iter().skip(bit).step_by(width).copied().collect();
        let function = |rows: &[Option<Wire>]| {
            let mut terms: Word =
                (0..1 << low).map(|row| rows.get(row).map_or(fill, |bit| bit.unwrap_or(ZERO))).collect();
            for (step, row) in (0..low).flat_map(|step| (0..1 << low).map(move |row| (1 << step, row))) {
                terms[row] ^= if row & step == 0 { ZERO } else { terms[row ^ step] };
            }
            let used = products.iter().zip(terms).filter(|&(_, term)| term == ONE);
            rows.iter().any(Option::is_some).then(|| builder.parity(used.map(|(&product, _)| product)))
        };
        if low > 0 {
            column = column.chunks(1 << low).map(function).collect();
        }
        for &select in &index[low..] {
            let chosen = |pair: &[Option<Wire>]| match (pair[0], pair.get(1).copied().unwrap_or(Some(fill))) {
                (Some(low), Some(high)) => Some(builder.mux(low, high, select)),
                (low, high) => low.or(high),
            };
            column = column.chunks(2).map(chosen).collect();
        }
        column.first().map_or(fill, |bit| bit.unwrap_or(ZERO))
    };
    (0..width).map(bit).collect()
}

/// The word of `cases` whose select is 1, or else `otherwise`. At most one select is 1, so XORs join them.
pub(crate) fn one_of(
    builder: &mut Builder,
    otherwise: &[Option<Wire>],
    cases: &[Option<Wire>],
    selects: &[Wire],
) -> Word {
    let bit = |bit: usize| {
        let own = selects.iter().zip(cases.iter().skip(bit).step_by(otherwise.len()));
        // Cases with the same value share an AND.
        let mut by_value = IndexMap::<Wire, Word>::new();
        own.for_each(|(&select, &case)| {
            case.iter().for_each(|&case| by_value.entry(case).or_default().push(select))
        });
        let base = otherwise[bit].or(by_value.keys().last().copied()).unwrap_or(ZERO);
        by_value.into_iter().filter(|&(case, _)| case != base).fold(base, |sum, (case, selects)| {
            let (change, select) = (builder.xor(case, base), builder.parity(selects));
            let term = builder.and(change, select);
            builder.xor(sum, term)
        })
    };
    (0..otherwise.len()).map(bit).collect()
}
