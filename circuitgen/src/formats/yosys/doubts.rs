//! Follows `x` and `z` through the nodes as IEEE 1800 does, for the conditions and comparisons that can tell them apart.
//!
//! Each bit has a second wire that is 1 where it is either, and a third that is 1 where it is `z`. Nearly all of those
//! are the constant 0, and the rest cost gates only if a condition depends on them.

use circuit_form::{ONE, Wire, ZERO};
use hashbrown::HashMap;

use super::{
    cells::Gates,
    nodes::{FLOATING, Kind, Node, Op, Shift, UNKNOWN},
};
use crate::{
    builder::{Builder, Word},
    formats::netlist::Net,
};

#[derive(Clone, Copy)]
struct Bit {
    value: Wire,
    unknown: Wire,
    floating: Wire,
}

pub struct Doubts(HashMap<Net, [Wire; 2]>);

/// Whether a node can make `x` of operands that have none.
pub fn is_source(kind: Kind) -> bool {
    matches!(kind, Kind::Divide | Kind::Remainder | Kind::Power | Kind::Select | Kind::Shift(Shift::Window))
}

/// Whether a node tells `x` and `z` from 0 and 1, and puts out neither.
pub fn is_sink(kind: Kind) -> bool {
    matches!(kind, Kind::Bitwise(Op::Defined) | Kind::Equal { literal: true, .. })
}

fn any_unknown(builder: &mut Builder, bits: &[Bit]) -> Wire {
    let mut unknown: Word = bits.iter().map(|bit| bit.unknown).filter(|&wire| wire != ZERO).collect();
    unknown.sort_unstable();
    unknown.dedup();
    builder.any(&unknown)
}

/// Whether the AND of the bits is unknown, if `decisive` is 0, or their OR, if it is 1.
fn undecided(builder: &mut Builder, bits: &[Bit], decisive: Wire) -> Wire {
    let unknown = any_unknown(builder, bits);
    if unknown == ZERO {
        return ZERO;
    }
    let open = |bit: &Bit| {
        let differs = builder.xor(bit.value, decisive);
        builder.any(&[bit.unknown, differs])
    };
    let open = bits.iter().filter(|bit| bit.unknown != unknown).map(open).chain([unknown]).collect();
    builder.all(open)
}

/// Wires of which one is 1 unless the bits are the same of 0, 1, `x` and `z`.
fn differences(builder: &mut Builder, a: Bit, b: Bit) -> [Wire; 2] {
    let unknown = builder.xor(a.unknown, b.unknown);
    let [value, floating] = [builder.xor(a.value, b.value), builder.xor(a.floating, b.floating)];
    match () {
        () if a.floating == ONE || b.floating == ONE => [floating, ZERO],
        () if a.unknown == ZERO || b.unknown == ZERO => [unknown, value],
        () => [unknown, builder.mux(value, floating, a.unknown)],
    }
}

impl Doubts {
    pub fn new() -> Self {
        Self([(UNKNOWN, [ONE, ZERO]), (FLOATING, [ONE, ONE])].into())
    }

    fn of(&self, net: Net) -> [Wire; 2] {
        self.0.get(&net).copied().unwrap_or([ZERO; 2])
    }

