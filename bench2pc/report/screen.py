"""What a run prints at its end: time and bytes in all four views, in a line for each circuit and backend."""

import math
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from bench2pc.base.groups import distinct, grouped
from bench2pc.base.units import format_number
from bench2pc.cells.cell import Cell, Value, available
from bench2pc.cells.measures import BYTE_VIEWS, RANKED_BYTES, TIME, VIEWS
from bench2pc.report import adversaries, notes, shapes, views, words
from bench2pc.report.formats.markdown import document, markdown_text
from bench2pc.report.run import Run
from bench2pc.report.table import Table

COLUMNS = 120
_LEAST_FOR_NAMES, _MOST_CHANGES = 12, 2
_SLOW, _ROUNDS = "slow_start_ms", "online_rounds"
_TIMES = {"cold_ms": "cold", TIME: "first", _SLOW: "slow", "steady_ms": "further", "online_ms": "online"}
_SIZES = {name: title.removeprefix("from ") for name, title in BYTE_VIEWS.items()} | {_ROUNDS: "rnd"}
_MEANINGS = {
    "cold": "new processes",
    "first": "connected",
    "slow": "its slow start",
    "further": "one more",
    "online": "after setup",
    "rnd": "rounds",
}
_MARKS = {
    "*": "winner",
    "+": "best of its class",
    "~": "derived",
    words.AT_LEAST: "attestation is mock",
    "^": "form of low depth",
    "!": "few or failed trials, or a missed link",
}
# A backend's values on one circuit and network, by their measures.
Values = Mapping[str, Value]
# The entries below one title, or a status in place of them all.
Group = Sequence[str] | str


def text(run: Run) -> str:
    cells = available(run.cells)
    won = {(each.winner, each.measure): "+" for each in adversaries.among_equals(run)}
    won |= {(each.winner, view): "*" for view in (*VIEWS, *RANKED_BYTES) for each in run.contests[view]}
    names = [name for name in (*_TIMES, *_SIZES) if name == TIME or views.with_values(cells, [name])]
    # The share of slow start belongs to the first evaluation's form.
    found = [{each.measure: each for each in row} for row in views.at_best(cells, distinct([TIME, *names]))]
    found = [row | {_SLOW: row[TIME].cell[_SLOW]} for row in found]
    headings, lines, marks = distinct(cell.heading for cell in cells), [], set[str]()
    while headings:
        block = _Block(found, headings[:2], names, won)
        if block.room < _LEAST_FOR_NAMES:
            block = _Block(found, headings[:1], names, won)
        lines += [*block.lines(), ""]
        headings, marks = headings[len(block.networks) :], marks | block.marks
    headers = [(_TIMES | _SIZES)[name] for name in names]
    legend = "; ".join(f"{name}: {meaning}" for name, meaning in _MEANINGS.items() if name in headers)
    marked = "; ".join(f"{mark} {meaning}" for mark, meaning in _MARKS.items() if mark in marks)
    paragraphs = [f"Medians. {legend}." + (marked and f" Marks: {marked}."), *_notes(run)]
    return "\n".join([*lines, *(_wrapped(each) for each in paragraphs if each)]) + "\n"


def with_tables(run: Run, tables: Iterable[Table]) -> str:
    """The screen, and below it the views in full, without the doubts that it has told already."""
    told = notes.doubts(run.cells)
    full = (each for each in tables if each.name in ("views", "bytes-views"))
    shorter = (replace(each, notes=[note for note in each.notes if note not in told]) for each in full)
    return f"{text(run)}\n{document(*shorter)}"


def _notes(run: Run) -> Iterator[str]:
    """In paragraphs. The tables below the screen have the longer ones."""
    cells = available(run.cells)
    changes = adversaries.changes_in_bytes(run)
    more = ["The report has the others."] if len(changes) > _MOST_CHANGES else []
    missed = [f"Warning: on {link.network.name}, {miss}." for link in run.links for miss in link.misses]
    unknown = notes.slow_start(cells, with_shares=False)
    paragraphs = (
        ["Bytes in all.", *changes[:_MOST_CHANGES], *more] if changes else [],
        [
            *notes.backends(cells, brief=True),
            *notes.time_caveats(cells, of_first=False),
            *unknown,
            *notes.planned(cells),
            *notes.without_further(cells),
        ],
        notes.of_backends(cells),
        [*notes.unavailable(run.cells), *notes.legend(cells), *notes.doubts(cells), *missed],
    )
    return (" ".join(map(markdown_text, each)) for each in paragraphs)


def _wrapped(paragraph: str) -> str:
    return textwrap.fill(paragraph, COLUMNS, break_on_hyphens=False)


