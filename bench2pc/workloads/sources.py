"""Where a circuit comes from, before it is a file."""

import json
import math
import re
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from bench2pc.base import programs
from bench2pc.base.digests import file_sha256, fingerprint
from bench2pc.base.errors import UserError
from bench2pc.workloads.circuits import Stats, programming_file, read_programming

STRUCTURES = ("sequential", "parallel", "random", "wide")
KINDS = ("and", "xor", "mixed")
MAX_GATES = 100_000_000
# How circuitgen's refusal of a program with too many gates is known.
PAST_THE_LIMIT = "gates, and the limit is"
# Half of the limit on a circuit's inputs.
_MAX_WIDE_GATES = 5_000_000
FUNCTIONS = ("adder", "comparator", "equality", "multiplier", "hamming", "aes128", "sha256")
FIXED_WIDTH = ("aes128", "sha256")
FORMS = ("size", "depth")
# Stands for both forms.
BEST = "best"
OPTIMISATIONS = (*FORMS, BEST)
ONE_FORM_IS_HIDDEN = "a universal circuit hides one form of a function, so optimise must be size or depth"
CONSTRUCTIONS = ("valiant", "liu")
# Keeps a universal circuit's programming bits within the limit on a circuit's inputs.
MAX_UNIVERSAL_SIZE = 130_000
# Past these many gates, a function's programming is sure to be too long, so compiling it would be in vain.
_MAX_HIDDEN_GATES = {"valiant": 140_000, "liu": 210_000}
# What would break a table's row, or cannot be written as UTF-8.
_NOT_IN_NAMES = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


class CircuitSource(Protocol):
    """Makes a circuit file, and beside a universal one its `programming_file`."""

    @property
    def name(self) -> str:
        """What the circuit is called unless the user says otherwise."""

    @property
    def labels(self) -> Mapping[str, Any]:
        """Columns for the records, beside the name."""

    def identity(self) -> str:
        """Changes whenever the circuit may have, and can be had without making it."""

    def write(self, path: Path) -> None: ...


def made_by_circuitgen(*parts: object) -> str:
    return fingerprint(parts, file_sha256(programs.installed("circuitgen")))


def printable(name: str) -> str:
    return _NOT_IN_NAMES.sub(lambda found: ascii(found[0])[1:-1], name)


