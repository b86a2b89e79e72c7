"""One loader stands between every stored file and whoever reads it."""

import contextlib
import itertools
import json
import shutil
import subprocess
import sys
import tracemalloc

import pytest
from conftest import ROOT, needs_namespaces, toy_backend
from made_up import trials_csv
from projects import Project

from bench2pc import api, cli
from bench2pc.advisor.samples import samples_of
from bench2pc.base.errors import UserError
from bench2pc.cells import gather
from bench2pc.pipeline import policy
from bench2pc.records import journal, loader, spreadsheet, stored
from bench2pc.records.packed import Packed
from bench2pc.records.record import Record
from bench2pc.report import render
from bench2pc.report.run import Run

RUN = ROOT / "tests/released/5a3ecd4/run"
GONE = object()


@pytest.fixture
def folder(tmp_path):
    """It has journals alone."""
    return shutil.copytree(RUN / "records", tmp_path / "run/records").parent


def enclaves(folder):
    return next(folder.glob("records/*sgx*"))


def changed(record, changes):
    return {name: value for name, value in (record | changes).items() if value is not GONE}


def rewrite(path, line, changes):
    records = [json.loads(text) for text in path.read_text().splitlines()]
    records[line - 1] = changed(records[line - 1], changes)
    path.write_text("".join(f"{json.dumps(each)}\n" for each in records))
    return records


def test_a_repeated_line_or_file_counts_once_in_every_encoding(folder):
    before = list(stored.load(folder))
    for path in list(folder.glob("records/*")):
        path.write_text(path.read_text() * 2)
        shutil.copy(path, path.with_stem(f"{path.stem} copy"))
    assert list(stored.load(folder)) == before

    (folder / stored.FILE).write_bytes((RUN / stored.FILE).read_bytes() * 2)
    assert list(stored.load(folder)) == list(stored.load(RUN))
    (folder / "trials.csv").write_text((RUN / "trials.csv").read_text() * 2)
    assert list(spreadsheet.read(folder / "trials.csv")) == list(spreadsheet.read(RUN / "trials.csv"))


@pytest.mark.parametrize("count", [0, 255, 256, 600])
def test_packed_records_read_as_the_list_does(count):
    records = [each | {"repetition": number} for number, each in zip(range(count), itertools.cycle(stored.load(RUN)))]
    packed = Packed(records)
    assert len(packed) == count and list(packed) == records
    assert [packed[place] for place in range(-count, count)] == records * 2 and packed[::-7] == records[::-7]
    with pytest.raises(IndexError):
        packed[count]


def test_a_large_run_is_held_in_a_fraction_of_its_memory_and_a_repeated_trial_counts_once(tmp_path):
    first = next(each for each in stored.load(RUN) if each["status"] == "ok")
    records = [first | {"repetition": number} for number in range(2048)]
    stored.save(tmp_path, records + records[::100])
    sizes = []
    for read in (lambda folder: list(stored.load(folder)), stored.load):
        tracemalloc.start()
        found = read(tmp_path)
        sizes.append(tracemalloc.get_traced_memory()[0])
        tracemalloc.stop()
        assert list(found) == records
    assert sizes[1] < sizes[0] / 3
    stored.save(tmp_path, [*records, records[300] | {"total_ms": 1.0}])
    with pytest.raises(UserError, match="line 2049: it is the trial of line 301"):
        stored.load(tmp_path)


def test_one_trial_with_two_times_is_refused(folder):
    (path := enclaves(folder)).write_text(path.read_text() * 2)
    rewrite(path, 4, {"total_ms": 1.0})
    with pytest.raises(UserError, match="line 4: it is the trial of line 1"):
        stored.load(folder)


def test_a_row_of_csv_is_the_record_without_its_objects():
    for row, record in zip(spreadsheet.read(RUN / "trials.csv"), stored.load(RUN), strict=True):
        # The file has no column for the roles' names.
        plain = {name: each for name, each in row.items() if name not in ("traits", "party_roles")}
        assert len(plain) > 20 and all(each == pytest.approx(record[name]) for name, each in plain.items())


