"""What a study's report opens with: its system against the paper's own baseline."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from bench2pc.base.groups import grouped
from bench2pc.base.units import count
from bench2pc.cells.cell import Cell
from bench2pc.cells.contests import LEAST_LEAD
from bench2pc.cells.measures import BYTES, TIME
from bench2pc.report.words import span


@dataclass(frozen=True)
class Finding:
    topic: str
    lead: str
    details: Sequence[str] = ()
    is_warning: bool = False


def _factors(pairs: Sequence[tuple[Cell, Cell]], measure: str, better: str, worse: str) -> str:
    medians = ((ours[measure].median, theirs[measure].median) for ours, theirs in pairs)
    ratios = [theirs / ours for ours, theirs in medians if ours > 0 and theirs > 0]
    sides: dict[str, list[float]] = {better: [], "": [], worse: []}
    for ratio in ratios:
        factor = max(ratio, 1 / ratio)
        sides["" if factor <= 1 + LEAST_LEAD else better if ratio > 1 else worse].append(factor)
    return ", and ".join(
        (f"{span(factors)} times {word}" if word else "about the same")
        + (f" in {count(len(factors), 'case')}" if len(ratios) > 1 else "")
        for word, factors in sides.items()
        if factors
    )


def against(
    pairs: Iterable[tuple[str, Cell, Cell]], measure: str = TIME, notes: Sequence[str] = ()
) -> Iterator[Finding]:
    """Each pair has its topic, a cell of the paper's system, and the baseline's cell for the same work."""
    measured = (pair for pair in pairs if pair[1][measure].ok and pair[2][measure].ok)
    for topic, own in grouped(measured, lambda pair: pair[0]).items():
        networks = grouped((pair[1:] for pair in own), lambda pair: pair[0].network)
        times = (f"On {name}, it is {_factors(each, measure, 'faster', 'slower')}." for name, each in networks.items())
        details, cells = list(notes), [cell for pair in own for cell in pair[1:]]
        if sizes := _factors(next(iter(networks.values())), BYTES, "fewer bytes", "more bytes"):
            details.insert(0, f"It sends {sizes}.")
        if marked := sum(bool(cell.flags) for cell in cells):
            details.append(
                f"{marked} of these {len(cells)} cells have few trials or other marks, which the tables show."
            )
        yield Finding(topic, " ".join(times), details)
