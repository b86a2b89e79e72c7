"""Results, predictions and runs for Python, as pandas frames. docs/api.md lists their columns.

>>> from bench2pc import api
>>> reference = api.load()
>>> reference.medians("total_ms")
>>> reference.predict("aes128", "100 Mbit/s", "20 ms")
"""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from bench2pc.advisor import advice, break_even, validation, verdict
from bench2pc.advisor.demand import made
from bench2pc.advisor.model import Model
from bench2pc.advisor.usage import Usage
from bench2pc.base import units
from bench2pc.base.errors import UserError
from bench2pc.base.groups import distinct
from bench2pc.base.networks import FIELDS, Shape
from bench2pc.cells import contests, forms, gather, measures, rows
from bench2pc.cells.cell import checked, labels, metrics
from bench2pc.config import entries
from bench2pc.config.workload_text import parse_workload
from bench2pc.records import spreadsheet, stored
from bench2pc.records.cell import backend_label, circuit_label, pool
from bench2pc.records.fields import COLUMNS
from bench2pc.records.record import NOT_RUN, Record, values
from bench2pc.report import adversaries, families, figures, hardware, notes, to_order, views
from bench2pc.report.figures.content import form_notes
from bench2pc.report.figures.style import colour
from bench2pc.report.published import comparison, findings
from bench2pc.report.run import Run
from bench2pc.workloads import Workload
from bench2pc.workloads.numpy_source import NumpySource

__all__ = ["REFERENCE", "Predictions", "Results", "UserError", "advise", "benchmark", "colour", "load", "run"]

REFERENCE = stored.REFERENCE
Place = str | os.PathLike[str]
Names = str | Sequence[str]
_NUMBERS = {float: "float64", int: "UInt64"}
_NUMBER_COLUMNS = {name: _NUMBERS[field.kind] for name, field in COLUMNS.items() if field.kind in _NUMBERS}


def load(folder: Place = REFERENCE, *more: Place) -> "Results":
    """The results in one run's folder, or in several that share no cell. By default, the reference thesis run."""
    records: list[Record] = []
    profiles: dict[str, Any] = {}
    cells: dict[tuple[Any, ...], int] = {}
    for number, each in enumerate((folder, *more)):
        for record in stored.load(Path(each)):
            if profiles.setdefault(record["network"], profile := values(record, *FIELDS)) != profile:
                raise UserError(f"{each} has another profile for the network {record['network']}: load it by itself")
            if record["status"] not in NOT_RUN and cells.setdefault(pool(record), number) != number:
                raise UserError(
                    f"{each} repeats {record['backend']} on {record['circuit']}, and two runs are never pooled. "
                    "Load it by itself, or use `bench2pc compare`"
                )
            records.append(record)
    return Results(records)


