"""Each field is described once, and everything else follows from its entry."""

import re
import subprocess
import sys

import field_tables
import pytest
from conftest import ROOT
from made_up import RECORD, trials_csv

from bench2pc import api
from bench2pc.records import spreadsheet, stored
from bench2pc.records.fields import COLUMNS, FIELDS, MEASURES, REPORTED, SIZES, TIMES

RUN = ROOT / "tests/released/8c86a26/run"


@pytest.mark.parametrize("page", field_tables.PAGES, ids=lambda page: page.name)
def test_the_docs_tables_are_those_of_the_entries(page):
    assert page.read_text() == field_tables.renewed(page.read_text()), "run tests/records/field_tables.py"


def test_the_docs_tables_have_each_field_once():
    tables = (found[0] for page in field_tables.PAGES for found in field_tables.TABLE.finditer(page.read_text()))
    assert sorted(re.findall(r"^\| `(\w+)`", "".join(tables), re.MULTILINE)) == sorted({*FIELDS, *COLUMNS})


def test_the_columns_are_numbered_without_a_gap_or_a_repeat():
    assert [field.column for field in COLUMNS.values()] == list(range(1, len(COLUMNS) + 1))


@pytest.mark.parametrize(
    ("name", "unit", "pandas_type"),
    [
        ("total_ms", "ms", "float64"),
        ("payload_bytes", "bytes", "UInt64"),
        ("payload_bytes_per_instance", "bytes", "float64"),
        ("bandwidth_mbit_s", "Mbit/s", "float64"),
        ("timeout_s", "s", "float64"),
        ("ecalls", "", "UInt64"),
        ("kind", "", "object"),
        ("status", "", "object"),
        ("output_checked", "", "object"),
    ],
)
def test_a_columns_unit_and_type_follow_from_its_entry(name, unit, pandas_type):
    assert (COLUMNS[name].unit, api.Results([RECORD]).trials()[name].dtype) == (unit, pandas_type)


def test_measures_are_times_or_sizes_and_some_come_from_a_role():
    assert {*TIMES, *SIZES} == set(MEASURES) and "steady_ms" in TIMES and "ecalls" in SIZES
    assert "evaluate_ms" in REPORTED and "total_ms" not in REPORTED


def test_every_column_comes_back_from_trials_csv(tmp_path):
    records = [each | {"commit": "1" * 40, "compilers": "a; b, c"} for each in stored.load(RUN)]
    (tmp_path / "trials.csv").write_text(trials_csv(records))
    for record, row in zip(records, spreadsheet.read(tmp_path / "trials.csv"), strict=True):
        for name in COLUMNS.keys() & FIELDS.keys():
            value = record.get(name)
            assert row.get(name) == (pytest.approx(value) if isinstance(value, float) else value), name
        shown = {name: each for name, each in record["traits"].items() if name in COLUMNS and name != "adversary"}
        assert row["traits"] == (record["traits"] if record["backend"] in ("sgx", "aby-gmw") else shown)


def test_a_trial_imports_neither_pandas_nor_numpy():
    code = "import sys, bench2pc.commands.trial; print(sorted({'numpy', 'pandas'} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
