"""The four views, the shapes of circuits and the estimate for hardware, on made-up records and on the reference."""

import csv
import io

import pytest
from made_up import as_text, cell, circuit

from bench2pc import api
from bench2pc.records import stored
from bench2pc.report import findings, render, screen
from bench2pc.report.run import Run

PARALLEL = circuit("parallel", "and", 10_000)
WIDE = PARALLEL | {"circuit": "w", "circuit_hash": "w", "structure": "wide", "and_depth": 1, "inputs": 20_000}
QUOTE = {"dcap_verify_ms": 2.5, "dcap_quote_bytes": 4600, "dcap_collateral_bytes": 14_050}


def ran(subject, backend, ms, **fields):
    records = cell(subject, backend, "wan", [ms * each for each in (0.999, 1, 1.001)], **fields)
    return [each | {"derived": fields.get("derived", [])} for each in records]


RECORDS = [
    *ran(PARALLEL, "sgx", 100, steady_ms=100, evaluate_ms=2, cold_ms=900, **QUOTE),
    *ran(PARALLEL, "yao", 500, steady_ms=90, online_ms=150),
    *ran(PARALLEL, "aby-gmw", 5000, steady_detail="It deadlocks."),
    *ran(WIDE, "sgx", 110, steady_ms=110, evaluate_ms=2, **QUOTE),
    *ran(WIDE, "yao", 900, steady_ms=400),
    *ran(WIDE, "aby-gmw", 600, steady_detail="It deadlocks."),
]


def said(records):
    found = findings.findings(Run(records))
    return {each.topic.partition(" on ")[0]: " ".join([each.lead, *each.details]) for each in found}


def test_each_view_has_its_own_winner():
    found = api.Results(RECORDS).winners_by_view()
    own = found[found["circuit"] == PARALLEL["circuit"]].set_index("view")
    enclave = "sgx (sgx-sim)"
    assert own["winner"].to_dict() == {"cold_ms": "yao", "total_ms": enclave, "steady_ms": "yao", "online_ms": enclave}
    assert "aby-gmw has no such figure" in own.loc["steady_ms", "reason"]


def test_every_measure_has_its_interval():
    results = api.Results(RECORDS)
    yao = results.views().query("label == 'yao'").iloc[0]
    assert yao["cold_ms_low"] < 751 < yao["cold_ms_high"] and (yao["steady_ms_low"], yao["steady_ms_high"]) == (90, 90)
    assert results.views().groupby("label")["lower_bound"].all().to_dict() == {
        "sgx (sgx-sim)": True,
        "yao": False,
        "aby-gmw": False,
    }
    enclave = results.summary().iloc[0]
    assert (enclave["setup_ms_low"], enclave["setup_ms_high"], enclave["wire_bytes_high"]) == (0, 0, 1000)


def test_the_screen_marks_winners_and_bounds_and_says_what_the_numbers_lack():
    shown = screen.text(Run(RECORDS))
    rows = [line.split() for line in shown.splitlines() if line.startswith(("sgx (", "yao  ", "aby-gmw  "))]
    assert rows[0][2:8] == ["≥900", "100*", "100", "100*", "1.00k", "500"]
    assert rows[1][1:5] == ["751*", "500+", "90.0*", "150+"] and rows[2][3] == "-"
    words = " ".join(shown.split())
    assert "aby-gmw: no further evaluation. It deadlocks." in words and "That is 50.0 ms on wan" in words
    assert "slow start, whose share was not measured" in words
    words = said(RECORDS)["Time from cold"]
    assert "real DCAP quote of 4,600 bytes, against 14,050 bytes of collateral, took 2.50 ms" in words


@pytest.fixture(scope="module")
def field():
    return list(stored.load(stored.REFERENCE / "field"))


def test_ten_backends_on_two_networks_and_two_circuits_fit_one_screen(field):
    more = {"slow_start_ms": 0.5, "online_rounds": 100, "online_payload_bytes": 123_456}
    records = [
        each | more
        for each in field
        if each["circuit"] in ("aes128", "adder:bits=32")
        and each["batch"] == 1
        and each.get("variant") in (None, "0.3.0")
    ]
    lines = screen.text(run := Run(records)).splitlines()
    assert len({cell.label for cell in run.cells}) >= 10
    assert len(lines) <= 48 and max(map(len, lines)) <= 120


