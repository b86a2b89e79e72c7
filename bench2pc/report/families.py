"""Each family's best backend beside the enclave's best, so that neither side is judged by its weaker one."""

import math
from collections.abc import Iterator, Sequence

from bench2pc.base.groups import distinct, grouped
from bench2pc.cells import rows
from bench2pc.cells.best import InView, Standing
from bench2pc.cells.cell import Cell, available
from bench2pc.cells.contests import Ratio
from bench2pc.cells.measures import BYTE_VIEWS, RANKED_BYTES, VIEWS, is_time
from bench2pc.report import notes, show
from bench2pc.report.opening import Finding
from bench2pc.report.table import Item, Line, Table
from bench2pc.report.words import flagged, listing, span

COLUMNS = (
    *(*rows.PLACE, "view", "measure", "family", "enclave_mode", "adversary", "best", "form", "sharings"),
    *("median", "median_low", "median_high", "lower_bound", "enclave", "ratio", "low", "high"),
    *("derived", "head_start", "not_compared", "caveat"),
)
_TITLES = VIEWS | BYTE_VIEWS
_MOST_NETWORKS = 4


def _not_compared(standing: Standing) -> list[str]:
    return [*standing.best.doubts, *([f"without {listing(names)}"] if (names := standing.family.absent) else [])]


def _data(standing: Standing) -> rows.Data:
    place, value, ratio = standing.family.place, standing.best.value, standing.ratio
    cell = value.cell if value else None
    row = rows.fields(place, *rows.PLACE, "family", "enclave_mode") | rows.estimate(ratio)
    row |= {"view": _TITLES[standing.measure], "measure": standing.measure, "adversary": place.adversary_class}
    row |= {"best": cell and cell.label, "form": cell and cell.form, "sharings": cell and cell.sharings}
    row["circuit_hash"] = cell and cell.circuit_hash
    numbers = (value.median, value.interval.low, value.interval.high) if value else (math.nan,) * 3
    row |= dict(zip(("median", "median_low", "median_high"), numbers, strict=True))
    row["lower_bound"] = place.lacks_hardware and is_time(standing.measure)
    row["enclave"] = ratio and ratio.below.cell.label
    row["derived"] = bool((value and value.is_derived) or (ratio and ratio.is_derived))
    row["head_start"] = standing.best.has_head_start or bool(ratio and ratio.has_head_start)
    row["not_compared"] = "; ".join(_not_compared(standing)) or None
    row |= rows.caveat(cell, ratio.below.cell if ratio else None)
    return {name: row[name] for name in COLUMNS}


def data(found: Sequence[InView]) -> list[rows.Data]:
    """A row for each job, view, family and measure."""
    return [_data(each) for pair in found for each in pair]


def _items(standing: Standing, unit: str, by: str) -> dict[str, Item]:
    value, ratio = standing.best.value, standing.ratio
    named = [flagged(value.cell.label, [value.cell.sharings or ""])] if value else []
    items: dict[str, Item] = {unit: show.best(standing.best), by: "; ".join([*named, *_not_compared(standing)])}
    if enclave := standing.enclave:
        mishaps = "; ".join(notes.mishaps(ratio.below.cell)) if ratio else ""
        items[f"{unit} over {enclave.family.label}"] = show.ratio(ratio, mishaps)
    return items


def table(cells: Sequence[Cell], found: Sequence[InView]) -> Table:
    """`found` are the cells' `standings`."""
    lines, numbers, columns = [], [], (list[str](), list[str]())
    for time, size in found:
        place, parts = time.family.place, (_items(time, "ms", "quickest"), _items(size, "bytes", "sends least"))
        keys = {"circuit": show.circuit(place), "view": show.view(time.measure), "family": time.family.label}
        lines.append(Line(show.network(place), keys, parts[0] | parts[1]))
        numbers += [_data(time), _data(size)]
        for known, part in zip(columns, parts, strict=True):
            known += (name for name in part if name not in known)
    members = grouped(available(cells), lambda cell: cell.family)
    named = [
        f"The family {family} has {listing(names)}."
        for family, own in members.items()
        if (names := distinct(cell.backend for cell in own)) != [family]
    ]
    measured = distinct(row["measure"] for row in numbers)
    said = [
        "Each family's least median, which need not be a winner, and its ratio to the enclave's with the 95% interval. "
        "Above 1, the enclave costs less.",
        " ".join([*named, "A backend of no family stands for itself."]),
        *([notes.HEAD_START] if any(row["head_start"] for row in numbers) else []),
        *notes.unavailable(cells),
        *notes.legend(cells),
        *notes.of_measures(cells, measured),
        *notes.backends(cells),
    ]
    title = "Each family's best beside the enclave's best"
    return Table.of("families", title, lines, said, numbers, [*columns[0], *columns[1]])


def _multiples(found: Sequence[Standing]) -> str:
    """For each family, the range of its ratios and the backends that gave them."""

    def words(label: str, ratios: Sequence[Ratio]) -> str:
        named = listing(distinct(each.above.cell.label for each in ratios))
        marks = distinct(mark for each in ratios for mark in each.doubts)
        return flagged(f"{label} {span([each.estimate for each in ratios])}", ["" if named == label else named, *marks])

    ratios = [(each.family.label, each.ratio) for each in found if each.ratio]
    families = grouped(ratios, lambda pair: pair[0]).items()
    enclaves = listing(distinct(ratio.below.cell.label for _, ratio in ratios))
    return f"over {enclaves}: {'; '.join(words(label, [ratio for _, ratio in own]) for label, own in families)}"


def findings(pairs: Sequence[InView]) -> Iterator[Finding]:
    """Only if some family had a choice of backends, or lacks the one that is made for a function on words."""
    found = [each for pair in pairs for each in pair]
    families = [each.family for each in found]
    if not any(len(each.backends) > 1 or (each.absent and each.place.program_hash) for each in families):
        return
    compared, details = [each for each in found if each.ratio], []
    several = len({each.family.place.network for each in compared}) > _MOST_NETWORKS
    for measure, title in VIEWS.items():
        own = (each for each in compared if each.measure == measure)
        networks = grouped(own, lambda each: "all networks" if several else each.family.place.network)
        details += [f"Time, {title}, on {name}, {_multiples(each)}." for name, each in networks.items()]
    for measure in RANKED_BYTES:
        if sizes := [each for each in compared if each.measure == measure]:
            details.append(f"Bytes, {BYTE_VIEWS[measure]}, {_multiples(sizes)}.")
    if not details:
        return
    if absent := distinct(name for each in families for name in each.absent):
        details.append(f"Not measured on some or all circuits, and possibly better: {listing(absent)}.")
    if any(each.best.doubts for each in found):
        details.append("Some backends have no result that counts. The table of families names them.")
    if any(each.place.lacks_hardware for each in families):
        details.append("Without SGX hardware, the enclave's compute time is a lower bound.")
    yield Finding(
        "Each side at its best", "These are each family's least costs, as multiples of the enclave's.", details
    )