class Results:
    """What was measured. Each call returns a new frame."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.records, self._run = records, Run(records)

    def __repr__(self) -> str:
        return f"<Results: {len(self.records):,} records>"

    @cached_property
    def _model(self) -> Model:
        return Model.fit(self._run.cells)

    def of_circuit(self, circuit: Place, programming: Place | None = None) -> "Results | None":
        """The part that is of this very circuit, under whatever name, or None if it was not measured."""
        if isinstance(source := (workload := _workload(circuit, programming)).source, NumpySource):
            field, digest = "program_hash", source.words.hash
        else:
            field, digest = "circuit_hash", made(workload).stats.hash
        records = [record for record in self.records if record.get(field) == digest]
        return Results(records) if records else None

    def only(self, backend: Names = (), circuit: Names = (), network: Names = ()) -> "Results":
        """The cells that match. Each argument is a name or a pattern, or several."""
        keys = {cell.key for cell in to_order.chosen(self._run.cells, *map(_several, (backend, circuit, network)))}
        return Results([record for record in self.records if gather.key(record) in keys])

    def table(self, measure: Names = (), format: str = "markdown") -> str:
        """What `bench2pc table` prints: Markdown, CSV or LaTeX, with intervals and caveats."""
        return to_order.text(to_order.table(self._run.cells, _several(measure)), format)

    def plot(self, measure: str = "total_ms", against: str | None = None) -> Figure:
        """What `bench2pc plot` draws."""
        return figures.ordered(self._run.cells, measure, against)

    def metrics(self) -> list[str]:
        """The names of the roles' own metrics, which can be asked for wherever a measure can."""
        return metrics(self._run.cells)

    def _checked(self, name: str) -> str:
        return checked(name, self._run.cells)

    def _own(self, names: Names) -> list[str]:
        return [name for name in map(self._checked, _several(names)) if not measures.is_built_in(name)]

    def trials(self, metrics: Names = ()) -> pd.DataFrame:
        """A row for each trial, whatever its status, as in trials.csv. It has a further column for each metric."""
        data = (list(spreadsheet.as_row(record).values()) for record in self.records)
        # Without the copy, the columns of text would keep every row's values alive.
        found = pd.DataFrame(data, columns=list(COLUMNS), dtype=object).astype(_NUMBER_COLUMNS).copy()
        names = found[["backend", "enclave_mode", "variant"]].fillna("").to_numpy()
        found.insert(0, "label", list(itertools.starmap(backend_label, names)))
        for name in self._own(metrics):
            found[rows.column(name)] = [gather.cells([record])[0][name].median for record in self.records]
        return found

    def summary(self, metrics: Names = ()) -> pd.DataFrame:
        """A row for each cell, with its medians and intervals, as in summary.csv, and those of each metric."""
        own = self._own(metrics)
        found = ({"label": cell.label} | rows.summary(cell) | rows.results(cell, *own) for cell in self._run.cells)
        return pd.DataFrame(found)

    def medians(self, column: str = "total_ms") -> pd.DataFrame:
        """A row for each network and circuit, and a column for each backend. NaN where a cell has no `ok` trial."""
        cells = forms.better(self._run.cells, measure := self._checked(column))
        found = {(cell.network, circuit_label(cell.circuit, cell.batch), cell.label): cell for cell in cells}
        if len(found) < len(cells):
            raise UserError("some cells were measured under several conditions, which summary() keeps apart")
        # A frame of numbers alone has no room for a mark.
        derived = labels(cell for cell in cells if cell[measure].is_derived)
        said = [f"{measure} is derived for {', '.join(derived)}, and wins nothing."] if derived else []
        for doubt in (*notes.doubts(cells), *said, *notes.of_backends(cells), *form_notes(cells, measure)):
            warnings.warn(doubt, stacklevel=2)
        medians = pd.Series({key: cell[measure].result for key, cell in found.items()})
        table = medians.rename_axis(["network", "circuit", "label"]).unstack("label")
        return table.reindex(index=distinct(key[:2] for key in found), columns=labels(cells))

    def ratios(self, column: str = "total_ms") -> pd.DataFrame:
        """A row for each ordered pair of backends on each circuit and network, with a 95% interval."""
        return self._marked(map(rows.ratio, contests.ratios(self._run.cells, self._checked(column))), rows.RATIO)

    def winners(self, column: str = "total_ms") -> pd.DataFrame:
        """A row for each circuit and network. `winner` is missing where the data does not separate one."""
        return self._marked(map(_outcome, contests.contests(self._run.cells, self._checked(column))))

    def break_even(self) -> pd.DataFrame:
        """A row for each pair of backends that change places in bytes, with the `evaluations` from which they have."""
        return self._marked(map(rows.crossover, self._run.crossovers), rows.CROSSOVER)

    def views(self) -> pd.DataFrame:
        """A row for each cell, with its time and bytes in each view, its rounds and processor time, and intervals."""
        found = views.data(self._run.cells, [*measures.VIEWS, *measures.BYTE_VIEWS, "online_rounds", "cpu_ms"])
        names = ("backend", "enclave_mode", "variant")
        every = self._marked({"label": backend_label(*(row[name] for name in names))} | row for row in found)
        return every[every["status"] != "unavailable"].reset_index(drop=True)

    def winners_by_view(self) -> pd.DataFrame:
        """The rows of `winners` for each of the four views that was measured, which `view` names."""
        return self._marked(_outcome(each) | {"view": each.measure} for each in views.contests(self._run))

    def winners_by_adversary(self) -> pd.DataFrame:
        """The rows of `winners` among the backends of each `adversary`, for each `view` of time and of bytes."""
        found = (adversaries.data(each) | _outcome(each) for each in adversaries.among_equals(self._run))
        return self._marked(found, ["adversary", "view", *rows.CONTEST, "tied_with"])

    def families(self) -> pd.DataFrame:
        """A row for each family's `best` backend in each view of time and of bytes, with its ratio to the enclave's."""
        return self._marked(families.data(self._run.standings), families.COLUMNS)

    def slowdowns(self) -> pd.DataFrame:
        """A row for each win of an enclave without hardware, with the estimated slowdown that would undo it."""
        return self._marked((each.data() for each in self._run.wins), hardware.COLUMNS)

    def _marked(self, found: Iterable[rows.Data], columns: Sequence[str] = ()) -> pd.DataFrame:
        """The `columns` are for a frame that may have no row."""
        marked = pd.DataFrame(data := rows.marked(found, self._run.cells), columns=None if data else list(columns))
        return marked if "link_missed" in marked else marked.assign(link_missed=None)

    def caveats(self) -> list[str]:
        """What has to go with these numbers wherever they are shown."""
        cells = self._run.cells
        links = distinct(cell.heading for cell in cells)
        return [*links, *notes.time_caveats(cells), *notes.of_views(cells), *notes.caveats(cells)]

    def beside_thesis(self) -> pd.DataFrame:
        """A row for each value of Felsen's thesis that these results have too, published beside measured."""
        return self._marked((each.data() for each in comparison.beside(self._run.cells)), comparison.COLUMNS)

    def claims(self) -> pd.DataFrame:
        """A row for each of the thesis's claims, with a verdict."""
        return pd.DataFrame(findings.claims(self._run.cells), columns=findings.COLUMNS)

    def figure_names(self) -> list[str]:
        """The report's figures that these results support."""
        return list(figures.sketches(self._run))

    def figure(self, name: str) -> Figure:
        return figures.figure(self._run, name)

    def predict(
        self,
        circuit: Place,
        bandwidth: str,
        rtt: str,
        programming: Place | None = None,
        *,
        adversary: str = "semi-honest",
        per_day: int | None = None,
        price_per_gb: float | None = None,
        batch: int = 1,
    ) -> "Predictions":
        """From these results, and a model that is fitted to them. The arguments are those of `bench2pc advise`."""
        return _advise(
            self._model, circuit, bandwidth, rtt, programming, adversary, Usage(per_day, price_per_gb), batch
        )

    def validate(self, left_out: "Results") -> pd.DataFrame:
        """A row for each cell of `left_out` that is not in these results: measured, and predicted from these."""
        found = validation.validate(self._model, left_out._run.cells)
        for note in found.notes:
            warnings.warn(note, stacklevel=2)
        return _frame(found.comparisons, validation.Comparison).assign(
            time_error=[each.error() for each in found.comparisons],
            bound_by_computing=[each.bound_by_computing for each in found.comparisons],
            bytes_on_target=[each.bytes_agree for each in found.comparisons],
        )


