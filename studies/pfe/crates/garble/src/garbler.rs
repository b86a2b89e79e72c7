//! Garbles gates, encodes inputs and decodes outputs, without a table of labels.
//!
//! Each label is derived afresh from its wire's number, wherever it is needed. So a wire number is only ever data for
//! AES, and like a truth table or an input it decides no branch, no address and no shift.

use circuit_form::Wire;
use sha2::{Digest, Sha256};

use crate::{
    Entropy,
    function::{GATE_BYTES, Gate, OUTPUT_BYTES},
    scheme::{Block, Permutation, Table, row_key},
};

/// This many gates or wires go through AES together, which keeps its pipeline full. The `aes` crate takes 8 or 30
/// blocks at a time on most processors, and any rest singly.
const GROUP: usize = 60;

/// The keys of one garbling.
pub struct Garbler {
    labels: Permutation,
    rows: Permutation,
    row_cipher_key: Block,
}

/// What AES makes of a wire's number with each colour.
type Derived = [Block; 2];

/// A wire's two labels.
struct Labels {
    by_colour: [u128; 2],
    /// The colour of the label for 0. It is the bit that the first label's own colour displaces, so no label shows it.
    flip: u8,
}

impl Labels {
    #[inline(always)]
    fn seeds(wire: Wire) -> Derived {
        [u128::from(wire).to_le_bytes(), (u128::from(wire) | 1 << 64).to_le_bytes()]
    }

    #[inline(always)]
    fn new(derived: &Derived) -> Self {
        let (first, second) = (u128::from_le_bytes(derived[0]), u128::from_le_bytes(derived[1]));
        Self { by_colour: [first & !1, second | 1], flip: first as u8 & 1 }
    }

    /// The label for the lowest bit of `value`.
    #[inline(always)]
    fn of(&self, value: u8) -> u128 {
        let ([first, second], mask) = (self.by_colour, u64::from((value ^ self.flip) & 1).wrapping_neg());
        first ^ (first ^ second) & (u128::from(mask) << 64 | u128::from(mask))
    }
}

/// Reorders a truth table so that colours index it instead of values.
#[inline(always)]
fn by_colours(table: u8, flip_a: u8, flip_b: u8) -> u8 {
    let halves = (table ^ table >> 2) & 0b0011 & flip_a.wrapping_neg();
    let table = table ^ halves ^ halves << 2;
    let neighbours = (table ^ table >> 1) & 0b0101 & flip_b.wrapping_neg();
    table ^ neighbours ^ neighbours << 1
}

/// 1 if `value` is 0, and else 0.
#[inline(always)]
fn is_zero(value: u128) -> u8 {
    ((!value & value.wrapping_sub(1)) >> 127) as u8
}

impl Garbler {
    /// The keys are the hash of all contributions, so one that is secret and new makes them so.
    pub fn new(contributions: &[Entropy]) -> Self {
        let hasher = Sha256::new_with_prefix(b"bench2pc pfe labels 1");
        let digest: [u8; 32] = hasher.chain_update(contributions.as_flattened()).finalize().into();
        let keys: &[Block] = digest.as_chunks().0;
        Self { labels: Permutation::new(&keys[0]), rows: Permutation::new(&keys[1]), row_cipher_key: keys[1] }
    }

    /// The key of the rows' permutation, which the evaluator needs. It says nothing about the labels.
    pub fn row_cipher_key(&self) -> &Block {
        &self.row_cipher_key
    }

    /// Fills in a table for each of `gates`, whose first defines the wire `first`.
    pub fn garble(&self, gates: &[[u8; GATE_BYTES]], first: Wire, tables: &mut [Table]) {
        assert_eq!(gates.len(), tables.len());
        let (mut derived, mut pads) = ([[Derived::default(); 3]; GROUP], [Table::default(); GROUP]);
        let groups = gates.chunks(GROUP).zip(tables.chunks_mut(GROUP));
        for ((gates, tables), first) in groups.zip((first..).step_by(GROUP)) {
            let (derived, pads) = (&mut derived[..gates.len()], &mut pads[..gates.len()]);
            let gates = || gates.iter().map(Gate::from_bytes).zip(first..);
            for (derived, (gate, own)) in derived.iter_mut().zip(gates()) {
                *derived = [Labels::seeds(gate.a), Labels::seeds(gate.b), Labels::seeds(own)];
            }
            self.labels.apply(derived.as_flattened_mut().as_flattened_mut());

            for (((table, pad), [a, b, result]), (gate, own)) in
                tables.iter_mut().zip(&mut *pads).zip(&*derived).zip(gates())
            {
                let (a, b, result) = (Labels::new(a), Labels::new(b), Labels::new(result));
                let values = by_colours(gate.table, a.flip, b.flip);
                for row in 0..4 {
                    let key = row_key(a.by_colour[row / 2], b.by_colour[row % 2], own);
                    pad[row] = key.to_le_bytes();
                    table[row] = (key ^ result.of(values >> row)).to_le_bytes();
                }
            }
            self.rows.apply(pads.as_flattened_mut());
            let rows = tables.as_flattened_mut().as_flattened_mut();
            rows.iter_mut().zip(pads.as_flattened().as_flattened()).for_each(|(byte, pad)| *byte ^= pad);
        }
    }

    /// Fills in the labels of the wires from `first` on. The lowest bit of `value(wire)` is a wire's value.
    pub fn encode(&self, first: Wire, value: impl Fn(Wire) -> u8, labels: &mut [Block]) {
        let wire = |index: usize| first + index as Wire;
        self.each_wire(labels.len(), wire, |index, both| {
            labels[index] = both.of(value(wire(index))).to_le_bytes();
        });
    }

    /// Calls `put` with the index and the value of each label, which should be of the wire with the same index.
    /// Returns 1 if all of them are genuine. Otherwise it returns 0, and the values mean nothing.
    pub fn decode(
        &self,
        wires: &[[u8; OUTPUT_BYTES]],
        labels: &[Block],
        mut put: impl FnMut(usize, u8),
    ) -> u8 {
        assert_eq!(wires.len(), labels.len());
        let mut differences = 0;
        self.each_wire(
            wires.len(),
            |index| Wire::from_le_bytes(wires[index]),
            |index, both| {
                let value = (labels[index][0] ^ both.flip) & 1;
                differences |= u128::from_le_bytes(labels[index]) ^ both.of(value);
                put(index, value);
            },
        );
        is_zero(differences)
    }

    fn each_wire(&self, count: usize, wire: impl Fn(usize) -> Wire, mut visit: impl FnMut(usize, Labels)) {
        let mut derived = [Derived::default(); GROUP];
        for start in (0..count).step_by(GROUP) {
            let derived = &mut derived[..GROUP.min(count - start)];
            derived.iter_mut().zip(start..).for_each(|(each, index)| *each = Labels::seeds(wire(index)));
            self.labels.apply(derived.as_flattened_mut());
            derived.iter().zip(start..).for_each(|(each, index)| visit(index, Labels::new(each)));
        }
    }
}
