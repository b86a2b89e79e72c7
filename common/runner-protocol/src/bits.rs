//! Inputs and outputs. They can be a role's largest piece of memory, so they are text only on their way in and out.

use std::fmt::{self, Write};

use serde::{Serialize, Serializer};
use zeroize::Zeroizing;

/// Packed bits, which are wiped on drop. It is collected from bits, and written as `0` and `1` characters.
#[derive(Default)]
pub struct BitString {
    bytes: Zeroizing<Vec<u8>>,
    len: usize,
}

impl BitString {
    pub(crate) fn push(&mut self, bit: bool) {
        self.bytes.resize(self.len / 8 + 1, 0);
        self.bytes[self.len / 8] |= u8::from(bit) << (self.len % 8);
        self.len += 1;
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = bool> + '_ {
        (0..self.len).map(|index| self.bytes[index / 8] >> (index % 8) & 1 == 1)
    }
}

impl FromIterator<bool> for BitString {
    fn from_iter<I: IntoIterator<Item = bool>>(bits: I) -> Self {
        let mut all = Self::default();
        bits.into_iter().for_each(|bit| all.push(bit));
        all
    }
}

impl fmt::Display for BitString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|bit| f.write_char(char::from(b'0' + u8::from(bit))))
    }
}

impl Serialize for BitString {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
