"""Networks of real hosts, over ssh. The hosts are namespaces, and Bob's clock is a day ahead."""

import fcntl
import json
import os
import random
import re
import signal
import subprocess
import sys
import time

import pytest
import ssh_lab
from conftest import BIN, ROOT, careless_backend, command, needs_aby, needs_namespaces, toy_backend

from bench2pc import api, config
from bench2pc.base.errors import UserError
from bench2pc.base.networks import Shape
from bench2pc.records import provenance

pytestmark = [
    pytest.mark.slow,
    needs_namespaces,
    pytest.mark.skipif(not ssh_lab.SSHD, reason="it takes OpenSSH's server"),
]
needs_emp = pytest.mark.skipif(not os.environ.get("EMP_PREFIX"), reason="EMP_PREFIX is not set")
SHAPE = Shape(100_000_000, 0.01)
HOSTS = {"party0": "alice", "party1": "bob", "enclave": "alice"}
PEERS = {name: os.environ[name] for name in ("ABY_PREFIX", "EMP_PREFIX") if name in os.environ}
WITH_PEERS = {site: {"ssh": name, "env": PEERS} for site, name in HOSTS.items()}
AND = "sequential:kind=and,gates=1"
TIMEOUT_MS = 20_000


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with ssh_lab.lab(tmp_path_factory.mktemp("lab"), SHAPE) as opened:
        yield opened


def write(lab, hosts=HOSTS, **keys):
    own = {"name": "real", "ssh_config": "ssh_config", "backends": ["yao"], "circuits": [{"function": "adder"}]}
    own |= {
        "networks": {"clouds": {"hosts": hosts}},
        "tolerance": "off",
        "repetitions": 2,
        "timeout": f"{TIMEOUT_MS} ms",
    }
    (lab.folder / "config.yaml").write_text(json.dumps(own | keys))
    return "config.yaml"


def bench2pc(lab, *words):
    done = subprocess.run(lab.on("harness", BIN / "bench2pc", *words), capture_output=True, text=True, timeout=400)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def real_trial(lab, workload, backend, *more, **keys):
    name = backend if isinstance(backend, str) else backend["name"]
    path = write(lab, backends=[backend], **keys)
    done = bench2pc(lab, "trial", workload, f"--backend={name}", f"--config={path}", "--json", *more)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


SIZES = [f"{view}payload_bytes" for view in ("", "one_time_", "steady_", "cold_", "setup_", "online_")]
SIZES += ["party0_sent_bytes", "party1_sent_bytes"]


@pytest.mark.parametrize(
    ("backend", "workload", "hosts"),
    [
        ("sgx", "adder", HOSTS),
        ("sgx", "universal:construction=liu,gates=20", HOSTS | {"party0": "bob"}),
        ("gmw-silent", "adder", HOSTS),
        ("sgx-words", "inner-product:n=2", HOSTS),
        ("yao", "inner-product:n=2,optimise=size", HOSTS),
        *(pytest.param(each, "adder", WITH_PEERS, marks=needs_aby) for each in ("aby-yao", "aby-gmw")),
        *(pytest.param(each, "adder", WITH_PEERS, marks=needs_emp) for each in ("emp-sh2pc", "emp-ag2pc")),
    ],
)
def test_a_trial_has_the_bytes_of_a_local_one(lab, trial, backend, workload, hosts):
    real, local = (
        real_trial(lab, workload, backend, "--evaluations=2", hosts=hosts),
        trial(workload, backend, evaluations=2, views=None),
    )
    assert (real["status"], real["link_type"], real["bytes_from"]) == ("ok", "real", "socket-counters"), real["detail"]
    assert [real[name] for name in SIZES] == [local[name] for name in SIZES]
    # The day between the clocks shows in neither.
    assert 10 <= real["clock_uncertainty_ms"] < TIMEOUT_MS and 5 < real["total_ms"] < TIMEOUT_MS
    assert "derived" not in real and 15 < real["cold_ms"] < TIMEOUT_MS and 5 < real["online_ms"] < TIMEOUT_MS
    assert real["party1_cpu_ms"] > 0 and (real["online_rounds"], real["slow_start_ms"]) == (None, None)
    assert set(real["hosts"]) == {"alice", "bob"} and lab.leftovers() == []


def test_a_record_names_no_capture_that_was_not_written(lab):
    record = real_trial(lab, AND, "yao", "--pcap=wanted.pcap")
    assert (record["status"], record["capture"], (lab.folder / "wanted.pcap").exists()) == ("ok", None, False)


