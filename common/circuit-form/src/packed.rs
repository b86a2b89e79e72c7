//! Gates in their canonical encoding, which is a third of the size of a list of them and needs no encoding later.

use alloc::vec::Vec;

use crate::{Gate, Wire, code};

/// More than any gate takes, with the bytes that writing its last number clobbers.
const ROOM_BYTES: usize = 32;

/// Numbers in LEB128, one after the other.
#[derive(Clone, Debug, Default)]
pub(crate) struct Numbers {
    /// Longer than what is filled, so that writing and reading work on windows of a fixed length.
    buffer: Vec<u8>,
    filled: usize,
}

impl Numbers {
    #[inline(always)]
    pub fn put<const N: usize>(&mut self, numbers: [u32; N]) {
        if self.buffer.len() < self.filled + 2 * ROOM_BYTES {
            self.grow();
        }
        let (window, mut used) = (&mut self.buffer[self.filled..][..ROOM_BYTES], 0);
        for number in numbers {
            let (word, length) = leb128(number);
            window[used..][..8].copy_from_slice(&word.to_le_bytes());
            used += length;
        }
        self.filled += used;
    }

    #[cold]
    fn grow(&mut self) {
        self.buffer.resize(self.filled + 4096, 0);
    }

    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.filled]
    }
}

/// The bytes, lowest first, and how many they are.
#[inline(always)]
fn leb128(number: u32) -> (u64, usize) {
    let mut word = u64::from(number);
    for length in 1..5 {
        if number >> (7 * length) == 0 {
            return (word, length);
        }
        // Doubles all above this byte's seven bits, which frees the eighth.
        word += (word >> (8 * length - 1) << (8 * length - 1)) + (0x80 << (8 * length - 8));
    }
    (word, 5)
}

/// Reads a number that [`leb128`] wrote, so unlike the decoder it has nothing to check.
#[inline(always)]
fn read(window: &[u8; ROOM_BYTES], used: &mut usize) -> u32 {
    let bytes = &window[*used % 16..];
    let low = |place: usize| u32::from(bytes[place] & 0x7f) << (7 * place);
    let (number, length) = match bytes {
        [0..0x80, ..] => (low(0), 1),
        [_, 0..0x80, ..] => (low(0) | low(1), 2),
        [_, _, 0..0x80, ..] => (low(0) | low(1) | low(2), 3),
        [_, _, _, 0..0x80, ..] => (low(0) | low(1) | low(2) | low(3), 4),
        _ => (low(0) | low(1) | low(2) | low(3) | low(4), 5),
    };
    *used += length;
    number
}

/// A list of gates. Each names its operands by their distance from its own wire.
#[derive(Clone, Debug, Default)]
pub struct PackedGates {
    numbers: Numbers,
    len: usize,
}

impl PartialEq for PackedGates {
    fn eq(&self, other: &Self) -> bool {
        self.bytes() == other.bytes()
    }
}

impl Eq for PackedGates {}

impl PackedGates {
    /// Packs gates whose own wires count up from `first`.
    pub fn new(gates: impl IntoIterator<Item = Gate>, first: Wire) -> Self {
        let mut packed = Self::default();
        gates.into_iter().zip(first..).for_each(|(gate, own)| packed.push(gate, own));
        packed
    }

    /// Adds the gate that defines the wire `own`, and that reads only wires before it.
    #[inline(always)]
    pub fn push(&mut self, gate: Gate, own: Wire) {
        let (numbers, last) = (&mut self.numbers, own - 1);
        // Below 128, a number is its own byte.
        match gate {
            Gate::Xor(a, b) => numbers.put([code::XOR.into(), last - a, last - b]),
            Gate::And(a, b) => numbers.put([code::AND.into(), last - a, last - b]),
            Gate::Or(a, b) => numbers.put([code::OR.into(), last - a, last - b]),
            Gate::Inv(a) => numbers.put([code::INV.into(), last - a]),
            Gate::Mux(a, b, c) => numbers.put([code::MUX.into(), last - a, last - b, last - c]),
            Gate::Unchosen(a, b, c) => numbers.put([code::UNCHOSEN.into(), last - a, last - b, last - c]),
            Gate::Universal(a, b, c) => numbers.put([code::UNIVERSAL.into(), last - a, last - b, last - c]),
        }
        self.len += 1;
    }

    /// The same for an AND or else an XOR, without a branch on which it is.
    #[inline(always)]
    pub fn push_simple(&mut self, is_and: bool, a: Wire, b: Wire, own: Wire) {
        self.numbers.put([if is_and { code::AND } else { code::XOR }.into(), own - 1 - a, own - 1 - b]);
        self.len += 1;
    }

    /// The number of gates.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The gates, given the wires that they were packed for.
    #[inline(always)]
    pub fn iter(&self, own_wires: impl Iterator<Item = Wire> + Clone) -> impl Iterator<Item = Gate> + Clone {
        let mut rest = &self.numbers.buffer[..];
        own_wires.take(self.len).map(
            #[inline(always)]
            move |own| {
                let (window, mut used) = (rest.first_chunk().expect("room follows the last gate"), 1);
                let last = own - 1;
                let a = last - read(window, &mut used);
                let gate = match window[0] {
                    code::XOR => Gate::Xor(a, last - read(window, &mut used)),
                    code::AND => Gate::And(a, last - read(window, &mut used)),
                    code::INV => Gate::Inv(a),
                    code::OR => Gate::Or(a, last - read(window, &mut used)),
                    three => {
                        let (b, c) = (last - read(window, &mut used), last - read(window, &mut used));
                        match three {
                            code::MUX => Gate::Mux(a, b, c),
                            code::UNCHOSEN => Gate::Unchosen(a, b, c),
                            _ => Gate::Universal(a, b, c),
                        }
                    }
                };
                rest = &rest[used..];
                gate
            },
        )
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        self.numbers.bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_leb128_at_every_length() {
        for number in (0..32).flat_map(|bit| [(1 << bit) - 1, 1 << bit, 0xdead_beef >> bit]) {
            let mut numbers = Numbers::default();
            numbers.put([number]);
            let rests = (0..=number.max(1).ilog2() / 7).map(|place| number >> (7 * place));
            let expected: Vec<u8> =
                rests.map(|rest| rest as u8 & 0x7f | u8::from(rest > 0x7f) << 7).collect();
            assert_eq!(numbers.bytes(), expected);
        }
    }

    #[test]
    fn gates_come_back_as_they_went_in() {
        let first = 1 << 29;
        let gates = (0..3000).map(|index| {
            let [a, b, c] = [7, 11, 29].map(|period| first - (1 << (index % period)));
            let all = [Gate::Xor(a, b), Gate::And(b, c), Gate::Or(c, a), Gate::Inv(c), Gate::Mux(a, b, c)];
            [&all[..], &[Gate::Unchosen(c, b, a), Gate::Universal(c, c, c)]].concat()[index / 5 % 7]
        });
        assert!(PackedGates::new(gates.clone(), first).iter(first..).eq(gates));
    }
}
