"""What the harness does around the roles, and how it accounts for that time."""

import json
import sys
import time

from conftest import toy_backend
from made_up import RECORD

from bench2pc.base import programs
from bench2pc.config.workload_text import parse_workload
from bench2pc.records import journal

AND = "sequential:kind=and,gates=1"


def test_preparing_is_the_harnesss_time_and_the_roles_work_is_not(trial):
    """Only bounds that hold however busy the machine is."""
    backend = toy_backend() | {"prepare": [["sleep", "0.1"]]}
    for role in backend["roles"]:
        role["command"] = ["sh", "-c", 'sleep 0.2; exec "$@"', "sh", *role["command"]]
    start = time.monotonic()
    record = trial(AND, backend)
    elapsed_ms = (time.monotonic() - start) * 1e3
    assert record["status"] == "ok", record["detail"]
    # The client's start-up is known exactly, and the server's only as far as the harness looked.
    assert 100 + 5 <= record["harness_ms"] <= elapsed_ms - 200


def test_a_trial_that_breaks_off_has_no_harness_time(trial):
    assert trial(AND, toy_backend("crash-unless:never"))["harness_ms"] is None


def test_journalling_counts_as_the_harnesss_time(tmp_path, monkeypatch):
    clock = [1]
    monkeypatch.setattr(journal.time, "monotonic_ns", lambda: clock[0])
    monkeypatch.setattr(journal.os, "fsync", lambda _: clock.__setitem__(0, clock[0] + 2_000_000))
    for harness_ms in (99.5, None, 1.0):
        journal.append(tmp_path / "j", RECORD | {"harness_ms": harness_ms})
    assert [each["harness_ms"] for each in journal.read(tmp_path / "j")] == [101.5, None, 3.0]


def test_a_circuit_is_converted_once_and_the_copy_goes_with_it(tmp_path, monkeypatch):
    circuit = parse_workload(AND).make(tmp_path / "c")
    converted = circuit.file_in("bristol-fashion")
    monkeypatch.delattr(programs, "run")
    assert circuit.file_in("bristol-fashion") == converted and "AND" in converted.read_text()
    del circuit
    assert not converted.exists()


# pyroute2 reads back what our own requests have set.
SHOW_THE_LINK = """
import json, socket, sys
from pyroute2 import IPRoute
with IPRoute() as netlink:
    link = netlink.get_links(socket.if_nametoindex("link0"))[0]
    route, neighbour = netlink.get_routes(table=254)[0], netlink.get_neighbours(ifindex=link["index"])[0]
    facts = [link.get(name) for name in ("address", "gso_max_segs", "operstate")]
    facts += [route.get(name) for name in ("dst", "prefsrc")] + [route.get("metrics").get("RTAX_INITCWND")]
    facts += [neighbour.get("dst"), neighbour.get("lladdr"), neighbour["state"]]
sys.exit(json.dumps(facts))
"""


def test_a_machines_link_is_set_up_as_asked(trial):
    backend = toy_backend()
    backend["roles"][0]["command"] = [sys.executable, "-c", SHOW_THE_LINK]
    facts = json.loads(trial(AND, backend)["detail"].partition(": ")[2])
    assert facts[:3] == ["02:00:c6:12:00:01", 43, "UP"]
    assert facts[3:6] == ["198.18.0.2", "198.18.0.1", 10]
    assert facts[6:] == ["198.18.0.2", "02:00:c6:12:00:02", 0x80]
