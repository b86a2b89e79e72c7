//! Sorts a circuit's steps into layers. Each has four stages: its ANDs, universal gates, switches and XORs.

use circuit_form::Wire;
use circuitgen::Circuit;

use super::{
    Step,
    lower::{Operation, Programmed, lower},
};

pub const STAGES: usize = 4;

/// Four times a layer, plus a stage within it.
type Stage = u32;
/// The constants and inputs are known where the first layer's XORs start.
const INPUT_STAGE: Stage = 3;

pub struct Order {
    /// They name wires, not slots.
    pub steps: Vec<Step>,
    /// The stage of each wire.
    pub stages: Vec<Stage>,
    /// Where each stage ends in `steps`. Until they are sorted, it is each stage's size.
    pub stage_ends: Vec<[u32; STAGES]>,
    /// The stage and the first programming wire of each universal gate and switch.
    pub tables: Vec<(Stage, Wire)>,
    /// Whether the circuit came layer by layer.
    is_sorted: bool,
}

/// How many a gate has that is garbled from the programming.
pub fn programming_bits(stage: Stage) -> usize {
    if stage % 4 == 1 { 4 } else { 1 }
}

/// Counts a run of steps of one stage.
#[inline(always)]
fn count(sizes: &mut Vec<[u32; STAGES]>, stage: Stage, steps: usize) {
    if stage as usize / 4 == sizes.len() {
        sizes.push([0; STAGES]);
    }
    sizes[stage as usize / 4][stage as usize % 4] += steps as u32;
}

impl Order {
    /// The steps in the circuit's order, each at the earliest stage that its operands allow.
    pub fn of(circuit: &Circuit, programmed: Programmed) -> Self {
        let (first, gates) = (circuit.first_gate_wire() as usize, circuit.shape().gates as usize);
        let (mut steps, mut tables) = (Vec::with_capacity(gates), Vec::new());
        let (mut stages, mut sizes) = (vec![0; first + gates], vec![[0; STAGES]]);
        let (mut previous, mut counted, mut is_sorted) = (0, 0, true);
        stages[..first].fill(INPUT_STAGE);
        lower(
            circuit,
            programmed,
            #[inline(always)]
            |operation, step| {
                let layer: Stage = stages[step.a as usize].max(stages[step.b as usize]) & !3;
                let stage = match operation {
                    Operation::Xor => layer + 3,
                    Operation::And => layer + 4,
                    Operation::Universal(table) => {
                        tables.push((layer + 5, table));
                        layer + 5
                    }
                    Operation::Switch(select) => {
                        tables.push((layer + 6, select));
                        layer + 6
                    }
                };
                match stages.get_mut(step.out as usize) {
                    Some(known) => *known = stage,
                    None => stages.push(stage),
                }
                if stage != previous {
                    count(&mut sizes, previous, steps.len() - std::mem::replace(&mut counted, steps.len()));
                    (is_sorted, previous) = (is_sorted & (previous < stage), stage);
                }
                steps.push(step);
            },
        );
        count(&mut sizes, previous, steps.len() - counted);
        Self { steps, stages, stage_ends: sizes, tables, is_sorted }
    }

    /// A stable counting sort.
    pub fn sort(&mut self) {
        let mut end = 0;
        for size in self.stage_ends.as_flattened_mut() {
            end += *size;
            *size = end;
        }
        if self.is_sorted {
            return;
        }
        let (mut sorted, mut ends) = (vec![Step::default(); self.steps.len()], self.stage_ends.clone());
        for &step in self.steps.iter().rev() {
            let stage = self.stages[step.out as usize] as usize;
            ends[stage / 4][stage % 4] -= 1;
            sorted[ends[stage / 4][stage % 4] as usize] = step;
        }
        self.steps = sorted;
        self.tables.sort_by_key(|&(stage, _)| stage);
    }
}
