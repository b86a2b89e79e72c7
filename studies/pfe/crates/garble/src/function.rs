//! The function as the enclave gets it: records of one length, whatever their gates' types and wires.
//!
//! The gates come first, and then a wire number for each output. Wires are numbered as in `circuit-form`.

use circuit_form::Wire;

/// The length of a gate's record.
pub const GATE_BYTES: usize = 9;
/// The length of an output's record.
pub const OUTPUT_BYTES: usize = 4;

/// Any gate of two inputs. One of fewer inputs has a table that ignores the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gate {
    /// The first wire that it reads.
    pub a: Wire,
    /// The second.
    pub b: Wire,
    /// Bit `2a + b` is the result for the values `a` and `b`. The upper four bits are ignored.
    pub table: u8,
}

impl Gate {
    /// Its record.
    #[inline]
    pub fn to_bytes(self) -> [u8; GATE_BYTES] {
        let ([a0, a1, a2, a3], [b0, b1, b2, b3]) = (self.a.to_le_bytes(), self.b.to_le_bytes());
        [a0, a1, a2, a3, b0, b1, b2, b3, self.table]
    }

    /// The reverse.
    #[inline]
    pub fn from_bytes(&[a0, a1, a2, a3, b0, b1, b2, b3, table]: &[u8; GATE_BYTES]) -> Self {
        Self { a: Wire::from_le_bytes([a0, a1, a2, a3]), b: Wire::from_le_bytes([b0, b1, b2, b3]), table }
    }
}

/// The length of a whole function.
pub fn length(gates: u32, outputs: u32) -> usize {
    gates as usize * GATE_BYTES + outputs as usize * OUTPUT_BYTES
}

/// A whole function's records.
#[derive(Clone, Copy)]
pub struct Records<'a> {
    /// Those of the gates.
    pub gates: &'a [[u8; GATE_BYTES]],
    /// Those of the outputs.
    pub outputs: &'a [[u8; OUTPUT_BYTES]],
}

impl<'a> Records<'a> {
    /// `bytes` must hold at least the gates.
    pub fn new(bytes: &'a [u8], gates: u32) -> Self {
        let (gates, outputs) = bytes.split_at(gates as usize * GATE_BYTES);
        Self { gates: gates.as_chunks().0, outputs: outputs.as_chunks().0 }
    }

    /// 1 if every wire is defined before it is read, and else 0. It branches on none of them.
    pub fn well_wired(self, first_gate_wire: Wire) -> u8 {
        // The borrow of a subtraction reaches the top bit.
        let below = |wire: Wire, bound: u64| u64::from(wire).wrapping_sub(bound);
        let (mut all, mut own) = (u64::MAX, u64::from(first_gate_wire));
        for Gate { a, b, .. } in self.gates.iter().map(Gate::from_bytes) {
            all &= below(a, own) & below(b, own);
            own += 1;
        }
        self.outputs.iter().for_each(|&wire| all &= below(Wire::from_le_bytes(wire), own));
        (all >> 63) as u8
    }
}
