//! The function owner's evaluation of the garbled function. It runs on that party's own machine, which may see the
//! wiring, so unlike the garbler it keeps a label for each wire.

use aes::cipher::{
    BlockCipherEncBackend, BlockCipherEncClosure, BlockCipherEncrypt, BlockSizeUser, consts::U16,
};
use anyhow::{Result, ensure};
use circuit_form::Wire;
use pfe_garble::{
    function::{GATE_BYTES, Gate, Records},
    scheme::{Block, Permutation, Table, row_key},
};

/// Takes the labels of the constants and inputs, and then the tables, in order and in pieces.
pub struct Evaluator<'a> {
    function: Records<'a>,
    first_gate_wire: usize,
    labels: Vec<u128>,
}

impl<'a> Evaluator<'a> {
    /// The function must be well wired.
    pub fn new(function: Records<'a>, first_gate_wire: Wire) -> Result<Self> {
        let (mut labels, first_gate_wire) = (Vec::new(), first_gate_wire as usize);
        labels.try_reserve_exact(first_gate_wire + function.gates.len())?;
        Ok(Self { function, first_gate_wire, labels })
    }

    /// Takes the next labels of constants and inputs, or once it has all of those, the next tables.
    pub fn take(&mut self, rows: &Permutation, piece: &[u8]) -> Result<()> {
        let (blocks, rest) = piece.as_chunks();
        ensure!(rest.is_empty(), "a piece of the garbled function is malformed");
        let Some(done) = self.labels.len().checked_sub(self.first_gate_wire) else {
            ensure!(self.labels.len() + blocks.len() <= self.first_gate_wire, "too many input labels came");
            self.labels.extend(blocks.iter().copied().map(u128::from_le_bytes));
            return Ok(());
        };
        let ((tables, rest), gates): ((&[Table], _), _) = (blocks.as_chunks(), &self.function.gates[done..]);
        ensure!(rest.is_empty() && tables.len() <= gates.len(), "the tables do not match the gates");
        self.warm_cache(&gates[..tables.len()]);
        rows.0.encrypt_with_backend(Gates { gates, tables, labels: &mut self.labels });
        Ok(())
    }

    /// Reads the labels that these gates will need. With no AES between them, the cache misses overlap.
    fn warm_cache(&self, gates: &[[u8; GATE_BYTES]]) {
        let wires = gates.iter().map(Gate::from_bytes).flat_map(|gate| [gate.a, gate.b]);
        let labels = wires.filter_map(|wire| self.labels.get(wire as usize));
        std::hint::black_box(labels.fold(0, |sum, &label| sum ^ label as u64));
    }

    /// The outputs' labels, once every wire has one.
    pub fn outputs(&self) -> Option<Vec<Block>> {
        let label = |&wire| self.labels[Wire::from_le_bytes(wire) as usize].to_le_bytes();
        (self.labels.len() == self.first_gate_wire + self.function.gates.len())
            .then(|| self.function.outputs.iter().map(label).collect())
    }
}

/// The work on one piece. Each gate may need the one before, so AES gets single blocks, and as a closure this spares
/// them the `aes` crate's choice of instructions and its preparation of the keys.
struct Gates<'a> {
    gates: &'a [[u8; GATE_BYTES]],
    tables: &'a [Table],
    labels: &'a mut Vec<u128>,
}

impl BlockSizeUser for Gates<'_> {
    type BlockSize = U16;
}

impl BlockCipherEncClosure for Gates<'_> {
    #[inline(always)]
    fn call<B: BlockCipherEncBackend<BlockSize = U16>>(self, rows: &B) {
        for (gate, table) in self.gates.iter().map(Gate::from_bytes).zip(self.tables) {
            let (a, b) = (self.labels[gate.a as usize], self.labels[gate.b as usize]);
            let key = row_key(a, b, self.labels.len() as Wire);
            let mut pad = key.to_le_bytes().into();
            rows.encrypt_block_inplace(&mut pad);
            let row = table[2 * (a as usize & 1) + (b as usize & 1)];
            self.labels.push(u128::from_le_bytes(row) ^ u128::from_le_bytes(pad.into()) ^ key);
        }
    }
}
