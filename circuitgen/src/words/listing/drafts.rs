//! Instructions whose results have no registers yet. Each result is written once.

use std::ops::Range;

use circuit_form::Party;
use hashbrown::HashMap;

use super::form::{Holder, Kind, Op};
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
}

#[derive(Default)]
pub struct Drafts {
    pub all: Vec<Draft>,
    /// The draft of each value.
    makers: Vec<u32>,
    kept: HashMap<(Value, Holder), Value>,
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

    /// Adds a draft with `count` results.
    pub fn several(
        &mut self,
        op: Op,
        what: (Kind, Holder, u32),
        reads: Vec<Value>,
        count: u32,
    ) -> Range<Value> {
        let ((kind, holder, lanes), first) = (what, self.makers.len() as Value);
        self.makers.resize((first + count) as usize, self.all.len() as u32);
        self.all.push(Draft {
            op,
            kind,
            holder,
            lanes,
            reads,
            writes: first..first + count,
            origin: self.origin,
        });
        first..first + count
    }

    pub fn put(&mut self, op: Op, what: (Kind, Holder, u32), reads: Vec<Value>) -> Value {
        self.several(op, what, reads, 1).start
    }

    /// A public value as this party's share. Any other value is one already.
    pub fn as_share(&mut self, value: Value, party: Party) -> Value {
        let (&Draft { kind, holder, lanes, .. }, keeper) = (self.of(value), Holder::of(party));
        if holder != Holder::Public {
            return value;
        }
        if !self.kept.contains_key(&(value, keeper)) {
            let copy = self.put(Op::Join(vec![lanes]), (kind, keeper, lanes), vec![value]);
            self.kept.insert((value, keeper), copy);
        }
        self.kept[&(value, keeper)]
    }

    pub fn holder_of_all(&self, values: &[Value]) -> Holder {
        values.iter().map(|&value| self.holder(value)).fold(Holder::Public, Holder::with)
    }

    /// An operation that each party can do on its shares. A public operand counts in the shares of only one.
    pub fn linear(&mut self, op: Op, kind: Kind, lanes: u32, mut reads: Vec<Value>) -> Value {
        let holder = self.holder_of_all(&reads);
        if holder != Holder::Public {
            reads
                .iter_mut()
                .for_each(|read| *read = self.as_share(*read, holder.alone().unwrap_or(Party::Zero)));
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

    /// The parties whose share of `a` meets the other's share of `b` in a product.
    pub fn crossings(&self, [a, b]: [Value; 2]) -> impl Iterator<Item = Party> + use<> {
        let [a, b] = [a, b].map(|factor| self.holder(factor));
        let is_secret = a != Holder::Public && b != Holder::Public;
        Party::BOTH
            .into_iter()
            .filter(move |&party| is_secret && a.includes(party) && b.includes(party.peer()))
    }

    /// The sum of at least one term.
    pub fn sum(&mut self, terms: Vec<Value>) -> Value {
        let op = if self.of(terms[0]).kind == Kind::Words { Op::Add } else { Op::Xor };
        terms.into_iter().reduce(|sum, term| self.pairwise(op.clone(), sum, term)).expect("there is a term")
    }
}
