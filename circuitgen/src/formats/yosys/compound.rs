//! Makes nodes of the cells into which Yosys's passes gather arithmetic and tables.

use circuit_form::{ONE, ZERO};
use hashbrown::HashMap;
use serde_json::value::RawValue;

use super::{
    json::{Cell, Design, number},
    nodes::{Kind, Node, Nodes, Op, Shift, UNKNOWN},
};
use crate::formats::netlist::Net;

const MAX_TABLE_BITS: usize = 1 << 26;
const MISFIT: &str = "has ports whose widths do not fit its parameters";

/// The contents of each memory that is not one cell yet, from the address 0 on.
pub type Tables = HashMap<String, Table>;

#[derive(Default)]
pub struct Table {
    bits: Vec<Net>,
    word: usize,
}

pub struct Expansion<'n, 'a> {
    pub nodes: &'n mut Nodes<'a>,
    /// The module's first unused net.
    pub free: &'n mut Net,
    pub name: &'a RawValue,
}

fn memory_of(cell: &Cell) -> String {
    cell.parameters().get("MEMID").and_then(|name| name.as_str()).unwrap_or_default().into()
}

pub fn tables(design: &Design, names: &[&RawValue]) -> Result<Tables, String> {
    let mut fillings: Vec<_> = names
        .iter()
        .map(|&name| (name, design.cell(name)))
        .filter(|(_, cell)| cell.kind.starts_with("$meminit"))
        .collect();
    fillings.sort_by_cached_key(|(_, cell)| cell.parameters().number("PRIORITY"));
    let mut tables = Tables::new();
    for (name, cell) in fillings {
        let (width, data, enabled) =
            (cell.parameters().number("WIDTH").max(1), cell.port("DATA"), cell.port("EN"));
        let (table, start) = (tables.entry(memory_of(&cell)).or_default(), number(cell.port("ADDR")) * width);
        if start + data.len() > MAX_TABLE_BITS || cell.port("ADDR").iter().any(|&bit| bit > ONE) {
            return Err(
                design.fault(name, &format!("lies past the limit of {MAX_TABLE_BITS} bits in a table"))
            );
        }
        table.word = width;
        table.bits.resize(table.bits.len().max(start + data.len()), UNKNOWN);
        let written = data.iter().enumerate().filter(|(bit, _)| enabled.get(bit % width) != Some(&ZERO));
        written.for_each(|(bit, &net)| table.bits[start + bit] = net);
    }
    Ok(tables)
}

fn extended(nets: &[Net], signed: bool, width: usize) -> Vec<Net> {
    let fill = nets.last().copied().filter(|_| signed).unwrap_or(ZERO);
    nets.iter().copied().chain(std::iter::repeat(fill)).take(width).collect()
}

impl Expansion<'_, '_> {
    fn put(&mut self, kind: Kind, [a, b, s]: [&[Net]; 3], y: &[Net]) {
        self.nodes.push(Node { name: self.name, kind, signed: [false; 2], a, b, s, y });
    }

    fn result(&mut self, kind: Kind, a: &[Net], b: &[Net], width: usize) -> Vec<Net> {
        let y: Vec<_> = (*self.free..).take(width).collect();
        *self.free += width as Net;
        self.put(kind, [a, b, &[]], &y);
        y
    }

    fn each(&mut self, op: Op, a: &[Net], b: &[Net]) -> Vec<Net> {
        self.result(Kind::Bitwise(op), a, b, a.len())
    }

    pub fn copy(&mut self, from: &[Net], to: &[Net]) {
        self.put(Kind::Bitwise(Op::Copy), [from, &[], &[]], to);
    }

