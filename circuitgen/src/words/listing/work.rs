//! A listing's work, in the units of a table of costs.

use circuit_form::Party;

use super::{
    drafts::Draft,
    form::{Holder, Kind, Op},
};

/// The units of a draft, each with its amount.
pub fn units(draft: &Draft) -> impl Iterator<Item = (&'static str, u64)> {
    let (lanes, results) = (u64::from(draft.lanes), draft.writes.len() as u64);
    let of_kind = |names: [&'static str; 3]| names[draft.kind as usize];
    let own = match draft.op {
        Op::Triple => vec![("boolean_and", lanes)],
        Op::Vector { .. } => vec![("vector_bit", lanes * results)],
        Op::Transfer => vec![("yao_label", lanes)],
        Op::Garble => vec![("yao_and", lanes)],
        Op::Half(_) => vec![("yao_half", lanes)],
        Op::Cross(cross) => {
            let (products, offered) = (cross.axes.products(), 1 - cross.chosen);
            let bits = products * u64::from(cross.correction_bits());
            let opened = cross.axes.factor(offered) * u64::from(cross.bits(offered));
            vec![
                ("correction", products * u64::from(cross.bits(cross.chosen))),
                ("product_bit", bits + opened),
            ]
        }
        Op::Multiply(axes) => vec![("arithmetic_local", axes.products())],
        Op::Sort(row, _) => vec![("arithmetic_local", lanes * u64::from(row.ilog2()))],
        Op::Split | Op::Number => vec![("arithmetic_local", lanes * 4)],
        Op::Pick(_) if draft.kind != Kind::Words => vec![(of_kind(["", "boolean_move", "yao_move"]), lanes)],
        _ => vec![(of_kind(["arithmetic_local", "boolean_xor", "yao_xor"]), lanes)],
    };
    let ots = ["ot", "reverse_ot"].into_iter().zip(draft.op.ots(draft.lanes));
    own.into_iter().chain(ots.filter(|&(_, count)| count > 0))
}

/// How many flights lie behind each party.
#[derive(Default)]
pub struct Flights([u64; 2]);

impl Flights {
    /// The parties that `holder` includes send, at the same time.
    pub fn send(&mut self, holder: Holder) {
        let before = self.0;
        for party in Party::BOTH.into_iter().filter(|&party| holder.includes(party)) {
            self.0[party.peer() as usize] = before[party.peer() as usize].max(before[party as usize] + 1);
        }
    }

    /// A round with these drafts.
    pub fn add<'a>(&mut self, drafts: impl Iterator<Item = &'a Draft> + Clone) {
        let sender = |draft: &Draft| if draft.op == Op::Transfer { Holder::One } else { Holder::Both };
        let senders = drafts.clone().filter(|draft| draft.op.is_exchange()).map(sender).reduce(Holder::with);
        let garbler = drafts.clone().any(|draft| draft.op.is_garbled()).then_some(Holder::Zero);
        senders.into_iter().chain(garbler).for_each(|holder| self.send(holder));
    }

    pub fn longest(&self) -> u64 {
        self.0[0].max(self.0[1])
    }
}
