"""The study's rows of `make benchmarks`: amortised IBE decryption against pairings."""

from collections.abc import Iterator

from bench2pc.study import Bench, Row, median

from .report import AMORTISED_OVER

_LEAST_LEAD = 5


def rows(bench: Bench) -> Iterator[Row]:
    baseline = bench.runner("pairing-ibe", "ibe")
    ours = [bench.runner("iron", "ibe", mode) for mode in ("native", "sgx-sim")]
    yield from (Row.unmeasured(f"`{each.label}`", each.unavailable) for each in (baseline, *ours) if each.unavailable)
    if baseline.unavailable:
        return
    able = [each for each in ours if not each.unavailable]
    runs = bench.in_turn([bench.trial("ibe", runner, "unshaped", AMORTISED_OVER) for runner in (baseline, *able)])
    theirs, *times = (median(records, "decrypt_ms") * 1e3 / AMORTISED_OVER for records in runs)
    for runner, time in zip(able, times, strict=True):
        work = f"IBE decryption, amortised over {AMORTISED_OVER:,}: `{runner.label}`, unshaped"
        yield Row.faster(work, time, theirs, "\N{MICRO SIGN}s", f"`{baseline.label}`", _LEAST_LEAD)