def _short(size: float) -> str:
    """Three digits of a number of bytes."""
    rounded = float(f"{size:.3g}")
    power = min(4, int(math.log10(max(1, rounded))) // 3)
    return f"{format_number(rounded / 1000**power)}{'kMGT'[power - 1]}" if power else f"{size:.0f}"


class _Block:
    """Some networks side by side. The bytes beside them are from the first of those on which a backend ran."""

    def __init__(
        self,
        found: Sequence[Values],
        networks: Sequence[str],
        names: Sequence[str],
        won: Mapping[tuple[Cell | None, str], str],
    ) -> None:
        self.networks, self.marks, self._won = networks, set[str](), won
        self._times, self._sizes = ([name for name in part if name in names] for part in (_TIMES, _SIZES))
        shown = (row for row in found if row[TIME].cell.heading in networks)
        self._body = {
            self._circuit(own): {
                markdown_text(label): self._groups(rows)
                for label, rows in grouped(own, lambda row: row[TIME].cell.label).items()
            }
            for own in grouped(shown, lambda row: row[TIME].cell.subject).values()
        }
        self._header: list[Group] = [[_TIMES[name] for name in self._times]] * len(networks)
        self._header.append([_SIZES[name] for name in self._sizes])
        every = [self._header, *(row for rows in self._body.values() for row in rows.values())]
        self._widths = [self._measure(column) for column in zip(*every, strict=True)]
        self.room = COLUMNS - sum(map(sum, self._widths))

    @staticmethod
    def _circuit(rows: Sequence[Values]) -> str:
        cells = [each.cell for row in rows for each in row.values()]
        return ": ".join(filter(None, (markdown_text(cells[0].subject), shapes.described(cells))))

    @staticmethod
    def _measure(groups: Sequence[Group]) -> list[int]:
        widths = [1 + max(map(len, each)) for each in zip(*(g for g in groups if not isinstance(g, str)), strict=True)]
        longest = max(len(each) + 1 if isinstance(each, str) else 0 for each in groups)
        return [widths[0] + max(1, longest - sum(widths)), *widths[1:]] if widths else [longest]

    def _groups(self, rows: Sequence[Values]) -> list[Group]:
        on = {row[TIME].cell.heading: row for row in rows}
        groups: list[Group] = []
        for row in map(on.get, self.networks):
            if row and row[TIME].cell.is_ok:
                groups.append([self._entry(row, name) for name in self._times])
            else:
                groups.append(row[TIME].cell.status if row else "")
        ran = next((row for row in rows if row[TIME].cell.is_ok), None)
        # A short link may have no count of rounds.
        if ran and (counted := [row[_ROUNDS] for row in rows if _ROUNDS in row and row[_ROUNDS].ok]):
            ran = {**ran, _ROUNDS: counted[0]}
        return [*groups, [self._entry(ran, name) for name in self._sizes] if ran else ""]

    def _entry(self, row: Values, name: str) -> str:
        value, cell = row[name], row[name].cell
        if name == _SLOW:
            return f"{cell.slow_start_share:.0%}" if value.ok else "-"
        if not value.ok:
            return "- "
        digits = format_number if name in _TIMES else words.WHOLE if name == _ROUNDS else _short
        before = "~" if value.is_derived else words.AT_LEAST if value.is_lower_bound else ""
        after = "^" if cell.form == "depth" else ""
        after += "!" if cell.flags and (name == TIME or cell is not row[TIME].cell) else ""
        after += self._won.get((cell, name), "")
        self.marks.update(before + after)
        return before + digits(value.median).replace(",", "") + (after or " ")

    def lines(self) -> Iterator[str]:
        width = min(self.room, max(len(name) for rows in self._body.values() for name in rows))

        def line(name: str, groups: Sequence[Group]) -> str:
            parts = (
                group.rjust(sum(widths)) if isinstance(group, str) else "".join(map(str.rjust, group, widths))
                for group, widths in zip(groups, self._widths, strict=False)
            )
            return (name.ljust(width) + "".join(parts)).rstrip()

        titles = list(map(markdown_text, self.networks))
        rooms = [sum(widths) - 1 for widths in self._widths]
        if any(len(title) > room for title, room in zip(titles, rooms, strict=False)):
            yield _wrapped("; ".join(titles))
            titles = [title.rpartition(": ")[0][:room] for title, room in zip(titles, rooms, strict=False)]
        yield line("times in ms", [*titles, "bytes" if self._sizes else ""])
        yield line("", self._header)
        for circuit, rows in self._body.items():
            yield _wrapped(circuit)
            for name, groups in rows.items():
                # A long name has a line of its own.
                yield from (name, line("", groups)) if len(name) > width else [line(name, groups)]
