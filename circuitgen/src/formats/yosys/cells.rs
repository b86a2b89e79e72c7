//! What each node computes, with as few ANDs as we know how. A bit that is `x` or `z` counts as 0.

use circuit_form::{ONE, Wire, ZERO};

use super::nodes::{FLOATING, Kind, Node, Op, Shift, UNKNOWN};
use crate::{
    builder::{Builder, Word},
    covers::Covers,
    formats::netlist::Net,
    functions::{Optimise, addition, choices, integers},
};

const MAX_FACTOR_BITS: usize = 2048;

pub struct Gates {
    pub builder: Builder,
    pub covers: Covers,
    pub optimise: Optimise,
}

/// Gives the wire of each net.
pub type Rail<'r> = &'r dyn Fn(Net) -> Wire;

fn is_undefined(net: Net) -> bool {
    net == UNKNOWN || net == FLOATING
}

/// About how many gates the lowest `width` bits of a node take, or why it has none.
pub fn estimate(node: &Node, width: usize) -> Result<u64, String> {
    let (a, b, s) = (node.a.len(), node.b.len(), node.s.len());
    if node.kind == Kind::OneOf && (a != node.y.len() || b != a * s) {
        return Err("has ports whose widths do not fit each other".into());
    }
    let factors = |width| {
        let [a, b] = [0, 1].map(|side| node.extended(side, width));
        let ([a, b], _) = integers::significant([&a, &b]);
        let ones = |word: &[Net]| word.iter().filter(|&&bit| bit != ZERO).count();
        match a.len().max(b.len()) {
            ..=MAX_FACTOR_BITS => Ok([a.len(), b.len(), ones(a) * ones(b)]),
            _ => Err(format!("is wider than the limit of {MAX_FACTOR_BITS} bits")),
        }
    };
    let levels = |amount: &[Net], most: usize| {
        amount.iter().take(most.ilog2() as usize + 1).filter(|&&bit| bit > ONE).count()
    };
    Ok(match node.kind {
        Kind::Bitwise(Op::Copy | Op::Defined | Op::Guard) => 0,
        Kind::Bitwise(Op::Not | Op::And | Op::Xor) => width,
        Kind::Multiply => match factors(width)? {
            [a, b, terms] if a == b && width + 1 >= a + b => {
                (6 * terms).min((32.0 * (a as f64).powf(1.585)) as usize)
            }
            [a, b, terms] => 6 * terms.min(width * a.min(b) - a.min(b).pow(2) / 2),
        },
        Kind::Divide | Kind::Remainder => {
            let [a, b, _] = factors(a.max(b))?;
            let shorter = a.min(b);
            10 * (a * shorter - shorter.pow(2) / 2)
        }
        Kind::Power if integers::without_zeros(node.a) == [ZERO, ONE] => {
            3 * width * (1 + levels(node.b, width))
        }
        Kind::Power => {
            let [base, exponent, _] = factors(width.max(b))?;
            let is_narrow = node.b.iter().all(|&bit| bit <= ONE) && exponent < 8;
            6 * exponent * (if is_narrow { width.min(base << exponent) } else { width }).pow(2)
        }
        Kind::Shift(_) => 3 * (a + width * levels(node.b, 1 + a + width)),
        Kind::OneOf => b + a,
        Kind::Select | Kind::Lookup => a.max(b),
        Kind::Add | Kind::Subtract | Kind::Negate => {
            5 * (0..width).filter(|&bit| node.bit(0, bit) > ONE && node.bit(1, bit) > ONE).count()
        }
        _ => 3 * a.max(b),
    } as u64)
}

impl Gates {
    /// One bit of a bitwise node. Where one side of a choice is undefined, the other will do.
    #[inline]
    pub fn lane(&mut self, op: Op, nets: [Net; 4], wire: impl Fn(Net) -> Wire) -> Wire {
        let [a, b, c, d] = nets.map(wire);
        let builder = &mut self.builder;
        let (plain, inverted) = match op {
            Op::Copy | Op::Defined | Op::Guard => return a,
            Op::Not => (a, true),
            Op::And | Op::Nand => (builder.and(a, b), op == Op::Nand),
            Op::Or | Op::Nor => (builder.any(&[a, b]), op == Op::Nor),
            Op::Xor | Op::Xnor => (builder.xor(a, b), op == Op::Xnor),
            Op::AndNot => (builder.mux(a, ZERO, b), false),
            Op::OrNot => (builder.mux(b, ZERO, a), true),
            Op::Mux if is_undefined(nets[0]) => return b,
            Op::Mux if is_undefined(nets[1]) => return a,
            Op::Mux | Op::NotMux => (builder.mux(a, b, c), op == Op::NotMux),
            Op::AndOrInvert => {
                let terms = [builder.and(a, b), builder.and(c, d)];
                (builder.any(&terms), true)
            }
            Op::OrAndInvert => {
                let [left, right] = [builder.any(&[a, b]), builder.any(&[c, d])];
                (builder.and(left, right), true)
            }
        };
        if inverted { builder.inv(plain) } else { plain }
    }

