"""Each measured value beside the published one."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bench2pc.cells import rows
from bench2pc.cells.cell import Cell, Value
from bench2pc.report import notes
from bench2pc.report.published import matching, thesis

COLUMNS = (
    *("thesis_circuit", "link", "metric", "circuit", "network", "link_type", "backend", "enclave_mode", "label"),
    *("status", "n", "lower_bound_ms", "timeout_s", "measured", "measured_low", "measured_high"),
    *("table", "published_status", "published", "measured_over_published", "mishaps"),
)


class Beside(NamedTuple):
    circuit: thesis.Circuit
    link: str
    measured: Value
    published: thesis.Value

    @property
    def cell(self) -> Cell:
        return self.measured.cell

    def data(self) -> rows.Data:
        ours, theirs = self.measured, self.published
        values = (
            *(str(self.circuit), self.link, ours.measure, *rows.fields(self.cell, *COLUMNS[3:13]).values()),
            *(ours.result, ours.interval.low, ours.interval.high),
            *(theirs.table, "timeout" if math.isnan(theirs.number) else "ok", theirs.number),
            *(ours.result / theirs.number, "".join(notes.mishaps(self.cell))),
        )
        return dict(zip(COLUMNS, values, strict=True))


def beside(cells: Sequence[Cell]) -> Iterator[Beside]:
    """Each measure of each cell that the thesis has too. Only `sgx`, `aby-yao` and `aby-gmw` have published values."""
    for circuit, link, cell in matching.matches(cells):
        if (backend := cell.backend) in thesis.BACKENDS:
            size = thesis.SIZE_COLUMN[backend]
            values = {
                "total_ms": thesis.value("total_ms", backend, circuit, link),
                size: thesis.value(size, backend, circuit),
                "one_time_ms": thesis.value("one_time_ms", backend, link=link),
            }
            if backend == thesis.SGX:
                for step in ("load_ms", "evaluate_ms"):
                    values[step] = thesis.value(f"enclave_{step}", backend, circuit)
            yield from (Beside(circuit, link, cell[name], value) for name, value in values.items())
