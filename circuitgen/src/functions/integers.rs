//! Comparison, equality, multiplication, division and Hamming distance.

use circuit_form::{ONE, Wire, ZERO};

use super::{
    Optimise,
    addition::{add, add_columns, subtract},
    choices::shifted,
};
use crate::builder::{Builder, Word};

/// The least width at which a step of Karatsuba's method takes fewer ANDs than long multiplication.
const KARATSUBA_BITS: usize = 14;

/// `a > b`, which is the carry out of `a + !b`.
pub(crate) fn greater(builder: &mut Builder, a: &[Wire], b: &[Wire], optimise: Optimise) -> Wire {
    let complement = builder.inv_word(b);
    add(builder, &[a, &complement], a.len() + 1, optimise)[a.len()]
}

/// `a == b`. A balanced tree has both the fewest ANDs and the least depth.
pub(crate) fn equal(builder: &mut Builder, a: &[Wire], b: &[Wire]) -> Wire {
    let differences = builder.xor_words(a, b);
    let mut level = builder.inv_word(&differences);
    while level.len() > 1 {
        level = level.chunks(2).map(|pair| builder.and(pair[0], *pair.get(1).unwrap_or(&ONE))).collect();
    }
    level[0]
}

/// The number of bits that differ. Output bit i has AND depth i, so there is no shallower form.
pub(crate) fn hamming_distance(builder: &mut Builder, a: &[Wire], b: &[Wire]) -> Word {
    let mut columns = vec![Vec::new(); a.len().ilog2() as usize + 1];
    columns[0] = builder.xor_words(a, b);
    add_columns(builder, columns, Optimise::Size)
}

/// `a * b`, in twice the width.
pub(crate) fn multiply(builder: &mut Builder, a: &[Wire], b: &[Wire], optimise: Optimise) -> Word {
    if optimise == Optimise::Size && a.len() >= KARATSUBA_BITS {
        return karatsuba(builder, a, b);
    }
    let mut columns = vec![Vec::new(); 2 * a.len()];
    for (shift, &a) in a.iter().enumerate() {
        for (column, &b) in columns[shift..].iter_mut().zip(b) {
            column.push(builder.and(a, b));
        }
    }
    add_columns(builder, columns, optimise)
}

/// Three products of half the width: the middle term is `(a0 + a1)(b0 + b1) - a0 b0 - a1 b1`.
fn karatsuba(builder: &mut Builder, a: &[Wire], b: &[Wire]) -> Word {
    const SIZE: Optimise = Optimise::Size;
    let half = a.len().div_ceil(2);
    let ((a0, a1), (b0, b1)) = (a.split_at(half), b.split_at(half));
    let low = multiply(builder, a0, b0, SIZE);
    let high = multiply(builder, a1, b1, SIZE);
    let [a_sum, b_sum] = [[a0, a1], [b0, b1]].map(|halves| add(builder, &halves, half + 1, SIZE));
    let mut middle = multiply(builder, &a_sum, &b_sum, SIZE);
    // What is left after the subtractions, a0 b1 + a1 b0, fits in this width.
    middle.truncate(a.len() + 1);
    let middle = subtract(builder, &middle, &low, SIZE);
    let middle = subtract(builder, &middle, &high, SIZE);
    let outer = [low, high].concat();
    let (bottom, top) = outer.split_at(half);
    [bottom, &add(builder, &[top, &middle], top.len(), SIZE)].concat()
}

/// The lowest `width` bits of the product of two numbers of any widths.
fn product(
    builder: &mut Builder,
    [a, b]: [&[Wire]; 2],
    signed: bool,
    width: usize,
    optimise: Optimise,
) -> Word {
    let (whole, longer) = (a.len() + b.len(), a.len().max(b.len()));
    if a.is_empty() || b.is_empty() {
        return Word::new();
    }
    let is_plain = a.len() == b.len() && a.iter().chain(b).all(|&bit| bit > ONE);
    let mut word = if is_plain
        && optimise == Optimise::Size
        && width + 1 >= whole
        && longer >= KARATSUBA_BITS << usize::from(signed)
    {
        let mut word = multiply(builder, a, b, optimise);
        // A sign bit was taken as positive, so the other factor is in the upper half once too often.
        for (own, other) in [(a, b), (b, a)].into_iter().filter(|_| signed) {
            let excess: Word = other.iter().map(|&bit| builder.and(bit, own[longer - 1])).collect();
            let upper = subtract(builder, &word[longer..], &excess, optimise);
            word[longer..].copy_from_slice(&upper);
        }
        word
    } else {
        // Baugh and Wooley's form: a term of negative weight is inverted, and three ones make up for that.
        let mut columns = vec![Vec::new(); whole];
        for (i, j) in
            (0..a.len()).flat_map(|i| (0..b.len()).map(move |j| (i, j))).filter(|(i, j)| i + j < width)
        {
            let (term, negative) =
                (builder.and(a[i], b[j]), signed && (i + 1 == a.len()) != (j + 1 == b.len()));
            columns[i + j].push(builder.xor(term, negative.into()));
        }
        [a.len(), b.len(), whole]
            .into_iter()
            .filter(|_| signed)
            .for_each(|place| columns[place - 1].push(ONE));
        columns.truncate(width);
        add_columns(builder, columns, optimise)
    };
    word.resize(width, word.last().copied().filter(|_| signed).unwrap_or(ZERO));
    word
}

