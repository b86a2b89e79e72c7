//! A well-formed circuit, its statistics and its evaluation in the clear.

use std::fmt;

use circuit_form::{
    CircuitHash, Encoding, FIRST_INPUT, Gate, MAX_GATES, MAX_GROUPS, MAX_INPUTS, MAX_OUTPUTS, Owners,
    PackedGates, Party, Shape, Wire, bits::Bits,
};
use serde::Serialize;

use crate::ports::{self, Ports};

/// Why parts do not make a circuit, or inputs do not fit one.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct CircuitError(pub(crate) String);

type Checked<T> = Result<T, CircuitError>;

/// A circuit within the limits, whose gates are in topological order. `circuit-form` numbers its wires.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Circuit {
    shape: Shape,
    gates: PackedGates,
    outputs: Vec<Wire>,
    output_groups: Vec<u32>,
    /// Only a netlist has them.
    ports: Option<Box<Ports>>,
    /// A bus of which the file does not say which end is the least significant, as a message shows it.
    ambiguous_bus: Option<String>,
}

/// What `circuitgen stats` prints.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Stats {
    /// The bits that program a universal circuit: one for each switch, and four for each universal gate.
    pub programming_bits: u32,
    /// Input bits of all groups, without the programming.
    pub inputs: u32,
    /// Input bits of each group.
    pub input_groups: Vec<u32>,
    /// Output bits.
    pub outputs: u32,
    /// Gates. Constants and copies are wiring, and do not count. A switch counts once.
    pub gates: u32,
    /// The ANDs that the gates cost: one for each AND, OR, MUX and switch, and three for a universal gate.
    pub and_gates: u32,
    /// The most such ANDs on any path, whether or not it reaches an output.
    pub and_depth: u32,
    /// The circuit's hash, in hex.
    pub hash: String,
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Stats { programming_bits, inputs, input_groups, outputs, gates, and_gates, and_depth, hash } =
            self;
        if *programming_bits > 0 {
            writeln!(f, "universal, with {programming_bits} programming bits")?;
        }
        writeln!(
            f,
            "inputs     {inputs}, in groups of {input_groups:?}\noutputs    {outputs}\ngates      {gates}"
        )?;
        write!(f, "and_gates  {and_gates}\nand_depth  {and_depth}\nhash       {hash}")
    }
}

#[inline]
pub(crate) fn check_limit(count: u64, limit: u32, what: &str) -> Result<u32, CircuitError> {
    #[cold]
    fn past(count: u64, limit: u32, what: &str) -> CircuitError {
        CircuitError(format!("{count} {what} are past the limit of {limit}"))
    }
    if count > u64::from(limit) { Err(past(count, limit, what)) } else { Ok(count as u32) }
}

fn checked_shape(
    universal: bool,
    mut input_groups: Vec<u32>,
    gates: usize,
    outputs: usize,
) -> Checked<Shape> {
    while input_groups.pop_if(|size| *size == 0).is_some() {}
    check_limit(input_groups.len() as u64, MAX_GROUPS, "input groups")?;
    check_limit(input_groups.iter().copied().map(u64::from).sum(), MAX_INPUTS, "inputs")?;
    let gates = check_limit(gates as u64, MAX_GATES, "gates")?;
    match check_limit(outputs as u64, MAX_OUTPUTS, "outputs")? {
        0 => Err(CircuitError("the circuit has no outputs".into())),
        outputs => Ok(Shape { universal, input_groups, gates, outputs }),
    }
}

fn check_wiring(shape: &Shape, gates: impl Iterator<Item = Gate>, outputs: &[Wire]) -> Checked<()> {
    let (first, mut ordered) = (FIRST_INPUT + shape.inputs(), true);
    for (gate, own) in gates.zip(first..) {
        let misplaced = match gate {
            Gate::Universal(_, _, table) => !shape.holds_table(table),
            Gate::Unchosen(..) => !shape.universal,
            _ => false,
        };
        if misplaced {
            return Err(CircuitError("switches and universal gates belong in a universal circuit".into()));
        }
        ordered &= gate.operands().all(|wire| wire < own);
    }
    if !ordered || outputs.iter().any(|&wire| wire >= first + shape.gates) {
        return Err(CircuitError("a wire is read before it is defined".into()));
    }
    Ok(())
}

