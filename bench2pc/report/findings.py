"""The sentences that open the report. Each is computed from the run, and says no more than its data does."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from bench2pc.base.groups import distinct, firsts, grouped
from bench2pc.base.units import count, format_number
from bench2pc.cells.cell import DERIVED, Cell, Value, has_batches, labels, measured
from bench2pc.cells.contests import HEAD_START, Contest, Ratio
from bench2pc.cells.forms import better
from bench2pc.cells.measures import COLD_BYTES, FURTHER_BYTES, TIME, VIEWS
from bench2pc.records.record import FAILURES
from bench2pc.report import adversaries, families, hardware, notes, shapes
from bench2pc.report.opening import Finding
from bench2pc.report.published.findings import summed_up
from bench2pc.report.run import Run
from bench2pc.report.words import WHOLE, duration, factor, flagged, listing, span

# With more networks than this, one finding covers them all.
_MOST_NETWORKS = 4
_OTHER_VIEWS = {
    "cold_ms": ("Time from cold", "This has creating any enclave, connecting, attestation or base OTs, and loading."),
    "steady_ms": ("A further evaluation", "The connection is kept, and each evaluation does its own setup."),
    "online_ms": ("Online alone", "This leaves out the setup, which needs no input and can be done ahead."),
}
_WITHHELD = {
    DERIVED: "a derived value leads, or its real one could",
    HEAD_START: "a head start, in OTs or in TCP's window, could explain the lead",
}
_MOST_CROSSOVERS = 8


def findings(run: Run) -> list[Finding]:
    found = [*_failures(run.cells), *_link_misses(run)]
    if not (ok := measured(run.cells)):
        found.append(Finding("Results", "No trial ended as ok, so this run compares nothing.", is_warning=True))
    elif not run.has_rivals:
        found.append(_alone(ok))
    else:
        found += [*_unlike_rivals(run.cells), _leads(run), *families.findings(run.standings)]
        found += [*_why(run), *_hardware(hardware.sturdiest(run.wins))]
        found += [*_times(run), *_other_views(run), *_kinds(run.cells), *_bytes(run)]
    found += [*_effort(ok), *_enclave(ok), *_security(ok), *summed_up(run.cells)]
    warned = firsts((cell for cell in ok if cell.caveat), lambda cell: (cell.label, cell.caveat))
    return [*(_with_caveats(each, warned) for each in found), _coverage(run.cells)]


def _with_caveats(finding: Finding, cells: Sequence[Cell]) -> Finding:
    """Those of the backends that it names."""
    text = " ".join([finding.lead, *finding.details])
    named = (cell for cell in cells if re.search(rf"(?<![\w-]){re.escape(cell.label)}(?![\w-])", text))
    return replace(finding, details=[*finding.details, *notes.of_backends(named)])


def _marks(found: Sequence[Value | Ratio]) -> list[str]:
    """Those that any of a range's numbers has."""
    return distinct(mark for each in found for mark in each.marks)


def _span(cells: Sequence[Cell], measure: str, words: Callable[[float], str]) -> str:
    values = [cell[measure] for cell in better(cells, measure) if cell[measure].ok]
    return flagged(span([each.median for each in values], words), _marks(values)) if values else ""


def _failures(cells: Sequence[Cell]) -> Iterator[Finding]:
    for status, verb in zip(FAILURES, ("failed", "gave a wrong output"), strict=True):
        if own := [cell for cell in cells if cell.statuses[status]]:
            lead = f"{count(sum(cell.statuses[status] for cell in own), 'trial')} of {listing(labels(own))} {verb}."
            yield Finding("Failures", lead, ["No statistic includes them. The table of exceptions has details."], True)


def _link_misses(run: Run) -> Iterator[Finding]:
    if misses := [f"On {link.network.name}, {miss}." for link in run.links for miss in link.misses]:
        yield Finding("Links", "A link was not what was asked for.", misses, True)


