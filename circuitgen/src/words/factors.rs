//! The factors of a product, each with no element twice that only a broadcast repeats.

use word_form::{View, elements};

use super::listing::Axes;

pub struct Factors {
    pub axes: Axes,
    /// The view of each factor that is laid out as the axes say, with its shape.
    pub views: [(View, Vec<u32>); 2],
    /// The strides that bring the product's lanes back into the step's order.
    pub strides: Vec<i32>,
}

impl Factors {
    /// If it `sums`, the last axis of the shape goes away.
    pub fn of(views: [&View; 2], shape: &[u32], sums: bool) -> Self {
        let kept = shape.len() - usize::from(sums);
        // The axes along which both factors change or neither does, and those along which only one does.
        let mut classes: [Vec<usize>; 3] = Default::default();
        for axis in 0..kept {
            let changes = views.map(|view| view.strides[axis] != 0);
            classes[if changes[0] == changes[1] { 0 } else { 1 + usize::from(changes[1]) }].push(axis);
        }
        let lengths = |axes: &[usize]| axes.iter().map(|&axis| shape[axis]).collect::<Vec<_>>();
        let [groups, left, right] = classes.each_ref().map(|axes| elements(&lengths(axes)) as u32);
        let views = [0, 1].map(|side| {
            let axes = [&classes[0][..], &classes[1 + side], &Vec::from_iter(kept..shape.len())].concat();
            let strides = axes.iter().map(|&axis| views[side].strides[axis]).collect();
            (View { strides, ..*views[side] }, lengths(&axes))
        });
        let (mut strides, mut stride) = (vec![0; kept], 1);
        for &axis in classes.concat().iter().rev() {
            strides[axis] = stride;
            stride *= shape[axis] as i32;
        }
        let terms = elements(&shape[kept..]) as u32;
        Self { axes: Axes { groups, rows: [left, right], terms }, views, strides }
    }
}
