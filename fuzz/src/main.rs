//! libFuzzer's driver for the target that `FUZZ_TARGET` names. `fuzz/run` builds and starts it.
#![no_main]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    env, fs,
    path::Path,
    sync::{
        LazyLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use bench2pc_fuzz::{TARGETS, Target};

/// A larger block is refused. So the enclave's allocations do fail, and a reader that asks for too much is caught.
static LARGEST_BLOCK_BYTES: AtomicUsize = AtomicUsize::new(usize::MAX);

struct Capped;

#[global_allocator]
static ALLOCATOR: Capped = Capped;

// SAFETY: every block comes from `System` and goes back to it with its layout.
unsafe impl GlobalAlloc for Capped {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's duties are those of `System`.
        if layout.size() > LARGEST_BLOCK_BYTES.load(Relaxed) {
            std::ptr::null_mut()
        } else {
            unsafe { System.alloc(layout) }
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").unwrap_or_default();
    TARGETS.iter().find(|target| target.name == name).expect("FUZZ_TARGET names a target")
});

fn prepare() {
    if let Some(corpus) = env::var_os("FUZZ_CORPUS") {
        for (index, seed) in (TARGET.seeds)().iter().enumerate() {
            fs::write(Path::new(&corpus).join(format!("seed-{index}")), seed)
                .expect("the corpus is a folder");
        }
    }
    LARGEST_BLOCK_BYTES.store(if TARGET.name == "enclave" { 1 << 20 } else { 128 << 20 }, Relaxed);
}

libfuzzer_sys::fuzz_target!(init: prepare(), |bytes: &[u8]| {
    (TARGET.check)(bytes);
});
