//! The fast path for gate lines as programs write them: single spaces, short numbers, and nothing else.
//!
//! It only ever declines. The general readers take any line that it does not, and they alone report errors.

/// A line must fit in this many bytes, so that reading ahead needs no check of the length.
pub const WINDOW_BYTES: usize = 64;

/// Reads the line at the start of a window from left to right.
pub struct Plain<'a> {
    window: &'a [u8; WINDOW_BYTES],
    at: usize,
}

impl<'a> Plain<'a> {
    #[inline(always)]
    pub fn new(window: &'a [u8; WINDOW_BYTES]) -> Self {
        Self { window, at: 0 }
    }

    /// Whether these bytes come next. If so, they are passed over.
    #[inline(always)]
    pub fn skip<const N: usize>(&mut self, bytes: &[u8; N]) -> bool {
        let found = self.window[self.at..].first_chunk() == Some(bytes);
        if found {
            self.at += N;
        }
        found
    }

    /// A number of 1 to 8 digits, all converted at once. After a longer one, a digit comes next.
    #[inline(always)]
    pub fn number(&mut self) -> Option<i64> {
        const BYTES: u64 = u64::MAX / 255;
        let digits = u64::from_le_bytes(*self.window[self.at..].first_chunk()?) ^ (BYTES * u64::from(b'0'));
        // A carry out of a byte that is no digit disturbs only the bytes after it.
        let others = (digits.wrapping_add(BYTES * (0x80 - 10)) | digits) & (BYTES * 0x80);
        let count = others.trailing_zeros() as usize / 8;
        let digits = digits.checked_shl(64 - 8 * count as u32)?;
        let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
        self.at += count;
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
