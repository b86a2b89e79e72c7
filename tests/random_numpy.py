"""Seeded random NumPy functions, as a user's file. Each has every statement below once, on operands that suit it."""

import math
import random
import re
import warnings

import numpy as np

TYPES = ("bool", "uint8", "uint16", "uint32", "uint64", "int8", "int16", "int32", "int64")
SHAPES = ((), (1,), (3,), (3,), (5,), (2, 3), (2, 1), (3, 3), (3, 2), (2, 2, 3), (2, 1, 3))
MOST_ELEMENTS = 24
START = '''
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

def edgy(rng, dtype, shape):
    """Half of the elements are at the ends of the type, around 0, or around the widths that matter to a shift."""
    if dtype == "bool":
        return rng.integers(2, size=shape).astype(bool)
    ends = np.iinfo(dtype)
    edges = [ends.min, ends.min + 1, ends.max, ends.max - 1, ends.max // 2 + 1]
    edges += [0, 0, 1, 2, 3, 7, ends.bits - 1, ends.bits]
    edges = np.array(edges + [-1, -1, -2] if ends.min else edges, dtype)
    drawn = rng.integers(ends.min, ends.max, size=shape, dtype=dtype, endpoint=True)
    return np.where(rng.integers(2, size=shape), rng.choice(edges, size=shape), drawn)
'''
# $a, $b and $c are secrets. $x is a secret, a public array or a number. $t is a type, $i an axis, $o an axis, several
# or None, $k a truth, $n a small number, $s a slice and $key an index. Unless a statement sets $r, it is an expression.
_ALIKE = {
    "$a {} $x": "+ - * // % & | ^ << >> < <= > >= == !=",
    "$x {} $a": "- // % << >> < >=",
    "$a {} $b": "* // % << >> <",
    "$r = np.array($a); $r {}= $x": "+ - * // % & | ^ << >>",
    "np.{}($a, $x)": "minimum maximum logical_and logical_or logical_xor append",
    "np.{}($a)": "abs sign square logical_not bitwise_count ravel flip squeeze diag triu",
    "$a.{}(axis=$o, keepdims=$k)": "sum prod min max any all",
    "np.{}($a, axis=$o)": "sum min max count_nonzero ptp flip",
    "np.{}($a, $i)": "argmin argmax cumsum cumprod sort expand_dims",
    "$a.{}()": "sum argmin argmax cumsum flatten copy trace",
    "np.{}.reduce($a, $i)": "bitwise_xor bitwise_or logical_xor",
    "np.{}.accumulate($a, $i)": "maximum bitwise_xor",
    "np.{}($a, $b)": "dot inner outer vdot vecdot isin array_equal subtract.outer",
    "np.{}([$a, $b])": "hstack vstack column_stack array max sum",
}
STATEMENTS = [
    *(statement.format(word) for statement, words in _ALIKE.items() for word in words.split()),
    "-$a", "+$a", "~$a", "abs($a)", "$a ** $n", "divmod($a, $x)[$k]", "$a // 2 ** $n", "$a % 2 ** $n", "$a.astype($t)",
    "np.astype($a, $t)", "np.add($a, $b, dtype=$t)", "$a.sum($o, $t)", "$a.cumsum($i, $t)", "np.where($a, $b, $x)",
    "np.where($a < $b, $x, $c)", "np.where($public, $a, $x)", "np.clip($a, $x, $x)", "$a.clip(min=$x)",
    "$a.clip(max=$x)", "np.select([$a > 0, $b > 1], [$a, $x], $n)", "$a.sum(where=$b > 2)", "$a.max($o, initial=$n)",
    "$a.argmax($i, keepdims=$k)", "np.sort($a, None)", "$a @ $b", "$a @ $a.T", "$public @ $a", "$a.dot($x)",
    "np.tensordot($a, $b, $n)", "($a.astype(int) * $b.astype(int)).sum($o)", "np.einsum('ij,kj->ki', $a, $b)",
    "np.einsum('i,i', $a, $b)", "np.diff($a, 1 + $k, $i)", "np.convolve($a, $b, 'full')", "np.convolve($a, $b, 'same')",
    "np.convolve($a, $b, 'valid')", "np.searchsorted([0, 2, 7, 100], $a, 'left')",
    "np.searchsorted([0, 2, 7, 100], $a, 'right')", "np.pad($a, ($k, $k), 'constant')", "np.pad($a, ($k, $k), 'edge')",
    "np.pad($a, ($k, $k), 'wrap')", "np.pad($a, 1, constant_values=$n)", "np.roll($a, $n, $o)", "np.repeat($a, 2, $i)",
    "np.tile($a, 2)", "$a[$key]", "$a[$key]", "$a[$s]", "$a.T", "$a.mT", "$a.T.reshape(-1)", "$a.reshape(-1, 3)",
    "$a.swapaxes($i, $i)", "np.take($a, [$k, 0, -1], $i)", "np.moveaxis($a, $i, $i)", "np.broadcast_to($a, (2, 3))",
    *("np.r_[$a, $x]", "np.c_[$a, $b]", "np.stack(np.unravel_index($a.argmax(), (2, 3, 4)))"),
    "np.delete($a, $k, $i)", "np.stack([$a, $x], $i)", "np.concatenate([$a, $x, $b], $i)",
    "np.array_split($a, 2, $i)[$k]", "sliding_window_view($a, 2, $i)", "sliding_window_view($a, (2, 2))", "sum($a)",
    "len($a) + $b", "$r = np.array($a); $r[$key] = np.asarray($x)", "$r = np.array($a); $r[$s, $s] = np.asarray($b)",
    "$r = np.array($a); $r[$s, $i] = np.asarray($b)", "$r = np.array($a); $r.T[$key] = np.asarray($b)",
    "$r = np.array($a); $r[$s] += $b", "$r = np.array($a); $r[$r > $x] = $n", "$r = np.array($a); $r.sort($i)",
    "$r = $a.copy(); view = $r[$s]; view ^= $b", "np.full((2, 3), $a)",
    "$r = np.zeros((2, 3), $t); $r[$key] = np.asarray($a)", "$r = np.ones(3, $t); $r[$s] |= $a",
    "np.zeros_like($a, $t) | $b",
]  # fmt: skip
_SLICES = (":", "1:", ":-1", "::2", "::-1", "1:2", "2:0:-1")
_KEYS = (*_SLICES, *_SLICES, "0", "-1", "None", "...", "[1, 0]", "[[0], [-1]]", "np.array([True, False, True])")
_NUMBERS = (0, 1, 1, 2, 3, 8, 10, 63, 64, 127, 255, 256, -1, -3, -128, 2**31, 2**63, True)


