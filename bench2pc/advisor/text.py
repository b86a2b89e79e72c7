"""Advice, as the command prints it."""

import math
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence

from bench2pc.advisor.advice import RANKED, Advice
from bench2pc.advisor.backend_model import CONSTANT, ON_THE_LINK, SIZES, open_term
from bench2pc.advisor.break_even import BreakEven
from bench2pc.advisor.outlook import Outlook
from bench2pc.advisor.verdict import MARGIN, Choice
from bench2pc.base.groups import grouped
from bench2pc.base.units import format_number, format_rate, format_time
from bench2pc.records.views import VIEWS
from bench2pc.report.formats.markdown import aligned
from bench2pc.report.words import WHOLE, listing

_TIMES = {
    "cold_ms": "from cold",
    "total_ms": "first",
    "slow_start_ms": "its slow start",
    "steady_ms": "further",
    "online_ms": "online",
    "cpu_ms": "processor time",
}
_SIZES = {
    "cold_payload_bytes": "from cold",
    "steady_payload_bytes": "further",
    "payload_bytes": "first",
    "party0_sent_bytes": "party 0 in that",
    "party1_sent_bytes": "party 1 in that",
}
_NAMES = {view.time: view.title for view in VIEWS.values()} | {v.bytes: f"bytes {v.title}" for v in VIEWS.values()}
_LOAD = {
    "evaluations_per_s": "evaluations/s",
    "connections": "connections",
    "mbit_s": "Mbit/s",
    "links": "links",
    "cores": "cores",
    "gb_per_day": "GB a day",
    "usd_per_day": "USD a day",
}
_MARKS = {"measured": "{} m", "modelled": "{} p", "derived": "{} d"}
_SCENARIOS = {
    "cold": "From cold",
    "warm": "The first evaluation",
    "further": "A further evaluation",
    "setup ahead": "Online, with setup done ahead",
    "bytes": "Bytes in all",
}


def section(title: str, lines: Iterable[str]) -> list[str]:
    wrapped = [
        textwrap.fill(line, 120, initial_indent="  ", subsequent_indent="      ", break_on_hyphens=False)
        for line in lines
    ]
    return ["\n".join([title, *wrapped])] if wrapped else []


def describe(advice: Advice, source: str, equations: bool = False) -> str:
    head = [f"{advice.demands[0].label(advice.circuit)} at {advice.shape}."]
    head += [
        (f"The {each.form} form: " if each.form else "")
        + f"{each.gates:,} gates, {each.and_gates:,} ANDs, AND depth {each.and_depth:,}; "
        f"{each.input_bits[0]:,} and {each.input_bits[1]:,} input bits, {each.outputs:,} output bits."
        for each in advice.demands
        if not each.is_on_words
    ]
    head += [
        f"The model is fitted to {sum(len(each.samples) for each in advice.model.backends):,} cells of {source}.",
        "m: measured. p: predicted by the model. d: derived from other spans, so it wins nothing. -: withheld.",
    ]
    named = {choice.backend: choice for choice in (*advice.cheapest, *advice.fewest_bytes) if choice.backend}
    trusts = (f"{label}: {each.adversary or 'no adversary is stated'}. {each.trust}" for label, each in named.items())
    blocks = [
        "\n".join(head),
        _table(advice.outlooks, "Time, ms", _TIMES),
        _table(advice.outlooks, "Bytes", _SIZES),
        *_load(advice),
        *section("Caveats, for the backends with a *:", advice.caveats),
        *section("Withheld:", (line for each in advice.outlooks for line in _withheld(each))),
        *section("Backends on words:", advice.unpredicted),
        *section("Cheapest in time:", _choices(advice.cheapest)),
        *section("Cheapest in bytes:", _choices(advice.fewest_bytes)),
        *section("What that takes on trust:", trusts),
        *section("Break-even points, where the cheapest changes:", _break_evens(advice)),
        *section("This extrapolates beyond the measured cells:", advice.extrapolations),
        *section("Notes:", (each for each in advice.notes if each not in advice.unpredicted)),
    ]
    if equations:
        blocks.append(
            "The model. Each term is a fitted coefficient times its value here. The first evaluation is the sum of\n"
            "its setup and online phases. In brackets is the median error over the fitted cells."
        )
        blocks += (block for each in advice.outlooks for block in section(each.label, _equations(each)))
    return "\n\n".join(blocks)


def _name(outlook: Outlook) -> str:
    return f"{outlook.label} *" if outlook.entrant.caveat else outlook.label


def _table(outlooks: Sequence[Outlook], title: str, headings: Mapping[str, str]) -> str:
    def entry(outlook: Outlook, name: str) -> str:
        if not (figure := outlook.figure(name)):
            return "-" if name in outlook.quantities else ""
        return _MARKS[figure.basis].format((WHOLE if name in SIZES else format_number)(figure.value))

    rows = [[_name(each), *(entry(each, name) for name in headings)] for each in outlooks]
    return aligned([title, *headings.values()], rows)


