//! The cells that have gates of their own, in little memory.

use circuit_form::{ONE, ZERO};
use serde_json::value::RawValue;

use crate::formats::netlist::Net;

/// The nets of the constants 0 and 1 are numbered as their wires are. These two are `x` and `z`.
pub const UNKNOWN: Net = 2;
pub const FLOATING: Net = 3;
pub const FIRST_NET: Net = 4;

/// What is done to each bit. The gates with the ports C and D have those in `S`.
#[derive(Clone, Copy, PartialEq)]
pub enum Op {
    Copy,
    Not,
    And,
    Nand,
    Or,
    Nor,
    Xor,
    Xnor,
    AndNot,
    OrNot,
    Mux,
    NotMux,
    AndOrInvert,
    OrAndInvert,
    /// A copy that has 0 for `x` and `z`.
    Defined,
    /// A copy that no output may need, unless `S` is 1 for all inputs.
    Guard,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shift {
    Left,
    Right,
    Arithmetic,
    /// To the right, or to the left by a negative amount.
    Either,
    /// The same, and what lies outside the word is `x`.
    Window,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Bitwise(Op),
    Add,
    Subtract,
    Negate,
    Multiply,
    Divide,
    Remainder,
    Power,
    Greater {
        turned: bool,
        inverted: bool,
    },
    /// A `literal` comparison takes `x` and `z` as values of their own.
    Equal {
        literal: bool,
        inverted: bool,
    },
    Reduce(Op),
    /// On the truth of each operand.
    Logic(Op),
    Shift(Shift),
    /// The word of `B` whose bit of `S` is 1, or else `A`.
    OneOf,
    /// Word number `S` of `A`, or `x` if there is none.
    Select,
    /// The table is in `B`.
    Lookup,
}

impl Kind {
    /// By Yosys's names. `$select`, `$defined` and `$guard` are our front end's.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "$_BUF_" | "$buf" | "$pos" => Self::Bitwise(Op::Copy),
            "$_NOT_" | "$not" => Self::Bitwise(Op::Not),
            "$_AND_" | "$and" => Self::Bitwise(Op::And),
            "$_OR_" | "$or" => Self::Bitwise(Op::Or),
            "$_XOR_" | "$xor" => Self::Bitwise(Op::Xor),
            "$_XNOR_" | "$xnor" => Self::Bitwise(Op::Xnor),
            "$_MUX_" | "$mux" | "$bwmux" => Self::Bitwise(Op::Mux),
            "$_NAND_" => Self::Bitwise(Op::Nand),
            "$_NOR_" => Self::Bitwise(Op::Nor),
            "$_ANDNOT_" => Self::Bitwise(Op::AndNot),
            "$_ORNOT_" => Self::Bitwise(Op::OrNot),
            "$_NMUX_" => Self::Bitwise(Op::NotMux),
            "$_AOI3_" | "$_AOI4_" => Self::Bitwise(Op::AndOrInvert),
            "$_OAI3_" | "$_OAI4_" => Self::Bitwise(Op::OrAndInvert),
            "$defined" => Self::Bitwise(Op::Defined),
            "$guard" => Self::Bitwise(Op::Guard),
            "$add" => Self::Add,
            "$sub" => Self::Subtract,
            "$neg" => Self::Negate,
            "$mul" => Self::Multiply,
            "$div" => Self::Divide,
            "$mod" => Self::Remainder,
            "$pow" => Self::Power,
            "$lt" | "$le" | "$gt" | "$ge" => {
                Self::Greater { turned: matches!(name, "$lt" | "$ge"), inverted: name.ends_with('e') }
            }
            "$eq" | "$ne" | "$eqx" | "$nex" => {
                Self::Equal { literal: name.ends_with('x'), inverted: name.starts_with("$n") }
            }
            "$reduce_and" => Self::Reduce(Op::And),
            "$reduce_or" | "$reduce_bool" => Self::Reduce(Op::Or),
            "$reduce_xor" => Self::Reduce(Op::Xor),
            "$reduce_xnor" => Self::Reduce(Op::Xnor),
            "$logic_not" => Self::Reduce(Op::Nor),
            "$logic_and" => Self::Logic(Op::And),
            "$logic_or" => Self::Logic(Op::Or),
            "$shl" | "$sshl" => Self::Shift(Shift::Left),
            "$shr" => Self::Shift(Shift::Right),
            "$sshr" => Self::Shift(Shift::Arithmetic),
            "$shift" => Self::Shift(Shift::Either),
            "$shiftx" => Self::Shift(Shift::Window),
            "$pmux" => Self::OneOf,
            "$bmux" | "$select" => Self::Select,
            "$lut" => Self::Lookup,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy)]
struct Packed<'a> {
    name: &'a RawValue,
    /// Where its ports A, B, S and Y start, and where Y ends.
    bounds: [u32; 5],
    kind: Kind,
    signed: [bool; 2],
}

