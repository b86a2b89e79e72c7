"""Traced programs against NumPy, and what the tracer refuses."""

import itertools
import json
import math
import random
import runpy

import pytest
import random_numpy

from bench2pc.base import programs
from bench2pc.base.errors import UserError
from bench2pc.workloads.applications import FILES
from bench2pc.workloads.numpy_function import NumpyFunction, to_bits
from bench2pc.workloads.numpy_source import NumpySource

START = """import numpy as np
TABLE, KEPT = np.arange(256), np.zeros(4, np.uint8)
def inputs(rng, n=4):
    return {"a": rng.integers(256, size=n, dtype=np.uint8), "b": rng.integers(256, size=(n, n), dtype=np.uint8)}
def function(a, b):
"""


def written(folder, text):
    (path := folder / "mine.py").write_text(text)
    return path


def with_body(folder, *lines):
    return written(folder, START + "".join(f"    {line}\n" for line in lines))


def compare(path, about=None, forms=("words", "size", "depth"), draws=8):
    """Each output's type and bits, in each form."""
    function = NumpyFunction(path, path.read_bytes(), {})
    (file := path.with_suffix(".json")).write_text(json.dumps(program := function.traced()))
    inputs = [function.draw(seed) for seed in range(draws)]
    expected = list(map(function.outputs, inputs))
    for form in forms:
        options = ["--input-file=/dev/stdin", f"--batch={draws}", *([] if form == "words" else [f"--optimise={form}"])]
        found = programs.run("circuitgen", "eval", *options, file, stdin="\n".join(itertools.chain(*inputs))).split()
        for outputs, bits in zip(expected, found, strict=True):
            for (name, right), step in zip(outputs.items(), program["outputs"], strict=True):
                own, bits = bits[: len(to_bits(right))], bits[len(to_bits(right)) :]
                assert (program["steps"][step]["dtype"], own) == (right.dtype.name, to_bits(right)), (
                    f"{about[name] if about else name}, on {form}"
                )
            assert not bits


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 40))])
def test_a_random_function_gives_what_numpy_does(tmp_path, seed):
    text, lines = random_numpy.file(seed)
    compare(written(tmp_path, text), lines)


def test_an_assignment_through_any_view_changes_just_its_elements(tmp_path):
    statements = [
        f"$r = np.array($a); view = $r{move}[$s]; view[$key] = np.asarray($b)"
        for move in ("", ".T", "[$s, $s]", "[..., $s]", ".swapaxes(0, 1)[$s, $s, $s]", "[$i]")
    ]
    text, lines = random_numpy.file(0, statements * 25)
    compare(written(tmp_path, text), lines, forms=["words"])


@pytest.mark.parametrize("seed", range(4))
def test_a_read_sees_just_the_assignments_before_it(tmp_path, seed):
    chance = random.Random(seed)

    def key():
        row, (start, stop) = chance.randrange(4), sorted(chance.sample(range(5), 2))
        some = f"{start}:{stop}"
        return chance.choice([*[f"{row}, {start}"] * 6, f"{row}, {some}", some, f"{some}, {row}", f"::-1, [{row}]"])

    lines = ["seen = []"]
    for number in range(150):
        own = key()
        writes = [f"b[{own}] = b[{key()}].ravel()[-1] + {number}", f"b[{own}] += a[{number % 4}]", f"b[{own}] = 4"]
        reads = [f"seen.append(np.ravel(b[{own}]).copy())", f"seen.append(a // b[{own}].ravel()[0])"]
        lines.append(chance.choice([*writes, *reads, f"b[{number % 4}] = b[{chance.randrange(4)}, ::-1]"]))
    compare(with_body(tmp_path, *lines, "return np.concatenate(seen), b"), forms=["words", "size"])