def _hole(kind, chance, secrets):
    def public():
        return f"edgy(np.random.default_rng({chance.randrange(99)}), '{chance.choice(TYPES)}', {chance.choice(SHAPES)})"

    match kind:
        case "a" | "b" | "c":
            return chance.choice(secrets)
        case "x":
            return chance.choice([chance.choice(secrets), public(), f"({chance.choice(_NUMBERS)})"])
        case "public":
            return public()
        case "key":
            return ", ".join(chance.choices(_KEYS, k=chance.randint(1, 3)))
    axes = (0, 1, -1, -2, 2)
    choices = {"t": [f"np.{each}" for each in TYPES], "i": axes, "o": (*axes, None, None, (0, 1), (2, 0))}
    return str(chance.choice((choices | {"k": (0, 1), "n": range(5), "s": _SLICES})[kind]))


def _line(statement, result, chance, secrets, values):
    """One that NumPy takes, and that gives a few integers."""
    statement = (statement if "$r" in statement else f"$r = {statement}").replace("$r", result)
    for _ in range(5000):
        line = re.sub(r"\$(\w+)", lambda found: _hole(found[1], chance, secrets), statement)
        try:
            with warnings.catch_warnings(action="error"), np.errstate(all="ignore"):
                exec(line, values)
        except Exception:
            continue
        if (value := np.asarray(values[result])).dtype.kind in "biu" and 0 < value.size <= MOST_ELEMENTS:
            return line
    raise AssertionError(f"no operands suit {statement}")


def file(seed, statements=STATEMENTS):
    """Its text, and the line that gives each output."""
    chance = random.Random(seed)
    shapes = [*SHAPES, *chance.choices(SHAPES, k=2 * len(TYPES) - len(SHAPES))]
    kinds = zip(chance.sample(TYPES * 2, 2 * len(TYPES)), shapes, strict=True)
    drawn = {f"in{number}": f"edgy(rng, '{dtype}', {shape})[()]" for number, (dtype, shape) in enumerate(kinds)}
    exec(START, values := {"rng": np.random.default_rng(seed)})
    values |= {name: eval(text, values) for name, text in drawn.items()}
    lines, derived = {}, []
    for number, statement in enumerate(chance.sample(statements, len(statements))):
        # Inputs are chosen as often as results, which soon tend to be mostly zeros.
        secrets = [*drawn] * math.ceil((1 + len(derived)) / len(drawn)) + derived
        name = f"out{number}"
        lines[name] = _line(statement, name, chance, secrets, values)
        if isinstance(values[name], np.ndarray | np.generic):
            derived.append(name)
    text = [
        START,
        f"def inputs(rng):\n    return dict({', '.join(map('='.join, drawn.items()))})",
        f"def function({', '.join(drawn)}):",
        *(f"    {line}" for line in lines.values()),
        f"    return dict({', '.join(f'{name}={name}' for name in lines)})\n",
    ]
    return "\n".join(text), lines