    /// The lowest `width` bits of any node but a bitwise one or an addition. Those that are missing are 0.
    pub fn word(&mut self, node: &Node, width: usize, wire: Rail) -> Word {
        let (builder, optimise) = (&mut self.builder, self.optimise);
        let of = |nets: &[Net]| -> Word { nets.iter().map(|&net| wire(net)).collect() };
        let both = |width| [0, 1].map(|side| of(&node.extended(side, width)));
        let (signed, widest) = (node.signed == [true; 2], node.a.len().max(node.b.len()).max(1));
        match node.kind {
            Kind::Bitwise(_) | Kind::Add => unreachable!("the lowering builds those"),
            Kind::Subtract | Kind::Negate => {
                let [a, b] = both(width);
                let [a, b] = if node.kind == Kind::Negate { [vec![ZERO; width], a] } else { [a, b] };
                let own = width.min(integers::common_width([&a, &b]) + 1);
                integers::sign_extended(addition::subtract(builder, &a[..own], &b[..own], optimise), width)
            }
            Kind::Multiply => {
                let [a, b] = both(width);
                integers::wrapping_product(builder, [&a, &b], optimise)
            }
            Kind::Power => {
                let base = of(&node.extended(0, width.max(node.a.len())));
                let mut power = integers::power(builder, &base[..width], &of(node.b), optimise);
                if let (true, Some(&sign), Some(&odd)) = (node.signed[1], node.b.last(), node.b.first()) {
                    // A negative power is 0, unless the base is 1 or -1.
                    let (above, minus_one) = (builder.any(&base[1..]), builder.all(base.clone()));
                    let minus_one = builder.and(minus_one, node.signed[0].into());
                    let (one, flips) = (builder.mux(base[0], ZERO, above), builder.and(minus_one, wire(odd)));
                    let low = builder.any(&[one, minus_one]);
                    for (bit, own) in power.iter_mut().enumerate() {
                        *own = builder.mux(*own, if bit == 0 { low } else { flips }, wire(sign));
                    }
                }
                power
            }
            Kind::Divide | Kind::Remainder => {
                let [a, b] = both(widest.max(width));
                let [quotient, remainder] = integers::divide(builder, [&a, &b], signed, optimise);
                if node.kind == Kind::Divide { quotient } else { remainder }
            }
            Kind::Greater { turned, inverted } => {
                let mut pair = both(widest);
                let own = integers::common_width([&pair[0], &pair[1]]);
                pair.iter_mut().for_each(|word| word[own - 1] = builder.xor(word[own - 1], signed.into()));
                let [a, b] = [turned, !turned].map(|side| &pair[usize::from(side)][..own]);
                let greater = integers::greater(builder, a, b, optimise);
                vec![builder.xor(greater, inverted.into())]
            }
            Kind::Equal { inverted, .. } => {
                let [a, b] = both(widest);
                let own = integers::common_width([&a, &b]);
                let equal = integers::equal(builder, &a[..own], &b[..own]);
                vec![builder.xor(equal, inverted.into())]
            }
            Kind::Reduce(op) => {
                let bit = match op {
                    Op::And => builder.all(of(node.a)),
                    Op::Or | Op::Nor => builder.any(&of(node.a)),
                    _ => builder.parity(of(node.a)),
                };
                vec![builder.xor(bit, matches!(op, Op::Nor | Op::Xnor).into())]
            }
            Kind::Logic(op) => {
                let truths = [node.a, node.b].map(|nets| builder.any(&of(nets)));
                vec![if op == Op::And { builder.all(truths.into()) } else { builder.any(&truths) }]
            }
            Kind::Lookup => {
                let rows: Vec<_> = (0..1 << node.a.len()).map(|row| node.b.get(row) == Some(&ONE)).collect();
                vec![self.covers.wide(builder, &rows, &of(node.a))]
            }
            Kind::Shift(_) | Kind::OneOf | Kind::Select => {
                self.routed(node, width, &|net| (!is_undefined(net)).then(|| wire(net)), wire, ZERO)
            }
        }
    }

    /// For a node that only moves bits. Where `data` gives none, any will do. What a shift brings in is `empty`.
    pub fn routed(
        &mut self,
        node: &Node,
        width: usize,
        data: &dyn Fn(Net) -> Option<Wire>,
        control: Rail,
        empty: Wire,
    ) -> Word {
        let builder = &mut self.builder;
        let all = |nets: &[Net]| -> Vec<_> { nets.iter().map(|&net| data(net)).collect() };
        let (amount, selects): (Word, Word) =
            [node.b, node.s].map(|nets| nets.iter().map(|&net| control(net)).collect()).into();
        let shift = match node.kind {
            Kind::OneOf => return choices::one_of(builder, &all(node.a), &all(node.b), &selects),
            Kind::Shift(shift) => shift,
            _ => return choices::numbered(builder, &all(node.a), node.y.len(), &selects, empty),
        };
        let length = match shift {
            Shift::Left => width,
            Shift::Window => node.a.len(),
            _ => node.y.len().max(node.a.len()),
        };
        let mut word: Word =
            node.extended(0, length).into_iter().map(|net| data(net).unwrap_or(ZERO)).collect();
        let fill =
            word.last().copied().filter(|_| node.signed[0] && shift == Shift::Arithmetic).unwrap_or(empty);
        if shift == Shift::Left {
            word.reverse();
            return choices::shifted(builder, word, &amount, fill, width).into_iter().rev().collect();
        }
        if matches!(shift, Shift::Either | Shift::Window)
            && node.signed[1]
            && amount.last().is_some_and(|&sign| sign != ZERO)
        {
            // A shift to the left is one to the right, of the word with empty places below it.
            let room = width.next_power_of_two();
            let length = integers::common_width([&amount; 2]).max((room + length).ilog2() as usize + 1) + 1;
            let offset: Word = (0..length).map(|bit| Wire::from(bit == room.ilog2() as usize)).collect();
            let amount = addition::add(
                builder,
                &[&integers::sign_extended(amount, length), &offset],
                length,
                self.optimise,
            );
            return choices::shifted(builder, [vec![fill; room], word].concat(), &amount, fill, width);
        }
        choices::shifted(builder, word, &amount, fill, width)
    }
}
