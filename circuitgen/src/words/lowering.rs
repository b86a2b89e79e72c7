//! Turns a program and a plan into a [`Graph`]. Circuits and schedules both come from it.
//!
//! An array in arithmetic sharing is one wire, of which only the bits of the array's type are right. In the other
//! sharings it has a wire for each bit.

use std::{
    iter::zip,
    mem::{replace, take},
    rc::Rc,
};

use anyhow::{Result, ensure};
use circuit_form::{ONE, Wire, ZERO};
use hashbrown::{HashMap, HashSet};
use word_form::{Binary, Op, Program, Step, Type, View, elements};

use super::{
    elements::{binary, select},
    factors::Factors,
    graph::{Conversion, Graph, Layout, Node, Sharing},
    listing::Holder,
    plan::{self, Plan},
    rows::Rows,
};
use crate::builder::Word;

/// The most gates on whole arrays.
const MAX_WIRES: usize = 10_000_000;
/// The most lanes of a wire. Only the products of a [`Op::Dot`] and the terms of a sum can be more than an array.
const MAX_LANES: u64 = 1 << 28;

pub struct Lowered {
    pub graph: Graph,
    /// What the outputs need.
    pub nodes: Vec<(Wire, Node)>,
    /// The wires of each output. None is in Yao sharing. An arithmetic one has its value in the top bits of any ring.
    pub outputs: Vec<Word>,
    /// The wires of each step in its own sharing. A given step has none.
    pub results: Vec<Word>,
}

struct Lowering<'a> {
    steps: &'a [Step],
    plan: &'a Plan,
    graph: Graph,
    is_given: Vec<bool>,
    read_whole: HashSet<(u32, Sharing)>,
    given: HashMap<(usize, Sharing), Word>,
    results: Vec<Word>,
}

pub fn lower(program: &Program, plan: &Plan) -> Result<Lowered> {
    let (steps, is_given) = (program.steps(), plan::given(program));
    let lanes = steps.iter().map(|step| elements(&step.shape)).fold(0, u64::max);
    ensure!(lanes <= MAX_LANES, "one step would have over {lanes} gates, and the limit is {MAX_LANES}");
    let mut own = Lowering {
        steps,
        plan,
        graph: Graph::new(plan.ring),
        is_given,
        read_whole: plan::read_whole(steps, |number| plan.choices[number].0),
        given: HashMap::new(),
        results: Vec::new(),
    };
    for (number, &(sharing, _)) in plan.choices.iter().enumerate() {
        own.graph.origin.step = number as u32;
        let result = if own.is_given[number] { Word::new() } else { own.compute(number, sharing) };
        own.results.push(result);
        let wires = own.graph.wires();
        ensure!(
            wires <= MAX_WIRES,
            "it would have over {wires} array-wide gates, and the limit is {MAX_WIRES}"
        );
    }
    let outputs: Vec<_> = program.outputs().iter().map(|&step| own.output(step as usize)).collect();
    let nodes = own.graph.needed_by(outputs.iter().flatten().copied());
    Ok(Lowered { graph: own.graph, nodes, outputs, results: own.results })
}

/// The elements of a constant, extended to 64 bits.
fn values(dtype: Type, bytes: &[u8]) -> Rc<[u64]> {
    let value = |element: &[u8]| {
        let is_negative = dtype.is_signed() && element[element.len() - 1] >= 128;
        element
            .iter()
            .rev()
            .fold(u64::from(is_negative).wrapping_neg(), |high, &byte| high << 8 | u64::from(byte))
    };
    bytes.chunks(dtype.bytes()).map(value).collect()
}

