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

/// Callgrind's client request `START_INSTRUMENTATION`. Up to here, it runs the preparation at several times the speed.
fn start_instrumentation() {
    #[cfg(target_arch = "x86_64")]
    {
        let request = [u64::from_be_bytes(*b"\0\0\0\0CT\0\x04"), 0, 0, 0, 0, 0];
        // SAFETY: a processor rotates `rdi` by two whole turns and swaps `rbx` with itself. Valgrind takes that as a
        // request: it reads six words at `rax`, and answers in `rdx`.
        unsafe {
            std::arch::asm!(
                "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
                in("rax") request.as_ptr(), inout("rdx") 0u64 => _, options(nostack),
            );
        }
    }
}

/// Like [`counted`], with the nanoseconds that the work took. No other thread may be in a span yet.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, u64) {
    start_instrumentation();
    let start = Instant::now();
    let value = counted(work);
    (value, start.elapsed().as_nanos() as u64)
}
