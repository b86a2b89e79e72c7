"""The two promises to users of a release: their programs keep working, and what they stored opens.

Each folder of `released/` was written by the commit that it is named after.
"""

import csv
import gzip
import json
import os
import re
import shutil
import subprocess

import pytest
from conftest import BIN, ROOT, command, needs_namespaces

from bench2pc import api, cli
from bench2pc.records import stored
from bench2pc.records.frame import to_csv
from bench2pc.records.frame import trials as trials_of
from bench2pc.report import frames, tables
from bench2pc.report.formats import markdown


@pytest.fixture(params=sorted(path.parent for path in ROOT.glob("tests/released/*/flags.txt")), ids=lambda p: p.name)
def release(request):
    return request.param


@pytest.fixture
def project(release, tmp_path):
    return shutil.copytree(release / "project", tmp_path, dirs_exist_ok=True)


def test_every_command_has_its_flags(release, capsys):
    for name, *flags in map(str.split, (release / "flags.txt").read_text().splitlines()):
        with pytest.raises(SystemExit, match="0"):
            cli.main([name, "--help"])
        assert set(re.findall(r"--?[a-z][a-z-]*", capsys.readouterr().out)) >= set(flags)


def rows(text):
    """Versions of scipy differ in an interval's twelfth digit."""
    return list(
        csv.DictReader(re.sub(r"(?<=,)\d+\.\d{7,}(?=,)", lambda found: f"{float(found[0]):.8g}", text).splitlines())
    )


def test_results_open_whole_with_the_same_numbers(release):
    results = api.load(release / "run")
    lines = gzip.decompress((release / "run/trials.jsonl.gz").read_bytes()).splitlines()
    assert results.records == list(map(json.loads, lines))
    for name, frame in (("trials.csv", results.trials()), ("summary.csv", results.summary())):
        before = rows((release / "run" / name).read_text())
        # What was called `security_bits` is the length of the keys.
        now = [row | {"security_bits": row["security_parameter"]} for row in rows(to_csv(frame))]
        assert [{key: row[key] for key in before[0]} for row in now] == before
    shown = markdown.document(*tables.comparisons(results.summary(), frames.TIME))
    # A later release may mark an entry or add a note.
    numbers = [
        [re.findall(r"\| +([\d,.]+)", line) for line in text.splitlines() if line.startswith("| ")]
        for text in (shown, (release / "run/time.md").read_text())
    ]
    assert any(numbers[0]) and numbers[0] == numbers[1][: len(numbers[0])]


@pytest.mark.parametrize(("kept", "statuses"), [([], {"ok"}), (["trials.csv"], {"ok", "skipped", "unavailable"})])
def test_journals_alone_give_the_same_numbers(release, tmp_path, kept, statuses):
    shutil.copytree(release / "run/records", tmp_path / "records")
    for name in kept:
        shutil.copy(release / "run" / name, tmp_path)
    found = rows(to_csv(frames.summary(trials_of(stored.load(tmp_path)))))
    before = [row for row in rows((release / "run/summary.csv").read_text()) if row["status"] in statuses]
    names = [name for name in before[0] if name != "stopped_by"]
    assert sorted([row[name] for name in names] for row in found) == sorted([r[name] for name in names] for r in before)


@needs_namespaces
def test_its_config_and_runner_give_the_same_cells_bytes_and_outputs(release, project):
    # Other tests run beside this one.
    (project / "config.yaml").write_text((project / "config.yaml").read_text() + "tolerance: off\n")
    options = ["--repetitions=1", "--circuit=seq*", "--backend==mine"]
    done = command("bench2pc", "run", "config.yaml", *options, cwd=project)
    assert done.returncode == 0, done.stderr
    names = ("circuit_hash", "batch", "backend", "repetition", "output", "payload_bytes")
    before, now = (
        {tuple(record.get(name) for name in names) for record in api.load(folder).records if record["output"]}
        for folder in (release / "run", project / "results/small")
    )
    assert now and now <= before
    assert cli.main(["compare", str(release / "run"), str(project / "results/small")]) == 0


def test_its_keys_and_circuits_still_serve(project):
    (project / "one").write_text("1")
    words = [BIN / "sgx2pc", "host", "--listen=127.0.0.1:0", "--circuit=and.aby"]
    with subprocess.Popen(words, cwd=project, stderr=subprocess.PIPE, text=True) as host:
        address = next(line for line in host.stderr if line.startswith("Listening")).split()[-1]
        common = [words[0], "party", f"--host={address}", "--id=x", "--circuit=and.aby", "--input=one"]
        parties = [
            subprocess.Popen(
                [*common, f"--role={role}", f"--key={own}.key", f"--peer={peer}.key.pub", "--insecure-mock-evidence"],
                cwd=project,
                stdout=subprocess.PIPE,
            )
            for role, (own, peer) in enumerate([("party", "other"), ("other", "party")])
        ]
        outputs = [each.communicate(timeout=60)[0] for each in parties]
        host.kill()
    assert outputs == [b"1\n", b"1\n"]


STUDY = """
import sys
from pathlib import Path
from bench2pc.base import bundled
bundled.path = lambda name, usual=bundled.path: Path("studies").absolute() if name == "studies" else usual(name)
from bench2pc import studies
from bench2pc.base import networks
from bench2pc.config.workload_text import parse_workload
from bench2pc.trial import standalone
from bench2pc.report import render, run
workload = parse_workload("both")
runner = studies.resolve_for(studies.known_backends()["toy"], workload.source, "native")
record = standalone.run_alone(workload, runner, networks.PROFILES["unshaped"])
(table,) = render.all_tables(run.Run([record]))["studies"]
print(table.rows, record["variant"], record["caveat"])
"""


@needs_namespaces
def test_a_study_that_was_written_for_it_runs_and_reports(release, tmp_path):
    shutil.copytree(release / "study", tmp_path / "studies/mine")
    variables = os.environ | {"TOY_RUNNER": str(ROOT / "tests/toy_runner.py")}
    done = command("python", "-c", STUDY, cwd=tmp_path, env=variables)
    assert done.stdout.replace("disturbed", "ok") == "[['toy', 'ok']] insecure a toy.\n", done.stderr
