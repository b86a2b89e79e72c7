//! Maps a file's wire ids to wires, in memory that grows with the number of ids and not with their values.

use std::collections::HashMap;

use circuit_form::{FIRST_INPUT, Wire};

const UNDEFINED: Wire = Wire::MAX;

#[derive(Default)]
pub struct WireNames {
    /// The ids below this name the wires in their order, as in a file that a program has numbered. They need no table.
    in_order: u64,
    /// Other ids that are small for the number defined so far, which is nearly all of them. Shadows `sparse`.
    dense: Vec<Wire>,
    sparse: HashMap<i64, Wire>,
    defined: usize,
    /// Inputs that a header has only counted. They earn no room in a table.
    declared: usize,
}

impl WireNames {
    /// The ids below `count` name the first inputs, and must not be defined again.
    pub fn with_inputs(count: u32) -> Self {
        Self { in_order: count.into(), declared: count as usize, ..Self::default() }
    }

    #[inline(always)]
    pub fn define(&mut self, id: i64, wire: Wire) {
        if id as u64 == self.in_order && i64::from(wire) == id + i64::from(FIRST_INPUT) {
            self.in_order += 1;
        } else {
            self.define_in_table(id, wire);
        }
    }

    #[inline(never)]
    fn define_in_table(&mut self, id: i64, wire: Wire) {
        self.defined += 1;
        let in_order = self.in_order as usize;
        let room = self.dense.len().max((1 << 20) + 4 * (self.defined + in_order - self.declared));
        let Some(index) = usize::try_from(id).ok().filter(|&index| index < room) else {
            self.sparse.insert(id, wire);
            return;
        };
        if index.max(in_order) >= self.dense.len() {
            self.dense.resize(index.max(in_order) + 1024, UNDEFINED);
        }
        // An id that is defined again ends the order there.
        for later in index..in_order {
            self.dense[later] = FIRST_INPUT + later as Wire;
        }
        self.in_order = self.in_order.min(id as u64);
        self.dense[index] = wire;
    }

    #[inline(always)]
    pub fn get(&self, id: i64) -> Option<Wire> {
        if (id as u64) < self.in_order {
            return Some(FIRST_INPUT + id as Wire);
        }
        match usize::try_from(id).ok().and_then(|index| self.dense.get(index)) {
            Some(&wire) if wire != UNDEFINED => Some(wire),
            _ => self.get_sparse(id),
        }
    }

    #[inline(always)]
    fn get_sparse(&self, id: i64) -> Option<Wire> {
        #[cold]
        fn look_up(sparse: &HashMap<i64, Wire>, id: i64) -> Option<Wire> {
            sparse.get(&id).copied()
        }
        if self.sparse.is_empty() { None } else { look_up(&self.sparse, id) }
    }

    /// The wire that a gate or output reads.
    #[inline]
    pub fn read(&self, id: i64) -> Result<Wire, String> {
        self.get(id).ok_or_else(|| undefined(id))
    }
}

#[cold]
fn undefined(id: i64) -> String {
    format!("wire {id} is undefined here: a wire must be defined before it is read, so there can be no cycle")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generate::Draw;

    #[test]
    fn it_agrees_with_a_plain_map() {
        for seed in 0..200 {
            let (mut draw, mut names, mut plain) = (Draw::new(seed), WireNames::default(), HashMap::new());
            let any =
                |draw: &mut Draw| i64::from(draw.below(60)) * [1, 1, 1, -1, 1 << 30][draw.below(5) as usize];
            for next in 0..60 {
                let id = if draw.below(20) == 0 { any(&mut draw) } else { next.into() };
                names.define(id, FIRST_INPUT + next);
                plain.insert(id, FIRST_INPUT + next);
                (0..20)
                    .map(|_| any(&mut draw))
                    .for_each(|id| assert_eq!(names.get(id), plain.get(&id).copied()));
            }
        }
    }
}