@pytest.mark.parametrize(
    "changes",
    [
        {"total_ms": None},
        {"total_ms": 1e308},
        {"total_ms": float("nan")},
        {"payload_bytes": True},
        {"started_at": 5},
        {"started_at": "yesterday"},
        {"variant": 3},
        {"and_depth": "x"},
        {"repetition": GONE},
        {"rtt_ms": 0},
        {"seed": 1 << 64},
        {"link": {"shape": None}},
        {"reports": {"host": {"total_ns": 5}}},
        {"traits": {"colour": "red;}</style>"}},
        {"traits": {"layout": {"steps": {"end0": "open()"}}}},
    ],
    ids=lambda changes: str(changes).replace(str(GONE), "gone"),
)
def test_a_bad_field_is_named_with_its_file_and_line(folder, capsys, changes):
    records = rewrite(path := enclaves(folder), 2, changes)
    (other := folder / "other").mkdir()
    stored.save(other, records)
    for place, file in ((folder, path), (other, other / stored.FILE)):
        assert cli.main(["report", str(place)]) == 2
        assert f"{file}: line 2: " in (said := capsys.readouterr().err) and next(iter(changes)) in said


def test_a_run_names_a_bad_record_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plan = Project(tmp_path).plan()
    cell = plan.cells[0]
    journal.append(plan.paths.journal_file(cell.stem), changed(stored.load(RUN)[0], {"repetition": GONE}))
    with pytest.raises(UserError, match="line 1: the record has no repetition"):
        policy.to_do(plan, cell, plan.records(cell))


def test_compare_names_a_number_that_no_trial_can_have(tmp_path, capsys):
    first, *others = stored.load(RUN)
    (tmp_path / "trials.csv").write_text(trials_csv([first | {"total_ms": 1e308}, *others]))
    assert cli.main(["compare", str(RUN), str(tmp_path)]) == 2
    assert "trials.csv: line 2: total_ms is '1e+308'" in capsys.readouterr().err


@pytest.mark.parametrize(
    "odd", [GONE, None, 0, "", [], {}, 1e-308], ids=["gone", "null", "0", "text", "[]", "{}", "tiny"]
)
def test_whatever_the_loader_lets_through_can_be_analysed(odd):
    """Each field that it accepts like this is changed in the same record, so that one rendering tries them all."""
    first, *others = stored.load(RUN)
    for name in Record.__annotations__:
        with contextlib.suppress(ValueError):
            first = loader.checked(changed(first, {name: odd}))
            samples_of(gather.cells([first]))
    assert first != stored.load(RUN)[0]
    assert render.table_files([table for each in render.all_tables(Run([first, *others])).values() for table in each])


def test_a_damaged_line_is_named_and_costs_only_its_own_trial(folder, capsys):
    lines = (path := enclaves(folder)).read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([lines[0], b"\xff" + lines[1][9:], b"\n", lines[2], b'{"still being writ']))
    assert len(api.load(folder).records) == len(stored.load(RUN)) - 4
    (said,) = [line for line in capsys.readouterr().err.splitlines() if "or damaged" in line]
    assert f"{path.name}: line 2 " in said


@needs_namespaces
def test_a_run_names_a_damaged_line_and_measures_its_trial_again(tmp_path, monkeypatch, capsys):
    project = Project(tmp_path)
    project.measure(monkeypatch, backends=["yao"])
    (path,) = project.results.glob("records/*")
    path.write_text(path.read_text()[1:])
    project.measure(monkeypatch)
    assert f"{path.name}: line 1 is cut short or damaged" in capsys.readouterr().err
    assert {record["repetition"] for record in project.records()} == {0, 1}


@pytest.mark.parametrize(("name", "number"), [("evaluate_ms", -1.5), ("ecalls", 10**30)])
def test_a_roles_impossible_metric_fails_its_trial_and_not_the_folder(folder, trial, name, number):
    rewrite(enclaves(folder), 1, {name: number, "reports": {"host": {"metrics": {name: number}}}})
    kept = [each for each in stored.load(folder) if each["status"] != "ok"]
    fresh = trial("sequential:kind=and,gates=1", toy_backend(f"metric:{name}:{number}"))
    assert [(each["status"], each[name], name in each["detail"]) for each in (*kept, fresh)] == [
        ("failed", None, True)
    ] * 2


@pytest.mark.parametrize("kept", ["records", "trials.jsonl.gz", "trials.csv"])
def test_a_report_is_not_written_over_another_run(folder, tmp_path, capsys, kept):
    ignored = {path.name for path in RUN.iterdir()} - {kept}
    other = shutil.copytree(RUN, tmp_path / "other", ignore=lambda *_: ignored)
    assert cli.main(["report", str(folder), "-o", str(other)]) == 2
    assert "holds another run" in capsys.readouterr().err and [path.name for path in other.iterdir()] == [kept]


def test_reading_records_loads_nothing_that_builds_or_launches():
    code = "import sys; from bench2pc.records import stored; stored.load(stored.REFERENCE / 'iron'); "
    code += "print(*{name.split('.')[1] for name in sys.modules if name.startswith('bench2pc.')})"
    assert set(subprocess.check_output([sys.executable, "-c", code], text=True).split()) == {"base", "records"}
