"""Plans: the sharing of each operation of a program on words.

An integer program proposes plans. circuitgen then counts the exact work and rounds of each, and the cheapest is taken.
The four fixed plans are always among them, so the table of costs never rates `auto` below one of those.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bench2pc.base.errors import UnavailableError, UserError
from bench2pc.workloads.plans.costs import GATE_UNITS, LISTING_UNITS, Prices, Table, Wire, is_for_listings
from bench2pc.workloads.plans.survey import Step, Surveyor, Work
from bench2pc.workloads.sources import PAST_THE_LIMIT

# The letters that each value of the option `sharing` has.
SHARINGS = {"auto": "aybd", "yao": "y", "boolean": "bd", "arithmetic+yao": "ay", "arithmetic+boolean": "abd"}
_NAMES = {"a": "arithmetic", "y": "yao", "b": "boolean", "d": "boolean", "c": "in the clear"}
# What a fixed plan with arithmetic sharing does in it.
_ARITHMETIC = ("add", "subtract", "multiply", "sum", "dot", "scan")
# Of a plan without arithmetic sharing, where it has no effect.
_UNUSED_RING = 32
# In a listing each share has its own width, so a step of any width fits.
_OWN, _WIDEST = "own", 64
# A byte costs about this many times as much while TCP's window is still narrow.
_IN_SLOW_START = 4


@dataclass(frozen=True)
class Plan:
    # As circuitgen reads it: the ring, a colon, and a letter for each step.
    text: str
    steps: Sequence[Step]
    work: Work

    @property
    def _chosen(self) -> Iterator[tuple[Step, str]]:
        for step, letter in zip(self.steps, self.text.partition(":")[2], strict=True):
            if step.private or not step.given:
                yield step, "c" if step.private else letter

    @property
    def sharings(self) -> str:
        """Such as `arithmetic+yao, ring 32`. A program without operations opens its inputs in Boolean sharing."""
        used, ring = {_NAMES[letter] for _, letter in self._chosen if letter != "c"}, self.text.partition(":")[0]
        return "+".join(sorted(used or {"boolean"})) + (
            f", ring {ring}" if "arithmetic" in used and ring != _OWN else ""
        )

    def to_json(self) -> dict[str, Any]:
        """As a record has it. The counts are those of one instance."""
        counts, elements = Counter[tuple[int, str, str]](), Counter[tuple[int, str, str]]()
        for step, letter in self._chosen:
            key = (step.line, step.operation, _NAMES[letter] + (", shallow" if letter == "d" else ""))
            counts[key] += 1
            elements[key] += step.elements
        names = ("line", "operation", "sharing", "steps", "elements")
        return {
            "letters": self.text,
            "operations": [dict(zip(names, (*key, counts[key], elements[key]), strict=True)) for key in sorted(counts)],
            "units": {name: lanes for name, (_, lanes) in self.work.units.items()},
            "rounds": self.work.rounds,
        }


def check(table: Table, sharings: Iterable[object]) -> None:
    """Raises ValueError unless a backend's entry fits the planner."""
    units = min(GATE_UNITS, LISTING_UNITS, key=lambda own: len(table.keys() ^ set(own)))
    if odd := table.keys() ^ set(units):
        raise ValueError(
            f"`planner` {'lacks' if min(odd) in units else 'has no'} {min(odd)}: it takes {', '.join(units)}"
        )
    if not set(sharings) <= SHARINGS.keys():
        raise ValueError(f"the option sharing is one of {', '.join(SHARINGS)}")


def make(program: Path, owners: Sequence[int], table: Table, sharing: str, wire: Wire, batch: int = 1) -> Plan:
    surveyor = Surveyor(program, owners, table, batch)
    try:
        proposals = dict(_proposals(surveyor, sharing, Prices(table, wire, batch, _UNUSED_RING)))
        steps, surveys = surveyor.ask(list(proposals))
    except UserError as error:
        if PAST_THE_LIMIT not in str(error):
            raise
        raise UnavailableError(f"The function is too large for a schedule: {error}.") from None
    plans = (Plan(text, steps, survey.total) for text, survey in zip(proposals, surveys, strict=True))
    return min(plans, key=lambda plan: proposals[plan.text].of_plan(plan.work.units, plan.work.rounds))


def _proposals(surveyor: Surveyor, sharing: str, prices: Prices) -> Iterator[tuple[str, Prices]]:
    # scipy takes a while to load, and most commands make no plan.
    from bench2pc.workloads.plans.choice import choose, round_shares

    steps, _ = surveyor.ask([])
    widths = sorted({step.bits for step in steps if step.fits_arithmetic and not step.given})
    is_listed = is_for_listings(prices.table)
    if is_listed:
        widths = [_WIDEST]

    def text(ring: int, letters: str) -> str:
        return f"{_OWN if is_listed else ring}:{letters}"

    # The plans that use one letter wherever they can.
    extremes = {(letter, _UNUSED_RING): letter * len(steps) for letter in "ybd"}
    extremes |= {("a", ring): "".join(_allowed(step, "ay", ring)[0] for step in steps) for ring in widths}
    texts = [text(ring, letters) for (_, ring), letters in extremes.items()]
    surveys = dict(zip(extremes, surveyor.ask(texts)[1], strict=True))
    shared, needed = round_shares(steps), [step.bits for step in steps if step.operation in _ARITHMETIC]

    def proposal(
        letters: str, ring: int, is_fixed: bool, shares: Sequence[float], dearer: int = 1
    ) -> tuple[str, Prices]:
        allowed = [_allowed(step, letters if ring in widths else letters.strip("a"), ring, is_fixed) for step in steps]
        own = {letter: each for (letter, its), each in surveys.items() if letter != "a" or its == ring}
        seen = replace(prices, ring=ring, wire=prices.wire._replace(byte_s=dearer * prices.wire.byte_s))
        return text(ring, choose(steps, allowed, own, seen, shares)), replace(prices, ring=ring)

    for name in list(SHARINGS)[1:] if sharing == "auto" else [sharing]:
        yield proposal(SHARINGS[name], _WIDEST if is_listed else max(needed, default=_UNUSED_RING), True, shared)
    # The integer program knows neither which steps share rounds, nor slow start, nor what it takes to start a sharing.
    for ring in (widths or [_UNUSED_RING]) if sharing == "auto" else ():
        for letters in (SHARINGS["auto"], "ay"):
            yield proposal(letters, ring, False, [1.0] * len(steps))
            yield proposal(letters, ring, False, shared, _IN_SLOW_START)
        yield proposal(SHARINGS["auto"], ring, False, shared)


def _allowed(step: Step, letters: str, ring: int, is_fixed: bool = False) -> str:
    if step.given:
        return "y"
    if not (step.fits_arithmetic and step.bits <= ring):
        return letters.strip("a")
    return "a" if is_fixed and "a" in letters and step.operation in _ARITHMETIC else letters
