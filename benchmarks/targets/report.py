"""What it takes to render a large report."""

from collections.abc import Iterator
from sys import executable
from typing import cast

from bench2pc.records import stored
from bench2pc.records.record import Record
from bench2pc.targets.bench import Bench, median
from bench2pc.targets.rows import Row

_COPIES = 10


def rendering(bench: Bench) -> Iterator[Row]:
    """The thesis's matrix ten times over, under other names for its circuits."""
    records = [
        cast(Record, {**each, "circuit": each["circuit"] + (f",seed={copy}" if copy else "")})
        for copy in range(_COPIES)
        for each in stored.load(stored.REFERENCE)
    ]
    (folder := bench.scratch / "large").mkdir()
    stored.save(folder, records)
    (runs,) = bench.usages((executable, "-m", "bench2pc", "report", folder, "-o", folder / "report"))
    work = f"A report of {len({(each['circuit'], each['backend'], each['network']) for each in records}):,} cells"
    yield Row.below(work, median(runs, "wall_ms") / 1e3, "s", 20)
    yield Row.below(f"{work}, peak memory", median(runs, "peak_rss_bytes") / 1e6, "MB", 400)
