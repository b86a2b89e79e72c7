"""The cells that a model is fitted to, or checked against."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from bench2pc.advisor.demand import Demand
from bench2pc.base.errors import UserError
from bench2pc.base.networks import REAL, Shape
from bench2pc.cells.cell import Cell, Value, measured


@dataclass(frozen=True)
class Sample:
    """A measured cell, in the model's terms."""

    cell: Cell
    demand: Demand
    shape: Shape

    @property
    def contender(self) -> tuple[str, str]:
        """Each mode of a backend, and each set of options, gets a model of its own."""
        return self.cell.label, self.cell.timing

    @property
    def place(self) -> tuple[object, ...]:
        return self.contender, self.demand, self.shape

    def value(self, name: str) -> float | None:
        """None unless it was measured as a span of its own."""
        found = self.of(name)
        return found.median if found.ok and not found.is_derived else None

    def of(self, name: str) -> Value:
        """A whole process has one span, which is the time from cold and no first evaluation."""
        if self.cell.is_whole_process:
            name = {"whole_process_ms": "total_ms", "cold_ms": "total_ms", "total_ms": "whole_process_ms"}.get(
                name, name
            )
        return self.cell[name]


def samples_of(cells: Iterable[Cell], on_words: bool = False) -> tuple[list[Sample], Counter[str]]:
    """Those that the model can describe, and how many `ok` trials were left out for each reason.

    Cells `on_words` have no gates, so they can answer their own question, but must enter no fit.
    """
    found, left_out = [], Counter[str]()
    for cell in measured(cells):
        reason = "on words" if cell.is_on_words and not on_words else _beyond_the_model(cell)
        if not reason and cell.shape and (demand := Demand.of_cell(cell)):
            found.append(Sample(cell, demand, cell.shape))
        else:
            left_out[reason or "from a trials.csv or a version without each party's input bits"] += cell.n
    return found, left_out


def require_alike(samples: Iterable[Sample]) -> None:
    """A backend's model is of one processor, and cannot fit two versions of one cell."""
    of_contender, of_place = dict[object, Cell](), dict[object, Cell]()
    for each in samples:
        cell, first = each.cell, of_contender.setdefault(each.contender, each.cell)
        twin = of_place.setdefault(each.place, cell)
        if first.cpu != cell.cpu or twin.processor != cell.processor:
            unlike = f"on two processors, {(first if first.cpu != cell.cpu else twin).processor} and {cell.processor}"
        elif twin.code_hash != cell.code_hash:
            unlike = f"on {cell.circuit} with two versions of the code"
        else:
            continue
        raise UserError(f"{cell.label} was measured {unlike}. A model is of one, so give the results of one")


def _beyond_the_model(cell: Cell) -> str | None:
    if cell.study:
        return "of a study"
    if not cell.shape:
        return "on real hosts" if cell.link_type == REAL else "on an unshaped link"
    if cell.link_missed:
        return "on a link that missed its profile"
    if cell.loss:
        return "on a link with loss"
    return None if cell.shape.is_plain else "on a link with an uplink, with jitter or without a rate"
