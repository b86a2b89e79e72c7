//! All that is computed on secrets, on dense runs of elements of `W` bytes.
//!
//! A choice is made with a mask, never with a branch, and the processor's division is not used, since its time
//! varies. The code works in `u64`, and the compiler narrows it to `W` bytes and vectorises it.

use core::hint::black_box;

use word_form::{Binary, sorting_network};

#[inline(always)]
fn get<const W: usize>(bytes: &[u8; W]) -> u64 {
    let mut wide = [0; 8];
    wide[..W].copy_from_slice(bytes);
    u64::from_le_bytes(wide)
}

#[inline(always)]
fn put<const W: usize>(value: u64) -> [u8; W] {
    core::array::from_fn(|byte| value.to_le_bytes()[byte])
}

/// What the kernels need to know of a type.
#[derive(Clone, Copy)]
struct Word<const W: usize> {
    /// The sign bit, or 0 if there is none. Flipping it turns the signed order into the unsigned one.
    sign: u64,
    /// The compiler cannot see that this is 0. So it cannot see that a mask has two values, and branch on them.
    zero: u64,
}

impl<const W: usize> Word<W> {
    const BITS: u64 = 8 * W as u64;

    #[inline(always)]
    fn new(signed: bool) -> Self {
        Self {
            sign: Self::cut(black_box(u64::from(signed) << (Self::BITS - 1))),
            zero: Self::cut(black_box(0)),
        }
    }

    #[inline(always)]
    fn cut(value: u64) -> u64 {
        get(&put::<W>(value))
    }

    #[inline(always)]
    fn mask(self, holds: bool) -> u64 {
        Self::cut(u64::from(holds).wrapping_neg()) ^ self.zero
    }

    #[inline(always)]
    fn less(self, a: u64, b: u64) -> bool {
        a ^ self.sign < b ^ self.sign
    }

    #[inline(always)]
    fn negative(self, a: u64) -> u64 {
        self.mask(a & self.sign != 0)
    }

    /// XORed into both, it puts the lesser first.
    #[inline(always)]
    fn exchange(self, a: u64, b: u64) -> u64 {
        (a ^ b) & self.mask(self.less(b, a))
    }

    #[inline(always)]
    fn left(self, a: u64, amount: u64) -> u64 {
        a << (amount % Self::BITS) & self.mask(amount < Self::BITS)
    }

    #[inline(always)]
    fn right(self, a: u64, amount: u64) -> u64 {
        let fill = self.negative(a);
        (a ^ fill) >> (amount % Self::BITS) & self.mask(amount < Self::BITS) ^ fill
    }
}

#[inline(always)]
fn negated(value: u64, mask: u64) -> u64 {
    (value ^ mask).wrapping_sub(mask)
}

#[inline(always)]
fn map<const W: usize, const OUT: usize>(out: &mut [u8], a: &[u8], f: impl Fn(u64) -> u64) {
    for (out, a) in out.as_chunks_mut::<OUT>().0.iter_mut().zip(a.as_chunks::<W>().0) {
        *out = put(f(get(a)));
    }
}

#[inline(always)]
fn zip<const W: usize, const OUT: usize>(out: &mut [u8], a: &[u8], b: &[u8], f: impl Fn(u64, u64) -> u64) {
    let pairs = a.as_chunks::<W>().0.iter().zip(b.as_chunks::<W>().0);
    for (out, (a, b)) in out.as_chunks_mut::<OUT>().0.iter_mut().zip(pairs) {
        *out = put(f(get(a), get(b)));
    }
}

pub fn truth<const W: usize>(out: &mut [u8], a: &[u8]) {
    map::<W, 1>(out, a, |a| u64::from(a != 0));
}

pub fn cast<const W: usize, const OUT: usize>(signed: bool, out: &mut [u8], a: &[u8]) {
    let sign = Word::<W>::new(signed).sign;
    map::<W, OUT>(out, a, |a| (a ^ sign).wrapping_sub(sign));
}

pub fn compare<const W: usize>(op: Binary, signed: bool, out: &mut [u8], a: &[u8], b: &[u8]) {
    let word = Word::<W>::new(signed);
    match op {
        Binary::Less => zip::<W, 1>(out, a, b, |a, b| word.less(a, b).into()),
        _ => zip::<W, 1>(out, a, b, |a, b| (a == b).into()),
    }
}

/// By one amount for all elements.
pub fn shift<const W: usize>(op: Binary, signed: bool, out: &mut [u8], a: &[u8], amount: &[u8]) {
    let (word, amount) = (Word::<W>::new(signed), get(&amount.as_chunks::<W>().0[0]));
    match op {
        Binary::ShiftLeft => map::<W, W>(out, a, |a| word.left(a, amount)),
        _ => map::<W, W>(out, a, |a| word.right(a, amount)),
    }
}

pub fn binary<const W: usize>(op: Binary, signed: bool, out: &mut [u8], a: &[u8], b: &[u8]) {
    let word = Word::<W>::new(signed);
    match op {
        Binary::Add => zip::<W, W>(out, a, b, u64::wrapping_add),
        Binary::Subtract => zip::<W, W>(out, a, b, u64::wrapping_sub),
        Binary::Multiply => zip::<W, W>(out, a, b, u64::wrapping_mul),
        Binary::Divide | Binary::Remainder => divide(word, op, out, a, b),
        Binary::ShiftLeft => zip::<W, W>(out, a, b, |a, b| word.left(a, b)),
        Binary::ShiftRight => zip::<W, W>(out, a, b, |a, b| word.right(a, b)),
        Binary::And => zip::<W, W>(out, a, b, |a, b| a & b),
        Binary::Or => zip::<W, W>(out, a, b, |a, b| a | b),
        Binary::Xor => zip::<W, W>(out, a, b, |a, b| a ^ b),
        Binary::Minimum => zip::<W, W>(out, a, b, |a, b| a ^ word.exchange(a, b)),
        Binary::Maximum => zip::<W, W>(out, a, b, |a, b| b ^ word.exchange(a, b)),
        Binary::Less | Binary::Equal => unreachable!("they give bools"),
    }
}

