//! Three-halves garbling with free XOR (Rosulek and Roy, ePrint 2021/749): 197 bits for each AND. No I/O.
//!
//! A label is cut into a left and a right half. An AND's table has three half-size ciphertexts, and five bits that
//! tell the evaluator which halves of its labels to add. It can decrypt only the two control bits of its own row.
//!
//! A switch is the garbler's half gate alone. A universal gate is garbled as in [`HalfGates`].

use anyhow::Result;
use bytemuck::{cast, cast_slice};

use super::{
    HalfGates,
    scheme::{BATCH, Place, Scheme},
};
use crate::{
    Programmed, Step,
    bit_string::{Writer, read},
    block::{Block, ZERO, low_bit, mask},
    cipher::{Crh, Prg},
};

/// One end. Its hash is the paper's: H(x, τ) = π(x ⊕ U(τ)) ⊕ σ(x ⊕ U(τ)), with π and σ as in [`Crh`].
///
/// Each circuit has a key for π, and a U, of its own.
pub struct ThreeHalves {
    hash: Crh,
    tweaks: Tweaks,
    universal: HalfGates,
    /// Both ends draw the next circuit's key from it.
    keys: Prg,
    /// The garbler's secret dice for the control bits.
    dice: Prg,
    inputs: Vec<Block>,
    hashes: Vec<Block>,
}

/// U(τ), for a random linear U, which is XOR-universal. τ is the Gray code of a gate's number, and two more bits.
struct Tweaks {
    basis: [Block; 66],
    gates: u64,
    current: Block,
}

impl Tweaks {
    /// Those of the next gate: for a, for b, and for a ⊕ b.
    #[inline]
    fn next(&mut self) -> [Block; 3] {
        self.gates += 1;
        self.current ^= self.basis[self.gates.trailing_zeros() as usize];
        [self.current, self.current ^ self.basis[64], self.current ^ self.basis[65]]
    }
}

/// All ones if bit `index` is set.
#[inline]
fn spread(bits: u64, index: u32) -> u64 {
    (bits >> index & 1).wrapping_neg()
}

/// A block of the `left` half of one block and the `right` half of another.
#[inline]
fn pick((first, left): (Block, usize), (second, right): (Block, usize)) -> Block {
    Block::new([first.to_array()[left], second.to_array()[right]])
}

#[inline]
fn swap(block: Block) -> Block {
    pick((block, 1), (block, 0))
}

/// Each half's lowest bit, in all of its bits. Pairs of bits are kept so: a row's colours, and its control bits.
#[inline]
fn masks(block: Block) -> Block {
    ZERO - (block & Block::splat(1))
}

/// Two bits as the lowest of two halves.
#[inline]
fn pair(bits: u64) -> Block {
    Block::new([bits, bits >> 1])
}

/// The reverse.
#[inline]
fn bits_of(pair: Block) -> u64 {
    let [first, second] = pair.to_array();
    first & 1 | (second & 1) << 1
}

#[inline]
fn colours(a: Block, b: Block) -> Block {
    masks(pick((a, 0), (b, 0)))
}

/// What the evaluator of a row adds of its own labels, given the row's two control bits. It is the paper's R.
#[inline]
fn halves(control: Block, a: Block, b: Block) -> Block {
    let (control, crossed) = (masks(control), a ^ swap(b));
    let (first, second) = (pick((control, 0), (control, 0)), pick((control, 1), (control, 1)));
    (first & (swap(crossed) ^ pick((a, 0), (ZERO, 1))))
        ^ (second & (crossed ^ pick((ZERO, 0), (b, 1))))
        ^ (!colours(a, b) & pick((b, 0), (a, 1)))
}

/// The pads of a row's output halves, and those of its two control bits, from the hashes of a, b and a ⊕ b.
#[inline]
fn pads([a, b, sum]: [Block; 3]) -> (Block, Block) {
    let (a, b) = (a ^ sum, b ^ sum);
    (pick((a, 0), (b, 0)), pick((a, 1), (b, 1)))
}

/// A row's control bits, from the table's five and the row's pads.
#[inline]
fn control(table: u64, pad: Block, colours: Block) -> Block {
    let bits = pair(table);
    bits ^ pad ^ (bits >> 2 & colours) ^ (Block::splat(table) >> 4 & (colours ^ swap(colours)))
}

