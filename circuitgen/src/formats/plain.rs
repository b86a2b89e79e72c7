//! The fast path for gate lines as programs write them: single spaces, short numbers, and nothing else.
//!
//! It only ever declines. The general readers take any line that it does not, and they alone report errors.

use wide::u8x16;

/// A line's numbers must end within this many bytes.
const LINE_BYTES: usize = 32;
/// More follow, so that reading ahead needs no check of the length.
pub const WINDOW_BYTES: usize = 80;

/// Reads the line at the start of a window from left to right.
pub struct Plain<'a> {
    window: &'a [u8; WINDOW_BYTES],
    at: usize,
    /// A bit for each byte from `at` on that is no digit. Found all at once, so that no field waits for the last.
    stops: u64,
}

impl<'a> Plain<'a> {
    #[inline(always)]
    pub fn new(window: &'a [u8; WINDOW_BYTES]) -> Self {
        let digits = window[..LINE_BYTES].as_chunks().0.iter().rfold(0, |digits, &bytes| {
            let values = u8x16::new(bytes) - u8x16::splat(b'0');
            digits << 16 | u64::from(values.min(u8x16::splat(9)).simd_eq(values).to_bitmask())
        });
        Self { window, at: 0, stops: !digits }
    }

    #[inline(always)]
    fn ahead<const N: usize>(&self) -> &[u8; N] {
        self.window[self.at % 64..].first_chunk().expect("the window has room to read ahead")
    }

    /// Whether these bytes come next. If so, they are passed over.
    #[inline(always)]
    pub fn skip<const N: usize>(&mut self, bytes: &[u8; N]) -> bool {
        let found = self.ahead() == bytes;
        if found {
            self.at += N;
            bytes
                .iter()
                .filter(|byte| !byte.is_ascii_digit())
                .for_each(|_| self.stops &= self.stops.wrapping_sub(1));
        }
        found
    }

    /// A number of 1 to 8 digits, all converted at once.
    #[inline(always)]
    pub fn number(&mut self) -> Option<i64> {
        let end = self.stops.trailing_zeros() as usize;
        let count = Some(end.wrapping_sub(self.at)).filter(|count| (1..=8).contains(count))?;
        let digits = (u64::from_le_bytes(*self.ahead()) << (64 - 8 * count)) & 0x0f0f_0f0f_0f0f_0f0f;
        let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
        self.at = end;
        Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64)
    }

    /// A number and the space after it.
    #[inline(always)]
    pub fn field(&mut self) -> Option<i64> {
        self.number().filter(|_| self.skip(b" "))
    }

    /// The line's length with its line end, if that comes next.
    #[inline(always)]
    pub fn end(mut self) -> Option<usize> {
        (self.skip(b"\n") || self.skip(b"\r\n")).then_some(self.at)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_agree_with_the_standard_parser_whatever_follows_them() {
        for digits in
            ["", "0", "7", "09", "123", "9999", "50607", "999999", "1000000", "98765432", "99999999"]
        {
            for next in (0..=255).filter(|byte: &u8| !byte.is_ascii_digit()) {
                let mut window = [b'5'; WINDOW_BYTES];
                window[..=digits.len()].copy_from_slice(&[digits.as_bytes(), &[next]].concat());
                let mut line = Plain::new(&window);
                assert_eq!((line.number(), line.at), (digits.parse().ok(), digits.len()));
            }
        }
        let mut window = [b' '; WINDOW_BYTES];
        window[..9].copy_from_slice(b"123456789");
        assert_eq!(Plain::new(&window).field(), None);
    }
}
