"""Links as people have them: an uplink, jitter, no rate, and sweeps."""

import json
import struct
import subprocess
import sys

import pytest
from conftest import command, needs_namespaces
from made_up import RECORD

from bench2pc import config
from bench2pc.base.errors import UserError
from bench2pc.base.networks import UNLIMITED, Network, Shape
from bench2pc.cells import gather
from bench2pc.records.calibration import Calibration
from bench2pc.testbed.local import topology

MOBILE = Shape(50_000_000, 0.06, uplink_bit_s=10_000_000, jitter_s=0.01)


def networks(tmp_path, **entries):
    own = {"name": "a", "backends": ["yao"], "circuits": [{"function": "adder"}], "networks": entries}
    (tmp_path / "c.yaml").write_text(json.dumps(own))
    return {each.name: each.shape for each in config.load(tmp_path / "c.yaml").networks}


def test_lists_give_every_combination(tmp_path):
    mobile = {"bandwidth": "50 Mbit/s", "uplink": "10 Mbit/s", "rtt": "60 ms", "jitter": "10 ms"}
    sweep = {"bandwidth": ["1 Gbit/s", "100 Gbit/s"], "rtt": ["1 ms", "10 ms"]}
    assert networks(tmp_path, mobile=mobile, far={"rtt": "80 ms"}, sweep=sweep) == {
        "mobile": MOBILE,
        "far": Shape(UNLIMITED, 0.08),
        **{f"sweep {rate} Gbit/s {ms} ms": Shape(rate * 10**9, ms / 1e3) for rate in (1, 100) for ms in (1, 10)},
    }


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"rtt": "10 ms", "jitter": "5 ms"}, "at most 40% of the rtt"),
        ({"rtt": "10 ms", "uplink": "1 kbit/s"}, "the uplink must be from"),
        ({"rtt": ["10 ms", "0.01 s"]}, "listed twice"),
        ({"rtt": ["10 ms", "fast"]}, r"rtt\[1\]"),
        ({"rtt": ["1 ms"] * 40, "bandwidth": ["1 Gbit/s"] * 40}, "1,000 networks"),
    ],
)
def test_a_bad_profile_names_its_cause(tmp_path, entry, cause):
    with pytest.raises(UserError, match=cause):
        networks(tmp_path, n=entry)


@pytest.mark.parametrize(
    ("shape", "words"),
    [(MOBILE, "50 Mbit/s down, 10 Mbit/s up, 60 ms ± 10 ms"), (Shape(UNLIMITED, 0.08), "no rate limit, 80 ms")],
)
def test_a_record_keeps_the_whole_profile(shape, words):
    assert (
        gather.cells([RECORD | {"network": "n", "link_type": "netem", **shape.as_row()}])[0].heading
        == f"n: {words}, netem"
    )
    link = Calibration(Network("n", shape), "netem", 0, shape.rtt_s * 1e3, goodput_mbit_s=47.8)
    assert Calibration.from_json(link.to_json()) == link and link.misses == []


def test_what_the_machine_does_not_reach_is_flagged():
    link = Calibration(Network("n", MOBILE), "netem", 0, 60.1, uplink_goodput_mbit_s=8, jitter_ms=5)
    assert [miss.partition(" is ")[0] for miss in link.misses] == ["the uplink's goodput", "the jitter"]
    assert Calibration(Network("n", Shape(10**11, 0.001)), "netem", 0, 1, goodput_mbit_s=9000).misses


def test_netem_is_given_the_uplink_a_rate_past_32_bits_and_a_seed():
    shape = Shape(10**11, 0.001, uplink_bit_s=8000_000)
    tails = [struct.unpack("=HHQHHQ", topology.netem_options(shape, 0, side, 7)[-24:]) for side in (0, 1)]
    assert tails == [(12, 8, 12_500_000_000, 12, 14, 7), (12, 8, 1_000_000, 12, 14, 8)]


@needs_namespaces
def test_a_qdisc_reaches_the_kernel_with_its_options():
    """Not every kernel has netem, but each has pfifo."""
    script = """
import struct, pyroute2
from bench2pc.testbed.local import namespaces, netlink
namespaces.enter_user_namespace()
netlink.Netlink().add_qdisc(1, "pfifo", struct.pack("=I", 77))
(found,) = pyroute2.IPRoute().get_qdiscs()
print(found.get("kind"), hex(found["handle"]), hex(found["parent"]), found.get("TCA_OPTIONS")["limit"])
"""
    said = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert said == "pfifo 0x10000 0xffffffff 77\n"


@needs_namespaces
def test_the_uplink_slows_what_party_1_sends_and_nothing_else(trial):
    slow_up = Shape(10**9, 0.002, uplink_bit_s=2_000_000)
    # At the uplink's rate, 32 MB of tables would take twice the timeout.
    down = trial("sequential:kind=and,gates=1e6", "yao", shape=slow_up, timeout_s=64)
    assert down["status"] == "ok" and down["party0_sent_bytes"] > 32e6, down["detail"]
    # 160 kB of OTs go up.
    up = trial("wide:kind=xor,gates=10000", "yao", shape=slow_up)
    assert up["total_ms"] > 640 and up["uplink_mbit_s"] == 2


@needs_namespaces
def test_a_trial_takes_jitter_and_a_round_trip_alone(trial_command):
    record = json.loads(trial_command("adder", "--backend=sgx", "--rtt=10ms", "--jitter=3ms", "--json").stdout)
    assert (record["status"], record["bandwidth_mbit_s"], record["jitter_ms"]) == ("ok", None, 3)


@needs_namespaces
@pytest.mark.slow
def test_the_link_command_measures_each_part_of_a_mobile_profile():
    """How near the figures come to the profile is a target of `make benchmarks ONLY=links`."""
    words = ["--bandwidth=50Mbit/s", "--uplink=10Mbit/s", "--rtt=60ms", "--jitter=10ms", "--json"]
    link = Calibration.from_json(json.loads(command("bench2pc", "link", *words).stdout))
    assert link.network.shape == MOBILE and link.rtt_ms >= 60
    assert min(link.goodput_mbit_s, link.uplink_goodput_mbit_s, link.jitter_ms) > 0
