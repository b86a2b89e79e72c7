"""The size from which the ORAM is quicker than the scan."""

from bench2pc.study import Times, overtaken_at


def describe(times: Times) -> str:
    """The scan comes first. It names measured sizes only, and passes over those at which the two overlap."""
    if (ahead := overtaken_at(times)) is None:
        return f"at no size up to {max(times):,} entries"
    behind = [size for size, (scan, oram) in times.items() if max(scan) < min(oram)]
    return f"between {max(behind):,} and {ahead:,} entries" if behind else f"at {ahead:,} entries or fewer"
