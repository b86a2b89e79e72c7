//! The meaning of each step, one element at a time, in numbers that are wider than any type.

use circuit_form::bits::Bits;
use word_form::{Binary, Op, Program, Step, Type, View, elements};

/// The value of this type that has the same low bits.
pub fn wrapped(value: i128, dtype: Type) -> i128 {
    let spare = 128 - dtype.bits();
    if dtype.is_signed() { value << spare >> spare } else { ((value as u128) << spare >> spare) as i128 }
}

/// The output of one instance, from the elements of each input.
pub fn evaluate(program: &Program, inputs: &[Vec<i128>]) -> Bits {
    let mut results: Vec<Vec<i128>> = vec![];
    for (number, step) in program.steps().iter().enumerate() {
        let values = inputs.get(number).cloned().unwrap_or_else(|| result(step, &results));
        results.push(values.into_iter().map(|value| wrapped(value, step.dtype)).collect());
    }
    let outputs = program.outputs().iter().map(|&number| number as usize);
    let outputs = outputs.map(|number| crate::packed(&results[number], program.steps()[number].dtype));
    Bits::concat(&outputs.collect::<Vec<_>>())
}

fn binary(op: Binary, a: i128, b: i128) -> i128 {
    let quotient = || if b < 0 { (-a).div_euclid(-b) } else { a.div_euclid(b) };
    let amount = if (0..64).contains(&b) { b } else { 64 };
    match op {
        Binary::Add => a + b,
        Binary::Subtract => a - b,
        Binary::Multiply => a.wrapping_mul(b),
        Binary::Divide | Binary::Remainder if b == 0 => 0,
        Binary::Divide => quotient(),
        Binary::Remainder => a - b * quotient(),
        Binary::ShiftLeft => a << amount,
        Binary::ShiftRight => a >> amount,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Minimum => a.min(b),
        Binary::Maximum => a.max(b),
        Binary::Less => (a < b).into(),
        Binary::Equal => (a == b).into(),
    }
}

fn result(step: &Step, earlier: &[Vec<i128>]) -> Vec<i128> {
    let shape = &step.shape[..];
    let read_as = |view: &View, shape: &[u32]| -> Vec<i128> {
        view.places(shape).map(|place| earlier[view.step as usize][place]).collect()
    };
    let read = |view| read_as(view, shape);
    let pairs = |op, a, b| read(a).into_iter().zip(read(b)).map(|(a, b)| binary(op, a, b)).collect();
    let rows = |values: Vec<i128>, each: fn(Vec<i128>) -> Vec<i128>| {
        values.chunks(shape[shape.len() - 1] as usize).flat_map(|row| each(row.into())).collect()
    };
    let sum = |row: Vec<i128>| vec![row.into_iter().fold(0, i128::wrapping_add)];
    let joined = |axis: u8, parts: &[(u32, View)]| {
        let (outer, inner) = (&shape[..axis.into()], &shape[usize::from(axis) + 1..]);
        let parts: Vec<_> =
            parts.iter().map(|(length, view)| read_as(view, &[outer, &[*length], inner].concat())).collect();
        let count = elements(outer) as usize;
        let pieces = |index| {
            parts.iter().flat_map(move |part| &part[index * part.len() / count..][..part.len() / count])
        };
        (0..count).flat_map(pieces).copied().collect()
    };
    match &step.op {
        Op::Input => panic!("an input is missing"),
        Op::Constant(bytes) => (bytes.chunks(step.dtype.bytes()))
            .map(|bytes| bytes.iter().rev().fold(0, |value, &byte| value << 8 | i128::from(byte)))
            .collect(),
        Op::Cast(a) if step.dtype == Type::Bool => read(a).into_iter().map(|a| (a != 0).into()).collect(),
        Op::Cast(a) => read(a),
        Op::Binary(op, a, b) => pairs(*op, a, b),
        Op::Select(mask, a, b) => (read(mask).into_iter().zip(read(a)).zip(read(b)))
            .map(|((mask, a), b)| if mask == 1 { a } else { b })
            .collect(),
        Op::Sum(a) => rows(read(a), sum),
        Op::Dot(a, b) => rows(pairs(Binary::Multiply, a, b), sum),
        Op::Scan(a) => rows(read(a), |mut row| {
            (1..row.len()).for_each(|place| row[place] += row[place - 1]);
            row
        }),
        Op::Sort(a) => rows(read(a), |mut row| {
            row.sort();
            row
        }),
        Op::Take(axis, view, indices) => {
            let stride = i64::from(view.strides[usize::from(*axis)]);
            let offset = |index: u32| (i64::from(view.offset) + i64::from(index) * stride) as u32;
            let parts = indices.iter().map(|&index| (1, View { offset: offset(index), ..view.clone() }));
            joined(*axis, &parts.collect::<Vec<_>>())
        }
        Op::Join(axis, parts) => joined(*axis, parts),
    }
}
