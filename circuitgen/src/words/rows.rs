//! Sums, running sums and sorts along the last axis. All rows are lanes of the same gates.

use std::mem::replace;

use circuit_form::{Wire, ZERO};
use word_form::{Layer, sorting_network};

use super::{
    elements::ordered,
    graph::{Graph, Layout, List, Node, Sharing},
};
use crate::{
    builder::Word,
    functions::{
        Optimise,
        addition::{add, carry_save},
        integers::without_zeros,
    },
};

/// The terms of one addition. More would save few ANDs, and make more gates with fewer lanes.
const TERMS: u32 = 16;
/// Up to here a running sum with few ANDs goes from one element to the next. Beyond, it takes twice the additions.
const SERIAL_SCAN: u32 = 256;

/// An array of `rows` rows. A method takes the wires of the array, and the length of a row.
pub struct Rows<'a> {
    pub graph: &'a mut Graph,
    pub sharing: Sharing,
    pub optimise: Optimise,
    pub rows: u32,
}

impl Rows<'_> {
    fn layout(&self, length: u32) -> Layout {
        Layout { sharing: self.sharing, lanes: self.rows * length }
    }

    /// `count` elements of each row, from `first` on and `step` apart.
    fn columns(&mut self, word: &[Wire], length: u32, [first, step, count]: [u32; 3]) -> Word {
        self.graph.view(word, first, &[length as i32, step as i32], &[self.rows, count])
    }

    /// The parts come with the length of their rows. `place` says which part and column each new column is.
    fn rearranged(
        &mut self,
        parts: Vec<(Word, u32)>,
        length: u32,
        place: impl Fn() -> Vec<(usize, u32)> + 'static,
    ) -> Word {
        let (joined, list) = self.joined(parts, place);
        self.graph.pick(&joined, list, self.rows * length)
    }

    /// The parts one after the other, and the list that picks the new columns from them.
    fn joined(
        &mut self,
        parts: Vec<(Word, u32)>,
        place: impl Fn() -> Vec<(usize, u32)> + 'static,
    ) -> (Word, List) {
        let (rows, lengths): (_, Vec<_>) = (self.rows, parts.iter().map(|part| part.1).collect());
        let parts: Vec<_> = parts.into_iter().map(|(word, own)| (word, rows * own)).collect();
        let list = self.graph.new_list(move || {
            let starts: Vec<_> =
                lengths.iter().scan(0, |end, own| Some(replace(end, *end + rows * own))).collect();
            let columns: Vec<_> =
                place().into_iter().map(|(part, at)| (starts[part] + at, lengths[part])).collect();
            (0..rows)
                .flat_map(|row| columns.iter().map(move |(first, own)| u64::from(first + row * own)))
                .collect()
        });
        (self.graph.join(&parts, self.sharing), list)
    }

    /// Joins the rows of parts, each of which comes with the length of its own.
    pub fn side_by_side(&mut self, parts: Vec<(Word, u32)>) -> Word {
        if self.rows == 1 {
            return self.graph.join(&parts, self.sharing);
        }
        let lengths: Vec<_> = parts.iter().map(|part| part.1).collect();
        let lanes = self.rows * lengths.iter().sum::<u32>();
        let (joined, list) = self.joined(parts, move || {
            lengths
                .iter()
                .enumerate()
                .flat_map(|(part, &length)| (0..length).map(move |at| (part, at)))
                .collect()
        });
        let list = self.graph.list_of_move(list);
        self.graph.pick(&joined, list, lanes)
    }

    fn add(&mut self, terms: &[Word], length: u32) -> Word {
        let (layout, optimise) = (self.layout(length), self.optimise);
        if self.sharing == Sharing::Arithmetic {
            let wires = terms.iter().map(|term| term[0]);
            return wires.reduce(|a, b| self.graph.put(Node::Add(a, b), layout)).into_iter().collect();
        }
        let terms: Vec<_> = terms.iter().map(Vec::as_slice).collect();
        self.graph.gates(layout, |builder| add(builder, &terms, terms[0].len(), optimise))
    }

    /// Runs `sums` on as few bits as a sum of a row can have.
    fn narrowly(&mut self, word: &[Wire], length: u32, sums: fn(&mut Self, Word, u32) -> Word) -> Word {
        let most = without_zeros(word).len().max(1) + length.next_power_of_two().ilog2() as usize;
        let mut result = sums(self, word[..most.min(word.len())].into(), length);
        result.resize(word.len(), ZERO);
        result
    }

    pub fn sum(&mut self, word: &[Wire], length: u32) -> Word {
        self.narrowly(word, length, |this, word, mut length| {
            // The sum is that of every column of `words`, and of `odd`.
            let (width, mut words, mut odd) = (word.len(), vec![word], Vec::new());
            loop {
                let parts = length.min(TERMS);
                let (each, mut terms) = (length / parts, Vec::new());
                for word in &words {
                    terms.extend((0..parts).map(|part| this.columns(word, length, [part * each, 1, each])));
                    odd.extend(
                        (parts * each..length).map(|column| this.columns(word, length, [column, 1, 1])),
                    );
                }
                if each == 1 {
                    return this.add(&[terms, odd].concat(), 1);
                }
                words = if this.optimise == Optimise::Depth {
                    let terms: Vec<_> = terms.iter().map(Vec::as_slice).collect();
                    this.graph.gates(this.layout(each), |builder| carry_save(builder, &terms, width)).into()
                } else {
                    vec![this.add(&terms, each)]
                };
                length = each;
            }
        })
    }

    pub fn scan(&mut self, word: &[Wire], length: u32) -> Word {
        let has_few_ands = self.sharing != Sharing::Arithmetic && self.optimise == Optimise::Size;
        self.narrowly(
            word,
            length,
            if has_few_ands && length <= SERIAL_SCAN { Self::serial } else { Self::halving },
        )
    }

    fn serial(&mut self, word: Word, length: u32) -> Word {
        let mut sums = Vec::<(Word, u32)>::new();
        for column in 0..length {
            let mut terms = vec![self.columns(&word, length, [column, 1, 1])];
            terms.extend(sums.last().map(|last| last.0.clone()));
            sums.push((self.add(&terms, 1), 1));
        }
        self.side_by_side(sums)
    }

    /// Brent and Kung's scan: the running sums of the pairs are those at the odd places.
    fn halving(&mut self, word: Word, length: u32) -> Word {
        let (pairs, rest) = (length / 2, (length - 1) / 2);
        if pairs == 0 {
            return word;
        }
        let halves = [0, 1].map(|first| self.columns(&word, length, [first, 2, pairs]));
        let of_pairs = self.add(&halves, pairs);
        let odd = self.halving(of_pairs, pairs);
        let mut parts = vec![(self.columns(&word, length, [0, 1, 1]), 1), (odd.clone(), pairs)];
        if rest > 0 {
            let terms = [self.columns(&odd, pairs, [0, 1, rest]), self.columns(&word, length, [2, 2, rest])];
            parts.push((self.add(&terms, rest), rest));
        }
        let later = move || (0..length - 1).map(|column| (1 + column as usize % 2, column / 2));
        self.rearranged(parts, length, move || [(0, 0)].into_iter().chain(later()).collect())
    }

    pub fn sort(&mut self, mut word: Word, length: u32, signed: bool) -> Word {
        let firsts = |layer: Layer| layer.runs().flatten();
        for layer in sorting_network(length as usize) {
            let (pairs, optimise) = (layer.runs().map(|run| run.len() as u32).sum(), self.optimise);
            if pairs == 0 {
                continue;
            }
            let [a, b] = [0, layer.distance].map(|shift| {
                let place = move || firsts(layer).map(|column| (0, (column + shift) as u32)).collect();
                self.rearranged(vec![(word.clone(), length)], pairs, place)
            });
            let [least, greatest] =
                self.graph.gates(self.layout(pairs), |builder| ordered(builder, [&a, &b], signed, optimise));
            word =
                self.rearranged(vec![(word, length), (least, pairs), (greatest, pairs)], length, move || {
                    let mut places: Vec<_> = (0..length).map(|column| (0, column)).collect();
                    for (pair, column) in (0..).zip(firsts(layer)) {
                        (places[column], places[column + layer.distance]) = ((1, pair), (2, pair));
                    }
                    places
                });
        }
        word
    }
}
