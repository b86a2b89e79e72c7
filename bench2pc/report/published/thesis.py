"""What the thesis published: its circuits, its two links and its values."""

import functools
import math
from dataclasses import dataclass
from pathlib import Path

from bench2pc.base.networks import Shape
from bench2pc.report.formats.spreadsheet import published_rows

SOURCE = 'S. Felsen, "Secure Two-Party Computation: ABY versus Intel SGX", master\'s thesis, TU Darmstadt, 2019'
# Section 5.1.1. Not `networks.PROFILES`, which are ours to change.
LINKS = {"LAN": Shape(1_000_000_000, 0.001), "WAN": Shape(100_000_000, 0.1)}
TIMEOUT_S = 600
SGX, YAO, GMW = BACKENDS = ("sgx", "aby-yao", "aby-gmw")
# The thesis counts headers for the enclave, and none for ABY.
SIZE_COLUMN = {SGX: "wire_bytes", YAO: "payload_bytes", GMW: "payload_bytes"}


@dataclass(frozen=True)
class Circuit:
    structure: str
    # Empty for a universal circuit, whose `size` is the n of the function that it hides.
    kind: str
    size: int

    @property
    def is_universal(self) -> bool:
        return self.structure == "universal"

    def __str__(self) -> str:
        if self.is_universal:
            return f"universal, n = {self.size:,}"
        return f"{self.structure}, {self.size:,} {self.kind if self.kind == 'mixed' else self.kind.upper()}"


@dataclass(frozen=True)
class Value:
    table: str
    # NaN where the thesis gave up after `TIMEOUT_S`.
    number: float


@functools.cache
def _values() -> dict[tuple[str, ...], Value]:
    keys = ("metric", "backend", "structure", "kind", "gates", "network")
    return {
        tuple(row[key] for key in keys): Value(row["table"], float(row["value"] or math.nan))
        for row in published_rows(Path(__file__).with_name("felsen2019.csv"))
    }


@functools.cache
def circuits() -> tuple[Circuit, ...]:
    found = {
        Circuit(structure, kind, int(size))
        for metric, backend, structure, kind, size, _ in _values()
        if (metric, backend) == ("total_ms", YAO)
    }
    order = ("sequential", "parallel", "universal", "xor", "mixed", "and", "")
    return tuple(sorted(found, key=lambda each: (order.index(each.structure), order.index(each.kind), each.size)))


def value(metric: str, backend: str = "", circuit: Circuit | None = None, link: str = "") -> Value:
    """The enclave's values are often averages over the kinds of gate, or over both Boolean structures too."""
    if circuit is None:
        return _values()[metric, backend, "", "", "", link.lower()]
    shapes = [(circuit.structure, circuit.kind), (circuit.structure, "")]
    if not circuit.is_universal:
        shapes.append(("", ""))
    keys = [(metric, backend, *shape, str(circuit.size), link.lower()) for shape in shapes]
    return _values()[next((key for key in keys if key in _values()), keys[0])]


def time_ms(backend: str, circuit: Circuit, link: str) -> float:
    return value("total_ms", backend, circuit, link).number


def size_bytes(backend: str, circuit: Circuit) -> float:
    return value(SIZE_COLUMN[backend], backend, circuit).number


def evaluate_ms(circuit: Circuit) -> float:
    return value("enclave_evaluate_ms", SGX, circuit).number


def universal_parts(circuit: Circuit) -> tuple[int, int]:
    """The numbers of switches and of universal gates."""
    x, y, u = (int(value(part, circuit=circuit).number) for part in ("x_switches", "y_switches", "universal_gates"))
    return x + y, u