impl ThreeHalves {
    fn new(key: Block, dice: Prg) -> Self {
        let (mut keys, mut basis) = (Prg::new(key), [ZERO; 66]);
        keys.fill(&mut basis);
        let (hash, universal) = (Crh::new(keys.block()), HalfGates::new(keys.block()));
        let (tweaks, buffer) = (Tweaks { basis, gates: 0, current: ZERO }, vec![ZERO; 6 * BATCH]);
        Self { hash, tweaks, universal, keys, dice, inputs: buffer.clone(), hashes: buffer }
    }

    /// Hashes what `inputs` makes of each gate and its tweaks.
    #[inline]
    fn hash<const N: usize>(
        &mut self,
        gates: &[Step],
        inputs: impl Fn(&Step, [Block; 3]) -> [Block; N],
    ) -> &[[Block; N]] {
        let (blocks, hashes) = (&mut self.inputs[..N * gates.len()], &mut self.hashes[..N * gates.len()]);
        for (step, blocks) in gates.iter().zip(blocks.as_chunks_mut().0) {
            *blocks = inputs(step, self.tweaks.next());
        }
        self.hash.apply(blocks, hashes);
        hashes.as_chunks().0
    }

    /// Garbles a row for each gate, which is the sum of both hashes of `a` and of what `hidden` gives. The label for 0
    /// is the first hash, plus the row if the evaluator adds it `by_colour` and that label is coloured.
    #[inline]
    fn put_rows(
        &mut self,
        steps: &[Step],
        by_colour: bool,
        (delta, zeros): (Block, &mut [Block]),
        to: Place,
        hidden: impl Fn(usize, &[Block]) -> Block,
    ) {
        let hashes = self.hash(steps, |step, [tweak, ..]| {
            let zero = zeros[step.a as usize] ^ tweak;
            [zero, zero ^ delta]
        });
        let mut table = Writer::at(to);
        for (index, (step, &[zero, one])) in steps.iter().zip(hashes).enumerate() {
            let row = zero ^ one ^ hidden(index, zeros);
            row.to_array().into_iter().for_each(|half| table.put(half, 64));
            zeros[step.out as usize] = zero ^ (row & mask(by_colour & low_bit(zeros[step.a as usize])));
        }
    }

    /// Garbles independent ANDs whose `a` the evaluator knows. Each is the evaluator's half gate, as large as a switch.
    pub(crate) fn put_halves(&mut self, steps: &[Step], delta: Block, zeros: &mut [Block], to: Place) {
        self.put_rows(steps, false, (delta, zeros), to, |index, zeros| zeros[steps[index].b as usize]);
    }

    /// Evaluates them, with the `bits` of `a`.
    pub(crate) fn run_halves(
        &mut self,
        steps: &[Step],
        bits: &[bool],
        from: (&[Block], usize),
        labels: &mut [Block],
    ) {
        let hashes = self.hash(steps, |step, [tweak, ..]| [labels[step.a as usize] ^ tweak]);
        for (((step, &[hash]), &bit), at) in
            steps.iter().zip(hashes).zip(bits).zip((from.1..).step_by(Self::SWITCH_BITS))
        {
            labels[step.out as usize] =
                hash ^ ((read::<1>(from.0, at)[0] ^ labels[step.b as usize]) & mask(bit));
        }
    }
}

impl Scheme for ThreeHalves {
    const PROGRAMMED: Programmed = Programmed::UniversalsAndSwitches;
    const AND_BITS: usize = 3 * 64 + 5;
    const UNIVERSAL_BITS: usize = HalfGates::UNIVERSAL_BITS;
    const SWITCH_BITS: usize = 128;
    /// They fit into TCP's first window, so they arrive while the choices travel and do not lengthen the online phase.
    const OVERLAP_BYTES: usize = 12 << 10;
    const CORRELATED: bool = true;

    fn start(hash_key: Block) -> Result<Self> {
        Ok(Self::new(hash_key, Prg::fresh()?))
    }

    fn split_off(&mut self, _: usize, _: usize) -> Self {
        Self::new(self.keys.block(), Prg::new(self.dice.block()))
    }

