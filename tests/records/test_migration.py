"""Records of version 1 become records of version 2 as they are loaded."""

import json
import shutil

import pytest
from conftest import ROOT
from made_up import LINK, RECORD, trials_csv

from bench2pc import cli
from bench2pc.records import journal, loader, stored, traits
from bench2pc.records.migration import from_version_1, with_version_tag
from bench2pc.records.record import values

OLD = {"schema_version": 1, "circuit": "c", "backend": "b", "network": "lan", "link_type": "delay-line"}
OLD |= {"status": "failed", "link": LINK}
COLD = {"one_time_ms": 3.0, "load_ms": 2.0, "total_ms": 1.0, "enclave_create_ms": 9.0}
MISSED = LINK | {"misses": ["too slow", "too thin"]}
ALWAYS = ("batch", "timing", "output_checked", "one_party_input", "traits", "party_roles")
RUNS = sorted(ROOT.glob("tests/released/*/run"))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({}, {"schema_version": 2, "batch": 1, "timing": "protocol", "output_checked": True, "traits": {}}),
        ({}, {"one_party_input": False, "party_roles": ["party0", "party1"], "input_groups": None, "code_hash": None}),
        ({"batch": 4, "output_checked": False}, {"batch": 4, "output_checked": False}),
        ({"backend": "yao"}, {"traits": traits.reserved("yao"), "party_roles": ["garbler", "evaluator"]}),
        ({"backend": "sgx"}, {"adversary": "malicious"}),
        ({"backend": "yao", "traits": {"colour": "#123456"}}, {"traits": {"colour": "#123456"}, "adversary": None}),
        ({"backend": "emp-sh2pc"}, {"traits": {}}),
        ({"party_roles": ["a", "b", "c"]}, {"party_roles": ["a", "b", "c"]}),
        ({"structure": "parallel"}, {"input_groups": [1, 1]}),
        ({"programming_bits": 9, "inputs": 2}, {"input_groups": [9, 2]}),
        ({"owners": [0, 1], "input_groups": [0, 8]}, {"one_party_input": True, "input_groups": [0, 8]}),
        ({"link": MISSED}, {"link_missed": "too slow; too thin"}),
        ({"link": MISSED, "status": "skipped", "runner_files": {}}, {"link_missed": None, "code_hash": None}),
        (COLD | {"cold_ms": 6.0}, {"cold_ms": 15}),
        (COLD | {"cold_ms": 15.0}, {"cold_ms": 15}),
        (
            {"backend": "yao", "and_gates": 1024, "security_bits": 128},
            {"security_bits": 118, "security_parameter": 128},
        ),
        (
            {"backend": "yao", "and_gates": 1024, "security_bits": 118, "security_parameter": 128},
            {"security_bits": 118},
        ),
    ],
)
def test_what_an_old_record_lacks_or_misstates_is_made_good(old, new):
    record = loader.checked(OLD | old)
    assert {name: record.get(name) for name in new} == new
    assert loader.checked(json.loads(json.dumps(record))) == record


def test_nothing_is_guessed_of_a_record_of_version_2():
    record = RECORD | COLD | {"cold_ms": 6.0, "backend": "yao", "security_bits": 128}
    assert loader.checked(record) == record


@pytest.mark.parametrize("name", ALWAYS)
def test_a_record_of_version_2_must_have_what_readers_rely_on(name):
    with pytest.raises(ValueError, match=f"the record has no {name}"):
        loader.checked({key: value for key, value in RECORD.items() if key != name})


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run.parent.name)
@pytest.mark.parametrize("kept", [["trials.jsonl.gz"], ["trials.csv"], ["records"], ["records", "trials.csv"]], ids=str)
def test_every_form_of_a_stored_run_gives_whole_records_and_stays_as_it_was(run, kept, tmp_path):
    folder = shutil.copytree(run, tmp_path / "run", ignore=lambda *_: {each.name for each in run.iterdir()} - {*kept})
    files = {path: path.read_bytes() for path in folder.rglob("*.*")}
    records = stored.load(folder)
    assert loader.trials(records) == loader.trials(stored.load(run))
    assert all(None not in values(each, *ALWAYS) and each["schema_version"] == 2 for each in records)
    assert files == {path: path.read_bytes() for path in folder.rglob("*.*")}


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run.parent.name)
def test_a_trial_in_both_versions_counts_once(run, tmp_path):
    stored.save(tmp_path, records := list(stored.load(run)))
    (tmp_path / stored.FILE).write_bytes((run / stored.FILE).read_bytes() + (tmp_path / stored.FILE).read_bytes())
    assert list(stored.load(tmp_path)) == records


@pytest.mark.parametrize("name", [stored.FILE, "trials.csv", "records/a.jsonl"])
def test_a_later_version_is_named_as_such(tmp_path, capsys, name):
    later = RECORD | {"schema_version": 3}
    if name == stored.FILE:
        stored.save(tmp_path, [later])
    elif name == "trials.csv":
        (tmp_path / name).write_text(trials_csv([later]))
    else:
        journal.append(tmp_path / name, later)
    assert cli.main(["table", str(tmp_path)]) == 2
    assert "a later bench2pc wrote this record, in schema version 3" in capsys.readouterr().err


@pytest.mark.parametrize(("version", "gets_it"), [("emp-ag2pc 0.3.0, emp-ot 0.3.0", True), ("emp-ag2pc 1.0", False)])
def test_a_record_gets_the_caveat_and_the_tag_that_are_about_its_version(version, gets_it):
    old = {"circuit": "c", "backend": "emp-ag2pc", "network": "lan", "link_type": "netem", "status": "failed"}
    assert ("never aborts" in from_version_1(old | {"backend_version": version}).get("caveat", "")) == gets_it
    assert with_version_tag(old | {"backend_version": version}).get("variant") == ("0.3.0" if gets_it else None)
