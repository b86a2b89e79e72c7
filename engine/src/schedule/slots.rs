//! Gives each wire a slot for as long as it is needed, so that the values of a large circuit stay in the cache.

use circuit_form::{FIRST_INPUT, Wire};

use super::{Slot, Step};

/// Takes the values that nothing reads. The two slots before it hold the constants for good.
pub const UNREAD: Slot = FIRST_INPUT;

/// It works backwards: a wire gets its slot where it is read last, and gives it up where it is written.
pub struct Slots {
    of_wire: Vec<Slot>,
    free: Vec<Slot>,
    count: Slot,
}

impl Slots {
    /// `table` has an entry for each wire. What it holds does not matter.
    pub fn new(mut table: Vec<Slot>) -> Self {
        table.fill(UNREAD);
        (0..FIRST_INPUT).for_each(|constant| table[constant as usize] = constant);
        Self { of_wire: table, free: Vec::new(), count: UNREAD + 1 }
    }

    #[inline]
    pub fn read(&mut self, wire: Wire) -> Slot {
        let slot = &mut self.of_wire[wire as usize];
        if *slot == UNREAD {
            *slot = self.free.pop().unwrap_or_else(|| {
                self.count += 1;
                self.count - 1
            });
        }
        *slot
    }

    /// Turns the steps' wires into slots. The outputs must have been read.
    pub fn assign(&mut self, steps: &mut [Step]) {
        for step in steps.iter_mut().rev() {
            let out = self.of(step.out);
            if out != UNREAD {
                self.free.push(out);
            }
            *step = Step { a: self.read(step.a), b: self.read(step.b), out };
        }
    }

    #[inline]
    pub fn of(&self, wire: Wire) -> Slot {
        self.of_wire[wire as usize]
    }

    pub fn count(&self) -> usize {
        self.count as usize
    }
}
