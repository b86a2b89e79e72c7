"""What the tests share. All their traffic stays on loopback, or in namespaces that they create."""

import json
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import replace
from pathlib import Path

import pytest

from bench2pc import backends, studies
from bench2pc.advisor.demand import Demand
from bench2pc.backends.builds import study as study_build
from bench2pc.base import networks
from bench2pc.cells import gather
from bench2pc.config.workload_text import parse_workload
from bench2pc.records.calibration import Calibration
from bench2pc.report import render
from bench2pc.testbed.local import preflight
from bench2pc.testbed.local.client import LocalTestbed
from bench2pc.trial import Trial

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
BIN = Path(sysconfig.get_path("scripts"))

needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="the public circuits are not in ../shared")
needs_aby = pytest.mark.skipif(not os.environ.get("ABY_PREFIX"), reason="ABY_PREFIX is not set")
needs_sdk = pytest.mark.skipif(not os.environ.get("SGX_SDK"), reason="SGX_SDK is not set")
needs_valgrind = pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("valgrind"), reason="it takes valgrind on x86-64"
)
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
PROBLEM = preflight.problem()
needs_namespaces = pytest.mark.skipif(PROBLEM is not None, reason=str(PROBLEM))


# Tells this process's descendants, even orphans, from those of the tests that `make test` runs beside it.
os.environ["BENCH2PC_TEST_PROCESS"] = str(os.getpid())