def test_gmw_silent_wins_no_bytes_on_one_aes(field):
    results = api.Results([each for each in field if each["batch"] == 1]).only(circuit="aes128", network="lan")
    protocols = results.only(backend=["yao*", "gmw*"])
    assert protocols.winners("cold_payload_bytes")["winner"].item().startswith("yao-three-halves")
    assert "head start in one-time traffic" in protocols.winners("payload_bytes")["reason"].item()
    assert 6 <= protocols.break_even().query("early == 'yao' and late == 'gmw-silent'")["evaluations"].item() <= 7


def test_a_derived_value_is_marked_wherever_it_appears():
    records = ran(WIDE, "yao", 500, online_ms=10, derived=["online_ms"]) + ran(WIDE, "gmw", 600, online_ms=400)
    results = api.Results(records)
    assert "10.0 (derived)" in results.table("online_ms") and "10.0 (derived)" in results.table("online_ms", "latex")
    assert [row["derived"] for row in csv.DictReader(io.StringIO(results.table("online_ms", "csv")))] == [
        "online_ms",
        "",
    ]
    assert results.summary()["derived"][0] == results.views()["derived"][0] == "online_ms"
    assert results.ratios("online_ms")["derived"].all() and not results.ratios()["derived"].any()
    assert "~10.0 " in screen.text(Run(records))
    (stroke,) = (line for line in results.plot("online_ms").axes[0].lines if line.get_gid() == "derived")
    assert list(stroke.get_xdata()) == [10]
    with pytest.warns(UserWarning, match="online_ms is derived for yao"):
        results.medians("online_ms")


def test_slow_start_rounds_and_processor_time_are_shown():
    records = ran(WIDE, "yao", 500, slow_start_ms=300, online_rounds=3, cpu_ms=12) + ran(WIDE, "gmw", 600)
    tables = {each.name: as_text(each) for each in render.all_tables(Run(records))["measured"]}
    assert "500 (60% slow start)" in tables["time"].rows[0]
    assert dict(zip(tables["effort"].header, tables["effort"].rows[0], strict=True)).items() >= {
        ("online rounds", "3"),
        ("processor ms", "12.0"),
    }
    words = said(records)
    assert "up to 60% on wan (yao)" in words["Time"] and "not measured for gmw on wan" in words["Time"]
    assert words["Online rounds"].startswith("yao 3.") and " 60% " in screen.text(Run(records))


def test_a_caveat_travels_with_every_number():
    caveat = "It never aborts."
    records = RECORDS + ran(WIDE, "theirs", 2000, adversary="malicious", caveat=caveat)
    results, run = api.Results(records), Run(records)
    assert all(
        caveat in " ".join(each.notes)
        for each in render.all_tables(run)["measured"]
        if any(each.groups) and each.name != "enclave" and "phase-" not in each.name
    )
    assert {caveat in words for words in said(records).values() if "theirs " in words} == {True}
    assert results.ratios().query("numerator == 'theirs'")["caveat"].str.contains(caveat).all()
    assert caveat in " ".join(screen.text(run).split())


def test_each_backend_is_shown_at_its_better_form_and_both_are_kept():
    size, depth = (
        WIDE | {"form": form, "circuit_hash": form, "and_depth": n} for form, n in (("size", 9), ("depth", 2))
    )
    records = ran(size, "gmw", 900) + ran(depth, "gmw", 300, payload_bytes=900)
    records += ran(size, "yao", 400, payload_bytes=700) + ran(depth, "yao", 450, payload_bytes=800)
    results, run = api.Results(records), Run(records)
    tables = {each.name: as_text(each) for each in render.all_tables(run)["measured"]}
    assert tables["time"].rows == [["w", "300 (depth)", "400 (size)", "9 (size), 2 (depth)", "20,000"]]
    assert tables["bytes"].rows[0][1:3] == ["500 (size)", "700 (size)"] and len(tables["views"].rows) == 2
    assert tables["winners-by-view"].rows[0][2] == "gmw (depth), by 1.33"
    assert results.winners()[["winner", "fastest_form"]].to_numpy().tolist() == [["gmw", "depth"]]
    assert results.ratios()["ratio"].tolist() == pytest.approx([0.75, 4 / 3])
    gmw = results.views().iloc[0]
    assert gmw[["total_ms", "total_ms_form", "payload_bytes", "payload_bytes_form"]].tolist() == [
        300,
        "depth",
        500,
        "size",
    ]
    assert results.summary()["form"].tolist() == ["size", "depth"] * 2 and "300^*" in screen.text(run)
    figure = results.figure("time")
    assert sorted(x for line in figure.axes[0].lines if line.get_gid() == "ordinary" for x in line.get_xdata()) == [
        300,
        400,
    ]
    assert "depth on wan for gmw with w; size for all others" in " ".join(figure.get_supxlabel().split())


