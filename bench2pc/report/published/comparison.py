"""Each measured value beside the published one."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from bench2pc.report import captions, tables
from bench2pc.report.published import matching, thesis

COLUMNS = (
    *("thesis_circuit", "link", "metric", "circuit", "network", "link_type", "backend", "enclave_mode", "label"),
    *("status", "n", "measured", "measured_low", "measured_high", "lower_bound_ms", "timeout_s"),
    *("table", "published_status", "published", "measured_over_published", "mishaps"),
)


def beside(summary: pd.DataFrame) -> pd.DataFrame:
    """A row for each measure of each cell that the thesis has too. `metric` names a column of the summary.

    Only `sgx`, `aby-yao` and `aby-gmw` have published values. `measured` is the median of the ok trials.
    """
    found = [match for match in matching.matches(summary) if match.cell["backend"] in thesis.BACKENDS]
    return pd.DataFrame([row for match in found for row in _rows(match)], columns=COLUMNS)


def _rows(match: matching.Match) -> Iterator[dict[str, Any]]:
    cell, backend = match.cell, match.cell["backend"]
    size = thesis.SIZE_COLUMN[backend]
    values = {
        "total_ms": thesis.value("total_ms", backend, match.circuit, match.link),
        size: thesis.value(size, backend, match.circuit),
        "one_time_ms": thesis.value("one_time_ms", backend, link=match.link),
    }
    if backend == thesis.SGX:
        values["load_ms"] = thesis.value("enclave_load_ms", backend, match.circuit)
        values["evaluate_ms"] = thesis.value("enclave_evaluate_ms", backend, match.circuit)
    for metric, value in values.items():
        measured = cell[metric] if cell["status"] == "ok" else math.nan
        yield {name: cell[name] for name in COLUMNS if name in cell} | {
            "thesis_circuit": str(match.circuit),
            "link": match.link,
            "metric": metric,
            "label": captions.backend(cell),
            "measured": measured,
            **{
                f"measured_{end}": math.nan if math.isnan(measured) else cell.get(f"{metric}_{end}", math.nan)
                for end in ("low", "high")
            },
            "mishaps": tables.mishaps(cell),
            "table": value.table,
            "published_status": "timeout" if math.isnan(value.number) else "ok",
            "published": value.number,
            "measured_over_published": measured / value.number,
        }