    pub fn expand(&mut self, cell: &Cell, tables: &Tables) -> Result<(), String> {
        let (parameters, [a, b, c, y]) =
            (cell.parameters(), ["A", "B", "C", "Y"].map(|port| cell.port(port)));
        let width = y.len();
        match &*cell.kind {
            "$alu" if width > 0 => {
                let [a, b] = [(a, "A_SIGNED"), (b, "B_SIGNED")]
                    .map(|(nets, sign)| extended(nets, parameters.number(sign) > 0, width));
                let b = self.each(Op::Xor, &b, &extended(cell.port("BI"), true, width));
                let (partial, odd) = (self.result(Kind::Add, &a, &b, width + 1), self.each(Op::Xor, &a, &b));
                let sum = self.result(Kind::Add, &partial, cell.port("CI"), width + 1);
                let carries = self.each(Op::Xor, &sum[1..], &odd[1..]);
                [(&sum, "Y"), (&odd, "X"), (&carries, "CO")]
                    .iter()
                    .for_each(|(nets, port)| self.copy(nets, cell.port(port)));
            }
            "$fa" => {
                let odd = self.each(Op::Xor, a, b);
                self.put(Kind::Bitwise(Op::Xor), [&odd, c, &[]], y);
                self.put(Kind::Bitwise(Op::Mux), [a, c, &odd], cell.port("X"));
            }
            "$lcu" => {
                let passed = self.each(Op::And, cell.port("P"), &[cell.port("CI"), cell.port("CO")].concat());
                self.put(Kind::Bitwise(Op::Or), [&passed, cell.port("G"), &[]], cell.port("CO"));
            }
            "$demux" if !a.is_empty() => {
                let hits = self.result(Kind::Shift(Shift::Left), &[ONE], cell.port("S"), width / a.len());
                for (hit, word) in hits.iter().zip(y.chunks(a.len())) {
                    self.put(Kind::Bitwise(Op::Mux), [&[], a, &[*hit]], word);
                }
            }
            "$macc" | "$macc_v2" => {
                let mut sum = Vec::new();
                for Term { factors, signed, negative } in terms(cell).ok_or(MISFIT)? {
                    let [first, second] = factors.map(|nets| extended(nets, signed, width));
                    let term = if factors[1].is_empty() {
                        first
                    } else {
                        self.result(Kind::Multiply, &first, &second, width)
                    };
                    sum = self.result(if negative { Kind::Subtract } else { Kind::Add }, &sum, &term, width);
                }
                self.copy(&sum, y);
            }
            "$mem" | "$mem_v2"
                if parameters.number("WR_PORTS") == 0 && !parameters.bits("RD_CLK_ENABLE").contains(&ONE) =>
            {
                let ([word, bits], table) =
                    (["WIDTH", "ABITS"].map(|name| parameters.number(name).max(1)), parameters.bits("INIT"));
                let bits = bits.min(cell.port("RD_ADDR").len()).max(1);
                let offset = extended(&parameters.bits("OFFSET"), true, bits);
                for (address, data) in
                    cell.port("RD_ADDR").chunks(bits).zip(cell.port("RD_DATA").chunks(word))
                {
                    let index = self.result(Kind::Subtract, address, &offset, bits);
                    self.put(Kind::Select, [&table, &[], &index], data);
                }
            }
            "$memrd" | "$memrd_v2" if parameters.number("CLK_ENABLE") == 0 => {
                let table = tables.get(&memory_of(cell)).ok_or_else(|| cell.refusal())?;
                // A wide port reads several words, from an address whose low bits are 0.
                let words = (cell.port("DATA").len() / table.word).max(1);
                let index = cell.port("ADDR").get(words.ilog2() as usize..).ok_or(MISFIT)?;
                self.put(Kind::Select, [&table.bits, &[], index], cell.port("DATA"));
            }
            "$meminit" | "$meminit_v2" => {}
            _ => return Err(cell.refusal()),
        }
        Ok(())
    }
}

/// A product, or its first factor alone if the second is empty.
struct Term<'n> {
    factors: [&'n [Net]; 2],
    signed: bool,
    negative: bool,
}

fn terms<'n>(cell: &'n Cell) -> Option<Vec<Term<'n>>> {
    let (parameters, mut terms) = (cell.parameters(), Vec::new());
    let [mut a, mut b, mut c] = ["A", "B", "C"].map(|port| cell.port(port));
    if cell.kind == "$macc" {
        // Four bits give the length of a size. Each term then has its sign, whether it is subtracted, and two sizes.
        let config = parameters.bits("CONFIG");
        let (length, rest) = config.get(..parameters.number("CONFIG_WIDTH"))?.split_at_checked(4)?;
        let length = number(length);
        for term in rest.chunks_exact(2 + 2 * length) {
            let [first, second] = [2, 2 + length].map(|start| number(&term[start..start + length]));
            let factors = [a.split_off(..first)?, a.split_off(..second)?];
            terms.push(Term { factors, signed: term[0] == ONE, negative: term[1] == ONE });
        }
        terms.extend(b.chunks(1).map(|bit| Term { factors: [bit, &[]], signed: false, negative: false }));
        return Some(terms);
    }
    let flag = |name, term: usize| parameters.bits(name).get(term) == Some(&ONE);
    let size = |name, term: usize| parameters.bits(name).chunks(16).nth(term).map(number);
    for term in 0..parameters.number("NPRODUCTS") {
        let factors = [a.split_off(..size("A_WIDTHS", term)?)?, b.split_off(..size("B_WIDTHS", term)?)?];
        terms.push(Term { factors, signed: flag("A_SIGNED", term), negative: flag("PRODUCT_NEGATED", term) });
    }
    for term in 0..parameters.number("NADDENDS") {
        let factors = [c.split_off(..size("C_WIDTHS", term)?)?, &[]];
        terms.push(Term { factors, signed: flag("C_SIGNED", term), negative: flag("ADDEND_NEGATED", term) });
    }
    Some(terms)
}
