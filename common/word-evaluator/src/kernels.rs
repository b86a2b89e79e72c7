//! All that is computed on secrets, on dense runs of elements.
//!
//! A choice is made with a mask, never with a branch, and the processor's division is not used, since its time
//! varies. No mask comes from a Rust `bool` or a comparison, because the compiler turns such masks back into branches.

use core::{hint::black_box, num::Wrapping};

use word_form::{Binary, Layer, sorting_network};

use crate::word::Word;

/// Makes the masks of one type. A mask is all ones where its condition holds, and else 0.
#[derive(Clone, Copy)]
struct Masks<T> {
    /// The sign bit, or 0 if there is none. Flipping it turns the signed order into the unsigned one.
    sign: T,
    /// The place of the highest bit. The compiler cannot see it, so it cannot tell that a mask has only two values.
    top: usize,
}

impl<T: Word> Masks<T> {
    fn new(signed: bool) -> Self {
        Self { sign: black_box(T::cut(signed.into()) << (T::BITS - 1)), top: black_box(T::BITS - 1) }
    }

    fn highest_bit(self, a: T) -> T {
        -(a >> self.top)
    }

    fn negative(self, a: T) -> T {
        self.highest_bit(a & self.sign)
    }

    fn nonzero(self, a: T) -> T {
        self.highest_bit(a | -a)
    }

    /// Where the highest bits differ they decide, and else the difference does.
    fn less(self, a: T, b: T) -> T {
        self.highest_bit((a - b) ^ ((a ^ b) & ((a - b) ^ b ^ self.sign)))
    }

    /// XORed into both, it puts the lesser first.
    fn exchange(self, a: T, b: T) -> T {
        (a ^ b) & self.less(b, a)
    }

    /// A secret amount never reaches a shift instruction: each of its bits chooses whether to shift by that bit's worth.
    #[inline(always)]
    fn shifted(self, a: T, amount: T, public: bool, shift: impl Fn(T, usize) -> T) -> T {
        let stage = |a: T, bit: usize| {
            a ^ ((a ^ shift(a, 1 << bit)) & self.highest_bit(amount << (T::BITS - 1 - bit)))
        };
        let stages = 0..T::BITS.ilog2() as usize;
        let result = if public { shift(a, amount.wide() as usize) } else { stages.fold(a, stage) };
        result & !self.nonzero(amount & -T::cut(T::BITS as u64))
    }

    #[inline(always)]
    fn right(self, a: T, amount: T, public: bool) -> T {
        let fill = self.negative(a);
        self.shifted(a ^ fill, amount, public, T::shr) ^ fill
    }
}

fn negated<T: Word>(value: T, mask: T) -> T {
    (value ^ mask) - mask
}

#[inline(always)]
fn map<T: Word, Out: Word>(out: &mut [u8], a: &[u8], f: impl Fn(T) -> Out) {
    for (out, a) in Out::all_mut(out).iter_mut().zip(T::all(a)) {
        *out = f(T::get(a)).bytes();
    }
}

#[inline(always)]
fn zip<T: Word, Out: Word>(out: &mut [u8], a: &[u8], b: &[u8], f: impl Fn(T, T) -> Out) {
    for (out, (a, b)) in Out::all_mut(out).iter_mut().zip(T::all(a).iter().zip(T::all(b))) {
        *out = f(T::get(a), T::get(b)).bytes();
    }
}

pub fn truth<T: Word>(out: &mut [u8], a: &[u8]) {
    map(out, a, |a: T| Wrapping(u8::from(a != T::cut(0))));
}

pub fn cast<T: Word, Out: Word>(signed: bool, out: &mut [u8], a: &[u8]) {
    let sign = Out::cut(Masks::<T>::new(signed).sign.wide());
    map(out, a, |a: T| (Out::cut(a.wide()) ^ sign) - sign);
}

/// Its results are only stored. `select` reads them back as bytes, of which the compiler knows nothing.
pub fn compare<T: Word>(op: Binary, signed: bool, out: &mut [u8], a: &[u8], b: &[u8]) {
    let sign = Masks::<T>::new(signed).sign;
    match op {
        Binary::Less => zip(out, a, b, |a: T, b| Wrapping(u8::from(a ^ sign < b ^ sign))),
        _ => zip(out, a, b, |a: T, b| Wrapping(u8::from(a == b))),
    }
}

/// By one public amount for all elements.
pub fn shift<T: Word>(op: Binary, signed: bool, out: &mut [u8], a: &[u8], amount: &[u8]) {
    let (masks, amount) = (Masks::new(signed), T::get(&T::all(amount)[0]));
    match op {
        Binary::ShiftLeft => map(out, a, |a| masks.shifted(a, amount, true, T::shl)),
        _ => map(out, a, |a| masks.right(a, amount, true)),
    }
}

pub fn binary<T: Word>(op: Binary, signed: bool, out: &mut [u8], a: &[u8], b: &[u8]) {
    let masks = Masks::<T>::new(signed);
    match op {
        Binary::Add => zip(out, a, b, T::add),
        Binary::Subtract => zip(out, a, b, T::sub),
        Binary::Multiply => zip(out, a, b, T::mul),
        Binary::Divide | Binary::Remainder => divide(masks, op, T::all_mut(out), T::all(a), T::all(b)),
        Binary::ShiftLeft => zip(out, a, b, |a, b| masks.shifted(a, b, false, T::shl)),
        Binary::ShiftRight => zip(out, a, b, |a, b| masks.right(a, b, false)),
        Binary::And => zip(out, a, b, T::bitand),
        Binary::Or => zip(out, a, b, T::bitor),
        Binary::Xor => zip(out, a, b, T::bitxor),
        Binary::Minimum => zip(out, a, b, |a: T, b| a ^ masks.exchange(a, b)),
        Binary::Maximum => zip(out, a, b, |a, b: T| b ^ masks.exchange(a, b)),
        Binary::Less | Binary::Equal => unreachable!("they give bools"),
    }
}

