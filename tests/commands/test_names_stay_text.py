"""Users' names stay text wherever they go."""

import csv
import json
import os
import re
from xml.etree import ElementTree

import matplotlib as mpl
import pytest
from conftest import command, needs_namespaces, toy_backend
from made_up import dot_plot, trials_csv

from bench2pc import cli
from bench2pc.compare import runs
from bench2pc.config.workload_text import parse_workload
from bench2pc.records import stored
from bench2pc.records.migration import from_version_1
from bench2pc.report.formats.markdown import markdown_text

AND = "S 0\nC 1\nA 0 1 2\nO 2\n"
NAME = "=1+1 <b> a_b&c ../x $(touch ran) `touch ran` {x} $^$ --> é"
IN_MARKDOWN = r"=1+1 \<b\> a_b\&c ../x \$(touch ran) \`touch ran\` {x} \$^\$ --\> é"
RECORD = from_version_1(
    {"circuit": "c", "backend": "b", "network": "n", "status": "ok", "link_type": "veth", "total_ms": 1}
)


@needs_namespaces
def test_a_whole_run_and_its_comparison(tmp_path, capsys):
    source, directory = tmp_path / "mes données", tmp_path / "$(touch ran) {out} l'été"
    run = '=1+1 <a >b a_b&c $(touch ran) `touch ran` "*'
    entries = {
        "name": run,
        "backends": [toy_backend(name=f"{NAME} backend")],
        "networks": {f"{NAME} network": {"bandwidth": "1e9 bit/s", "rtt": "0.001s"}},
        "circuits": [{"file": "un été.aby", "name": f"{NAME} circuit"}],
        "repetitions": 1,
        "tolerance": "off",
    }
    source.mkdir()
    (source / "un été.aby").write_text("\ufeff" + AND, newline="\r\n")
    (source / "ma config.yaml").write_text("\ufeff" + json.dumps(entries, indent="\t"), newline="\r\n")
    done = command("bench2pc", "run", "mes données/ma config.yaml", "--directory", directory, cwd=tmp_path)
    assert done.returncode == 0, done.stderr

    results, kinds = directory / "results" / run, ("circuit", "backend", "network")
    assert not list(tmp_path.rglob("ran")) and sorted(tmp_path.iterdir()) == sorted([source, directory])
    assert all(re.fullmatch(r"[\w.-]+", path.name, re.ASCII) for path in results.rglob("*"))
    for table in ("trials.csv", "summary.csv"):
        row = next(csv.DictReader((results / table).read_text().splitlines()))
        assert [row[kind] for kind in kinds] == [f"'{NAME} {kind}" for kind in kinds]
    assert all(f"{IN_MARKDOWN} {kind}" in done.stdout for kind in kinds) and "<b>" not in done.stdout
    drawn = ElementTree.parse(directory / "plots" / run / "time.svg")
    assert not [each for each in drawn.iter() if each.tag.endswith("}b")]

    again = tmp_path / "again"
    again.mkdir()
    stored.save(again, [each | {"started_at": "2030-01-01T00:00:00+00:00"} for each in stored.load(results)])
    assert cli.main(["compare", str(results), str(again)]) == 0
    compared = capsys.readouterr().out
    assert all(f"{IN_MARKDOWN} {kind}" in compared for kind in kinds) and "<b>" not in compared


def test_csv_gives_back_every_name_as_it_was(tmp_path):
    names = ["=1+1", "'=1+1", "''=1+1", " -x", "@x", "'x", 'a,"b"', "NA", "007"]
    records = [RECORD | {"circuit": name} for name in names]
    (tmp_path / "trials.csv").write_text(trials_csv(records))
    assert [key.circuit for key in runs.read(tmp_path).cells] == names


def test_figures_draw_names_letter_by_letter_whatever_the_settings(tmp_path):
    names = {"circuit": "$(x)$ <b>", "backend": "_a_b&c", "network": r"\input{../x}"}
    with mpl.rc_context({"text.usetex": True, "svg.fonttype": "none"}):
        dot_plot([RECORD | names], tmp_path / "time.svg")
    drawn = set(ElementTree.parse(tmp_path / "time.svg").getroot().itertext())
    assert {"$(x)$ <b>", "_a_b&c", r"\input{../x}: no shaping"} <= drawn


def test_a_name_at_the_start_of_a_line_opens_no_heading_or_list():
    names = {"# x": r"\# x", "- x": r"\- x", "1. x": r"1\. x", "1.5-x": "1.5-x"}
    assert {name: markdown_text(name) for name in names} == names


@pytest.mark.parametrize(("stem", "name"), [("été".encode(), "été"), (b"a\nb", r"a\nb"), (b"\xe9", r"\udce9")])
def test_a_file_gives_a_name_that_fits_on_a_line_of_text(tmp_path, stem, name):
    (path := tmp_path / os.fsdecode(stem + b".aby")).write_text(AND)
    assert parse_workload(str(path)).name == name
