"""Seeded random plans, and a schedule's output in the clear."""

import itertools
import random

import numpy as np

from bench2pc.workloads import plans
from bench2pc.workloads.plans.costs import is_for_listings
from bench2pc.workloads.plans.survey import Surveyor

ARITHMETIC, BOOLEAN, YAO = range(3)


def maker(seed, **fixed):
    """Takes the place of `plans.make`. `fixed` has the letters of some operations."""

    def make(program, owners, table, _=None, __=None, batch=1):
        chance, surveyor = random.Random(seed), Surveyor(program, owners, table, batch)
        ring, steps = 64 if is_for_listings(table) else (8, 16, 32, 64)[seed % 4], surveyor.ask([])[0]
        letters = (
            fixed.get(step.operation, "aaaybd" if step.fits_arithmetic and step.bits <= ring else "ybd")
            for step in steps
        )
        text = f"{'own' if is_for_listings(table) else ring}:{''.join(map(chance.choice, letters))}"
        return plans.Plan(text, steps, surveyor.ask([text])[1][0].total)

    return make


def opened(schedule, groups):
    """The output for a bit string in each group. Each wire is its sharing and its lanes."""
    wires, lists, vectors, output = [], [], {}, ""
    for letter, *words in map(str.split, schedule.read_text().splitlines()):
        numbers = [int(word) % 2**32 for word in words]
        if letter == "R":
            ring = numbers[0]
        elif letter == "L":
            lists.append(np.array(numbers, np.uint64))
        elif letter == "O":
            width, parts = numbers[0], [wires[wire] for wire in numbers[1:]]
            if parts[0][0] == ARITHMETIC:
                assert not (parts[0][1] % 2 ** (ring - width)).any(), "the parties learn more than the output"
                parts = [(BOOLEAN, parts[0][1] >> bit & 1) for bit in range(ring - width, ring)]
            assert {sharing for sharing, _ in parts} == {BOOLEAN}
            output += "".join(map(str, itertools.chain(*zip(*(lanes for _, lanes in parts), strict=True))))
        elif letter == "V":
            assert {wires[wire][0] for wire in numbers} == {BOOLEAN} and len(numbers) <= 33
            vectors[len(wires)] = [(BOOLEAN, wires[numbers[0]][1] & wires[wire][1]) for wire in numbers[1:]]
            wires.append(vectors[len(wires)][0])
        elif letter == "M":
            wires.append(vectors[numbers[0]][numbers[1]])
        else:
            sharing, lanes = _wire(letter, numbers, wires, lists, groups)
            wires.append((sharing, np.array(lanes, np.uint64) & (2**ring - 1 if sharing == ARITHMETIC else 1)))
    return output


def _wire(letter, numbers, wires, lists, groups):
    if letter == "N":
        return numbers[3], list(map(int, groups[numbers[0]][numbers[2] :: numbers[1]]))
    if letter == "W":
        bits, width = groups[numbers[0]], numbers[1]
        elements = (bits[start : start + width] for start in range(0, len(bits), width))
        return ARITHMETIC, [int(each.ljust(64, each[-1] if numbers[2] else "0")[::-1], 2) for each in elements]
    if letter == "K":
        return numbers[0], [numbers[2]] * numbers[1]
    sharings, operands = zip(*(wires[wire] for wire in numbers[: 1 if letter in "FPB" else None]), strict=True)
    [sharing], a, b = set(sharings), operands[0], operands[-1]
    assert letter in {ARITHMETIC: "+-*FJPB", BOOLEAN: "XAIJPCT", YAO: "XAIJPC"}[sharing]
    assert letter == "J" or len(set(map(len, operands))) == 1
    lanes = {
        "X": lambda: a ^ b,
        "A": lambda: a & b,
        "I": lambda: ~a,
        "+": lambda: a + b,
        "-": lambda: a - b,
        "*": lambda: a * b,
        "F": lambda: a * (lists[numbers[1]][::2] | lists[numbers[1]][1::2] << 32),
        "J": lambda: np.concatenate(operands),
        "P": lambda: a[lists[numbers[1]]],
        "C": lambda: a,
        "B": lambda: a >> numbers[1],
        "T": lambda: sum(bit << place for place, bit in enumerate(operands)),
    }[letter]()
    return {"C": BOOLEAN + YAO - sharing, "B": YAO, "T": ARITHMETIC}.get(letter, sharing), lanes
