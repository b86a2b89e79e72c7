//! Evaluates a program on words. No branch and no address depends on an input.
//!
//! Only `kernels` computes on elements. All the rest moves them, between places that the program fixes.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

/// Calls a function whose first type is the `Word` of so many bytes.
macro_rules! by_width {
    ($bytes:expr, $function:ident $(::<$more:tt>)? ($($argument:expr),*)) => {
        match $bytes {
            1 => $function::<core::num::Wrapping<u8> $(, $more)?>($($argument),*),
            2 => $function::<core::num::Wrapping<u16> $(, $more)?>($($argument),*),
            4 => $function::<core::num::Wrapping<u32> $(, $more)?>($($argument),*),
            _ => $function::<core::num::Wrapping<u64> $(, $more)?>($($argument),*),
        }
    };
}

mod kernels;
mod step;
mod walk;
mod word;

use alloc::{collections::TryReserveError, vec::Vec};

use circuit_form::{Owners, Shape, bits::packed_bit};
use word_form::{Op, Program, Step, Type};
use zeroize::Zeroizing;

/// A program with the memory that it needs.
pub struct Evaluator {
    program: Program,
    shape: Shape,
    /// Where each step's result starts in `memory`.
    homes: Vec<usize>,
    /// The walk's scratch space, and then the results. It is all zero between evaluations.
    memory: Vec<u8>,
}

fn filled<T: Clone>(length: usize, value: T) -> Result<Vec<T>, TryReserveError> {
    let mut values = Vec::new();
    values.try_reserve_exact(length)?;
    values.resize(length, value);
    Ok(values)
}

fn bytes(step: &Step) -> usize {
    step.len() * step.dtype.bytes()
}

/// Without bools, every input lies at a whole byte of its party's message, and is read there.
fn unpacks(program: &Program) -> bool {
    program.inputs().iter().any(|input| input.dtype == Type::Bool)
}

/// Gives each result a block whose size is a power of two, and reuses it after the result's last reader.
fn lay_out(program: &Program) -> Result<(Vec<usize>, usize), TryReserveError> {
    const NONE: usize = usize::MAX;
    let (steps, unpacks) = (program.steps(), unpacks(program));
    let class = |step: &Step| match step.op {
        Op::Constant(_) => None,
        Op::Input if !unpacks => None,
        _ => Some(bytes(step).max(32).next_power_of_two().ilog2() as usize),
    };
    let mut readers = filled(steps.len(), 0_usize)?;
    let reads = steps.iter().flat_map(Step::views).map(|view| &view.step);
    reads.chain(program.outputs()).for_each(|&step| readers[step as usize] += 1);

    // The steps whose blocks are free make one list for each size.
    let (mut first_free, mut next_free) = ([NONE; usize::BITS as usize], filled(steps.len(), NONE)?);
    let (mut homes, mut end) = (filled(steps.len(), NONE)?, walk::SCRATCH_BYTES);
    for (number, step) in steps.iter().enumerate() {
        match class(step).map(|class| (class, first_free[class])) {
            None => {}
            Some((class, NONE)) => (homes[number], end) = (end, end + (1 << class)),
            Some((class, free)) => (homes[number], first_free[class]) = (homes[free], next_free[free]),
        }
        for read in step.views().map(|view| view.step as usize) {
            readers[read] -= 1;
            if let Some(class) = class(&steps[read]).filter(|_| readers[read] == 0) {
                next_free[read] = core::mem::replace(&mut first_free[class], read);
            }
        }
    }
    Ok((homes, end))
}

impl Evaluator {
    /// Allocates all that an evaluation needs, but for its output.
    pub fn new(program: Program) -> Result<Self, TryReserveError> {
        let (homes, end) = lay_out(&program)?;
        Ok(Self { shape: program.shape(), memory: filled(end, 0)?, program, homes })
    }

    /// The most heap that a program takes while it loads. A decoded index has up to four times its encoded size.
    pub fn heap_bytes(program: &Program) -> Result<u64, TryReserveError> {
        let lists =
            program.steps().iter().map(|step| (1 + step.views().count()) * (96 + 4 * step.shape.len()));
        let steps = program.steps().len() * (size_of::<Step>() + 64) + lists.sum::<usize>();
        Ok((lay_out(program)?.1 + steps + 4 * program.encoded_bytes()) as u64)
    }