def _unlike_rivals(cells: Sequence[Cell]) -> Iterator[Finding]:
    """A count of wins would otherwise seem to rank backends that never met."""
    circuits = grouped(cells, lambda cell: cell.circuit).values()
    if len(groups := Counter(listing(sorted({cell.backend for cell in own})) for own in circuits)) > 1:
        lead = "The circuits have different backends, so a winner below has beaten only those of its own circuit."
        yield Finding("Rivals", lead, [f"{names}: {count(times, 'circuit')}." for names, times in groups.items()])


def _costs(cells: Sequence[Cell]) -> str:
    sizes = {"from cold": _span(cells, COLD_BYTES, WHOLE), "in a further one": _span(cells, FURTHER_BYTES, WHOLE)}
    sent = " and ".join(f"{size} bytes {when}" for when, size in sizes.items() if size)
    return f"takes {_span(cells, TIME, duration)} in a first evaluation" + (sent and f", and sends {sent}")


def _alone(cells: Sequence[Cell]) -> Finding:
    details = [f"On {name}, it {_costs(own)}." for name, own in grouped(cells, lambda cell: cell.heading).items()]
    lead = f"Only {cells[0].label} was measured, so there is no comparison."
    details = details if len(details) <= _MOST_NETWORKS else [f"It {_costs(cells)}."]
    return Finding("Results", lead, details + notes.slow_start(cells))


def _tally(contests: Sequence[Contest], superlative: str) -> tuple[str, list[str]]:
    """Who won how often, and why nobody won the rest."""
    wins = Counter(each.winner.label for each in contests if each.winner)
    if len(contests) == 1:
        return f"{next(iter(wins))} {superlative}." if wins else f"No winner is named: {contests[0].reason}.", []
    cases = count(len(contests), "case")
    if wins:
        (best, most), *others = wins.most_common()
        everywhere = "both cases" if most == 2 else f"all {cases}"
        share = everywhere if most == len(contests) else f"{most:,} of {cases}"
        lead = listing([f"{best} {superlative} in {share}", *(f"{name} in {n:,}" for name, n in others)]) + "."
    else:
        lead = f"No winner is named in any of the {cases}."
    ties = Counter(
        listing(sorted(labels((each.fastest, *each.tied_with)))) for each in contests if each.fastest and each.tied_with
    )
    details = []
    if ties:
        names, most = ties.most_common(1)[0]
        often = "" if most == ties.total() else f" in {most:,} of them"
        details.append(
            f"In {count(ties.total(), 'case')} the data does not separate the best, which are {names}{often}."
        )
    if alone := sum(each.is_alone for each in contests):
        details.append(f"In {count(alone, 'case')} only one backend was measured.")
    withheld = Counter(each.withheld for each in contests if each.withheld)
    details += [f"In {count(times, 'case')} {_WITHHELD[why]}." for why, times in withheld.items()]
    if rest := len(contests) - wins.total() - ties.total() - alone - withheld.total():
        details.append(f"In {count(rest, 'case')} there are too few ok trials to name a winner.")
    return lead, details


def _ranges(ratios: Sequence[Ratio], what: str) -> Iterator[str]:
    spans = [
        f"{label} {own[0] if len(own) == 1 else flagged(span([each.estimate for each in own]), _marks(own))}"
        for label, own in grouped(ratios, lambda each: each.above.cell.label).items()
    ]
    if spans:
        baseline = ratios[0].below.cell.label
        yield f"As a multiple of the {what} of {baseline}, where both were measured: {'; '.join(spans)}."


def _lower_bound(contests: Sequence[Contest]) -> Iterator[str]:
    if any(each.winner and each.lower_bound for each in contests):
        yield (
            "The enclave ran without SGX hardware, so its compute time is a lower bound, "
            "and hardware can undo its wins."
        )


def _winning_leads(contests: Sequence[Contest]) -> list[Ratio]:
    return [each.lead for each in contests if each.winner and each.lead]


