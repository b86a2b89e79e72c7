"""Calibrating a link, checking a stored one, and marking the cells of one that missed."""

import json
from dataclasses import replace

import made_up
import pandas as pd
import pytest
from projects import Project

from bench2pc import api
from bench2pc.advisor.samples import samples_of
from bench2pc.base.networks import PROFILES
from bench2pc.cells import gather
from bench2pc.pipeline import links
from bench2pc.records.calibration import Calibration
from bench2pc.records.migration import from_version_1
from bench2pc.report import render
from bench2pc.testbed.launch import Observation, Starvation
from bench2pc.testbed.local.client import LocalTestbed
from bench2pc.trial.calibration import calibrate

LAN = PROFILES["lan"]


class Machine:
    """A testbed whose own delay in each probe is the next of `delays_ms`, and then stays the last."""

    def __init__(self, *delays_ms, taken_ns=0):
        self.delays_ms, self.probes, self.taken_ns = delays_ms, 0, taken_ns
        self.addresses = LocalTestbed.addresses
        self.program = lambda name, site: name

    def link_type(self, *_):
        return "delay-line"

    def observe(self, launch):
        rtt_ms = 1 - launch.emulation.overhead_s * 1e3 + self.delays_ms[min(self.probes, len(self.delays_ms) - 1)]
        self.probes += 1
        reports = {"client": {"metrics": {"rtt_ms": [rtt_ms] * 5, "goodput_mbit_s": 956}}}
        return Observation(reports=reports, end_ns=100, starvation=Starvation(self.taken_ns))


@pytest.mark.parametrize("delays_ms", [(0.6, 0.1, 0.6, 0.1), (0.6, 0.6, 0.6, 0.1)])
def test_a_busy_moment_does_not_shorten_the_link(delays_ms):
    link = calibrate(Machine(*delays_ms), LAN)
    assert (link.misses, link.overhead_s) == ([], pytest.approx(0.0001, abs=2e-6))


def test_a_calibration_that_was_starved_throughout_has_missed():
    assert calibrate(Machine(0.6, taken_ns=50), LAN).misses == ["the machine was too busy to measure its own delay"]


@pytest.mark.parametrize(
    ("stored", "probes"),
    [({}, 1), ({"overhead_s": 0.0006}, 2 + 7), ({"goodput_mbit_s": 164}, 7), ({"starved": True}, 7)],
)
def test_a_stored_link_is_used_only_if_it_met_its_profile_and_still_does(tmp_path, monkeypatch, stored, probes):
    monkeypatch.chdir(tmp_path)
    plan, machine = Project(tmp_path).plan(networks=["lan"]), Machine(0.1)
    (stem,) = plan.links
    (path := plan.paths.link_file(stem)).parent.mkdir(parents=True)
    path.write_text(json.dumps(replace(Calibration(LAN, "delay-line", 0.0001, 1.0, 1.0, 956), **stored).to_json()))
    link = links.of_this_machine(plan, stem, machine)
    assert (link.misses, round(link.overhead_s, 5), machine.probes) == ([], 0.0001, probes)
    assert Calibration.read(path).misses == []


def test_every_place_that_shows_a_time_says_that_its_link_missed(tmp_path):
    slow = Calibration(LAN, "delay-line", 0.0, 1.0, 1.0, 164.0).to_json()
    records = [
        from_version_1(each | {"link": slow if each["network"] == "lan" else made_up.LINK})
        for each in made_up.matrix(made_up.THESIS[12:13], ["sgx", "yao"])
    ]
    miss = "the goodput is 164.0 Mbit/s"
    render.render(records, tmp_path, tmp_path / "plots", "x")
    for path in [*tmp_path.glob("tables/*"), tmp_path / "report.html", tmp_path / "plots/time.svg"]:
        assert "164.0" in path.read_text(), path.name
    assert (tmp_path / "tables/time.md").read_text().count("(link missed)") == 2

    results = api.Results(records)
    files = [pd.read_csv(tmp_path / name) for name in ("trials.csv", "summary.csv", "tables/time-ratios.csv")]
    for frame in (*files, results.trials(), results.summary(), results.ratios(), results.winners()):
        assert list(frame["link_missed"].str.contains(miss, na=False)) == list(frame["network"] == "lan")
    assert miss in " ".join(results.caveats())
    with pytest.warns(UserWarning, match=miss):
        results.medians()
    assert samples_of(gather.cells(records))[1]["on a link that missed its profile"] == 8