#[derive(Clone, Copy)]
pub struct Node<'n, 'a> {
    /// Its cell's name within the JSON, from which the rest of that cell can be found again.
    pub name: &'a RawValue,
    pub kind: Kind,
    /// Of `a` and `b`.
    pub signed: [bool; 2],
    pub a: &'n [Net],
    pub b: &'n [Net],
    pub s: &'n [Net],
    pub y: &'n [Net],
}

impl Node<'_, '_> {
    /// A bit of `a`, on side 0, or of `b`, as if that had no end. Nets and wires have the same constants.
    #[inline]
    pub fn bit(&self, side: usize, bit: usize) -> Net {
        let nets = [self.a, self.b][side];
        nets.get(bit).or(nets.last().filter(|_| self.signed[side])).copied().unwrap_or(ZERO)
    }

    pub fn extended(&self, side: usize, width: usize) -> Vec<Net> {
        (0..width).map(|bit| self.bit(side, bit)).collect()
    }

    /// What one bit of a bitwise node reads.
    #[inline]
    pub fn lane(&self, bit: usize) -> [Net; 4] {
        let c = self.s.get(bit).or(self.s.first()).copied().unwrap_or(ZERO);
        let d = match self.kind {
            Kind::Bitwise(Op::AndOrInvert) => self.s.get(1).copied().unwrap_or(ONE),
            Kind::Bitwise(Op::OrAndInvert) => self.s.get(1).copied().unwrap_or(ZERO),
            _ => ZERO,
        };
        [self.bit(0, bit), self.bit(1, bit), c, d]
    }
}

#[derive(Default)]
pub struct Nodes<'a> {
    packed: Vec<Packed<'a>>,
    nets: Vec<Net>,
}

impl<'a> Nodes<'a> {
    pub fn len(&self) -> usize {
        self.packed.len()
    }

    /// The nets of all ports.
    pub fn nets(&self) -> &[Net] {
        &self.nets
    }

    #[inline]
    pub fn get(&self, number: usize) -> Node<'_, 'a> {
        let Packed { name, bounds, kind, signed } = self.packed[number];
        let [a, b, s, y] =
            [0, 1, 2, 3].map(|port| &self.nets[bounds[port] as usize..bounds[port + 1] as usize]);
        Node { name, kind, signed, a, b, s, y }
    }

    pub fn iter(&self) -> impl Iterator<Item = Node<'_, 'a>> {
        (0..self.len()).map(|number| self.get(number))
    }

    #[inline]
    pub fn reads(&self, number: usize) -> &[Net] {
        let bounds = self.packed[number].bounds;
        &self.nets[bounds[0] as usize..bounds[3] as usize]
    }

    pub fn reads_mut(&mut self, number: usize) -> &mut [Net] {
        let bounds = self.packed[number].bounds;
        &mut self.nets[bounds[0] as usize..bounds[3] as usize]
    }

    #[inline]
    pub fn push(&mut self, Node { name, kind, signed, a, b, s, y }: Node<'_, 'a>) {
        let mut bounds = [self.nets.len() as u32; 5];
        for (end, port) in bounds[1..].iter_mut().zip([a, b, s, y]) {
            self.nets.extend_from_slice(port);
            *end = self.nets.len() as u32;
        }
        self.packed.push(Packed { name, bounds, kind, signed });
    }

    pub fn replace(&mut self, number: usize, node: Node<'_, 'a>) {
        self.push(node);
        self.packed.swap_remove(number);
    }

    /// Adds a module's nodes, with its nets moved up by `offset`.
    pub fn append(&mut self, other: &Self, offset: Net) {
        let start = self.nets.len() as u32;
        self.nets.extend(other.nets.iter().map(|&net| moved(net, offset)));
        let each = |own: &Packed<'a>| Packed { bounds: own.bounds.map(|bound| bound + start), ..*own };
        self.packed.extend(other.packed.iter().map(each));
    }

    /// Makes a node of each bit of the chosen nodes, if those work bit by bit. One of their bits may depend on another.
    pub fn split(&mut self, chosen: impl Fn(Kind) -> bool) {
        for number in 0..self.len() {
            let whole @ Node { name, kind, .. } = self.get(number);
            let width = whole.y.len();
            let is_choice =
                kind == Kind::OneOf && whole.a.len() == width && whole.b.len() == width * whole.s.len();
            if width < 2 || !chosen(kind) || !(is_choice || matches!(kind, Kind::Bitwise(_))) {
                continue;
            }
            let ports = |bit: usize| {
                let ([a, b, s, _], y) = (whole.lane(bit).map(|net| vec![net]), vec![whole.y[bit]]);
                if is_choice {
                    [a, whole.b.iter().skip(bit).step_by(width).copied().collect(), whole.s.into(), y]
                } else {
                    [a, b, s, y]
                }
            };
            for (bit, [a, b, s, y]) in (0..width).map(ports).collect::<Vec<_>>().iter().enumerate() {
                let node = Node { name, kind, signed: [false; 2], a, b, s, y };
                if bit == 0 { self.replace(number, node) } else { self.push(node) }
            }
        }
    }
}

#[inline]
pub fn moved(net: Net, offset: Net) -> Net {
    if net < FIRST_NET { net } else { net + offset }
}