/// The word without the zeros at its top.
pub(crate) fn without_zeros(word: &[Wire]) -> &[Wire] {
    &word[..word.iter().rposition(|&bit| bit != ZERO).map_or(0, |last| last + 1)]
}

/// The width that two numbers need in two's complement. Above it, each only repeats its top bit.
pub(crate) fn common_width(pair: [&[Wire]; 2]) -> usize {
    let own =
        |word: &[Wire]| word.iter().rposition(|bit| Some(bit) != word.last()).map_or(1, |last| last + 2);
    own(pair[0]).max(own(pair[1]))
}

pub(crate) fn sign_extended(mut word: Word, width: usize) -> Word {
    word.resize(width, word.last().copied().unwrap_or(ZERO));
    word
}

/// The shortest words that are congruent to two of one width, and whether those are in two's complement.
pub(crate) fn significant(pair: [&[Wire]; 2]) -> ([&[Wire]; 2], bool) {
    let short = pair.map(|word| &word[..common_width([word; 2]).min(word.len())]);
    let signed =
        short.iter().any(|own| own.last().is_some_and(|&sign| sign != ZERO) && own.len() < pair[0].len());
    (if signed { short } else { pair.map(without_zeros) }, signed)
}

/// The product of two numbers of one width, in that width.
pub(crate) fn wrapping_product(builder: &mut Builder, pair: [&[Wire]; 2], optimise: Optimise) -> Word {
    let (factors, signed) = significant(pair);
    let mut word = product(builder, factors, signed, pair[0].len(), optimise);
    word.resize(pair[0].len(), ZERO);
    word
}

/// `base` to an unsigned power, in the base's width, by squaring and multiplying.
pub(crate) fn power(builder: &mut Builder, base: &[Wire], exponent: &[Wire], optimise: Optimise) -> Word {
    let one: Word = (0..base.len()).map(|bit| Wire::from(bit == 0)).collect();
    if without_zeros(base) == [ZERO, ONE] {
        let top = one.into_iter().rev().collect();
        return shifted(builder, top, exponent, ZERO, base.len()).into_iter().rev().collect();
    }
    without_zeros(exponent).iter().rev().fold(one, |power, &bit| {
        let square = wrapping_product(builder, [&power, &power], optimise);
        if bit == ZERO {
            return square;
        }
        let more = wrapping_product(builder, [&square, base], optimise);
        square.into_iter().zip(more).map(|(square, more)| builder.mux(square, more, bit)).collect()
    })
}

/// The quotient and the remainder of two numbers of one width, rounded towards 0, by long division.
pub(crate) fn divide(
    builder: &mut Builder,
    pair: [&[Wire]; 2],
    signed: bool,
    optimise: Optimise,
) -> [Word; 2] {
    let full = pair[0].len();
    let signs = pair.map(|word| if signed { word[full - 1] } else { ZERO });
    let extended = |mut word: Word, sign: Wire| {
        word.resize(full, sign);
        word
    };
    if let [low @ .., ONE] = without_zeros(pair[1])
        && low.iter().all(|&bit| bit == ZERO)
        && signs[1] == ZERO
    {
        // A shift rounds down, so a negative number that has a remainder is one short.
        let (rest, high) = pair[0].split_at(low.len());
        let inexact = builder.any(rest);
        let (short, high) = (builder.and(inexact, signs[0]), extended(high.into(), signs[0]));
        let own = full.min(common_width([&high; 2]) + 1);
        let quotient = add(builder, &[&high, &[short]], own, optimise);
        return [sign_extended(quotient, full), extended(rest.into(), short)];
    }
    // The least number over -1 needs one more bit.
    let width = if signs == [ZERO; 2] { full } else { full.min(common_width(pair) + 1) };
    let negated_if = |builder: &mut Builder, word: &[Wire], sign: Wire| {
        let flipped: Word = (0..word.len()).map(|bit| builder.xor(word[bit], sign)).collect();
        add(builder, &[&flipped, &[sign]], word.len(), optimise)
    };
    let [a, b] = [0, 1].map(|side| {
        let own = if signed { common_width([pair[side]; 2]).min(width) } else { width };
        without_zeros(&negated_if(builder, &pair[side][..own], signs[side])).to_vec()
    });
    let (mut quotient, mut rest) = (vec![ZERO; width], Word::new());
    for bit in (0..a.len()).rev() {
        rest.insert(0, a[bit]);
        let (low, high) = b.split_at(rest.len().min(b.len()));
        let difference = subtract(builder, &[&rest[..], &[ZERO]].concat(), low, optimise);
        let too_great = builder.any(high);
        let too_great = builder.any(&[too_great, difference[rest.len()]]);
        let kept = difference.iter().zip(&rest).take(b.len());
        rest = kept.map(|(&less, &same)| builder.mux(less, same, too_great)).collect();
        quotient[bit] = builder.inv(too_great);
    }
    rest.resize(width, ZERO);
    let sign = builder.xor(signs[0], signs[1]);
    [(quotient, sign), (rest, signs[0])].map(|(word, sign)| {
        let own = width.min(without_zeros(&word).len() + 1);
        sign_extended(negated_if(builder, &word[..own], sign), full)
    })
}
