//! Validates and hashes a canonical encoding as it arrives. No length, index or order in it is trusted.

use alloc::{collections::TryReserveError, vec::Vec};

use sha2::{Digest, Sha256};

use crate::{
    CircuitHash, FIRST_INPUT, Gate, MAGIC, MAX_GATES, MAX_GROUPS, MAX_INPUTS, MAX_OUTPUTS, Shape, VERSION,
    Wire, code,
};

/// Why bytes are not a circuit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// The magic number or the version is wrong.
    #[error("not a canonical circuit of version {VERSION}")]
    Foreign,
    /// A count is past its limit.
    #[error("the circuit is past a limit on its gates, inputs or outputs")]
    TooLarge,
    /// A number has a shorter spelling, or does not fit 32 bits.
    #[error("a number is not in its canonical form")]
    BadNumber,
    /// A gate code means nothing.
    #[error("unknown gate code")]
    UnknownGate,
    /// A distance reaches back past the first wire.
    #[error("a gate or output reads a wire that does not exist")]
    UndefinedWire,
    /// The bytes ended early.
    #[error("the circuit is cut short")]
    Truncated,
    /// Bytes follow the last output.
    #[error("bytes follow the end of the circuit")]
    TrailingBytes,
    /// An allocation failed.
    #[error("the circuit does not fit in memory")]
    OutOfMemory,
}

impl From<TryReserveError> for DecodeError {
    fn from(_: TryReserveError) -> Self {
        DecodeError::OutOfMemory
    }
}

/// Receives a circuit from the [`Decoder`]. Every wire that it is handed has been defined.
pub trait GateSink: Sized {
    /// Starts a circuit whose counts are within the limits.
    fn begin(shape: Shape) -> Result<Self, TryReserveError>;
    /// Adds the next gate.
    fn gate(&mut self, gate: Gate) -> Result<(), TryReserveError>;
    /// Adds the next output.
    fn output(&mut self, wire: Wire) -> Result<(), TryReserveError>;
}

/// Decodes one circuit from chunks that may be cut anywhere.
pub struct Decoder<S> {
    hasher: Sha256,
    /// The start of an item that the last chunk cut.
    pending: Vec<u8>,
    body: Option<Body<S>>,
}

struct Body<S> {
    sink: S,
    shape: Shape,
    next: Wire,
    gates_left: u32,
    outputs_left: u32,
}

impl<S: GateSink> Body<S> {
    /// The fast path: takes ANDs and XORs while they are whole and right, and returns the bytes from the first that is not.
    #[inline(never)]
    fn simple_gates<'a>(&mut self, mut bytes: &'a [u8]) -> Result<&'a [u8], TryReserveError> {
        let (mut last, end) = (self.next - 1, self.next - 1 + self.gates_left);
        // Within a window of a known length, the cursor's checks for the end fall away.
        while let Some(window @ [code @ (code::XOR | code::AND), ..]) =
            bytes.first_chunk::<11>().filter(|_| last < end)
        {
            let mut cursor = Cursor(&window[1..]);
            let (Ok(a), Ok(b)) = (cursor.wire(last + 1), cursor.wire(last + 1)) else { break };
            self.sink.gate(if *code == code::AND { Gate::And(a, b) } else { Gate::Xor(a, b) })?;
            (bytes, last) = (&bytes[window.len() - cursor.0.len()..], last + 1);
        }
        (self.next, self.gates_left) = (last + 1, end - last);
        Ok(bytes)
    }
}

impl<S> Default for Decoder<S> {
    fn default() -> Self {
        Self { hasher: Sha256::new(), pending: Vec::new(), body: None }
    }
}

impl<S: GateSink> Decoder<S> {
    /// Takes the next chunk. An error consumes the decoder, so a bad circuit cannot be continued.
    pub fn feed(mut self, chunk: &[u8]) -> Result<Self, DecodeError> {
        self.hasher.update(chunk);
        let mut bytes = core::mem::take(&mut self.pending);
        bytes.try_reserve(chunk.len())?;
        bytes.extend_from_slice(chunk);

        let mut rest = &bytes[..];
        while !rest.is_empty() {
            if let Some(body) = &mut self.body {
                rest = body.simple_gates(rest)?;
                if rest.is_empty() {
                    break;
                }
            }
            let mut cursor = Cursor(rest);
            match self.item(&mut cursor) {
                Ok(()) => rest = cursor.0,
                Err(DecodeError::Truncated) => break,
                Err(error) => return Err(error),
            }
        }
        bytes.drain(..bytes.len() - rest.len());
        self.pending = bytes;
        Ok(self)
    }

    /// Returns the circuit and its hash, if all of it has arrived.
    pub fn finish(self) -> Result<(S, CircuitHash), DecodeError> {
        match self.body {
            Some(Body { sink, gates_left: 0, outputs_left: 0, .. }) => {
                Ok((sink, self.hasher.finalize().into()))
            }
            _ => Err(DecodeError::Truncated),
        }
    }

