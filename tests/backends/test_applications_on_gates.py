"""Each application at its small size, on every backend for circuits that is installed."""

import pytest

from bench2pc import backends
from bench2pc.workloads.applications import FILES
from bench2pc.workloads.study_source import CIRCUIT

BOOLEAN = [name for name, each in backends.built_in().items() if CIRCUIT in each.scope.accepts]
QUICK = {("gcd", "sgx"), ("set-intersection", "yao")}


@pytest.mark.parametrize(
    ("name", "backend"),
    [
        pytest.param(name, backend, marks=() if (name, backend) in QUICK else pytest.mark.slow)
        for name in FILES
        for backend in BOOLEAN
    ],
)
def test_a_boolean_backend_gives_what_numpy_does(trial, name, backend):
    record = trial(name, backend, timeout_s=600, form="size")
    assert record["status"] == "ok", record["detail"]


@pytest.mark.slow
@pytest.mark.parametrize("name", FILES)
def test_so_does_gmw_on_the_depth_form(trial, name):
    record = trial(name, "gmw", form="depth")
    assert record["status"] == "ok", record["detail"]
