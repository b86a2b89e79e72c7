//! Programs that reach every kernel, and every way of reading a view.

use word_form::{Binary, Op, Program, Step, Type, View, elements};

use crate::{Dice, packed};

/// Every type.
pub const TYPES: [Type; 9] = {
    use Type::*;
    [Bool, Uint8, Uint16, Uint32, Uint64, Int8, Int16, Int32, Int64]
};

/// Every operation on two elements.
const OPERATIONS: [Binary; 14] = {
    use Binary::*;
    [
        Add, Subtract, Multiply, Divide, Remainder, ShiftLeft, ShiftRight, And, Or, Xor, Minimum, Maximum,
        Less, Equal,
    ]
};

fn operations(dtype: Type) -> &'static [Binary] {
    &OPERATIONS[if dtype == Type::Bool { Binary::And as usize } else { 0 }..]
}

fn binary(op: Binary, dtype: Type, a: View, b: View) -> (Type, Op) {
    (if matches!(op, Binary::Less | Binary::Equal) { Type::Bool } else { dtype }, Op::Binary(op, a, b))
}

fn with_all_outputs(steps: Vec<Step>) -> Program {
    let outputs = (0..steps.len() as u32).collect();
    Program::new(steps, outputs).expect("it keeps to the rules")
}

/// Two bools and then three words, which therefore start within a byte of the input and of the output.
pub fn unaligned(dtype: Type) -> Program {
    let input = |dtype, length| Step { dtype, shape: vec![length], op: Op::Input };
    with_all_outputs(vec![input(Type::Bool, 1), input(Type::Bool, 1), input(dtype, 3)])
}

/// Every operation that the type has, on two inputs of `rows` by `row` elements.
pub fn every_kernel(dtype: Type, rows: u32, row: u32) -> Program {
    let view =
        |step, strides: [u32; 2]| View { step, offset: 0, strides: strides.map(|own| own as i32).into() };
    let [a, b, less] = [0, 1, 2].map(|step| move || view(step, [row, 1]));
    let (transposed, first) = (|| view(1, [1, rows]), || view(1, [0, 0]));
    let mut steps = vec![(dtype, Op::Input), (dtype, Op::Input), binary(Binary::Less, dtype, a(), b())];
    if dtype != Type::Bool {
        for amount in [0, 3, dtype.bits() as i128 - 1, dtype.bits().into(), -1] {
            let public = view(steps.len() as u32, [0, 0]);
            steps
                .push((dtype, Op::Constant(packed(&[amount], dtype).packed().repeat((rows * row) as usize))));
            steps.extend(
                [Binary::ShiftLeft, Binary::ShiftRight].map(|op| binary(op, dtype, a(), public.clone())),
            );
        }
    }
    for &op in operations(dtype) {
        steps.extend([b(), first()].map(|b| binary(op, dtype, a(), b)));
    }
    steps.extend(TYPES.map(|target| (target, Op::Cast(a()))));
    let mut others = vec![
        Op::Select(less(), a(), b()),
        Op::Sort(a()),
        Op::Cast(transposed()),
        Op::Take(0, a(), (0..rows).rev().collect()),
        Op::Take(1, a(), (0..row).rev().collect()),
        Op::Join(0, (0..rows).map(|index| (1, view(index % 2, [0, 1]))).collect()),
    ];
    if dtype != Type::Bool {
        others.extend([Op::Sum(a()), Op::Sum(transposed()), Op::Scan(a())]);
        others.extend([Op::Dot(a(), b()), Op::Dot(transposed(), transposed())]);
    }
    steps.extend(others.into_iter().map(|op| (dtype, op)));
    with_all_outputs(
        steps.into_iter().map(|(dtype, op)| Step { dtype, shape: vec![rows, row], op }).collect(),
    )
}

struct Builder {
    dice: Dice,
    steps: Vec<Step>,
}

impl Builder {
    /// The lengths lie on both sides of those at which the evaluator changes its way.
    fn shape(&mut self, least_axes: usize) -> Vec<u32> {
        const LENGTHS: [u32; 16] = [1, 1, 2, 2, 3, 4, 5, 7, 8, 9, 16, 33, 127, 128, 300, 2100];
        loop {
            let axes = least_axes + self.dice.below(4);
            let shape: Vec<_> = (0..axes).map(|_| self.dice.pick(&LENGTHS)).collect();
            if elements(&shape) <= 5000 {
                return shape;
            }
        }
    }

