//! Batcher's merge exchange, which sorts any number of elements by comparisons that are fixed in advance.

use core::{iter::successors, ops::Range};

/// Comparisons that share no element. Each puts the lesser of the elements `i` and `i + distance` first.
#[derive(Clone, Copy, Debug)]
pub struct Layer {
    #[allow(missing_docs)]
    pub distance: usize,
    /// The length of a run, and of the gap to the next. It is a power of two.
    pub run: usize,
    first: usize,
    length: usize,
}

impl Layer {
    /// Whether `i` would lie in a run, if there were no end to the elements.
    pub fn in_run(self, i: usize) -> bool {
        i & self.run == self.first
    }

    /// The runs of `i`. None is longer than the distance.
    pub fn runs(self) -> impl Iterator<Item = Range<usize>> {
        let end = self.length - self.distance;
        (self.first..end).step_by(2 * self.run).map(move |start| start..end.min(start + self.run))
    }
}

/// The layers that sort `length` elements.
pub fn sorting_network(length: usize) -> impl Iterator<Item = Layer> {
    let halves = move || {
        successors(Some(length.next_power_of_two() / 2), |last| Some(last / 2)).take_while(|&half| half > 0)
    };
    halves().flat_map(move |run| {
        let merges = halves().take_while(move |&half| half > run).map(move |half| (half - run, run));
        [(run, 0)].into_iter().chain(merges).map(move |(distance, first)| Layer {
            distance,
            first,
            run,
            length,
        })
    })
}
