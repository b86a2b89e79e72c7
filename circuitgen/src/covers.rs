//! Makes gates of a function that is given as a truth table or as a sum of products, with few ANDs.

use circuit_form::{ONE, Wire, ZERO};
use hashbrown::HashMap;

use crate::builder::Builder;

/// The inputs of a table that fits a word, and of one that is still worth writing out.
const SMALL: usize = 6;
pub const WIDE: usize = 12;
const EVERY_FOURTH: u64 = 0x1111_1111_1111_1111;
/// The table of each input alone.
pub const INPUTS: [u64; SMALL] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Cover {
    /// Bit i is the value where the inputs spell i. It repeats itself if there are fewer than six.
    Table(u64),
    /// The number of a sum of products in [`Covers`].
    Sum(usize),
    /// One operation on any number of inputs, and whether its result is inverted.
    Joined(Join, bool),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Join {
    And,
    Or,
    Xor,
}

impl Cover {
    pub const COPY: Self = Self::Table(INPUTS[0]);
    pub const NOT: Self = Self::Table(!INPUTS[0]);

    /// From the four values of a gate with two inputs.
    pub const fn of_two(table: u64) -> Self {
        Self::Table(table * EVERY_FOURTH)
    }

    /// A gate of `width` inputs.
    pub fn joined(join: Join, inverted: bool, width: usize) -> Self {
        let table = match (width, join) {
            (1, _) => INPUTS[0],
            (2, Join::And) => INPUTS[0] & INPUTS[1],
            (2, Join::Or) => INPUTS[0] | INPUTS[1],
            (2, Join::Xor) => INPUTS[0] ^ INPUTS[1],
            _ => return Self::Joined(join, inverted),
        };
        Self::Table(if inverted { !table } else { table })
    }
}

/// How a table is made of simpler ones.
#[derive(Clone, Copy)]
enum Step {
    /// An XOR of inputs, and perhaps a NOT.
    Affine,
    /// `a & b ^ c`
    Product([u64; 3]),
    /// `input ? b : a`
    Choice(usize, [u64; 2]),
}

#[derive(Default)]
pub struct Covers {
    /// Each one's cubes, and whether they are the rows that give 1.
    sums: Vec<(Vec<u8>, bool)>,
    plans: HashMap<u64, (u32, Step)>,
}

/// The table with `input` fixed to 0, and to 1.
pub fn cofactors(table: u64, input: usize) -> [u64; 2] {
    let (low, high) = (table & !INPUTS[input], table & INPUTS[input]);
    [low | low << (1 << input), high | high >> (1 << input)]
}

/// The algebraic normal form: bit i says whether the product of the inputs in i is a term.
fn terms(table: u64) -> u64 {
    (0..SMALL).fold(table, |terms, input| terms ^ (terms & !INPUTS[input]) << (1 << input))
}

/// The terms with at most one input, and with at most two.
const LINEAR: u64 = 0x0000_0001_0001_0117;
const QUADRATIC: u64 = 0x0001_0117_0117_177f;

impl Covers {
    /// `value` is the rows' output, if there are any rows.
    #[inline]
    pub fn of_cubes(&mut self, width: usize, cubes: &[u8], value: Option<bool>) -> Cover {
        let Some(value) = value else { return Cover::Table(0) };
        if width > SMALL {
            self.sums.push((cubes.to_vec(), value));
            return Cover::Sum(self.sums.len() - 1);
        }
        let rows =
            if width == 0 { !0 } else { cubes.chunks(width).fold(0, |rows, cube| rows | product(cube)) };
        Cover::Table(if value { rows } else { !rows })
    }

    /// Bit i of `rows` is the value where the `width` inputs spell i.
    pub fn of_rows(&mut self, width: usize, rows: &[u64]) -> Cover {
        if width <= SMALL {
            return Cover::Table((width..SMALL).fold(rows[0], |table, input| table | table << (1 << input)));
        }
        let ones = (0..1 << width).filter(|each: &usize| rows[each / 64] >> (each % 64) & 1 == 1);
        let cubes: Vec<u8> = ones.flat_map(|each| (0..width).map(move |at| b"01"[each >> at & 1])).collect();
        self.of_cubes(width, &cubes, (!cubes.is_empty()).then_some(true))
    }

    /// The ANDs that [`Self::build`] spends on a table.
    pub fn cost(&mut self, table: u64) -> u32 {
        self.plan(table).0
    }

    #[inline]
    pub fn build(&mut self, builder: &mut Builder, cover: Cover, inputs: &[Wire]) -> Wire {
        match cover {
            Cover::Table(table) if table == INPUTS[0] & INPUTS[1] => builder.and(inputs[0], inputs[1]),
            Cover::Table(table) if table == INPUTS[0] ^ INPUTS[1] => builder.xor(inputs[0], inputs[1]),
            Cover::COPY => inputs[0],
            Cover::NOT => builder.inv(inputs[0]),
            Cover::Table(table) => {
                match [table, !table].map(|rows| rows == EVERY_FOURTH << (rows.trailing_zeros() % 4)) {
                    [false, false] => self.table(builder, table, inputs),
                    // One row of two inputs differs from the other three. These are the gates that its plan would give.
                    [_, inverted] => {
                        let row = if inverted { table.trailing_ones() } else { table.trailing_zeros() };
                        let b = if row & 2 == 0 { builder.inv(inputs[1]) } else { inputs[1] };
                        let a = if row & 1 == 0 { builder.inv(inputs[0]) } else { inputs[0] };
                        let both = builder.and(b, a);
                        if inverted { builder.inv(both) } else { both }
                    }
                }
            }
            Cover::Joined(Join::Or, true) => {
                let inverses = builder.inv_word(inputs);
                builder.all(inverses)
            }
            Cover::Joined(join, inverted) => {
                let joined = match join {
                    Join::And => builder.all(inputs.into()),
                    Join::Or => builder.any(inputs),
                    Join::Xor => builder.parity(inputs.iter().copied()),
                };
                if inverted { builder.inv(joined) } else { joined }
            }
            Cover::Sum(number) => {
                let (cubes, value) = self.sums[number].clone();
                let sum = self.sum(builder, &cubes, inputs);
                if value { sum } else { builder.inv(sum) }
            }
        }
    }

    fn table(&mut self, builder: &mut Builder, table: u64, inputs: &[Wire]) -> Wire {
        match self.plan(table).1 {
            Step::Affine => {
                let terms = terms(table);
                let used =
                    (0..SMALL).filter(|input| terms >> (1 << input) & 1 == 1).map(|input| inputs[input]);
                builder.parity(used.chain((terms & 1 == 1).then_some(ONE)))
            }
            Step::Product(parts) => {
                let [a, b, c] = parts.map(|part| self.table(builder, part, inputs));
                let product = builder.and(a, b);
                builder.xor(product, c)
            }
            Step::Choice(input, parts) => {
                let [a, b] = parts.map(|part| self.table(builder, part, inputs));
                builder.mux(a, b, inputs[input])
            }
        }
    }

    /// The best of all ways to split off one input after another. A function of degree 2 gets the least ANDs possible.
    fn plan(&mut self, table: u64) -> (u32, Step) {
        let terms = terms(table);
        if terms & !LINEAR == 0 {
            return (0, Step::Affine);
        }
        if let Some(&known) = self.plans.get(&table) {
            return known;
        }
        let change = |input: usize| cofactors(table, input).into_iter().fold(0, |change, half| change ^ half);
        let mut best = (u32::MAX, Step::Affine);
        if terms & !QUADRATIC == 0 {
            // For a term xy, the product of the changes with x and with y takes away every term that has either.
            let pair = (terms & !LINEAR).trailing_zeros();
            let [a, b] = [pair.trailing_zeros(), pair.ilog2()].map(|input| change(input as usize));
            best = (1 + self.cost(table ^ a & b), Step::Product([a, b, table ^ a & b]));
        }
        for input in (0..SMALL).filter(|&input| terms & !QUADRATIC != 0 && change(input) != 0) {
            let ([low, high], change, own) = (cofactors(table, input), change(input), INPUTS[input]);
            let [of_low, of_high] = [low, high].map(|half| self.cost(half));
            let of_change = self.cost(change) + u32::from(change != !0);
            let ways = [
                (of_low + of_change, Step::Product([own, change, low])),
                (of_high + of_change, Step::Product([!own, change, high])),
                (of_low + of_high + 1, Step::Choice(input, [low, high])),
            ];
            best = ways.into_iter().fold(best, |best, way| if way.0 < best.0 { way } else { best });
        }
        if self.plans.len() >= 1 << 20 {
            self.plans.clear();
        }
        self.plans.insert(table, best);
        best
    }

    /// A wide cover as its sum of products, or by its table if that takes fewer ANDs.
    fn sum(&mut self, builder: &mut Builder, cubes: &[u8], inputs: &[Wire]) -> Wire {
        if inputs.len() <= WIDE {
            let rows = |word: usize| {
                let fits = |cube: &&[u8]| {
                    (0..).zip(&cube[SMALL..]).all(|(at, &c)| c == b'-' || (c & 1) as usize == word >> at & 1)
                };
                cubes.chunks(inputs.len()).filter(fits).fold(0, |rows, cube| rows | product(cube))
            };
            let words: Vec<u64> = (0..1 << (inputs.len() - SMALL)).map(rows).collect();
            let rows: Vec<bool> =
                (0..64 * words.len()).map(|row| words[row / 64] >> (row % 64) & 1 == 1).collect();
            let (mut trial, [wires, _]) = Builder::new([inputs.len() as u32, 0]);
            self.wide(&mut trial, &rows, &wires);
            if trial.and_gates() < cubes.iter().filter(|&&each| each != b'-').count() {
                return self.wide(builder, &rows, inputs);
            }
        }
        let mut none = Vec::new();
        for cube in cubes.chunks(inputs.len()) {
            let used = cube.iter().zip(inputs).filter(|(each, _)| **each != b'-');
            let literals =
                used.map(|(&each, &wire)| if each == b'1' { wire } else { builder.inv(wire) }).collect();
            let product = builder.all(literals);
            none.push(builder.inv(product));
        }
        let none = builder.all(none);
        builder.inv(none)
    }

    /// Row i of `rows` is the value where the inputs spell i.
    pub fn wide(&mut self, builder: &mut Builder, rows: &[bool], inputs: &[Wire]) -> Wire {
        if inputs.len() <= SMALL {
            let table = (0..64).fold(0, |table, row| table | u64::from(rows[row % rows.len()]) << row);
            return self.table(builder, table, inputs);
        }
        let halves = |rows: &[bool], input: usize| {
            [0, 1].map(|bit| {
                (0..rows.len()).filter(|row| row >> input & 1 == bit).map(|row| rows[row]).collect::<Vec<_>>()
            })
        };
        let matters =
            |rows: &[bool], input: usize| (0..rows.len()).any(|row| rows[row] != rows[row ^ 1 << input]);
        let flips = |input: usize| (0..rows.len()).all(|row| rows[row] != rows[row ^ 1 << input]);
        // An input that is free comes first, and then the one whose halves depend on the fewest others.
        let price = |&input: &usize| match flips(input) || !matters(rows, input) {
            true => 0,
            false => {
                let support =
                    |half: &Vec<bool>| (0..inputs.len() - 1).filter(|&each| matters(half, each)).count();
                1 + halves(rows, input).iter().map(support).sum::<usize>()
            }
        };
        let input = (0..inputs.len()).min_by_key(price).expect("there are inputs");
        let ([low, high], rest) = (halves(rows, input), [&inputs[..input], &inputs[input + 1..]].concat());
        let first = self.wide(builder, &low, &rest);
        if low == high || flips(input) {
            return builder.xor(first, if low == high { ZERO } else { inputs[input] });
        }
        let second = self.wide(builder, &high, &rest);
        builder.mux(first, second, inputs[input])
    }
}

/// The table of a cube's first six inputs.
#[inline]
fn product(cube: &[u8]) -> u64 {
    cube.iter().zip(INPUTS).fold(!0, |rows, (each, input)| match each {
        b'1' => rows & input,
        b'0' => rows & !input,
        _ => rows,
    })
}

#[test]
fn the_masks_have_the_terms_of_their_degree() {
    let of_degree =
        |most| (0..64).filter(|term: &u64| term.count_ones() <= most).fold(0, |mask, term| mask | 1 << term);
    assert_eq!([LINEAR, QUADRATIC], [1, 2].map(of_degree));
}
