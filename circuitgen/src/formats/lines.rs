//! Splits a file into numbered lines and fields, without comments, blank lines or a byte-order mark.

use std::{collections::VecDeque, fmt::Display, io::Read, ops::Range};

use wide::u8x16;

use super::plain::{Layouts, Plain, Spelling};

/// The longest line. It holds the most inputs that a circuit may have.
const MAX_LINE_BYTES: usize = 96 << 20;
const READ_BYTES: u64 = 1 << 16;

pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
pub const NOT_TEXT: &str =
    "found a NUL byte, so this is not ASCII or UTF-8 text (is it UTF-16, or compressed?)";

/// A fault and where it is.
pub struct LineError {
    pub line: Option<u64>,
    pub cause: String,
}

pub struct Lines<R> {
    source: R,
    buffer: Vec<u8>,
    /// Where the next line starts in `buffer`.
    start: usize,
    lines_read: u64,
    /// Whether the last line ended in CR, so that an LF right after it ends no line of its own.
    after_cr: bool,
    peeked: VecDeque<(u64, Vec<u8>)>,
    current_peeked: Vec<u8>,
    current_number: u64,
    layouts: Layouts,
    is_binary: bool,
    /// Whether `buffer` has a `#`. Looking once is quicker than looking in each line.
    has_hash: bool,
}

impl<R: Read> Lines<R> {
    pub fn new(source: R) -> Self {
        Self {
            source,
            buffer: Vec::new(),
            start: 0,
            lines_read: 0,
            after_cr: false,
            peeked: VecDeque::new(),
            current_peeked: Vec::new(),
            current_number: 1,
            layouts: Layouts::default(),
            is_binary: false,
            has_hash: false,
        }
    }

    /// For a file that has any bytes between its lines, which [`byte`](Self::byte) reads.
    pub fn binary(source: R) -> Self {
        Self { is_binary: true, ..Self::new(source) }
    }

    #[inline]
    pub fn byte(&mut self) -> Result<Option<u8>, LineError> {
        if self.start == self.buffer.len() && !self.refill()? {
            return Ok(None);
        }
        self.start += 1;
        Ok(Some(self.buffer[self.start - 1]))
    }

    /// The next line that has content, trimmed.
    #[inline]
    pub fn next(&mut self) -> Result<Option<&[u8]>, LineError> {
        if let Some(peeked) = self.peeked.pop_front() {
            (self.current_number, self.current_peeked) = peeked;
            return Ok(Some(&self.current_peeked));
        }
        let Some(range) = self.content()? else { return Ok(None) };
        self.current_number = self.lines_read;
        Ok(Some(&self.buffer[range]))
    }

    /// As [`next`](Self::next), for a format in which a `#` starts a comment wherever it stands.
    #[inline]
    pub fn next_uncommented(&mut self) -> Result<Option<&[u8]>, LineError> {
        if !self.peeked.is_empty() {
            return Ok(self.next()?.map(without_comment));
        }
        let Some(range) = self.content()? else { return Ok(None) };
        self.current_number = self.lines_read;
        Ok(Some(if self.has_hash { without_comment(&self.buffer[range]) } else { &self.buffer[range] }))
    }

    /// Hands `take` the coming lines while they are plain gates, until it declines one.
    #[inline(always)]
    pub fn take_plain(&mut self, spelling: &Spelling, take: impl FnMut(Plain) -> Option<()>) {
        if !self.peeked.is_empty() {
            return;
        }
        if self.after_cr && self.buffer.get(self.start) == Some(&b'\n') {
            (self.start, self.after_cr) = (self.start + 1, false);
        }
        let (taken, rest) = self.layouts.read(&self.buffer[self.start..], spelling, take);
        if taken > 0 {
            self.lines_read += taken;
            (self.start, self.current_number, self.after_cr) =
                (self.buffer.len() - rest.len(), self.lines_read, false);
        }
    }

    /// Up to `count` of the coming lines, which [`next`](Self::next) will still return. A long one is the last.
    pub fn peek(&mut self, count: usize) -> Result<Vec<&[u8]>, LineError> {
        let mut long = None;
        while self.peeked.len() < count {
            let Some(range) = self.content()? else { break };
            if range.len() > READ_BYTES as usize {
                // It is put back, because copies of such lines would multiply the memory that the limit allows.
                (self.start, self.lines_read, self.after_cr) = (range.start, self.lines_read - 1, false);
                long = Some(&self.buffer[range]);
                break;
            }
            self.peeked.push_back((self.lines_read, self.buffer[range].to_vec()));
        }
        Ok(self.peeked.iter().map(|(_, line)| &line[..]).chain(long).take(count).collect())
    }

    /// A fault in the line that [`next`](Self::next) returned last.
    pub fn error(&self, cause: impl Display) -> LineError {
        LineError { line: Some(self.current_number), cause: cause.to_string() }
    }

    #[inline]
    fn content(&mut self) -> Result<Option<Range<usize>>, LineError> {
        while let Some(raw) = self.raw_line()? {
            let mut line = &self.buffer[raw.clone()];
            if self.lines_read == 1 {
                line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
            }
            line = line.trim_ascii_start();
            let (start, line) = (raw.end - line.len(), line.trim_ascii_end());
            if !line.is_empty() && !is_comment(line) {
                return Ok(Some(start..start + line.len()));
            }
        }
        Ok(None)
    }