@pytest.mark.parametrize(
    "loop",
    [
        ["for i, j in np.ndindex(len(a), len(a)):", "    out[i, j] = np.minimum(out[i - 1, j], out[i, j - 1]) ^ a[j]"],
        ["for i in range(len(a)):", "    out[i, 1:] = out[i - 1, :-1] ^ b[i, 1:]"],
    ],
    ids=["elements", "rows"],
)
def test_a_loop_that_fills_a_table_does_not_copy_it_each_time(tmp_path, loop):
    path = with_body(tmp_path, "out = b + 1", *loop, "return out")
    steps = NumpyFunction(path, path.read_bytes(), {"n": "30"}).traced()["steps"]
    assert sum(math.prod(step["shape"]) for step in steps) < 7 * 30 * 30


@pytest.mark.parametrize("dtype", random_numpy.TYPES)
def test_each_operation_is_right_on_the_edges_of_each_type(tmp_path, dtype):
    operators = ("+", "*", "//", "%", "&", "|", "^", "<<", ">>", "<", "<=", "==", "!=")
    outputs = [*(f"a {each} b" for each in operators), "np.minimum(a, b)", "np.maximum(a, b)", "abs(a)", "~a"]
    outputs += ["a[:, 0] @ b", "np.sort(b)", "b.cumsum()", "b.argmin()", "b.argmax()", "b.min()", "b.sum()"]
    outputs += [f"a.astype(np.{each})" for each in random_numpy.TYPES] + ([] if dtype == "bool" else ["a - b", "-a"])
    outputs += [f"a.astype(np.{each}) < b" for each in ("uint64", "int8")]
    text = f"""{random_numpy.START}
def inputs(rng):
    return dict(a=edgy(rng, "{dtype}", (3, 1)), b=edgy(rng, "{dtype}", 3))
def function(a, b):
    return {{{", ".join(f"{each!r}: {each}" for each in outputs)}}}
"""
    compare(written(tmp_path, text), draws=100)


@pytest.mark.parametrize(
    "body",
    [
        ["out = np.zeros(4, int)", "for i in range(4): out[i] = a[i] * b[i].max()", "return out"],
        ["out = np.empty((4, 4), np.int16)", "for j in range(4): out[:, j] = b[j] - a", "return out"],
        ["order = np.zeros(2, int)", "order[0] = 3", "out = np.full(2, 7)", "out[:] = a[order]", "return out, order"],
        ["total = alias = np.zeros(4, np.uint16)", "for row in b: total += row", "return alias"],
        ["array, scalar = np.where(a[0], a[1], a[2]), a[0]", "array += b.sum()", "scalar += b.sum()",
         "return array, scalar"],
        ["row = b[1]", "first = b[1, 0]", "b[1] += a", "return row, first"],
        ["out = np.zeros(4, np.uint8)", "out[a > 99] = 1", "return out"],
        ["return np.array([[a[0], 1], [2, b[1, 1]]]), np.sum([a.min(), b.max()]), [a[0], a[1]], np.asarray(a)"],
        ["return sum(x * y for x, y in zip(a, b[0])), abs(a.astype(np.int8)) // len(b), (a > 9) ** 2"],
        ["return np.unpackbits(a ^ b[0]).sum(), np.unpackbits(b, 0), np.unpackbits(b, 1, bitorder='little')"],
        ["return a + np.zeros(4, np.uint8).sum(), TABLE[:2], a[:0].sum(), b"],
    ],
    ids=lambda body: body[-2:][0][:40],
)  # fmt: skip
def test_everyday_numpy_is_traced(tmp_path, body):
    compare(with_body(tmp_path, *body), forms=["words"])


