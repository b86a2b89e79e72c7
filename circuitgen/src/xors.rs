//! Finds the XORs that a circuit spells with ANDs and NOTs, as every AIGER file must, and recovers them.

use circuit_form::{Gate, ONE, Wire, ZERO};

use crate::{
    Circuit, CircuitError,
    builder::Builder,
    covers::{Cover, Covers, INPUTS, cofactors},
};

/// A wire's number among those that are no NOT, doubled, plus 1 if it is inverted.
type Literal = u32;
const NO_AND: [Literal; 2] = [Literal::MAX; 2];
/// Marks the first operand of an XOR.
const OF_XOR: Literal = 1 << 31;
const LEAVES: usize = 3;
const CUTS: usize = 8;

/// How many ORs could be XORs, and so free: those that end the usual spellings of an XOR, a multiplexer or a carry.
pub fn hidden(circuit: &Circuit) -> u32 {
    if circuit.shape().universal || !circuit.each_gate().any(|gate| matches!(gate, Gate::Inv(_))) {
        return 0;
    }
    let mut literals: Vec<Literal> = (0..circuit.first_gate_wire()).map(|wire| 2 * wire).collect();
    let (mut ands, mut count) = (vec![NO_AND; literals.len()], 0);
    for gate in circuit.each_gate() {
        let (own, literal) = (2 * ands.len() as Literal, |wire: Wire| literals[wire as usize]);
        let (literal, operands) = match gate {
            Gate::Inv(a) => {
                literals.push(literal(a) ^ 1);
                continue;
            }
            Gate::And(a, b) => (own, [literal(a), literal(b)]),
            Gate::Or(a, b) => (own ^ 1, [literal(a) ^ 1, literal(b) ^ 1]),
            Gate::Xor(a, b) => (own, [literal(a) | OF_XOR, literal(b)]),
            _ => (own, NO_AND),
        };
        if operands[0] < OF_XOR && (operands[0] | operands[1]) & 1 == 1 {
            count += u32::from(hides(&ands, operands) || hides(&ands, [operands[1], operands[0]]));
        }
        literals.push(literal);
        ands.push(operands);
    }
    count
}

/// Whether the AND of the two literals is a NOR that has a cheaper form. `gates` has each one's operands.
#[inline]
fn hides(gates: &[[Literal; 2]], [left, right]: [Literal; 2]) -> bool {
    let operands = |literal: Literal| gates[literal as usize / 2];
    let and = |literal: Literal| Some(operands(literal)).filter(|own| literal & 1 == 0 && own[0] < OF_XOR);
    let nand = |literal: Literal| and(literal ^ 1);
    let same = |[a, b]: [Literal; 2], other| [a, b] == other || [b, a] == other;
    let Some([a, b]) = nand(left) else { return false };
    if let Some([c, d]) = nand(right) {
        let is_choice = [a ^ 1, b ^ 1].iter().any(|each| [c, d].contains(each));
        return is_choice
            || [[c, d], [d, c]].into_iter().any(|[own, other]| {
                let of_four =
                    |[a, b]: [Literal; 2]| b == other && nand(b).is_some_and(|inner| same(inner, [a, own]));
                let [p, q] = operands(other);
                // a & b | c & (a | b), and the same with a ^ b.
                let is_carry = nand(other).is_some_and(|inner| same(inner, [a ^ 1, b ^ 1]))
                    || other & 1 == 0 && same([p ^ OF_XOR, q], [a, b]);
                of_four([a, b]) || of_four([b, a]) || is_carry
            });
    }
    // a & b | a & c | b & c
    let Some([Some(first), Some(second)]) = and(right).map(|both| both.map(nand)) else { return false };
    let has_third = |[a, b]: [Literal; 2]| first.iter().any(|&c| same(first, [a, c]) && same(second, [b, c]));
    has_third([a, b]) || has_third([b, a])
}

/// A wire as a function of up to three earlier ones. Leaves that it does not need are [`ZERO`], and come last.
#[derive(Clone, Copy)]
struct Cut {
    leaves: [Wire; LEAVES],
    table: u64,
    /// Its ANDs, and its share of those behind its leaves.
    flow: f32,
}

impl Cut {
    fn of(wire: Wire) -> Self {
        let table = [0, !0].get(wire as usize).copied().unwrap_or(INPUTS[0]);
        Self { leaves: [if wire > ONE { wire } else { ZERO }, ZERO, ZERO], table, flow: 0.0 }
    }

