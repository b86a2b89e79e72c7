import csv
import io

import pandas as pd
from made_up import MIXED_STATUSES, bare_record

from bench2pc.records import frame
from bench2pc.records.frame import to_csv
from bench2pc.report import figures, frames, tables


def test_only_ok_trials_enter_the_statistics():
    summary = frames.summary(frame.trials(MIXED_STATUSES)).set_index("backend")
    columns = ["status", "n", "total_ms", "total_ms_mean", "total_ms_max", "n_disturbed", "n_wrong_output"]
    assert list(summary.loc["sgx", columns]) == ["ok", 3, 2, 4, 9, 1, 1]
    assert list(summary.loc["yao", columns]) == ["disturbed", 2, 15, 15, 20, 2, 0]
    assert pd.isna(summary.loc["gmw", "total_ms"])


def test_a_pause_without_a_number_does_not_hide_a_timeout():
    records = [
        bare_record("gmw", "disturbed", None),
        bare_record("gmw", "timeout", None),
        bare_record("yao", "disturbed", None),
    ]
    assert list(frames.summary(frame.trials(records))["status"]) == ["timeout", "disturbed"]


def test_unlike_trials_are_not_pooled():
    for key in ("cpu", "kernel", "enclave_mode", "link_type", "circuit_hash"):
        assert len(frames.summary(frame.trials([MIXED_STATUSES[0], MIXED_STATUSES[0] | {key: "other"}]))) == 2


def test_a_table_shows_modes_links_and_what_went_wrong():
    text = tables.comparison(frames.summary(frame.trials(MIXED_STATUSES)), frames.TIME)
    header, _, row = (
        [cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines() if line.startswith("|")
    )
    assert header == ["circuit", "sgx (native)", "yao", "gmw", "other"]
    assert row == ["c", "2.00 (1 wrong-output)", "15.0 (2 disturbed)", "timeout", "unavailable"]
    assert all(words in text for words in ("100 Mbit/s, 100 ms, delay-line", "without SGX", "not ABY", "3 disturbed"))


def test_names_stay_text(tmp_path):
    name = r"=1+1 | <b> $\oops$"
    trials = frame.trials([each | {"circuit": name} for each in MIXED_STATUSES])
    row = next(csv.DictReader(io.StringIO(to_csv(trials))))
    assert (row["circuit"], row["payload_bytes"]) == (f"'{name}", "32000001")
    assert r"=1+1 \| \<b\> \$\\oops\$" in tables.comparison(frames.summary(trials), frames.BYTES)
    figures.comparison(frames.summary(trials), frames.TIME, tmp_path / "time")
    drawn = (tmp_path / "time.svg").read_text()
    assert all(words in drawn for words in (r"$\oops$", "sgx (native)", "delay-line", "gmw: timeout"))


def test_a_run_in_which_nothing_was_measured_still_renders(tmp_path):
    summary = frames.summary(frame.trials(MIXED_STATUSES[-1:]))
    assert "unavailable" in tables.comparison(summary, frames.TIME)
    figures.comparison(summary, frames.TIME, tmp_path / "time")
    assert "Unavailable: other" in (tmp_path / "time.svg").read_text()


def test_the_time_table_names_backends_that_start_with_a_warm_window():
    records = [
        bare_record("yao", "ok", 1) | {"max_cwnd_at_go": 10},
        bare_record("aby-yao", "ok", 1) | {"max_cwnd_at_go": 46},
    ]
    text = tables.comparison(frames.summary(frame.trials(records)), frames.TIME)
    assert "\naby-yao: one-time traffic had widened TCP's window from 10 to as much as 46" in text
