//! Reads views: as dense tiles for the kernels, or into another array.

use word_form::{MAX_AXES, View};

use crate::word::Word;

/// The most elements in a tile. Three tiles fit the first cache.
const TILE: usize = 1024;
/// Room for a tile of each operand.
pub const SCRATCH_BYTES: usize = 3 * 8 * TILE;
/// A row of this length is a tile of its own, since that may save gathering it.
const LONG_ROW: usize = 128;

/// A view, with the array that it reads and the bytes of an element there.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub values: &'a [u8],
    pub width: usize,
    pub view: &'a View,
}

/// An axis, with the stride of each of `N` arrays.
#[derive(Clone, Copy)]
pub struct Axis<const N: usize> {
    pub length: usize,
    pub strides: [isize; N],
}

/// Axes from the outermost on, with as many as possible made into one.
pub struct Axes<const N: usize>([Axis<N>; MAX_AXES + 1], usize);

impl<const N: usize> Axes<N> {
    pub fn merged(axes: impl Iterator<Item = Axis<N>>) -> Self {
        let (mut merged, mut count) = ([Axis { length: 1, strides: [0; N] }; MAX_AXES + 1], 0_usize);
        for axis in axes.filter(|axis| axis.length > 1) {
            let spans = axis.strides.map(|stride| stride * axis.length as isize);
            match count.checked_sub(1).map(|last| &mut merged[last]).filter(|last| last.strides == spans) {
                Some(last) => *last = Axis { length: last.length * axis.length, ..axis },
                None => (merged[count], count) = (axis, count + 1),
            }
        }
        Self(merged, count.max(1))
    }

    pub fn all(&self) -> &[Axis<N>] {
        &self.0[..self.1]
    }
}

/// Gives the place in each array, for every index in C order.
pub fn each_place<const N: usize>(axes: &[Axis<N>], start: [usize; N], visit: &mut dyn FnMut([usize; N])) {
    let Some((axis, inner)) = axes.split_first() else { return visit(start) };
    for index in 0..axis.length {
        each_place(inner, advanced(start, axis, index), visit);
    }
}

fn advanced<const N: usize>(start: [usize; N], axis: &Axis<N>, by: usize) -> [usize; N] {
    core::array::from_fn(|array| start[array].wrapping_add_signed(axis.strides[array] * by as isize))
}

/// The first stride and place are the target's, and the second the source's.
pub fn copy<T: Word>(target: &mut [u8], source: &[u8], axes: &[Axis<2>], start: [usize; 2]) {
    let (to, from) = (T::all_mut(target), T::all(source));
    let mut line = |axis: &Axis<2>, [at, first]: [usize; 2]| match axis.strides {
        [1, 1] => to[at..][..axis.length].copy_from_slice(&from[first..][..axis.length]),
        [1, 0] => to[at..][..axis.length].fill(from[first]),
        _ => (0..axis.length)
            .map(|i| advanced([at, first], axis, i))
            .for_each(|[at, place]| to[at] = from[place]),
    };
    match axes {
        // Short rows are copied column by column.
        [outer @ .., rows, row] if row.length < 8 && rows.length > row.length => {
            each_place(outer, start, &mut |at| {
                (0..row.length).for_each(|i| line(rows, advanced(at, row, i)))
            });
        }
        [outer @ .., rows, row] => {
            each_place(outer, start, &mut |at| {
                (0..rows.length).for_each(|i| line(row, advanced(at, rows, i)))
            });
        }
        _ => axes.iter().for_each(|row| line(row, start)),
    }
}

/// Takes a tile's first index in C order, its number of elements, and those of each operand.
type Visit<'a, const N: usize> = &'a mut dyn FnMut(usize, usize, [&[u8]; N]);

/// Visits each tile.
///
/// With `keeps_rows`, a tile is a part of one row along the last axis, or whole rows.
pub fn tiles<const N: usize>(
    shape: &[u32],
    operands: [Operand; N],
    keeps_rows: bool,
    scratch: &mut [u8],
    visit: Visit<N>,
) {
    let axis = |axis: usize| Axis {
        length: shape[axis] as usize,
        strides: operands.map(|operand| operand.view.strides[axis] as isize),
    };
    let mut axes = Axes::merged((0..shape.len() - usize::from(keeps_rows)).map(axis));
    if keeps_rows {
        (axes.0[axes.1], axes.1) = (axis(shape.len() - 1), axes.1 + 1);
    }
    // A tile has `inner` elements for each of its indices on the axis `split`.
    let (axes, mut split, mut inner) = (axes.all(), axes.1 - 1, 1);
    while split > 0 && inner * axes[split].length < LONG_ROW {
        (inner, split) = (inner * axes[split].length, split - 1);
    }
    let layouts = |count: usize, operand: usize| {
        let mut dense = count * inner;
        Axes::merged(axes[split..].iter().enumerate().map(move |(place, axis)| {
            let length = if place == 0 { count } else { axis.length };
            dense /= length;
            Axis { length, strides: [dense as isize, axis.strides[operand]] }
        }))
    };
    let most = axes[split].length.min(TILE / inner);
    let is_dense: [bool; N] = core::array::from_fn(|operand| {
        let mut own = axes[split..].iter().rev().filter(|axis| axis.length > 1);
        own.try_fold(1, |dense, axis| (axis.strides[operand] == dense).then(|| dense * axis.length as isize))
            .is_some()
    });
    let (mut gathered, mut position) = ([(usize::MAX, 0); N], 0);
    each_place(&axes[..split], operands.map(|operand| operand.view.offset as usize), &mut |row| {
        for first in (0..axes[split].length).step_by(most) {
            let (starts, count) = (advanced(row, &axes[split], first), most.min(axes[split].length - first));
            for (own, room) in (0..N).zip(scratch.chunks_mut(8 * TILE)) {
                if !is_dense[own] && (gathered[own].0 != starts[own] || gathered[own].1 < count) {
                    let (Operand { values, width, .. }, layout) = (operands[own], layouts(count, own));
                    by_width!(width, copy(room, values, layout.all(), [0, starts[own]]));
                    gathered[own] = (starts[own], count);
                }
            }
            let tile = |own: usize| {
                let Operand { values, width, .. } = operands[own];
                let from =
                    if is_dense[own] { &values[starts[own] * width..] } else { &scratch[own * 8 * TILE..] };
                &from[..count * inner * width]
            };
            visit(position, count * inner, core::array::from_fn(tile));
            position += count * inner;
        }
    });
}
