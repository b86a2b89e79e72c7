"""A run's cells beside the paper's table 1.

The paper's garbled times for Dijkstra are 1.97 ms times the square of the outer nodes alone, so its circuit seems to
leave out the sensitive nodes. Ours searches them too.
"""

import itertools
from collections.abc import Iterator, Sequence

from bench2pc.report import captions, opening
from bench2pc.report.figures.content import Sketch
from bench2pc.report.findings import Finding
from bench2pc.report.frames import Cell
from bench2pc.report.run import Run
from bench2pc.report.table import Table
from bench2pc.report.tables import entry, study_notes

from . import STUDY, crossover, paper, share
from .database import Database
from .workload import Workload

_METHODS = {"sgx-naive": "naive", "sgx-oblivious": "scan", "hybrid": "hybrid", "yao": "yao"}
_PAPER = (
    "Paper: Choi et al., AsiaCCS 2019, table 1. It times whole processes on SGX hardware (i7-6500U, Gigabit Ethernet), "
    "with Frigate's garbled circuits. Its quickest run takes 110 ms. Ours are timed from go."
)
_SHARE = (
    "On the database, the ratio is about one over the share of sensitive queries, which is 5% unless the workload "
    "names another. yao protects all queries from a broken enclave, and the hybrid only that share."
)
_OTHER_WORK = (
    "Dijkstra's ratios are not for the same work. Our yao searches the outer and the sensitive nodes, while the "
    "paper's garbled times grow as the square of the outer nodes alone. That raises our ratio, about 4 times at 20 "
    "nodes and 1.3 times at 1,000. Our hybrid has three rounds, and the paper's two."
)


def _cells(run: Run) -> list[Cell]:
    """Each with the ANDs that its roles counted. Its `task` goes by the parameters, as a config may rename it."""
    kinds = {kind.family: kind for kind in STUDY.tasks}
    return [
        cell | {"task": kind(**cell["parameters"]), "method": _method(cell)}
        for cell in run.cells_of(Workload.study, ["and_gates"])
        if (kind := kinds.get(cell["structure"]))
    ]


def _method(cell: Cell) -> str:
    return "oram" if cell["variant"] == "memory=oram" else _METHODS[cell["backend"]]


def _notes(cells: Sequence[Cell]) -> list[str]:
    return [_PAPER, *study_notes(cells)] if cells else []


def _times(cells: Sequence[Cell]) -> Table:
    def published(cell: Cell) -> str:
        text = paper.printed(cell["task"].name, cell["method"])
        return "did not finish" if text == paper.UNFINISHED else text and f"{float(text):,.1f}".removesuffix(".0")

    rows = [
        [
            cell["subject"],
            cell["label"],
            entry(cell),
            captions.number(cell["and_gates"], "and_gates"),
            captions.number(cell["peak_rss_bytes"] / 2**20),
            published(cell),
        ]
        for cell in cells
    ]
    header = ["workload", "backend", "measured, ms", "measured ANDs", "measured MiB", "paper, ms"]
    notes = ["Medians. The ANDs are those that the roles counted, and the memory is the larger role's peak."]
    groups = [cell["heading"] for cell in cells]
    return Table("hybrid-paper", "The hybrid study beside the paper", header, rows, 2, notes + _notes(cells), groups)


def _pairs(cells: Sequence[Cell], one: str, other: str) -> list[tuple[Cell, Cell]]:
    """Cells of two methods that agree in all else. `yao` has no enclave mode, and goes with each."""
    setting = ["subject", "heading", "task"] if other == "yao" else ["subject", "heading", "task", "enclave_mode"]
    firsts, seconds = ([cell for cell in cells if cell["method"] == method] for method in (one, other))
    pairs = itertools.product(firsts, seconds)
    return [(first, second) for first, second in pairs if all(first[key] == second[key] for key in setting)]


def _ratio(first: Cell, second: Cell) -> float | None:
    """The second's time over the first's."""
    both_ok = first["status"] == second["status"] == "ok"
    return float(second["total_ms"] / first["total_ms"]) if both_ok else None


def _group(cell: Cell) -> str:
    return f"{cell['heading']}; {cell['enclave_mode']}"


def _contest(
    name: str, title: str, pairs: Sequence[tuple[Cell, Cell]], sides: Sequence[str], notes: list[str]
) -> Table:
    def row(first: Cell, second: Cell) -> list[str]:
        below, above = (paper.time_ms(cell["task"].name, cell["method"]) for cell in (first, second))
        ratios = _ratio(first, second), above / below if above and below else None
        return [first["subject"], entry(first), entry(second), *map(captions.number, ratios)]

    header = ["workload", *(f"{side}, ms" for side in sides), "measured ratio", "paper's ratio"]
    notes = ["A measured ratio is that of the medians.", *notes, *_notes([cell for pair in pairs for cell in pair])]
    return Table(name, title, header, [row(*pair) for pair in pairs], 1, notes, [_group(first) for first, _ in pairs])


def _crossovers(pairs: Sequence[tuple[Cell, Cell]]) -> list[str]:
    series: dict[tuple[str, int], dict[int, tuple[list[float], list[float]]]] = {}
    for scan, oram in pairs:
        if isinstance(scan["task"], Database) and _ratio(scan, oram):
            one, other = ([cell["total_ms_min"], cell["total_ms_max"]] for cell in (scan, oram))
            series.setdefault((_group(scan), scan["task"].queries), {})[scan["task"].entries] = one, other
    return [
        f"With {queries:,} queries, the ORAM overtakes the scan {crossover.describe(times)} ({group}). "
        "A size counts only if all trials of one were quicker than all of the other."
        for (group, queries), times in series.items()
        if len(times) > 2
    ]


def findings(run: Run) -> Iterator[Finding]:
    pairs = _pairs(_cells(run), "hybrid", "yao")
    for family, note in (("database", _SHARE), ("dijkstra", _OTHER_WORK)):
        own = (pair for pair in pairs if pair[0]["task"].family == family)
        yield from opening.against(((f"{pair[0]['label']} against yao: {family}", *pair) for pair in own), notes=[note])


def sketches(run: Run) -> Iterator[Sketch]:
    return share.sketches(_pairs(_cells(run), "hybrid", "yao"))


def tables(run: Run) -> list[Table]:
    cells = _cells(run)
    garbling, memories = _pairs(cells, "hybrid", "yao"), _pairs(cells, "scan", "oram")
    unlike = [_OTHER_WORK] * any(cell["task"].family == "dijkstra" for cell, _ in garbling)
    unlike += [_SHARE] * any(cell["task"].family == "database" for cell, _ in garbling)
    oram_notes = ["Both times include loading the entries.", *_crossovers(memories)]
    return [
        _times(cells),
        _contest("hybrid-against-yao", "The time of yao over the hybrid's", garbling, ["hybrid", "yao"], unlike),
        _contest("hybrid-oram", "The ORAM's time over the scan's", memories, ["scan", "ORAM"], oram_notes),
    ]