    /// A view that is dense, or has its axes in another order, reversed, spread out, overlapping or broadcast.
    fn view(&mut self, dtype: Type, shape: &[u32]) -> View {
        let (mut strides, mut dense, odd) = (vec![0; shape.len()], 1, self.dice.below(3) > 0);
        let turn = if odd { self.dice.below(shape.len().max(1)) } else { 0 };
        for axis in (0..shape.len()).rev().map(|axis| (axis + turn) % shape.len()) {
            strides[axis] =
                if odd { self.dice.pick(&[dense, dense, dense, -dense, 2 * dense, 1, 0, 0]) } else { dense };
            dense *= if strides[axis] == 0 { 1 } else { shape[axis] as i32 };
        }
        let spans = || shape.iter().zip(&strides).map(|(&length, &stride)| (length as i32 - 1) * stride);
        let (span, back) =
            (spans().map(i32::abs).sum::<i32>() as usize, -spans().filter(|&s| s < 0).sum::<i32>());
        let long_enough: Vec<_> =
            (0..self.steps.len()).filter(|&step| self.steps[step].len() > span).collect();
        let alike: Vec<_> =
            long_enough.iter().copied().filter(|&step| self.steps[step].dtype == dtype).collect();
        let step = if !alike.is_empty() {
            self.dice.pick(&alike)
        } else {
            // Seeded indices draw enough elements from the first input.
            let (source, length) = (self.steps[0].len(), vec![span as u32 + 1]);
            let indices = (0..=span).map(|_| self.dice.below(source) as u32).collect();
            let whole = |step: usize| View { step: step as u32, offset: 0, strides: vec![1] };
            let op = Op::Take(0, whole(0), indices);
            self.steps.push(Step { dtype: self.steps[0].dtype, shape: length.clone(), op });
            self.steps.push(Step { dtype, shape: length, op: Op::Cast(whole(self.steps.len() - 1)) });
            self.steps.len() - 1
        };
        let offset = back as usize + self.dice.below(self.steps[step].len() - span);
        View { step: step as u32, offset: offset as u32, strides }
    }

    fn step(&mut self, mut dtype: Type) -> Step {
        let kind = self.dice.below(13);
        let mut shape = self.shape(usize::from(kind < 6));
        let axis = self.dice.below(shape.len().max(1));
        let along = |length: u32| [&shape[..axis], &[length], &shape[axis + 1..]].concat();
        let op = match kind {
            0 if dtype != Type::Bool => Op::Sum(self.view(dtype, &shape)),
            1 if dtype != Type::Bool => Op::Dot(self.view(dtype, &shape), self.view(dtype, &shape)),
            2 if dtype != Type::Bool => Op::Scan(self.view(dtype, &shape)),
            3 => Op::Sort(self.view(dtype, &shape)),
            4 => {
                let indices = (0..shape[axis]).map(|_| self.dice.below(3) as u32).collect();
                Op::Take(axis as u8, self.view(dtype, &along(3)), indices)
            }
            5 => {
                let lengths = [shape[axis], 1, 2].into_iter().take(1 + self.dice.below(3));
                let parts: Vec<_> =
                    lengths.map(|length| (length, self.view(dtype, &along(length)))).collect();
                shape[axis] = parts.iter().map(|part| part.0).sum();
                Op::Join(axis as u8, parts)
            }
            6 => {
                let values: Vec<_> = (0..elements(&shape)).map(|_| self.dice.element(dtype)).collect();
                let stored = if dtype == Type::Bool { Type::Uint8 } else { dtype };
                Op::Constant(packed(&values, stored).packed().into())
            }
            7 => {
                let source = self.dice.pick(&TYPES);
                Op::Cast(self.view(source, &shape))
            }
            8 => {
                Op::Select(self.view(Type::Bool, &shape), self.view(dtype, &shape), self.view(dtype, &shape))
            }
            _ => {
                let (a, b, op) =
                    (self.view(dtype, &shape), self.view(dtype, &shape), self.dice.pick(operations(dtype)));
                let made;
                (dtype, made) = binary(op, dtype, a, b);
                made
            }
        };
        Step { dtype, shape, op }
    }
}

/// A few inputs and a dozen steps. For every other seed only some results are outputs, so that memory is reused.
pub fn random(seed: u64) -> Program {
    let mut builder = Builder { dice: Dice::new(seed), steps: vec![] };
    let types = [(); 2].map(|()| builder.dice.pick(&TYPES));
    builder.steps.push(Step { dtype: builder.dice.pick(&TYPES[1..]), shape: vec![61], op: Op::Input });
    for _ in 0..builder.dice.below(4) {
        let input = Step { dtype: builder.dice.pick(&types), shape: builder.shape(0), op: Op::Input };
        builder.steps.push(input);
    }
    for _ in 0..12 {
        let dtype = builder.dice.pick(&types);
        let step = builder.step(dtype);
        builder.steps.push(step);
    }
    let Builder { mut dice, steps } = builder;
    if seed.is_multiple_of(2) {
        return with_all_outputs(steps);
    }
    let last = steps.len() as u32 - 1;
    let outputs = (0..4).map(|_| dice.below(steps.len()) as u32).chain(last - 2..=last).collect();
    Program::new(steps, outputs).expect("it keeps to the rules")
}