impl Circuit {
    /// Checks the parts. Empty groups at the end are dropped: formats differ in whether they list them.
    pub fn new(input_groups: Vec<u32>, gates: Vec<Gate>, outputs: Vec<Wire>) -> Result<Self, CircuitError> {
        let shape = checked_shape(false, input_groups, gates.len(), outputs.len())?;
        check_wiring(&shape, gates.iter().copied(), &outputs)?;
        Self::from_reader(
            0,
            shape.input_groups.clone(),
            PackedGates::new(gates, FIRST_INPUT + shape.inputs()),
            outputs,
        )
    }

    /// For a reader, which has looked up every operand among the wires before it. With `programming_bits`, the circuit
    /// is universal, and those take the place of its empty first group.
    pub(crate) fn from_reader(
        programming_bits: u32,
        mut input_groups: Vec<u32>,
        gates: PackedGates,
        outputs: Vec<Wire>,
    ) -> Result<Self, CircuitError> {
        if programming_bits > 0 {
            input_groups[0] = programming_bits;
        }
        let shape = checked_shape(programming_bits > 0, input_groups, gates.len(), outputs.len())?;
        debug_assert_eq!(check_wiring(&shape, gates.iter(FIRST_INPUT + shape.inputs()..), &outputs), Ok(()));
        Ok(Self {
            output_groups: vec![shape.outputs],
            ports: None,
            ambiguous_bus: None,
            shape,
            gates,
            outputs,
        })
    }

    /// Keeps a file's grouping of the outputs, for conversion. It is no part of the hash.
    pub(crate) fn with_output_groups(self, output_groups: Vec<u32>) -> Self {
        Self { output_groups, ..self }
    }

    /// A port without a name gets its number.
    pub(crate) fn with_ports(self, mut ports: Ports) -> Self {
        for (own, stem) in [(&mut ports.inputs, "in"), (&mut ports.outputs, "out")] {
            let unnamed = own.iter_mut().zip(0..).filter(|(port, _)| port.name.is_empty());
            unnamed.for_each(|(port, number)| port.name = format!("{stem}{number}"));
        }
        Self { output_groups: ports::widths(&ports.outputs), ports: Some(ports.into()), ..self }
    }

    pub(crate) fn with_ambiguous_bus(self, ambiguous_bus: Option<String>) -> Self {
        Self { ambiguous_bus, ..self }
    }

    pub(crate) fn ambiguous_bus(&self) -> Option<String> {
        self.ambiguous_bus.clone()
    }

    /// Refuses if its ports cannot be read as numbers. Bit strings are always right.
    pub fn check_numbers(&self) -> Result<(), CircuitError> {
        let Some(bus) = &self.ambiguous_bus else { return Ok(()) };
        Err(CircuitError(format!(
            "the bit order is ambiguous: the file lists {bus} from its highest index down, and tools differ in which \
             end is then the least significant. Use bit strings, which have the lowest index first. If the lowest \
             index is the least significant bit, you can instead list every bus in the file from that bit up"
        )))
    }

    /// Its inputs and outputs by name. Those of a format without names are `in0`, `out0` and so on.
    pub fn ports(&self) -> Ports {
        let inputs = &self.shape.input_groups[self.shape.universal.into()..];
        let numbered = || Ports {
            inputs: ports::numbered("in", inputs),
            outputs: ports::numbered("out", &self.output_groups),
        };
        self.ports.as_deref().cloned().unwrap_or_else(numbered)
    }

    /// Whether it is in neither ABY's format nor Bristol's, or has been changed since it was read from one.
    pub fn is_netlist(&self) -> bool {
        self.ports.is_some()
    }

