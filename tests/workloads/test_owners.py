"""Who has which input by default, and the mark on a circuit in which a party has no input that matters."""

import csv
import json
import re

import made_up
import pytest
from conftest import needs_namespaces
from made_up import trials_csv

from bench2pc import api, cli, config, studies
from bench2pc.base.errors import UserError
from bench2pc.config.workload_text import parse_workload
from bench2pc.records.migration import from_version_1
from bench2pc.report import render, to_order
from bench2pc.report.run import Run

MARK = "(one party's input)"
# `idle` is read, but only by a gate that reaches no output.
CLOCKED = ".inputs clk idle alice rst bob\n.outputs y\n.names idle bob t\n11 1\n.names alice bob y\n11 1\n"
NO_SYMBOLS = "aag 3 2 0 1 1\n2\n4\n6\n6 2 4\n"


def workload(tmp_path, text, keys=""):
    (tmp_path / "f.txt").write_text(text)
    (path := tmp_path / "config.yaml").write_text(
        f"name: n\nbackends: [yao]\nnetworks: [lan]\ncircuits: [{{file: f.txt, {keys}}}]"
    )
    return config.load(path).workloads[0]


@pytest.mark.parametrize(
    ("text", "keys", "owners", "marked"),
    [
        (CLOCKED, "", "00011", False),
        (CLOCKED, "receivers: [1]", "00011", False),
        (CLOCKED, "owners: {alice: 1, bob: 0}", "00110", False),
        (CLOCKED, "owners: [1, 0]", "00110", False),
        (CLOCKED, "owners: {clk: 1, alice: 0, bob: 1}", "10011", False),
        (CLOCKED, "owners: [0, 1, 1, 1, 1]", "01111", True),
        (NO_SYMBOLS, "", "0", True),
        (NO_SYMBOLS, "inputs: [1, 1]", "01", False),
        ("S\nC 0 1\nA 0 1 2\nO 2\n", "", "01", True),
        ("S 0\nC 1\nI 0 2\nO 2\n", "", "01", True),
    ],
)
def test_owners_and_the_mark(tmp_path, text, keys, owners, marked):
    circuit = workload(tmp_path, text, keys).make(tmp_path / "made.txt")
    assert "".join(str(circuit.seats.owner(group)) for group in range(len(circuit.stats.input_groups))) == owners
    assert circuit.has_one_party_input == marked


@pytest.mark.parametrize(
    ("owners", "cause"),
    [
        ("{alice: 0, clk: 1}", "each of the inputs alice, bob"),
        ("{alice: 0, bob: 1, carol: 1}", "each of the inputs alice, bob"),
        ("[0, 1, 1]", "expected 5 parties, one for each input group, or 2 for those that an output depends on"),
    ],
)
def test_owners_must_cover_the_ports_that_are_read(tmp_path, owners, cause):
    with pytest.raises(UserError, match=cause):
        workload(tmp_path, CLOCKED, f"owners: {owners}")


def test_moved_owners_give_a_circuit_another_identity(tmp_path):
    """Journals are named after it. With every port read, it is the circuit's hash."""
    clocked, plain = (workload(tmp_path, text).source for text in (CLOCKED, NO_SYMBOLS))
    assert clocked.identity() != clocked.stats.hash
    assert plain.identity() == plain.stats.hash


def test_a_universal_circuit_has_no_mark(tmp_path):
    assert not parse_workload("universal:construction=liu,gates=10").make(tmp_path / "made.txt").has_one_party_input


@pytest.mark.parametrize("backend", ["sgx-pfe-direct", "iron"])
def test_a_study_seats_the_parties_of_a_circuit_with_unread_ports(tmp_path, backend):
    circuit = workload(tmp_path, CLOCKED).make(tmp_path / "made.txt")
    _, seated = studies.known_backends()[backend].arranged(circuit)
    assert seated.seats != circuit.seats


@pytest.mark.parametrize(
    ("fields", "marked"),
    [
        ({"owners": [0], "input_groups": [512]}, True),
        ({"owners": [0, 1], "input_groups": [0, 67]}, True),
        ({"owners": [1, 1]}, True),
        ({"owners": [0, 1], "input_groups": [32, 32]}, False),
        ({"owners": [0, 1], "input_groups": [90, 0], "programming_bits": 90}, False),
        ({"owners": [0], "input_groups": [64], "study": "teefhe"}, False),
        ({}, False),
    ],
)
def test_an_older_record_shows_the_mark_by_its_owners(fields, marked):
    assert from_version_1({"backend": "b", **fields})["one_party_input"] == marked


