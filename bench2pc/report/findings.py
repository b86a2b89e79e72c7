"""The sentences that open the report. Each is computed from the run, and says no more than its data does."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from bench2pc.base.units import format_number
from bench2pc.records.record import FAILURES
from bench2pc.report import captions, hardware, shapes, views
from bench2pc.report.frames import BYTES, TIME, VIEWS, count_column, has_batches, rows_of
from bench2pc.report.published.verdicts import NOT_MEASURED, tally
from bench2pc.report.run import Run

# With more networks than this, one finding covers them all.
_MOST_NETWORKS = 4
_OTHER_VIEWS = {
    "cold_ms": ("Time from cold", "This adds creating any enclave, connecting, attestation or base OTs, and loading."),
    "steady_ms": ("A further evaluation", "The connection is kept, and each evaluation does its own setup."),
    "online_ms": ("Online alone", "This leaves out the setup, which needs no input and can be done ahead."),
}


@dataclass(frozen=True)
class Finding:
    topic: str
    lead: str
    details: tuple[str, ...] = ()
    is_warning: bool = False


def findings(run: Run, claims: pd.DataFrame, slowdowns: pd.DataFrame | None = None) -> list[Finding]:
    """The run's `slowdowns`, if they are at hand, save making them again."""
    found = [*_failures(run), *_link_misses(run)]
    if (measured := run.cells[run.cells["status"] == "ok"]).empty:
        found.append(Finding("Results", "No trial ended as ok, so this run compares nothing.", is_warning=True))
    elif run.cells.loc[run.cells["status"] != "unavailable", "label"].nunique() == 1:
        found.append(_alone(measured))
    else:
        found += [*_unlike_rivals(run), *_leads(run), *_why(run)]
        found += _hardware(hardware.slowdowns(run) if slowdowns is None else slowdowns)
        found += [*_times(run), *_other_views(run), *_kinds(run), *_bytes(run)]
    return [*found, *_enclave(measured), *_security(measured), *_claims(claims), _coverage(run)]


def _failures(run: Run) -> Iterator[Finding]:
    for status, verb in zip(FAILURES, ("failed", "gave a wrong output"), strict=True):
        if not (cells := run.cells[run.cells[count_column(status)] > 0]).empty:
            count = captions.count(int(cells[count_column(status)].sum()), "trial")
            lead = f"{count} of {captions.listing(cells['label'].unique())} {verb}."
            yield Finding("Failures", lead, ("No statistic includes them. The table of exceptions has details.",), True)


def _link_misses(run: Run) -> Iterator[Finding]:
    if misses := tuple(f"On {link.network.name}, {miss}." for link in run.links for miss in link.misses):
        yield Finding("Links", "A link was not what was asked for.", misses, True)


def _unlike_rivals(run: Run) -> Iterator[Finding]:
    """A count of wins would otherwise seem to rank backends that never met."""
    groups = Counter(tuple(sorted(set(each))) for _, each in run.cells.groupby("circuit", sort=False)["backend"])
    if len(groups) > 1:
        lead = "The circuits have different backends, so a winner below has beaten only those of its own circuit."
        details = (f"{captions.listing(names)}: {captions.count(count, 'circuit')}." for names, count in groups.items())
        yield Finding("Rivals", lead, tuple(details))


def _costs(cells: pd.DataFrame) -> str:
    sizes = cells[BYTES.column].dropna()
    sent = "" if sizes.empty else f" and sends {captions.span(sizes, '{:,.0f}'.format)} bytes"
    return f"takes {captions.span(cells[TIME.column], captions.duration)}{sent}"


def _alone(cells: pd.DataFrame) -> Finding:
    details = tuple(f"On {heading}, it {_costs(each)}." for heading, each in cells.groupby("heading", sort=False))
    lead = f"Only {cells['label'].iloc[0]} was measured, so there is no comparison."
    return Finding("Results", lead, details if len(details) <= _MOST_NETWORKS else (f"It {_costs(cells)}.",))