def _times(run: Run) -> Iterator[Finding]:
    headings = distinct(each.place.heading for each in run.contests[TIME])
    parts = {f"Time on {each}": [each] for each in headings}
    for topic, part in (parts if len(parts) <= _MOST_NETWORKS else {"Time on all networks": headings}).items():
        own = [each for each in run.contests[TIME] if each.place.heading in part]
        lead, details = _tally(own, "is fastest")
        if largest := max(_winning_leads(own), key=lambda each: each.estimate, default=None):
            second, first = largest.above.cell, largest.below.cell
            where = f"{first.subject} over {first.network}" if len(part) > 1 else first.subject
            opening = f"The largest lead is on {where}" if len(own) > 1 else f"On {where}"
            details.append(f"{opening}: {second.label} takes {largest} times as long as {first.label}.")
        details += _ranges([each for each in run.ratios[TIME] if each.above.cell.heading in part], "time")
        details += notes.slow_start([cell for cell in better(run.cells, TIME) if cell.heading in part])
        yield Finding(topic, lead, [*details, *shapes.of_wins(own), *_lower_bound(own)])


def _leads(run: Run) -> Finding:
    """No single view may open the report."""
    details = []
    for view, name in VIEWS.items():
        if contests := [each for each in run.contests[view] if each.fastest]:
            by = ""
            if leads := _winning_leads(contests):
                factors = flagged(span([each.estimate for each in leads]), _marks(leads))
                by = f" The runner-up takes {factors} times as long."
            details.append(f"{name.capitalize()}: {_tally(contests, 'is fastest')[0]}{by}")
    details += notes.kin(run.cells) + notes.slow_start(better(run.cells, TIME)) + notes.derived(run.cells, VIEWS)
    return Finding("Four views", "Who is fastest, and by how much, depends on what is counted.", details)


def _why(run: Run) -> Iterator[Finding]:
    if details := list(shapes.of_wins(run.contests[TIME])):
        lead = (
            "An enclave pays for inputs and outputs. Garbled circuits also send bytes for each AND, and secret sharing "
            "waits for each layer of ANDs too. XORs are free."
        )
        yield Finding("Why", lead, details)


def _other_views(run: Run) -> Iterator[Finding]:
    for view, (topic, meaning) in _OTHER_VIEWS.items():
        contests = run.contests[view]
        if any(each.winner or each.withheld for each in contests):
            lead, details = _tally(contests, "is fastest")
            details += [*shapes.of_wins(contests), *notes.of_views(run.cells, [view])]
            yield Finding(topic, lead, [meaning, *details, *_lower_bound(contests)])


def _kinds(cells: Sequence[Cell]) -> Iterator[Finding]:
    for heading, own in list(grouped(cells, lambda cell: cell.heading).items())[:_MOST_NETWORKS]:
        changes, orders = shapes.rankings(own)
        if orders:
            depends = "depends" if changes else "is not shown by these trials to depend"
            lead = f"The ranking of the first evaluation {depends} on the kind of circuit."
            yield Finding(f"Kinds of circuit on {heading}", lead, changes + orders)


def _hardware(wins: Sequence[hardware.Win]) -> Iterator[Finding]:
    if not wins:
        return
    plain, hardened = (sum(win.slowdown <= most for win in wins) for most in (hardware.PLAIN, hardware.HARDENED))
    lead = (
        f"By an estimate, a slowdown of the enclave's computing by {hardware.PLAIN} would undo {plain:,} of its "
        f"{count(len(wins), 'win')} in all views, and one by {hardware.HARDENED} would undo {hardened:,}."
    )
    closest = (min(own, key=lambda win: win.slowdown) for own in grouped(wins, lambda win: win.view).values())
    details = (
        f"{VIEWS[win.view].capitalize()}: a slowdown by {factor(win.slowdown)} would undo the closest win, that of "
        f"{win.enclave.label} over {flagged(win.rival.label, win.rival[win.view].marks)} "
        f"on {win.enclave.subject} over {win.enclave.network}."
        for win in closest
    )
    meaning = "Those are the largest published factors, without hardening against load value injection and with it."
    yield Finding("SGX hardware", lead, [meaning, *details])


