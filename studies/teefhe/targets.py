"""The study's rows of `make benchmarks`, on `lan`.

A refresh counts the call into the enclave, with its copies and wiping, and the node's conversions from `fhe`'s types
and back. `fhe`'s decrypt plus encrypt has no encoding or serialising. Both encrypt with the secret key.
"""

from collections.abc import Iterator

from bench2pc.study import MIB, Bench, Row, amount, median

from . import crossover

_CHAIN = "multiply-chain:depth=1000"
_DEPTHS = (1, 2, 3, 4, 5)


def _refresh(bench: Bench, ring: int, mode: str) -> Row:
    workload = f"basic-operations:ring={ring}"
    runner = bench.runner("teefhe", workload, mode)
    work = f"A refresh with its conversions, ring {ring:,}, {mode}"
    if runner.unavailable:
        return Row.unmeasured(work, runner.unavailable)
    [records] = bench.in_turn([bench.trial(workload, runner, "lan")])
    ours, theirs = median(records, "export_ms", "refresh_ms", "import_ms"), median(records, "decrypt_ms", "encrypt_ms")
    return Row.within(work, ours, theirs, "ms", "`fhe`'s decrypt plus encrypt, which transform the key anew", 2)


def _chain(bench: Bench, mode: str) -> Row:
    """A wrong output ends the benchmark."""
    runner, work = bench.runner("teefhe", _CHAIN, mode), f"`{_CHAIN}` decrypts correctly, {mode}, `lan`, one trial"
    if runner.unavailable:
        return Row.unmeasured(work, runner.unavailable)
    record = bench.trial(_CHAIN, runner, "lan")()
    ring = round(median([record], "ring"))
    return Row(work, f"{amount(record['total_ms'], 'ms')}, ring {ring:,}", "", "", "ring 4,096 or 8,192", ring <= 8192)


def _crossover(bench: Bench) -> Row:
    times = {}
    for depth in _DEPTHS:
        workload = f"multiply-chain:depth={depth}"
        runners = [bench.runner(name, workload) for name in ("teefhe", "bfv-leveled")]
        ours, leveled = bench.trials(workload, runners, "lan").values()
        times[depth] = [each["total_ms"] for each in ours], [each["total_ms"] for each in leveled]
    lead = median(leveled, "total_ms") / median(ours, "total_ms")
    memory = " against ".join(amount(median(each, "peak_rss_bytes") / MIB, "MiB") for each in (ours, leveled))
    work, ratio = "`teefhe` wins a chain, native, `lan`", f"{lead:.2f} times faster at {depth}, in {memory}"
    wins = crossover.first_win(times) is not None
    return Row(work, crossover.describe(times), "`bfv-leveled`", ratio, "at some depth", wins)


def rows(bench: Bench) -> Iterator[Row]:
    for mode in ("native", "sgx-sim"):
        yield from (_refresh(bench, ring, mode) for ring in (4096, 8192))
    yield _chain(bench, "sgx-sim")
    yield _crossover(bench)
