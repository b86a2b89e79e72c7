//! What a party does on its own shares. No I/O.

use std::ops::Range;

use anyhow::Result;
use bytemuck::{cast_slice, cast_slice_mut};
use circuit_form::{
    Party,
    bits::Bits,
    slices::{WORD_BITS, read_word, slice, unslice},
};
use circuitgen::words::listing::{Axes, Instruction, Kind, Op, Run};

use super::Job;
use crate::{
    bit_string::Writer,
    block::{vectorised, zeros},
};

/// All of a memory except the register that is being written.
pub struct Others<'a, T> {
    below: &'a [T],
    above: &'a [T],
    end: usize,
}

impl<'a, T> Others<'a, T> {
    /// Cuts out the register of `length` places that starts at `start`.
    #[inline]
    pub fn around(memory: &'a mut [T], start: u32, length: usize) -> (&'a mut [T], Self) {
        let (below, rest) = memory.split_at_mut(start as usize);
        let (own, above) = rest.split_at_mut(length);
        (own, Self { end: below.len() + length, below, above })
    }

    /// A register, and whatever lies after it.
    #[inline]
    pub fn at(&self, start: u32) -> &'a [T] {
        let start = start as usize;
        if start < self.end { &self.below[start..] } else { &self.above[start - self.end..] }
    }
}

/// The stretches of a source that a pick copies.
#[inline(always)]
fn picked(runs: &[Run], batch: usize, mut copy: impl FnMut(Range<usize>)) {
    for &Run { start, step, count } in runs {
        let (length, count) = if step == 1 { (count as usize, 1) } else { (1, i64::from(count)) };
        for first in (0..count).map(|index| (i64::from(start) + index * i64::from(step)) as usize) {
            copy(first * batch..(first + length) * batch);
        }
    }
}

/// A join or a pick: hands `copy` each stretch of a register that the result has next.
#[inline(always)]
fn moved<T>(job: &Job, op: &Op, reads: &[u32], others: &Others<T>, mut copy: impl FnMut(&[T], Range<usize>)) {
    if let Op::Pick(list) = *op {
        let source = others.at(reads[0]);
        picked(&job.listing.picks[list as usize], job.batch, |lanes| copy(source, lanes));
    } else if let Op::Join(lengths) = op {
        reads
            .iter()
            .zip(lengths)
            .for_each(|(&part, &lanes)| copy(others.at(part), 0..lanes as usize * job.batch));
    }
}

/// A join or a pick of words or labels.
pub fn rearrange<T: Copy>(job: &Job, op: &Op, reads: &[u32], others: &Others<T>, out: &mut [T]) {
    let mut done = 0;
    moved(job, op, reads, others, |source, lanes| {
        if lanes.len() == 1 {
            out[done] = source[lanes.start];
        } else {
            out[done..][..lanes.len()].copy_from_slice(&source[lanes.clone()]);
        }
        done += lanes.len();
    });
}

/// An operation on each lane of two registers.
#[inline(always)]
pub fn pairwise<T: Copy>(memory: &mut [T], instruction: &Instruction, length: usize, op: impl Fn(T, T) -> T) {
    let triples = instruction.reads.as_chunks().0.iter().zip(&instruction.writes);
    if length == 1 {
        return triples
            .for_each(|(&[a, b], &out)| memory[out as usize] = op(memory[a as usize], memory[b as usize]));
    }
    vectorised(
        #[inline(always)]
        || {
            for (&[a, b], &out) in triples {
                let (out, others) = Others::around(memory, out, length);
                let operands = others.at(a).iter().zip(others.at(b));
                out.iter_mut().zip(operands).for_each(|(out, (&a, &b))| *out = op(a, b));
            }
        },
    );
}

/// Adds the sums of products to `out`.
pub fn multiply(Axes { rows, terms, .. }: Axes, batch: usize, [left, right]: [&[u64]; 2], out: &mut [u64]) {
    let add = |sums: &mut [u64], left: &[u64], right: &[u64]| {
        let products = left.iter().zip(right).map(|(&a, &b)| a.wrapping_mul(b));
        match sums {
            [sum] => *sum = products.fold(*sum, u64::wrapping_add),
            _ => sums.iter_mut().zip(products).for_each(|(sum, product)| *sum = sum.wrapping_add(product)),
        }
    };
    let ([left_rows, right_rows], row) = (rows.map(|count| count as usize), terms as usize * batch);
    if (left_rows, right_rows, terms) == (1, 1, 1) {
        return add(out, &left[..out.len()], right);
    }
    for (index, sums) in out.chunks_mut(batch * right_rows).enumerate() {
        let (own, group) = (&left[index * row..][..row], &right[index / left_rows * right_rows * row..]);
        for (sums, other) in sums.chunks_mut(batch).zip(group.chunks(row)) {
            let piece = if batch == 1 { row } else { batch };
            own.chunks(piece).zip(other.chunks(piece)).for_each(|(left, right)| add(sums, left, right));
        }
    }
}

/// Hands `put` each of the lowest `bits` of up to 64 words, with a bit for each word.
#[inline]
pub fn split(words: &[u64], bits: usize, mut put: impl FnMut(usize, u64)) {
    if bits <= 2 {
        return (0..bits)
            .for_each(|bit| put(bit, words.iter().rfold(0, |plane, word| plane << 1 | word >> bit & 1)));
    }
    let mut planes = 0..bits;
    slice(cast_slice(words), WORD_BITS, 0..words.len(), |plane| {
        planes.next().into_iter().for_each(|bit| put(bit, plane))
    });
}