def advise(
    circuit: Place,
    bandwidth: str,
    rtt: str,
    programming: Place | None = None,
    *,
    adversary: str = "semi-honest",
    per_day: int | None = None,
    price_per_gb: float | None = None,
    batch: int = 1,
) -> "Predictions":
    """What `bench2pc advise` says by default: of every built-in backend, from the reference runs."""
    usage = Usage(per_day, price_per_gb)
    return _advise(Model.reference(), circuit, bandwidth, rtt, programming, adversary, usage, batch)


def _advise(
    model: Model,
    circuit: Place,
    bandwidth: str,
    rtt: str,
    programming: Place | None,
    adversary: str,
    usage: Usage,
    batch: int,
) -> "Predictions":
    try:
        shape = Shape(units.parse_rate(bandwidth), units.parse_time(rtt))
    except ValueError as error:
        raise UserError(f"{bandwidth}, {rtt}: {error}") from None
    return Predictions(advice.Advice.of(model, _workload(circuit, programming), batch, shape, usage, adversary))


class Predictions:
    """What one circuit costs on one network. A column's name says whether it is predicted or measured."""

    def __init__(self, found: advice.Advice) -> None:
        self._advice = found

    def __repr__(self) -> str:
        return f"<Predictions: {self._advice.circuit} at {self._advice.shape}>"

    def costs(self) -> pd.DataFrame:
        """A row for each backend. A value that the results cannot determine is NaN, and `withheld` says why."""
        return self._costs([self._advice.shape]).drop(columns=list(break_even.AXES))

    def sweep(self, axis: str) -> pd.DataFrame:
        """The costs at each of many values of `bandwidth_mbit_s` or `rtt_ms`, while the other stays."""
        if axis not in break_even.AXES:
            raise UserError(f"the axis must be {' or '.join(break_even.AXES)}")
        shape = self._advice.shape
        return self._costs(break_even.moved(shape, axis, value) for value in break_even.grid_along(axis, shape))

    def _costs(self, shapes: Iterable[Shape]) -> pd.DataFrame:
        found = [
            {"bandwidth_mbit_s": shape.bandwidth_bit_s / 1e6, "rtt_ms": shape.rtt_s * 1e3} | row
            for shape in shapes
            for row in self._advice.rows(shape)
        ]
        return pd.DataFrame(found).astype({name: "float64" for name in found[0] if name.startswith("predicted_")})

    def cheapest(self) -> pd.DataFrame:
        """A row for each scenario, and one without an enclave where that may differ. `backend` can be missing."""
        return _frame(self._advice.cheapest, verdict.Choice)

    def fewest_bytes(self) -> pd.DataFrame:
        """The same in bytes, from cold and for a further evaluation."""
        return _frame(self._advice.fewest_bytes, verdict.Choice)

    def break_even(self) -> pd.DataFrame:
        """A row for each bandwidth, round trip and number of evaluations at which two backends change places."""
        return _frame(self._advice.break_even, break_even.BreakEven)

    def terms(self) -> pd.DataFrame:
        """The model: a row for each term of each measure of each backend."""
        return pd.DataFrame(self._advice.terms())

    def warnings(self) -> list[str]:
        """Where the predictions extrapolate, the backends' caveats, and what the fit left out."""
        found = self._advice
        return [*(f"Extrapolates in {each}" for each in found.extrapolations), *found.caveats, *found.notes]