    /// The inputs and outputs.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The operations on elements in one instance, where starting a step counts as 64 for each array that it reads.
    pub fn work(&self) -> u64 {
        let reads = self.program.steps().iter().flat_map(Step::views).count() + self.program.outputs().len();
        self.program.work() + 64 * reads as u64 + u64::from(self.shape.outputs)
    }

    /// Evaluates `batch` instances. The parties' inputs and the output are packed, one instance after the other.
    ///
    /// # Panics
    ///
    /// If an input is shorter than `batch` times [`Shape::bits_of`].
    pub fn evaluate(
        &mut self,
        owners: &Owners,
        batch: usize,
        inputs: [&[u8]; 2],
    ) -> Result<Zeroizing<Vec<u8>>, TryReserveError> {
        let Self { program, homes, memory, .. } = self;
        let (steps, unpacks) = (program.steps(), unpacks(program));
        let mut output = Zeroizing::new(filled((batch * self.shape.outputs as usize).div_ceil(8), 0)?);
        let mut given = filled(program.inputs().len(), &[][..])?;
        let (mut read, mut written) = ([0; 2], 0);
        for _ in 0..batch {
            for (group, step) in program.inputs().iter().enumerate() {
                let party = owners.of(group) as usize;
                if unpacks {
                    unpack(
                        inputs[party],
                        read[party],
                        step.dtype,
                        &mut memory[homes[group]..][..bytes(step)],
                    );
                } else {
                    given[group] = &inputs[party][read[party] / 8..];
                }
                read[party] += step.bits() as usize;
            }
            let outside = |number: usize| match &steps[number].op {
                Op::Constant(values) => Some(&values[..]),
                Op::Input if !unpacks => Some(given[number]),
                _ => None,
            };
            let (scratch, results) = memory.split_at_mut(walk::SCRATCH_BYTES);
            let home = |number: usize| homes[number] - walk::SCRATCH_BYTES;
            for (number, step) in steps.iter().enumerate().filter(|(_, step)| step.views().next().is_some()) {
                let (before, rest) = results.split_at_mut(home(number));
                let (result, after) = rest.split_at_mut(bytes(step));
                let past = before.len() + result.len();
                step::run(step, result, scratch, &|view| {
                    let source = view.step as usize;
                    let values = outside(source).unwrap_or_else(|| match home(source).checked_sub(past) {
                        Some(start) => &after[start..],
                        None => &before[home(source)..],
                    });
                    (values, &steps[source])
                });
            }
            for number in program.outputs().iter().map(|&number| number as usize) {
                let (values, step) =
                    (outside(number).unwrap_or_else(|| &results[home(number)..]), &steps[number]);
                pack(&values[..bytes(step)], step.dtype, &mut output, written);
                written += step.bits() as usize;
            }
        }
        memory.fill(0);
        zeroize::optimization_barrier(&memory[..]);
        Ok(output)
    }
}

fn unpack(packed: &[u8], start: usize, dtype: Type, values: &mut [u8]) {
    if dtype == Type::Bool {
        return (start..).zip(values).for_each(|(bit, value)| *value = packed_bit(packed, bit));
    }
    let (lows, highs) = (&packed[start / 8..], &packed[start.div_ceil(8)..]);
    for ((value, &low), &high) in values.iter_mut().zip(lows).zip(highs) {
        *value = (u16::from_le_bytes([low, high]) >> (start % 8)) as u8;
    }
}

/// The bits of `packed` from `start` on are 0.
fn pack(values: &[u8], dtype: Type, packed: &mut [u8], start: usize) {
    if dtype == Type::Bool {
        return (start..).zip(values).for_each(|(bit, value)| packed[bit / 8] |= value << (bit % 8));
    }
    let spread = |&value: &u8| (u16::from(value) << (start % 8)).to_le_bytes();
    packed[start / 8..].iter_mut().zip(values).for_each(|(byte, value)| *byte |= spread(value)[0]);
    packed[start.div_ceil(8)..].iter_mut().zip(values).for_each(|(byte, value)| *byte |= spread(value)[1]);
}
