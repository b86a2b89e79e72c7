"""The enclave's compiled library under memcheck, as it is and with leaks planted in a copy."""

import os
import re
import subprocess

import pytest
from conftest import ROOT, memcheck_host, needs_valgrind

from bench2pc.backends.builds import enclave as build

pytestmark = needs_valgrind

USE, SENT = "branches or addresses depend on secrets", "secret bytes are sent beside the encrypted output"
HEAP, FREED = "secret bytes are left in the heap", "secret bytes are freed without being wiped"
STACK = "bytes are left on the stack"
EVALUATOR, ENCLAVE = "sgx2pc/core/src/evaluator/mod.rs", "sgx2pc/core/src/enclave.rs"
METER = "common/enclave-platform/src/heap.rs"
KERNELS, WORDS = "common/word-evaluator/src/kernels.rs", "common/word-evaluator/src/lib.rs"
SETTLE = "self.ledger.settle(ticket, if"
RUN = "loops::run(&self.program, values);"
SECRET = "(values[values.len() - 1].word(0) & 1)"
FITS = "let fits = !unsigned.less(rest, divisors[lane]);"
CHANGE = "let change = masks.exchange(T::get(low), T::get(high));"
CHOICE = "b ^ ((a ^ b) & -T::cut(holds.into()))"
PLANTS = {
    "division": ([(KERNELS, FITS, f"if rest < divisors[lane] {{ black_box(()); }} {FITS}")], {USE}),
    "sorting": ([(KERNELS, CHANGE, f"{CHANGE} if change == T::cut(0) {{ continue; }}")], {USE}),
    "choice": ([(KERNELS, CHOICE, "black_box([b, a])[usize::from(holds & 1)]")], {USE}),
    "words left over": ([(WORDS, "memory.fill(0);", "")], {HEAP}),
    "branch": ([(EVALUATOR, RUN, f"{RUN} if {SECRET} == 1 {{ core::hint::black_box(()); }}")], {USE}),
    "index": (
        [(EVALUATOR, RUN, f"{RUN} core::hint::black_box(core::hint::black_box(&[0u8; 2])[{SECRET} as usize]);")],
        {USE},
    ),
    # Each of these has a finding of its own, so one build serves them all.
    "leftovers": (
        [
            (EVALUATOR, "wipe(values);", ""),
            (METER, "block.write_bytes(0, size);", ""),
            (ENCLAVE, "zeroize::zeroize_stack::<WIPED_STACK_BYTES>();", ""),
            (ENCLAVE, SETTLE, f"self.events.push(&Event::Report(&pair[0].input()[..1])); {SETTLE}"),
        ],
        {HEAP, FREED, STACK, SENT},
    ),
}


def check(library, folder):
    """The exit status, the kinds of finding, and all that was printed."""
    host = folder / "host"
    memcheck_host(library, host)
    done = subprocess.run(
        ["cargo", "test", "--workspace", "--release", "--locked", "--test=constant_time", "--", "--ignored"],
        cwd=ROOT,
        env={**os.environ, "SGX2PC_TEST_MEMCHECK_HOST": str(host)},
        capture_output=True,
        text=True,
    )
    printed = done.stdout + done.stderr
    return done.returncode, set(re.findall(r"^finding: .*: \d+ (.*)", printed, re.MULTILINE)), printed


def test_the_enclave_is_constant_time_and_wipes_its_secrets(tmp_path):
    status, findings, printed = check(build.core_library(), tmp_path)
    assert (status, findings) == (0, set()) and " 1 passed" in printed, printed


@pytest.mark.parametrize("plant", PLANTS)
@pytest.mark.slow
def test_a_planted_leak_fails_the_check(plant, tmp_path):
    edits, expected = PLANTS[plant]
    sources = {name: (ROOT / name).read_text() for name, _, _ in edits}
    for name, old, new in edits:
        assert sources[name].count(old) == 1
        sources[name] = sources[name].replace(old, new)
    status, findings, printed = check(build.core_library(sources), tmp_path)
    assert status != 0 and findings == expected, printed
