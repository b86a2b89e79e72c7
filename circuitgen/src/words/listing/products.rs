//! Products of shares. Each party multiplies its own, and an exchange gives each cross term that is not 0.

use circuit_form::Party;

use super::{
    drafts::{Drafts, Value},
    form::{Axes, Cross, Holder, Kind, Op},
};

/// The link works in both directions for a product's two cross terms. That is worth this part of their OTs.
const DUPLEX_GAIN: u64 = 16;

pub struct Products {
    pub drafts: Drafts,
    may_reverse: bool,
    /// The OTs that the second direction has saved.
    pub saved_ots: u64,
}

impl Products {
    pub fn new(may_reverse: bool) -> Self {
        Self { drafts: Drafts::default(), may_reverse, saved_ots: 0 }
    }

    /// `first` has the share of the left factor. The factor with fewer bits chooses, if its OTs can go that way.
    fn cross(&mut self, first: Party, factors: [Value; 2], mut cross: Cross, is_second: bool) -> Value {
        let ots = |side: usize| cross.axes.factor(side) * u64::from(cross.bits(side));
        let usual = usize::from(first == Party::Zero);
        let saved = match ots(usual).checked_sub(ots(1 - usual)) {
            Some(0) if is_second => ots(usual).div_ceil(DUPLEX_GAIN),
            difference => difference.unwrap_or(0),
        };
        cross.reversed = self.may_reverse && saved > 0;
        cross.chosen = usual ^ usize::from(cross.reversed);
        self.saved_ots += saved;
        self.drafts.put(Op::Cross(cross), (Kind::Words, Holder::Both, results(cross.axes)), factors.into())
    }

    /// The product of words, in `width` bits. The two cross terms of a square are equal.
    pub fn product(&mut self, factors: [Value; 2], axes: Axes, width: u32) -> Value {
        let mut terms = Vec::from_iter(self.drafts.own_product(Op::Multiply(axes), results(axes), factors));
        let shift = u32::from(factors[0] == factors[1] && axes.rows == [1, 1]);
        let count = if shift == width { 0 } else { 2 - shift as usize };
        for (index, first) in self.drafts.crossings(factors, axes.rows == [1, 1]).take(count).enumerate() {
            terms.push(self.cross(first, factors, unplaced(axes, [false; 2], width, shift), index > 0));
        }
        self.drafts.sum(terms)
    }

    fn own_number(&mut self, bits: &[Value]) -> Value {
        self.drafts.linear(Op::Number, Kind::Words, self.drafts.lanes(bits[0]), bits.into())
    }

    /// The word that has these bits, in `width` bits. The XOR of two shares is their sum less twice their product.
    pub fn number(&mut self, bits: &[Value], width: u32) -> Value {
        let bits = &bits[..bits.len().min(width as usize)];
        let mut number = self.own_number(bits);
        for (&bit, shift) in bits.iter().zip(1..width) {
            if !self.drafts.is_known(bit) {
                let (own, axes) = (self.own_number(&[bit]), Axes::flat(self.drafts.lanes(bit)));
                let both = self.cross(Party::Zero, [own; 2], unplaced(axes, [true; 2], width, shift), false);
                number = self.drafts.pairwise(Op::Subtract, number, both);
            }
        }
        number
    }

    /// A word where a bit is set, and else 0. With the bit's shares c and d, a party's part is c y + d (1 - 2c) y.
    pub fn gated(&mut self, bit: Value, word: Value, width: u32) -> Value {
        let lanes = self.drafts.lanes(bit);
        if self.drafts.holder(word) == Holder::Public {
            let number = self.number(&[bit], width);
            return self.product([number, word], Axes::flat(lanes), width);
        }
        let (own, axes) = (self.own_number(&[bit]), Axes::flat(lanes));
        let mut terms = Vec::from_iter(self.drafts.own_product(Op::Multiply(axes), lanes, [own, word]));
        let twice = [&terms[..], &terms[..]].concat();
        let signed =
            twice.into_iter().fold(word, |rest, term| self.drafts.pairwise(Op::Subtract, rest, term));
        for first in self.drafts.crossings([own, word], true) {
            terms.push(self.cross(first, [own, signed], unplaced(axes, [true, false], width, 0), false));
        }
        self.drafts.sum(terms)
    }

    /// The ANDs of one bit with each of the others.
    pub fn ands(&mut self, common: Value, others: &[Value]) -> Vec<Value> {
        let what = (Kind::Bits, Holder::Both, self.drafts.lanes(common));
        if others.len() == 1 && self.drafts.crossings([common, others[0]], true).count() == 2 {
            return vec![self.drafts.put(Op::Triple, what, vec![common, others[0]])];
        }
        let own = |&other: &Value| Vec::from_iter(self.drafts.own_product(Op::And, what.2, [common, other]));
        let mut terms: Vec<_> = others.iter().map(own).collect();
        for party in Party::BOTH {
            let crosses =
                |&index: &usize| self.drafts.crossings([common, others[index]], true).any(|own| own == party);
            let members: Vec<_> = (0..others.len()).filter(crosses).collect();
            let reversed = party == Party::Zero;
            if reversed {
                self.saved_ots += members.len().saturating_sub(1) as u64 * u64::from(what.2);
            }
            if reversed && (members.len() < 2 || !self.may_reverse) {
                for index in members {
                    let reads = vec![others[index], common];
                    terms[index].push(self.drafts.put(Op::Vector { reversed: false }, what, reads));
                }
            } else if !members.is_empty() {
                let reads = [common].into_iter().chain(members.iter().map(|&index| others[index])).collect();
                let results = self.drafts.several(Op::Vector { reversed }, what, reads, members.len() as u32);
                members.iter().zip(results).for_each(|(&index, result)| terms[index].push(result));
            }
        }
        terms.into_iter().map(|own| self.drafts.sum(own)).collect()
    }
}

fn results(axes: Axes) -> u32 {
    axes.groups * axes.rows[0] * axes.rows[1]
}

/// A cross term that is needed in `width` bits after its shift.
fn unplaced(axes: Axes, is_bit: [bool; 2], width: u32, shift: u32) -> Cross {
    Cross { axes, chosen: 0, reversed: false, is_bit, width: width - shift, shift }
}
