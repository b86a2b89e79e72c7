//! Turns a graph's nodes into drafts, by who holds their operands.
//!
//! A wire in Yao sharing that a party knows is drafted twice, in the clear and as labels. What nothing reads goes later.

use std::ops::Range;

use circuit_form::{Owners, Party, Wire};
use hashbrown::HashMap;
use word_form::Program;

use super::{
    drafts::Value,
    form::{Axes, Holder, Kind, Op, Output},
    products::Products,
};
use crate::words::{
    graph::{Layout, Node, Sharing},
    lowering::Lowered,
};

/// Stands for a graph's list in [`Op::Constant`].
pub const ONES: u32 = u32::MAX;

/// A wire in arithmetic or Boolean sharing has no labels.
#[derive(Clone, Copy, Default)]
struct Forms {
    plain: Option<Value>,
    labels: Option<Value>,
}

pub struct Placing<'a> {
    pub products: Products,
    /// Their registers are values as yet.
    pub outputs: Vec<Output>,
    pub input_bits: [u32; 2],
    lowered: &'a Lowered,
    inputs: Vec<(Op, Holder, u32)>,
    forms: Vec<Forms>,
    /// The bits that matter of each arithmetic wire.
    widths: Vec<u32>,
    splits: HashMap<(Value, Holder, u32), Range<Value>>,
    vectors: HashMap<Wire, Vec<Value>>,
    constants: HashMap<(bool, u32), Forms>,
    loaded: HashMap<u32, Value>,
}

/// Sums and products never carry downwards, so a wire needs no more bits than the widest of its readers.
fn widths(program: &Program, Lowered { graph, nodes, outputs, .. }: &Lowered) -> Vec<u32> {
    let mut widths = vec![0; graph.wires()];
    let need = |widths: &mut [u32], wire: Wire, bits: u32| {
        widths[wire as usize] = widths[wire as usize].max(bits);
    };
    for (word, &step) in outputs.iter().zip(program.outputs()) {
        need(&mut widths, word[0], program.steps()[step as usize].dtype.bits());
    }
    for (wire, node) in nodes.iter().rev() {
        let bits = match node {
            Node::Share(.., bit) => bit + 1,
            Node::Sorted(.., dtype) => dtype.bits(),
            _ => widths[*wire as usize],
        };
        node.operands().for_each(|operand| need(&mut widths, operand, bits));
    }
    widths
}

impl<'a> Placing<'a> {
    pub fn of(program: &Program, lowered: &'a Lowered, owners: &Owners, may_reverse: bool) -> Self {
        let mut input_bits = [0; 2];
        let inputs = program.inputs().iter().enumerate().map(|(group, step)| {
            let (owner, bits) = (owners.of(group), step.dtype.bits());
            let op =
                Op::Input { first_bit: input_bits[owner as usize], bits, signed: step.dtype.is_signed() };
            input_bits[owner as usize] += step.bits() as u32;
            (op, Holder::of(owner), bits)
        });
        let (splits, vectors, constants, loaded, outputs) = Default::default();
        let mut own = Self {
            inputs: inputs.collect(),
            products: Products::new(may_reverse),
            forms: vec![Forms::default(); lowered.graph.wires()],
            widths: widths(program, lowered),
            input_bits,
            lowered,
            outputs,
            splits,
            vectors,
            constants,
            loaded,
        };
        for (wire, node) in &lowered.nodes {
            own.products.drafts.origin = lowered.graph.origin(*wire);
            own.forms[*wire as usize] = own.node(*wire, node);
        }
        for (word, &step) in lowered.outputs.iter().zip(program.outputs()) {
            own.output(word, program.steps()[step as usize].dtype.bits());
        }
        own
    }

    fn output(&mut self, word: &[Wire], bits: u32) {
        let (Layout { sharing, lanes }, parts) = (self.lowered.graph.layout(word[0]), self.plains(word));
        let (drafts, is_sum) = (&mut self.products.drafts, sharing == Sharing::Arithmetic);
        let value = if is_sum { parts[0] } else { drafts.linear(Op::Number, Kind::Words, lanes, parts) };
        let register = drafts.as_share(value, Party::Zero);
        self.outputs.push(Output { register, holder: drafts.holder(register), lanes, bits, is_sum });
    }