    #[inline]
    fn raw_line(&mut self) -> Result<Option<Range<usize>>, LineError> {
        let mut searched = self.start;
        let end = loop {
            if let Some(offset) = position_of([b'\n', b'\r'], &self.buffer[searched..]) {
                break searched + offset;
            }
            searched = self.buffer.len() - self.start;
            if !self.refill()? {
                if searched == 0 {
                    return Ok(None);
                }
                self.buffer.push(b'\n');
            }
        };
        let rest_of_crlf = self.after_cr && end == self.start && self.buffer[end] == b'\n';
        self.lines_read += u64::from(!rest_of_crlf);
        self.after_cr = self.buffer[end] == b'\r';
        Ok(Some(std::mem::replace(&mut self.start, end + 1)..end))
    }

    /// Moves the unfinished line to the front and reads more. Returns whether there was more.
    fn refill(&mut self) -> Result<bool, LineError> {
        self.buffer.drain(..std::mem::take(&mut self.start));
        let kept = self.buffer.len();
        let fault = |line: u64, cause: String| LineError { line: Some(line), cause };
        if kept > MAX_LINE_BYTES {
            let cause = format!("the line is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20);
            return Err(fault(self.lines_read + 1, cause));
        }
        self.buffer.reserve(READ_BYTES as usize);
        let read = (&mut self.source).take(READ_BYTES).read_to_end(&mut self.buffer);
        let read = read.map_err(|error| LineError { line: None, cause: error.to_string() })?;
        if let Some(offset) = memchr::memchr(0, &self.buffer[kept..]).filter(|_| !self.is_binary) {
            let before = memchr::memchr_iter(b'\n', &self.buffer[kept..kept + offset]).count() as u64;
            return Err(fault(self.lines_read + 1 + before, NOT_TEXT.into()));
        }
        // A long line is not searched again at each refill.
        self.has_hash = kept > READ_BYTES as usize || memchr::memchr(b'#', &self.buffer).is_some();
        Ok(read > 0)
    }
}

/// As `memchr2`, whose call takes longer than searching a short line does.
#[inline(always)]
pub fn position_of([one, other]: [u8; 2], text: &[u8]) -> Option<usize> {
    let (chunks, tail) = text.as_chunks();
    for (&chunk, start) in chunks.iter().zip((0..).step_by(16)) {
        let [ones, others] =
            [one, other].map(|byte| u8x16::new(chunk).simd_eq(u8x16::splat(byte)).to_bitmask());
        if ones | others != 0 {
            return Some(start + (ones | others).trailing_zeros() as usize);
        }
    }
    Some(text.len() - tail.len() + tail.iter().position(|&byte| byte == one || byte == other)?)
}

#[inline]
pub fn is_comment(text: &[u8]) -> bool {
    matches!(text, [b'#', ..] | [b'/', b'/', ..])
}

pub fn without_comment(line: &[u8]) -> &[u8] {
    memchr::memchr(b'#', line).map_or(line, |comment| line[..comment].trim_ascii_end())
}

/// A line's fields, up to a comment.
#[inline]
pub fn fields(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = line;
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let text = rest.trim_ascii_start();
            let (field, after) = text.split_at(
                text.iter()
                    .position(|&byte| byte <= b' ' && byte.is_ascii_whitespace())
                    .unwrap_or(text.len()),
            );
            rest = after;
            Some(field).filter(|field| !field.is_empty() && !is_comment(field))
        },
    )
    .fuse()
}

/// A field as an integer of at most 18 digits.
#[inline]
pub fn integer(field: &[u8]) -> Result<i64, String> {
    let (sign, digits) = field.strip_prefix(b"-").map_or((1, field), |digits| (-1, digits));
    let mut valid = (1..=18).contains(&digits.len());
    let mut value = 0i64;
    for byte in digits {
        valid &= byte.is_ascii_digit();
        value = value.wrapping_mul(10).wrapping_add(i64::from(byte & 15));
    }
    if valid { Ok(sign * value) } else { Err(not_an_integer(field)) }
}

#[cold]
fn not_an_integer(field: &[u8]) -> String {
    format!("expected a whole number of at most 18 digits, found {}", quoted(field))
}

/// A field as it can be shown in a message. Only a short word is shown whole, because the file may be a party's
/// input, programming or key that was given by mistake.
pub fn quoted(field: &[u8]) -> String {
    if field.len() <= 16 && field.first().is_some_and(u8::is_ascii_alphabetic) {
        return format!("`{}`", String::from_utf8_lossy(field).escape_debug());
    }
    match field.iter().position(|byte| !byte.is_ascii_alphanumeric()) {
        Some(place) => {
            let around = String::from_utf8_lossy(&field[place..field.len().min(place + 4)]);
            let first: String = around.chars().take(1).flat_map(char::escape_default).collect();
            format!("a field with `{first}` in it")
        }
        None if field.iter().all(u8::is_ascii_digit) => format!("a number of {} digits", field.len()),
        None => format!("a field of {} letters and digits", field.len()),
    }
}
