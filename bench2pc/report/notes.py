"""The notes that every table and figure carries, so that none can be mistaken for something else."""

import math
import statistics
from collections.abc import Collection, Iterable, Sequence

from bench2pc.base.groups import distinct, firsts, grouped
from bench2pc.base.tuning import INITIAL_CWND
from bench2pc.base.units import format_time
from bench2pc.cells import measures
from bench2pc.cells.cell import OUTLIER_SHARE, UNSTABLE, Cell, Flag, available, has_batches, labels, measured
from bench2pc.records import traits
from bench2pc.records.cell import one_party_note
from bench2pc.records.record import DEFAULT_TOLERANCE
from bench2pc.report.show import LEAST_SLOW_START
from bench2pc.report.words import duration, listing, span

_MODES = {
    "native": "native: the enclave's code ran as an ordinary process, without SGX.",
    "sgx-sim": "sgx-sim: the enclave ran in Intel's simulator, without SGX hardware.",
}
VIEW_MEANINGS = {
    "cold_ms": "From cold: fresh processes create any enclave, connect, attest or do base OTs, load, and evaluate.",
    "total_ms": "First: one evaluation, once connected.",
    "steady_ms": "Further: one more on the kept connection, in the long run.",
    "online_ms": "Online: from the inputs on, once all setup is done and the link is idle.",
}
_MEANINGS = {
    **VIEW_MEANINGS,
    **dict(zip(measures.BYTE_VIEWS, VIEW_MEANINGS.values(), strict=True)),
    measures.BYTES: "The first evaluation's bytes leave out one-time traffic, so compare those from cold and further.",
    "online_rounds": "Rounds are the one-way flights in the online phase's longest chain of messages.",
    "cpu_ms": "Processor time is that of all roles in the first evaluation.",
}
HEAD_START = "head start: work before go, in OTs or in TCP's window, could explain this lead."
_MOST_LINKS = 4
UNSTEADY = (
    f"unstable: the standard deviation is over {UNSTABLE:.0%} of the mean. "
    f"An outlier is far from the other trials, and over {OUTLIER_SHARE:.0%} from their median. It is kept."
)


def _backends(cells: Iterable[Cell]) -> str:
    return listing(distinct(cell.backend for cell in cells))


def _said(cells: Iterable[Cell], words: str) -> list[str]:
    """Of these cells' backends, if there are any."""
    return [f"{listing(names)}: {words}"] if (names := labels(cells)) else []


def caveats(cells: Sequence[Cell]) -> list[str]:
    """What goes with any number."""
    return backends(cells) + doubts(cells)


def conditions(cells: Sequence[Cell], of_times: bool = True) -> list[str]:
    """The last notes of a table in the report, which adds the run's `doubts` to every table itself."""
    return (time_caveats(cells) if of_times else bytes_caveats(cells)) + backends(cells)


def closing(cells: Sequence[Cell], of_times: bool = True) -> list[str]:
    """The same, for a table in which a status can stand in place of a number."""
    return legend(cells) + conditions(cells, of_times)


def backends(cells: Sequence[Cell], own_caveats: bool = True, brief: bool = False) -> list[str]:
    """Whose code they are, how their enclaves ran, and whom they resist."""
    cells = available(cells)
    lines = [_MODES[mode] for mode in distinct(cell.enclave_mode for cell in cells) if mode in _MODES]
    credits = {cell.backend: cell.traits.get("credit") for cell in firsts(cells, lambda cell: cell.backend)}
    # Built-in backends come first, in their own order.
    credited = filter(credits.get, dict.fromkeys([*traits.built_in_entries(), *credits]))
    lines += [f"{listing(names)}: {credit}" for credit, names in grouped(credited, credits.get).items()]
    if not brief:
        lines += (of_backends(cells) if own_caveats else []) + forms(cells)
    if any(cell.adversary for cell in cells):
        kinds = grouped(cells, lambda cell: cell.adversary_class or "not stated")
        lines.append(f"Adversary: {'; '.join(f'{kind} for {_backends(kinds[kind])}' for kind in sorted(kinds))}.")
    return lines


