"""Each family's best beside the enclave's, and what the rest of the report says of a function on words."""

import csv
import json

import pytest
from made_up import LINK, as_text, of_function, trials_csv

from bench2pc import api, cli
from bench2pc.records import stored
from bench2pc.report import adversaries, families, render, screen
from bench2pc.report.figures.content import form_notes
from bench2pc.report.findings import findings
from bench2pc.report.run import Run

ENCLAVES = of_function("sgx", 8) + of_function("sgx-words", 2)
ABY = of_function("aby-yao", 100, size=9000) + of_function("aby-gmw", 300, size=1000)
MIXED = of_function("aby-mixed", 20, size=2000, sharings="arithmetic+yao")
ALL = ENCLAVES + ABY + MIXED + of_function("yao", 50, size=8000)


def shown(records, view="first"):
    run = Run(records)
    table = as_text(families.table(run.cells, run.standings))
    return {row[2]: dict(zip(table.header[3:], row[3:], strict=True)) for row in table.rows if row[1] == view}


def said(records):
    return {each.topic: " ".join([each.lead, *each.details]) for each in findings(Run(records))}


def test_time_and_bytes_each_have_their_own_best_backend():
    found = shown(ALL)
    assert list(found) == ["enclave (sgx-sim)", "ABY", "yao"]
    assert found["ABY"] == {
        "ms": "20.0 (words)",
        "quickest": "aby-mixed (arithmetic+yao)",
        "ms over enclave (sgx-sim)": "10.0 (10.0 to 10.0) (words)",
        "bytes": "1,000 (size)",
        "sends least": "aby-gmw",
        "bytes over enclave (sgx-sim)": "2.00 (2.00 to 2.00) (size)",
    }
    assert found["enclave (sgx-sim)"]["quickest"] == "sgx-words (sgx-sim)"
    assert shown(ALL, "from cold")["enclave (sgx-sim)"]["ms"] == "≥253 (words)"


@pytest.mark.parametrize(
    ("mixed", "words"),
    [
        (MIXED + of_function("aby-mixed", status="wrong-output"), "aby-mixed gave a wrong output"),
        (of_function("aby-mixed", 20, output_checked=False), "aby-mixed has no checked output"),
        (of_function("aby-mixed", 20, status="disturbed"), "aby-mixed was disturbed"),
        (of_function("aby-mixed", status="failed"), "aby-mixed failed"),
    ],
)
def test_a_backend_without_a_right_result_does_not_compete_and_is_named(mixed, words):
    found = shown(ENCLAVES + ABY + mixed)["ABY"]
    assert (found["ms"], found["quickest"]) == ("100 (size)", f"aby-yao; {words}")


def test_what_is_too_slow_to_finish_could_still_send_least():
    found = shown(ENCLAVES + ABY + of_function("aby-mixed", status="timeout"))["ABY"]
    assert (found["quickest"], found["sends least"]) == ("aby-yao", "aby-gmw; aby-mixed timed out")


def test_a_backend_on_words_is_missed_only_where_it_could_have_run():
    records = of_function("sgx", 8) + of_function("yao", 50)
    assert shown(records)["enclave (sgx-sim)"]["quickest"] == "sgx (sgx-sim); without sgx-words"
    assert "possibly better: sgx-words." in said(records)["Each side at its best"]
    plain = [each | {"program_hash": None, "form": None} for each in records]
    assert shown(plain)["enclave (sgx-sim)"]["quickest"] == "sgx (sgx-sim)"
    assert "Each side at its best" not in said(plain)


def test_a_simulated_enclave_never_stands_in_for_hardware():
    found = shown(ALL + of_function("sgx-words", 5, enclave_mode="sgx-hw"))
    assert [found[f"enclave ({mode})"]["ms"] for mode in ("sgx-hw", "sgx-sim")] == ["5.00 (words)", "2.00 (words)"]
    assert found["ABY"]["ms over enclave (sgx-hw)"].startswith("4.00 ")
    found = shown(ALL + of_function("sgx-words", enclave_mode="sgx-hw", status="failed"))
    assert found["ABY"]["ms over enclave (sgx-hw)"] == "" and "ms over enclave (sgx-sim)" not in found["ABY"]


def test_unlike_machines_adversaries_and_timings_do_not_compete():
    here = [each | {"cpu": "one"} for each in ENCLAVES + ABY]
    assert shown(here + [each | {"cpu": "another"} for each in MIXED])["ABY"]["ms"] == "100 (size)"
    whole = of_function("aby-mixed", 20, timing="whole-process")
    assert [shown(ENCLAVES + ABY + whole, view)["ABY"]["ms"] for view in ("first", "from cold")] == [
        *("100 (size)", "271 (words)")
    ]
    frame = api.Results(ENCLAVES + ABY + of_function("aby-mixed", 20, adversary="malicious")).families()
    own = frame.query("family == 'ABY' and measure == 'total_ms'")
    assert dict(zip(own["adversary"], own["best"], strict=True)) == {"semi-honest": "aby-yao", "malicious": "aby-mixed"}


