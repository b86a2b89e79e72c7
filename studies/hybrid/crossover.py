"""The size from which the ORAM is quicker than the scan."""

from collections.abc import Mapping, Sequence

# For each number of entries, the times of the scan's trials and of the ORAM's. The least and the most are enough.
Times = Mapping[int, tuple[Sequence[float], Sequence[float]]]


def overtaken_at(times: Times) -> int | None:
    """From this size on, every trial of the ORAM was quicker than every trial of the scan."""
    unsure = max((size for size, (scan, oram) in times.items() if max(oram) >= min(scan)), default=0)
    return min((size for size in times if size > unsure), default=None)


def describe(times: Times) -> str:
    """It names measured sizes only, and passes over those at which the two overlap."""
    if (ahead := overtaken_at(times)) is None:
        return f"at no size up to {max(times):,} entries"
    behind = [size for size, (scan, oram) in times.items() if max(scan) < min(oram)]
    return f"between {max(behind):,} and {ahead:,} entries" if behind else f"at {ahead:,} entries or fewer"