def of_backends(cells: Iterable[Cell]) -> list[str]:
    """Each backend's own caveat."""
    return distinct(f"{cell.backend}: {cell.caveat}" for cell in cells if cell.caveat)


def kin(cells: Sequence[Cell]) -> list[str]:
    """For wherever winners are named."""
    ok = measured(cells)
    if len({cell.family for cell in ok}) < 2:
        return []
    enclaves = grouped((cell for cell in ok if cell.enclave_mode), lambda cell: cell.family).values()
    return [
        f"{_backends(own)} are not each other's rivals where another family ran. The lesser median stands for both."
        for own in enclaves
        if len({cell.backend for cell in own}) > 1
    ]


def planned(cells: Iterable[Cell]) -> list[str]:
    """For wherever one network's bytes stand for all."""
    jobs = grouped(measured(cells), lambda cell: (cell.subject, cell.label)).values()
    varying = (own[0] for own in jobs if len({cell.sharings for cell in own}) > 1)
    return _said(
        varying, "its sharings, and so its bytes and rounds, differ by network. The report has each network's."
    )


def derived(cells: Iterable[Cell], names: Collection[str]) -> list[str]:
    if not any(cell[name].is_derived for cell in cells for name in names):
        return []
    return ["derived: computed from other spans, and not measured as one of its own. It wins nothing."]


def forms(cells: Iterable[Cell]) -> list[str]:
    found, lines = {cell.form for cell in cells}, []
    if "depth" in found:
        lines.append(
            "size, depth: the function's form with few ANDs, or with few layers. Each backend has its better one."
        )
    elif "size" in found:
        lines.append("size: the function as a Boolean circuit with few ANDs.")
    if traits.WORDS in found:
        lines.append("words: the function as operations on whole integers, without gates.")
    return lines


def slow_start(cells: Sequence[Cell], with_shares: bool = True) -> list[str]:
    """How much of the first evaluation's time it is."""
    timed = [cell for cell in measured(cells) if not cell.is_whole_process]
    known, lines = [cell for cell in timed if cell["slow_start_ms"].trials], []
    slowed = grouped((cell for cell in known if cell.slow_start_share >= LEAST_SLOW_START), lambda cell: cell.network)
    if len(slowed) > _MOST_LINKS:
        slowed = {f"{len(slowed):,} networks": [cell for own in slowed.values() for cell in own]}
    if known and with_shares:
        most = (max(own, key=lambda cell: cell.slow_start_share) for own in slowed.values())
        shares = [
            f"up to {cell.slow_start_share:.0%} on {name} ({cell.label})"
            for name, cell in zip(slowed, most, strict=True)
        ]
        words = listing(shares or [f"under {LEAST_SLOW_START:.0%}"])
        lines.append(f"Of the first evaluation's time, TCP's slow start is {words}.")
    if unknown := [cell for cell in timed if not cell["slow_start_ms"].trials]:
        where = f" for {_backends(unknown)} on {listing(distinct(cell.network for cell in unknown))}" if known else ""
        lines.append(f"The first evaluation's time includes TCP's slow start, whose share was not measured{where}.")
    return lines


def doubts(cells: Sequence[Cell]) -> list[str]:
    """What is known against the numbers themselves."""
    cells, lines = available(cells), []
    for network, own in grouped(cells, lambda cell: cell.network).items():
        if misses := [cell.link_missed for cell in own if cell.link_missed]:
            which = "some" if len(misses) < len(own) else "all"
            lines.append(f"link missed: {which} cells on {network} ran on a link where {misses[0]}.")
    if clocks := [cell["clock_uncertainty_ms"].median for cell in cells if cell.clock_doubt]:
        most = duration(max(clocks))
        lines.append(
            f"clock uncertain: the hosts' clocks could change the time by more than the tolerance, up to {most}."
        )
    if names := distinct(cell.circuit for cell in cells if cell.hidden_xors):
        lines.append(f"{listing(names)}: XORs are spelt with ANDs, which all but an enclave pay for. See recover_xors.")
    if names := distinct(cell.circuit for cell in cells if cell.one_party_input):
        lines.append(one_party_note(names))
    if weaknesses := distinct(each for cell in cells if cell.enclave_mode for each in cell.distinct("tolerated")):
        lines.append(f"sgx-hw: the parties accepted a platform with these weaknesses: {'; '.join(weaknesses)}.")
    if raised := [cell.tolerance for cell in cells if cell.tolerance > DEFAULT_TOLERANCE]:
        amount = "any amount" if math.isinf(max(raised)) else f"up to {max(raised) * 100:g}%"
        lines.append(f"The tolerance was raised: other programs or a late link may have added {amount} to an ok time.")
    return lines


