"""No command destroys a trial, and every command opens a run in whatever state it is."""

import gzip
import itertools
import json
import os
import shutil
import signal

import pytest
import sequences
from conftest import ROOT, command, needs_namespaces
from projects import Project
from sequences import KEPT, KILLED, Folder, RealFolder, play

from bench2pc import api, cli
from bench2pc.records import stored

RELEASED = ROOT / "tests/released/5a3ecd4/run"
# The copy of this process that `Folder` makes uses no other thread.
pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def starts(folder):
    return {record["started_at"] for record in stored.load(folder) if "started_at" in record}


def copy_of_release(target, kept):
    return shutil.copytree(RELEASED, target, ignore=lambda at, names: set(names) - kept if at == str(RELEASED) else ())


@pytest.mark.parametrize("seed", range(3))
def test_every_trial_ever_stored_opens_after_random_commands(folder, seed):
    assert play(folder, seed, commands=10)[KILLED] and folder.superseded()


@pytest.mark.slow
@needs_namespaces
def test_every_trial_ever_stored_opens_after_random_real_commands(tmp_path):
    play(folder := RealFolder(tmp_path), seed=1, commands=4)
    assert folder.superseded()


@pytest.mark.slow
@pytest.mark.parametrize(("options", "kept"), [(["--fresh"], {"records", *KEPT[0], *KEPT[1]}), ([], KEPT[0])])
def test_a_kill_before_any_change_to_a_file_loses_nothing(tmp_path, options, kept):
    other = {"backends": ["yao"], "repetitions": 1, "seed": 0 if options else 1}
    for moment in range(1, 100):
        (directory := tmp_path / str(moment)).mkdir()
        (folder := Folder(directory)).run(backends=["yao"], repetitions=1)
        first = starts(folder.results)
        folder.keep_only(kept)
        if folder.run(*options, moment=moment, **other) != KILLED:
            break
        folder.run(*options, **other)
        assert first in map(starts, folder.superseded()) and not list(folder.results.glob("bench2pc.tmp*"))
    assert 15 < moment < 99


def test_a_run_that_replaces_nothing_moves_nothing(folder):
    assert folder.run(moment=12) == KILLED
    folder.command("report", str(folder.results))
    for options, changes in [([], {}), ([], {}), (["--backend=gmw"], {}), ([], {"repetitions": 3})]:
        folder.run(*options, **changes)
        folder.command("report", str(folder.results))
    for name in ("trials.csv", stored.FILE):
        (folder.results / name).unlink()
        folder.run(repetitions=3)
        assert (folder.results / name).exists()
    assert len(starts(folder.results)) == len(folder.stored) == 6 and not folder.superseded()


def test_going_back_and_forth_between_configs_measures_and_keeps_each_once(folder):
    for seed in (0, 1) * 3:
        folder.run(seed=seed)
    assert len(folder.stored) == 8
    assert [{record["seed"] for record in stored.load(each)} for each in folder.superseded()] == [{0}, {1}]


@pytest.mark.parametrize("kept", [*KEPT[:2], KEPT[3], KEPT[0] | KEPT[3]], ids=lambda kept: "+".join(sorted(kept)))
@pytest.mark.parametrize("options", [["--backend=yao"], ["--fresh"]], ids=str)
def test_a_run_of_an_earlier_release_stays_whole(folder, kept, options):
    before = list(stored.load(copy_of_release(folder.results, kept)))
    folder.check = lambda: None
    folder.run(*options)
    (earlier,) = folder.superseded()
    assert len(before) == 18 and list(stored.load(earlier)) == before
    assert not starts(earlier) & starts(folder.results)


def test_the_journals_that_go_with_a_trials_csv_take_their_captures_along(folder):
    folder.run(repetitions=1)
    rows = (folder.results / "trials.csv").read_bytes()
    folder.run()
    folder.keep_only({"records"})
    (folder.results / "trials.csv").write_bytes(rows)
    folder.run(seed=1)
    (earlier,) = folder.superseded()
    assert [(earlier / each["capture"]).exists() for each in stored.load(earlier)] == [True] * 4


@pytest.mark.parametrize("name", [stored.FILE, "trials.csv"])
def test_a_damaged_file_is_kept(folder, name):
    folder.run()
    damaged = (path := folder.results / name).read_bytes()[:-400]
    path.write_bytes(damaged)
    folder.check = lambda: None
    folder.run(repetitions=3)
    assert [(each / name).read_bytes() for each in folder.superseded()] == [damaged]
    records = stored.load(folder.results)
    assert len(records) == 6 and all((folder.results / each["capture"]).exists() for each in records)