    /// Call it once the node's wires are built. It corrects those of a sink.
    pub fn follow(&mut self, gates: &mut Gates, node: &Node, wires: &mut [Wire]) {
        if !is_source(node.kind)
            && ![node.a, node.b, node.s].into_iter().flatten().any(|net| self.0.contains_key(net))
        {
            return;
        }
        let bit = |net: Net| Bit {
            value: wires[net as usize],
            unknown: self.of(net)[0],
            floating: self.of(net)[1],
        };
        let of = |nets: &[Net]| -> Vec<_> { nets.iter().map(|&net| bit(net)).collect() };
        let (builder, width, widest) = (&mut gates.builder, node.y.len(), node.a.len().max(node.b.len()));
        let both = || [0, 1].map(|side| of(&node.extended(side, widest)));
        let only = |unknown| vec![[unknown, ZERO]];
        let found: Vec<[Wire; 2]> = match node.kind {
            Kind::Bitwise(Op::Defined) => {
                let known: Word = of(&node.extended(0, width))
                    .iter()
                    .map(|bit| builder.mux(bit.value, ZERO, bit.unknown))
                    .collect();
                return node.y.iter().zip(known).for_each(|(&net, wire)| wires[net as usize] = wire);
            }
            Kind::Equal { literal: true, inverted } => {
                let [a, b] = both();
                let differences: Word =
                    a.into_iter().zip(b).flat_map(|(a, b)| differences(builder, a, b)).collect();
                let equal = builder.any(&differences);
                let equal = builder.inv(equal);
                let equal = builder.xor(equal, inverted.into());
                return node.y.iter().take(1).for_each(|&net| wires[net as usize] = equal);
            }
            Kind::Bitwise(op) => {
                (0..width).map(|place| lane(builder, op, node.lane(place).map(bit))).collect()
            }
            Kind::Reduce(Op::And) => only(undecided(builder, &of(node.a), ZERO)),
            Kind::Reduce(Op::Or | Op::Nor) => only(undecided(builder, &of(node.a), ONE)),
            Kind::Logic(op) => {
                let truths = [node.a, node.b].map(|nets| {
                    let value = builder.any(&nets.iter().map(|&net| wires[net as usize]).collect::<Word>());
                    Bit { value, unknown: undecided(builder, &of(nets), ONE), floating: ZERO }
                });
                only(undecided(builder, &truths, (op == Op::Or).into()))
            }
            Kind::Equal { .. } => {
                let [a, b] = both();
                let differs = |(&a, &b): (&Bit, &Bit)| Bit {
                    value: builder.xor(a.value, b.value),
                    unknown: any_unknown(builder, &[a, b]),
                    floating: ZERO,
                };
                let differences: Vec<_> = a.iter().zip(&b).map(differs).collect();
                only(undecided(builder, &differences, ONE))
            }
            Kind::Greater { .. } | Kind::Reduce(_) | Kind::Lookup => {
                only(any_unknown(builder, &both().concat()))
            }
            Kind::Shift(_) | Kind::OneOf | Kind::Select => {
                let lost = any_unknown(
                    builder,
                    &of(if matches!(node.kind, Kind::Shift(_)) { node.b } else { node.s }),
                );
                let [unknown, floating] = [0, 1].map(|rail| {
                    let empty = Wire::from(rail == 0 && is_source(node.kind));
                    gates.routed(
                        node,
                        width,
                        &|net| Some(self.of(net)[rail]),
                        &|net| wires[net as usize],
                        empty,
                    )
                });
                let builder = &mut gates.builder;
                unknown
                    .into_iter()
                    .zip(floating)
                    .map(|(x, z)| [builder.any(&[x, lost]), builder.mux(z, ZERO, lost)])
                    .collect()
            }
            _ => {
                let [a, b] = [node.a, node.b]
                    .map(|nets| nets.iter().map(|&net| wires[net as usize]).collect::<Word>());
                // A division by 0, or a negative power of 0.
                let (zeros, provided) = match node.kind {
                    Kind::Divide | Kind::Remainder => (&b[..], ONE),
                    Kind::Power if node.signed[1] => (&a[..], b.last().copied().unwrap_or(ZERO)),
                    _ => (&[][..], ZERO),
                };
                let (nonzero, operands) = (builder.any(zeros), any_unknown(builder, &both().concat()));
                let undefined = builder.mux(provided, ZERO, nonzero);
                vec![[builder.any(&[operands, undefined]), ZERO]; width]
            }
        };
        self.0.extend(node.y.iter().copied().zip(found).filter(|(_, [unknown, _])| *unknown != ZERO));
    }
}

fn lane(builder: &mut Builder, op: Op, bits @ [a, b, select, _]: [Bit; 4]) -> [Wire; 2] {
    match op {
        Op::Copy | Op::Guard => [a.unknown, a.floating],
        Op::And | Op::Nand => [undecided(builder, &[a, b], ZERO), ZERO],
        Op::Or | Op::Nor => [undecided(builder, &[a, b], ONE), ZERO],
        Op::Mux => {
            let (unknown, floating) = (
                builder.mux(a.unknown, b.unknown, select.value),
                builder.mux(a.floating, b.floating, select.value),
            );
            if select.unknown == ZERO {
                return [unknown, floating];
            }
            // An unknown choice is known where both sides agree.
            let differs = builder.xor(a.value, b.value);
            let differs = builder.any(&[differs, a.unknown, b.unknown]);
            [builder.mux(unknown, differs, select.unknown), builder.mux(floating, ZERO, select.unknown)]
        }
        _ => [any_unknown(builder, &bits), ZERO],
    }
}