def legend(cells: Sequence[Cell]) -> list[str]:
    """Explains the statuses that stand in place of numbers."""
    lines = []
    if limits := {cell.timeout_s for cell in cells if cell.statuses["timeout"]}:
        known = " or ".join(map(format_time, sorted(each for each in limits if each > 0)))
        lines.append(
            f"timeout: the trial was ended{known and f' after {known}'}, counted from its first process's start."
        )
    if any(cell.status == "disturbed" for cell in cells):
        lines.append(
            "disturbed: other programs, the hypervisor or a late link may have slowed every attempt, so the cell has "
            "no result. trials.csv has each cause."
        )
    if any(cell.statuses["skipped"] for cell in cells):
        lines.append("skipped: not run. Its rounds and bytes alone need the time shown, a computed bound.")
    return lines


def unavailable(cells: Sequence[Cell]) -> list[str]:
    """A backend that ran as well is unavailable for batches, or for the workloads that it declines."""
    missing, ran = [], labels(available(cells))
    for label, own in grouped((cell for cell in cells if not cell.is_available), lambda cell: cell.label).items():
        where = "for some circuits" if any(cell.batch == 1 for cell in own) else "in batches above 1"
        missing.append(f"{label} {where}" if label in ran else label)
    return [f"Unavailable: {listing(missing)}."] if missing else []


def mishaps(*cells: Cell) -> list[str]:
    """Words for each cell whose ok trials are only the survivors, so that its number may flatter it."""
    marked = (cell for cell in measured(cells) if Flag.OTHER_STATUSES in cell.flags)
    return [f"{cell.label} also had {cell.flags[Flag.OTHER_STATUSES]}" for cell in marked]


def time_caveats(cells: Sequence[Cell], of_first: bool = True) -> list[str]:
    """What a reader of times needs beside `caveats`."""
    timed, lines = [cell for cell in cells if cell.n], []
    if any(cell.lacks_hardware for cell in timed):
        lines.append(
            "Without SGX hardware, the enclave's compute time is only a lower bound: "
            "it has no memory encryption, no paging and no real transitions."
        )
    lines += _said(
        (cell for cell in timed if cell.is_whole_process),
        "timed from the programs' start to their end, with connecting and loading. "
        "That is compared with a protocol's time from cold, and with no other.",
    )
    return lines + (slow_start(timed) if of_first else []) + closing_handshakes(timed)


def bytes_caveats(cells: Sequence[Cell]) -> list[str]:
    whole = (cell for cell in cells if cell.n and cell.is_whole_process)
    return _said(whole, "the bytes include all one-time traffic, and are compared only with the others' from cold.")


def closing_handshakes(cells: Sequence[Cell], links: Collection[tuple[str, float]] = ()) -> list[str]:
    """Each link is a name and a round trip in ms. By default they are those of the cells."""
    links, lines = links or distinct((cell.network, cell.rtt_ms) for cell in cells if cell.rtt_ms), []
    for trips, own in grouped(cells, lambda cell: cell.traits.get("closing_round_trips")).items():
        if trips:
            sizes = [f"{duration(trips * rtt_ms)} on {name}" for name, rtt_ms in links]
            if len(sizes) > _MOST_LINKS:
                sizes = [span([trips * rtt_ms for _, rtt_ms in links], duration)]
            lines.append(
                f"{_backends(own)}: an evaluation's online time includes a closing handshake of {trips:g} round "
                "trips, which the others do not have." + (f" That is {listing(sizes)}." if sizes else "")
            )
    return lines


