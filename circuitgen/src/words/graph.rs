//! Gates on whole arrays. A wire has one lane for each element, and carries a bit or, in arithmetic sharing, a word.
//!
//! A [`Builder`] makes the Boolean gates, so all that builds a circuit on bits builds one on arrays too. `ZERO` and
//! `ONE` stand for that bit in every lane of every Boolean sharing.

use std::rc::Rc;

use circuit_form::{FIRST_INPUT, Gate, ONE, Wire};
use hashbrown::HashMap;
use word_form::{View, elements};

use crate::{
    builder::{Builder, Word},
    functions::integers::without_zeros,
};

/// How the parties hold a wire. The numbers are those of a schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sharing {
    Arithmetic = 0,
    Boolean = 1,
    Yao = 2,
}

/// A list's place in [`Graph::lists`].
pub type List = usize;

/// What defines a wire.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Xor(Wire, Wire),
    And(Wire, Wire),
    Inv(Wire),
    /// One bit of each element of an input. In arithmetic sharing it is the whole element, extended to the ring.
    Input {
        group: u32,
        bit: u32,
    },
    Constant(bool),
    Add(Wire, Wire),
    Subtract(Wire, Wire),
    Multiply(Wire, Wire),
    /// Multiplies each lane by a public number.
    Scale(Wire, List),
    /// The lanes of one wire after those of another.
    Join(Word),
    /// The lanes at these places.
    Pick(Wire, List),
    /// From Boolean to Yao sharing, or back.
    Convert(Wire),
    /// One bit of an arithmetic wire, in Yao sharing.
    Bit(Wire, u32),
    /// The arithmetic wire that has these bits in Boolean sharing.
    Number(Word),
    /// The ANDs of the first wire with each of the others. Its own value is the first of them.
    Vector(Word),
    /// A later one of a vector's ANDs.
    Member(Wire, u32),
}

impl Node {
    pub fn operands(&self) -> impl Iterator<Item = Wire> {
        use Node::*;
        let (few, many) = match *self {
            Input { .. } | Constant(_) => ([None; 2], &[][..]),
            Inv(a) | Scale(a, _) | Pick(a, _) | Convert(a) | Bit(a, _) | Member(a, _) => {
                ([Some(a), None], &[][..])
            }
            Xor(a, b) | And(a, b) | Add(a, b) | Subtract(a, b) | Multiply(a, b) => {
                ([Some(a), Some(b)], &[][..])
            }
            Join(ref all) | Number(ref all) | Vector(ref all) => ([None; 2], &all[..]),
        };
        few.into_iter().flatten().chain(many.iter().copied())
    }
}

/// Where a wire belongs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Layout {
    pub sharing: Sharing,
    pub lanes: u32,
}

pub struct Graph {
    builder: Builder,
    /// For each wire: its layout, and the step that first needed it.
    homes: Vec<(Layout, u32)>,
    /// The nodes that the builder has not made.
    others: HashMap<Wire, Node>,
    known: HashMap<(Node, Layout), Wire>,
    /// A list is made only when it is asked for, so a graph's size does not grow with its lanes.
    lists: Vec<Rc<dyn Fn() -> Vec<u64>>>,
    views: HashMap<(u32, Vec<(u32, i32)>), List>,
    /// The step to which new wires belong.
    pub step: u32,
    ring: usize,
}

impl Graph {
    pub fn new(ring: u32) -> Self {
        let constants = (Layout { sharing: Sharing::Boolean, lanes: 1 }, 0);
        Self {
            builder: Builder::new([0, 0]).0,
            homes: vec![constants; FIRST_INPUT as usize],
            others: HashMap::new(),
            known: HashMap::new(),
            lists: Vec::new(),
            views: HashMap::new(),
            step: 0,
            ring: ring as usize,
        }
    }

    pub fn wires(&self) -> usize {
        self.homes.len()
    }

    pub fn layout(&self, wire: Wire) -> Layout {
        self.homes[wire as usize].0
    }

    pub fn step_of(&self, wire: Wire) -> usize {
        self.homes[wire as usize].1 as usize
    }

    pub fn list(&self, list: List) -> Vec<u64> {
        self.lists[list]()
    }

    pub fn new_list(&mut self, make: impl Fn() -> Vec<u64> + 'static) -> List {
        self.lists.push(Rc::new(make));
        self.lists.len() - 1
    }

    /// Lets `build` make Boolean gates on wires of one layout.
    pub fn gates<T>(&mut self, layout: Layout, build: impl FnOnce(&mut Builder) -> T) -> T {
        let result = build(&mut self.builder);
        self.homes.resize(self.builder.wires(), (layout, self.step));
        result
    }

    /// The wire of a node that is no Boolean gate. Equal nodes share one.
    pub fn put(&mut self, node: Node, layout: Layout) -> Wire {
        let key = (node, layout);
        if let Some(&wire) = self.known.get(&key) {
            return wire;
        }
        let wire = self.gates(layout, |builder| builder.opaque(key.0.operands()));
        self.others.insert(wire, key.0.clone());
        self.known.insert(key, wire);
        wire
    }

