//! Reduces a circuit to two-input gates with fan-out two.
//!
//! Inversions and constants move into the truth tables. Nothing else is optimised, so that the reduced count
//! follows from how the circuit is written, and not from what it computes.

use std::collections::HashMap;

use circuit_form::Gate;

use super::{MAX_SIZE, check_size, table::Table};
use crate::circuit::{Circuit, CircuitError};

/// The number of an input or a gate. Inputs come first.
type Pole = u32;

/// A gate whose table ignores any operand that is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ReducedGate {
    pub operands: [Option<Pole>; 2],
    pub table: Table,
}

/// A function in the form that a UC simulates: two-input gates, with no input or gate read more than twice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    inputs: u32,
    gates: Vec<ReducedGate>,
    outputs: Vec<Pole>,
}

/// What a wire of the source carries: a pole's value, or 0 without a pole, and either perhaps inverted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Literal {
    pole: Option<Pole>,
    inverted: bool,
}

impl Literal {
    const ZERO: Self = Self { pole: None, inverted: false };

    fn of(pole: Pole) -> Self {
        Self { pole: Some(pole), inverted: false }
    }

    fn inverted_if(self, invert: bool) -> Self {
        Self { inverted: self.inverted ^ invert, ..self }
    }
}

impl Function {
    /// Reduces `circuit`, joining its input groups in order. Fails without inputs, and past [`MAX_SIZE`].
    pub fn reduce(circuit: &Circuit) -> Result<Self, CircuitError> {
        let inputs = circuit.shape().inputs();
        if inputs == 0 {
            return Err(CircuitError(
                "the circuit has no inputs, and a universal circuit needs one: its format has no constants"
                    .into(),
            ));
        }
        let mut function = Self { inputs, gates: Vec::new(), outputs: Vec::new() };
        let mut outputs = function.lower(circuit)?;
        function.absorb_inversions(&mut outputs);
        function.connect_outputs(&outputs);
        let mut function = function.limit_fan_out();
        // A file without switches or universal gates would be read as an ordinary circuit.
        function.pad_to(function.gates().max(1).into())?;
        Ok(function)
    }

    /// Adds idle gates until there are `gates`, so that the UC reveals only that bound.
    pub fn pad_to(&mut self, gates: u64) -> Result<(), CircuitError> {
        if gates < self.gates().into() {
            return Err(CircuitError(format!(
                "cannot pad to {gates} gates: the function has {} after reduction",
                self.gates()
            )));
        }
        check_size(gates.saturating_add((self.inputs + self.outputs()).into()))?;
        self.gates.resize(gates as usize, ReducedGate { operands: [None; 2], table: Table::ZERO });
        Ok(())
    }

    /// The number of input bits.
    pub fn inputs(&self) -> u32 {
        self.inputs
    }

    /// The number of gates after reduction, with any padding.
    pub fn gates(&self) -> u32 {
        self.gates.len() as u32
    }

    /// The number of output bits.
    pub fn outputs(&self) -> u32 {
        self.outputs.len() as u32
    }

    /// Inputs, gates and outputs together: the n of the literature.
    pub fn size(&self) -> u32 {
        self.inputs + self.gates() + self.outputs()
    }

    pub(super) fn reduced_gates(&self) -> &[ReducedGate] {
        &self.gates
    }

    /// What each gate reads, and then what each output reads.
    pub(super) fn operands(&self) -> impl Iterator<Item = [Option<Pole>; 2]> {
        let outputs = self.outputs.iter().map(|&pole| [Some(pole), None]);
        self.gates.iter().map(|gate| gate.operands).chain(outputs)
    }

    fn push(&mut self, gate: ReducedGate) -> Pole {
        self.gates.push(gate);
        self.inputs + self.gates() - 1
    }

    /// Adds a gate, with the operands' inversions and constants moved into its table.
    fn apply(&mut self, mut table: Table, operands: [Literal; 2]) -> Pole {
        for (position, Literal { pole, inverted }) in operands.into_iter().enumerate() {
            table = table.with_operand(position, |value| (value && pole.is_some()) ^ inverted);
        }
        self.push(ReducedGate { operands: operands.map(|operand| operand.pole), table })
    }

