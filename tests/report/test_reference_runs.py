"""The committed reference runs: whole, honestly labelled, and in step with what is rendered and quoted from them."""

import itertools
import re
import subprocess

import pytest
from conftest import ROOT, stale_tables

from bench2pc import api, config
from bench2pc.base.groups import grouped
from bench2pc.cells import forms
from bench2pc.cells.cell import measured
from bench2pc.cells.contests import LEAST_LEAD
from bench2pc.cells.measures import RANKED_BYTES, TIME, VIEWS
from bench2pc.records import stored
from bench2pc.report import show
from bench2pc.report.run import Run

RUNS = {
    "thesis": ".",
    "functions": "functions",
    "rivals-batches": "rivals/batches",
    **{name: name for name in ("held-out", "views", "batches", "computing", "field", "thesis-today", "rivals")},
}
# `field` was measured before these were written, and `rivals` has them on its circuits.
LATER = {"field": {"yao-authenticated", "emp1-sh2pc", "emp1-ag2pc"}}


@pytest.mark.parametrize("name", RUNS)
def test_it_has_every_cell_of_its_config_and_its_tables_are_those_of_its_records(name):
    folder, asked = stored.REFERENCE / RUNS[name], config.load(config.locate(name))
    run = Run(stored.load(folder))
    # A run may have a function's forms under two names, or only the small one.
    cells = {
        (cell.circuit.removesuffix("optimise=depth").rstrip(":,"), cell.batch, cell.network, cell.backend)
        for cell in run.cells
    }
    assert cells == {
        (workload.name, batch, network.name, backend.name)
        for network in asked.networks
        for workload in asked.workloads
        for batch in workload.batches
        for backend in asked.backends
        if (not workload.backends or backend.name in workload.backends) and backend.name not in LATER.get(name, ())
    }
    assert {status for cell in run.cells for status in cell.statuses} <= {"ok", "disturbed", "skipped", "timeout"}
    assert all(cell.enclave_mode == "sgx-sim" for cell in run.cells if cell.backend == "sgx")
    assert not stale_tables(folder, run), "run `make reference`"


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is no git checkout")
def test_git_has_the_records_the_main_report_and_what_the_docs_link_to_and_no_more():
    kept = set(subprocess.check_output(["git", "ls-files", "results", "plots"], cwd=ROOT, text=True).split())
    pages = "".join(path.read_text() for path in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    linked = set(re.findall(r"]\((?:\.\./)?((?:results|plots)/[^)]*)\)", pages))
    assert {name for name in kept if not name.endswith(stored.FILE)} == {"results/reference/report.html", *linked}
    assert len(kept) <= 100


def rows_under(page, heading):
    """The entries of the table whose header starts so."""
    table = (ROOT / page).read_text().partition(f"\n{heading}")[2].partition("\n\n")[0]
    return [line.strip("| ").split(" | ") for line in table.splitlines()[2:]]


@pytest.fixture(scope="module")
def aes():
    rivals, field = (measured(Run(stored.load(stored.REFERENCE / name)).cells) for name in ("rivals", "field"))
    cells = [*rivals, *(cell for cell in field if cell.backend not in {each.backend for each in rivals})]
    return [cell for cell in cells if cell.circuit == "aes128" and not cell.is_whole_process]


def least(cells, measure):
    return min((cell[measure] for cell in forms.better(cells, measure)), key=lambda value: value.median)


def readme_row(cells, label):
    lan, wan = grouped((cell for cell in cells if cell.label == label), lambda cell: cell.network).values()

    def quoted(value):
        return show.result(value).main + (" ‡" if value.cell.form == "depth" else "")

    times = (" / ".join(quoted(least(each, view)) for each in (lan, wan)) for view in VIEWS)
    share = f"{least(wan, TIME).cell.slow_start_share:.0%}"
    sizes = " / ".join(quoted(least(wan, each)) for each in RANKED_BYTES)
    return [f"`{label}`", lan[0].adversary_class, next(times), next(times), share, *times, sizes]


def test_the_readme_quotes_it_and_leaves_out_no_better_rival(aes):
    rows = rows_under("README.md", "| AES-128")
    labels = [row[0].strip("`") for row in rows]
    assert {"sgx (sgx-sim)", "aby-yao", "aby-gmw"} < set(labels)
    assert rows == [readme_row(aes, label) for label in labels]
    assert all(cell.n >= 3 and not cell.distinct("derived") for cell in aes if cell.label in labels)
    protocols = (cell for cell in aes if not cell.enclave_mode)
    for rivals in grouped(protocols, lambda cell: (cell.network, cell.adversary)).values():
        shown = [cell for cell in rivals if cell.label in labels]
        for measure in (*VIEWS, *RANKED_BYTES):
            assert least(shown, measure).median <= (1 + LEAST_LEAD) * least(rivals, measure).median


def cheating_rows(cells):
    for network, measure in itertools.chain(
        itertools.product(("lan", "wan"), ("cold_ms", "steady_ms", "online_ms")),
        (("wan", each) for each in RANKED_BYTES),
    ):
        kinds = (
            [cell for cell in cells if cell.network == network and name in (cell.adversary, cell.backend)]
            for name in ("semi-honest", "yao-authenticated", "emp1-ag2pc", "emp-ag2pc", "sgx")
        )
        yield [show.result(least(kind, measure)).main for kind in kinds]


def test_the_manual_quotes_what_resisting_a_cheat_costs(aes):
    assert [row[1:] for row in rows_under("docs/frameworks.md", "| AES-128 | Best")] == list(cheating_rows(aes))


def test_the_manual_quotes_what_hardware_would_undo():
    slowdowns = api.load(stored.REFERENCE / "views").slowdowns()["estimated_slowdown"]
    plain, hardened = ((slowdowns <= most).sum() for most in (3.4, 19))
    words = f"undo {plain} of the enclave's {len(slowdowns)} wins, and 19 times slower would undo {hardened}."
    assert words in " ".join((ROOT / "docs/views.md").read_text().split())