/// A party's shares of words and of bits. The bits of a register that lie past its lanes can be anything.
pub struct Shares<'a> {
    pub job: &'a Job,
    pub party: Party,
    pub words: Vec<u64>,
}

impl<'a> Shares<'a> {
    pub fn new(job: &'a Job, party: Party) -> Result<Self> {
        Ok(Self { job, party, words: zeros(job.words)? })
    }

    /// A register, and whatever lies after it.
    #[inline]
    pub fn at(&self, start: u32) -> &[u64] {
        &self.words[start as usize..]
    }

    #[inline]
    pub fn bit(&self, start: u32, lane: usize) -> bool {
        self.words[start as usize + lane / WORD_BITS] >> (lane % WORD_BITS) & 1 == 1
    }

    /// Does an instruction that is no exchange, and has nothing to do with labels.
    pub fn run(&mut self, instruction: &Instruction, input: &Bits) {
        let (Instruction { op, kind, holder, reads, writes, .. }, job) = (instruction, self.job);
        let lanes = instruction.lanes as usize;
        let (length, memory) =
            (if *kind == Kind::Bits { lanes.div_ceil(WORD_BITS) } else { lanes }, &mut self.words[..]);
        match op {
            _ if !holder.includes(self.party) => {
                writes.iter().for_each(|&out| memory[out as usize..][..length].fill(0))
            }
            Op::Xor => pairwise(memory, instruction, length, |a, b| a ^ b),
            Op::And => pairwise(memory, instruction, length, |a, b| a & b),
            Op::Add => pairwise(memory, instruction, length, u64::wrapping_add),
            Op::Subtract => pairwise(memory, instruction, length, u64::wrapping_sub),
            Op::Split => {
                let mut words = [0; WORD_BITS];
                for (word, first) in (0..lanes).step_by(WORD_BITS).enumerate() {
                    let words = &mut words[..WORD_BITS.min(lanes - first)];
                    words.copy_from_slice(&memory[reads[0] as usize + first..][..words.len()]);
                    split(words, writes.len(), |bit, plane| memory[writes[bit] as usize + word] = plane);
                }
            }
            _ => {
                for (reads, out) in instruction.each() {
                    let (out, others) = Others::around(memory, out, length);
                    match *op {
                        Op::Input { .. } => load(job, op, input, out),
                        Op::Constant(list) => {
                            let words = &job.listing.constants[list as usize];
                            out.chunks_mut(lanes / words.len())
                                .zip(words)
                                .for_each(|(lane, &word)| lane.fill(word));
                        }
                        Op::Fill(bit) => out.fill(u64::from(bit).wrapping_neg()),
                        Op::Multiply(axes) => {
                            out.fill(0);
                            multiply(
                                axes,
                                job.batch,
                                [reads[0], reads[1]].map(|start| others.at(start)),
                                out,
                            );
                        }
                        Op::Sort(..) => sort(job, op, others.at(reads[0]), out),
                        Op::Number => number(reads, &others, out),
                        _ if *kind == Kind::Words => rearrange(job, op, reads, &others, out),
                        _ => {
                            let mut out = Writer::new(out);
                            moved(job, op, reads, &others, |source, lanes| match lanes.len() {
                                1 => out
                                    .put(source[lanes.start / WORD_BITS] >> (lanes.start % WORD_BITS) & 1, 1),
                                count => out.copy(source, lanes.start, count),
                            });
                        }
                    }
                }
            }
        }
    }
}

fn load(job: &Job, op: &Op, input: &Bits, out: &mut [u64]) {
    let Op::Input { first_bit, bits, signed } = *op else { return };
    let (instance_bits, unused) = (input.len() / job.batch, 64 - bits);
    for (lane, first) in out.chunks_mut(job.batch).zip((first_bit as usize..).step_by(bits as usize)) {
        for (word, instance) in lane.iter_mut().zip(0..) {
            let top = read_word(input.packed(), instance * instance_bits + first) << unused;
            *word = if signed { (top as i64 >> unused) as u64 } else { top >> unused };
        }
    }
}

fn sort(job: &Job, op: &Op, words: &[u64], out: &mut [u64]) {
    let Op::Sort(length, dtype) = *op else { return };
    let (size, sign) = (length as usize * job.batch, u64::from(dtype.is_signed()) << 63);
    for (out, words) in out.chunks_mut(size).zip(words.chunks(size)) {
        for instance in 0..job.batch {
            let mut row: Vec<_> = words[instance..].iter().step_by(job.batch).copied().collect();
            row.sort_unstable_by_key(|word| word << (64 - dtype.bits()) ^ sign);
            out[instance..].iter_mut().step_by(job.batch).zip(row).for_each(|(place, word)| *place = word);
        }
    }
}

fn number(bits: &[u32], others: &Others<u64>, out: &mut [u64]) {
    for (word, lanes) in out.chunks_mut(WORD_BITS).enumerate() {
        let plane = |bit: usize| bits.get(bit).map_or(0, |&start| others.at(start)[word]);
        if bits.len() == 1 {
            let plane = plane(0);
            lanes.iter_mut().zip(0..).for_each(|(lane, index)| *lane = plane >> index & 1);
        } else {
            lanes.fill(0);
            let count = lanes.len();
            unslice(cast_slice_mut(lanes), WORD_BITS, 0..count, plane);
        }
    }
}
