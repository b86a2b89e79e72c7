"""What reading each kind of netlist costs: time for each byte beside Bristol Fashion's, and memory beside its size."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from bench2pc.base import programs
from bench2pc.targets.bench import MILLION, Bench, BenchmarkError, median
from bench2pc.targets.rows import MIB, Row

_OUTPUTS = 1000
# Each costs one AND, and has its row of a BLIF cover. Netlists take them in turn, as real ones are full of inverters.
_KINDS = {"AND": "11 1", "NAND": "11 0", "NOR": "00 1", "OR": "00 0"}


def _gates(count: int) -> Iterator[tuple[int, int, int, str]]:
    """Each one's wire, operands and kind. Wires 0 and 1 are the inputs.

    A gate reads the wire before it and one further back, so that none is unused or repeated.
    """
    kinds = list(_KINDS)
    for wire in range(2, count + 2):
        yield wire, wire - 1, (wire - 2) // 2 if wire < 2000 else wire - 1000, kinds[wire % len(kinds)]


def _outputs(count: int) -> range:
    return range(count + 2 - _OUTPUTS, count + 2)


def _bristol(count: int) -> Iterator[str]:
    """Of ANDs alone, which its reader is quickest at."""
    yield f"{count} {count + 2}\n2 1 1\n1 {_OUTPUTS}\n\n"
    yield from (f"2 1 {a} {b} {wire} AND\n" for wire, a, b, _ in _gates(count))


def _blif(count: int) -> Iterator[str]:
    yield ".model m\n.inputs n0 n1\n.outputs " + " ".join(f"n{wire}" for wire in _outputs(count))
    yield from (f"\n.names n{a} n{b} n{wire}\n{_KINDS[kind]}" for wire, a, b, kind in _gates(count))
    yield "\n.end\n"


def _bench(count: int) -> Iterator[str]:
    yield "INPUT(G0)\nINPUT(G1)\n"
    yield from (f"OUTPUT(G{wire})\n" for wire in _outputs(count))
    yield from (f"G{wire} = {kind}(G{a}, G{b})\n" for wire, a, b, kind in _gates(count))


def _program(count: int) -> Iterator[str]:
    outputs = _outputs(count)
    yield f"begin circuit m\nInputs: t0 t1\nOutputs: t{outputs[0]}:t{outputs[-1]}\nbegin SLP\n"
    yield from (f"{kind} t{wire} t{a} t{b}\n" for wire, a, b, kind in _gates(count))
    yield "end SLP\nend circuit\n"


def _aiger(count: int, binary: bool) -> Iterator[str]:
    """Half of the operands are inverted. In the binary form, each character stands for a byte."""
    yield f"aig {count + 2} 2 0 {_OUTPUTS} {count}\n" if binary else f"aag {count + 2} 2 0 {_OUTPUTS} {count}\n2\n4\n"
    yield from (f"{2 * wire + 2}\n" for wire in _outputs(count))
    for wire, a, b, _ in _gates(count):
        own, first, second = 2 * wire + 2, 2 * a + 2 + wire % 2, 2 * b + 2 + wire // 2 % 2
        yield _leb128(own - first) + _leb128(first - second) if binary else f"{own} {first} {second}\n"


def _leb128(number: int) -> str:
    return chr(number) if number < 0x80 else chr(number & 0x7F | 0x80) + _leb128(number >> 7)


def _json(count: int, indented: bool) -> Iterator[str]:
    """As Yosys's `write_json` gives it after `synth`. Yosys numbers its wires from 2."""
    bits = {"a": [2], "b": [3], "y": [wire + 2 for wire in _outputs(count)]}
    ports = {name: {"direction": "output" if name == "y" else "input", "bits": own} for name, own in bits.items()}
    cells: dict[str, Any] = {}
    for wire, a, b, kind in _gates(count):
        bits[f"$abc$1$new_n{wire}_"] = [wire + 2]
        cells[f"$abc$1$auto$blifparse.cc:386:parse_blif${wire}"] = {
            "hide_name": 1,
            "type": f"$_{kind}_",
            "parameters": {},
            "attributes": {},
            "port_directions": {"A": "input", "B": "input", "Y": "output"},
            "connections": {"A": [a + 2], "B": [b + 2], "Y": [wire + 2]},
        }
    names = {name: {"hide_name": int(name not in ports), "bits": own, "attributes": {}} for name, own in bits.items()}
    module = {"attributes": {"top": f"{1:032b}"}, "ports": ports, "cells": cells, "netnames": names}
    design = {"creator": "Yosys", "modules": {"m": module}}
    if indented:
        # Yosys keeps a list on one line, and closes an empty object on the next.
        text = re.sub(r"\[[\d\s,]+\]", lambda found: " ".join(found[0].split()), json.dumps(design, indent=2))
        yield re.sub(r'^( +)("\w+": \{)\}', r"\1\2\n\1}", text, flags=re.MULTILINE)
    else:
        yield json.dumps(design, separators=(",", ":"))


# JSON takes over ten times the bytes for a gate, so it gets fewer gates.
_FILES: dict[str, tuple[Callable[[int], Iterator[str]], int]] = {
    "Bristol Fashion": (_bristol, MILLION),
    "BLIF": (_blif, MILLION),
    "ISCAS `.bench`": (_bench, MILLION),
    "a straight-line program": (_program, MILLION),
    "ASCII AIGER": (partial(_aiger, binary=False), MILLION),
    "binary AIGER": (partial(_aiger, binary=True), MILLION),
    "Yosys JSON": (partial(_json, indented=True), MILLION // 10),
    "compact Yosys JSON": (partial(_json, indented=False), MILLION // 10),
}


def reading(bench: Bench) -> Iterator[Row]:
    paths = [bench.scratch / f"netlist-{index}" for index in range(len(_FILES))]
    for path, (name, (writer, count)) in zip(paths, _FILES.items(), strict=True):
        path.write_text("".join(writer(count)), encoding="latin-1")
        if (ands := json.loads(programs.run("circuitgen", "stats", "--json", path))["and_gates"]) != count:
            raise BenchmarkError(f"the circuit has {ands:,} ANDs as {name}")
    runs = bench.usages(*((programs.installed("circuitgen"), "stats", path) for path in paths))
    sizes = [path.stat().st_size for path in paths]
    times_ns = [1e6 * median(each, "wall_ms") / size for each, size in zip(runs, sizes, strict=True)]
    (baseline, _, _, base_ns), *others = zip(_FILES, runs, sizes, times_ns, strict=True)
    for name, figures, size, time_ns in others:
        yield Row.within(f"Reading {name}, time for each byte", time_ns, base_ns, "ns", baseline, 5)
        peak = median(figures, "peak_rss_bytes")
        yield Row.within(f"Reading {name}, peak memory", peak / MIB, size / MIB, "MiB", "the file", 3)
