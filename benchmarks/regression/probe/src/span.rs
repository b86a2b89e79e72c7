//! Marks the work that is measured. Preparing it and checking it lie outside.

use std::{hint::black_box, time::Instant};

/// Callgrind counts a thread's instructions only while that thread is inside the function of this name.
#[unsafe(no_mangle)]
#[inline(never)]
fn regression_probe_span(work: &mut dyn FnMut()) {
    black_box(work)();
    // Rules out a tail call, which would leave this function before the work is done.
    black_box(());
}

/// Does the work, and has its instructions counted.
pub fn counted<T>(work: impl FnOnce() -> T) -> T {
    let (mut work, mut value) = (Some(work), None);
    regression_probe_span(&mut || value = work.take().map(|work| work()));
    value.expect("the span calls its work once")
}

/// The same, with the nanoseconds that it took.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, u64) {
    let start = Instant::now();
    let value = counted(work);
    (value, start.elapsed().as_nanos() as u64)
}
