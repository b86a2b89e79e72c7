"""What the tests share. All their traffic stays on loopback, or in namespaces that they create."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from bench2pc import backends, calibration, networks, preflight, runners, workloads
from bench2pc.testbed.client import Testbed
from bench2pc.trial import Trial

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
BIN = Path(sysconfig.get_path("scripts"))

needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="the public circuits are not in ../shared")
needs_aby = pytest.mark.skipif(not os.environ.get("ABY_PREFIX"), reason="ABY_PREFIX is not set")
needs_sdk = pytest.mark.skipif(not os.environ.get("SGX_SDK"), reason="SGX_SDK is not set")
PROBLEM = preflight.problem()
needs_namespaces = pytest.mark.skipif(PROBLEM is not None, reason=str(PROBLEM))


def command(program, *arguments, **options):
    """Runs an installed command. However it ends, it may not end in a traceback or a panic."""
    done = subprocess.run([BIN / program, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)
    assert "Traceback" not in done.stderr and "panicked" not in done.stderr, done.stderr
    return done


def vectors(first_only=False, universal=False):
    path = SHARED / "circuits/vectors.json"
    found = (
        [each for each in json.loads(path.read_text()) if ("programming" in each) == universal] if path.exists() else []
    )
    return list({each["file"]: each for each in reversed(found)}.values()) if first_only else found


def toy_backend(fault="none", name="toy"):
    """A config entry for `toy_runner.py`."""
    words = [sys.executable, str(ROOT / "tests/toy_runner.py"), "{party}", "{address[server]}", fault]
    roles = [
        {"name": "server", "party": 0, "listens": 7000, "command": words},
        {"name": "client", "party": 1, "connects": ["server"], "command": words},
    ]
    return {"name": name, "roles": roles}


def processes_with(word):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [path.parent.name] * (word.encode() in path.read_bytes())
        except OSError:
            continue
    return found


@pytest.fixture(scope="session")
def testbed():
    if PROBLEM:
        pytest.skip(PROBLEM)
    with Testbed() as opened:
        yield opened


@pytest.fixture
def trial(testbed, tmp_path):
    """Runs one trial and returns its record. The capture is `tmp_path / "capture.pcap"`."""

    def run(
        workload,
        backend,
        inputs=None,
        shape=None,
        timeout_s=60,
        seats=None,
        mode="native",
        programming=None,
        batch=1,
        **options,
    ):
        found = workloads.parse_workload(str(workload), programming)
        circuit = workloads.Workload(found.name, found.source, seats or found.seats).make(tmp_path / "circuit.txt")
        backend = (
            backends.built_in()[backend] if isinstance(backend, str) else backends.Backend.from_entry(backend, tmp_path)
        )
        runner = runners.resolve(backend.with_options(options), mode)
        if runner.unavailable:
            # With the variable set, a build that fails is a fault, and no reason to skip.
            assert not os.environ.get("SGX_SDK" if backend.enclave else "ABY_PREFIX"), runner.unavailable
            pytest.skip(f"{runner.label}: {runner.unavailable}")
        link = calibration.Calibration(networks.Network("test", shape), testbed.link_type(shape), 0.0, 0.0)
        case = circuit.case(inputs, batch) if inputs else circuit.seeded_case(0, 0, batch)
        return Trial(circuit, runner, link, case, timeout_s).run(testbed, tmp_path / "capture.pcap")

    return run


@pytest.fixture(scope="session")
def samples():
    """The real quote and its collateral in `dcap-qvl`'s package, where Cargo has unpacked it."""
    cargo = ["cargo", "metadata", "--format-version=1", "--locked", "--filter-platform=host-tuple"]
    packages = json.loads(subprocess.check_output(cargo, cwd=ROOT))["packages"]
    return next(Path(each["manifest_path"]).with_name("sample") for each in packages if each["name"] == "dcap-qvl")
