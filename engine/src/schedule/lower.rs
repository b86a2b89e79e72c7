//! A circuit in two-input gates.
//!
//! Every gate of the circuit is kept. INV becomes an XOR with 1, and OR and MUX become an AND and two XORs.
//! A universal gate becomes three MUXes, unless it is to be garbled as one.

use circuit_form::{FIRST_INPUT, Gate, ONE, Wire};
use circuitgen::Circuit;

use super::Step;

#[derive(Clone, Copy)]
pub enum Operation {
    And,
    /// With its first programming wire.
    Universal(Wire),
    /// An AND of `a` with this programming wire. Its `b` is `a` again.
    Switch(Wire),
    Xor,
}

/// Which gates of a universal circuit are garbled from the programming, which then needs no labels.
#[derive(Clone, Copy, PartialEq)]
pub enum Programmed {
    /// The programming is an input like any other.
    None,
    /// A universal gate is one garbled gate.
    Universals,
    /// So is a switch.
    UniversalsAndSwitches,
}

/// Visits the steps in the circuit's order. They name wires, not slots. A gate's result keeps its wire, and the
/// results within a gate get new ones, counting up from the circuit's last.
#[inline(always)]
pub fn lower(circuit: &Circuit, programmed: Programmed, visit: impl FnMut(Operation, Step)) {
    let first = circuit.first_gate_wire();
    let switches =
        if programmed == Programmed::UniversalsAndSwitches { circuit.shape().programming_bits() } else { 0 };
    let mut steps = Steps { visit, next_spare: first + circuit.shape().gates };
    for (gate, out) in circuit.each_gate().zip(first..) {
        let (operation, a, b) = match gate {
            Gate::Xor(a, b) => (Operation::Xor, a, b),
            Gate::And(a, b) => (Operation::And, a, b),
            Gate::Inv(a) => (Operation::Xor, a, ONE),
            Gate::Or(a, b) => (Operation::Xor, steps.xor(a, b), steps.add(Operation::And, a, b)),
            Gate::Mux(a, b, select) if (FIRST_INPUT..FIRST_INPUT + switches).contains(&select) => {
                let differ = steps.xor(a, b);
                (Operation::Xor, a, steps.add(Operation::Switch(select), differ, differ))
            }
            Gate::Mux(a, b, select) => (Operation::Xor, a, steps.change(a, b, select)),
            Gate::Unchosen(a, b, chosen) => (Operation::Xor, steps.xor(a, b), chosen),
            Gate::Universal(a, b, table) if programmed != Programmed::None => {
                (Operation::Universal(table), a, b)
            }
            Gate::Universal(a, b, table) => {
                let [low, high] = [table, table + 2].map(|pair| {
                    let change = steps.change(pair, pair + 1, b);
                    steps.xor(pair, change)
                });
                (Operation::Xor, low, steps.change(low, high, a))
            }
        };
        (steps.visit)(operation, Step { a, b, out });
    }
}

struct Steps<F> {
    visit: F,
    next_spare: Wire,
}

impl<F: FnMut(Operation, Step)> Steps<F> {
    #[inline(always)]
    fn add(&mut self, operation: Operation, a: Wire, b: Wire) -> Wire {
        (self.visit)(operation, Step { a, b, out: self.next_spare });
        self.next_spare += 1;
        self.next_spare - 1
    }

    #[inline(always)]
    fn xor(&mut self, a: Wire, b: Wire) -> Wire {
        self.add(Operation::Xor, a, b)
    }

    /// What a MUX differs from `a` by.
    #[inline(always)]
    fn change(&mut self, a: Wire, b: Wire, select: Wire) -> Wire {
        let differ = self.xor(a, b);
        self.add(Operation::And, differ, select)
    }
}