def older_records():
    """The circuit `lonely` has one group, and `shared` has one for each party."""
    sizes = {"gates": 100, "and_gates": 100, "and_depth": 10, "inputs": 64, "outputs": 1, "receivers": [0, 1]}
    lonely = {"circuit": "lonely", "circuit_hash": "a", "input_groups": [64], "owners": [0]}
    shared = {"circuit": "shared", "circuit_hash": "b", "input_groups": [32, 32], "owners": [0, 1]}
    return [made_up.RECORD | each for each in made_up.matrix([sizes | lonely, sizes | shared], ("sgx", "yao", "gmw"))]


def assert_marked(text, where):
    """The circuit's name never stands without the mark, except in the one note that has the remedy."""
    assert MARK in text and f"shared {MARK}" not in text, where
    assert re.findall(rf"lonely(?! {re.escape(MARK)}).{{9}}", text) == ["lonely, a party"], where


def test_every_table_and_figure_has_the_mark(tmp_path):
    render.render(older_records(), tmp_path, tmp_path / "plots", "run")
    tables = [path for path in tmp_path.glob("tables/*.md") if "shared" in path.read_text()]
    assert len(tables) >= 10
    for path in tables:
        assert_marked(path.read_text(), path.name)
        assert "party" in path.with_suffix(".tex").read_text().partition("lonely")[2][:12], path.name
    for path in (*(path.with_suffix(".csv") for path in tables), tmp_path / "summary.csv"):
        marks = {(row["circuit"], row["one_party_input"]) for row in csv.DictReader(path.read_text().splitlines())}
        assert marks == {("lonely", "True"), ("shared", "False")}, path.name
    assert_marked(" ".join((tmp_path / render.SCREEN).read_text().split()), "the terminal")
    page = (tmp_path / render.PAGE).read_text().replace("&#39;", "'")
    words = re.sub(r"(?s)<(script|style)\b.*?</\1>|<label\b.*?</label>|<[^>]*>", "", page)
    assert set(re.findall("lonely.{9}", words)) == {"lonely (one par", "lonely, a party"}

    results = api.Results(older_records())
    for name in ("winners", "phases", "time", "bytes"):
        figure = results.figure(name)
        figure.draw_without_rendering()
        texts = figure.findobj(lambda artist: hasattr(artist, "get_text") and artist.get_visible())
        assert_marked(" ".join(" ".join(each.get_text() for each in texts).split()), name)


def test_a_table_to_order_has_the_mark():
    cells = Run(older_records()).cells
    table = to_order.table(cells, ())
    assert_marked(to_order.text(table, "markdown"), "Markdown")
    assert "one_party_input" in to_order.text(table, "csv").splitlines()[0]
    assert {each.circuit for each in to_order.chosen(cells, (), ["lonely"], ())} == {"lonely"}


def test_compare_has_the_mark_and_keeps_other_owners_apart(tmp_path, capsys):
    moved = [each | {"owners": [1, 0]} if each["circuit"] == "shared" else each for each in older_records()]
    for name, records in (("old", older_records()), ("new", moved)):
        (tmp_path / name).mkdir()
        rows = [each | {"cpu": "Zen", "repetition": number} for number, each in enumerate(records)]
        (tmp_path / name / "trials.csv").write_text(trials_csv(rows))
    cli.main(["compare", str(tmp_path / "old"), str(tmp_path / "new")])
    printed = capsys.readouterr().out
    assert_marked(printed, "compare")
    assert "owners was 0 1 and is 1 0" in printed


def test_advise_has_the_mark_and_the_usual_owners(tmp_path, capsys):
    def advise(name, text, *more):
        (tmp_path / name).write_text(text)
        assert cli.main(["advise", str(tmp_path / name), "--network=wan", *more]) == 0
        return capsys.readouterr().out

    assert_marked(" ".join(advise("lonely.aag", NO_SYMBOLS).split()), "advise")
    statistics = json.loads(advise("clocked.blif", CLOCKED, "--json"))["statistics"]
    assert (statistics["input_bits"], statistics["one_party_input"]) == ([3, 2], False)


@needs_namespaces
def test_a_trial_has_the_mark_and_the_usual_owners(trial_command, tmp_path):
    def trial(name, text, *more):
        (tmp_path / name).write_text(text)
        done = trial_command(tmp_path / name, "--backend=yao", "--network=lan", *more)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert_marked(trial("lonely.aag", NO_SYMBOLS), "trial")
    record = json.loads(trial("clocked.blif", CLOCKED, "--json"))
    assert (record["owners"], record["one_party_input"]) == ([0, 0, 0, 1, 1], False)