def _security(ok: Sequence[Cell]) -> Iterator[Finding]:
    if cells := [cell for cell in ok if cell["security_bits"].median < cell["security_parameter"].median]:
        bits = span([cell["security_bits"].median for cell in cells], WHOLE)
        lead = f"{listing(labels(cells))}: about {bits} bits of security in these cells."
        why = "All hashes of a connection use AES under one key, so each doubling of the gates costs a bit."
        yield Finding("Security", lead, [why])


def _bytes(run: Run) -> Iterator[Finding]:
    for measure, topic in ((COLD_BYTES, "Bytes from cold"), (FURTHER_BYTES, "Bytes of a further evaluation")):
        if any(each.fastest for each in run.contests[measure]):
            lead, details = _tally(run.contests[measure], "sends least")
            yield Finding(topic, lead, [*details, *_ranges(run.ratios[measure], "payload")])
    if details := adversaries.changes_in_bytes(run):
        lead = "Who sends least depends on the number of evaluations on one connection."
        more = ["The table of break-even points has the others."] if len(details) > _MOST_CROSSOVERS else []
        yield Finding("Bytes in all", lead, details[:_MOST_CROSSOVERS] + more)


def _effort(ok: Sequence[Cell]) -> Iterator[Finding]:
    backends = grouped(ok, lambda cell: cell.label)
    for measure, topic, words in (("online_rounds", "Online rounds", WHOLE), ("cpu_ms", "Processor time", duration)):
        if spans := [f"{label} {found}" for label, own in backends.items() if (found := _span(own, measure, words))]:
            yield Finding(topic, f"{'; '.join(spans)}.", notes.meanings(ok, [measure]))


def _enclave(ok: Sequence[Cell]) -> Iterator[Finding]:
    cells = [cell for cell in better(ok, TIME) if cell["evaluate_ms"].trials]
    if shares := {cell: cell["evaluate_ms"].median / cell[TIME].median for cell in cells}:
        cell = max(shares, key=shares.__getitem__)
        lead = f"Evaluating took up to {format_number(100 * shares[cell])}% of the enclave's total time."
        details = [
            f"That is {duration(cell['evaluate_ms'].median)} of {duration(cell[TIME].median)}, "
            f"for {cell.label} on {flagged(cell.subject, [cell.form or ''])} over {cell.network}."
        ]
        if not cell.is_on_words and (on_words := [share for each, share in shares.items() if each.is_on_words]):
            details.append(f"On words, it took up to {format_number(100 * max(on_words))}%.")
        if cell.lacks_hardware:
            details.append("Without SGX hardware, that is a lower bound.")
        yield Finding("The enclave", lead, details)


def _coverage(cells: Sequence[Cell]) -> Finding:
    ok, details = measured(cells), []
    lead = f"{len(ok):,} of {count(len(cells), 'cell')} measured, in {count(sum(cell.n for cell in ok), 'ok trial')}."
    if others := Counter(cell.status for cell in cells if not cell.is_ok):
        details.append(f"The others: {', '.join(f'{times:,} {status}' for status, times in others.most_common())}.")
    details += [f"{words} The table of exceptions says why." for words in notes.unavailable(cells)]
    nodes = (distinct(each.get("node") for each in cell.counted) for cell in cells)
    flagged = {
        "Cells with a single trial, and so no interval": sum(cell.n == 1 for cell in ok),
        "Cells with two trials, and so no interval": sum(cell.n == 2 for cell in ok),
        "Cells with trials from several nodes of one kind": sum(len(own) > 1 for own in nodes),
        "Unstable cells": sum(cell.unstable for cell in ok),
        "Outliers, all kept": sum(len(cell.outliers) for cell in ok),
    }
    details += [f"{what}: {times:,}." for what, times in flagged.items() if times]
    details += notes.without_further(cells)
    if has_batches(cells):
        details.append("Times and bytes are of whole batches, unless a table says per instance.")
    return Finding("Coverage", lead, details)