def _check_choice(what: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ValueError(f"the {what} must be one of {', '.join(choices)}")


@dataclass(frozen=True)
class Generated:
    structure: str
    kind: str
    gates: int
    seed: int = 0

    def __post_init__(self) -> None:
        _check_choice("kind", self.kind, KINDS)
        if not 1 <= self.gates <= MAX_GATES:
            raise ValueError(f"a circuit has from 1 to {MAX_GATES:,} gates")
        if self.structure == "parallel" and (side := math.isqrt(self.gates)) ** 2 != self.gates:
            raise ValueError(
                f"a parallel circuit needs a square number of gates, such as {side**2} or {(side + 1) ** 2}"
            )
        if self.structure == "wide" and self.gates > _MAX_WIDE_GATES:
            raise ValueError(f"a wide circuit has at most {_MAX_WIDE_GATES:,} gates")
        if self.seed and self.structure != "random":
            raise ValueError("only a random circuit has a seed")

    @property
    def name(self) -> str:
        return f"{self.structure}:kind={self.kind},gates={self.gates}" + (f",seed={self.seed}" if self.seed else "")

    @property
    def labels(self) -> Mapping[str, str | int]:
        return {"structure": self.structure, "kind": self.kind, "size": self.gates}

    def regular_stats(self) -> Stats:
        """Of any but a random circuit, without making it, and so without its hash."""
        if self.structure == "wide":
            count = self.gates
            ands = {"and": count, "mixed": (count + 1) // 2, "xor": 0}[self.kind]
            return Stats(2 * count, (count, count), count, count, ands, min(1, ands), hash="")
        layers = self.gates if self.structure == "sequential" else math.isqrt(self.gates)
        width, depth = self.gates // layers, {"and": layers, "mixed": (layers + 1) // 2, "xor": 0}[self.kind]
        return Stats(2, (1, 1), width, self.gates, depth * width, depth, hash="")

    def identity(self) -> str:
        return made_by_circuitgen(self)

    def write(self, path: Path) -> None:
        options = (f"--{name}={getattr(self, name)}" for name in ("structure", "kind", "gates", "seed"))
        programs.run("circuitgen", "generate", *options, f"--output={path}")


@dataclass(frozen=True)
class Function:
    function: str
    bits: int | None = None
    optimise: str = "size"

    def __post_init__(self) -> None:
        _check_choice("optimisation", self.optimise, OPTIMISATIONS)
        if self.bits is not None and self.function in FIXED_WIDTH:
            raise ValueError(f"{self.function} has a fixed width, so it takes no bits")
        if self.bits is not None and not 1 <= self.bits <= (most := 1024 if self.function == "multiplier" else 65_536):
            raise ValueError(f"{self.function} takes from 1 to {most:,} bits")

    @property
    def name(self) -> str:
        words = [] if self.function in FIXED_WIDTH else [f"bits={self.bits or 32}"]
        if self.optimise != "size":
            words.append(f"optimise={self.optimise}")
        return f"{self.function}:{','.join(words)}".rstrip(":")

    @property
    def labels(self) -> Mapping[str, str | int]:
        return {"structure": self.function, "kind": self.optimise}

    def in_form(self, form: str) -> "Function":
        return replace(self, optimise=form)

    @property
    def stats(self) -> Stats:
        """It makes the circuit to find them."""
        with tempfile.TemporaryDirectory(prefix="bench2pc-") as scratch:
            self.write(path := Path(scratch, "circuit.txt"))
            return Stats.of(path)

    def identity(self) -> str:
        return made_by_circuitgen(self.name)

    def write(self, path: Path) -> None:
        width = [f"--bits={self.bits}"] if self.bits else []
        programs.run("circuitgen", "function", self.function, *width, f"--optimise={self.optimise}", f"--output={path}")


@dataclass(frozen=True)
class Universal:
    """A universal circuit that is programmed to be `function`, or a random function of that size."""

    construction: str
    function: CircuitSource | int
    seed: int = 0
    pad_to: int | None = None

    def __post_init__(self) -> None:
        _check_choice("construction", self.construction, CONSTRUCTIONS)
        if isinstance(self.function, int) and not 3 <= self.function <= MAX_UNIVERSAL_SIZE:
            raise ValueError(
                f"the size counts an input, an output and the gates, and is from 3 to {MAX_UNIVERSAL_SIZE:,}"
            )
        if is_universal(self.function):
            raise ValueError("the circuit is universal already")
        if with_both_forms(self.function):
            raise ValueError(ONE_FORM_IS_HIDDEN)
        if max(self.pad_to or 0, _least_reduced_gates(self.function)) > (most := _MAX_HIDDEN_GATES[self.construction]):
            raise ValueError(f"{self.construction} can hide at most {most:,} gates, with any padding")

    @property
    def name(self) -> str:
        more = "".join(f",{key}={value}" for key, value in (("seed", self.seed), ("pad_to", self.pad_to)) if value)
        if isinstance(self.function, int):
            return f"universal:construction={self.construction},gates={self.function}{more}"
        return f"{self.function.name}, hidden ({self.construction}{more})"

    @property
    def labels(self) -> Mapping[str, str | int]:
        size = {"size": self.function} if isinstance(self.function, int) and not self.pad_to else {}
        return {"structure": "universal", "kind": self.construction, **size}

    def identity(self) -> str:
        function = self.function if isinstance(self.function, int) else self.function.identity()
        return made_by_circuitgen(self.construction, function, self.seed, self.pad_to)

    def write(self, path: Path) -> None:
        options = [f"--construction={self.construction}", f"--output={path}", f"--programming={programming_file(path)}"]
        options += [f"--pad-to={self.pad_to}"] if self.pad_to else []
        if isinstance(self.function, int):
            programs.run("circuitgen", "universal", *options, f"--random={self.function}", f"--seed={self.seed}")
        else:
            # The function is as secret as its programming, also while it is being written.
            with tempfile.TemporaryDirectory(prefix="bench2pc-") as private:
                self.function.write(written := Path(private, "function"))
                (source := path.with_suffix(".function")).unlink(missing_ok=True)
                source.touch(mode=0o600)
                shutil.copyfile(written, source)
            programs.run("circuitgen", "universal", *options, "--", source)


def _least_reduced_gates(function: CircuitSource | int) -> int:
    """As far as it is known before the circuit is made."""
    if isinstance(function, UserFile):
        return function.stats.and_gates
    return function.gates if isinstance(function, Generated) else 0


@dataclass(frozen=True)
class Reading:
    """How a file is read. The first four are for Verilog."""

    more: tuple[Path, ...] = ()
    top: str | None = None
    parameters: tuple[tuple[str, str], ...] = ()
    optimise: str | None = None
    inputs: tuple[int, ...] = ()
    recover_xors: bool = False

    @property
    def options(self) -> list[str]:
        """Of both forms, these read the first."""
        form = FORMS[0] if self.optimise == BEST else self.optimise
        given = {"top": self.top, "optimise": form, "inputs": ",".join(map(str, self.inputs))}
        words = [f"--{name}={value}" for name, value in given.items() if value]
        words += [f"--parameter={name}={value}" for name, value in self.parameters]
        return [*words, "--recover-xors"] if self.recover_xors else words

    @property
    def as_keys(self) -> dict[str, Any]:
        """Of a config's entry, apart from the files."""
        keys: dict[str, Any] = {"top": self.top, "parameters": dict(self.parameters), "optimise": self.optimise}
        keys |= {"inputs": list(self.inputs), "recover_xors": self.recover_xors}
        return {key: value for key, value in keys.items() if value}

    @property
    def suffix(self) -> str:
        """What changes the gates goes with the circuit's name."""
        flags = {f"optimise={self.optimise}": self.optimise not in (None, "size"), "recover_xors": self.recover_xors}
        words = [*map("=".join, self.parameters), *(word for word, is_set in flags.items() if is_set)]
        return f":{','.join(words)}".rstrip(":")


@dataclass(frozen=True)
class UserFile:
    path: Path
    stats: Stats
    programming: Path | None = None
    # Of the programming's bits, so that the way its file was saved makes no difference.
    programming_hash: str | None = None
    reading: Reading = Reading()

    @classmethod
    def read(cls, path: Path, programming: Path | None = None, reading: Reading = Reading()) -> "UserFile":
        stats = Stats.of(path, reading.options, reading.more)
        if programming is None:
            if stats.programming_bits:
                raise UserError(f"{path} is a universal circuit, so it needs its programming file too")
            return cls(path.absolute(), stats, reading=reading)
        return cls(path.absolute(), stats, programming.absolute(), fingerprint(read_programming(path, programming)))

    @property
    def name(self) -> str:
        return printable(self.path.stem + self.reading.suffix)

    @property
    def labels(self) -> Mapping[str, Any]:
        stats = self.stats
        known = {
            "structure": self.programming and "universal",
            "synthesis": stats.synthesis and json.loads(stats.synthesis),
            "hidden_xors": stats.hidden_xors,
            "output_ports": stats.listed_outputs,
        }
        return {name: each for name, each in known.items() if each}

    def in_form(self, form: str) -> "UserFile":
        reading = replace(self.reading, optimise=form)
        if reading.options == self.reading.options:
            return replace(self, reading=reading)
        return UserFile.read(self.path, self.programming, reading)

    def identity(self) -> str:
        """Unread groups move the default owners, so trials that took no account of them are not found again."""
        unread = "".join(f" {group}" for group in self.stats.unread_groups)
        return self.stats.hash + (self.programming_hash or "") + unread

    def write(self, path: Path) -> None:
        """A copy, so that a change to the file cannot reach a run that is under way."""
        if self.stats.netlist:
            words = ("convert", "--to=bristol-exact", f"--output={path}", *self.reading.options)
            programs.run("circuitgen", *words, "--", self.path, *self.reading.more)
        else:
            shutil.copyfile(self.path, path)
        if self.programming:
            programming_file(path).touch(mode=0o600)
            shutil.copyfile(self.programming, programming_file(path))
        # A conversion changes the hash of a MUX, which Verilog never has.
        if self.stats.netlist and not self.stats.synthesis:
            again = UserFile.read(self.path, None, self.reading)
        else:
            again = UserFile.read(path, self.programming and programming_file(path))
        if again.identity() != self.identity():
            raise UserError(f"{self.path} has changed since the run began: run again")


def with_both_forms(source: object) -> Function | UserFile | None:
    """The source, if it has `optimise: best`."""
    if isinstance(source, Function):
        return source if source.optimise == BEST else None
    return source if isinstance(source, UserFile) and source.reading.optimise == BEST else None


def is_universal(source: object) -> bool:
    return isinstance(source, Universal) or (isinstance(source, UserFile) and source.programming is not None)
