"""The integer program that gives each step a letter.

A step's own work is known for each letter. A conversion is paid once for all who read the same elements. Rounds add up
only along a chain, which is no sum over the steps, so each step gets a share of its rounds' price.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy.optimize import LinearConstraint, milp
from scipy.sparse import coo_array

from bench2pc.workloads.plans.costs import Prices, is_for_listings
from bench2pc.workloads.plans.survey import Step, Survey

# Each conversion is needed if a step has one of the first letters, and its reader one of the second.
_CONVERSIONS = {
    "arithmetic_to_yao": ("a", "ybd"),
    "yao_to_boolean": ("y", "abd"),
    "boolean_to_yao": ("bd", "y"),
    "boolean_to_arithmetic": ("ybd", "a"),
}
# A listing goes from arithmetic sharing straight to each of the others, by an adder in the reader's form.
_OF_LISTINGS = _CONVERSIONS | {"arithmetic_to_yao": ("a", "y"), "ripple": ("a", "b"), "prefix": ("a", "d")}
# The table of costs is not as exact as this.
_GAP = 0.005


def round_shares(steps: Sequence[Step]) -> list[float]:
    """Steps that are equally far from the inputs share their rounds."""
    levels: list[int] = []
    for step in steps:
        levels.append(0 if step.given else 1 + max(levels[source] for source, _, _ in step.reads))
    crowds = Counter(levels)
    return [1 / crowds[level] for level in levels]


def _in_a_listing(conversion: str, width: int) -> tuple[dict[str, float], float]:
    """The units that a conversion takes for each bit, and its rounds. They only guide the proposals."""
    levels = math.log2(width)
    recipes: dict[str, tuple[dict[str, float], float]] = {
        "arithmetic_to_yao": ({"ot": 1, "yao_label": 1, "yao_and": 1}, 1.5),
        "ripple": ({"ot": 2, "boolean_and": 1}, width - 1),
        "prefix": ({"ot": 1.5 * levels, "boolean_and": 0.75 * levels}, levels),
        "yao_to_boolean": ({"yao_xor": 1}, 0.5),
        "boolean_to_yao": ({"ot": 1, "yao_label": 1}, 1.5),
        "boolean_to_arithmetic": ({"ot": 1, "correction": 1, "arithmetic_local": 8, "product_bit": 24}, 1),
    }
    return recipes[conversion]


class _Model:
    """Variables between 0 and 1, each with its cost in seconds, and bounds on sums of them."""

    def __init__(self) -> None:
        self._costs: list[float] = []
        self._whole: list[bool] = []
        self._entries: list[tuple[int, int, int]] = []
        self._bounds: list[tuple[float, float]] = []

    def variable(self, seconds: float, whole: bool = False) -> int:
        self._costs.append(seconds)
        self._whole.append(whole)
        return len(self._costs) - 1

    def bound(self, added: Iterable[int], subtracted: Iterable[int], most: float, least: float = -np.inf) -> None:
        row = len(self._bounds)
        self._entries += [*((row, each, 1) for each in added), *((row, each, -1) for each in subtracted)]
        self._bounds.append((least, most))

    def solve(self) -> Sequence[float]:
        rows, columns, factors = zip(*self._entries, strict=True)
        sums = coo_array((factors, (rows, columns)), shape=(len(self._bounds), len(self._costs)))
        constraints = LinearConstraint(sums, *zip(*self._bounds, strict=True))
        # In microseconds, which keeps small costs above the solver's tolerance.
        costs = np.array(self._costs) * 1e6
        return list(milp(costs, constraints=constraints, integrality=self._whole, options={"mip_rel_gap": _GAP}).x)


def choose(
    steps: Sequence[Step],
    allowed: Sequence[str],
    surveys: Mapping[str, Survey],
    prices: Prices,
    shares: Sequence[float],
) -> str:
    """`allowed` has each step's letters, and `surveys` for each letter a plan that uses it wherever it can."""
    if all(len(letters) == 1 for letters in allowed):
        return "".join(allowed)
    model, paid, is_listed = _Model(), dict[tuple[object, ...], int](), is_for_listings(prices.table)
    conversions = _OF_LISTINGS if is_listed else _CONVERSIONS
    # A given step has a variable for each sharing that it may be brought into, and any other one for each letter.
    variables: list[dict[str, int]] = []

    def among(number: int, letters: str) -> list[int]:
        return [variables[number][letter] for letter in letters if letter in variables[number]]

    def seconds(number: int, letter: str) -> float:
        work = surveys[letter].steps[number]
        own = {name: each for name, each in work.units.items() if name not in _CONVERSIONS}
        if letter != "a" or is_listed:
            return prices.of_work(own) + prices.of_rounds(work.rounds * shares[number])
        own = {name: each for name, each in own.items() if not name.startswith(("yao", "boolean"))}
        rounds = prices.table["product_bit"].rounds if "product_bit" in own else 0
        return prices.of_work(own) + prices.of_rounds(rounds * shares[number])

    def conversion(name: str, source: int, elements: int) -> int:
        result = surveys["y"].steps[source]
        width = steps[source].bits if is_listed else prices.ring
        bits = width if conversions[name][0] == "a" else result.bits if conversions[name][1] == "a" else result.wires
        units, rounds = _in_a_listing(name, width) if is_listed else ({name: 1.0}, prices.table[name].rounds)
        work = {unit: (round(each * bits), round(each * bits * elements)) for unit, each in units.items()}
        return model.variable(prices.of_work(work) + prices.of_rounds(rounds * shares[source]))

    for number, step in enumerate(steps):
        letters = [letter for letter in "ayb" if letter in surveys] if step.given else allowed[number]
        variables.append({letter: model.variable(seconds(number, letter), not step.given) for letter in letters})
        if not step.given:
            model.bound(variables[number].values(), (), 1, 1)
        for source, elements, start in dict.fromkeys(step.reads):
            if steps[source].given:
                for sharing in ("a", "y", "bd"):
                    model.bound(among(number, sharing), among(source, sharing), 0)
                continue
            for name, (ours, theirs) in conversions.items():
                if (held := among(source, ours)) and (wanted := among(number, theirs)):
                    if (key := (name, source, elements, start)) not in paid:
                        paid[key] = conversion(name, source, elements)
                    model.bound(held + wanted, [paid[key]], 1)
    found = model.solve()
    return "".join(
        max(own, key=lambda letter: found[mine[letter]]) if len(own) > 1 else own
        for own, mine in zip(allowed, variables, strict=True)
    )
