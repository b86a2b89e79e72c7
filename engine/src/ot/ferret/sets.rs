//! Ferret's parameter sets. They are those of emp-ot's `tuning.h`, which allow for attacks that came after the paper.

/// An instance of LPN with regular noise: each tree's leaves are a stretch of outputs with one noisy place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Set {
    /// The length of the secret, k. It is a power of two.
    pub secret: usize,
    /// The weight of the noise, t. An instance may stop at fewer trees, but must never have more.
    pub trees: usize,
    pub depth: usize,
    /// How many such instances go side by side. Each has a secret and noise of its own, and they share the public code.
    /// Four of them fill a cache line, so one random read serves four OTs. A row is a tree from each.
    pub lanes: usize,
}

/// `gmw-silent`'s layout in backends.yaml reads the same file.
const SETS: [[usize; 4]; 2] = include!("sets.json");
/// It starts from few OTs.
pub const SMALL: Set = Set::from_row(SETS[0]);
/// It is faster, and sends half as much for each OT.
pub const LARGE: Set = Set::from_row(SETS[1]);

impl Set {
    const fn from_row([secret, trees, depth, lanes]: [usize; 4]) -> Self {
        Self { secret, trees, depth, lanes }
    }

    /// The set to follow this one, if `count` more OTs are needed. Fewer would not repay the start of the large set.
    pub fn next(self, count: usize) -> Self {
        if count <= 3 * SMALL.open_rows() * SMALL.row() { self } else { LARGE }
    }

    /// The set that sends least in a long run of evaluations with `count` OTs each, which all drop the rest of their last row.
    pub fn for_the_long_run(count: usize) -> Self {
        if count <= 3 * SMALL.row() { SMALL } else { LARGE }
    }

    pub const fn leaves(self) -> usize {
        1 << self.depth
    }

    /// The OTs of a row.
    pub const fn row(self) -> usize {
        self.lanes * self.leaves()
    }

    /// The OTs that an instance starts from: the secret, and one for each level of each tree.
    pub const fn base(self) -> usize {
        self.lanes * (self.secret + self.trees * self.depth)
    }

    /// The rows whose OTs are handed out. The others are enough to start an instance of either set.
    pub const fn open_rows(self) -> usize {
        self.trees - LARGE.base().div_ceil(self.row())
    }
}
