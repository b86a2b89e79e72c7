//! Loading and evaluating in a heap that runs out, as an enclave's can. A failed allocation must not end the process.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

use circuit_form::{Owners, bits::Bits};
use word_cases::{instances, random};
use word_evaluator::Evaluator;
use word_form::{Op, Program, Step, Type, View};

/// What an allocator adds to a block.
const OVERHEAD_BYTES: usize = 24;

thread_local! {
    static FREE_BYTES: Cell<Option<usize>> = const { Cell::new(None) };
}

struct Limited;

#[global_allocator]
static ALLOCATOR: Limited = Limited;

// SAFETY: every block comes from `System` and goes back to it with its layout.
unsafe impl GlobalAlloc for Limited {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match FREE_BYTES.get().map(|free| free.checked_sub(layout.size() + OVERHEAD_BYTES)) {
            Some(None) => return std::ptr::null_mut(),
            left => FREE_BYTES.set(left.flatten()),
        }
        // SAFETY: the caller's duties are those of `System`.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        FREE_BYTES.set(FREE_BYTES.get().map(|free| free + layout.size() + OVERHEAD_BYTES));
        // SAFETY: the caller's duties are those of `System`.
        unsafe { System.dealloc(block, layout) }
    }
}

fn within(heap_bytes: usize, work: impl FnOnce() -> Option<()>) -> bool {
    FREE_BYTES.set(Some(heap_bytes));
    let done = work();
    FREE_BYTES.set(None);
    done.is_some()
}

fn load(encoding: &[u8]) -> Option<Evaluator> {
    Evaluator::new(Program::decode(encoding).ok()?).ok()
}

#[test]
fn a_heap_of_any_size_gives_an_error_or_the_right_output() {
    for seed in 0..4 {
        let (program, owners) = (random(seed), Owners::default());
        let (encoding, (inputs, expected)) = (program.encode(), instances(&program, &owners, 1, seed));
        let suffices = |&heap_bytes: &usize| {
            within(heap_bytes, || {
                let output =
                    load(&encoding)?.evaluate(&owners, 1, inputs.each_ref().map(Bits::packed)).ok()?;
                assert!(output[..] == *expected.packed());
                Some(())
            })
        };
        assert!((0..1 << 22).step_by(16).find(suffices).is_some_and(|heap_bytes| heap_bytes > 0));
    }
}

#[test]
fn the_estimate_of_the_heap_suffices() {
    let view = |strides: &[i32]| View { step: 0, offset: 0, strides: strides.into() };
    let after_input = |count, shape: &[u32], op| {
        let mut steps = vec![Step { dtype: Type::Bool, shape: vec![], op: Op::Input }];
        steps.extend(vec![Step { dtype: Type::Bool, shape: shape.into(), op }; count]);
        Program::new(steps, vec![0; count]).unwrap()
    };
    // Each of these is far larger in memory than in its encoding.
    let extremes = [
        after_input(20_000, &[], Op::Cast(view(&[]))),
        after_input(2000, &[1; 16], Op::Select(view(&[0; 16]), view(&[0; 16]), view(&[0; 16]))),
        after_input(1, &[100_000], Op::Take(0, view(&[0]), vec![0; 100_000])),
        after_input(1, &[20_000], Op::Join(0, vec![(1, view(&[0])); 20_000])),
    ];
    for (number, program) in extremes.into_iter().chain((0..100).map(random)).enumerate() {
        let (encoding, estimate) = (program.encode(), Evaluator::heap_bytes(&program).unwrap());
        assert!(within(estimate as usize, || load(&encoding).map(drop)), "program {number}");
    }
}
