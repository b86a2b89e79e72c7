//! Proves with a SAT solver that an output of a circuit is 1 for every input.

use std::{cell::OnceCell, collections::VecDeque};

use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, SolverOpts, lbool};
use circuit_form::{Gate, ONE, Wire, ZERO};
use hashbrown::HashMap;

use crate::Circuit;

/// Most proofs need only the gates just before the output.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Effort {
    Glance,
    Full,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verdict {
    Always,
    NotAlways,
    Unknown,
}

/// It counts conflicts and not time, so that every machine gives the same verdict.
struct Conflicts(usize);

impl Callbacks for Conflicts {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        self.0 = self.0.saturating_sub((kind == ClauseKind::Learnt).into());
    }

    fn stop(&self) -> bool {
        self.0 == 0
    }
}

pub(crate) struct Prover<'a> {
    circuit: &'a Circuit,
    /// Unpacked for the first proof, which reads them in any order.
    gates: OnceCell<Vec<Gate>>,
    verdicts: HashMap<(Wire, Effort), Verdict>,
}

impl<'a> Prover<'a> {
    /// The circuit has only XOR, AND and NOT gates.
    pub(crate) fn new(circuit: &'a Circuit) -> Self {
        Self { circuit, gates: OnceCell::new(), verdicts: HashMap::new() }
    }

    pub(crate) fn is_one(&mut self, output: usize, effort: Effort) -> Verdict {
        let (circuit, wire) = (self.circuit, self.circuit.outputs()[output]);
        // Each attempt's gates and conflicts.
        let attempts =
            if effort == Effort::Glance { &[(100, 100)][..] } else { &[(2_000, 1_000), (50_000, 20_000)] };
        *self.verdicts.entry((wire, effort)).or_insert_with(|| {
            let gates = self.gates.get_or_init(|| circuit.each_gate().collect());
            let mut verdicts =
                attempts.iter().map(|&(most, conflicts)| verdict(circuit, gates, wire, most, conflicts));
            verdicts.find(|&found| found != Verdict::Unknown).unwrap_or(Verdict::Unknown)
        })
    }
}

/// The wires before the nearest `most_gates` may have any value, so a proof holds, but an example may not be real.
fn verdict(
    circuit: &Circuit,
    gates: &[Gate],
    output: Wire,
    mut most_gates: usize,
    conflicts: usize,
) -> Verdict {
    let mut solver = Solver::new(SolverOpts::default(), Conflicts(conflicts));
    let (mut literals, mut queue, mut is_whole) = (HashMap::new(), VecDeque::new(), true);
    let mut literal = |solver: &mut Solver<_>, queue: &mut VecDeque<_>, wire: Wire| {
        *literals.entry(wire).or_insert_with(|| {
            let own = Lit::new(solver.new_var_default(), true);
            queue.push_back((wire, own));
            own
        })
    };
    let wanted = literal(&mut solver, &mut queue, output);
    while let Some((wire, y)) = queue.pop_front() {
        let mut of = |wire| literal(&mut solver, &mut queue, wire);
        let clauses = match wire.checked_sub(circuit.first_gate_wire()).map(|gate| gates[gate as usize]) {
            None if wire == ZERO || wire == ONE => vec![vec![if wire == ONE { y } else { !y }]],
            None => continue,
            Some(Gate::Inv(a)) if most_gates > 0 => vec![vec![of(a), y], vec![!of(a), !y]],
            Some(Gate::And(a, b)) if most_gates > 0 => {
                vec![vec![of(a), !y], vec![of(b), !y], vec![!of(a), !of(b), y]]
            }
            Some(Gate::Xor(a, b)) if most_gates > 0 => {
                let [a, b] = [of(a), of(b)];
                vec![vec![a, b, !y], vec![!a, !b, !y], vec![a, !b, y], vec![!a, b, y]]
            }
            Some(_) => {
                is_whole = false;
                continue;
            }
        };
        most_gates = most_gates.saturating_sub(1);
        clauses.into_iter().for_each(|mut clause| _ = solver.add_clause_reuse(&mut clause));
    }
    match solver.solve_limited(&[!wanted]) {
        found if found == lbool::FALSE => Verdict::Always,
        found if found == lbool::TRUE && is_whole => Verdict::NotAlways,
        _ => Verdict::Unknown,
    }
}
