"""Which backend is cheapest in a view, or why none can be called so."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bench2pc.advisor.backend_model import SIZES
from bench2pc.advisor.outlook import Outlook
from bench2pc.base.tcp import Link, Pipe
from bench2pc.base.tuning import INITIAL_CWND
from bench2pc.base.units import format_number
from bench2pc.cells import head_start
from bench2pc.records.migration import MOST_BASE_OT_BYTES
from bench2pc.report.words import listing

# Each way to pay for an evaluation, and the quantity that it is. `warm` is the first on its connection.
SCENARIOS = {"cold": "cold_ms", "warm": "total_ms", "setup ahead": "online_ms", "further": "steady_ms"}
# The other views leave out bytes that were sent earlier.
BYTE_SCENARIOS = {"cold": "cold_payload_bytes", "further": "steady_payload_bytes"}
# Two figures that are closer than this share are not told apart.
MARGIN = 0.10
_ON_GATES = ("on gates", "on gates, without an enclave")
_HEAD_START = "a head start in OTs or in TCP's window"


@dataclass(frozen=True)
class Choice:
    scenario: str
    # `all` or `without an enclave`. Of a NumPy function, also `on gates` or `on gates, without an enclave`.
    among: str
    # None if there is no verdict, and then `why_none` says why.
    backend: str | None
    why_none: str | None = None
    # Its figure is in one of these.
    measured_ms: float | None = None
    predicted_ms: float | None = None
    measured_bytes: float | None = None
    predicted_bytes: float | None = None
    adversary: str | None = None
    trust: str | None = None
    caveat: str | None = None
    # The backends that are within MARGIN of it.
    too_close_to_call: Sequence[str] = ()
    # The backends without a figure that counts. If one is named cheapest, their lower bounds are above its figure.
    not_compared: Sequence[str] = ()
    # Of a first evaluation, how much of it is slow start.
    slow_start: str | None = None


def fields(outlooks: Sequence[Outlook]) -> dict[str, Sequence[Outlook]]:
    """The groups of backends among which a cheapest is named."""
    found = {"all": outlooks, "without an enclave": [each for each in outlooks if not each.entrant.enclave]}
    for name, own in zip(_ON_GATES, list(found.values()), strict=True):
        if any(each.entrant.is_on_words for each in own):
            found[name] = [each for each in own if not each.entrant.is_on_words]
    return found


def ranking(outlooks: Sequence[Outlook], quantity: str) -> dict[Outlook, float]:
    """The cheapest comes first."""
    found = {each: value for each in outlooks if (value := each.ranked(quantity)) is not None}
    return dict(sorted(found.items(), key=lambda item: item[1]))


def unranked(outlooks: Sequence[Outlook], quantity: str) -> list[Outlook]:
    return [each for each in outlooks if quantity in each.quantities and each.ranked(quantity) is None]


def choices(outlooks: Sequence[Outlook], scenarios: Mapping[str, str]) -> Iterator[Choice]:
    for scenario, quantity in scenarios.items():
        groups = list(fields([each for each in outlooks if quantity in each.quantities]).items())
        yield from (found := list(_narrowing(scenario, groups[:2], quantity)))
        # Backends on words are seldom known, which would leave a function without any verdict.
        if not all(choice.backend for choice in found):
            yield from _narrowing(scenario, groups[2:], quantity)


def _narrowing(scenario: str, groups: Sequence[tuple[str, Sequence[Outlook]]], quantity: str) -> Iterator[Choice]:
    """In the first group, and then without an enclave if one is or may be the cheapest."""
    for among, rivals in groups:
        if not rivals:
            break
        yield (choice := _choice(scenario, among, rivals, quantity))
        if not any(each.entrant.enclave and choice.backend in (None, each.label) for each in rivals):
            break


def _choice(scenario: str, among: str, outlooks: Sequence[Outlook], quantity: str) -> Choice:
    values, absent = ranking(outlooks, quantity), unranked(outlooks, quantity)
    labels = [each.label for each in absent]
    if not values:
        return Choice(scenario, among, None, "every figure is withheld or derived", not_compared=labels)
    best, value = next(iter(values.items()))
    # A backend's other forms, modes and options are not its rivals.
    rivals = {each: other for each, other in values.items() if each.entrant.backend != best.entrant.backend}
    withheld = [each for each in absent if each.entrant.backend != best.entrant.backend]
    if possible := [each.label for each in withheld if each.least(quantity) <= value]:
        why = f"{listing(possible)} could be cheapest (withheld or derived)"
        return Choice(scenario, among, None, why, not_compared=labels)
    # Without a setup, the online view is the first evaluation too.
    is_first = quantity == "total_ms" or (quantity == "online_ms" and value == best.ranked("total_ms"))
    if is_first:
        least = rivals | {each: each.least(quantity) for each in withheld}
        if behind := [each.label for each, other in least.items() if _head_start_explains(best, each, other - value)]:
            lead = f"the lead of {best.label} over {listing(behind)}"
            return Choice(scenario, among, None, f"{_HEAD_START} could explain {lead}", not_compared=labels)

    def is_measured(outlook: Outlook) -> bool:
        return (found := outlook.figure(quantity)) is not None and found.basis == "measured"

    def is_close(rival: Outlook) -> bool:
        is_exact = quantity in SIZES and is_measured(best) and is_measured(rival)
        return rivals[rival] <= (1 if is_exact else 1 + MARGIN) * value

    column = f"{'measured' if is_measured(best) else 'predicted'}_{'bytes' if quantity in SIZES else 'ms'}"
    about: dict[str, Any] = {name: getattr(best.entrant, name) for name in ("adversary", "trust", "caveat")}
    about[column] = value
    if is_first:
        part = best.figure("slow_start_ms")
        about["slow_start"] = f"{format_number(part.value)} ms, {part.basis}" if part else "unknown"
    close = [each.label for each in rivals if is_close(each)]
    return Choice(scenario, among, best.label, **about, too_close_to_call=close, not_compared=labels)


def _head_start_explains(leader: Outlook, rival: Outlook, lead_ms: float) -> bool:
    """Two cells are judged as in the report."""
    if (ahead := leader.sample()) and (behind := rival.sample()):
        return bool(head_start.explains(ahead.of("total_ms"), behind.of("total_ms")))
    return 0 < _head_start_ms(leader) >= lead_ms


def _head_start_ms(outlook: Outlook) -> float:
    """The most that its work before `go` can have saved the first evaluation: a stock of OTs, and a wider window."""
    link, sample, model = Link.of(outlook.shape), outlook.sample(), outlook.entrant.model
    window = (sample and sample.value("max_cwnd_at_go")) or (model.window if model else INITIAL_CWND)
    one_time, payload = map(outlook.figure, ("one_time_payload_bytes", "payload_bytes"))
    saved = link.rtt_ms * math.ceil(math.log2(max(1, window / INITIAL_CWND)))
    if payload:
        saved = min(saved, Pipe(link).send(0, payload.value) - link.rtt_ms / 2 - link.sending_ms(payload.value))
    if one_time and one_time.value > MOST_BASE_OT_BYTES:
        saved += Pipe(link).send(0, one_time.value)
    return max(0, round(saved, 6))
