//! Ferret's parameter sets. They are those of emp-ot's `tuning.h`, which allow for attacks that came after the paper.

/// An instance of LPN with regular noise: each tree's leaves are a stretch of outputs with one noisy place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Set {
    /// The length of the secret, k. It is a power of two.
    pub secret: usize,
    /// The weight of the noise, t. An instance may stop at fewer trees, but must never have more.
    pub trees: usize,
    pub depth: usize,
}

/// emp-ot has a fourth, with a secret of 2^19 blocks. It saves 0.05 bytes an AND, but its 8 MiB miss the cache so often
/// that an OT takes about half as long again.
pub const SETS: [Set; 3] = {
    // A row has the secret, the trees and the depth. `gmw-silent`'s layout in backends.yaml reads the same file.
    let [small, middle, large] = include!("sets.json");
    [Set::from_row(small), Set::from_row(middle), Set::from_row(large)]
};
pub const LARGEST: Set = SETS[SETS.len() - 1];

impl Set {
    const fn from_row([secret, trees, depth]: [usize; 3]) -> Self {
        Self { secret, trees, depth }
    }

    /// The smallest that gives `count` OTs from one instance, or else the largest. A smaller secret is nearer in
    /// the cache, and a deeper tree sends less for each OT.
    pub fn suiting(count: usize) -> Self {
        SETS.into_iter().find(|set| set.open_trees() * set.leaves() >= count).unwrap_or(LARGEST)
    }

    pub const fn leaves(self) -> usize {
        1 << self.depth
    }

    /// The OTs that an instance starts from: the secret, and one for each level of each tree.
    pub const fn base(self) -> usize {
        self.secret + self.trees * self.depth
    }

    /// The trees whose OTs are handed out. The others are enough to start an instance of any set.
    pub const fn open_trees(self) -> usize {
        self.trees - LARGEST.base().div_ceil(self.leaves())
    }
}