    /// Decodes the header, one gate or one output. Nothing changes unless the whole item is there.
    #[inline]
    fn item(&mut self, cursor: &mut Cursor) -> Result<(), DecodeError> {
        match &mut self.body {
            Some(body) if body.gates_left > 0 => {
                let gate = cursor.gate(body.next)?;
                if matches!(gate, Gate::Universal(_, _, table) if !body.shape.holds_table(table)) {
                    return Err(DecodeError::UndefinedWire);
                }
                body.sink.gate(gate)?;
                body.next += 1;
                body.gates_left -= 1;
            }
            Some(body) if body.outputs_left > 0 => {
                body.sink.output(cursor.wire(body.next)?)?;
                body.outputs_left -= 1;
            }
            Some(_) => return Err(DecodeError::TrailingBytes),
            None => {
                let shape = cursor.header()?;
                let (next, gates_left, outputs_left) =
                    (FIRST_INPUT + shape.inputs(), shape.gates, shape.outputs);
                self.body =
                    Some(Body { sink: S::begin(shape.clone())?, shape, next, gates_left, outputs_left });
            }
        }
        Ok(())
    }
}

struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    #[inline]
    fn byte(&mut self) -> Result<u8, DecodeError> {
        self.0.split_off_first().copied().ok_or(DecodeError::Truncated)
    }

    /// Up to four bytes are spelled out, which is enough for any distance.
    #[inline(always)]
    fn number(&mut self) -> Result<u32, DecodeError> {
        let low = |byte: u8| u32::from(byte & 0x7f);
        let (value, length) = match *self.0 {
            [a @ ..0x80, ..] => (low(a), 1),
            [a, b @ 1..0x80, ..] => (low(a) | low(b) << 7, 2),
            [a, b @ 0x80..=0xff, c @ 1..0x80, ..] => (low(a) | low(b) << 7 | low(c) << 14, 3),
            [a, b @ 0x80..=0xff, c @ 0x80..=0xff, d @ 1..0x80, ..] => {
                (low(a) | low(b) << 7 | low(c) << 14 | low(d) << 21, 4)
            }
            _ => {
                let mut rest = Cursor(self.0);
                (rest.any_number()?, self.0.len() - rest.0.len())
            }
        };
        self.0 = &self.0[length..];
        Ok(value)
    }

    #[inline(never)]
    fn any_number(&mut self) -> Result<u32, DecodeError> {
        let mut value = 0;
        for place in 0..5 {
            let byte = self.byte()?;
            value |= u32::from(byte & 0x7f) << (7 * place);
            if byte < 0x80 {
                let (shortest, fits) = (byte != 0 || place == 0, byte < 16 || place < 4);
                return if shortest && fits { Ok(value) } else { Err(DecodeError::BadNumber) };
            }
        }
        Err(DecodeError::BadNumber)
    }

    fn count(&mut self, limit: u32) -> Result<u32, DecodeError> {
        Some(self.number()?).filter(|&count| count <= limit).ok_or(DecodeError::TooLarge)
    }

    #[inline(always)]
    fn wire(&mut self, next: Wire) -> Result<Wire, DecodeError> {
        (next - 1).checked_sub(self.number()?).ok_or(DecodeError::UndefinedWire)
    }

    #[inline(always)]
    fn gate(&mut self, next: Wire) -> Result<Gate, DecodeError> {
        Ok(match self.byte()? {
            code::XOR => Gate::Xor(self.wire(next)?, self.wire(next)?),
            code::AND => Gate::And(self.wire(next)?, self.wire(next)?),
            code::OR => Gate::Or(self.wire(next)?, self.wire(next)?),
            code::INV => Gate::Inv(self.wire(next)?),
            code::MUX => Gate::Mux(self.wire(next)?, self.wire(next)?, self.wire(next)?),
            code::UNCHOSEN => Gate::Unchosen(self.wire(next)?, self.wire(next)?, self.wire(next)?),
            code::UNIVERSAL => Gate::Universal(self.wire(next)?, self.wire(next)?, self.wire(next)?),
            _ => return Err(DecodeError::UnknownGate),
        })
    }

    fn header(&mut self) -> Result<Shape, DecodeError> {
        for &expected in MAGIC.iter().chain(&[VERSION]) {
            if self.byte()? != expected {
                return Err(DecodeError::Foreign);
            }
        }
        let universal = self
            .count(1)
            .map_err(|error| if error == DecodeError::Truncated { error } else { DecodeError::Foreign })?
            == 1;
        let (gates, outputs) = (self.count(MAX_GATES)?, self.count(MAX_OUTPUTS)?);
        let groups = self.count(MAX_GROUPS)?;
        let mut input_groups = Vec::new();
        input_groups.try_reserve_exact(groups as usize)?;
        let mut room = MAX_INPUTS;
        for _ in 0..groups {
            let size = self.count(room)?;
            room -= size;
            input_groups.push(size);
        }
        Ok(Shape { universal, input_groups, gates, outputs })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloc::vec;

    #[derive(Debug, PartialEq)]
    struct Collected(Vec<u32>, Vec<Gate>, Vec<Wire>);

    impl GateSink for Collected {
        fn begin(shape: Shape) -> Result<Self, TryReserveError> {
            Ok(Self(shape.input_groups, vec![], vec![]))
        }
        fn gate(&mut self, gate: Gate) -> Result<(), TryReserveError> {
            self.1.push(gate);
            Ok(())
        }
        fn output(&mut self, wire: Wire) -> Result<(), TryReserveError> {
            self.2.push(wire);
            Ok(())
        }
    }

    fn decode(bytes: &[u8], chunk: usize) -> Result<(Collected, CircuitHash), DecodeError> {
        bytes.chunks(chunk).try_fold(Decoder::default(), Decoder::feed)?.finish()
    }

    fn encoded(circuit: &Collected) -> (Vec<u8>, CircuitHash) {
        let shape = Shape { input_groups: circuit.0.clone(), ..Shape::default() };
        let gates = crate::PackedGates::new(circuit.1.iter().copied(), FIRST_INPUT + shape.inputs());
        let encoding = crate::Encoding::new(&shape, &gates, &circuit.2);
        (encoding.chunks().flatten().copied().collect(), encoding.hash())
    }

    #[test]
    fn short_numbers_are_read_as_any_others_are() {
        let bytes = [0, 1, 0x0f, 0x10, 0x7f, 0x80, 0x81, 0xff];
        for case in 0..1 << 15 {
            let text = [0, 3, 6, 9, 12].map(|shift| bytes[case >> shift & 7]);
            let (mut fast, mut general) = (Cursor(&text[..case % 6]), Cursor(&text[..case % 6]));
            assert_eq!(
                fast.number().map(|value| (value, fast.0)),
                general.any_number().map(|value| (value, general.0))
            );
        }
    }

    #[test]
    fn version_1_is_fixed() {
        let circuit = Collected(vec![1, 1], vec![Gate::And(2, 3), Gate::Inv(4)], vec![5, 1]);
        assert_eq!(encoded(&circuit).0, b"B2PC\x01\x00\x02\x02\x02\x01\x01\x01\x01\x00\x03\x00\x00\x04");
    }

    #[test]
    fn any_chunking_gives_the_circuit_and_any_prefix_is_refused() {
        let gates =
            vec![Gate::Xor(2, 301), Gate::And(0, 302), Gate::Or(1, 2), Gate::Inv(304), Gate::Mux(2, 3, 305)];
        let circuit = Collected(vec![100, 0, 200], gates, vec![306, 2, 0]);
        let (bytes, hash) = encoded(&circuit);
        for size in 1..=bytes.len() {
            let (decoded, decoded_hash) = decode(&bytes, size).unwrap();
            assert_eq!((&decoded, decoded_hash), (&circuit, hash));
            assert_eq!(decode(&bytes[..size - 1], 3), Err(DecodeError::Truncated));
        }
    }

    #[test]
    fn malformed_encodings_are_refused() {
        for (bytes, error) in [
            (&b"B2PC\x02"[..], DecodeError::Foreign),
            (b"B2PC\x01\x02", DecodeError::Foreign),
            // A universal gate whose programming would run past the three bits that there are.
            (b"B2PC\x01\x01\x01\x00\x01\x03\x06\x00\x00\x02", DecodeError::UndefinedWire),
            (b"B2PC\x01\x00\xff\xff\xff\xff\x0f", DecodeError::TooLarge),
            (b"B2PC\x01\x00\x00\x00\x02\x80\x80\x80\x04\x80\x80\x80\x04", DecodeError::TooLarge),
            (b"B2PC\x01\x00\xff\xff\xff\xff\x1f", DecodeError::BadNumber),
            (b"B2PC\x01\x00\x81\x00", DecodeError::BadNumber),
            (b"B2PC\x01\x00\x01\x00\x00\x7f", DecodeError::UnknownGate),
            (b"B2PC\x01\x00\x01\x00\x00\x03\x02", DecodeError::UndefinedWire),
            (b"B2PC\x01\x00\x00\x01\x00\x02", DecodeError::UndefinedWire),
            (b"B2PC\x01\x00\x00\x01\x00\x01\x00", DecodeError::TrailingBytes),
        ] {
            assert_eq!(decode(bytes, 4), Err(error), "{bytes:?}");
        }
    }
}
