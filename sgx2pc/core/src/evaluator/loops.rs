//! The loops that run a program. [`any`] runs every block correctly, and the others are its fast paths.

use core::slice::Iter;

use circuit_form::Wire;

use super::{
    lanes::Lanes,
    program::{
        BLOCK_STEPS, Block, Flags, HAS_THIRD, MUX, Program, Step, UNCHOSEN, WIRE_MASK, WITH_AND, WITH_XOR,
    },
};

type Steps = [Step; BLOCK_STEPS];

/// `values` has an entry for each wire, and those of the constants and inputs are set.
pub fn run<L: Lanes>(program: &Program, values: &mut [L]) {
    let (whole, rest) = program.steps.as_chunks();
    let (mut first, mut thirds) = (program.first_wire as usize, program.thirds.iter());
    let mut operands = [[L::default(); BLOCK_STEPS]; 2];
    for (block, steps) in program.blocks.iter().zip(whole) {
        match *block {
            Block::Chain(flags) => chain(steps, flags, values, first),
            Block::Ands => alike(steps, |a, b| a & b, values, first),
            Block::Xors => alike(steps, |a, b| a ^ b, values, first),
            Block::Independent(flags) => independent(steps, flags, values, first, &mut operands),
            Block::Any => any(steps, &mut thirds, values, first),
        }
        first += BLOCK_STEPS;
    }
    any(rest, &mut thirds, values, first);
    super::wipe(operands.as_flattened_mut());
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

#[inline(always)]
fn alike<L: Lanes>(steps: &Steps, gate: impl Fn(L, L) -> L, values: &mut [L], first: usize) {
    let cells = core::cell::Cell::from_mut(values).as_slice_of_cells();
    let outs = cells[first..][..BLOCK_STEPS].as_chunks::<8>().0;
    for (steps, outs) in steps.as_chunks::<8>().0.iter().zip(outs) {
        for (&[a, b], out) in steps.iter().zip(outs) {
            out.set(gate(cells[a as usize].get(), cells[b as usize].get()));
        }
    }
}

/// A byte for each flag: -1 where it is set, and else 0.
#[inline(always)]
fn spread(flags: u64) -> [i8; BLOCK_STEPS] {
    static BYTES: [[i8; 8]; 256] = {
        let (mut table, mut bit) = ([[0; 8]; 256], 0);
        while bit < 8 * 256 {
            table[bit / 8][bit % 8] = -(((bit / 8) >> (bit % 8) & 1) as i8);
            bit += 1;
        }
        table
    };
    let mut bytes = [0; BLOCK_STEPS];
    for (eight, flags) in bytes.as_chunks_mut().0.iter_mut().zip(flags.to_le_bytes()) {
        *eight = BYTES[usize::from(flags)];
    }
    bytes
}

/// Keeps the chain's value in a register. Through memory, each step would wait for the store of the one before.
#[inline(never)]
fn chain<L: Lanes>(steps: &Steps, flags: Flags, values: &mut [L], first: usize) {
    let (with_and, with_xor) = (spread(flags.with_and), spread(flags.with_xor));
    let (known, outs) = values.split_at_mut(first);
    let mut value = known[steps[0][0] as usize];
    for (index, out) in outs[..BLOCK_STEPS].iter_mut().enumerate() {
        let (b, with_xor) = (known[steps[index][1] as usize], L::mask(with_xor[index]));
        value = (value & ((b & L::mask(with_and[index])) ^ with_xor)) ^ (b & with_xor);
        *out = value;
    }
}

/// Fetches all operands first, so that many cache misses overlap, and the gates become a few vector operations.
#[inline(never)]
fn independent<L: Lanes>(
    steps: &Steps,
    flags: Flags,
    values: &mut [L],
    first: usize,
    [lefts, rights]: &mut [[L; BLOCK_STEPS]; 2],
) {
    let (with_and, with_xor) = (spread(flags.with_and), spread(flags.with_xor));
    let (known, outs) = values.split_at_mut(first);
    for (index, &[a, b]) in steps.iter().enumerate() {
        (lefts[index], rights[index]) = (known[a as usize], known[b as usize]);
    }
    for (index, out) in outs[..BLOCK_STEPS].iter_mut().enumerate() {
        let (a, b) = (lefts[index], rights[index]);
        *out = (a & b & L::mask(with_and[index])) ^ ((a ^ b) & L::mask(with_xor[index]));
    }
}
