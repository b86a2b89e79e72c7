"""A circuit's shape decides the comparison: GMW pays for its depth, and every backend for its input bits."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from bench2pc.base.groups import distinct, firsts, grouped
from bench2pc.base.units import count
from bench2pc.cells import contests, rows
from bench2pc.cells.cell import Cell, available, measured
from bench2pc.cells.contests import Contest
from bench2pc.cells.forms import better
from bench2pc.cells.measures import TIME
from bench2pc.records.cell import marked_circuit
from bench2pc.records.traits import WORDS
from bench2pc.report import show
from bench2pc.report.show import Entry, Name
from bench2pc.report.table import Item, Table
from bench2pc.report.words import WHOLE, duration, flagged, listing, span

COLUMNS = ("and_depth", "input_bits")
_MOST_KINDS = 10


def _circuits(cells: Iterable[Cell]) -> list[Cell]:
    """A study's workload may be no circuit."""
    return [cell for cell in cells if cell.and_depth is not None and cell.input_bits is not None]


def _depth(cell: Cell) -> str:
    return flagged(f"{cell.and_depth:,}", [cell.form or ""])


def described(cells: Iterable[Cell]) -> str:
    """Of one circuit's cells."""
    if not (forms := firsts(_circuits(cells), lambda cell: cell.form)):
        return ""
    return f"AND depth {' or '.join(map(_depth, forms))}, {count(forms[0].input_bits or 0, 'input bit')}"


def added_to(table: Table, cells: Sequence[Cell]) -> Table:
    """A table whose rows are circuits gets two more columns."""
    known = grouped(firsts(_circuits(cells), lambda cell: (cell.circuit, cell.form)), lambda cell: cell.circuit)
    if table.header[0] != "circuit" or "AND depth" in table.header or not known:
        return table

    def sizes(name: Item) -> Iterable[Item]:
        if not isinstance(name, Name) or name.choice not in known:
            return Entry(), Entry()
        first, *others = known[name.choice]
        after = "".join(f", {_depth(cell)}" for cell in others)
        return Entry(first.and_depth, WHOLE, remarks=[first.form or ""], after=after), show.whole(first.input_bits)

    def data(row: rows.Data) -> rows.Data:
        """A row that is of no one form has no depth."""
        forms = known.get(row["circuit"], [])
        is_of_words = WORDS in (value for name, value in row.items() if name.endswith("form"))
        own = [cell for cell in forms if (len(forms) == 1 and not is_of_words) or cell.form == row.get("form")]
        return row | {
            "and_depth": own[0].and_depth if own else None,
            "input_bits": forms[0].input_bits if forms else None,
        }

    programmed = any(cell.programming_bits for cell in cells)
    return replace(
        table,
        header=[*table.header, "AND depth", "input bits"],
        rows=[[*row, *sizes(row[0])] for row in table.rows],
        notes=["Input bits include a universal circuit's programming.", *table.notes] if programmed else table.notes,
        data=list(map(data, table.data)),
    )


def _kind(cell: Cell) -> str:
    return marked_circuit(cell.structure or cell.circuit, cell.one_party_input)


def _kinds(cells: Iterable[Cell]) -> str:
    kinds = distinct(map(_kind, cells))
    return listing(kinds) if len(kinds) <= _MOST_KINDS else f"{len(kinds):,} kinds of"


def of_wins(found: Iterable[Contest]) -> Iterator[str]:
    """For each winner, the circuits that it wins on."""
    for winner, won in grouped(filter(None, (each.winner for each in found)), lambda cell: cell.label).items():
        if own := [cell for cell in won if cell.is_on_words]:
            bits = span([cell.input_bits or 0 for cell in own], WHOLE)
            yield f"{winner} wins on {_kinds(own)} functions, which it computes on words ({bits} input bits)."
        if own := _circuits(won):
            depth, bits = (span([getattr(cell, name) for cell in own], WHOLE) for name in COLUMNS)
            only = "" if any(cell.and_gates for cell in own) else ", none of which has an AND"
            yield f"{winner} wins on {_kinds(own)} circuits{only} (AND depth {depth}; {bits} input bits)."


def rankings(cells: Sequence[Cell]) -> tuple[list[str], list[str]]:
    """On one network's largest circuit of each kind: the backends that change places, and each kind's order."""
    cells = [cell for cell in better(available(cells), TIME) if not cell.is_whole_process]
    by_size = sorted(_circuits(measured(cells)), key=lambda cell: (cell.and_gates or 0, cell.gates or 0, -cell.batch))
    largest = {_kind(cell): cell.subject for cell in by_size}
    kinds = {subject: kind for kind, subject in list(largest.items())[-_MOST_KINDS:]}
    if len(kinds) < 2:
        return [], []
    cells = [cell for cell in cells if cell.subject in kinds]
    leads: dict[tuple[str, str], list[str]] = {}
    for ahead, behind in contests.leads(cells, TIME):
        leads.setdefault((ahead.label, behind.label), []).append(kinds[ahead.subject])
    changes: dict[tuple[str, str, str], list[str]] = {}
    for (one, other), where in leads.items():
        if (elsewhere := leads.get((other, one))) and (len(where), one) < (len(elsewhere), other):
            changes.setdefault((one, listing(where), listing(elsewhere)), []).append(other)
    return [
        f"{one} is ahead of {listing(others)} on {where}, and behind on {elsewhere}."
        for (one, where, elsewhere), others in changes.items()
    ], list(map(_order, grouped(cells, lambda cell: cell.subject).values()))


def _order(cells: Sequence[Cell]) -> str:
    def place(cell: Cell) -> str:
        if not cell.is_ok:
            return f"{cell.label} {cell.status}"
        return flagged(f"{cell.label} {duration(cell[TIME].median)}", [*show.marks(cell[TIME]), *cell.flags.values()])

    ranked = sorted(cells, key=lambda cell: cell[TIME].median if cell[TIME].trials else math.inf)
    return f"{ranked[0].subject} ({described(ranked)}): {', '.join(map(place, ranked))}."
