"""One target's figures, and the table of them all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from tabulate import tabulate

from bench2pc.base.units import format_number

MIB = 1 << 20
_MOST_GROWTH = 12
Shown = Callable[[Sequence[float]], str]


@dataclass(frozen=True)
class Row:
    work: str
    ours: str
    baseline: str
    ratio: str
    target: str
    # None if it could not be measured.
    met: bool | None

    @classmethod
    def faster(cls, work: str, ours: float, theirs: float, unit: str, baseline: str, least: float) -> Self:
        ratio, shown = theirs / ours, (amount(ours, unit), f"{amount(theirs, unit)}, {baseline}")
        return cls(work, *shown, f"{ratio:.2f} times faster", f"at least {least:g}", ratio >= least)

    @classmethod
    def within(cls, work: str, ours: float, theirs: float, unit: str, baseline: str, most: float) -> Self:
        ratio, shown = ours / theirs, (amount(ours, unit), f"{amount(theirs, unit)}, {baseline}")
        return cls(work, *shown, f"{ratio:.3f} times", f"at most {most:.3g}", ratio <= most)

    @classmethod
    def below(cls, work: str, ours: float, unit: str, limit: float, baseline: str = "") -> Self:
        return cls(work, amount(ours, unit), baseline, "", f"under {limit:g} {unit}", ours < limit)

    @classmethod
    def growth(cls, work: str, small: Sequence[float], large: Sequence[float], shown: Shown, small_size: str) -> Self:
        """From the figures at two sizes, of which the second is ten times the first."""
        growth = [after / before for before, after in zip(small, large, strict=True)]
        ratios = ", ".join(f"{ratio:.1f}" for ratio in growth) + " times"
        target, met = f"at most {_MOST_GROWTH}", max(growth) <= _MOST_GROWTH
        return cls(work, shown(large), f"{shown(small)} at {small_size}", ratios, target, met)

    @classmethod
    def unmeasured(cls, work: str, reason: str) -> Self:
        return cls(work, "", reason.replace("\n", " "), "", "", None)


def amount(value: float, unit: str) -> str:
    return f"{format_number(value)} {unit}"


def table(rows: Sequence[Row]) -> str:
    verdicts = {True: "yes", False: "**no**", None: "not measured"}
    cells = [[row.work, row.ours, row.baseline, row.ratio, row.target, verdicts[row.met]] for row in rows]
    return tabulate(cells, ["Work", "Ours", "Baseline", "Ratio", "Target", "Met"], "pipe", disable_numparse=True)
