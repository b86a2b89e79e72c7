//! The gates as the enclave keeps them: 8 bytes each, in blocks that each know the fastest loop that fits them.

use alloc::{collections::TryReserveError, vec::Vec};

use circuit_form::{FIRST_INPUT, Gate, MAX_GATES, MAX_INPUTS, ONE, Shape, Wire};

/// A gate's first two operands. The first word may hold flags above its wire.
pub type Step = [u32; 2];

/// A step's value is the XOR of the flagged terms, so OR has both.
pub const WITH_AND: u32 = 1 << 31;
pub const WITH_XOR: u32 = 1 << 30;
/// Such a step takes the next of the third operands, and the other two flags say what it is.
pub const HAS_THIRD: u32 = 1 << 29;
pub const MUX: u32 = HAS_THIRD;
pub const UNCHOSEN: u32 = HAS_THIRD | WITH_XOR;
const UNIVERSAL: u32 = HAS_THIRD | WITH_AND;
pub const WIRE_MASK: u32 = HAS_THIRD - 1;
const _: () = assert!(FIRST_INPUT + MAX_INPUTS + MAX_GATES <= WIRE_MASK);

pub const BLOCK_STEPS: usize = 64;

/// What a block's steps have in common. Those of the first two kinds are ANDs and XORs without their flags, and
/// `ands` has a bit for each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Block {
    /// Each but the first has the step before it as its first operand, and reads nothing else of the block.
    Chain {
        ands: u64,
    },
    Simple {
        ands: u64,
    },
    Any,
}

pub struct Program {
    pub first_wire: Wire,
    pub steps: Vec<Step>,
    /// The steps after the last whole block have none.
    pub blocks: Vec<Block>,
    pub thirds: Vec<Wire>,
}

impl Program {
    /// The most heap that it takes while it loads. The third operands' vector doubles, and is copied as it does.
    pub fn heap_bytes(gates: u64, thirds: u64) -> u64 {
        gates * size_of::<Step>() as u64
            + gates / BLOCK_STEPS as u64 * size_of::<Block>() as u64
            + 16 * thirds
    }

    pub fn with_room_for(shape: &Shape) -> Result<Self, TryReserveError> {
        let (mut steps, mut blocks) = (Vec::new(), Vec::new());
        steps.try_reserve_exact(shape.gates as usize)?;
        blocks.try_reserve_exact(shape.gates as usize / BLOCK_STEPS)?;
        Ok(Self { first_wire: FIRST_INPUT + shape.inputs(), steps, blocks, thirds: Vec::new() })
    }

    #[inline(always)]
    pub fn push(&mut self, gate: Gate) -> Result<(), TryReserveError> {
        let step = match gate {
            Gate::Xor(a, b) => [a | WITH_XOR, b],
            Gate::And(a, b) => [a | WITH_AND, b],
            Gate::Or(a, b) => [a | WITH_AND | WITH_XOR, b],
            Gate::Inv(a) => [a | WITH_XOR, ONE],
            Gate::Mux(a, b, third) => self.with_third([a | MUX, b], third)?,
            Gate::Unchosen(a, b, third) => self.with_third([a | UNCHOSEN, b], third)?,
            Gate::Universal(a, b, third) => self.with_third([a | UNIVERSAL, b], third)?,
        };
        self.steps.push(step);
        if self.steps.len().is_multiple_of(BLOCK_STEPS) {
            self.close_block();
        }
        Ok(())
    }

    #[inline]
    fn with_third(&mut self, step: Step, third: Wire) -> Result<Step, TryReserveError> {
        self.thirds.try_reserve(1)?;
        self.thirds.push(third);
        Ok(step)
    }

    fn close_block(&mut self) {
        let first = self.first_wire + (self.steps.len() - BLOCK_STEPS) as Wire;
        let Some(steps) = self.steps.last_chunk_mut() else { return };
        let block = classify(steps, first);
        if block != Block::Any {
            steps.iter_mut().for_each(|[word, _]| *word &= WIRE_MASK);
        }
        self.blocks.push(block);
    }
}

/// `first` is the wire that the first step defines.
fn classify(steps: &[Step; BLOCK_STEPS], first: Wire) -> Block {
    let simple = |&[word, _]: &Step| matches!(word & !WIRE_MASK, WITH_AND | WITH_XOR);
    if !steps.iter().fold(true, |all, step| all & simple(step)) {
        return Block::Any;
    }
    let ands = steps.iter().rfold(0, |bits, &[word, _]| bits << 1 | u64::from(word & WITH_AND != 0));
    let chained = |(&[word, b], previous): (&Step, Wire)| word & WIRE_MASK == previous && b < first;
    if steps[1..].iter().zip(first..).all(chained) { Block::Chain { ands } } else { Block::Simple { ands } }
}