def warm_windows(cells: Sequence[Cell]) -> list[str]:
    """A larger window saves round trips of slow start, which can decide a comparison on a long link."""
    warm = {cell: window for cell in cells if (window := cell["max_cwnd_at_go"].median) > INITIAL_CWND}
    return _said(
        warm,
        f"one-time traffic had widened TCP's window from {INITIAL_CWND} to as much as "
        f"{max(warm.values(), default=0):.0f} segments, which can save round trips.",
    )


def of_views(cells: Sequence[Cell], views: Collection[str] = measures.VIEWS) -> list[str]:
    """What a reader of these views needs."""
    lines = derived(cells, views)
    if "cold_ms" in views:
        lines += mock_attestation([cell for cell in cells if cell["cold_ms"].trials])
    reloading = [cell for cell in cells if "layout" in cell.traits and cell.traits["layout"].get("reloads")]
    if "steady_ms" in views and (reloading := [cell for cell in reloading if cell["steady_ms"].trials]):
        words = "a further evaluation includes building the circuit again, which the first has done beforehand."
        lines.append(f"{_backends(reloading)}: {words}")
    return lines


def mock_attestation(cells: Sequence[Cell]) -> list[str]:
    if not (cells := [cell for cell in cells if cell.lacks_hardware and cell.n]):
        return []
    bounds = any(cell["cold_ms"].trials and cell["cold_ms"].is_lower_bound for cell in cells)
    words = f"Without SGX hardware {'the time from cold is a lower bound: ' if bounds else ''}attestation is mock"
    if any(cell.enclave_mode == "native" for cell in cells):
        words += ", and native creates no enclave"
    if not (checked := [cell for cell in cells if cell["dcap_verify_ms"].trials]):
        return [f"{words}. This run did not time the check of a real quote."]
    ms, quote, collateral = (
        statistics.median(cell[f"dcap_{name}"].median for cell in checked)
        for name in ("verify_ms", "quote_bytes", "collateral_bytes")
    )
    return [
        f"{words}. Checking a real DCAP quote of {quote:,.0f} bytes, against {collateral:,.0f} bytes of collateral, "
        f"took {duration(ms)} here. Each party would add that, and the host the making of the quote."
    ]


def without_further(cells: Sequence[Cell]) -> list[str]:
    ok = measured(cells)
    if any(not cell.study for cell in ok) and not any(cell["steady_ms"].trials or cell.steady_detail for cell in ok):
        return ["No further evaluation was measured. A config asks for them with its key evaluations."]
    reasons = grouped(ok, lambda cell: cell.steady_detail)
    return [line for why, own in reasons.items() if why for line in _said(own, f"no further evaluation. {why}")]


def meanings(cells: Sequence[Cell], names: Iterable[str]) -> list[str]:
    what, wholes = "a whole batch" if has_batches(cells) else "one evaluation", set(map(measures.whole, names))
    return distinct(words.replace("one evaluation", what) for name, words in _MEANINGS.items() if name in wholes)


def of_measures(cells: Sequence[Cell], names: Collection[str]) -> list[str]:
    """What a reader of just these measures needs beside `caveats`."""
    lines = meanings(cells, names)
    if any(map(measures.is_time, names)):
        of_first = any(measures.whole(name) in measures.OF_FIRST for name in names)
        lines += time_caveats(cells, of_first) + (warm_windows(cells) if of_first else [])
    if "bytes" in map(measures.unit, names):
        lines += bytes_caveats(cells)
    if not all(map(measures.is_built_in, names)):
        lines.append("A metric is what the roles themselves report, and the largest of theirs counts.")
    if "total_ms_per_instance" in names:
        lines.append("A time per instance is not a latency.")
    return lines + of_views(cells, names)


def setting(cells: Sequence[Cell]) -> str:
    links = f"Link type: {', '.join(distinct(cell.link_type for cell in cells))}."
    modes = ", ".join(distinct(cell.enclave_mode for cell in available(cells)))
    return f"Enclave mode: {modes}. {links}" if modes else links
