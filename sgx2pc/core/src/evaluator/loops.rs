//! The loops that run a program. [`any`] runs every block correctly, and the others are its fast paths.

use core::{cell::Cell, slice::Iter};

use circuit_form::Wire;

use super::{
    lanes::Lanes,
    program::{BLOCK_STEPS, Block, HAS_THIRD, MUX, Program, Step, UNCHOSEN, WIRE_MASK, WITH_AND, WITH_XOR},
};

type Steps = [Step; BLOCK_STEPS];

/// `values` has an entry for each wire, and those of the constants and inputs are set.
pub fn run<L: Lanes>(program: &Program, values: &mut [L]) {
    let (whole, rest) = program.steps.as_chunks();
    let (mut first, mut thirds) = (program.first_wire as usize, program.thirds.iter());
    for (block, steps) in program.blocks.iter().zip(whole) {
        match *block {
            Block::Chain { ands } => chain(steps, ands, values, first),
            Block::Simple { ands: 0 } => simple(steps, 0, values, first),
            Block::Simple { ands: u64::MAX } => simple(steps, u64::MAX, values, first),
            Block::Simple { ands } => simple(steps, ands, values, first),
            Block::Any => any(steps, &mut thirds, values, first),
        }
        first += BLOCK_STEPS;
    }
    any(rest, &mut thirds, values, first);
}

fn any<L: Lanes>(steps: &[Step], thirds: &mut Iter<Wire>, values: &mut [L], first: usize) {
    let mask = |word: u32, flag: u32| L::mask(-i8::from(word & flag != 0));
    let choose = |zero: L, one: L, select: L| zero ^ ((zero ^ one) & select);
    for (&[word, b], next) in steps.iter().zip(first..) {
        let (a, b) = (values[(word & WIRE_MASK) as usize], values[b as usize]);
        values[next] = if word & HAS_THIRD == 0 {
            (a & b & mask(word, WITH_AND)) ^ ((a ^ b) & mask(word, WITH_XOR))
        } else {
            let third = &values[thirds.next().map_or(0, |&wire| wire as usize)..];
            match word & !WIRE_MASK {
                MUX => choose(a, b, third[0]),
                UNCHOSEN => a ^ b ^ third[0],
                // The whole table is read, whichever entry is wanted.
                _ => choose(choose(third[0], third[1], b), choose(third[2], third[3], b), a),
            }
        };
    }
}

/// Takes one jump for four steps, to code for just their gates. Where `ands` is a constant, the compiler drops it.
#[inline(always)]
fn simple<L: Lanes>(steps: &Steps, mut ands: u64, values: &mut [L], first: usize) {
    let cells = Cell::from_mut(values).as_slice_of_cells();
    let outs = cells[first..][..BLOCK_STEPS].as_chunks().0;
    for (steps, outs) in steps.as_chunks().0.iter().zip(outs) {
        macro_rules! jump {
            ($($pattern:literal)*) => {
                match ands % 16 {
                    $($pattern => four(steps, $pattern, cells, outs),)*
                    _ => four(steps, 15, cells, outs),
                }
            };
        }
        // Wide steps are slow enough to hide a branch each, and those are predicted better than the jump.
        if L::COUNT > 64 {
            four(steps, ands, cells, outs);
        } else {
            jump!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14);
        }
        ands = ands.rotate_right(4);
    }
}

#[inline(always)]
fn four<L: Lanes>(steps: &[Step; 4], ands: u64, values: &[Cell<L>], outs: &[Cell<L>; 4]) {
    for (index, (&[a, b], out)) in steps.iter().zip(outs).enumerate() {
        let (a, b) = (values[a as usize].get(), values[b as usize].get());
        out.set(if ands >> index & 1 == 1 { a & b } else { a ^ b });
    }
}

/// Keeps the chain's value in a register. Through memory, each step would wait for the store of the one before.
#[inline(always)]
fn chain<L: Lanes>(steps: &Steps, mut ands: u64, values: &mut [L], first: usize) {
    let (known, outs) = values.split_at_mut(first);
    let mut value = known[steps[0][0] as usize];
    for (steps, outs) in steps.as_chunks::<8>().0.iter().zip(outs[..BLOCK_STEPS].as_chunks_mut::<8>().0) {
        for (index, (&[_, b], out)) in steps.iter().zip(outs).enumerate() {
            value =
                if ands >> index & 1 == 1 { value & known[b as usize] } else { value ^ known[b as usize] };
            *out = value;
        }
        ands = ands.rotate_right(8);
    }
}