def _tally(contests: pd.DataFrame, superlative: str) -> tuple[str, list[str]]:
    """Who won how often, and why nobody won the rest."""
    wins, undecided = Counter(contests["winner"].dropna()), contests[contests["winner"].isna()]
    if len(contests) == 1:
        row = contests.iloc[0]
        if not wins:
            return f"No winner is named: {row['reason']}.", []
        return f"{row['winner']} {superlative}.", []
    cases = captions.count(len(contests), "case")
    if wins:
        (best, most), *others = wins.most_common()
        everywhere = "both cases" if most == 2 else f"all {cases}"
        share = everywhere if most == len(contests) else f"{most:,} of {cases}"
        lead = captions.listing([f"{best} {superlative} in {share}", *(f"{name} in {n:,}" for name, n in others)]) + "."
    else:
        lead = f"No winner is named in any of the {cases}."
    ties = Counter(
        tuple(sorted((fastest, *tied)))
        for fastest, tied in zip(undecided["fastest"], undecided["tied_with"], strict=True)
        if tied
    )
    details = []
    if ties:
        names, most = ties.most_common(1)[0]
        often = "" if most == ties.total() else f" in {most:,} of them"
        details.append(
            f"In {captions.count(ties.total(), 'case')} the data does not separate the best, "
            f"which are {captions.listing(names)}{often}."
        )
    alone = int(undecided["reason"].str.match(r"only .* was measured").sum())
    if alone:
        details.append(f"In {captions.count(alone, 'case')} only one backend was measured.")
    if rest := len(undecided) - ties.total() - alone:
        details.append(f"In {captions.count(rest, 'case')} there are too few ok trials to name a winner.")
    return lead, details


def _ranges(ratios: pd.DataFrame, baseline: str, what: str) -> list[str]:
    if ratios.empty:
        return []
    spans = (
        f"{label} {captions.ratio(each.iloc[0]) if len(each) == 1 else captions.span(each['ratio'])}"
        for label, each in ratios.groupby("numerator", sort=False)
    )
    return [f"As a multiple of the {what} of {baseline}, where both were measured: {'; '.join(spans)}."]


def _lower_bound(contests: pd.DataFrame) -> list[str]:
    words = (
        "The enclave ran without SGX hardware, so its compute time is a lower bound, and hardware can undo its wins."
    )
    return [words] * bool((contests["lower_bound"] & contests["winner"].notna()).any())


def _times(run: Run) -> Iterator[Finding]:
    assert run.baseline is not None
    contests, ratios = run.winners[TIME.column], run.ratios[TIME.column]
    headings = list(contests["heading"].unique())
    parts = {f"Time on {each}": [each] for each in headings}
    for topic, part in (parts if len(parts) <= _MOST_NETWORKS else {"Time on all networks": headings}).items():
        own = contests[contests["heading"].isin(part)]
        lead, details = _tally(own, "is fastest")
        won = own[own["winner"].notna() & own["ratio"].notna()]
        if not won.empty:
            row = won.iloc[int(won["ratio"].argmax())]
            where = row["subject"] + f" over {row['network']}" * (len(part) > 1)
            opening = f"The largest lead is on {where}" if len(own) > 1 else f"On {where}"
            details.append(
                f"{opening}: {row['runner_up']} takes {captions.ratio(row)} times as long as {row['winner']}."
            )
        details += _ranges(ratios[ratios["heading"].isin(part)], run.baseline["label"], "time")
        yield Finding(topic, lead, (*details, *shapes.of_wins(run, own), *_lower_bound(own)))


def _leads(run: Run) -> Iterator[Finding]:
    """No single view may open the report."""
    details = []
    for view, name in VIEWS.items():
        if not (contests := run.winners[view][run.winners[view]["fastest"].notna()]).empty:
            leads = contests.loc[contests["winner"].notna(), "ratio"].dropna()
            by = "" if leads.empty else f" The runner-up takes {captions.span(leads)} times as long."
            details.append(f"{name.capitalize()}: {_tally(contests, 'is fastest')[0]}{by}")
    yield Finding("Four views", "Who is fastest, and by how much, depends on what is counted.", tuple(details))


def _why(run: Run) -> Iterator[Finding]:
    if details := tuple(shapes.of_wins(run, run.winners[TIME.column])):
        lead = (
            "An enclave pays for inputs and outputs. Garbled circuits also send bytes for each AND, and secret sharing "
            "waits for each layer of ANDs too. XORs are free."
        )
        yield Finding("Why", lead, details)


def _other_views(run: Run) -> Iterator[Finding]:
    for view, (topic, meaning) in _OTHER_VIEWS.items():
        if (contests := run.winners[view])["winner"].notna().any():
            lead, details = _tally(contests, "is fastest")
            details += [*shapes.of_wins(run, contests), *captions.cold_caveats(run.cells) * (view == "cold_ms")]
            details += captions.rebuilding(run.cells) * (view == "steady_ms")
            yield Finding(topic, lead, (meaning, *details, *_lower_bound(contests)))


def _kinds(run: Run) -> Iterator[Finding]:
    for heading in run.cells["heading"].unique()[:_MOST_NETWORKS]:
        changes, orders = shapes.rankings(run, heading)
        if orders:
            lead = "depends" if changes else "is not shown by these trials to depend"
            topic = f"Kinds of circuit on {heading}"
            yield Finding(
                topic, f"The ranking of the first evaluation {lead} on the kind of circuit.", (*changes, *orders)
            )


