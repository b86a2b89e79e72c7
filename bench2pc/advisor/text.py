"""Advice and validations, as the command prints them."""

import math
import statistics
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence

from bench2pc.advisor.advice import Advice, Choice
from bench2pc.advisor.break_even import MARGIN, BreakEven, covers_every_network
from bench2pc.advisor.model import BYTES_SHARE, BYTES_SLACK, CONSTANT, BackendModel, open_term
from bench2pc.advisor.validation import SHORTEST_MS, TIME_TARGET, Comparison, Validation
from bench2pc.base.groups import grouped
from bench2pc.base.units import format_number, format_rate, format_time
from bench2pc.cells.measures import VIEWS
from bench2pc.report.formats.markdown import aligned

_TIMES = {**{view: f"{name}, ms" for view, name in VIEWS.items()}, "whole_process_ms": "whole process, ms"}
_SIZES = {
    "payload_bytes": "bytes in all",
    "party0_sent_bytes": "from party 0",
    "party1_sent_bytes": "from party 1",
    "one_time_payload_bytes": "one-time bytes",
}
_RATE = {"evaluations_per_s": "evaluations/s", "connections": "connections"}
_DAILY = {"gb_per_day": "GB a day", "usd_per_day": "USD a day"}
_SCENARIOS = {
    "cold": "From cold",
    "warm": "The first evaluation",
    "further": "A further evaluation",
    "setup ahead": "Online, with setup done ahead",
}
_SHOWN_MISSES = 20


def _section(title: str, lines: Iterable[str]) -> list[str]:
    wrapped = [
        textwrap.fill(line, 120, initial_indent="  ", subsequent_indent="      ", break_on_hyphens=False)
        for line in lines
    ]
    return ["\n".join([title, *wrapped])] if wrapped else []


def describe(advice: Advice, source: str) -> str:
    demand, models = advice.demand, advice.model.backends
    head = (
        f"Prediction for {demand.label(advice.circuit)} at {advice.shape}. Nothing here was measured.\n"
        f"{demand.gates:,} gates, {demand.and_gates:,} ANDs, AND depth {demand.and_depth:,}; "
        f"{demand.input_bits[0]:,} and {demand.input_bits[1]:,} input bits, {demand.outputs:,} output bits.\n"
        f"The model is fitted to {sum(len(each.samples) for each in models):,} measured cells of {source}."
    )
    withheld = (
        f"{label}: {reason}."
        for label, prediction in advice.predictions.items()
        for reason in dict.fromkeys(prediction.withheld.values())
    )
    trusts = {choice.backend: choice.trust for choice in advice.cheapest}
    choices = (_choice(each) for scenario in _SCENARIOS for each in advice.cheapest if each.scenario == scenario)
    deciding = [_break_even(point) for point in advice.break_even if point.decides and point.clear]
    if vague := sum(bool(point.decides) and not point.clear for point in advice.break_even):
        deciding.append(f"Too vague to place, as the two stay within {MARGIN:.0%} on one side: {vague}. See --json.")
    if not deciding and advice.cheapest and len(models) > 1:
        deciding.append(
            "None: the cheapest stays the same at any other bandwidth, round trip or number of evaluations."
            if covers_every_network(models, demand, advice.shape)
            else "None found, but the results allow no prediction for some networks or backends."
        )
    blocks = [
        head,
        *_predictions(advice),
        *_section("Not predicted. Measure circuits and networks that differ more, or use the reference:", withheld),
        *_section("Predicted to be cheapest:", choices),
        *_section("What that takes on trust:", (f"{label}: {words}" for label, words in trusts.items())),
        *_section("Predicted break-even points, where the cheapest changes:", deciding),
        *_section("This extrapolates beyond the measured cells:", advice.extrapolations),
        *_section("Notes:", advice.notes),
        "The model. Each term is a fitted coefficient times its value here. Cold is the sum of all its times, and\n"
        "the first evaluation that of setup and online. A further one has no slow start, but has the load if\n"
        "the backend repeats that. In brackets is the median error over the fitted cells.",
        *(block for each in models for block in _section(each.cell.label, _equations(each, advice))),
    ]
    return "\n\n".join(blocks)


def _predictions(advice: Advice) -> list[str]:
    """A table of the times, and one of the traffic."""
    found = {
        label: {**dict.fromkeys(each.withheld), **each.values, **advice.usage.of(each.values, advice.demand.batch)}
        for label, each in advice.predictions.items()
    }

    def number(name: str, value: float | None) -> str:
        if value is None:
            return "-"
        return f"{value:,.0f}" if name in (*_SIZES, "connections") else format_number(value)

    def table(headings: Mapping[str, str]) -> str:
        shown = [name for name in headings if any(name in each for each in found.values())]
        rows = [[label, *(number(name, each.get(name)) for name in shown)] for label, each in found.items()]
        return aligned(["predicted", *(headings[name] for name in shown)], rows)

    words = "The rate is that of one kept connection. Bytes from neither party are those from an enclave's host."
    if (per_day := advice.usage.per_day) is not None:
        price = "" if advice.usage.price_per_gb is None else f", at {advice.usage.price_per_gb:g} USD a GB"
        words += f"\nA day has {per_day:,} evaluations{price}. It counts the TCP payload on all links, and no machines."
    return [table(_TIMES | _RATE), table(_SIZES | _DAILY), words]


