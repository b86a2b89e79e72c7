"""The integer program that gives each step a letter.

A step's own work is known for each letter. A conversion is paid once for all who read the same elements. Rounds add up
only along a chain, which is no sum over the steps, so each step gets a share of its rounds' price.
"""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import LinearConstraint, milp
from scipy.sparse import coo_array

from bench2pc.workloads.plans.costs import Prices
from bench2pc.workloads.plans.survey import Step, Survey

# Each conversion is needed if a step has one of the first letters, and its reader one of the second.
_CONVERSIONS = {
    "arithmetic_to_yao": ("a", "ybd"),
    "yao_to_boolean": ("y", "abd"),
    "boolean_to_yao": ("bd", "y"),
    "boolean_to_arithmetic": ("ybd", "a"),
}
# The table of costs is not as exact as this.
_GAP = 0.005


def round_shares(steps: Sequence[Step]) -> list[float]:
    """Steps that are equally far from the inputs share their rounds."""
    levels: list[int] = []
    for step in steps:
        levels.append(0 if step.given else 1 + max(levels[source] for source, _, _ in step.reads))
    crowds = Counter(levels)
    return [1 / crowds[level] for level in levels]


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
    costs: list[float] = []
    columns: list[dict[str, int]] = [{} for _ in steps]
    for number, letters in enumerate(allowed):
        for letter in letters:
            work = surveys[letter].steps[number]
            own = {name: each for name, each in work.units.items() if name not in _CONVERSIONS}
            rounds = work.rounds if letter != "a" else max((prices.table[name].rounds for name in own), default=0)
            columns[number][letter] = len(costs)
            costs.append(prices.of_work(own) + prices.of_rounds(rounds * shares[number]))
    choices = len(costs)
    # The first rows give each step one letter. Each later one says: step + reader - conversion <= 1.
    rows = [dict.fromkeys(own.values(), 1) for own in columns]
    paid: dict[tuple[object, ...], int] = {}
    for reader, step in enumerate(steps):
        for (source, elements, start), (name, (ours, theirs)) in itertools.product(
            set(step.reads), _CONVERSIONS.items()
        ):
            held = [columns[source][letter] for letter in ours if letter in columns[source]]
            wanted = [columns[reader][letter] for letter in theirs if letter in columns[reader]]
            if steps[source].given or not held or not wanted:
                continue
            if (key := (source, elements, start, name)) not in paid:
                result, paid[key] = surveys["y"].steps[source], len(costs)
                bits = {"arithmetic_to_yao": prices.ring, "boolean_to_arithmetic": result.bits}.get(name, result.wires)
                rounds_s = prices.of_rounds(prices.table[name].rounds * shares[source])
                costs.append(prices.of_work({name: (bits, bits * elements)}) + rounds_s)
            rows.append(dict.fromkeys(held + wanted, 1) | {paid[key]: -1})
    row, column, value = zip(*((at, *entry) for at, own in enumerate(rows) for entry in own.items()), strict=True)
    least = np.where(np.arange(len(rows)) < len(steps), 1, -np.inf)
    found = milp(
        # In microseconds, which keeps small costs above the solver's tolerance.
        np.array(costs) * 1e6,
        constraints=LinearConstraint(coo_array((value, (row, column)), shape=(len(rows), len(costs))), least, 1),
        integrality=np.arange(len(costs)) < choices,
        options={"mip_rel_gap": _GAP},
    )
    return "".join(max(own, key=lambda letter: found.x[own[letter]]) for own in columns)
