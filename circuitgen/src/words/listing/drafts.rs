//! Instructions whose results have no registers yet. Each result is written once.

use std::ops::Range;

use circuit_form::Party;
use hashbrown::HashMap;

use super::form::{Axes, Holder, Kind, Op};
use crate::words::graph::Origin;

/// The number of a result.
pub type Value = u32;

pub struct Draft {
    pub op: Op,
    pub kind: Kind,
    pub holder: Holder,
    pub lanes: u32,
    pub reads: Vec<Value>,
    pub writes: Range<Value>,
    pub origin: Origin,
    /// If both parties hold it, but each lane is one party's alone: bits whose shares are 1 in a party's own lanes.
    turf: Option<Value>,
}

#[derive(Default)]
pub struct Drafts {
    pub all: Vec<Draft>,
    /// The draft of each value.
    makers: Vec<u32>,
    known: HashMap<(Op, Holder, u32, Vec<Value>), Value>,
    /// That of new drafts.
    pub origin: Origin,
}

impl Drafts {
    pub fn values(&self) -> usize {
        self.makers.len()
    }

    /// The place of a value's draft in `all`.
    pub fn maker(&self, value: Value) -> usize {
        self.makers[value as usize] as usize
    }

    pub fn of(&self, value: Value) -> &Draft {
        &self.all[self.maker(value)]
    }

    pub fn holder(&self, value: Value) -> Holder {
        self.of(value).holder
    }

    pub fn lanes(&self, value: Value) -> u32 {
        self.of(value).lanes
    }

    /// Whether no lane of it is secret from both parties.
    pub fn is_known(&self, value: Value) -> bool {
        self.holder(value) != Holder::Both || self.of(value).turf.is_some()
    }

    /// The turf of all of these that are not public, if they have one in common.
    fn common_turf(&self, values: &[Value]) -> Option<Value> {
        let mut turfs = values
            .iter()
            .map(|&value| self.of(value))
            .filter(|own| own.holder != Holder::Public)
            .map(|own| own.turf);
        turfs.next()?.filter(|&first| turfs.all(|turf| turf == Some(first)))
    }

    /// Adds a draft with `count` results.
    pub fn several(
        &mut self,
        op: Op,
        what: (Kind, Holder, u32),
        reads: Vec<Value>,
        count: u32,
    ) -> Range<Value> {
        let (kind, holder, lanes) = what;
        let turf = match op {
            _ if holder != Holder::Both || kind == Kind::Labels => None,
            Op::Add | Op::Subtract | Op::Xor | Op::And | Op::Number | Op::Split => self.common_turf(&reads),
            Op::Multiply(axes) if axes == Axes::flat(lanes) => self.common_turf(&reads),
            Op::Join(_) | Op::Pick(_) => {
                let turfs = reads.iter().map(|&value| self.turf(value)).collect::<Option<_>>();
                turfs.map(|turfs| self.once(op.clone(), (Kind::Bits, holder, lanes), turfs))
            }
            _ => None,
        };
        self.push(op, what, reads, count, turf)
    }

    fn push(
        &mut self,
        op: Op,
        what: (Kind, Holder, u32),
        reads: Vec<Value>,
        count: u32,
        turf: Option<Value>,
    ) -> Range<Value> {
        let ((kind, holder, lanes), first, origin) = (what, self.makers.len() as Value, self.origin);
        self.makers.resize((first + count) as usize, self.all.len() as u32);
        self.all.push(Draft { op, kind, holder, lanes, reads, writes: first..first + count, origin, turf });
        first..first + count
    }

    /// Equal drafts share one result.
    fn once(&mut self, op: Op, what: (Kind, Holder, u32), reads: Vec<Value>) -> Value {
        let key = (op, what.1, what.2, reads);
        if !self.known.contains_key(&key) {
            let value = self.push(key.0.clone(), what, key.3.clone(), 1, None).start;
            self.known.insert(key.clone(), value);
        }
        self.known[&key]
    }

    fn turf(&mut self, value: Value) -> Option<Value> {
        let Draft { holder, lanes, turf, .. } = *self.of(value);
        turf.or_else(|| {
            holder.alone().map(|_| self.once(Op::Fill(true), (Kind::Bits, holder, lanes), vec![]))
        })
    }

    pub fn put(&mut self, op: Op, what: (Kind, Holder, u32), reads: Vec<Value>) -> Value {
        self.several(op, what, reads, 1).start
    }

    /// A public value as this party's share. Any other value is one already.
    pub fn as_share(&mut self, value: Value, party: Party) -> Value {
        match *self.of(value) {
            Draft { holder: Holder::Public, kind, lanes, .. } => {
                self.once(Op::Join(vec![lanes]), (kind, Holder::of(party), lanes), vec![value])
            }
            _ => value,
        }
    }

    /// A public value as the share of each lane's party.
    fn on_turf(&mut self, value: Value, turf: Value) -> Value {
        let Draft { kind, lanes, .. } = *self.of(value);
        let what = (kind, Holder::Both, lanes);
        let (op, own) = match kind {
            Kind::Words => (Op::Multiply(Axes::flat(lanes)), self.once(Op::Number, what, vec![turf])),
            _ => (Op::And, turf),
        };
        self.push(op, what, vec![value, own], 1, Some(turf)).start
    }

    /// An operation that each party can do on its shares. A public operand counts in the shares of only one.
    pub fn linear(&mut self, op: Op, kind: Kind, lanes: u32, mut reads: Vec<Value>) -> Value {
        let holder = reads.iter().map(|&value| self.holder(value)).fold(Holder::Public, Holder::with);
        let turf = self.common_turf(&reads).filter(|_| !matches!(op, Op::Join(_)));
        for read in reads.iter_mut().filter(|_| holder != Holder::Public) {
            *read = match turf {
                Some(turf) if self.holder(*read) == Holder::Public => self.on_turf(*read, turf),
                _ => self.as_share(*read, holder.alone().unwrap_or(Party::Zero)),
            };
        }
        self.put(op, (kind, holder, lanes), reads)
    }

    /// The same, where the result is like the first operand.
    pub fn pairwise(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.linear(op, self.of(a).kind, self.lanes(a), vec![a, b])
    }

    /// Each party's product of its own two shares, unless each has only one of them.
    pub fn own_product(&mut self, op: Op, lanes: u32, [a, b]: [Value; 2]) -> Option<Value> {
        let holder = match [a, b].map(|factor| self.holder(factor)) {
            [Holder::Public, other] | [other, Holder::Public] => other,
            [Holder::Both, other] | [other, Holder::Both] => other,
            [first, second] if first == second => first,
            _ => return None,
        };
        Some(self.put(op, (self.of(a).kind, holder, lanes), vec![a, b]))
    }

    /// The parties whose share of `a` meets the other's share of `b` in a product. If the factors are `aligned`, each
    /// lane meets only the same lane of the other.
    pub fn crossings(&self, factors: [Value; 2], aligned: bool) -> impl Iterator<Item = Party> + use<> {
        let [a, b] = factors.map(|factor| self.holder(factor));
        let is_local =
            a == Holder::Public || b == Holder::Public || aligned && self.common_turf(&factors).is_some();
        Party::BOTH
            .into_iter()
            .filter(move |&party| !is_local && a.includes(party) && b.includes(party.peer()))
    }

    /// The sum of at least one term.
    pub fn sum(&mut self, terms: Vec<Value>) -> Value {
        let op = if self.of(terms[0]).kind == Kind::Words { Op::Add } else { Op::Xor };
        terms.into_iter().reduce(|sum, term| self.pairwise(op.clone(), sum, term)).expect("there is a term")
    }
}