def test_the_findings_hold_the_best_against_the_best():
    found = said(ALL)
    assert "first, on lan, over sgx-words (sgx-sim): ABY 10.0 (aby-mixed); yao 25.0." in found["Each side at its best"]
    (times,) = (words for topic, words in found.items() if topic.startswith("Time on"))
    assert "As a multiple of the time of sgx-words (sgx-sim)" in times
    assert "sgx-words (sgx-sim) wins on nearest functions, which it computes on words" in found["Why"]
    slow = of_function("sgx", 8, evaluate_ms=6) + of_function("sgx-words", 2)
    assert "up to 75.0% " in said(slow)["The enclave"] and "On words, it took up to 50.0%." in said(slow)["The enclave"]
    # The enclave on gates would lose its lead at 4 times, but the one on words keeps it until 19.
    assert "First: a slowdown by 19 would undo the closest win, that of sgx-words" in found["SGX hardware"]


def test_a_tie_between_the_enclaves_does_not_hide_their_lead():
    tied = of_function("sgx-words", 2) + of_function("sgx", 2)
    (beside_aby,), (alone,) = (Run(records).contests["total_ms"] for records in (tied + MIXED, tied))
    assert (beside_aby.winner.backend, beside_aby.runner_up.backend) == ("sgx-words", "aby-mixed")
    assert "sgx-words and sgx are not each other's rivals" in said(tied + MIXED)["Four views"]
    assert "each other's rivals" not in said(tied)["Four views"]
    assert alone.winner is None and [each.backend for each in alone.tied_with] == ["sgx"]


def test_ratios_stay_against_the_enclave_that_ran_every_circuit():
    plain = [each | {"circuit": "adder", "program_hash": None, "form": None} for each in of_function("sgx", 8)]
    assert Run(ALL + plain).baseline.backend == Run(of_function("sgx-words", 2) + ALL + plain).baseline.backend == "sgx"


def test_bytes_that_follow_a_plan_do_not_speak_for_another_network():
    def on(network, sharings, further):
        own = {"sharings": sharings, "steady_payload_bytes": further}
        return of_function("aby-mixed", 20, network, 2000, **own) + of_function(
            "yao", 50, network, 1000, steady_payload_bytes=1000
        )

    run = Run(on("lan", "arithmetic+boolean", 500) + on("wan", "arithmetic+yao", 900))
    lan, wan = adversaries.changes_in_bytes(run)
    assert lan.startswith("nearest on lan") and "from 4 evaluations" in lan and "from 12 evaluations" in wan
    assert "aby-mixed: its sharings" in " ".join(screen.text(run).split())
    assert "its sharings" not in screen.text(Run(on("lan", "yao", 500) + on("wan", "yao", 500)))


def test_a_figure_names_only_the_forms_that_it_draws():
    words = "Forms in total_ms: words for sgx-words (sgx-sim) and aby-mixed"
    assert form_notes(Run(ALL).cells, "total_ms") == [f"{words}; size for all others."]
    assert form_notes(Run(of_function("sgx-words", 2) + MIXED).cells, "total_ms") == [f"{words}."]


def test_a_row_on_words_gets_no_depth_of_the_gates():
    tables = {each.name: each for each in render.all_tables(Run(ALL))["measured"]}
    for name in ("time", "views"):
        depths = {row["backend"]: row["and_depth"] for row in tables[name].data}
        assert (depths["sgx"], depths["sgx-words"]) == (30, None)


@pytest.mark.parametrize("file", [stored.FILE, "trials.csv"])
def test_the_command_knows_the_families_from_either_file(tmp_path, capsys, file):
    records = [each | {"link": LINK, "repetition": number} for number, each in enumerate(ALL)]
    if file == stored.FILE:
        stored.save(tmp_path, records)
    else:
        (tmp_path / file).write_text(trials_csv(records))
    assert cli.main(["table", str(tmp_path), "--families", "--json"]) == 0
    rows = [row for row in json.loads(capsys.readouterr().out)["rows"] if row["measure"] == "total_ms"]
    assert [(row["family"], row["best"], row["sharings"], row["median"]) for row in rows] == [
        ("enclave", "sgx-words (sgx-sim)", None, 2),
        ("ABY", "aby-mixed", "arithmetic+yao", 20),
        ("yao", "yao", None, 50),
    ]
    assert cli.main(["table", str(tmp_path), "--families", "--backend", "aby-*"]) == 2


def test_records_from_before_families_have_those_of_their_names():
    records = list(stored.load(stored.REFERENCE / "views"))
    old = [
        each | {"traits": {name: own for name, own in each["traits"].items() if name != "family"}} for each in records
    ]
    frame, medians = api.Results(old).families(), api.Results(old).summary()
    best = frame.query("family == 'ABY' and measure == 'total_ms'").set_index(["circuit", "network"])["median"]
    own = medians.query("backend in ('aby-yao', 'aby-gmw') and status == 'ok'")
    assert best.to_dict() == own.groupby(["circuit", "network"])["total_ms"].min().to_dict() != {}
    rows = csv.DictReader(trials_csv(old).splitlines())
    assert {(row["backend"], row["family"]) for row in rows} >= {("aby-gmw", "ABY"), ("sgx", "enclave"), ("yao", "")}