    /// The same gates, with the input bits cut into other groups.
    pub fn regrouped(self, input_groups: Vec<u32>) -> Result<Self, CircuitError> {
        let (had, given) = (self.shape.inputs(), input_groups.iter().copied().map(u64::from).sum::<u64>());
        if self.shape.universal || given != u64::from(had) {
            let cause = format!("the circuit has {had} input bits, but the groups have {given}");
            return Err(CircuitError(if self.shape.universal {
                "a universal circuit cannot be regrouped".into()
            } else {
                cause
            }));
        }
        let shape = checked_shape(false, input_groups, self.gates.len(), self.outputs.len())?;
        let ports = Ports { inputs: ports::numbered("in", &shape.input_groups), ..self.ports() };
        Ok(Self { shape, ..self }.with_ports(ports))
    }

    pub(crate) fn output_groups(&self) -> &[u32] {
        &self.output_groups
    }

    /// The dimensions.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The gates, in order.
    #[inline(always)]
    pub fn each_gate(&self) -> impl Iterator<Item = Gate> + Clone {
        self.gates.iter(self.first_gate_wire()..)
    }

    /// The output wires, in order.
    pub fn outputs(&self) -> &[Wire] {
        &self.outputs
    }

    /// The wire that the first gate defines.
    pub fn first_gate_wire(&self) -> Wire {
        FIRST_INPUT + self.shape.inputs()
    }

