"""`sgx-words` in whole trials, whose outputs NumPy checks."""

import runpy

import pytest
from conftest import needs_namespaces, needs_sdk

from bench2pc.workloads.applications import FILES

pytestmark = needs_namespaces
each_mode = pytest.mark.parametrize("mode", ["native", pytest.param("sgx-sim", marks=needs_sdk)])

# Its indices take a byte each in the encoding, and four in the enclave.
INDICES = """
import numpy as np

def inputs(rng):
    return {name: rng.integers(256, size=100, dtype=np.uint8) for name in "ab"}

def function(a, b):
    return (a ^ b)[np.random.default_rng(0).integers(100, size=600_000)].sum(dtype=np.uint8)
"""


@each_mode
@pytest.mark.parametrize("name", FILES)
def test_each_large_application_is_right(trial, name, mode):
    record = trial(f"{name}:n={runpy.run_path(str(FILES[name]))['LARGE']}", "sgx-words", mode=mode)
    assert (record["status"], record["enclave_mode"]) == ("ok", mode), record["detail"]


@each_mode
def test_batches_in_every_view(trial, mode):
    views = ("cold", "first", "further", "online")
    record = trial("set-intersection:n=20", "sgx-words", mode=mode, batch=5, evaluations=3, views=views)
    assert record["status"] == "ok", record["detail"]
    assert all(record[field] > 0 for field in ("cold_ms", "total_ms", "steady_ms", "online_ms"))


@needs_sdk
def test_the_heap_has_room_for_a_long_program_and_its_request(trial, tmp_path):
    (tmp_path / "indices.py").write_text(INDICES)
    record = trial(tmp_path / "indices.py", "sgx-words", mode="sgx-sim")
    assert record["status"] == "ok", record["detail"]
    assert record["reports"]["host"]["settings"]["enclave_heap_limit_bytes"] == 16 << 20