    fn put_ands(&mut self, ands: &[Step], delta: Block, zeros: &mut [Block], to: Place) {
        let (mut dice, mut table) = ([ZERO; BATCH.div_ceil(16)], Writer::at(to));
        self.dice.fill(&mut dice[..ands.len().div_ceil(16)]);
        // Rows go by colour, so these are the labels of colour 0.
        let uncoloured = |label: Block| label ^ (delta & mask(low_bit(label)));
        let hashes = self.hash(ands, |step, tweaks| {
            let (a, b) = (uncoloured(zeros[step.a as usize]), uncoloured(zeros[step.b as usize]));
            let [a, b, sum] = [a ^ tweaks[0], b ^ tweaks[1], a ^ b ^ tweaks[2]];
            [a, a ^ delta, b, b ^ delta, sum, sum ^ delta]
        });
        for ((step, &[a0, a1, b0, b1, sum0, sum1]), &die) in
            ands.iter().zip(hashes).zip(cast_slice::<_, u8>(&dice))
        {
            let (a, b) = (zeros[step.a as usize], zeros[step.b as usize]);
            // The colours of the labels for 1. The row that has both is the true one.
            let (i, j) = (!spread(a.to_array()[0], 0), !spread(b.to_array()[0], 0));
            let (a, b, die) = (uncoloured(a), uncoloured(b), u64::from(die & 3));
            // What a row's evaluator gets without the table, less its value times delta.
            let row = |control: u64, a: Block, b: Block, hashes: [Block; 3], is_true: u64| {
                let (pads, pad) = pads(hashes);
                let label = halves(pair(control), a, b) ^ pads ^ (delta & Block::splat(is_true));
                (label.to_array(), control ^ bits_of(pad))
            };
            // The fourth row follows from these three.
            let (zero, bits) = row(die, a, b, [a0, b0, sum0], !i & !j);
            let (of_b, bits_b) = row(die ^ (i & 3) ^ (j & 1), a, b ^ delta, [a0, b1, sum1], !i & j);
            let (of_a, bits_a) = row(die ^ (i & 2) ^ (j & 3), a ^ delta, b, [a1, b0, sum1], i & !j);
            table.put(zero[0] ^ zero[1] ^ of_a[0] ^ of_a[1], 64);
            table.put(zero[0] ^ zero[1] ^ of_b[0] ^ of_b[1], 64);
            table.put(zero[0] ^ of_b[0], 64);
            let parity = |bits: u64| (bits ^ bits >> 1) & 1;
            table.put(
                bits | parity(bits ^ bits_a) << 2 | parity(bits ^ bits_b) << 3 | ((bits ^ bits_b) & 1) << 4,
                5,
            );
            zeros[step.out as usize] = Block::new(zero);
        }
    }

    fn run_ands(&mut self, ands: &[Step], (tables, first): (&[Block], usize), labels: &mut [Block]) {
        let hashes = self.hash(ands, |step, tweaks| {
            let (a, b) = (labels[step.a as usize], labels[step.b as usize]);
            [a ^ tweaks[0], b ^ tweaks[1], a ^ b ^ tweaks[2]]
        });
        for ((step, &hashes), at) in ands.iter().zip(hashes).zip((first..).step_by(Self::AND_BITS)) {
            let (a, b) = (labels[step.a as usize], labels[step.b as usize]);
            let ([own, rest], (pads, pad), colours) = (read(tables, at), pads(hashes), colours(a, b));
            let shared = pick((rest, 0), (rest, 0)) & (colours ^ swap(colours));
            labels[step.out as usize] =
                halves(control(rest.to_array()[1], pad, colours), a, b) ^ pads ^ (own & colours) ^ shared;
        }
    }

    fn put_switches(&mut self, steps: &[Step], bits: &[bool], delta: Block, zeros: &mut [Block], to: Place) {
        self.put_rows(steps, true, (delta, zeros), to, |index, _| delta & mask(bits[index]));
    }

    fn run_switches(&mut self, steps: &[Step], (tables, first): (&[Block], usize), labels: &mut [Block]) {
        let hashes = self.hash(steps, |step, [tweak, ..]| [labels[step.a as usize] ^ tweak]);
        for ((step, &[hash]), at) in steps.iter().zip(hashes).zip((first..).step_by(Self::SWITCH_BITS)) {
            labels[step.out as usize] =
                hash ^ (read::<1>(tables, at)[0] & mask(low_bit(labels[step.a as usize])));
        }
    }

    fn put_universal(&mut self, step: Step, truth: [bool; 4], delta: Block, zeros: &mut [Block], to: Place) {
        let (rows, mut table) = (self.universal.garble_universal(step, truth, delta, zeros), Writer::at(to));
        cast::<_, [u64; 6]>(rows).into_iter().for_each(|half| table.put(half, 64));
    }

    fn run_universal(&mut self, step: Step, (tables, at): (&[Block], usize), labels: &mut [Block]) {
        self.universal.evaluate_universal(step, &read::<3>(tables, at), labels);
    }
}

#[cfg(test)]
mod tests;