def test_the_closing_handshake_is_named_under_every_table_of_times():
    tables = [each for section in render.all_tables(Run(RECORDS)).values() for each in section]
    noted = {each.name for each in tables if any("closing handshake" in note for note in each.notes)}
    assert noted >= {"views", "winners-by-view", "time", "time-ratios", "winners", "phases", "published-claims"}
    assert "bytes" not in noted


def test_every_table_of_circuits_has_their_depth_and_input_bits():
    tables = [each for each in render.all_tables(Run(RECORDS))["measured"] if each.header[0] == "circuit"]
    assert len(tables) > 8
    for table in tables:
        row = dict(zip(table.header, next(row for row in as_text(table).rows if row[0] == "w"), strict=True))
        assert (row["AND depth"], row["input bits"]) == ("1", "20,000"), table.name


def test_findings_say_where_the_ranking_changes():
    words = said(RECORDS)
    assert "aby-gmw is ahead of yao on wide, and behind on parallel." in words["Kinds of circuit"]
    assert "yao wins on parallel circuits (AND depth 100; 2 input bits)." in words["A further evaluation"]
    close = [each for each in RECORDS if (each["circuit"], each["backend"]) != ("w", "aby-gmw")]
    assert "is not shown" in said(close + ran(WIDE, "aby-gmw", 899))["Kinds of circuit"]


def test_the_slowdown_that_undoes_a_win_makes_it_a_tie():
    found = api.Results(RECORDS).slowdowns().set_index(["circuit", "view"])
    # 2 of the enclave's 100 ms are computing, and yao takes 500 ms, or 150 online.
    own = found.loc[PARALLEL["circuit"], "estimated_slowdown"]
    assert own.to_dict() == pytest.approx({"total_ms": 201, "online_ms": 26})
    # From cold, the load of 1 ms is computing too.
    assert found.loc[("w", "cold_ms"), ["rival", "estimated_slowdown"]].tolist() == ["aby-gmw", pytest.approx(493 / 3)]
    assert "By an estimate" in said(RECORDS)["SGX hardware"]
    assert "SGX hardware" not in said([each | {"enclave_mode": each["enclave_mode"] and "sgx-hw"} for each in RECORDS])


def test_a_further_evaluations_slowdown_is_of_its_own_computing():
    records = ran(WIDE, "sgx", 20, steady_ms=2, evaluate_ms=15, further_evaluations=[{"evaluate_ms": 1}])
    records += ran(WIDE, "aby-yao", 50, steady_ms=10)
    assert api.Results(records).slowdowns().set_index("view").loc["steady_ms", "estimated_slowdown"] == 9
    assert "aby-yao: a further evaluation includes building the circuit again" in said(records)["A further evaluation"]


def test_a_whole_process_is_not_ranked_and_a_record_may_lack_its_inputs():
    whole = [each for subject in (PARALLEL, WIDE) for each in ran(subject, "theirs", 5, timing="whole-process")]
    assert "theirs" not in said(RECORDS + whole)["Kinds of circuit"]
    assert "AND depth" not in screen.text(Run([each | {"inputs": None} for each in RECORDS]))


def test_the_references_time_from_cold_includes_creating_the_enclave():
    trials = api.load().trials().query("backend == 'sgx' and status == 'ok'")
    assert len(trials) and (trials["enclave_create_ms"] > 0).all()
    parts = trials[["enclave_create_ms", "one_time_ms", "load_ms", "total_ms"]].sum(axis=1)
    assert list(trials["cold_ms"]) == pytest.approx(list(parts))
