//! The fast path for gate lines as programs write them: single spaces, short numbers, and nothing else.
//!
//! Such a line mostly differs from the one before in its digits alone. So a line is taken apart once, and those
//! after it are only compared with it. The path only ever declines: the general readers take any line that it does
//! not, and they alone report errors.

use wide::u8x16;

/// A line must fit in this many bytes.
const LINE_BYTES: usize = 48;
/// Those, and room for reading eight bytes at any place that six bits can name.
const WINDOW_BYTES: usize = 72;

type Window = [u8; WINDOW_BYTES];

/// How a format writes an XOR or an AND.
pub struct Spelling {
    /// What stands before and after the three wire ids, with `?` for each letter of the gate's name, if it has one.
    pub before: &'static [u8],
    pub after: &'static [u8],
    pub xor: &'static [u8],
    pub and: &'static [u8],
}

/// An XOR or an AND, by its wire ids.
pub struct Plain {
    pub is_and: bool,
    pub a: i64,
    pub b: i64,
    pub out: i64,
}

/// The layouts that a file has used lately.
#[derive(Default)]
pub struct Layouts {
    known: Vec<Layout>,
    oldest: usize,
}

impl Layouts {
    /// Enough for every likely pair of lengths of two operands.
    const MOST: usize = 16;

    /// Hands `take` the gates at the start of `text` until it declines one. Returns the lines taken, and the rest.
    #[inline(always)]
    pub fn read<'a>(
        &mut self,
        mut text: &'a [u8],
        spelling: &Spelling,
        mut take: impl FnMut(Plain) -> Option<()>,
    ) -> (u64, &'a [u8]) {
        let mut lines = 0;
        while let Some(layout) = text.first_chunk().and_then(|window| self.find(window, spelling)) {
            while let Some(window) = text.first_chunk().filter(|window| layout.fits(window)) {
                if layout.gate(window, spelling).and_then(&mut take).is_none() {
                    return (lines, text);
                }
                (lines, text) = (lines + 1, &text[layout.length..]);
            }
        }
        (lines, text)
    }

    #[inline(always)]
    fn find(&mut self, window: &Window, spelling: &Spelling) -> Option<&Layout> {
        let index = match self.known.iter().position(|layout| layout.fits(window)) {
            Some(index) => index,
            None => self.learn(window, spelling)?,
        };
        Some(&self.known[index])
    }

    #[inline(never)]
    fn learn(&mut self, window: &Window, spelling: &Spelling) -> Option<usize> {
        let (layout, index) = (Layout::of(window, spelling)?, self.oldest);
        match self.known.get_mut(index) {
            Some(known) => *known = layout,
            None => self.known.push(layout),
        }
        self.oldest = (index + 1) % Self::MOST;
        Some(index)
    }
}

/// Where a line has what.
struct Layout {
    /// Byte by byte, the least value that the line may have, and by how much it may be greater.
    least: [u8x16; LINE_BYTES / 16],
    range: [u8x16; LINE_BYTES / 16],
    /// Where each id starts, and the factor that moves its digits to the end of eight bytes.
    ids: [(usize, u64); 3],
    name: usize,
    length: usize,
}

impl Layout {
    /// The layout of the window's first line, which then fits it.
    fn of(window: &Window, Spelling { before, after, .. }: &Spelling) -> Option<Self> {
        let (mut pattern, mut ids) = (before.to_vec(), [(0, 0); 3]);
        for (id, separator) in ids.iter_mut().zip([&b" "[..], b" ", after]) {
            let digits = window[pattern.len()..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            *id = (pattern.len(), 1 << (64 - 8 * Some(digits).filter(|digits| (1..=8).contains(digits))?));
            pattern.extend([b'#'; 8][..digits].iter().chain(separator));
        }
        pattern.extend(if window[pattern.len()] == b'\r' { &b"\r\n"[..] } else { b"\n" });
        let (mut least, mut range) = ([0; LINE_BYTES], [u8::MAX; LINE_BYTES]);
        for (index, &byte) in pattern.iter().enumerate() {
            (least[index], range[index]) = match byte {
                b'#' => (b'0', 9),
                b'?' => (b'A', 25),
                _ => (byte, 0),
            };
        }
        let (name, length) = (pattern.iter().position(|&byte| byte == b'?').unwrap_or(0), pattern.len());
        Some(Self { least: vectors(&least), range: vectors(&range), ids, name, length })
            .filter(|layout| layout.fits(window))
    }

    #[inline(always)]
    fn fits(&self, window: &Window) -> bool {
        let bytes = vectors(window);
        let excess = |index: usize| (bytes[index] - self.least[index]).saturating_sub(self.range[index]);
        (excess(0) | excess(1) | excess(2)).simd_eq(u8x16::splat(0)).all()
    }

    /// Converts each id's digits all at once.
    #[inline(always)]
    fn gate(&self, window: &Window, Spelling { xor, and, .. }: &Spelling) -> Option<Plain> {
        let id = |index: usize| {
            let (start, factor) = self.ids[index];
            let bytes = window[start % 64..].first_chunk().expect("the window has room");
            let digits = u64::from_le_bytes(*bytes).wrapping_mul(factor) & 0x0f0f_0f0f_0f0f_0f0f;
            let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
            let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
            (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64
        };
        let name = &window[self.name % 64..];
        let is_and = name.starts_with(and);
        (is_and || name.starts_with(xor)).then(|| Plain { is_and, a: id(0), b: id(1), out: id(2) })
    }
}

#[inline(always)]
fn vectors(bytes: &[u8]) -> [u8x16; LINE_BYTES / 16] {
    std::array::from_fn(|index| u8x16::new(bytes.as_chunks().0[index]))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPELLING: Spelling = Spelling { before: b"2 1 ", after: b" ???", xor: b"XOR", and: b"AND" };

    fn read(text: &str) -> Vec<(bool, [i64; 3])> {
        let (mut gates, text) = (vec![], format!("{text}{}", " ".repeat(WINDOW_BYTES)));
        Layouts::default().read(text.as_bytes(), &SPELLING, |gate| {
            gates.push((gate.is_and, [gate.a, gate.b, gate.out]));
            Some(())
        });
        gates
    }

    #[test]
    fn ids_of_every_length_in_every_place() {
        let id = |choice: u32| [98765432, 10000000, 99999999][choice as usize % 3] / 10i64.pow(choice % 8);
        let gates: Vec<_> =
            (0..2000).map(|index| (index % 5 < 2, [index, index / 8, index / 64].map(id))).collect();
        let line = |(is_and, [a, b, out]): &(bool, [i64; 3])| {
            format!("2 1 {a} {b} {out} {}\r\n", if *is_and { "AND" } else { "XOR" })
        };
        assert_eq!(read(&gates.iter().map(line).collect::<String>()), gates);
    }

    #[test]
    fn it_stops_at_any_other_line() {
        for other in
            ["2 1 1 2 3 NOR", "2 1 1 : 3 AND", "2 1 / 2 3 AND", "2 1 123456789 2 3 AND", "2 1 1 2 3 AND "]
        {
            assert_eq!(read(&format!("2 1 1 2 3 AND\n{other}\n2 1 1 2 3 AND\n")), [(true, [1, 2, 3])]);
        }
    }
}