def run(config: Place, directory: Place = ".", options: Sequence[str] = ()) -> Results:
    """Measures what is missing of a config, as `bench2pc run` does, with any further `options` of that command."""
    # A run changes its working directory and handles signals, which a notebook's kernel must be spared.
    command = [sys.executable, "-P", "-m", "bench2pc", "run", "--json", f"--directory={os.fspath(directory)}", *options]
    with tempfile.TemporaryFile() as answer:
        with subprocess.Popen([*command, "--", config], stdout=answer, stderr=subprocess.PIPE, text=True) as process:
            said = ""
            for line in process.stderr or ():
                sys.stderr.write(line)
                said = line if line.startswith("bench2pc") else said + line
        answer.seek(0)
        printed = answer.read()
    if not printed:
        raise UserError(said.removeprefix("bench2pc: ").strip() or f"the run ended with status {process.returncode}")
    if process.returncode:
        warnings.warn(said.strip(), stacklevel=2)
    if "results" not in (outcome := json.loads(printed)):
        raise UserError("a dry run has no results: use `bench2pc run --dry-run`")
    return load(outcome["results"])


def benchmark(
    circuit: Place | Callable[..., object],
    inputs: Callable[..., object] | Sequence[int] | None = None,
    *,
    name: str = "mine",
    directory: Place = ".",
    backends: Sequence[str | Mapping[str, Any]] | None = None,
    networks: Mapping[str, Any] | Names | None = None,
    repetitions: int = 3,
    enclave: str = "native",
    programming: Place | None = None,
    evaluations: int = 1,
    views: Names = (),
    circuit_name: str | None = None,
    **keys: Any,
) -> Results:
    """Measures a circuit, or a NumPy function with the function that draws its `inputs`, into `results/<name>`.

    By default it does so on LAN and WAN, on the thesis's five backends, and for a NumPy function also on those that
    take words. `networks` is as in a config, such as `["lan"]`, or has pairs, as in `{"dsl": ("50 Mbit/s", "20 ms")}`.
    `views` names those to measure beside the first, by default all that `evaluations` allows. `keys` are those of a
    config's entry, such as `parameters={"n": [128, 1024]}`, `owners` or `batch`, and its `name` is `circuit_name`.
    """
    keys |= {"name": circuit_name, "programming": programming}
    with tempfile.TemporaryDirectory(prefix="bench2pc-") as scratch:
        if callable(circuit):
            entry = entries.with_keys(entries.of_functions(circuit, inputs, Path(scratch)), keys)
        else:
            entry = entries.of_text(os.fspath(circuit), None if programming is None else Path(programming))
            entry = entries.with_keys(entry, keys | {"inputs": inputs})
        config = {
            "name": name,
            "backends": list(entries.usual_backends(entry) if backends is None else backends),
            "enclave": enclave,
            "networks": _networks(("lan", "wan") if networks is None else networks),
            "circuits": [entry],
            "repetitions": repetitions,
            "evaluations": evaluations,
            **({"views": list(_several(views))} if views else {}),
        }
        with entries.written(config, Path(scratch)) as path:
            return run(path, directory)


def _networks(given: Mapping[str, Any] | Names) -> object:
    """As a config has them. Its reader refuses what is wrong."""
    if not isinstance(given, Mapping):
        return _several(given)
    return {
        name: {"bandwidth": each[0], "rtt": each[1]} if isinstance(each, tuple | list) and len(each) == 2 else each
        for name, each in given.items()
    }


def _several(names: Names) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _workload(circuit: Place, programming: Place | None) -> Workload:
    return parse_workload(os.fspath(circuit), None if programming is None else Path(programming))


def _outcome(contest: contests.Contest) -> rows.Data:
    return rows.contest(contest) | {"tied_with": tuple(labels(contest.tied_with))}


def _frame(items: Iterable[Any], kind: type) -> pd.DataFrame:
    return pd.DataFrame([asdict(each) for each in items], columns=[field.name for field in fields(kind)])
