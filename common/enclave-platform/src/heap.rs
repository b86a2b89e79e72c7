//! Accounting and hygiene for an enclave's allocator.

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Counts the bytes that an allocator has handed out.
#[derive(Default)]
pub struct Meter {
    live: AtomicUsize,
    peak: AtomicUsize,
}

impl Meter {
    /// A meter at zero.
    pub const fn new() -> Self {
        Self { live: AtomicUsize::new(0), peak: AtomicUsize::new(0) }
    }

    /// Counts a new block.
    pub fn allocated(&self, size: usize) {
        self.peak.fetch_max(self.live.fetch_add(size, Relaxed).wrapping_add(size), Relaxed);
    }

    /// Counts a block that is about to be freed, and wipes it. That covers what libraries do not wipe themselves.
    ///
    /// # Safety
    ///
    /// `block` must be valid for writes of `size` bytes.
    pub unsafe fn retire(&self, block: *mut u8, size: usize) {
        self.live.fetch_sub(size, Relaxed);
        // SAFETY: the caller vouches for the block, and it is initialised before the slice is made.
        zeroize::optimization_barrier(unsafe {
            block.write_bytes(0, size);
            core::slice::from_raw_parts(block, size)
        });
    }

    /// The most bytes that were live at once.
    pub fn peak_bytes(&self) -> usize {
        self.peak.load(Relaxed)
    }
}
