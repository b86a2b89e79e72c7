"""Which of a run's cells are the thesis's. Names say nothing here: a user can call anything `lan`."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import pandas as pd

from bench2pc.base.networks import Shape
from bench2pc.report import frames
from bench2pc.report.frames import Cell, medians_of
from bench2pc.report.published import thesis
from bench2pc.report.published.thesis import Circuit
from bench2pc.report.statistics import CONTEST

# For each of ABY's protocols, our own code for the same.
OURS = {thesis.YAO: "yao", thesis.GMW: "gmw"}
TODAY = ("gmw-silent", "yao-three-halves", "yao-three-halves (schedule=stream)", "yao (schedule=stream)")
_COMPARED = ("total_ms", "one_time_ms", "load_ms", "evaluate_ms", *thesis.SIZE_COLUMN.values())
_MODES = ("sgx-hw", "sgx-sim", "native")


@dataclass(frozen=True)
class Match:
    circuit: Circuit
    link: str
    cell: Cell


def matches(summary: pd.DataFrame) -> list[Match]:
    """In the thesis's order. It has no batches, no loss and only the default options, but for today's rivals."""
    found = []
    for cell in medians_of(summary, *_COMPARED):
        if (
            _name(cell) in (*thesis.BACKENDS, *OURS.values(), *TODAY)
            and cell["status"] != "unavailable"
            and cell["batch"] == 1
            and (link := _link(cell))
            and (circuit := _circuit(cell))
        ):
            found.append(Match(circuit, link, cell))
    return sorted(found, key=lambda match: (thesis.circuits().index(match.circuit), match.link))


def _name(cell: Cell) -> str:
    return str(cell["backend"]) if pd.isna(cell["variant"]) else f"{cell['backend']} ({cell['variant']})"


def _link(cell: Cell) -> str | None:
    if not (own := Shape.of_row(cell)) or not own.is_plain:
        return None
    for name, shape in thesis.LINKS.items():
        same_rate = math.isclose(cell["bandwidth_mbit_s"] * 1e6, shape.bandwidth_bit_s)
        if same_rate and math.isclose(cell["rtt_ms"] / 1e3, shape.rtt_s):
            return name
    return None


def _circuit(cell: Cell) -> Circuit | None:
    if any(pd.isna(cell[name]) for name in ("structure", "kind", "gates")):
        return None
    if cell["structure"] != "universal":
        if any(not pd.isna(seats := cell.get(name)) and seats != "0 1" for name in ("owners", "receivers")):
            return None
        circuit = Circuit(cell["structure"], cell["kind"], int(cell["gates"]))
    elif (cell["kind"], cell["inputs"], cell["outputs"]) == ("valiant", 1, 1):
        # Counted in the circuit itself, so that padding cannot pass unseen: a switch costs one AND and a universal
        # gate three, and n is the universal gates, the input and the output.
        circuit = Circuit("universal", "", int(cell["and_gates"] - cell["gates"]) // 2 + 2)
    else:
        return None
    return circuit if circuit in thesis.circuits() else None


class Pairs:
    """The measured cells that can be held against the enclave's, in one mode: the closest to SGX hardware."""

    def __init__(self, found: list[Match]) -> None:
        measured = [match for match in found if match.cell["status"] == "ok"]
        modes = {match.cell["enclave_mode"] for match in measured if match.cell["backend"] == thesis.SGX}
        self.mode = next((mode for mode in _MODES if mode in modes), None)
        self._groups: dict[tuple[Circuit, str], dict[tuple[Any, ...], dict[str, Cell]]] = defaultdict(dict)
        for match in measured:
            cell = match.cell
            if cell["backend"] != thesis.SGX or cell["enclave_mode"] == self.mode:
                conditions = frames.key(cell, CONTEST)
                self._groups[match.circuit, match.link].setdefault(conditions, {})[_name(cell)] = cell

    def get(self, rival: str, circuit: Circuit, *links: str) -> tuple[Cell, Cell] | None:
        """The rival's cell and the enclave's, on the first of the links that has both."""
        groups = (group for link in links for group in self._groups[circuit, link].values())
        return next(((group[rival], group[thesis.SGX]) for group in groups if {rival, thesis.SGX} <= set(group)), None)