def test_a_host_that_may_capture_does_and_can_time_a_whole_process(tmp_path, trial):
    plaintext = ROOT / "examples/plaintext"
    entries = config.reader.read(plaintext / "config.yaml")["backends"]
    whole = json.loads(json.dumps(next(each for each in entries if "timing" in each)))
    hosts = {site: {"ssh": name, "directory": str(plaintext)} for site, name in HOSTS.items()}
    with ssh_lab.lab(tmp_path, SHAPE, capturing=["bob"]) as lab:
        real, local = (
            real_trial(lab, "adder", "yao", "--evaluations=2"),
            trial("adder", "yao", evaluations=2, views=None),
        )
        assert (real["status"], real["bytes_from"]) == ("ok", "capture"), real["detail"]
        assert [real[name] for name in SIZES] == [local[name] for name in SIZES]
        assert real["wire_bytes"] > real["payload_bytes"] and real["online_rounds"] == 3
        record = real_trial(lab, "adder", whole, hosts=hosts)
        assert record["status"] == "ok" and record["payload_bytes"], record["detail"]
        assert 10 < record["total_ms"] < TIMEOUT_MS


@pytest.mark.parametrize(
    ("backend", "status", "cause"),
    [
        (toy_backend(), "ok", ""),
        (careless_backend("repeats-and-ends"), "failed", "in evaluation 2: on "),
        (careless_backend("talks-on", "phased_runner.py"), "failed", "in the online view: "),
        (careless_backend("through-a-file"), "timeout", "on "),
    ],
)
def test_a_version_1_runner_works_unchanged_and_its_faults_name_the_host(lab, backend, status, cause):
    record = real_trial(lab, AND, backend, "--evaluations=2", f"--timeout={4 if status == 'timeout' else 60}s")
    assert record["status"] == status and (record["detail"] or "").startswith(cause), record["detail"]
    assert lab.leftovers() == []


@pytest.mark.parametrize(
    ("script", "status", "cause"),
    [
        ("import time; time.sleep(600)", "timeout", "did not finish"),
        ("bytearray(1 << 60)", "out-of-memory", "MemoryError"),
        ("raise SystemExit(3)", "failed", "ended with status 3"),
    ],
)
def test_a_prepare_that_goes_wrong_ends_as_a_local_one_does(lab, trial, script, status, cause):
    # A command that names the config's folder runs on each host.
    entry = toy_backend() | {"prepare": [[sys.executable, "-c", script, "{config_dir}"]]}
    timeout_s = 2 if status == "timeout" else 60
    real, local = real_trial(lab, AND, entry, f"--timeout={timeout_s}s"), trial(AND, entry, timeout_s=timeout_s)
    assert [(each["status"], cause in each["detail"]) for each in (real, local)] == [(status, True)] * 2
    assert real["detail"].startswith("on ") and lab.leftovers() == []


def test_a_role_gets_only_its_own_key_and_text_stays_text(lab):
    entry, text = toy_backend(), "$(touch pwned); `touch pwned` 'a\" \\"
    entry["prepare"] = [["{program[sgx2pc]}", "keygen", f"{{scratch}}/{party}.key"] for party in (0, 1)]
    for role in entry["roles"]:
        tell = 'echo "$1" "$MINE" $(ls "${{0%/*}}" | grep key) >&2; shift; exec "$@"'
        role["command"] = ["sh", "-c", tell, "{scratch}/{party}.key", text, *role["command"]]
    path = write(lab, HOSTS | {"party1": {"ssh": "bob", "env": {"MINE": text}}}, backends=[entry])
    done = bench2pc(lab, "trial", AND, "--backend=toy", f"--config={path}")
    assert done.stderr.splitlines() == [f"server: {text}  0.key", f"client: {text} {text} 1.key"]
    assert not list(lab.folder.rglob("pwned"))


def test_the_doctor_checks_hosts_backends_and_ports(lab):
    done = bench2pc(lab, "doctor", write(lab, backends=["sgx", "yao"]))
    assert done.returncode == 0 and "clouds, party1 to enclave on port 7766: open" in done.stdout
    done = bench2pc(
        lab,
        "doctor",
        write(lab, HOSTS | {"party0": {"ssh": "alice", "address": "198.18.0.99"}}, backends=["yao", "aby-yao"]),
    )
    assert done.returncode == 2 and "party1 cannot reach party0 at 198.18.0.99:7766" in done.stdout
    assert "clouds, aby-yao: On alice: Install ABY" in done.stdout


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("""echo 'bench2pc-agent {"version": "9", "code": "x"}'; cat""", "bob has bench2pc 9 (x), and this is"),
        ("echo invalid choice >&2; exit 2", "bob has no bench2pc, or an older one"),
    ],
)
def test_another_version_is_refused_with_the_command_that_mends_it(lab, script, cause):
    (program := lab.folder / "other").write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    path = write(lab, HOSTS | {"party1": {"ssh": "bob", "program": "~/other"}})
    done = bench2pc(lab, "trial", AND, "--backend=yao", f"--config={path}")
    assert done.returncode == 2 and cause in done.stderr and "pip install" in done.stderr


def test_an_unknown_host_key_is_refused(lab):
    (lab.folder / "strange").write_text(f"UserKnownHostsFile /dev/null\n{lab.ssh_config.read_text()}")
    done = bench2pc(lab, "trial", AND, "--backend=yao", f"--config={write(lab, ssh_config='strange')}")
    assert done.returncode == 2 and "Host key verification failed" in done.stderr