impl Lowering<'_> {
    /// Of a step's result, for the step that is being lowered.
    fn conversion(&self, number: usize, to: Sharing) -> Conversion {
        let (width, holder) = (self.steps[number].dtype.bits(), self.plan.holders[number]);
        Conversion { to, optimise: self.plan.choices[self.graph.origin.step as usize].1, width, holder }
    }

    /// All of a step's result.
    fn whole(&mut self, number: usize, sharing: Sharing) -> Word {
        let step = &self.steps[number];
        if !self.is_given[number] {
            let home = Layout { sharing: self.plan.choices[number].0, lanes: step.len() as u32 };
            let how = self.conversion(number, sharing);
            return self.graph.convert(&self.results[number], home, how);
        }
        // A chain of moves can be as long as the program, so it is not followed by recursion.
        let mut open = vec![number];
        while let Some(&next) = open.last() {
            let (sources, before) = (self.steps[next].views().map(|view| view.step as usize), open.len());
            open.extend(sources.filter(|&source| !self.given.contains_key(&(source, sharing))));
            if open.len() == before && !self.given.contains_key(&(next, sharing)) {
                let reader = replace(&mut self.graph.origin.step, next as u32);
                let word = self.compute(next, sharing);
                self.graph.origin.step = reader;
                self.given.insert((next, sharing), word);
            }
            open.pop_if(|last| *last == next);
        }
        self.given[&(number, sharing)].clone()
    }

    /// Converts the view, or the array behind it.
    fn read(&mut self, view: &View, shape: &[u32], sharing: Sharing) -> Word {
        let (number, lanes) = (view.step as usize, elements(shape) as u32);
        let picks_first = !self.is_given[number] && !self.read_whole.contains(&(view.step, sharing));
        let first = if picks_first { self.plan.choices[number].0 } else { sharing };
        let word = self.whole(number, first);
        let word = self.graph.view(&word, view.offset, &view.strides, shape);
        self.graph.convert(&word, Layout { sharing: first, lanes }, self.conversion(number, sharing))
    }

    fn output(&mut self, number: usize) -> Word {
        let step = &self.steps[number];
        let lanes = step.len() as u32;
        self.graph.origin.step = number as u32;
        if self.is_given[number] || self.plan.choices[number].0 != Sharing::Arithmetic {
            let (word, layout) =
                (self.whole(number, Sharing::Boolean), Layout { sharing: Sharing::Boolean, lanes });
            return word.into_iter().map(|wire| self.graph.solid(wire, layout)).collect();
        }
        // The ring's bits above the type's would tell of the inputs.
        let (wire, factor) =
            (self.results[number][0], 1 << self.plan.ring.map_or(0, |ring| ring - step.dtype.bits()));
        if factor == 1 { vec![wire] } else { self.scale(wire, move || vec![factor; lanes as usize]) }
    }

    /// What lists a view's elements, if they are constants.
    fn public(&self, view: &View, shape: &[u32]) -> Option<impl Fn() -> Vec<u64> + use<>> {
        let Step { dtype, op: Op::Constant(bytes), .. } = &self.steps[view.step as usize] else {
            return None;
        };
        let (values, view, shape) = (values(*dtype, bytes), view.clone(), shape.to_vec());
        Some(move || view.places(&shape).map(|place| values[place]).collect())
    }

    fn scale(&mut self, wire: Wire, factors: impl Fn() -> Vec<u64> + 'static) -> Word {
        let node = Node::Scale(wire, self.graph.new_list(factors));
        vec![self.graph.put(node, self.graph.layout(wire))]
    }

    fn constant(&mut self, values: Rc<[u64]>, width: u32, layout: Layout) -> Word {
        if layout.sharing == Sharing::Arithmetic {
            let ones = self.graph.solid(ONE, layout);
            return self.scale(ones, move || values.to_vec());
        }
        let mut word = Word::new();
        for bit in 0..width {
            let (values, one_of) = (values.clone(), move |value: &u64, back: u32| value >> (bit - back) & 1);
            word.push(if values.iter().all(|value| one_of(value, 0) == one_of(&values[0], 0)) {
                one_of(&values[0], 0) as Wire
            } else if bit > 0 && values.iter().all(|value| one_of(value, 0) == one_of(value, 1)) {
                word[bit as usize - 1]
            } else {
                let both = self.graph.join(&[(vec![ZERO], 1), (vec![ONE], 1)], layout.sharing);
                let list = self.graph.new_list(move || values.iter().map(|value| one_of(value, 0)).collect());
                self.graph.pick(&both, list, layout.lanes)[0]
            });
        }
        word
    }

    fn binary(&mut self, number: usize, op: Binary, views: [&View; 2], layout: Layout) -> Word {
        let (shape, steps) = (&self.steps[number].shape, self.steps);
        let dtype = steps[views[0].step as usize].dtype;
        let scales =
            layout.sharing == Sharing::Arithmetic && matches!(op, Binary::Multiply | Binary::ShiftLeft);
        for [secret, public] in [views, [views[1], views[0]]].into_iter().filter(|_| scales) {
            if let Some(values) = self.public(public, shape) {
                let factor = move |value: u64| match op {
                    Binary::ShiftLeft => u64::from(value < 64) << (value % 64),
                    _ => value,
                };
                let wire = self.read(secret, shape, layout.sharing)[0];
                return self.scale(wire, move || values().into_iter().map(factor).collect());
            }
        }
        let [a, b] = views.map(|view| self.read(view, shape, layout.sharing));
        if layout.sharing != Sharing::Arithmetic {
            let optimise = self.plan.choices[number].1;
            return self
                .graph
                .gates(layout, |builder| binary(builder, op, [&a, &b], dtype.is_signed(), optimise));
        }
        let node = match op {
            Binary::Add => Node::Add,
            Binary::Subtract => Node::Subtract,
            _ => Node::Multiply,
        };
        vec![self.graph.put(node(a[0], b[0]), layout)]
    }

    /// The Boolean wire of a view that has only bools, cast to numbers.
    fn bit_behind(&mut self, view: &View, shape: &[u32]) -> Option<Wire> {
        let steps = self.steps;
        let Step { op: Op::Cast(source), shape: own, .. } = &steps[view.step as usize] else { return None };
        (steps[source.step as usize].dtype == Type::Bool).then(|| {
            let bits = self.read(source, own, Sharing::Boolean);
            self.graph.view(&bits, view.offset, &view.strides, shape)[0]
        })
    }

    fn gated(&mut self, bit: Wire, wire: Wire) -> Wire {
        let layout = self.graph.layout(wire);
        let bit = self.graph.solid(bit, Layout { sharing: Sharing::Boolean, ..layout });
        self.graph.put(Node::Gated(bit, wire), layout)
    }

    /// A listing's product of two arrays in arithmetic sharing, with the sum of a [`Op::Dot`].
    fn product(&mut self, number: usize, views: [&View; 2]) -> Word {
        let step = &self.steps[number];
        let (sharing, shape, sums) = (Sharing::Arithmetic, &step.shape[..], matches!(step.op, Op::Dot(..)));
        let lanes = step.len() as u32;
        // A product with a factor that is known is best done on words, whatever the other factor is.
        let holders = views.map(|view| self.plan.holders[view.step as usize]);
        let is_local = holders.contains(&Holder::Public) || self.plan.holders[number] != Holder::Both;
        for [mask, other] in [views, [views[1], views[0]]].into_iter().filter(|_| !is_local) {
            if let Some(bit) = self.bit_behind(mask, shape) {
                let wire = self.read(other, shape, sharing)[0];
                let terms = [self.gated(bit, wire)];
                return self.rows(number, sharing, lanes).sum(&terms, elements(shape) as u32 / lanes);
            }
        }
        let Factors { axes, views, strides } = Factors::of(views, shape, sums);
        let [a, b] = views.map(|(view, shape)| self.read(&view, &shape, sharing)[0]);
        let product = self.graph.put(Node::Product(a, b, axes), Layout { sharing, lanes });
        self.graph.view(&[product], 0, &strides, &shape[..strides.len()])
    }

    fn compute(&mut self, number: usize, sharing: Sharing) -> Word {
        let step = &self.steps[number];
        let (shape, width, is_arithmetic) =
            (&step.shape[..], step.dtype.bits(), sharing == Sharing::Arithmetic);
        let layout = Layout { sharing, lanes: elements(shape) as u32 };
        let along = |axis: u8, length: u32| {
            let mut shape = shape.to_vec();
            shape[usize::from(axis)] = length;
            shape
        };
        let is_listed = is_arithmetic && self.plan.ring.is_none();
        let terms = match &step.op {
            Op::Binary(Binary::Multiply, a, b) | Op::Dot(a, b) if is_listed => {
                return self.product(number, [a, b]);
            }
            Op::Sort(view) if is_listed => {
                let wire = self.read(view, shape, sharing)[0];
                return vec![self.graph.put(Node::Sorted(wire, shape[shape.len() - 1], step.dtype), layout)];
            }
            Op::Select(mask, a, b) if is_listed => {
                let [a, b] = [a, b].map(|view| self.read(view, shape, sharing)[0]);
                let (mask, difference) = (
                    self.read(mask, shape, Sharing::Boolean)[0],
                    self.graph.put(Node::Subtract(a, b), layout),
                );
                let change = self.gated(mask, difference);
                return vec![self.graph.put(Node::Add(b, change), layout)];
            }
            Op::Input => {
                let input = |bit| self.graph.put(Node::Input { group: number as u32, bit }, layout);
                return (0..if is_arithmetic { 1 } else { width }).map(input).collect();
            }
            Op::Constant(bytes) => return self.constant(values(step.dtype, bytes), width, layout),
            Op::Cast(view) => {
                let mut word = self.read(view, shape, sharing);
                let is_signed = self.steps[view.step as usize].dtype.is_signed();
                if step.dtype == Type::Bool && !is_arithmetic {
                    word = vec![self.graph.gates(layout, |builder| builder.any(&word))];
                } else if !is_arithmetic {
                    word.resize(width as usize, if is_signed { word[word.len() - 1] } else { ZERO });
                }
                return word;
            }
            Op::Binary(op, a, b) => return self.binary(number, *op, [a, b], layout),
            Op::Select(mask, a, b) => {
                let public = self.public(a, shape).zip(self.public(b, shape));
                let [mask, a, b] = [mask, a, b].map(|view| self.read(view, shape, sharing));
                if !is_arithmetic {
                    return self.graph.gates(layout, |builder| select(builder, mask[0], &a, &b));
                }
                let change = if let Some((a, b)) = public {
                    self.scale(mask[0], move || zip(a(), b()).map(|(a, b)| a.wrapping_sub(b)).collect())[0]
                } else {
                    let difference = self.graph.put(Node::Subtract(a[0], b[0]), layout);
                    self.graph.put(Node::Multiply(mask[0], difference), layout)
                };
                return vec![self.graph.put(Node::Add(b[0], change), layout)];
            }
            Op::Take(axis, view, indices) => {
                let (word, axis) = (self.whole(view.step as usize, sharing), usize::from(*axis));
                let (mut flat, shape, indices) = (view.clone(), shape.to_vec(), indices.clone());
                let stride = i64::from(take(&mut flat.strides[axis]));
                let list = self.graph.new_list(move || {
                    let inner = elements(&shape[axis + 1..]) as usize;
                    let index = |at: usize| i64::from(indices[at / inner % indices.len()]);
                    let places = flat.places(&shape).enumerate();
                    places.map(|(at, place)| (place as i64 + index(at) * stride) as u64).collect()
                });
                let list = self.graph.list_of_move(list);
                return self.graph.pick(&word, list, layout.lanes);
            }
            Op::Join(axis, parts) => {
                let rows = elements(&shape[..usize::from(*axis)]) as u32;
                let inner = elements(&shape[usize::from(*axis) + 1..]) as u32;
                let part = |(length, view): &(u32, View)| {
                    (self.read(view, &along(*axis, *length), sharing), length * inner)
                };
                let parts = parts.iter().map(part).collect();
                return self.rows(number, sharing, rows).side_by_side(parts);
            }
            Op::Dot(a, b) => self.binary(number, Binary::Multiply, [a, b], layout),
            Op::Sum(view) | Op::Scan(view) | Op::Sort(view) => self.read(view, shape, sharing),
        };
        let length = shape[shape.len() - 1];
        let mut rows = self.rows(number, sharing, layout.lanes / length);
        match step.op {
            Op::Scan(_) => rows.scan(&terms, length),
            Op::Sort(_) => rows.sort(terms, length, step.dtype.is_signed()),
            _ => rows.sum(&terms, length),
        }
    }

    fn rows(&mut self, number: usize, sharing: Sharing, rows: u32) -> Rows<'_> {
        Rows { graph: &mut self.graph, sharing, optimise: self.plan.choices[number].1, rows }
    }
}
