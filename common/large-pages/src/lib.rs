//! The allocator of the programs that are timed. Depends on no other part of the project.
//!
//! Each role is a fresh process, so it touches all of its memory for the first time. In pages of 4 KiB, that takes
//! about as long as parsing a circuit or garbling it. General allocators that use huge pages also keep freed memory,
//! which would inflate `peak_rss_bytes`.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    ptr::null_mut,
};

const HUGE_PAGE_BYTES: usize = 2 << 20;
const PAGE_BYTES: usize = 4096;

/// The system's allocator, except that a large block is a mapping of its own, with the advice to use huge pages.
pub struct LargePages;

/// Makes later threads share the main one's heap. glibc would reserve 64 MiB of addresses for each, which a process
/// under `ulimit -v` may need.
pub fn share_one_heap() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it only changes a setting of the allocator.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

/// The length of a block's mapping, if it has one. Linux aligns a whole number of huge pages by itself.
fn mapped_bytes(size: usize, align: usize) -> Option<usize> {
    (size >= HUGE_PAGE_BYTES && align <= PAGE_BYTES).then(|| size.next_multiple_of(HUGE_PAGE_BYTES))
}

/// Zeroed memory, or null.
fn map(length: usize) -> *mut u8 {
    let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new anonymous mapping touches no other memory, and advice changes no contents.
    unsafe {
        let block = libc::mmap(null_mut(), length, access, kind, -1, 0);
        if block == libc::MAP_FAILED {
            return null_mut();
        }
        // A kernel without huge pages refuses the advice, and the block is as good as any other.
        libc::madvise(block, length, libc::MADV_HUGEPAGE);
        block.cast()
    }
}

// SAFETY: a block's layout alone decides whether it is a mapping or `System`'s, so it goes back where it came from.
unsafe impl GlobalAlloc for LargePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's duties are those of `System`.
        mapped_bytes(layout.size(), layout.align()).map_or_else(|| unsafe { System.alloc(layout) }, map)
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        mapped_bytes(layout.size(), layout.align())
            .map_or_else(|| unsafe { System.alloc_zeroed(layout) }, map)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller hands over a live block with this layout.
        unsafe {
            match mapped_bytes(layout.size(), layout.align()) {
                Some(length) => drop(libc::munmap(block.cast(), length)),
                None => System.dealloc(block, layout),
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller hands over a live block with this layout, and a size that is valid with its alignment.
        unsafe {
            match [layout.size(), size].map(|size| mapped_bytes(size, layout.align())) {
                [None, None] => System.realloc(block, layout, size),
                [Some(old), Some(new)] => match libc::mremap(block.cast(), old, new, libc::MREMAP_MAYMOVE) {
                    libc::MAP_FAILED => null_mut(),
                    moved => moved.cast(),
                },
                _ => {
                    let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[global_allocator]
    static ALLOCATOR: super::LargePages = super::LargePages;

    #[test]
    fn contents_survive_growing_and_shrinking_across_the_threshold() {
        let mut numbers = Vec::new();
        (0..3_000_000u32).for_each(|number| numbers.push(number));
        for length in [3_000_000, 700_000, 1000] {
            numbers.truncate(length);
            numbers.shrink_to_fit();
            assert!(numbers.iter().copied().eq(0..length as u32));
        }
    }

    #[test]
    fn large_blocks_are_zeroed_and_an_impossible_one_is_an_error() {
        assert!(vec![0u8; 5 << 20].iter().all(|&byte| byte == 0));
        assert!(Vec::<u8>::new().try_reserve(1 << 60).is_err());
    }
}
