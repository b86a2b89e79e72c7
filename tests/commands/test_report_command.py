"""`bench2pc report`, on folders of made-up records."""

import csv
import gzip
import json
import re
from pathlib import Path

import pytest
from made_up import LINK, cell, circuit, trials_csv

from bench2pc import cli
from bench2pc.commands import report
from bench2pc.records import journal, stored

CIRCUIT = circuit("random", "and", 100)


def ran(backend, times=(None,), hour=1, **fields):
    """Each trial has a start of its own."""
    records = cell(CIRCUIT, backend, "lan", times, **({"link": LINK} | fields))
    if fields.get("status") == "unavailable":
        return records
    return [each | {"started_at": f"2025-01-01T{hour:02}:00:{second:02}"} for second, each in enumerate(records)]


def keep(folder, **journals):
    for stem, records in journals.items():
        for record in records:
            journal.append(folder / "records" / f"{stem}.jsonl", record)


def execute(folder, *options):
    return cli.main(["report", str(folder), "--json", *options])


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def times(records):
    return [(each["backend"], each.get("total_ms")) for each in records]


def test_a_report_is_rendered_from_the_records_alone_and_always_alike(tmp_path, capsys):
    folder = tmp_path / "results/reference/$(x) <b>"
    folder.mkdir(parents=True)
    stored.save(folder, ran("sgx", [1, 1.1, 1.2]) + ran("yao", [5, 6, 7], hour=2))
    assert execute(folder) == 0
    assert json.loads(capsys.readouterr().out)["plots"] == str(tmp_path / "plots/reference/$(x) <b>")
    assert (tmp_path / "plots/reference/$(x) <b>/time.pdf").exists()

    html = (folder / "report.html").read_text()
    assert re.findall(r'<section id="(\w+)"', html) == ["findings", "figures", "tables", "links", "provenance"]
    assert "sgx (sgx-sim) is fastest" in html and "<span>reference/$(x) &lt;b&gt;</span>" in html
    assert all(link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="([^"]*)"', html))
    with (folder / "summary.csv").open() as file:
        assert [row["total_ms"] for row in csv.DictReader(file)] == ["1.1", "6"]

    elsewhere = tmp_path / "elsewhere"
    assert execute(folder, f"--output={elsewhere}") == 0
    assert contents(elsewhere / "plots") == contents(tmp_path / "plots/reference/$(x) <b>")
    assert contents(elsewhere / "tables") == contents(folder / "tables")
    assert (elsewhere / "report.html").read_text() == html

    # A table that the new records do not support would pass for theirs.
    (folder / "tables/mine.md").touch()
    stored.save(folder, ran("yao", status="unavailable", detail="install it"))
    assert execute(folder) == 0
    assert "install it" in (folder / "report.html").read_text()
    assert not list(folder.glob("tables/enclave.*")) and (folder / "tables/mine.md").exists()


@pytest.mark.parametrize(
    ("folder", "name", "plots"),
    [
        ("/a/results/x", "x", "/a/plots/x"),
        ("/a/results/reference/functions", "reference/functions", "/a/plots/reference/functions"),
        ("/a/results/results", "results", "/a/plots/results"),
        ("/a/results/x/../y/", "y", "/a/plots/y"),
        ("/a/copy", "copy", "/a/copy/plots"),
    ],
)
def test_where_the_figures_go(folder, name, plots):
    assert report.places(Path(folder)) == (name, Path(plots))


@pytest.mark.parametrize(
    "earlier", [{"harness_hash": "old"}, {"rtt_ms": 50}, {"circuit_hash": "old"}, {"seed": 7}], ids=str
)
def test_an_interrupted_run_shows_no_trial_that_was_set_aside(tmp_path, earlier):
    keep(tmp_path, a=ran("yao", [9, 9], **earlier), b=ran("gmw", [8], hour=2, **earlier), c=ran("yao", [1], hour=3))
    with (tmp_path / "records/c.jsonl").open("a") as file:
        file.write('{"cut sh')
    notices = (records := stored.load(tmp_path)).notices
    assert times(records) == [("yao", 1)]
    assert "has not ended" in notices[0] and "Left out: 3 trials" in notices[1]
    assert sorted(times(stored.load(tmp_path / "records"))) == [("gmw", 8), ("yao", 1), ("yao", 9), ("yao", 9)]


def test_two_journals_of_one_cell_are_not_pooled(tmp_path):
    keep(tmp_path, new=ran("yao", [1], hour=3), old=ran("yao", [9]), other=ran("gmw", [2], hour=2))
    assert times(stored.load(tmp_path)) == [("gmw", 2), ("yao", 1)]


def test_an_earlier_versions_folder_keeps_its_order_and_its_unavailable_cells(tmp_path):
    shown = ran("yao", [1, 2], hour=3) + ran("=other", status="unavailable", detail="-x") + ran("gmw", [3], hour=2)
    keep(tmp_path, yao=shown[:2], gmw=shown[3:], dropped=ran("sgx", [9]))
    (tmp_path / "trials.csv").write_text(trials_csv(shown))
    records = stored.load(tmp_path)
    assert times(records) == times(shown) and records[2]["detail"] == "-x"

    keep(tmp_path, gmw=ran("gmw", [4], hour=4))
    assert ("gmw", 4) in times(stored.load(tmp_path))


def test_trials_after_the_last_finished_run_are_announced(tmp_path):
    stored.save(tmp_path, finished := ran("yao", [1]))
    keep(tmp_path, yao=finished)
    assert list(records := stored.load(tmp_path)) == finished and not records.notices
    keep(tmp_path, gmw=ran("gmw", [2, 3], hour=2))
    (notice,) = (records := stored.load(tmp_path)).notices
    assert list(records) == finished and "2 later trials" in notice


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "has no trials.jsonl.gz"),
        (b"not gzip", "is damaged"),
        (gzip.compress(b"", mtime=0), "holds no trials"),
        ({"total_ms": "fast"}, "total_ms is 'fast'"),
        ({"payload_bytes": 1.5}, "payload_bytes is 1.5"),
        ({"batch": 0}, "batch is 0"),
        ({"status": "fine"}, "status is 'fine'"),
        ({"circuit": None}, "has no circuit"),
        ({"link": {}}, "link is {}"),
        ({"schema_version": 99}, "schema version"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(tmp_path, capsys, content, cause):
    if isinstance(content, dict):
        stored.save(tmp_path, [ran("yao", [1])[0] | content])
    elif content is not None:
        (tmp_path / stored.FILE).write_bytes(content)
    before = list(tmp_path.iterdir())
    assert execute(tmp_path) == 2 and cause in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == before


@pytest.mark.parametrize("earlier", [{"huge_pages": "always"}, {"cores": 64}, {"node": "another"}])
def test_an_interrupted_run_shows_no_trial_of_another_machine(tmp_path, earlier):
    keep(tmp_path, old=ran("gmw", [8], **earlier), new=ran("yao", [1], hour=3))
    assert times(stored.load(tmp_path)) == [("yao", 1)]
