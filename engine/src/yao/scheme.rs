//! How the gates that are not free are garbled.

use anyhow::Result;

use crate::{Programmed, Step, block::Block};

/// The most ANDs to garble at a time, which fills the AES pipeline and stays in the first-level cache. Twice as many
/// may be evaluated.
pub const BATCH: usize = 96;

/// Where tables go: a string of blocks, and the first free bit in it. The bits before that one must be kept.
pub type Place<'a> = (&'a mut [Block], usize);

/// One end of a garbling scheme with free XOR, in which a label's lowest bit is its colour.
///
/// Tables follow each other without gaps. `zeros` holds each slot's label for 0, and `labels` its active one.
pub trait Scheme: Sized {
    /// The gates that it garbles from a universal circuit's programming.
    const PROGRAMMED: Programmed = Programmed::Universals;
    /// The size of an AND's table.
    const AND_BITS: usize;
    /// The size of a universal gate's.
    const UNIVERSAL_BITS: usize;
    /// The size of a switch's: an AND of `a` with a bit that the garbler knows. By default it is a universal gate.
    const SWITCH_BITS: usize = Self::UNIVERSAL_BITS;
    /// The bytes of tables that may still be under way when the evaluator sends its choices, if it has its input by then.
    const OVERLAP_BYTES: usize = 0;
    /// Whether it garbles with the `delta` of the OTs, which lasts as long as the connection. Their messages are then
    /// labels as they are, which saves a block for each of the evaluator's inputs.
    const CORRELATED: bool = false;

    /// Starts an end that lasts as long as the connection. Both ends get the same public key for their hash.
    fn start(hash_key: Block) -> Result<Self>;
    /// An end for the next circuit, which is evaluated later or never. This one goes on after that circuit.
    /// Switches count among the `universals`.
    fn split_off(&mut self, ands: usize, universals: usize) -> Self;
    /// Garbles independent ANDs.
    fn put_ands(&mut self, ands: &[Step], delta: Block, zeros: &mut [Block], to: Place);
    /// Garbles a gate whose value is `truth[2a + b]`, and hides `truth`.
    fn put_universal(&mut self, step: Step, truth: [bool; 4], delta: Block, zeros: &mut [Block], to: Place);
    /// Evaluates independent ANDs.
    fn run_ands(&mut self, ands: &[Step], from: (&[Block], usize), labels: &mut [Block]);
    /// Evaluates a universal gate.
    fn run_universal(&mut self, step: Step, from: (&[Block], usize), labels: &mut [Block]);

    /// Garbles independent switches, and hides their `bits`.
    fn put_switches(&mut self, steps: &[Step], bits: &[bool], delta: Block, zeros: &mut [Block], to: Place) {
        for ((&step, &bit), at) in steps.iter().zip(bits).zip((to.1..).step_by(Self::SWITCH_BITS)) {
            self.put_universal(step, [false, false, bit, bit], delta, zeros, (to.0, at));
        }
    }

    /// Evaluates independent switches.
    fn run_switches(&mut self, steps: &[Step], from: (&[Block], usize), labels: &mut [Block]) {
        for (&step, at) in steps.iter().zip((from.1..).step_by(Self::SWITCH_BITS)) {
            self.run_universal(step, (from.0, at), labels);
        }
    }
}