    /// The canonical encoding.
    pub fn encoding(&self) -> Encoding<'_> {
        Encoding::new(&self.shape, &self.gates, &self.outputs)
    }

    /// The circuit's identity.
    pub fn hash(&self) -> CircuitHash {
        self.encoding().hash()
    }

    /// Counts the gates and measures the depth.
    pub fn stats(&self) -> Stats {
        let mut depths = vec![0; self.first_gate_wire() as usize];
        depths.reserve_exact(self.gates.len());
        let (mut gates, mut and_gates) = (0, 0);
        for gate in self.each_gate() {
            gates += u32::from(!matches!(gate, Gate::Unchosen(..)));
            and_gates += gate.and_cost();
            let depth = |wire: Wire| depths[wire as usize];
            depths.push(match gate {
                // `b` chooses within both halves of the table, and then `a` between them.
                Gate::Universal(a, b, _) => (depth(a) + 1).max(depth(b) + 2),
                _ => gate.operands().map(depth).fold(0, u32::max) + gate.and_cost(),
            });
        }
        Stats {
            programming_bits: self.shape.programming_bits(),
            inputs: self.shape.inputs() - self.shape.programming_bits(),
            input_groups: self.shape.input_groups[self.shape.universal.into()..].to_vec(),
            outputs: self.shape.outputs,
            gates,
            and_gates,
            and_depth: depths.into_iter().fold(0, u32::max),
            hash: hex::encode(self.hash()),
        }
    }

    /// The input groups that have bits, but that no output depends on through any gates. A universal circuit has none.
    pub fn unread_groups(&self) -> Vec<usize> {
        // Packed gates can only be read forward, so they are unpacked a stretch at a time, from the last one back.
        const STRETCH: usize = 4096;
        if self.shape.universal {
            return Vec::new();
        }
        let (first, mut gates) = (self.first_gate_wire() as usize, self.each_gate());
        let mut needed = vec![false; first + self.gates.len()];
        self.outputs.iter().for_each(|&wire| needed[wire as usize] = true);
        let (mut starts, mut stretch) = (Vec::new(), [[0; 3]; STRETCH]);
        for own in (first..needed.len()).step_by(STRETCH) {
            starts.push((own, gates.clone()));
            for _ in 0..STRETCH {
                gates.next();
            }
        }
        for (own, gates) in starts.into_iter().rev() {
            for (reads, gate) in stretch.iter_mut().zip(gates) {
                let mut operands = gate.operands();
                *reads = [(); 3].map(|()| operands.next().unwrap_or(0));
            }
            for (wire, reads) in (own..needed.len()).zip(&stretch).rev() {
                if needed[wire] {
                    reads.iter().for_each(|&read| needed[read as usize] = true);
                }
            }
        }
        let mut inputs = &needed[FIRST_INPUT as usize..first];
        let is_unread = |&group: &usize| {
            let own = inputs.split_off(..self.shape.input_groups[group] as usize);
            own.is_some_and(|own| !own.is_empty() && !own.contains(&true))
        };
        (0..self.shape.input_groups.len()).filter(is_unread).collect()
    }

    /// Party 0 has the first group that is read, with the unread ones before it, and party 1 has the rest.
    pub fn default_owners(&self) -> Owners {
        let unread = self.unread_groups();
        let first_read = (0..self.shape.input_groups.len()).find(|group| !unread.contains(group));
        let mut parties = vec![Party::Zero; first_read.unwrap_or(0) + 1];
        parties.push(Party::One);
        parties.truncate(MAX_GROUPS as usize);
        Owners::new(parties).expect("there are no more parties than groups")
    }

    /// The same function in ordinary gates. The programming becomes an ordinary first input group.
    pub fn without_universal_gates(&self) -> Result<Circuit, CircuitError> {
        let (mut renamed, mut gates): (Vec<Wire>, Vec<Gate>) =
            ((0..self.first_gate_wire()).collect(), Vec::new());
        let mut add = |gate: Gate| {
            gates.push(gate);
            self.first_gate_wire() + gates.len() as Wire - 1
        };
        for gate in self.each_gate() {
            let last = match gate.map(|wire| renamed[wire as usize]) {
                Gate::Unchosen(a, b, chosen) => Gate::Xor(add(Gate::Xor(a, b)), chosen),
                Gate::Universal(a, b, p) => {
                    Gate::Mux(add(Gate::Mux(p, p + 1, b)), add(Gate::Mux(p + 2, p + 3, b)), a)
                }
                ordinary => ordinary,
            };
            renamed.push(add(last));
        }
        let outputs = self.outputs.iter().map(|&wire| renamed[wire as usize]).collect();
        Circuit::new(self.shape.input_groups.clone(), gates, outputs)
    }

    /// Evaluates in the clear, with one bit string for each input group that is not empty. A universal circuit's
    /// programming is the first.
    ///
    /// Every backend is checked against this, so it stays plain and shares no code with any of them.
    pub fn evaluate(&self, inputs: &[Bits]) -> Result<Bits, CircuitError> {
        let wanted: Vec<usize> =
            self.shape.input_groups.iter().map(|&size| size as usize).filter(|&size| size > 0).collect();
        let given: Vec<usize> = inputs.iter().map(Bits::len).collect();
        if wanted != given {
            let shown = usize::from(self.shape.universal && wanted.first() == given.first());
            let (wanted, given) = (&wanted[shown..], &given[shown..]);
            return Err(CircuitError(format!(
                "the circuit takes {} inputs, of {wanted:?} bits, but got {}, of {given:?} bits",
                wanted.len(),
                given.len()
            )));
        }
        let mut values = vec![false, true];
        values.extend(inputs.iter().flat_map(Bits::iter));
        values.reserve_exact(self.gates.len());
        for gate in self.each_gate() {
            let value = |wire: Wire| values[wire as usize];
            values.push(match gate {
                Gate::Xor(a, b) => value(a) ^ value(b),
                Gate::And(a, b) => value(a) & value(b),
                Gate::Or(a, b) => value(a) | value(b),
                Gate::Inv(a) => !value(a),
                Gate::Mux(a, b, s) => value(if value(s) { b } else { a }),
                Gate::Unchosen(a, b, chosen) => value(a) ^ value(b) ^ value(chosen),
                Gate::Universal(a, b, p) => value(p + 2 * Wire::from(value(a)) + Wire::from(value(b))),
            });
        }
        Ok(Bits::from_fn(self.outputs.len(), |index| values[self.outputs[index] as usize]))
    }
}
