//! Writes the canonical encoding, which `docs/circuits.md` specifies.

use sha2::{Digest, Sha256};

use crate::{CircuitHash, FIRST_INPUT, MAGIC, PackedGates, Shape, VERSION, Wire, packed::Numbers};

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

    /// The circuit's hash.
    pub fn hash(&self) -> CircuitHash {
        self.chunks().fold(Sha256::new(), Digest::chain_update).finalize().into()
    }
}
