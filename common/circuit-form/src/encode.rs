//! Writes the canonical encoding, which `docs/circuits.md` specifies.

use sha2::{Digest, Sha256};

use crate::{CircuitHash, FIRST_INPUT, Gate, MAGIC, PackedGates, Shape, VERSION, Wire, packed::Numbers};

const CHUNK_BYTES: usize = 64 * 1024;

/// The encoding of a well-formed circuit.
pub struct Encoding<'a> {
    header: Numbers,
    gates: &'a PackedGates,
    outputs: Numbers,
}

impl<'a> Encoding<'a> {
    /// The counts of gates and outputs are those of the lists, not those of `shape`.
    pub fn new(shape: &Shape, gates: &'a PackedGates, outputs: &[Wire]) -> Self {
        let mut encoding = Self { header: Numbers::default(), gates, outputs: Numbers::default() };
        // Below 128, a number is its own byte.
        let start = MAGIC.iter().copied().chain([VERSION, shape.universal.into()]).map(u32::from);
        let counts = [gates.len(), outputs.len(), shape.input_groups.len()].map(|count| count as u32);
        start
            .chain(counts)
            .chain(shape.input_groups.iter().copied())
            .for_each(|number| encoding.header.put([number]));
        let last = FIRST_INPUT + shape.inputs() + gates.len() as Wire - 1;
        outputs.iter().for_each(|&wire| encoding.outputs.put([last - wire]));
        encoding
    }

    /// Its bytes, in chunks of up to 64 KiB.
    pub fn chunks(&self) -> impl Iterator<Item = &[u8]> {
        [self.header.bytes(), self.gates.bytes(), self.outputs.bytes()]
            .into_iter()
            .flat_map(|part| part.chunks(CHUNK_BYTES))
    }

    /// Hands the chunks to `emit`, and returns the circuit's hash.
    pub fn emit<E>(&self, emit: impl FnMut(&[u8]) -> Result<(), E>) -> Result<CircuitHash, E> {
        let mut hasher = Sha256::new();
        self.chunks().inspect(|chunk| hasher.update(chunk)).try_for_each(emit)?;
        Ok(hasher.finalize().into())
    }
}

/// Hands the encoding of a well-formed circuit to `emit`, in chunks of up to 64 KiB, and returns its hash.
pub fn encode<E>(
    shape: &Shape,
    gates: &[Gate],
    outputs: &[Wire],
    emit: impl FnMut(&[u8]) -> Result<(), E>,
) -> Result<CircuitHash, E> {
    Encoding::new(shape, &PackedGates::new(gates.iter().copied(), FIRST_INPUT + shape.inputs()), outputs)
        .emit(emit)
}