def _choice(choice: Choice) -> str:
    among = "" if choice.among == "all" else f", {choice.among}"
    words = f"{_SCENARIOS[choice.scenario]}{among}: {choice.backend}, {format_number(choice.predicted_ms)} ms."
    if choice.too_close_to_call:
        words += f" Too close to call against {', '.join(choice.too_close_to_call)} (within {MARGIN:.0%})."
    return f"{words} Not compared: {', '.join(choice.not_compared)}." if choice.not_compared else words


def _break_even(point: BreakEven) -> str:
    among = "" if point.decides == "all" else f", {point.decides}"
    if point.axis == "evaluations":
        change = f"{point.faster_below}, but {point.faster_above} from {math.floor(point.value) + 1:,} evaluations on"
    else:
        value = float(f"{point.value:.3g}")
        where = f"a round trip of {format_time(value / 1e3)}" if point.axis == "rtt_ms" else format_rate(value * 1e6)
        change = f"{point.faster_below} below {where}, {point.faster_above} above"
    return f"{_SCENARIOS[point.scenario]}{among}: {change}{' (extrapolated)' if point.extrapolated else ''}."


def _equations(model: BackendModel, advice: Advice) -> Iterator[str]:
    demand, shape = advice.demand, advice.shape
    for measure, fit in model.fits.items():
        parts = ", ".join(
            f"{ms:.4g} in {name}" for name, ms in model.link_ms(measure, demand, shape).items() if ms > 1e-6
        )
        terms = []
        for name, value in model.terms(measure, demand, shape).items():
            if coefficient := fit.coefficients[name]:
                amount = f"{value:,.0f}" if value == round(value) or value >= 1000 else f"{value:.4g}"
                detail = f" ({parts})" if parts and name == "ms on the link" else ""
                terms.append(f"{coefficient:.5g}" + ("" if name == CONSTANT else f" x {amount} {name}{detail}"))
        terms += [f"{value:.4g} {name}" for name, value in model.given(measure, shape).items()]
        estimate = model.estimate(measure, demand, shape)
        total = format_number(estimate.value)
        if advice.predictions[model.cell.label].withheld and open_term([estimate]):
            total = "undetermined"
        yield f"{measure} = {total} = {' + '.join(terms)} [{fit.error:.1%}]" if terms else f"{measure} = {total}"


def _share(error: float | None) -> str:
    return "-" if error is None else "withheld" if math.isinf(error) else f"{error:.1%}"


def _errors(part: Validation) -> dict[str, str]:
    """By their headings."""
    errors = part.time_errors()
    return {
        "cells": f"{len(part.comparisons):,}",
        "bytes\non target": f"{len(part.comparisons) - len(part.byte_misses):,}",
        f"cells above\n{SHORTEST_MS} ms": f"{len(errors):,}",
        "first:\nmedian error": _share(part.median_error()),
        "first:\nworst": _share(max(errors, default=None)),
        **{f"{VIEWS[view]}:\nmedian error": _share(part.median_error(view)) for view in VIEWS if view != "total_ms"},
    }


def _gain(every: Sequence[Comparison]) -> list[str]:
    """Over cells of any length, since those that are bound by computing are short."""
    rows = []
    for name, bound in (("bound by the link", False), ("bound by computing", True)):
        cells = [each for each in every if each.layout_total_ms is not None and each.bound_by_computing == bound]
        unfitted = [abs((each.layout_total_ms or 0) / each.measured_total_ms - 1) for each in cells]
        errors = [unfitted, [abs(each.error()) for each in cells]]
        shares = (_share(pick(each) if each else None) for each in errors for pick in (statistics.median, max))
        rows.append([name, f"{len(cells):,}", *shares])
    header = ["", "cells", *(f"{side}:\n{name}" for side in ("layout", "fitted") for name in ("median error", "worst"))]
    words = (
        "What the fit adds to the layouts, in the first evaluation's time and over cells of any length.\n"
        "A cell is bound by computing if it took over twice its layout's time on the link."
    )
    return [words, aligned(header, rows)] if any(each.layout_total_ms is not None for each in every) else []


def _miss(each: Comparison) -> str:
    predicted = "none" if each.predicted_payload_bytes is None else f"{each.predicted_payload_bytes:,.0f}"
    measured = f"{each.measured_payload_bytes:,.0f}"
    return f"{each.label}, {each.circuit}, {each.network}: {predicted} predicted, {measured} measured"


def describe_validation(validation: Validation, title: str) -> str:
    every = validation.comparisons
    parts = [*grouped(every, lambda each: each.label).items(), *grouped(every, lambda each: each.network).items()]
    rows = [[name, *_errors(Validation(own)).values()] for name, own in (*parts, ("all", every))]
    verdict = (
        f"The targets are {'met' if validation.met else 'NOT met'}: bytes within {BYTES_SHARE:.0%} or {BYTES_SLACK} in "
        f"every cell, and a median error under {TIME_TARGET:.0%} in the first evaluation's time."
    )
    misses = validation.byte_misses
    blocks = [
        f"{title}\nOf {len(every):,} cells, {sum(each.new_circuit for each in every):,} have a circuit that was left "
        f"out of the fit, and {sum(each.new_network for each in every):,} such a network.",
        aligned(["", *_errors(validation)], rows),
        *_gain(every),
        *_section(f"Bytes off target, in {len(misses):,} cells:", map(_miss, misses[:_SHOWN_MISSES])),
        *_section("Notes:", validation.notes),
        verdict,
    ]
    return "\n\n".join(blocks)
