//! Gates on whole arrays. A wire has one lane for each element, and carries a bit or, in arithmetic sharing, a word.
//!
//! A [`Builder`] makes the Boolean gates, so all that builds a circuit on bits builds one on arrays too. `ZERO` and
//! `ONE` stand for that bit in every lane of every Boolean sharing.

use std::rc::Rc;

use circuit_form::{FIRST_INPUT, Gate, ONE, Wire};
use hashbrown::HashMap;
use word_form::{Type, View, elements};

use super::listing::{Axes, Holder};
use crate::{
    builder::{Builder, Word},
    functions::{Optimise, addition::add, integers::without_zeros},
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
    /// Sums of products. Like the next three, it is only for a listing.
    Product(Wire, Wire, Axes),
    /// An arithmetic wire that a party knows, with each row of this length sorted as this type.
    Sorted(Wire, u32, Type),
    /// An arithmetic wire where a Boolean one is set, and else 0.
    Gated(Wire, Wire),
    /// One bit of a party's share of an arithmetic wire, or of a wire that a party knows, in Boolean sharing.
    Share(Wire, Option<Holder>, u32),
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
            Inv(a) | Scale(a, _) | Pick(a, _) | Convert(a) | Bit(a, _) | Share(a, ..) | Member(a, _) => {
                ([Some(a), None], &[][..])
            }
            Xor(a, b) | And(a, b) | Add(a, b) | Subtract(a, b) | Multiply(a, b) => {
                ([Some(a), Some(b)], &[][..])
            }
            Sorted(a, ..) => ([Some(a), None], &[][..]),
            Product(a, b, _) | Gated(a, b) => ([Some(a), Some(b)], &[][..]),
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

/// What a wire was first made for.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Origin {
    pub step: u32,
    /// Whether it is part of a conversion of what the step reads.
    pub converts: bool,
}

/// What a conversion needs to know of the numbers, and of their reader.
#[derive(Clone, Copy)]
pub struct Conversion {
    pub to: Sharing,
    pub optimise: Optimise,
    /// Their type's.
    pub width: u32,
    pub holder: Holder,
}

pub struct Graph {
    builder: Builder,
    homes: Vec<(Layout, Origin)>,
    /// The nodes that the builder has not made.
    others: HashMap<Wire, Node>,
    known: HashMap<(Node, Layout), Wire>,
    /// A list is made only when it is asked for, so a graph's size does not grow with its lanes.
    lists: Vec<Rc<dyn Fn() -> Vec<u64>>>,
    views: HashMap<(u32, Vec<(u32, i32)>), List>,
    moves: HashMap<u32, List>,
    /// That of new wires.
    pub origin: Origin,
    /// A graph for a listing has none.
    ring: Option<u32>,
}

impl Graph {
    pub fn new(ring: Option<u32>) -> Self {
        let constants = (Layout { sharing: Sharing::Boolean, lanes: 1 }, Origin::default());
        Self {
            builder: Builder::new([0, 0]).0,
            homes: vec![constants; FIRST_INPUT as usize],
            others: HashMap::new(),
            known: HashMap::new(),
            lists: Vec::new(),
            views: HashMap::new(),
            moves: HashMap::new(),
            origin: Origin::default(),
            ring,
        }
    }

    pub fn wires(&self) -> usize {
        self.homes.len()
    }

    pub fn layout(&self, wire: Wire) -> Layout {
        self.homes[wire as usize].0
    }

    pub fn origin(&self, wire: Wire) -> Origin {
        self.homes[wire as usize].1
    }

    pub fn step_of(&self, wire: Wire) -> usize {
        self.origin(wire).step as usize
    }

    pub fn list(&self, list: List) -> Vec<u64> {
        self.lists[list]()
    }

    pub fn new_list(&mut self, make: impl Fn() -> Vec<u64> + 'static) -> List {
        self.lists.push(Rc::new(make));
        self.lists.len() - 1
    }

    /// The one list of a step that only moves elements. It is the same in each sharing that the step is brought into.
    pub fn list_of_move(&mut self, list: List) -> List {
        *self.moves.entry(self.origin.step).or_insert(list)
    }

