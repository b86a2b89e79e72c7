"""Changes to plant in a copy of the tree. Each wraps the public `Evaluator::evaluate`, whatever lies behind it."""

import re

from bench2pc.base.errors import UserError
from benchmarks.regression.repository import Files

_CRATE = "sgx2pc/core/src/lib.rs"
_EVALUATOR = "sgx2pc/core/src/evaluator/mod.rs"
_WRAPPER = """
#[allow(missing_docs, unsafe_code)]
impl Evaluator {{
    pub fn evaluate(
        &mut self,
        owners: &circuit_form::Owners,
        batch: usize,
        inputs: [&[u8]; 2],
    ) -> Result<zeroize::Zeroizing<alloc::vec::Vec<u8>>, alloc::collections::TryReserveError> {{
        use core::{{hint::black_box, sync::atomic::{{AtomicU64, Ordering::Relaxed}}}};
        static CELL: AtomicU64 = AtomicU64::new(0);
        {code}
        self.evaluate_unplanted(owners, batch, inputs)
    }}
}}
"""

# Every fifth evaluation is done twice, which is 20% more work for any evaluator.
MORE_WORK = "if CELL.fetch_add(1, Relaxed) % 5 == 0 { black_box(self.evaluate_unplanted(owners, batch, inputs)?); }"
# Code that never runs, and moves what follows it.
DEAD_CODE = f"if black_box(false) {{ {'CELL.fetch_add(black_box(1), Relaxed); ' * 77} }}"


def cache_misses(count: int) -> str:
    """Each read follows a flush of its cache line: a trip to memory for a handful of instructions."""
    flush = "core::arch::x86_64::_mm_clflush(CELL.as_ptr().cast()); core::arch::x86_64::_mm_mfence();"
    return f"for _ in 0..black_box({count}u32) {{ unsafe {{ {flush} }} black_box(CELL.load(Relaxed)); }}"


def planted(tree: Files, code: str) -> Files:
    """The tree, with Rust code that runs before each evaluation."""
    source, count = re.subn(r"\bpub fn evaluate\(", "fn evaluate_unplanted(", tree[_EVALUATOR].decode())
    if count != 1:
        raise UserError(f"expected one `pub fn evaluate(` in {_EVALUATOR}")
    crate = tree[_CRATE].replace(b"#![forbid(unsafe_code)]", b"#![deny(unsafe_code)]")
    return tree | {_EVALUATOR: (source + _WRAPPER.format(code=code)).encode(), _CRATE: crate}
