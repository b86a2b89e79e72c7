//! What long work is doing, for a program that wants to show it. Nothing here prints.

use std::sync::Mutex;

static NOW: Mutex<(&str, usize, usize)> = Mutex::new(("working", 0, 0));

/// With a `total` of 0, it is not known how much is left.
#[inline]
pub fn report(stage: &'static str, done: usize, total: usize) {
    if total < 4096 || done.is_multiple_of(256) {
        *NOW.lock().expect("no holder panics") = (stage, done, total);
    }
}

/// Such as `making gates, 40%`.
pub fn now() -> String {
    match *NOW.lock().expect("no holder panics") {
        (stage, _, 0) => stage.into(),
        (stage, done, total) => format!("{stage}, {}%", 100 * done / total),
    }
}