    /// Lets `build` make Boolean gates on wires of one layout.
    pub fn gates<T>(&mut self, layout: Layout, build: impl FnOnce(&mut Builder) -> T) -> T {
        let result = build(&mut self.builder);
        self.homes.resize(self.builder.wires(), (layout, self.origin));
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
        if let Some((part, start)) = self.part_with(word, offset, &axes) {
            return self.view(&part, offset - start, strides, shape);
        }
        let list = self.views.get(&(offset, axes.clone())).copied().unwrap_or_else(|| {
            let (shape, strides): (Vec<_>, _) = axes.iter().copied().unzip();
            let view = View { step: 0, offset, strides };
            self.new_list(move || view.places(&shape).map(|place| place as u64).collect())
        });
        self.views.insert((offset, axes), list);
        self.pick(word, list, lanes)
    }

    /// If the word was joined, the one part that has all of a view's lanes, and its first lane. One party may hold it.
    fn part_with(&self, word: &[Wire], offset: u32, axes: &[(u32, i32)]) -> Option<(Word, u32)> {
        let spans = || axes.iter().map(|&(length, stride)| i64::from(length - 1) * i64::from(stride));
        let low = i64::from(offset) + spans().filter(|&span| span < 0).sum::<i64>();
        let high = i64::from(offset) + spans().filter(|&span| span > 0).sum::<i64>();
        let mut found = None;
        let mut part_of = |wire: Wire| {
            let Some(Node::Join(parts)) = self.others.get(&wire).filter(|_| self.ring.is_none()) else {
                return (wire <= ONE).then_some(wire);
            };
            let mut end = 0;
            let (part, lanes) =
                parts.iter().map(|&part| (part, self.layout(part).lanes)).find(|&(_, lanes)| {
                    end += lanes;
                    high < i64::from(end)
                })?;
            let place = (end - lanes, lanes);
            (low >= i64::from(place.0) && *found.get_or_insert(place) == place).then_some(part)
        };
        let part = word.iter().map(|&wire| part_of(wire)).collect::<Option<Word>>();
        part.zip(found.map(|(start, _)| start))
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

    /// The same numbers in another sharing.
    pub fn convert(&mut self, word: &[Wire], from: Layout, how: Conversion) -> Word {
        self.origin.converts = true;
        let (to, boolean) =
            (Layout { sharing: how.to, ..from }, Layout { sharing: Sharing::Boolean, ..from });
        let result = match (from.sharing, how.to) {
            _ if from.sharing == how.to => word.into(),
            (Sharing::Arithmetic, _) if self.ring.is_some() => {
                let yao = Layout { sharing: Sharing::Yao, ..from };
                let bits: Word = (0..how.width).map(|bit| self.put(Node::Bit(word[0], bit), yao)).collect();
                self.convert_bits(&bits, to)
            }
            (Sharing::Arithmetic, _) => {
                let mut share = |holder| {
                    let bit = |bit| self.put(Node::Share(word[0], holder, bit), boolean);
                    let bits: Word = (0..how.width).map(bit).collect();
                    self.convert_bits(&bits, to)
                };
                if how.holder == Holder::Both {
                    let [a, b] = [Some(Holder::Zero), Some(Holder::One)].map(share);
                    self.gates(to, |builder| add(builder, &[&a, &b], a.len(), how.optimise))
                } else {
                    share(None)
                }
            }
            (_, Sharing::Arithmetic) => {
                let used = without_zeros(word).len().clamp(1, self.ring.unwrap_or(64) as usize);
                let bits = self.convert_bits(&word[..used], boolean);
                let bits = bits.iter().map(|&bit| self.solid(bit, boolean)).collect();
                vec![self.put(Node::Number(bits), to)]
            }
            _ => self.convert_bits(word, to),
        };
        self.origin.converts = false;
        result
    }

    fn convert_bits(&mut self, word: &[Wire], to: Layout) -> Word {
        word.iter().map(|&wire| self.convert_bit(wire, to)).collect()
    }

    fn convert_bit(&mut self, wire: Wire, to: Layout) -> Wire {
        match self.others.get(&wire) {
            _ if wire <= ONE || self.layout(wire) == to => wire,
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