    /// Its table over other leaves, which include its own.
    fn over(&self, leaves: &[Wire]) -> u64 {
        let input = |leaf: &Wire| leaves.iter().position(|each| each == leaf).map_or(0, |at| INPUTS[at]);
        let inputs = self.leaves.each_ref().map(input);
        let row = |row: usize| {
            (0..LEAVES).fold(!0, |rows, at| rows & if row >> at & 1 == 1 { inputs[at] } else { !inputs[at] })
        };
        (0..1 << LEAVES).filter(|each| self.table >> each & 1 == 1).fold(0, |table, each| table | row(each))
    }
}

/// The same function with fewer ANDs, if small windows show how. That finds XORs, multiplexers and adders' carries.
pub fn recovered(circuit: &Circuit) -> Result<Circuit, CircuitError> {
    if circuit.shape().universal {
        return Err(CircuitError("a universal circuit has no XORs to recover".into()));
    }
    let (first, mut covers) = (circuit.first_gate_wire() as usize, Covers::default());
    let mut readers = vec![0_u32; first + circuit.shape().gates as usize];
    let reads = circuit.each_gate().flat_map(Gate::operands).chain(circuit.outputs().iter().copied());
    reads.for_each(|wire| readers[wire as usize] += 1);

    // Each wire's cuts are dropped once its last reader has them.
    let mut cuts: Vec<Vec<Cut>> = (0..first as Wire).map(|wire| vec![Cut::of(wire)]).collect();
    let (mut best, mut unread): (Vec<Cut>, _) = (cuts.iter().map(|own| own[0]).collect(), readers.clone());
    for gate in circuit.each_gate() {
        let (own, operands): (_, Vec<_>) = (cuts.len() as Wire, gate.operands().collect());
        let mut choices = vec![Vec::new()];
        for &operand in &operands {
            let extended = choices.iter().flat_map(|chosen: &Vec<Cut>| {
                cuts[operand as usize].iter().map(|&cut| [&chosen[..], &[cut]].concat())
            });
            choices = extended.filter(|chosen| leaves_of(chosen).len() <= LEAVES).collect();
        }
        // A NOT may have kept only cuts that are too large to be joined. It is then a leaf after all.
        if choices.is_empty() {
            choices.push(operands.iter().copied().map(Cut::of).collect());
        }
        let mut found: Vec<Cut> = Vec::new();
        for chosen in choices {
            let mut leaves = leaves_of(&chosen);
            let value = |at: usize| chosen[at].over(&leaves);
            let table = match gate {
                Gate::Xor(..) => value(0) ^ value(1),
                Gate::And(..) => value(0) & value(1),
                Gate::Or(..) => value(0) | value(1),
                Gate::Mux(..) => value(0) & !value(2) | value(1) & value(2),
                _ => !value(0),
            };
            leaves.resize(LEAVES, ZERO);
            let needed =
                (0..LEAVES).filter(|&at| cofactors(table, at)[0] != table).map(|at| leaves[at] as usize);
            let flow = covers.cost(table) as f32
                + needed.map(|leaf| best[leaf].flow / readers[leaf] as f32).sum::<f32>();
            if found.iter().all(|cut| cut.leaves[..] != leaves) {
                found.push(Cut { leaves: [leaves[0], leaves[1], leaves[2]], table, flow });
            }
        }
        found.sort_by(|one, other| one.flow.total_cmp(&other.flow));
        found.truncate(CUTS);
        best.push(found[0]);
        // A NOT is no leaf, so that a wire and its inverse count as one.
        found.extend((!matches!(gate, Gate::Inv(_))).then(|| Cut::of(own)));
        cuts.push(found);
        for operand in operands {
            unread[operand as usize] -= 1;
            if unread[operand as usize] == 0 {
                cuts[operand as usize] = Vec::new();
            }
        }
    }

    let (mut builder, _) = Builder::of_groups(circuit.shape().input_groups.clone(), true)?;
    let mut wires: Vec<Wire> = (0..first as Wire).collect();
    for cut in &best[first..] {
        let leaves = cut.leaves.map(|leaf| wires[leaf as usize]);
        wires.push(covers.build(&mut builder, Cover::Table(cut.table), &leaves));
    }
    let outputs: Vec<_> = circuit.outputs().iter().map(|&wire| wires[wire as usize]).collect();
    let rebuilt =
        builder.finish(&outputs)?.with_ports(circuit.ports()).with_ambiguous_bus(circuit.ambiguous_bus());
    let ands = |circuit: &Circuit| circuit.each_gate().map(Gate::and_cost).sum::<u32>();
    Ok(if ands(&rebuilt) < ands(circuit) { rebuilt } else { circuit.clone() })
}

fn leaves_of(cuts: &[Cut]) -> Vec<Wire> {
    let mut leaves: Vec<_> = cuts.iter().flat_map(|cut| cut.leaves).filter(|&leaf| leaf != ZERO).collect();
    leaves.sort_unstable();
    leaves.dedup();
    leaves
}