@pytest.fixture(scope="session", autouse=True)
def tests_that_run_side_by_side_do_not_wait_for_each_other(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        if "PYTEST_XDIST_WORKER" in os.environ or os.sched_getscheduler(0) == os.SCHED_IDLE:
            patch.setenv("BENCH2PC_LOCK", str(tmp_path_factory.mktemp("lock") / "machine"))
        yield


def demand_of(record):
    return Demand.of_cell(*gather.cells([record]))


def command(program, *arguments, **options):
    """Runs an installed command. However it ends, it may not end in a traceback or a panic."""
    done = subprocess.run([BIN / program, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)
    assert "Traceback" not in done.stderr and "panicked" not in done.stderr, done.stderr
    return done


def compiled(folder, name):
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", name]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


def awkward_circuit(draw):
    """Every gate type, constants, dead gates, one wire twice, and outputs that repeat or are inputs."""
    server, client = draw.choice([0, 1, 5]), draw.choice([0, 1, 5])
    lines = [f"S {' '.join(map(str, range(server)))}", f"C {' '.join(map(str, range(server, server + client)))}"]
    lines += ["0 -2", "1 -3"]
    wires = [-2, -3, *range(server + client)]
    for out in range(100, 100 + draw.choice([0, 3, 60])):
        letter, operands = draw.choice([("A", 2), ("X", 2), ("V", 2), ("I", 1), ("M", 3)])
        lines.append(" ".join(map(str, [letter, *draw.choices(wires, k=operands), out])))
        wires.append(out)
    return "\n".join([*lines, " ".join(map(str, ["O", *draw.choices(wires, k=draw.choice([1, 30]))]))])


def vectors(first_only=False, universal=False):
    path = SHARED / "circuits/vectors.json"
    found = (
        [each for each in json.loads(path.read_text()) if ("programming" in each) == universal] if path.exists() else []
    )
    return list({each["file"]: each for each in reversed(found)}.values()) if first_only else found


def stale_tables(folder, run):
    """The tables in a reference run's folder that are not what its records give. Git has few of them."""
    files = render.table_files([table for section in render.all_tables(run).values() for table in section])
    return [path.name for path in folder.glob("tables/*") if path.read_text() != files.get(path.name)]


def toy_backend(fault="none", name="toy"):
    """A config entry for `toy_runner.py`."""
    words = [sys.executable, str(ROOT / "tests/toy_runner.py"), "{party}", "{address[server]}", fault]
    roles = [
        {"name": "server", "party": 0, "listens": 7000, "command": words},
        {"name": "client", "party": 1, "connects": ["server"], "command": words},
    ]
    return {"name": name, "roles": roles}


def careless_backend(mode, program="careless_runner.py"):
    """A config entry for one of the runners that take a mode."""
    entry = toy_backend(name="mine")
    for role in entry["roles"]:
        role["command"] = [
            sys.executable,
            str(ROOT / "tests" / program),
            mode,
            "{party}",
            "{address[server]}",
            "{scratch}",
        ]
    return entry


def memcheck_host(library, program, *further):
    """Links an enclave's library, and any further C files, with the host of the constant-time check."""
    link = ["-Wl,--wrap=memalign,--wrap=free,--gc-sections,-z,now", "-o", program]
    sources = [ROOT / "tests/programs/constant_time_host.c", *further]
    subprocess.run(["cc", "-O2", "-Wall", "-Wextra", "-Werror", *sources, library, *link], check=True)


def under_memcheck(runner, folder, planted=(), further=()):
    """A study's runner whose enclaves run under the constant-time check. `planted` has (file, old, new) for leaks."""
    texts = {name: (ROOT / name).read_text() for name, _, _ in planted}
    for name, old, new in planted:
        assert texts[name].count(old) == 1
        texts[name] = texts[name].replace(old, new)
    for image in runner.backend.software.images:
        memcheck_host(study_build.library(runner.backend.study, image, texts or None), folder / image.name, *further)
    return replace(runner, values={**runner.values, "enclave_host_options": (f"--memcheck={folder}",)})


def processes_with(word):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if word.encode() in path.read_bytes():
                found.append(path.parent.name)
        except OSError:
            continue
    return found


@pytest.fixture(scope="session")
def testbed():
    if PROBLEM:
        pytest.skip(PROBLEM)
    with LocalTestbed() as opened:
        yield opened


class Patient:
    """A testbed that does not report its own pauses. On a busy machine, a long wait for a core looks like one."""

    def __init__(self, testbed):
        self._testbed = testbed

    def __getattr__(self, name):
        return getattr(self._testbed, name)

    def observe(self, launch):
        seen = self._testbed.observe(launch)
        return replace(seen, stopped=[name for name in seen.stopped if name != "the testbed"])


@pytest.fixture
def trial_command(tmp_path):
    """Runs `bench2pc trial` with `tolerance: off`, which only a config can set."""
    config = {"name": "a", "backends": ["sgx", "yao", "gmw"], "networks": ["lan", "unshaped"], "tolerance": "off"}
    (path := tmp_path / "tolerant.yaml").write_text(json.dumps(config | {"circuits": [{"function": "adder"}]}))
    return lambda *arguments: command("bench2pc", "trial", *arguments, "--config", path)


@pytest.fixture
def trial(testbed, tmp_path):
    """Runs one trial and returns its record. The capture is `tmp_path / "capture.pcap"`.

    Other tests run beside it, so by default no delay makes it `disturbed`, and without `pauses` neither does a
    testbed that had to wait long for a core.
    Of a function with several forms it runs `form`, or else the first that the backend accepts.
    `memcheck` is a dict of arguments for `under_memcheck`. A finding makes the trial fail, and its detail names it.
    """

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
        memcheck=None,
        tolerance=None,
        evaluations=1,
        pauses=False,
        views=("first",),
        form=None,
        **options,
    ):
        found = parse_workload(str(workload), programming)
        backend = (
            studies.known_backends()[backend]
            if isinstance(backend, str)
            else backends.Backend.from_entry(backend, tmp_path)
        )
        runner = studies.resolve_for(backend.with_options(options), found.source, mode)
        if runner.unavailable:
            # With the variable set, a build that fails is a fault, and no reason to skip.
            assert not runner.backend.study or mode != "native", runner.unavailable
            needed = ["SGX_SDK"] if backend.enclave else backend.software.build.installed or ["ABY_PREFIX"]
            assert not all(map(os.environ.get, needed)), runner.unavailable
            pytest.skip(f"{runner.label}: {runner.unavailable}")
        found = replace(found, seats=seats or found.seats)
        found = found.in_form(form) if form else runner.backend.forms(found)[0]
        circuit = found.make(tmp_path / "circuit.txt")
        if memcheck is not None:
            runner = under_memcheck(runner, tmp_path, **memcheck)
        link = Calibration(networks.Network("test", shape), testbed.link_type(shape), 0.0, 0.0)
        case = circuit.case(inputs, batch) if inputs else circuit.seeded_case(0, 0, batch)
        later = circuit.further_cases(0, 0, batch, evaluations)
        views = views and (*views, *["further"] * bool(later))
        one = Trial(circuit, runner, link, case, timeout_s, 0, 0, found.labels, tolerance, further=later, views=views)
        record = one.run(testbed if pauses else Patient(testbed), tmp_path / "capture.pcap")
        for findings in tmp_path.glob("*.findings"):
            record["detail"] = findings.read_text()
            findings.unlink()
        return record

    return run


@pytest.fixture(scope="session")
def samples():
    """The real quote and its collateral in `dcap-qvl`'s package, where Cargo has unpacked it."""
    cargo = ["cargo", "metadata", "--format-version=1", "--locked", "--filter-platform=host-tuple"]
    packages = json.loads(subprocess.check_output(cargo, cwd=ROOT))["packages"]
    return next(Path(each["manifest_path"]).with_name("sample") for each in packages if each["name"] == "dcap-qvl")