def test_two_runs_never_time_on_one_host(lab):
    words = lab.on("harness", BIN / "bench2pc", "trial", AND, "--backend=yao", f"--config={write(lab)}")
    with (lab.folder / "bob/lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        waiting = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        assert "to finish measuring on bob" in waiting.stderr.readline() and waiting.poll() is None
    with waiting:
        assert waiting.wait(60) == 0


@pytest.mark.parametrize(
    ("network", "cause"),
    [
        ({"hosts": {"party0": "-oProxyCommand=x", "party1": "b"}}, "an ssh destination"),
        ({"hosts": {"party0": "a; rm", "party1": "b"}}, "an ssh destination"),
        ({"hosts": {"party0": "a"}}, "party1"),
        ({"hosts": {"party0": "a", "party1": {"ssh": "b", "address": "b.example"}}}, "an IPv4 address"),
        ({"hosts": {"party0": "a", "party1": "b"}, "rtt": "1 ms"}, "takes no profile"),
    ],
)
def test_a_bad_host_names_its_cause(tmp_path, network, cause):
    own = {"name": "a", "backends": ["yao"], "circuits": [{"function": "adder"}], "networks": {"n": network}}
    (tmp_path / "c.yaml").write_text(json.dumps(own))
    with pytest.raises(UserError, match=cause):
        config.load(tmp_path / "c.yaml")


def test_a_run_mixes_networks_and_a_missing_host_costs_only_its_own_trials(lab):
    networks = {"clouds": {"hosts": HOSTS}, "unshaped": None, "gone": {"hosts": HOSTS | {"party1": "198.18.0.99"}}}
    done = bench2pc(lab, "run", write(lab, name="mixed", networks=networks, backends=["sgx", "yao"]))
    assert done.returncode == 1 and "198.18.0.99 cannot be reached" in done.stderr
    rtt_ms = re.search(r"clouds: real hosts, measured bob to alice ([\d.]+)", done.stdout)[1]
    assert float(rtt_ms) >= 10 and "clock uncertain" in done.stdout
    results = api.load(lab.folder / "results/mixed")
    statuses = results.summary().groupby("network")["status"].unique().map(list).to_dict()
    assert statuses == {"clouds": ["ok"], "unshaped": ["ok"], "gone": ["unavailable"]}
    assert {each["cpu"] for each in results.records if each["status"] == "ok"} == {provenance.machine()["cpu"]}
    link = results.records[0]["link"]
    assert [sorted(link[when][0]) for when in ("routes", "routes_after")] == [
        ["connects", "down_mbit_s", "listens", "rtt_ms", "up_mbit_s"]
    ] * 2
    assert command("bench2pc", "report", lab.folder / "results/mixed").returncode == 0 and lab.leftovers() == []


def test_ten_kills_and_cuts_lose_no_trial_and_leave_nothing(lab):
    draw, folder = random.Random(0), lab.folder / "results/kills"
    words = lab.on(
        "harness", BIN / "bench2pc", "run", write(lab, name="kills", backends=["sgx", "gmw"], repetitions=14)
    )

    def journals():
        return {
            line
            for path in folder.glob("records/*.jsonl")
            for line in path.read_text().splitlines(True)
            if line[-1] == "\n"
        }

    for way in ["kill", "interrupt", "cut", "agent"] * 2 + ["kill", "black hole"]:
        before, quiet = journals(), {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        with subprocess.Popen(
            words, process_group=0, env=os.environ | {"TMPDIR": str(lab.folder / "harness/tmp")}, **quiet
        ) as run:
            while journals() == before:
                assert run.poll() is None, run.stderr.read()
                time.sleep(0.02)
            time.sleep(draw.uniform(0, 0.8))
            finished = journals()
            if way == "kill":
                run.kill()
            elif way == "interrupt":
                os.killpg(run.pid, signal.SIGINT)
            elif way == "black hole":
                os.kill(lab.processes["link"], signal.SIGSTOP)
                # sshd's own processes last until TCP gives up.
                run.communicate(timeout=200)
                # A host that was cut off during an evaluation waits for the timeout, and then for 20 s more.
                deadline = time.monotonic() + 50
                while (files := list(lab.folder.glob("[ab]*/tmp/*"))) and time.monotonic() < deadline:
                    time.sleep(0.1)
                os.kill(lab.processes["link"], signal.SIGCONT)
                assert files == []
            else:
                names = {each: (ROOT / f"/proc/{each}/comm").read_text().strip() for each in lab.running("bob")[:5]}
                victims = [each for each, name in names.items() if name.startswith("sshd") == (way == "cut")]
                for victim in victims if way == "cut" else victims[1:2]:
                    os.kill(victim, signal.SIGKILL)
                assert b"bob was lost" in run.communicate(timeout=100)[1] and run.returncode == 1
            run.communicate(timeout=100)
        assert finished <= journals() and lab.leftovers(30) == [], way
    assert subprocess.run(words, capture_output=True).returncode == 0
    assert api.load(folder).summary()["n"].tolist() == [14, 14]