def _hardware(wins: pd.DataFrame) -> Iterator[Finding]:
    if wins.empty:
        return
    plain, hardened = ((wins["estimated_slowdown"] <= most).sum() for most in (hardware.PLAIN, hardware.HARDENED))
    lead = (
        f"By an estimate, a slowdown of the enclave's computing by {hardware.PLAIN} would undo {plain:,} of its "
        f"{captions.count(len(wins), 'win')} in all views, and one by {hardware.HARDENED} would undo {hardened:,}."
    )
    closest = rows_of(wins.loc[wins.groupby("view", sort=False)["estimated_slowdown"].idxmin()])
    details = (
        f"{VIEWS[row['view']].capitalize()}: a slowdown by {captions.factor(row['estimated_slowdown'])} would undo "
        f"the closest win, that of {row['label']} over {row['rival']} on {row['subject']} over {row['network']}."
        for row in closest
    )
    meaning = "Those are the largest published factors, without hardening against load value injection and with it."
    yield Finding("SGX hardware", lead, (meaning, *details))


def _security(measured: pd.DataFrame) -> Iterator[Finding]:
    if not (cells := measured[measured["security_bits"] < measured["security_parameter"]]).empty:
        bits = captions.span(cells["security_bits"], "{:.0f}".format)
        lead = f"{captions.listing(cells['label'].unique())}: about {bits} bits of security in these cells."
        why = "All hashes of a connection use AES under one key, so each doubling of the gates costs a bit."
        yield Finding("Security", lead, (why,))


def _bytes(run: Run) -> Iterator[Finding]:
    assert run.baseline is not None
    if (contests := run.winners[BYTES.column])["fastest"].notna().any():
        lead, details = _tally(contests, "sends least")
        yield Finding("Bytes", lead, (*details, *_ranges(run.ratios[BYTES.column], run.baseline["label"], "payload")))


def _enclave(measured: pd.DataFrame) -> Iterator[Finding]:
    if (cells := measured.dropna(subset="evaluate_ms")).empty:
        return
    cell = cells.iloc[int((cells["evaluate_ms"] / cells[TIME.column]).argmax())]
    share = format_number(100 * cell["evaluate_ms"] / cell[TIME.column])
    lead = f"Evaluating took up to {share}% of the enclave's total time."
    where = (
        f"That is {captions.duration(cell['evaluate_ms'])} of {captions.duration(cell[TIME.column])}, "
        f"for {cell['label']} on {cell['subject']} over {cell['network']}."
    )
    yield Finding(
        "The enclave", lead, (where, *["Without SGX hardware, that is a lower bound."] * captions.lacks_hardware(cell))
    )


def _claims(claims: pd.DataFrame) -> Iterator[Finding]:
    if not (judged := claims[claims["verdict"] != NOT_MEASURED]).empty:
        details = [f"{row['claim']}: {row['verdict']}. Measured: {row['measured']}." for row in rows_of(judged)]
        if any(map(captions.lacks_hardware, rows_of(judged))):
            details.append("The thesis had SGX hardware. This run had none, so its enclave's times are lower bounds.")
        yield Finding("The thesis", tally(list(judged["verdict"]), len(claims)), tuple(details))


def _coverage(run: Run) -> Finding:
    cells, ok = run.cells, run.cells[run.cells["status"] == "ok"]
    trials = captions.count(int(ok["n"].sum()), "ok trial")
    lead = f"{len(ok):,} of {captions.count(len(cells), 'cell')} measured, in {trials}."
    details = []
    if others := Counter(cells.loc[cells["status"] != "ok", "status"]):
        details.append(f"The others: {', '.join(f'{count:,} {status}' for status, count in others.most_common())}.")
    ran = set(cells.loc[cells["status"] != "unavailable", "label"])
    if len(missing := cells.loc[cells["status"] == "unavailable", "label"].unique()):
        labels = (label + " for some circuits" * (label in ran) for label in missing)
        details.append(f"Unavailable: {captions.listing(labels)}. The table of exceptions says why.")
    flagged = {
        "Cells with a single trial, and so no interval": int((ok["n"] == 1).sum()),
        "Cells with two trials, and so no interval": int((ok["n"] == 2).sum()),
        "Cells with trials from several nodes of one kind": int((run.nodes > 1).sum()),
        "Unstable cells": int(ok["unstable"].sum()),
        "Outliers, all kept": int(ok["outliers"].sum()),
    }
    details += [f"{what}: {count:,}." for what, count in flagged.items() if count]
    details += views.without_further(cells)
    if has_batches(cells):
        details.append("Times and bytes are of whole batches, unless a table says per instance.")
    return Finding("Coverage", lead, tuple(details))
