//! NumPy's operations on two elements, as Boolean gates. Each works only on the bits that its operands can have.

use circuit_form::{ONE, Wire, ZERO};
use word_form::Binary;

use crate::{
    builder::{Builder, Word},
    functions::{
        Optimise,
        addition::{add, add_columns, subtract},
        choices::shifted,
        integers::{
            common_width, divide, equal, greater, sign_extended, significant, without_zeros, wrapping_product,
        },
    },
};

pub fn binary(
    builder: &mut Builder,
    op: Binary,
    [a, b]: [&[Wire]; 2],
    signed: bool,
    optimise: Optimise,
) -> Word {
    let (width, used) = (a.len(), common_width([a, b]));
    let grown = width.min(used + 1);
    match op {
        Binary::Add => sign_extended(add(builder, &[a, b], grown, optimise), width),
        Binary::Subtract => sign_extended(subtract(builder, &a[..grown], b, optimise), width),
        Binary::Multiply if a == b && !significant([a, b]).1 => square(builder, a, optimise),
        Binary::Multiply => wrapping_product(builder, [a, b], optimise),
        Binary::Divide | Binary::Remainder => {
            let [quotient, remainder] = divide_down(builder, [a, b], signed, optimise);
            if op == Binary::Divide { quotient } else { remainder }
        }
        Binary::ShiftLeft => {
            shift_right(builder, a.iter().rev().copied().collect(), b, ZERO).into_iter().rev().collect()
        }
        Binary::ShiftRight => shift_right(builder, a.into(), b, if signed { a[width - 1] } else { ZERO }),
        Binary::And => a.iter().zip(b).map(|(&a, &b)| builder.and(a, b)).collect(),
        Binary::Or => a.iter().zip(b).map(|(&a, &b)| builder.any(&[a, b])).collect(),
        Binary::Xor => builder.xor_words(a, b),
        Binary::Minimum | Binary::Maximum => {
            let [least, greatest] = ordered(builder, [a, b], signed, optimise);
            if op == Binary::Minimum { least } else { greatest }
        }
        Binary::Less => vec![less(builder, [a, b], signed, optimise)],
        Binary::Equal => vec![equal(builder, &a[..used], &b[..used])],
    }
}

/// `a` where `mask` is set, and else `b`.
pub fn select(builder: &mut Builder, mask: Wire, a: &[Wire], b: &[Wire]) -> Word {
    a.iter().zip(b).map(|(&a, &b)| if mask == ONE { a } else { builder.mux(b, a, mask) }).collect()
}

/// The lesser and the greater. The two share their ANDs.
pub fn ordered(builder: &mut Builder, [a, b]: [&[Wire]; 2], signed: bool, optimise: Optimise) -> [Word; 2] {
    let in_order = less(builder, [a, b], signed, optimise);
    [select(builder, in_order, a, b), select(builder, in_order, b, a)]
}

fn less(builder: &mut Builder, pair: [&[Wire]; 2], signed: bool, optimise: Optimise) -> Wire {
    let top = common_width(pair) - 1;
    if signed && without_zeros(pair[1]).is_empty() {
        return pair[0][top];
    }
    // Exchanging the signs turns the order of signed numbers into that of unsigned ones.
    let [a, b] = [0, 1].map(|side| [&pair[side][..top], &[pair[side ^ usize::from(signed)][top]]].concat());
    greater(builder, &b, &a, optimise)
}

/// Each product of two different bits comes twice, so it is made once, one column up.
fn square(builder: &mut Builder, a: &[Wire], optimise: Optimise) -> Word {
    let mut columns = vec![Vec::new(); a.len()];
    for (i, j) in (0..a.len()).flat_map(|i| (0..=i).map(move |j| (i, j))) {
        if let Some(column) = columns.get_mut(i + j + usize::from(i != j)) {
            column.push(builder.and(a[i], a[j]));
        }
    }
    add_columns(builder, columns, optimise)
}

fn shift_right(builder: &mut Builder, word: Word, amount: &[Wire], fill: Wire) -> Word {
    let width = word.len();
    if amount.iter().any(|&bit| bit > ONE) {
        return shifted(builder, word, amount, fill, width);
    }
    let places = amount.iter().rev().fold(0, |places, &bit| width.min(2 * places + bit as usize));
    (places..places + width).map(|bit| word.get(bit).copied().unwrap_or(fill)).collect()
}

/// The quotient, rounded down, and the remainder. Both are 0 if the divisor is.
fn divide_down(builder: &mut Builder, [a, b]: [&[Wire]; 2], signed: bool, optimise: Optimise) -> [Word; 2] {
    let zeros = vec![ZERO; a.len()];
    let [a_sign, b_sign] = [a, b].map(|word| if signed { word[a.len() - 1] } else { ZERO });
    match without_zeros(b) {
        [] => return [zeros.clone(), zeros],
        [low @ .., ONE] if without_zeros(low).is_empty() && b_sign == ZERO => {
            let (rest, high) = a.split_at(low.len());
            return [[high, &vec![a_sign; rest.len()]].concat(), [rest, &zeros[rest.len()..]].concat()];
        }
        _ => {}
    }
    let [mut quotient, mut remainder] = divide(builder, [a, b], signed, optimise);
    let (inexact, negative) = (builder.any(&remainder), builder.xor(a_sign, b_sign));
    let too_high = builder.and(inexact, negative);
    if too_high != ZERO {
        let owed = select(builder, too_high, b, &zeros);
        quotient = binary(builder, Binary::Add, [&quotient, &vec![too_high; a.len()]], signed, optimise);
        remainder = binary(builder, Binary::Add, [&remainder, &owed], signed, optimise);
    }
    let defined = builder.any(&b[..common_width([b, b])]);
    [quotient, remainder].map(|word| select(builder, defined, &word, &zeros))
}
