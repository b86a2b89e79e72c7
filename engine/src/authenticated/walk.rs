//! A way through the instances of a batch that can stop after any AND.

use std::ops::BitXor;

use circuit_form::ONE;

use crate::{Schedule, Step, schedule::run_xors};

/// It carries a value along each wire, and runs the XORs itself.
pub struct Walk<'a, T> {
    schedule: &'a Schedule,
    /// The values of each party's input wires, one instance after the other.
    inputs: [Vec<T>; 2],
    outputs: Vec<T>,
    slots: Vec<T>,
    /// The instances that it has begun, the next layer, and what is left of the present one.
    begun: usize,
    layer: usize,
    ands: &'a [Step],
    xors: &'a [Step],
}

impl<'a, T: Copy + Default + BitXor<Output = T>> Walk<'a, T> {
    /// `one` is the value of the constant 1.
    pub fn new(schedule: &'a Schedule, inputs: [Vec<T>; 2], one: T) -> Self {
        let mut slots = vec![T::default(); schedule.slots];
        slots[ONE as usize] = one;
        let outputs = Vec::with_capacity(schedule.batch * schedule.outputs.len());
        Self { schedule, inputs, outputs, slots, begun: 0, layer: 0, ands: &[], xors: &[] }
    }

    /// Hands the next `count` ANDs to `each`, in runs of up to `most` that do not depend on each other, with the number
    /// of this call's ANDs before the run. `each` writes their results, in their order.
    #[inline]
    pub fn advance(&mut self, count: usize, most: usize, mut each: impl FnMut(usize, &[Step], &mut [T])) {
        let mut done = 0;
        while done < count {
            while self.ands.is_empty() {
                assert!(self.next_layer(), "the batch has no more ANDs");
            }
            let run;
            (run, self.ands) = self.ands.split_at(self.ands.len().min(most).min(count - done));
            each(done, run, &mut self.slots);
            done += run.len();
        }
    }

    /// Goes to the end, and returns the values of the inputs and of the outputs.
    pub fn finish(mut self) -> ([Vec<T>; 2], Vec<T>) {
        while self.next_layer() {
            assert!(self.ands.is_empty(), "the batch has more ANDs");
        }
        (self.inputs, self.outputs)
    }

    /// Returns false at the end of the batch.
    #[inline]
    fn next_layer(&mut self) -> bool {
        let Self { schedule, slots, .. } = self;
        run_xors(self.xors, slots);
        if self.layer == schedule.depth() {
            self.outputs.extend(schedule.outputs.iter().map(|&slot| slots[slot as usize]));
            self.layer = 0;
        }
        if self.layer == 0 {
            if self.begun == schedule.batch {
                return false;
            }
            for (wires, values) in schedule.inputs.iter().zip(&self.inputs) {
                let values = &values[self.begun * wires.len()..];
                wires.iter().zip(values).for_each(|(&(_, slot), &value)| slots[slot as usize] = value);
            }
            self.begun += 1;
        }
        let layer = schedule.layer(self.layer);
        (self.ands, self.xors, self.layer) = (layer.ands, layer.xors, self.layer + 1);
        true
    }
}
