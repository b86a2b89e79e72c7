//! Chains of additions become one sum of weighted bits, so that a count of n bits costs under n ANDs.

use circuit_form::{ONE, ZERO};
use hashbrown::{HashMap, HashSet};

use super::{
    cells::{Gates, Rail},
    lowering::Demand,
    nodes::{Kind, Node, Nodes, Op},
};
use crate::{
    builder::{Builder, Word},
    formats::netlist::Net,
    functions::{addition, integers},
};

/// A number as the bits of each weight.
type Columns = Vec<Word>;

pub struct Sums {
    /// For a node and one of its sides, the addition that drives that side and nothing else.
    inner: HashMap<(u32, usize), u32>,
    is_inner: HashSet<u32>,
    /// Inner additions that have not been added up.
    pending: HashMap<u32, Columns>,
}

/// Finds the addition whose whole result some nets are, if nothing else reads it.
fn sole_reader_of<'d>(nodes: &'d Nodes, demand: &'d Demand) -> impl Fn(&[Net]) -> Option<u32> + 'd {
    let additions = demand.nodes.iter().filter(|&&(number, _)| nodes.get(number as usize).kind == Kind::Add);
    let results = additions.map(|&(number, width)| (number, &nodes.get(number as usize).y[..width as usize]));
    let by_first_net: HashMap<_, _> = results.map(|(number, result)| (result[0], (number, result))).collect();
    move |nets| {
        let nets = integers::without_zeros(nets);
        let &(number, result) = by_first_net.get(nets.first()?)?;
        (result == nets && nets.iter().all(|&net| demand.readers[net as usize] == 1)).then_some(number)
    }
}

/// `if (s) n = n + 1` becomes `n = n + s`, and likewise for any constant. A sum would spread an `x` over all of `n`.
pub fn absorb_steps(nodes: &mut Nodes, demand: &Demand, doubtful: &[bool]) {
    let addition = sole_reader_of(nodes, demand);
    let step = |&(number, width): &(u32, u32)| {
        let (choice, width) = (nodes.get(number as usize), width as usize);
        let (Kind::Bitwise(Op::Mux), &[select]) = (choice.kind, choice.s) else { return None };
        (doubtful.get(choice.y[0] as usize) != Some(&true)).then_some(())?;
        let added = choice.b.get(..width).filter(|added| added.last() != Some(&ZERO))?;
        let add = nodes.get(addition(added)? as usize);
        let mut terms = [0, 1].map(|side| add.extended(side, width));
        terms.sort_by_key(|term| term.iter().all(|&net| net <= ONE));
        let [start, step] = terms;
        let is_step = start == choice.extended(0, width) && step.iter().all(|&net| net <= ONE);
        let step: Vec<_> = step.into_iter().map(|net| if net == ONE { select } else { ZERO }).collect();
        is_step.then(|| (number as usize, start, step, choice.y.to_vec()))
    };
    let steps: Vec<_> = demand.nodes.iter().filter_map(step).collect();
    drop(addition);
    for (number, a, b, y) in &steps {
        let name = nodes.get(*number).name;
        nodes.replace(*number, Node { name, kind: Kind::Add, signed: [false; 2], a, b, s: &[], y });
    }
}

impl Sums {
    pub fn find(nodes: &Nodes, demand: &Demand) -> Self {
        let (addition, mut inner) = (sole_reader_of(nodes, demand), HashMap::new());
        for &(number, width) in &demand.nodes {
            let node = nodes.get(number as usize);
            for side in (0..2).filter(|_| node.kind == Kind::Add) {
                inner.extend(
                    addition(&node.extended(side, width as usize)).map(|found| ((number, side), found)),
                );
            }
        }
        Self { is_inner: inner.values().copied().collect(), inner, pending: HashMap::new() }
    }

    /// An inner addition has no wires of its own.
    pub fn build(&mut self, gates: &mut Gates, number: u32, node: &Node, width: usize, wire: Rail) -> Word {
        let (optimise, builder) = (gates.optimise, &mut gates.builder);
        let mut columns = vec![Word::new(); width];
        for side in 0..2 {
            let mut term = match self.inner.get(&(number, side)).and_then(|inner| self.pending.remove(inner))
            {
                Some(inner) if inner.len() >= width || cannot_overflow(&inner) => inner,
                Some(inner) => {
                    let mut word = addition::add_columns(builder, inner, optimise);
                    word.push(ZERO);
                    singly(builder, word)
                }
                None => singly(builder, node.extended(side, width).into_iter().map(wire).collect()),
            };
            for (column, more) in columns.iter_mut().zip(&mut term) {
                // The longer list stays in place, so that a long chain takes linear time.
                if more.len() > column.len() {
                    std::mem::swap(column, more);
                }
                column.append(more);
            }
        }
        if self.is_inner.contains(&number) {
            self.pending.insert(number, columns);
            return Word::new();
        }
        // The constants are added up first.
        columns.iter_mut().fold(0, |carries, column| {
            let ones = carries + column.extract_if(.., |bit| *bit == ONE).count();
            column.extend((ones % 2 == 1).then_some(ONE));
            ones / 2
        });
        addition::add_columns(builder, columns, optimise)
    }
}

/// The copies of a sign bit `s` of the weight 2^k are worth `(!s - 1) * 2^k`, so only one of them has to be added.
fn singly(builder: &mut Builder, word: Word) -> Columns {
    let sign = integers::common_width([&word; 2]) - 1;
    let mut columns: Columns =
        word.iter().map(|&bit| if bit == ZERO { Word::new() } else { vec![bit] }).collect();
    if word[sign] > ONE && sign + 1 < word.len() {
        columns[sign..].fill(vec![ONE]);
        columns[sign].push(builder.inv(word[sign]));
    }
    columns
}

fn cannot_overflow(columns: &Columns) -> bool {
    columns.iter().fold(0, |carries, column| (carries + column.len()) / 2) == 0
}