    fn plain(&self, wire: Wire) -> Value {
        self.forms[wire as usize].plain.expect("only a wire in Yao sharing lacks it")
    }

    fn plains(&self, wires: &[Wire]) -> Vec<Value> {
        wires.iter().map(|&wire| self.plain(wire)).collect()
    }

    /// Bits as a wire of this sharing has them.
    fn brought(&mut self, plain: Value, sharing: Sharing) -> Forms {
        if sharing != Sharing::Yao {
            return Forms { plain: Some(plain), labels: None };
        }
        let drafts = &mut self.products.drafts;
        let (holder, what) = (drafts.holder(plain), (Kind::Labels, Holder::Both, drafts.lanes(plain)));
        let mut reads = vec![plain];
        if matches!(holder, Holder::One | Holder::Both) {
            reads.push(drafts.put(Op::Transfer, what, vec![plain]));
        }
        let labels = Some(drafts.put(Op::Enter(holder), what, reads));
        Forms { plain: drafts.is_known(plain).then_some(plain), labels }
    }

    fn constant(&mut self, bit: bool, Layout { sharing, lanes }: Layout) -> Forms {
        if !self.constants.contains_key(&(bit, lanes)) {
            let plain = self.products.drafts.put(Op::Fill(bit), (Kind::Bits, Holder::Public, lanes), vec![]);
            let forms = self.brought(plain, Sharing::Yao);
            self.constants.insert((bit, lanes), forms);
        }
        let forms = self.constants[&(bit, lanes)];
        Forms { labels: forms.labels.filter(|_| sharing == Sharing::Yao), ..forms }
    }

    /// A bit of one holder's share of a word that has `width` bits.
    fn bit_of(&mut self, word: Value, holder: Holder, width: u32, bit: u32) -> Value {
        let drafts = &mut self.products.drafts;
        let what = (Kind::Bits, holder, drafts.lanes(word));
        let split = || drafts.several(Op::Split, what, vec![word], width);
        self.splits.entry((word, holder, width)).or_insert_with(split).start + bit
    }

    fn input(&mut self, group: u32, lanes: u32) -> Value {
        let (op, holder, _) = self.inputs[group as usize].clone();
        let load = || self.products.drafts.put(op, (Kind::Words, holder, lanes), vec![]);
        *self.loaded.entry(group).or_insert_with(load)
    }

    /// In each form that all operands have. A value that no party knows is kept only in its own sharing.
    fn linear(&mut self, op: Op, lanes: u32, operands: &[Forms]) -> Forms {
        let drafts = &mut self.products.drafts;
        let labels = operands.iter().map(|own| own.labels).collect::<Option<Vec<_>>>();
        let plains = operands.iter().map(|own| own.plain).collect::<Option<Vec<_>>>();
        let [plain, labels] = [plains, labels].map(|reads| {
            reads.map(|reads| drafts.linear(op.clone(), drafts.of(reads[0]).kind, lanes, reads))
        });
        Forms { plain: plain.filter(|&plain| labels.is_none() || drafts.is_known(plain)), labels }
    }

    fn garbled_and(&mut self, mut pair: [Forms; 2], lanes: u32) -> Forms {
        let drafts = &mut self.products.drafts;
        let holder = |forms: &Forms| forms.plain.map_or(Holder::Both, |plain| drafts.holder(plain));
        // The second is the one that is best known. A half gate of party 1's needs no input in a setup.
        let order = [Holder::Both, Holder::Zero, Holder::One, Holder::Public];
        pair.sort_by_key(|forms| order.iter().position(|&own| own == holder(forms)));
        let ([a, b], known) = (pair, holder(&pair[1]));
        if let (Some(a), Some(b)) = (a.plain, b.plain)
            && drafts.crossings([a, b], true).next().is_none()
            && let Some(plain) = drafts.own_product(Op::And, lanes, [a, b])
        {
            return self.brought(plain, Sharing::Yao);
        }
        let (op, reads) = match known {
            Holder::Both => (Op::Garble, vec![a.labels, b.labels]),
            Holder::Public => (Op::And, vec![a.labels, b.plain]),
            _ => (Op::Half(known), vec![a.labels, b.labels, b.plain]),
        };
        let labels =
            drafts.put(op, (Kind::Labels, Holder::Both, lanes), reads.into_iter().flatten().collect());
        Forms { plain: None, labels: Some(labels) }
    }