@needs_namespaces
@pytest.mark.slow
def test_snakemake_itself_neither_deletes_nor_overwrites_a_packed_run(tmp_path):
    project = Project(tmp_path)
    packed = (copy_of_release(project.results, KEPT[0]) / stored.FILE).read_bytes()
    path = project.write(backends=["yao"], repetitions=1, quiet_wait="0 s")
    arguments = ["--cores=2", "--configfile", path, "--directory", project.folder]
    assert command("snakemake", "--delete-all-output", *arguments, cwd=ROOT).returncode == 0
    assert (project.results / stored.FILE).read_bytes() == packed
    done = command("snakemake", *arguments, cwd=ROOT)
    (earlier,) = project.results.glob("superseded/*")
    assert (earlier / stored.FILE).read_bytes() == packed and f"now in {earlier}" in done.stdout
    assert len(stored.load(project.results)) == 1


def fresh_and_killed(folder, monkeypatch, after_trials):
    folder.run()
    usual, begun = sequences.made_up_attempts, itertools.count()

    def attempts(*arguments):
        if next(begun) == after_trials:
            os.kill(os.getpid(), signal.SIGKILL)
        return usual(*arguments)

    monkeypatch.setattr(sequences, "made_up_attempts", attempts)
    assert folder.run("--fresh") == KILLED


def test_compare_opens_a_superseded_run_and_a_killed_fresh_one_as_table_does(folder, monkeypatch, capsys):
    fresh_and_killed(folder, monkeypatch, after_trials=1)
    earlier = folder.superseded()[0]
    assert cli.main(["table", str(folder.results), "--json"]) == 0
    table = json.loads(capsys.readouterr().out)
    cli.main(["compare", str(earlier), str(folder.results), "--json"])
    found = json.loads(capsys.readouterr().out)
    assert [each["new"]["n"] for each in found["cells"]] == [each["n"] for each in table["rows"]] == [1]
    assert found["cells"][0]["old"]["n"] == 2 and "has not ended" in found["warnings"][0]


def test_a_fresh_run_without_a_trial_yet_says_where_the_earlier_run_is(folder, monkeypatch):
    fresh_and_killed(folder, monkeypatch, after_trials=0)
    with pytest.raises(api.UserError, match=f"no trials yet.*{folder.superseded()[-1]}"):
        api.load(folder.results)


def test_every_command_opens_a_trials_csv_alone_and_report_leaves_it_as_it_is(tmp_path):
    place = copy_of_release(tmp_path / "kept", KEPT[1])
    assert cli.main(["report", str(place)]) == 0
    assert (place / "trials.csv").read_bytes() == (RELEASED / "trials.csv").read_bytes()
    assert cli.main(["plot", str(place), "-o", str(tmp_path / "a.svg")]) == 0
    alone, whole = (api.load(each).summary()[["label", "n", "payload_bytes"]] for each in (place, RELEASED))
    assert alone.equals(whole)
    assert not (place / "superseded").exists()


@pytest.mark.parametrize("in_place", [True, False])
def test_report_keeps_a_trials_csv_of_other_trials(folder, in_place):
    folder.run()
    target = folder.results if in_place else folder.directory / "elsewhere"
    folder.command("report", str(folder.results), f"--output={target}")
    shutil.copy(RELEASED / "trials.csv", target)
    folder.check = lambda: None
    folder.command("report", str(folder.results), f"--output={target}")
    (earlier,) = target.glob("superseded/*")
    assert starts(earlier) == starts(RELEASED) and starts(target) == folder.stored


@pytest.mark.parametrize("name", ["trials.csv", stored.FILE, "records/and-gmw-far-2b7f45bc7ec03418.jsonl"])
@pytest.mark.parametrize(
    "words", [["compare", "old", "new", "-o"], ["trial", "aes128", "--backend=yao", "--pcap"]], ids=lambda each: each[0]
)
def test_no_option_writes_over_stored_trials(tmp_path, capsys, words, name):
    (link := tmp_path / "link").symlink_to(shutil.copytree(RELEASED, tmp_path / "run") / name)
    for path in (link, link.resolve()):
        with pytest.raises(SystemExit, match="2"):
            cli.main([*words, str(path)])
        assert "holds stored trials" in capsys.readouterr().err


def test_a_report_is_not_written_among_journals(tmp_path, capsys):
    journals = copy_of_release(tmp_path / "run", KEPT[2]) / "records"
    assert cli.main(["report", str(journals)]) == 2 and "--output" in capsys.readouterr().err
    assert {path.suffix for path in journals.iterdir()} == {".jsonl"}


def test_a_journal_that_is_no_record_does_not_keep_an_ended_run_from_opening(tmp_path):
    place = copy_of_release(tmp_path / "run", KEPT[0] | KEPT[2])
    (place / "records/other.jsonl").write_text('{"schema_version": 0}\n[]\n')
    assert len(stored.load(place)) == len(gzip.decompress((place / stored.FILE).read_bytes()).splitlines())