    /// Adds the gates of `circuit` as two-input gates, and returns its outputs.
    fn lower(&mut self, circuit: &Circuit) -> Result<Vec<Literal>, CircuitError> {
        if circuit.shape().universal {
            return Err(CircuitError("the circuit is universal already".into()));
        }
        let outputs = circuit.shape().outputs;
        let room = MAX_SIZE.checked_sub(self.inputs + outputs).ok_or_else(too_large)?;
        let mut wires = vec![Literal::ZERO, Literal::ZERO.inverted_if(true)];
        wires.extend((0..self.inputs).map(Literal::of));
        for gate in circuit.each_gate() {
            let wire = |wire: u32| wires[wire as usize];
            let mut apply = |table, a, b| Literal::of(self.apply(table, [a, b]));
            wires.push(match gate {
                Gate::Xor(a, b) => apply(Table::XOR, wire(a), wire(b)),
                Gate::And(a, b) => apply(Table::AND, wire(a), wire(b)),
                Gate::Or(a, b) => apply(Table::OR, wire(a), wire(b)),
                Gate::Inv(a) => wire(a).inverted_if(true),
                Gate::Unchosen(..) | Gate::Universal(..) => {
                    unreachable!("only a universal circuit has these")
                }
                Gate::Mux(a, b, s) => {
                    let difference = apply(Table::XOR, wire(a), wire(b));
                    let change = apply(Table::AND, difference, wire(s));
                    apply(Table::XOR, wire(a), change)
                }
            });
            if self.gates() > room {
                return Err(too_large());
            }
        }
        Ok(circuit.outputs().iter().map(|&wire| wires[wire as usize]).collect())
    }

    /// Inverts each gate that the outputs want only inverted, and makes up for it in the gates that read it.
    fn absorb_inversions(&mut self, outputs: &mut [Literal]) {
        let mut flipped = vec![false; (self.inputs + self.gates()) as usize];
        for inverted in [true, false] {
            let poles =
                outputs.iter().filter(|output| output.inverted == inverted).flat_map(|output| output.pole);
            for pole in poles.filter(|&pole| pole >= self.inputs) {
                flipped[pole as usize] = inverted;
            }
        }
        let is_flipped = |pole: Option<Pole>| pole.is_some_and(|pole| flipped[pole as usize]);
        for (own, gate) in (self.inputs..).zip(&mut self.gates) {
            gate.table = gate.table.inverted_if(is_flipped(Some(own)));
            for (position, operand) in gate.operands.into_iter().enumerate() {
                gate.table = gate.table.with_operand(position, |value| value ^ is_flipped(operand));
            }
        }
        for output in outputs {
            *output = output.inverted_if(is_flipped(output.pole));
        }
    }

    /// An output has no table, so each constant or inverted value among them takes a gate.
    fn connect_outputs(&mut self, outputs: &[Literal]) {
        let mut added = HashMap::new();
        for &output in outputs {
            let pole = match output {
                Literal { pole: Some(pole), inverted: false } => pole,
                _ => *added.entry(output).or_insert_with(|| self.apply(Table::COPY, [output, Literal::ZERO])),
            };
            self.outputs.push(pole);
        }
    }

    /// Passes each value with k > 2 reads down a chain of k - 2 copies. A UC's depth does not depend on the
    /// function's, so a tree would be no better.
    fn limit_fan_out(self) -> Self {
        /// Where a value is read next.
        #[derive(Clone, Copy, Default)]
        struct Tap {
            pole: Pole,
            read_once: bool,
            reads_left: u32,
        }

        let mut taps = vec![Tap::default(); (self.inputs + self.gates()) as usize];
        for pole in self.operands().flatten().flatten() {
            taps[pole as usize].reads_left += 1;
        }
        for input in 0..self.inputs {
            taps[input as usize].pole = input;
        }
        let read = |tap: &mut Tap, limited: &mut Self| {
            if tap.read_once && tap.reads_left > 1 {
                tap.pole = limited.push(ReducedGate { operands: [Some(tap.pole), None], table: Table::COPY });
            }
            tap.read_once = true;
            tap.reads_left -= 1;
            tap.pole
        };

        let mut limited = Self { inputs: self.inputs, gates: Vec::new(), outputs: Vec::new() };
        for (own, gate) in (self.inputs..).zip(self.gates) {
            let operands =
                gate.operands.map(|operand| Some(read(&mut taps[operand? as usize], &mut limited)));
            taps[own as usize].pole = limited.push(ReducedGate { operands, ..gate });
        }
        for output in self.outputs {
            let pole = read(&mut taps[output as usize], &mut limited);
            limited.outputs.push(pole);
        }
        limited
    }
}

/// The refusal for a circuit that is given up on before its reduced size is known.
fn too_large() -> CircuitError {
    CircuitError(format!("the circuit's inputs, reduced gates and outputs are past the limit of {MAX_SIZE}"))
}