    /// The wire itself, or a node in place of `ZERO` and `ONE`.
    pub fn solid(&mut self, wire: Wire, layout: Layout) -> Wire {
        if wire > ONE { wire } else { self.put(Node::Constant(wire == ONE), layout) }
    }

    pub fn pick(&mut self, word: &[Wire], list: List, lanes: u32) -> Word {
        let mut pick = |wire| self.put(Node::Pick(wire, list), Layout { lanes, ..self.layout(wire) });
        word.iter().map(|&wire| if wire > ONE { pick(wire) } else { wire }).collect()
    }

    /// The elements that a view of this shape has.
    pub fn view(&mut self, word: &[Wire], offset: u32, strides: &[i32], shape: &[u32]) -> Word {
        let mut axes = Vec::<(u32, i32)>::new();
        for (&length, &stride) in shape.iter().zip(strides).filter(|(length, _)| **length > 1) {
            match axes.last_mut() {
                Some(outer) if i64::from(outer.1) == i64::from(stride) * i64::from(length) => {
                    *outer = (outer.0 * length, stride);
                }
                _ => axes.push((length, stride)),
            }
        }
        let lanes = elements(shape) as u32;
        let is_whole = word.iter().all(|&wire| wire <= ONE || self.layout(wire).lanes == lanes);
        if is_whole && offset == 0 && matches!(axes[..], [] | [(_, 1)]) {
            return word.into();
        }
        let list = self.views.get(&(offset, axes.clone())).copied().unwrap_or_else(|| {
            let (shape, strides): (Vec<_>, _) = axes.iter().copied().unzip();
            let view = View { step: 0, offset, strides };
            self.new_list(move || view.places(&shape).map(|place| place as u64).collect())
        });
        self.views.insert((offset, axes), list);
        self.pick(word, list, lanes)
    }

    /// Words of one width, each with its number of lanes, one after the other.
    pub fn join(&mut self, parts: &[(Word, u32)], sharing: Sharing) -> Word {
        let lanes = parts.iter().map(|part| part.1).sum();
        let join = |bit: usize| {
            let first = parts[0].0[bit];
            if parts.len() == 1 || first <= ONE && parts.iter().all(|(word, _)| word[bit] == first) {
                return first;
            }
            let wires =
                parts.iter().map(|&(ref word, lanes)| self.solid(word[bit], Layout { sharing, lanes }));
            let node = Node::Join(wires.collect());
            self.put(node, Layout { sharing, lanes })
        };
        (0..parts[0].0.len()).map(join).collect()
    }

    /// The same numbers in another sharing. `width` is their type's.
    pub fn convert(&mut self, word: &[Wire], from: Layout, to: Sharing, width: u32) -> Word {
        let layout = |sharing| Layout { sharing, ..from };
        match (from.sharing, to) {
            _ if from.sharing == to => word.into(),
            (Sharing::Arithmetic, _) => {
                let yao = layout(Sharing::Yao);
                let bits: Word = (0..width).map(|bit| self.put(Node::Bit(word[0], bit), yao)).collect();
                self.convert(&bits, yao, to, width)
            }
            (_, Sharing::Arithmetic) => {
                let used = without_zeros(word).len().clamp(1, self.ring);
                let bits = self.convert(&word[..used], from, Sharing::Boolean, width);
                let bits = bits.iter().map(|&bit| self.solid(bit, layout(Sharing::Boolean))).collect();
                vec![self.put(Node::Number(bits), layout(to))]
            }
            _ => word.iter().map(|&wire| self.convert_bit(wire, layout(to))).collect(),
        }
    }

    fn convert_bit(&mut self, wire: Wire, to: Layout) -> Wire {
        match self.others.get(&wire) {
            _ if wire <= ONE => wire,
            Some(&Node::Convert(origin)) => origin,
            Some(input @ Node::Input { .. }) => self.put(input.clone(), to),
            _ => self.put(Node::Convert(wire), to),
        }
    }

    /// The nodes that these wires depend on, in order, each with its wire.
    pub fn needed_by(&self, outputs: impl Iterator<Item = Wire>) -> Vec<(Wire, Node)> {
        let node = |(wire, gate)| match (self.others.get(&wire), gate) {
            (Some(other), _) => (wire, other.clone()),
            (_, Gate::Xor(a, b)) => (wire, Node::Xor(a, b)),
            (_, Gate::And(a, b)) => (wire, Node::And(a, b)),
            (_, Gate::Inv(a)) => (wire, Node::Inv(a)),
            _ => unreachable!("a builder makes no other gate"),
        };
        let mut nodes: Vec<_> = (FIRST_INPUT..).zip(self.builder.each_gate()).map(node).collect();
        let mut live = vec![false; self.wires()];
        outputs.for_each(|wire| live[wire as usize] = true);
        for (wire, node) in nodes.iter().rev() {
            if live[*wire as usize] {
                node.operands().for_each(|operand| live[operand as usize] = true);
            }
        }
        nodes.retain(|&(wire, _)| live[wire as usize]);
        nodes
    }
}