def _load(advice: Advice) -> list[str]:
    if (per_day := advice.usage.per_day) is None:
        return []
    loads = {each: advice.usage.of(each) for each in advice.outlooks}
    shown = [name for name in _LOAD if any(name in load.values for load in loads.values())]

    def entry(name: str, value: float | None) -> str:
        return "-" if value is None else (WHOLE if name in ("connections", "links") else format_number)(value)

    rows = [[_name(each), *(entry(name, load.values[name]) for name in shown)] for each, load in loads.items()]
    price = "" if advice.usage.price_per_gb is None else f", at {advice.usage.price_per_gb:g} USD a GB"
    words = (
        f"This is worked out for an even load of {per_day:,} evaluations a day{price}. Evaluations/s are those of one\n"
        "kept connection. Mbit/s and GB are the payload both ways, and the cores are those of all roles together."
    )
    too_much = [
        f"{each.label} sends {_rate(mbit_s)}, and needs {load.values['links']:,} such links."
        for each, load in loads.items()
        if load.link_carries_it is False and (mbit_s := load.values["mbit_s"])
    ]
    bases = grouped(loads, lambda each: loads[each].rests_on)
    return [
        aligned(["Daily load", *(_LOAD[name] for name in shown)], rows),
        words,
        *section(f"The link of {format_rate(advice.shape.bandwidth_bit_s)} cannot carry this load:", too_much),
        *section("The load rests on:", (f"{', '.join(e.label for e in own)}: {on}." for on, own in bases.items())),
    ]


def _rate(mbit_s: float) -> str:
    return format_rate(float(f"{mbit_s:.3g}") * 1e6)


def _withheld(outlook: Outlook) -> Iterator[str]:
    for why, own in grouped(outlook.withheld(*RANKED).items(), lambda item: item[1]).items():
        is_all = len(own) == len({*RANKED} & {*outlook.quantities})
        yield f"{outlook.label}{'' if is_all else f', {listing(_NAMES[name] for name, _ in own)}'}: {why}."


def _choices(choices: Sequence[Choice]) -> Iterator[str]:
    for choice in sorted(choices, key=lambda each: list(_SCENARIOS).index(each.scenario)):
        head = _SCENARIOS[choice.scenario] + ("" if choice.among == "all" else f", {choice.among}")
        if not choice.backend:
            yield f"{head}: no verdict, as {choice.why_none}."
            continue
        figures = {
            "ms, measured": choice.measured_ms,
            "ms, predicted": choice.predicted_ms,
            "bytes, measured": choice.measured_bytes,
            "bytes, predicted": choice.predicted_bytes,
        }
        [(unit, value)] = ((unit, value) for unit, value in figures.items() if value is not None)
        words = [f"{head}: {choice.backend}, {(WHOLE if 'bytes' in unit else format_number)(value)} {unit}."]
        if choice.slow_start:
            words.append(f"Its slow start: {choice.slow_start}.")
        if choice.too_close_to_call:
            words.append(f"Too close to call against {listing(choice.too_close_to_call)}.")
        yield " ".join([*words, *([f"Caveat: {choice.caveat}"] if choice.caveat else [])])


def _break_evens(advice: Advice) -> list[str]:
    points, starred = advice.search.points(deciding=True), {each.label: _name(each) for each in advice.outlooks}
    lines = [_break_even(point, starred) for point in points if point.clear or point.scenario == "bytes"]
    if vague := len(points) - len(lines):
        lines.append(f"Too vague to place, as the two stay within {MARGIN:.0%} on one side: {vague}. See --json.")
    if lines or len(advice.outlooks) < 2:
        return lines
    if advice.search.covers_every_network():
        return ["None: the cheapest stays the same at any other bandwidth, round trip or number of evaluations."]
    return ["None found, but the results allow no prediction for some networks or backends."]


def _break_even(point: BreakEven, names: Mapping[str, str]) -> str:
    below, above = names[point.faster_below], names[point.faster_above]
    among = "" if point.decides == "all" else f", {point.decides}"
    if point.axis == "evaluations":
        change = f"{below}, but {above} from {math.floor(point.value) + 1:,} evaluations on"
    else:
        value = float(f"{point.value:.3g}")
        where = f"a round trip of {format_time(value / 1e3)}" if point.axis == "rtt_ms" else _rate(value)
        change = f"{below} below {where}, {above} above"
    return f"{_SCENARIOS[point.scenario]}{among}: {change}{' (extrapolated)' if point.extrapolated else ''}."


def _equations(outlook: Outlook) -> Iterator[str]:
    if not (model := outlook.entrant.model):
        return
    demand, shape = outlook.demand, outlook.shape
    for measure, fit in model.fits.items():
        parts = ", ".join(
            f"{ms:.4g} in {name}" for name, ms in model.link_ms(measure, demand, shape).items() if ms > 1e-6
        )
        terms = []
        for name, value in model.terms(measure, demand, shape).items():
            if coefficient := fit.coefficients[name]:
                amount = f"{value:,.0f}" if value == round(value) or value >= 1000 else f"{value:.4g}"
                detail = f" ({parts})" if parts and name == ON_THE_LINK else ""
                terms.append(f"{coefficient:.5g}" + ("" if name == CONSTANT else f" x {amount} {name}{detail}"))
        terms += [f"{value:.4g} {name}" for name, value in model.given(measure, shape).items()]
        estimate = model.estimate(measure, demand, shape)
        total = format_number(estimate.value)
        if open_term([estimate]):
            total = "undetermined"
        yield f"{measure} = {total} = {' + '.join(terms)} [{fit.error:.1%}]" if terms else f"{measure} = {total}"
