//! Bit strings that may be secret: packed, wiped on drop, and converted without branching on a bit.

use alloc::{string::String, vec, vec::Vec};
use core::{fmt, str::FromStr};

use zeroize::Zeroizing;

/// A bit string. Bit `i` is bit `i % 8` of byte `i / 8`, and the last byte's spare bits are 0.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Bits {
    bytes: Zeroizing<Vec<u8>>,
    len: usize,
}

impl Bits {
    /// `len` zeros.
    pub fn zeros(len: usize) -> Self {
        Self { bytes: Zeroizing::new(vec![0; len.div_ceil(8)]), len }
    }

    /// The string whose bit `i` is `bit(i)`.
    pub fn from_fn(len: usize, mut bit: impl FnMut(usize) -> bool) -> Self {
        let mut bits = Self::zeros(len);
        for index in 0..len {
            bits.bytes[index / 8] |= u8::from(bit(index)) << (index % 8);
        }
        bits
    }

    /// The string of these bits.
    pub fn of(mut bits: impl ExactSizeIterator<Item = bool>) -> Self {
        Self::from_fn(bits.len(), |_| bits.next().unwrap_or(false))
    }

    /// The first `len` bits of `bytes`, or `None` unless `bytes` has just the length for them.
    pub fn from_packed(bytes: &[u8], len: usize) -> Option<Self> {
        (bytes.len() == len.div_ceil(8)).then(|| Self::trimmed(bytes.to_vec(), len))
    }

    fn trimmed(mut bytes: Vec<u8>, len: usize) -> Self {
        if let Some(last) = bytes.last_mut() {
            *last &= u8::MAX >> (len.next_multiple_of(8) - len);
        }
        Self { bytes: Zeroizing::new(bytes), len }
    }

    /// The parts, one after the other.
    pub fn concat(parts: &[Bits]) -> Self {
        let mut bits = parts.iter().flat_map(Bits::iter);
        Self::from_fn(parts.iter().map(Bits::len).sum(), |_| bits.next().unwrap_or(false))
    }

    /// The number of bits.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no bits.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Bit `index`, which must be below [`len`](Self::len).
    #[inline]
    pub fn get(&self, index: usize) -> bool {
        packed_bit(&self.bytes, index) == 1
    }

    /// The bits in order.
    pub fn iter(&self) -> impl Iterator<Item = bool> + '_ {
        (0..self.len).map(|index| self.get(index))
    }

    /// The XOR with a string that is at least as long.
    pub fn xor(&self, other: &Bits) -> Bits {
        let others = &other.bytes[..self.bytes.len()];
        Self::trimmed(self.bytes.iter().zip(others).map(|(ours, theirs)| ours ^ theirs).collect(), self.len)
    }

    /// The packed bytes.
    pub fn packed(&self) -> &[u8] {
        &self.bytes
    }

    /// The bits as `0` and `1` characters.
    pub fn to_text(&self) -> String {
        self.iter().map(|bit| char::from(b'0' + u8::from(bit))).collect()
    }
}

/// Bit `index` of packed bytes, as 0 or 1.
#[inline]
pub fn packed_bit(bytes: &[u8], index: usize) -> u8 {
    (bytes[index / 8] >> (index % 8)) & 1
}

/// Shows only the length, so that a secret cannot reach a log by accident.
impl fmt::Debug for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{} bits>", self.len)
    }
}

/// Text that is not a bit string. It names the place but not the text, which may be secret.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("character {0} is neither 0 nor 1")]
pub struct NotABit(pub usize);

impl FromStr for Bits {
    type Err = NotABit;

    fn from_str(text: &str) -> Result<Self, NotABit> {
        let text = text.as_bytes();
        match text.iter().position(|byte| byte | 1 != b'1') {
            Some(index) => Err(NotABit(index + 1)),
            None => Ok(Self::from_fn(text.len(), |index| text[index] & 1 == 1)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_character_is_the_lowest_bit() {
        let bits: Bits = "100000001".parse().unwrap();
        assert_eq!(bits.packed(), [1, 1]);
        assert_eq!(bits.to_text(), "100000001");
    }

    #[test]
    fn spare_bits_are_cleared_and_lengths_are_checked() {
        assert_eq!(Bits::from_packed(&[0xff], 3).unwrap().packed(), [7]);
        assert_eq!(Bits::from_packed(&[0, 0], 8), None);
    }

    #[test]
    fn neither_errors_nor_debug_output_show_the_bits() {
        assert_eq!("0121".parse::<Bits>(), Err(NotABit(3)));
        assert_eq!(alloc::format!("{:?}", "0110".parse::<Bits>().unwrap()), "<4 bits>");
    }
}
