"""The two promises to users of a release: their programs keep working, and what they stored opens.

Each folder of `released/` was written by the commit that it is named after.
"""

import csv
import gzip
import json
import re
import shutil
import subprocess

import pytest
from conftest import BIN, ROOT, command, needs_namespaces

from bench2pc import api, cli
from bench2pc.records import loader, stored, traits
from bench2pc.report.formats import spreadsheet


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


def test_every_stored_field_keeps_its_value(release):
    lines = gzip.decompress((release / "run/trials.jsonl.gz").read_bytes()).splitlines()
    for before, now in zip(map(json.loads, lines), stored.load(release / "run"), strict=True):
        assert as_stored(now, before) == before and now["schema_version"] == 2


def as_stored(now, before):
    """Without `security_parameter`, what was called `security_bits` is the length of the keys."""
    bits = now["security_bits"] if before.get("security_parameter") else now.get("security_parameter")
    same = now | {"security_bits": bits, "schema_version": before.get("schema_version")}
    return {name: same[name] for name in before}


@pytest.mark.parametrize("kept", [stored.FILE, "trials.csv"])
def test_its_report_has_the_same_numbers_and_every_column_keeps_its_place(release, tmp_path, kept):
    shutil.copy(release / "run" / kept, tmp_path)
    output = tmp_path / "report"
    assert cli.main(["report", str(tmp_path), "-o", str(output)]) == 0
    for name in ("trials.csv", "summary.csv"):
        before, now = (rows((folder / name).read_text()) for folder in (release / "run", output))
        assert [as_stored(*pair) for pair in zip(now, before, strict=True)] == before
        # Traits had columns only where a record had them, and in summary.csv that moved all that follows `caveat`.
        old, new = ([column for column in each[0] if column not in traits.IN_COLUMNS] for each in (before, now))
        kept = old.index("caveat") if name == "summary.csv" else len(old)
        assert new[:kept] == old[:kept]
    # A later release may mark an entry, or add a column or a note.
    before, now = (
        [re.findall(r"\| +([\d,.]+)", line) for line in path.read_text().splitlines() if line.startswith("| ")]
        for path in (release / "run/time.md", output / "tables/time.md")
    )
    assert any(before) and [new[: len(old)] for old, new in zip(before, now, strict=True)] == before


@pytest.mark.parametrize(("kept", "statuses"), [([], {"ok"}), (["trials.csv"], {"ok", "skipped", "unavailable"})])
def test_journals_alone_give_the_same_numbers(release, tmp_path, kept, statuses):
    shutil.copytree(release / "run/records", tmp_path / "records")
    for name in kept:
        shutil.copy(release / "run" / name, tmp_path)
    found = rows(spreadsheet.text(api.load(tmp_path).summary().to_dict("records")))
    before = [row for row in rows((release / "run/summary.csv").read_text()) if row["status"] in statuses]
    names = [name for name in before[0] if name != "stopped_by"]
    assert sorted([row[name] for name in names] for row in found) == sorted([r[name] for name in names] for r in before)


@needs_namespaces
@pytest.mark.slow
def test_its_config_and_runner_give_the_same_cells_bytes_and_outputs(release, project):
    # Other tests run beside this one.
    text = (project / "config.yaml").read_text()
    (project / "config.yaml").write_text(text.removesuffix("tolerance: off\n") + "tolerance: off\n")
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


@needs_namespaces
@pytest.mark.slow
def test_a_run_in_its_folder_loses_none_of_its_trials(release, project):
    folder = shutil.copytree(release / "run", project / "results/small")
    options = ["--repetitions=1", "--circuit=seq*", "--backend==mine"]
    done = command("bench2pc", "run", "config.yaml", *options, cwd=project)
    assert done.returncode == 0 and "Set aside" in done.stderr, done.stderr
    (earlier,) = folder.glob("superseded/*")
    assert (earlier / stored.FILE).read_bytes() == (release / "run" / stored.FILE).read_bytes()
    before, now = (loader.trials(stored.load(each)) for each in (release / "run", folder))
    assert now and not now & before and loader.trials(stored.load(folder / "records")) == before | now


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
