//! Builds two-party circuits from XOR, AND and INV gates.
//!
//! The builder folds constants, shares equal gates and drops dead ones. So a construction can be written for
//! the general case, and costs only the gates that its outputs need. For a file that must stay as it is, it only folds.

use std::{cmp::Reverse, collections::BinaryHeap};

use circuit_form::{FIRST_INPUT, Gate, MAX_GATES, MAX_INPUTS, ONE, PackedGates, Wire, ZERO};
use hashbrown::HashMap;

use crate::circuit::{Circuit, CircuitError, check_limit};

/// A number's wires, least significant bit first.
pub(crate) type Word = Vec<Wire>;

/// The constant wires for the lowest `width` bits of `value`.
pub(crate) fn constant(value: u32, width: u32) -> Word {
    (0..width).map(|index| if value >> index & 1 == 1 { ONE } else { ZERO }).collect()
}

/// A circuit under construction.
#[derive(Default)]
pub(crate) struct Builder {
    input_groups: Vec<u32>,
    keeps_all: bool,
    /// If it keeps all, each wire's inverse, or [`ZERO`] until that is needed.
    inverses: Vec<Wire>,
    gates: PackedGates,
    and_depths: Vec<u32>,
    /// The gates so far by their operands, lower wire first. An INV is filed as an XOR with [`ONE`].
    xors: HashMap<(Wire, Wire), Wire>,
    ands: HashMap<(Wire, Wire), Wire>,
}

impl Builder {
    /// A circuit without gates, and the input wires of each party.
    pub(crate) fn new(input_groups: [u32; 2]) -> (Self, [Word; 2]) {
        let second = FIRST_INPUT + input_groups[0];
        let end = second + input_groups[1];
        let builder =
            Self { input_groups: input_groups.into(), and_depths: vec![0; end as usize], ..Self::default() };
        (builder, [(FIRST_INPUT..second).collect(), (second..end).collect()])
    }

    /// A circuit without gates, and its first input wire.
    pub(crate) fn of_groups(input_groups: Vec<u32>, simplifies: bool) -> Result<(Self, Wire), CircuitError> {
        let inputs = check_limit(input_groups.iter().copied().map(u64::from).sum(), MAX_INPUTS, "inputs")?;
        let and_depths = vec![0; (FIRST_INPUT + inputs) as usize];
        Ok((Self { input_groups, keeps_all: !simplifies, and_depths, ..Self::default() }, FIRST_INPUT))
    }

    #[inline]
    pub(crate) fn check_size(&self) -> Result<u32, CircuitError> {
        check_limit(self.gates.len() as u64, MAX_GATES, "gates")
    }

    pub(crate) fn and_gates(&self) -> usize {
        self.each_gate().filter(|gate| gate.and_cost() > 0).count()
    }

    pub(crate) fn wires(&self) -> usize {
        self.and_depths.len()
    }

    /// A wire that is no Boolean gate, and whose meaning only the caller knows. It is as deep as its operands.
    pub(crate) fn opaque(&mut self, operands: impl Iterator<Item = Wire>) -> Wire {
        self.push(Gate::Inv(operands.max_by_key(|&wire| self.and_depth(wire)).unwrap_or(ZERO)))
    }

    pub(crate) fn each_gate(&self) -> impl Iterator<Item = Gate> {
        self.gates.iter((self.and_depths.len() - self.gates.len()) as Wire..)
    }

    /// The most ANDs on any path to `wire`.
    pub(crate) fn and_depth(&self, wire: Wire) -> u32 {
        self.and_depths[wire as usize]
    }

    /// `a ^ b`
    pub(crate) fn xor(&mut self, a: Wire, b: Wire) -> Wire {
        if self.keeps_all && a.min(b) > ONE {
            return self.push(Gate::Xor(a, b));
        }
        let (a, b) = (a.min(b), a.max(b));
        if a == ZERO {
            return b;
        }
        if a == b {
            return ZERO;
        }
        if self.keeps_all {
            return self.inv(b);
        }
        if let Some(&known) = self.xors.get(&(a, b)) {
            return known;
        }
        let wire = self.push(if a == ONE { Gate::Inv(b) } else { Gate::Xor(a, b) });
        self.xors.insert((a, b), wire);
        if a == ONE {
            // Two INVs cancel.
            self.xors.insert((ONE, wire), b);
        }
        wire
    }

