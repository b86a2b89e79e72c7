"""The size from which the ORAM is quicker than the scan."""

from collections.abc import Mapping


def describe(oram_over_scan: Mapping[int, float]) -> str:
    """From the ratio of their times for each number of entries. It names measured sizes only."""
    sizes = sorted(oram_over_scan)
    behind = [size for size in sizes if oram_over_scan[size] >= 1]
    if not behind:
        return f"at {sizes[0]:,} entries or fewer"
    if behind[-1] == sizes[-1]:
        return f"at no size up to {sizes[-1]:,} entries"
    return f"between {behind[-1]:,} and {sizes[sizes.index(behind[-1]) + 1]:,} entries"
