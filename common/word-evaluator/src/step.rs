//! Runs one step: picks its kernel, and walks its views.

use word_form::{Binary, Op, Step, Type, View};

use crate::{
    kernels::{binary, cast, compare, dot, scan, select, shift, sort, sum, truth},
    walk::{Axes, Axis, Operand, copy, each_place, tiles},
    word::Word,
};

pub fn run<'a>(
    step: &'a Step,
    result: &mut [u8],
    scratch: &mut [u8],
    find: &dyn Fn(&View) -> (&'a [u8], &'a Step),
) {
    let (shape, width) = (&step.shape[..], step.dtype.bytes());
    let operand = |view: &'a View| {
        let (values, source) = find(view);
        Operand { values, width: source.dtype.bytes(), view }
    };
    let Some(source) = step.views().next().map(|view| find(view).1.dtype) else { return };
    let (signed, row) = (source.is_signed(), shape.last().map_or(1, |&length| length as usize));
    // The axes of a view that is copied into the result, where it has `length` on the axis `along`.
    let placed = |view: &'a View, along: usize, length: u32| {
        (0..shape.len()).map(move |axis| Axis {
            length: if axis == along { length } else { shape[axis] } as usize,
            strides: [word_form::elements(&shape[axis + 1..]) as isize, view.strides[axis] as isize],
        })
    };
    let mut put = |view: &'a View, along: usize, length: u32, at: usize| {
        let axes = Axes::merged(placed(view, along, length));
        by_width!(width, copy(result, find(view).0, axes.all(), [at, view.offset as usize]));
    };
    macro_rules! each_tile {
        ([$($view:ident),+], $out:ident => $kernel:expr) => {
            tiles(shape, [$(operand($view)),+], false, scratch, &mut |first, count, [$($view),+]| {
                let $out = &mut result[first * width..][..count * width];
                $kernel
            })
        };
    }
    match &step.op {
        Op::Input | Op::Constant(_) => {}
        Op::Cast(a) if step.dtype == Type::Bool => {
            each_tile!([a], out => by_width!(source.bytes(), truth(out, a)))
        }
        Op::Cast(a) if source.bytes() == width => put(a, usize::MAX, 0, 0),
        Op::Cast(a) => each_tile!([a], out => by_width!(width, widen(out, a, source))),
        Op::Binary(op @ (Binary::Less | Binary::Equal), a, b) => {
            each_tile!([a, b], out => by_width!(source.bytes(), compare(*op, signed, out, a, b)))
        }
        Op::Binary(op @ (Binary::ShiftLeft | Binary::ShiftRight), a, b)
            if matches!(find(b).1.op, Op::Constant(_)) && b.strides.iter().all(|&s| s == 0) =>
        {
            let amount = &find(b).0[b.offset as usize * width..][..width];
            each_tile!([a], out => by_width!(width, shift(*op, signed, out, a, amount)))
        }
        Op::Binary(op, a, b) => each_tile!([a, b], out => by_width!(width, binary(*op, signed, out, a, b))),
        Op::Select(mask, a, b) => each_tile!([mask, a, b], out => by_width!(width, select(out, mask, a, b))),
        Op::Sum(a) => {
            result.fill(0);
            tiles(shape, [operand(a)], true, scratch, &mut |first, count, [a]| {
                by_width!(width, sum(&mut result[first / row * width..], row.min(count), a))
            });
        }
        Op::Dot(a, b) => {
            result.fill(0);
            tiles(shape, [a, b].map(operand), true, scratch, &mut |first, count, [a, b]| {
                by_width!(width, dot(&mut result[first / row * width..], row.min(count), a, b))
            });
        }
        Op::Scan(a) => {
            put(a, usize::MAX, 0, 0);
            by_width!(width, scan(result, row));
        }
        Op::Sort(a) => {
            put(a, usize::MAX, 0, 0);
            by_width!(width, sort(signed, result, row));
        }
        Op::Join(axis, parts) => {
            let (axis, mut at) = (usize::from(*axis), 0);
            for (length, view) in parts {
                put(view, axis, *length, at);
                at += *length as usize * word_form::elements(&shape[axis + 1..]) as usize;
            }
        }
        Op::Take(axis, view, indices) => {
            let (axis, values, axes) = (usize::from(*axis), find(view).0, || placed(view, usize::MAX, 0));
            let (outer, inner) = (Axes::merged(axes().take(axis)), Axes::merged(axes().skip(axis + 1)));
            each_place(outer.all(), [0, view.offset as usize], &mut |start| {
                by_width!(
                    width,
                    take(result, values, inner.all(), start, view.strides[axis] as isize, indices)
                )
            });
        }
    }
}

fn widen<T: Word>(out: &mut [u8], values: &[u8], source: Type) {
    by_width!(source.bytes(), cast::<T>(source.is_signed(), out, values));
}

fn take<T: Word>(
    out: &mut [u8],
    values: &[u8],
    inner: &[Axis<2>],
    [at, start]: [usize; 2],
    stride: isize,
    indices: &[u32],
) {
    let places = indices.iter().map(|&index| start.wrapping_add_signed(index as isize * stride));
    match inner.iter().map(|axis| axis.length).product() {
        1 => {
            let (out, values) = (&mut T::all_mut(out)[at..], T::all(values));
            out.iter_mut().zip(places).for_each(|(out, place)| *out = values[place]);
        }
        each => (at..)
            .step_by(each)
            .zip(places)
            .for_each(|(at, place)| copy::<T>(out, values, inner, [at, place])),
    }
}