/// Long division of the magnitudes, one bit at a time, on several elements side by side.
fn divide<T: Word>(masks: Masks<T>, op: Binary, out: &mut [T::Bytes], a: &[T::Bytes], b: &[T::Bytes]) {
    const LANES: usize = 64;
    let unsigned = Masks { sign: T::cut(0), ..masks };
    for ((out, a), b) in out.chunks_mut(LANES).zip(a.chunks(LANES)).zip(b.chunks(LANES)) {
        let pairs = || (0..LANES).zip(a.iter().map(T::get).zip(b.iter().map(T::get)));
        let [mut quotients, mut divisors, mut rests] = [[T::cut(0); LANES]; 3];
        for (lane, (a, b)) in pairs() {
            (quotients[lane], divisors[lane]) =
                (negated(a, masks.negative(a)), negated(b, masks.negative(b)));
        }
        for _ in 0..T::BITS {
            for lane in 0..LANES.min(out.len()) {
                let rest = (rests[lane] << 1) | (quotients[lane] >> (T::BITS - 1));
                let fits = !unsigned.less(rest, divisors[lane]);
                quotients[lane] = (quotients[lane] << 1) - fits;
                rests[lane] = rest - (divisors[lane] & fits);
            }
        }
        for (out, (lane, (a, b))) in out.iter_mut().zip(pairs()) {
            let differ = masks.negative(a ^ b);
            let rounds_down = differ & masks.nonzero(rests[lane]);
            let result = match op {
                Binary::Divide => negated(quotients[lane], differ) + rounds_down,
                _ => negated(rests[lane], masks.negative(a)) + (b & rounds_down),
            };
            *out = (result & masks.nonzero(b)).bytes();
        }
    }
}

pub fn select<T: Word>(out: &mut [u8], bools: &[u8], a: &[u8], b: &[u8]) {
    let pairs = T::all(a).iter().map(T::get).zip(T::all(b).iter().map(T::get));
    for ((out, &holds), (a, b)) in T::all_mut(out).iter_mut().zip(bools).zip(pairs) {
        *out = (b ^ ((a ^ b) & -T::cut(holds.into()))).bytes();
    }
}

/// Adds the terms of each row to its element of `out`.
#[inline(always)]
fn fold<T: Word>(out: &mut [u8], row: usize, a: &[u8], b: &[u8], term: impl Fn(T, T) -> T) {
    let (out, a, b) = (T::all_mut(out), T::all(a), T::all(b));
    let add = |out: &mut T::Bytes, a: &[T::Bytes], b: &[T::Bytes]| {
        *out = a.iter().zip(b).fold(T::get(out), |sum, (a, b)| sum + term(T::get(a), T::get(b))).bytes();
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

pub fn sum<T: Word>(out: &mut [u8], row: usize, a: &[u8]) {
    fold(out, row, a, a, |a: T, _| a);
}

pub fn dot<T: Word>(out: &mut [u8], row: usize, a: &[u8], b: &[u8]) {
    fold(out, row, a, b, T::mul);
}

pub fn scan<T: Word>(values: &mut [u8], row: usize) {
    for row in T::all_mut(values).chunks_mut(row) {
        let mut sum = T::cut(0);
        for value in row {
            sum = sum + T::get(value);
            *value = sum.bytes();
        }
    }
}

const BLOCK: usize = 128;

/// Vectors are longer than these runs. So it compares all elements, and masks out those between the runs.
fn exchange_short_runs<T: Word>(masks: Masks<T>, layer: Layer, values: &mut [T::Bytes]) {
    let (mut chosen, mut changes) = ([T::cut(0); BLOCK], [T::cut(0); BLOCK]);
    (0..BLOCK).filter(|&place| layer.in_run(place)).for_each(|place| chosen[place] = !T::cut(0));
    for start in (0..values.len() - layer.distance).step_by(BLOCK) {
        let pairs = values[start..].iter().zip(&values[start + layer.distance..]);
        let count = BLOCK.min(pairs.len());
        for ((change, chosen), (low, high)) in changes.iter_mut().zip(&chosen).zip(pairs) {
            *change = masks.exchange(T::get(low), T::get(high)) & *chosen;
        }
        for first in [start, start + layer.distance] {
            for (value, &change) in values[first..][..count].iter_mut().zip(&changes) {
                *value = (T::get(value) ^ change).bytes();
            }
        }
    }
}

pub fn sort<T: Word>(signed: bool, values: &mut [u8], row: usize) {
    let masks = Masks::<T>::new(signed);
    // Rows take turns within a layer, so that short ones share the work of listing the layers.
    for layer in sorting_network(row) {
        for values in T::all_mut(values).chunks_mut(row) {
            if row > BLOCK && layer.run < 16 {
                exchange_short_runs(masks, layer, values);
                continue;
            }
            for run in layer.runs() {
                let (lows, highs) = values[run.start..].split_at_mut(layer.distance);
                for (low, high) in lows[..run.len()].iter_mut().zip(highs) {
                    let change = masks.exchange(T::get(low), T::get(high));
                    (*low, *high) = ((T::get(low) ^ change).bytes(), (T::get(high) ^ change).bytes());
                }
            }
        }
    }
}