@pytest.mark.parametrize(
    ("line", "cause", "advice"),
    [
        ("if a[0] > 3: a = -a", "a branch depends on a secret", "np.where(condition"),
        ("while a.any(): a >>= 1", "a branch", "public number of rounds"),
        ("a = a[0] > 1 and a[1] > 1", "a branch", "write &"),
        ("a = min(a[0], a[1])", "a branch", "np.minimum"),
        ("a = max(a)", "a branch", "np.maximum"),
        ("a = b[a[0]]", "an index depends on a secret", "np.arange(len(table)) == index"),
        ("b[a[0] % 4] = 0", "an index", "every place"),
        ("a = a[: a[0]]", "an index", "every place"),
        ("a = TABLE[a]", "a public array's index", "every place"),
        ("a = a[a > 3]", "the size of the result", "np.where(mask, x, 0)"),
        ("a = np.where(a > 3)", "the size of the result", "mask.sum()"),
        ("a = np.zeros(a[0])", "the size of the result", "Keep the size public"),
        ("a = [0 for _ in range(a[0])]", "range()", "astype"),
        ("a = np.int32(a)", "np.int32()", "x.astype"),
        ("KEPT[0] = a[0]", "a plain number", "like=secret"),
        ("a = a / 2", "this gives float64", "use // for /"),
        ("a = a * 0.5", "this gives float64", "scale fractions"),
        ("a = a.astype(np.float32)", "this gives float32", "Keep to integers"),
        ("a = a.sum() + a.astype(np.int8)", "this gives float64", "uint64 with a signed type"),
        ("out = np.zeros(4); out[0] = a[0]", "this gives float64", "Give np.zeros and np.ones a dtype"),
        ("a = a.mean()", "x.mean cannot take a secret", "x.sum() // x.size"),
        ("a = np.sqrt(a)", "np.sqrt cannot", "Compare the squares"),
        ("a = np.linalg.norm(a)", "np.linalg.norm cannot", "Compare the squares"),
        ("a = np.bincount(a)", "np.bincount cannot", "np.arange(bins)"),
        ("a = np.argsort(a)", "np.argsort cannot", "Sort each key"),
        ("a = np.kron(a, a)", "np.kron cannot", "docs/numpy.md"),
        ("a = np.array(a, ndmin=2)", "np.array has no option ndmin", "Leave it out"),
        ("a = 2 ** a", "an exponent is a secret", "1 << x"),
        ("a = b.sum(axis=0, out=a)", "x.sum has no option out", "Leave it out"),
        ("a = np.broadcast_to(a, (2**23, 4)) + 1", "past the limit of 16,777,216 elements", "smaller size"),
        ("a = a + b[:3, :3]", "ValueError", "broadcast"),
    ],
    ids=lambda each: each[:30],
)
def test_a_refusal_has_the_line_and_what_to_write_instead(tmp_path, line, cause, advice):
    path = with_body(tmp_path, "b = b + 1", line, "return a")
    with pytest.raises(UserError) as refusal:
        NumpySource.read(path, {})
    said = str(refusal.value)
    assert said.startswith(f"{path}: line 7: ") and said.endswith(f"\n    {line}")
    assert cause in said and advice in said


def test_the_hash_is_of_what_is_computed(tmp_path):
    def hashed(*body):
        return NumpySource.read(with_body(tmp_path, *body), {}).words.hash

    assert hashed("return a @ b") == hashed("# Why.", "unused = a - 1", "return {'named': np.dot(a, b)}")
    assert hashed("return a @ b") != hashed("return b @ a")


def test_a_program_does_not_grow_with_the_elements(tmp_path):
    body = ["b[:, 1] = a", "b[1:-1, 2:] ^= 1", "b = np.sort(np.pad(b, 1) // 4, 0).cumsum(1)[::2] ** 2"]
    path = with_body(tmp_path, *body, "return b @ np.ones(len(a) + 2, np.uint64)")
    small, large = (NumpyFunction(path, path.read_bytes(), {"n": n}).traced() for n in ("8", "1024"))
    assert len(small["steps"]) == len(large["steps"])
    assert len(json.dumps(large)) < 1.2 * len(json.dumps(small))


@pytest.mark.parametrize("name", FILES)
def test_a_large_application_is_a_small_program_and_right(tmp_path, name):
    large = NumpySource.read(name, {"n": str(runpy.run_path(FILES[name])["LARGE"])})
    assert len(large.program) < 200_000
    large.in_form("words").write(tmp_path / "program.json")