    /// `a & b`
    pub(crate) fn and(&mut self, a: Wire, b: Wire) -> Wire {
        if self.keeps_all && a.min(b) > ONE {
            return self.push(Gate::And(a, b));
        }
        let (a, b) = (a.min(b), a.max(b));
        if a == ZERO || self.xors.get(&(ONE, a)) == Some(&b) {
            return ZERO;
        }
        if a == ONE || a == b {
            return b;
        }
        if let Some(&known) = self.ands.get(&(a, b)) {
            return known;
        }
        let wire = self.push(Gate::And(a, b));
        self.ands.insert((a, b), wire);
        wire
    }

    /// `!a`
    #[inline]
    pub(crate) fn inv(&mut self, a: Wire) -> Wire {
        if !self.keeps_all || a <= ONE {
            return self.xor(a, ONE);
        }
        if self.inverses.len() <= a as usize {
            self.inverses.resize(self.and_depths.len() + 1024, ZERO);
        }
        if self.inverses[a as usize] == ZERO {
            self.inverses[a as usize] = self.push(Gate::Inv(a));
        }
        self.inverses[a as usize]
    }

    /// `s ? b : a`, for one AND.
    pub(crate) fn mux(&mut self, a: Wire, b: Wire, s: Wire) -> Wire {
        let difference = self.xor(a, b);
        let change = self.and(difference, s);
        self.xor(a, change)
    }

    /// The value that most of the three have, for one AND.
    pub(crate) fn majority(&mut self, a: Wire, b: Wire, c: Wire) -> Wire {
        let tie = self.xor(a, b);
        self.mux(a, c, tie)
    }

    /// The AND of all the wires, shallowest first.
    pub(crate) fn all(&mut self, wires: Word) -> Wire {
        let mut heap: BinaryHeap<_> =
            wires.into_iter().map(|wire| Reverse((self.and_depth(wire), wire))).collect();
        loop {
            let Some(Reverse((_, a))) = heap.pop() else { return ONE };
            let Some(Reverse((_, b))) = heap.pop() else { return a };
            let both = self.and(a, b);
            heap.push(Reverse((self.and_depth(both), both)));
        }
    }

    /// The OR of all the wires.
    pub(crate) fn any(&mut self, wires: &[Wire]) -> Wire {
        let inverses = self.inv_word(wires);
        let none = self.all(inverses);
        self.inv(none)
    }

    /// The XOR of all the wires.
    pub(crate) fn parity(&mut self, wires: impl IntoIterator<Item = Wire>) -> Wire {
        wires.into_iter().fold(ZERO, |parity, wire| self.xor(parity, wire))
    }

    /// `a ^ b`, bit by bit.
    pub(crate) fn xor_words(&mut self, a: &[Wire], b: &[Wire]) -> Word {
        debug_assert_eq!(a.len(), b.len());
        a.iter().zip(b).map(|(&a, &b)| self.xor(a, b)).collect()
    }

    /// `!a`, bit by bit.
    pub(crate) fn inv_word(&mut self, a: &[Wire]) -> Word {
        a.iter().map(|&a| self.inv(a)).collect()
    }

    /// The circuit of the gates that `outputs` depend on.
    pub(crate) fn finish(self, outputs: &[Wire]) -> Result<Circuit, CircuitError> {
        if self.keeps_all {
            return Circuit::from_reader(0, self.input_groups, self.gates, outputs.into());
        }
        self.needed_by(outputs)
    }

    /// The same for a builder that simplifies, which can then go on.
    pub(crate) fn needed_by(&self, outputs: &[Wire]) -> Result<Circuit, CircuitError> {
        let (wires, all): (_, Vec<_>) = (self.and_depths.len(), self.each_gate().collect());
        let first = wires - self.gates.len();
        let mut live = vec![false; wires];
        outputs.iter().for_each(|&wire| live[wire as usize] = true);
        for (index, gate) in all.iter().enumerate().rev() {
            if live[first + index] {
                gate.operands().for_each(|wire| live[wire as usize] = true);
            }
        }
        let mut renamed: Vec<Wire> = (0..wires as Wire).collect();
        let mut gates = Vec::new();
        for (gate, own) in all.iter().zip(first..).filter(|&(_, own)| live[own]) {
            renamed[own] = (first + gates.len()) as Wire;
            gates.push(gate.map(|wire| renamed[wire as usize]));
        }
        let outputs = outputs.iter().map(|&wire| renamed[wire as usize]).collect();
        Circuit::new(self.input_groups.clone(), gates, outputs)
    }

    #[inline(always)]
    fn push(&mut self, gate: Gate) -> Wire {
        let deepest = gate.operands().map(|wire| self.and_depth(wire)).fold(0, u32::max);
        self.gates.push(gate, self.and_depths.len() as Wire);
        self.and_depths.push(deepest + gate.and_cost());
        (self.and_depths.len() - 1) as Wire
    }
}
