"""A circuit file that is ready for trials: its statistics, its inputs, and its outputs in the clear."""

import functools
import itertools
import json
import random
import re
import shutil
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from bench2pc.base import programs
from bench2pc.base.errors import UserError
from bench2pc.records.traffic import Sizes
from bench2pc.workloads import batches
from bench2pc.workloads.integers import to_bits

# Up to this many input bits, repetitions walk through all inputs rather than draw them.
_FEW_BITS = 8
# Above any run's repetitions. It is odd, so that a trial's evaluations walk through few inputs too.
_EVALUATION_STRIDE = 10_001
_Parts = TypeVar("_Parts", str, Sequence[str])


def programming_file(circuit: Path) -> Path:
    return circuit.with_suffix(".programming")


def read_programming(circuit: Path, programming: Path) -> str:
    """As bits."""
    return programs.run("circuitgen", "programming", "--", circuit, programming).strip()


class Port(NamedTuple):
    name: str
    bits: int
    signed: bool = False
    # Of an array, whose elements are each `signed` or not. It may also be given as one number if it `is_number`.
    elements: int = 0
    is_number: bool = False

    def shown(self, bits: str) -> str:
        """In decimal, which `str` refuses past 4,300 digits."""
        words = split(bits, self.elements or 1)
        numbers = (int(own[::-1] or "0", 2) - ((self.signed and own.endswith("1")) << len(own)) for own in words)
        return ",".join(f"{Decimal(number):f}" for number in numbers)

    def bits_of(self, text: str) -> str:
        """Of one number, or of one for each element."""
        texts = [each.strip() for each in text.split(",")]
        is_whole = len(texts) == 1 and self.is_number and self.elements > 1
        if len(texts) != (self.elements or 1) and not is_whole:
            wanted = f"{self.elements} numbers, with commas between them" if self.elements else "one number"
            raise UserError(f"the input {self.name} takes {wanted}")
        return "".join(self._fitted(each, self.bits // len(texts), self.signed and not is_whole) for each in texts)

    def _fitted(self, text: str, width: int, signed: bool) -> str:
        if not re.fullmatch("-?(0[xX][0-9a-fA-F]+|0[bB][01]+|(0[dD])?[0-9]{1,4000})", text):
            raise UserError(f"the input {self.name} takes a number such as 42, -7 or 0x2a")
        digits = re.sub("^(-?)0[dD]", r"\1", text)
        number = int(digits) if (is_value := digits.lstrip("-").isdigit()) else int(digits, 0)
        if number >> (width - (number < 0 or (signed and is_value))) not in (0, -signed):
            sign = "with a sign" if signed else "and no sign"
            raise UserError(f"the input {self.name} has {width} bits {sign}, and its number does not fit")
        return to_bits([number], width)


@dataclass(frozen=True)
class Stats:
    """What `circuitgen stats` says."""

    inputs: int
    input_groups: tuple[int, ...]
    outputs: int
    gates: int
    and_gates: int
    and_depth: int
    hash: str
    programming_bits: int = 0
    # False for a workload that has no gates to count. They are then 0 here, and empty in a record.
    counted: bool = True
    # Whether backends need a conversion of it.
    netlist: bool = False
    # The inputs' and the outputs', if the file names them or groups its outputs.
    input_ports: tuple[Port, ...] = ()
    output_ports: tuple[Port, ...] = ()
    # Why the ports cannot be read as numbers, if the file leaves their bit order open.
    no_numbers: str | None = None
    hidden_xors: int = 0
    # For Verilog: the front end, the top module, its parameters and the sources' hashes, as JSON.
    synthesis: str | None = None
    # The numbers of the input groups that have bits, but that no output depends on.
    unread_groups: tuple[int, ...] = ()
    # Of a program on words: its steps, their operations on elements, and upper bounds on the gates of each form.
    steps: int = 0
    work: int = 0
    most_gates: tuple[int, ...] = ()

    @classmethod
    def of(cls, path: Path, options: Sequence[str] = (), more: Sequence[Path] = ()) -> "Stats":
        fields = json.loads(programs.run("circuitgen", "stats", "--json", *options, "--", path, *more))
        for side, ports in fields.pop("ports", {}).items():
            fields[f"{side[:-1]}_ports"] = [Port(**port) for port in ports]
        fields["synthesis"] = fields.get("synthesis") and json.dumps(fields["synthesis"])
        if "steps" in fields:
            most = [fields["most_gates"][form] for form in ("size", "depth")]
            fields |= {"gates": 0, "and_gates": 0, "and_depth": 0, "counted": False, "most_gates": most}
        return msgspec.convert(fields, cls)

    @classmethod
    def from_json(cls, text: str) -> "Stats":
        return msgspec.json.decode(text, type=cls)

    @property
    def named_inputs(self) -> tuple[Port, ...]:
        return self.input_ports or tuple(Port(f"in{number}", bits) for number, bits in enumerate(self.input_groups))

    @property
    def listed_outputs(self) -> list[list[object]]:
        """As a record has them."""
        return [] if self.no_numbers else [[*port[: 4 if port.elements else 3]] for port in self.output_ports]

    @property
    def all_groups(self) -> tuple[int, ...]:
        """The input groups as backends see them, where a universal circuit's programming is the first."""
        return (self.programming_bits, *self.input_groups) if self.programming_bits else self.input_groups

    @property
    def given_groups(self) -> list[int]:
        """The sizes of the groups that take an input."""
        return [size for size in self.input_groups if size]

    def check_batch(self, name: str, batch: int, evaluations: int = 1) -> None:
        """Raises UserError if that many instances, that often, are too much."""
        inputs = self.inputs + self.programming_bits
        batches.check(name, batch, gates=self.gates, and_gates=self.and_gates, inputs=inputs, outputs=self.outputs)
        if evaluations > (most := batches.MAX_TRIAL_BITS // max(1, batch * (inputs + self.outputs))):
            raise UserError(
                f"{evaluations:,} evaluations are too many for {name}: a trial may have {batches.MAX_TRIAL_BITS:,} "
                f"input and output bits in all, which allows at most {most:,}"
            )


@dataclass(frozen=True)
class Seats:
    """Whose the inputs and the output are."""

    # One party for each input group. The last one listed owns the rest too.
    owners: tuple[int, ...] = (0, 1)
    receivers: tuple[int, ...] = (0, 1)

    @classmethod
    def usual(cls, stats: Stats) -> "Seats":
        """Party 0 has the first group that is read, with the unread ones before it, and party 1 has the rest."""
        read = (group for group in range(len(stats.all_groups)) if group not in stats.unread_groups)
        return cls((0,) * (next(read, 0) + 1) + (1,), (1,) if stats.programming_bits else (0, 1))

    def owner(self, group: int) -> int:
        return self.owners[min(group, len(self.owners) - 1)]


@dataclass(frozen=True)
class Case:
    """One bit string for each group that is not empty, and the right output for them, one instance after another."""

    inputs: tuple[str, ...]
    expected: str
    batch: int = 1


@dataclass(frozen=True)
class CircuitFile:
    name: str
    path: Path
    stats: Stats
    seats: Seats
    # Another circuit's hash, if this one is to get the same seeded inputs.
    inputs_hash: str | None = field(default=None, kw_only=True)

    def seeded_case(self, seed: int, repetition: int, batch: int = 1) -> Case:
        """The same for every backend and network, and different from one repetition to the next.

        A larger batch begins with the instances of a smaller one.
        """
        self.stats.check_batch(self.name, batch)
        origin = f"{seed} {self.inputs_hash or self.stats.hash}"
        count, draw = self.stats.inputs, random.Random(f"{origin} {repetition}")
        values = [draw.getrandbits(count) for _ in range(batch)]
        if count <= _FEW_BITS:
            # All ones comes first: on no other input does a circuit of ANDs put out a 1. The other instances stay
            # random, because a pattern that repeats would hide a backend that mixes them up.
            others = random.Random(origin).sample(range(2**count - 1), 2**count - 1)
            values[0] = [2**count - 1, *others][repetition % 2**count]
        bounds = list(itertools.pairwise(itertools.accumulate(self.stats.given_groups, initial=0)))
        instances = (f"{value:0{count}b}" for value in values)
        return self._evaluated([bits[start:end] for bits in instances for start, end in bounds], batch)

    def further_cases(self, seed: int, repetition: int, batch: int, evaluations: int) -> list[Case]:
        """Fresh inputs for each evaluation after the first."""
        self.stats.check_batch(self.name, batch, evaluations)
        return [self.seeded_case(seed, repetition + each * _EVALUATION_STRIDE, batch) for each in range(1, evaluations)]

    def case(self, values: Sequence[str], batch: int = 1) -> Case:
        """Takes the groups of each instance in turn.

        Each is a bit string, or a number as `0x...` or `0d...`, whose least significant bit is on the first wire.
        Within an instance, `name=number` may stand anywhere.
        """
        self.stats.check_batch(self.name, batch)
        if self.stats.no_numbers and any(value.strip("01") for value in values):
            raise UserError(f"{self.name}: {self.stats.no_numbers}")
        if any("=" in value for value in values) and len(values) % batch == 0:
            values = [bits for instance in split(values, batch) for bits in _by_name(instance, self.stats.named_inputs)]
        wanted = self.stats.given_groups
        if batch > 1 and len(values) != batch * len(wanted):
            raise UserError(
                f"a batch of {batch} of {self.name} takes {batch * len(wanted)} inputs, "
                f"{len(wanted)} for each instance in turn, but got {len(values)}"
            )
        widths = itertools.chain(wanted * batch, itertools.repeat(0))
        inputs = [_bits(number, value, next(widths)) for number, value in enumerate(values, 1)]
        for number, instance in enumerate(split(inputs, batch)):
            if (sizes := [len(bits) for bits in instance]) != wanted:
                where = f" in instance {number}" if batch > 1 else ""
                raise UserError(
                    f"{self.name} takes {len(wanted)} inputs, of {wanted} bits, but got {sizes} bits{where}"
                )
        return self._evaluated(inputs, batch)

    def _evaluated(self, inputs: Sequence[str], batch: int) -> Case:
        options = ["--input-file=/dev/stdin", f"--batch={batch}"]
        if self.is_universal:
            options.append(f"--programming={programming_file(self.path)}")
        lines = programs.run("circuitgen", "eval", *options, "--", self.path, stdin="\n".join(inputs))
        return Case(tuple(inputs), lines.replace("\n", ""), batch)

    def sizes(self, batch: int = 1) -> Sizes:
        stats = self.stats
        second = sum(bits for group, bits in enumerate(stats.all_groups) if self.seats.owner(group) == 1)
        gates, inputs = (stats.gates, stats.and_gates, stats.and_depth), (sum(stats.all_groups) - second, second)
        return Sizes(*gates, inputs, stats.outputs, self.seats.receivers, stats.programming_bits, batch)

    def expected_for(self, case: Case, output: object) -> str:
        """The right output to hold a role's `output` against. A circuit has only one."""
        return case.expected

    @property
    def is_universal(self) -> bool:
        return self.stats.programming_bits > 0

    @property
    def has_one_party_input(self) -> bool:
        """Whether a party has no input that an output depends on."""
        stats = self.stats
        read = (group for group, size in enumerate(stats.all_groups) if size and group not in stats.unread_groups)
        return not self.is_universal and len(set(map(self.seats.owner, read))) < 2

    @functools.cached_property
    def _programming(self) -> str:
        return read_programming(self.path, programming_file(self.path))

    @functools.cached_property
    def _conversions(self) -> Path:
        folder = tempfile.mkdtemp(prefix="bench2pc-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)

    def file_in(self, file_format: str | None) -> Path:
        """The file as it is, or a conversion that is made once and lasts as long as this object."""
        if file_format is None:
            return self.path.absolute()
        if not (path := self._conversions / f"{file_format}.txt").exists():
            programs.run("circuitgen", "convert", f"--to={file_format}", f"--output={path}", "--", self.path)
        return path

    def input_of(self, party: int, case: Case) -> str:
        """The party's groups, joined, of one instance after another. Each instance has the programming."""
        owned = [self.seats.owner(group) == party for group, size in enumerate(self.stats.all_groups) if size]
        each = len(self.stats.given_groups)
        # A column is one group's bits in every instance.
        columns = [case.inputs[group::each] for group in range(each)]
        if self.is_universal:
            columns.insert(0, (self._programming,) * case.batch)
        return "".join(itertools.chain.from_iterable(zip(*itertools.compress(columns, owned), strict=True)))


def split(whole: _Parts, count: int) -> Iterator[_Parts]:
    each = len(whole) // count
    return (whole[part * each : (part + 1) * each] for part in range(count))


def _by_name(values: Sequence[str], ports: Sequence[Port]) -> list[str]:
    known, found = {port.name: port for port in ports if port.bits}, {}
    for name, _, text in (map(str.strip, value.rpartition("=")) for value in values):
        if not (port := known.get(name)) or name in found:
            raise UserError(f"give each input once, as name=number: {', '.join(known)}")
        found[name] = port.bits_of(text)
    if missing := known.keys() - found.keys():
        raise UserError(f"the input {min(missing)} is missing")
    return [found[name] for name in known]


def _bits(number: int, value: str, width: int) -> str:
    if re.fullmatch("[01]+", value):
        return value
    if not re.fullmatch("0[xX][0-9a-fA-F]+|0[dD][0-9]{1,4000}", value):
        raise UserError(f"input {number} must be a string of 0 and 1, or a number such as 0x2a or 0d42")
    integer = int(value[2:], 16 if value[1] in "xX" else 10)
    if width and integer >> width:
        raise UserError(f"input {number} does not fit its group of {width} bits")
    return f"{integer:0{width}b}"[::-1]