    fn node(&mut self, wire: Wire, node: &Node) -> Forms {
        let layout @ Layout { sharing, lanes } = self.lowered.graph.layout(wire);
        let operands: Vec<_> = node.operands().map(|operand| self.forms[operand as usize]).collect();
        let (width, public_words) = (self.widths[wire as usize], (Kind::Words, Holder::Public, lanes));
        let plain = match *node {
            Node::Xor(..) => return self.linear(Op::Xor, lanes, &operands),
            Node::Add(..) => return self.linear(Op::Add, lanes, &operands),
            Node::Subtract(..) => return self.linear(Op::Subtract, lanes, &operands),
            Node::Sorted(_, row, dtype) => return self.linear(Op::Sort(row, dtype), lanes, &operands),
            Node::Pick(_, list) => return self.linear(Op::Pick(list as u32), lanes, &operands),
            Node::Join(ref parts) => {
                let lengths = parts.iter().map(|&part| self.lowered.graph.layout(part).lanes);
                return self.linear(Op::Join(lengths.collect()), lanes, &operands);
            }
            Node::Inv(_) => {
                let ones = self.constant(true, layout);
                return self.linear(Op::Xor, lanes, &[operands[0], ones]);
            }
            Node::Constant(bit) if sharing != Sharing::Arithmetic => return self.constant(bit, layout),
            Node::Constant(_) => self.products.drafts.put(Op::Constant(ONES), public_words, vec![]),
            Node::And(..) if sharing == Sharing::Yao => {
                return self.garbled_and([operands[0], operands[1]], lanes);
            }
            Node::And(a, b) => self.products.ands(self.plain(a), &[self.plain(b)])[0],
            Node::Vector(ref all) => {
                let results = self.products.ands(self.plain(all[0]), &self.plains(&all[1..]));
                self.vectors.entry(wire).or_insert(results)[0]
            }
            Node::Member(vector, index) => self.vectors[&vector][index as usize],
            Node::Input { group, .. } if sharing == Sharing::Arithmetic => self.input(group, lanes),
            Node::Input { group, bit } => {
                let (word, (_, holder, bits)) =
                    (self.input(group, lanes), self.inputs[group as usize].clone());
                self.bit_of(word, holder, bits, bit)
            }
            Node::Scale(a, list) => {
                let factors = self.products.drafts.put(Op::Constant(list as u32), public_words, vec![]);
                self.products.product([self.plain(a), factors], Axes::flat(lanes), width)
            }
            Node::Product(a, b, axes) => {
                self.products.product([a, b].map(|own| self.plain(own)), axes, width)
            }
            Node::Gated(bit, word) => self.products.gated(self.plain(bit), self.plain(word), width),
            Node::Number(ref bits) => self.products.number(&self.plains(bits), width),
            Node::Share(wire, party, bit) => {
                let (word, drafts) = (self.plain(wire), &self.products.drafts);
                // Where no lane is secret from both, the first share stands for the whole value.
                match party {
                    Some(party) if !drafts.is_known(word) => {
                        self.bit_of(word, party, self.widths[wire as usize], bit)
                    }
                    Some(Holder::One) => return self.constant(false, layout),
                    _ => {
                        assert!(drafts.is_known(word), "the plan knows who holds it");
                        self.bit_of(word, drafts.holder(word), self.widths[wire as usize], bit)
                    }
                }
            }
            Node::Convert(_) => operands[0].plain.unwrap_or_else(|| {
                let labels = operands[0].labels.into_iter().collect();
                self.products.drafts.put(Op::Colours, (Kind::Bits, Holder::Both, lanes), labels)
            }),
            Node::Multiply(..) | Node::Bit(..) => unreachable!("only a plan with a ring has it"),
        };
        self.brought(plain, sharing)
    }
}