/// Long division of the magnitudes, one bit at a time, on several elements side by side.
fn divide<const W: usize>(word: Word<W>, op: Binary, out: &mut [u8], a: &[u8], b: &[u8]) {
    const LANES: usize = 32;
    let magnitude = |value| negated(value, word.negative(value));
    for ((out, a), b) in out.chunks_mut(LANES * W).zip(a.chunks(LANES * W)).zip(b.chunks(LANES * W)) {
        let [mut quotients, mut divisors, mut rests] = [[[0; W]; LANES]; 3];
        map::<W, W>(quotients.as_flattened_mut(), a, magnitude);
        map::<W, W>(divisors.as_flattened_mut(), b, magnitude);
        for _ in 0..8 * W {
            for lane in 0..LANES.min(out.len() / W) {
                let (quotient, divisor) = (get(&quotients[lane]), get(&divisors[lane]));
                let rest = Word::<W>::cut(get(&rests[lane]) << 1 | quotient >> (8 * W - 1));
                let fits = word.mask(rest >= divisor);
                quotients[lane] = put((quotient << 1).wrapping_sub(fits));
                rests[lane] = put(rest.wrapping_sub(divisor & fits));
            }
        }
        for (lane, out) in out.as_chunks_mut::<W>().0.iter_mut().enumerate() {
            let [a, b] = [a, b].map(|values| get(&values.as_chunks::<W>().0[lane]));
            let (differ, rest) = (word.negative(a ^ b), get(&rests[lane]));
            let rounds_down = differ & word.mask(rest != 0);
            let result = match op {
                Binary::Divide => negated(get(&quotients[lane]), differ).wrapping_add(rounds_down),
                _ => negated(rest, word.negative(a)).wrapping_add(b & rounds_down),
            };
            *out = put(result & word.mask(b != 0));
        }
    }
}

pub fn select<const W: usize>(out: &mut [u8], masks: &[u8], a: &[u8], b: &[u8]) {
    let pairs = a.as_chunks::<W>().0.iter().zip(b.as_chunks::<W>().0);
    for ((out, &mask), (a, b)) in out.as_chunks_mut::<W>().0.iter_mut().zip(masks).zip(pairs) {
        // A bool is 0 or 1, but the compiler sees any byte.
        *out = put(get(b) ^ (get(a) ^ get(b)) & u64::from(mask).wrapping_neg());
    }
}

/// Adds the terms of each row to its element of `out`.
#[inline(always)]
fn fold<const W: usize>(out: &mut [u8], row: usize, a: &[u8], b: &[u8], term: impl Fn(u64, u64) -> u64) {
    let (out, a, b) = (out.as_chunks_mut::<W>().0, a.as_chunks::<W>().0, b.as_chunks::<W>().0);
    let add = |out: &mut [u8; W], a: &[[u8; W]], b: &[[u8; W]]| {
        let terms = a.iter().zip(b).map(|(a, b)| term(get(a), get(b)));
        *out = terms.fold(*out, |sum, term| put(get(&sum).wrapping_add(term)));
    };
    macro_rules! rows_of {
        ($length:literal) => {
            (out.iter_mut().zip(a.as_chunks::<$length>().0).zip(b.as_chunks::<$length>().0))
                .for_each(|((out, a), b)| add(out, a, b))
        };
    }
    match row {
        2 => rows_of!(2),
        3 => rows_of!(3),
        4 => rows_of!(4),
        _ => out.iter_mut().zip(a.chunks(row)).zip(b.chunks(row)).for_each(|((out, a), b)| add(out, a, b)),
    }
}

pub fn sum<const W: usize>(out: &mut [u8], row: usize, a: &[u8]) {
    fold::<W>(out, row, a, a, |a, _| a);
}

pub fn dot<const W: usize>(out: &mut [u8], row: usize, a: &[u8], b: &[u8]) {
    fold::<W>(out, row, a, b, u64::wrapping_mul);
}

pub fn scan<const W: usize>(values: &mut [u8], row: usize) {
    for row in values.as_chunks_mut::<W>().0.chunks_mut(row) {
        let mut sum = 0_u64;
        for value in row {
            sum = sum.wrapping_add(get(value));
            *value = put(sum);
        }
    }
}

pub fn sort<const W: usize>(signed: bool, values: &mut [u8], row: usize) {
    let word = Word::<W>::new(signed);
    for values in values.as_chunks_mut::<W>().0.chunks_mut(row) {
        for layer in sorting_network(row) {
            for run in layer.runs() {
                let (lows, highs) = values[run.start..].split_at_mut(layer.distance);
                for (low, high) in lows[..run.len()].iter_mut().zip(highs) {
                    let change = word.exchange(get(low), get(high));
                    (*low, *high) = (put(get(low) ^ change), put(get(high) ^ change));
                }
            }
        }
    }
}
