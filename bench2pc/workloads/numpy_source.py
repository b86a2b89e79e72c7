"""A NumPy function as a workload. It is traced when it is read, and has a form on words and two on gates."""

import functools
import json
import random
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bench2pc.base import programs
from bench2pc.base.digests import fingerprint
from bench2pc.base.errors import UserError
from bench2pc.workloads import batches, plans
from bench2pc.workloads.applications import FILES
from bench2pc.workloads.circuits import Stats
from bench2pc.workloads.plans import Plan
from bench2pc.workloads.plans.costs import Table, Wire
from bench2pc.workloads.sources import (
    BEST,
    FORMS,
    MAX_GATES,
    OPTIMISATIONS,
    PAST_THE_LIMIT,
    made_by_circuitgen,
    printable,
)
from bench2pc.workloads.study_source import CIRCUIT, WORDS, DrawnFile

if TYPE_CHECKING:
    from bench2pc.workloads.numpy_function import NumpyFunction

# The seeds on which a program is held against NumPy.
_PROBES = (0, 1)


def is_python(path: Path) -> bool:
    return path.suffix.lower() == ".py"


@dataclass
class _Cache:
    """What the forms of a function share. The user's code is loaded again in each process."""

    function: "NumpyFunction | None" = None
    gates: dict[str, Stats | str] = field(default_factory=dict)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return _Cache, (None, self.gates)


@dataclass(frozen=True)
class NumpySource:
    """It holds the file's text and the program, so that a change to the file cannot reach a run that is under way."""

    path: Path
    text: bytes = field(repr=False)
    # Those that the user gave.
    parameters: tuple[tuple[str, str], ...]
    # The content of the program's file, and its statistics.
    program: str = field(repr=False)
    words: Stats
    # Changes with what `inputs` draws.
    draws_hash: str
    # The numbers and words among all parameters, with the defaults.
    values: Mapping[str, Any] = field(compare=False)
    application: str | None = None
    # The forms on gates that it has.
    optimise: str = BEST
    # None while it stands for all of its forms.
    form: str | None = None
    _cache: _Cache = field(default_factory=_Cache, compare=False, repr=False)

    @classmethod
    def read(cls, where: Path | str, parameters: Mapping[str, str], optimise: str | None = None) -> "NumpySource":
        """From a file, or from an application's name."""
        if optimise not in (None, *OPTIMISATIONS):
            raise UserError(f"optimise={optimise}: expected size, depth or best")
        path, application = (where.absolute(), None) if isinstance(where, Path) else (FILES[where], where)
        try:
            text = path.read_bytes()
        except OSError as error:
            raise UserError(f"cannot read {where}: {error.strerror}") from None
        function = _loaded(path, text, parameters)
        with _written(program := _text(traced := function.traced()), path) as file:
            words = replace(Stats.of(file), unread_groups=_unread_inputs(traced))
        function.check_seeding()
        given = tuple((name, str(function.parameters[name])) for name in parameters)
        values = {name: each for name, each in function.parameters.items() if isinstance(each, int | float | str)}
        known = (program, words, _draws_hash(function), values, application, optimise or BEST)
        return cls(path, text, given, *known, _cache=_Cache(function))

    @property
    def name(self) -> str:
        words = ["=".join(pair) for pair in self.parameters]
        if self.optimise != BEST:
            words.append(f"optimise={self.optimise}")
        return printable(f"{self.application or self.path.stem}:{','.join(words)}".rstrip(":"))

    @property
    def labels(self) -> Mapping[str, Any]:
        known = {"program_hash": self.words.hash, "parameters": dict(self.values), "structure": self.application}
        return {name: each for name, each in known.items() if each} | {"output_ports": self.words.listed_outputs}

    @property
    def forms(self) -> tuple[str, ...]:
        return (self.form,) if self.form else (WORDS, *(FORMS if self.optimise == BEST else [self.optimise]))

    @property
    def families(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(WORDS if form == WORDS else CIRCUIT for form in self.forms))

    def in_form(self, form: str) -> "NumpySource":
        return replace(self, form=form)

    def identity(self) -> str:
        return made_by_circuitgen(self.words.hash, self.draws_hash, self.form)

    def _gates(self, form: str) -> Stats | str:
        """Their statistics, for which they are made, or why there are none."""
        if form not in self._cache.gates:
            try:
                with _written(self.program, self.path) as file:
                    self._cache.gates[form] = Stats.of(file, [f"--optimise={form}"])
            except UserError as error:
                if PAST_THE_LIMIT not in str(error):
                    raise
                self._cache.gates[form] = str(error).removeprefix(f"{self.path}: ")
        return self._cache.gates[form]

    @property
    def stats(self) -> Stats:
        """Of its form. Where that has no gates, they are the program's."""
        gates = self._gates(self.form) if self.form in FORMS else None
        return gates if isinstance(gates, Stats) else self.words

    def excess(self, batch: int = 1) -> str | None:
        """Why its gates cannot be run in such a batch. They are made only if their upper bound leaves that open."""
        if self.form not in FORMS:
            return None
        most = self.words.most_gates[FORMS.index(self.form)]
        if most <= MAX_GATES and most * batch <= batches.MAX_AND_GATES:
            return None
        if isinstance(gates := self._gates(self.form), str):
            return f"It runs gates, and {self.name} is too large for them: {gates}."
        try:
            gates.check_batch(self.name, batch)
        except UserError as error:
            return f"It runs gates, and on them {error}."
        return None

    def write(self, path: Path) -> None:
        """Gates past the limit have no trial, and their records need only the program."""
        if self.form in FORMS and not self.excess():
            with _written(self.program, self.path) as file:
                options = ("--to=bristol-exact", f"--optimise={self.form}", f"--output={path}")
                programs.run("circuitgen", "convert", *options, "--", file)
        else:
            path.write_text(self.program)
        self._check(path)

    def _check(self, path: Path) -> None:
        """So that no backend is blamed for a fault in tracing, or in making the gates."""
        draws = [self._function.draw(seed) for seed in _PROBES]
        words = ("eval", "--input-file=/dev/stdin", f"--batch={len(draws)}", "--", path)
        found = programs.run("circuitgen", *words, stdin="\n".join(bits for draw in draws for bits in draw))
        if found.split() != [self.evaluate(draw) for draw in draws]:
            raise UserError(
                f"{self.path}: NumPy and the traced program give different outputs. `function` must compute on its "
                "arguments alone, without random numbers or state that it keeps between calls. If it does, this is a "
                "fault of bench2pc: please report it with the file"
            )

    @property
    def _function(self) -> "NumpyFunction":
        if not self._cache.function:
            function = _loaded(self.path, self.text, dict(self.parameters))
            if _text(function.traced()) != self.program or _draws_hash(function) != self.draws_hash:
                raise UserError(
                    f"{self.path} computes something else than when the run began. Run again if a module or a file "
                    "that it reads has changed, and give a seed to any random numbers in its constants"
                )
            self._cache.function = function
        return self._cache.function

    def draw(self, chance: random.Random) -> Sequence[str]:
        return self._function.draw(chance.getrandbits(128))

    def evaluate(self, inputs: Sequence[str]) -> str:
        return self._function.evaluate(inputs)


def _loaded(path: Path, text: bytes, parameters: Mapping[str, str]) -> "NumpyFunction":
    # NumPy takes a while to load, and a command on circuits has no need of it.
    from bench2pc.workloads.numpy_function import NumpyFunction

    return NumpyFunction(path, text, parameters)


def _unread_inputs(program: dict[str, Any]) -> tuple[int, ...]:
    """The numbers of those that no output depends on, from the content of a program's file."""

    def read(fields: object) -> set[int]:
        if isinstance(fields, dict):
            return {fields["step"]}
        parts = fields if isinstance(fields, list | tuple) else ()
        return {step for part in parts if not isinstance(part, int) for step in read(part)}

    operands = [list(step["op"].values()) for step in program["steps"] if step["op"] != "input"]
    return tuple(sorted({*range(len(program["input_names"]))} - read(operands) - {*program["outputs"]}))


def _text(program: Mapping[str, object]) -> str:
    return json.dumps(program, separators=(",", ":"))


def _draws_hash(function: "NumpyFunction") -> str:
    return fingerprint([function.draw(seed) for seed in _PROBES])


@contextmanager
def _written(program: str, source: Path) -> Iterator[Path]:
    """A file with the program. A complaint about that file names the `source` instead."""
    with tempfile.TemporaryDirectory(prefix="bench2pc-") as scratch:
        (file := Path(scratch, "program.json")).write_text(program)
        try:
            yield file
        except UserError as error:
            raise UserError(str(error).replace(str(file), str(source))) from None


@dataclass(frozen=True)
class NumpyFile(DrawnFile):
    """One form of a function."""

    task: NumpySource

    @functools.cached_property
    def program(self) -> Path:
        """The file with its program on words, whichever form this is. It lasts as long as this object."""
        (path := self._conversions / "program.json").write_text(self.task.program)
        return path

    @functools.cached_property
    def _plans(self) -> dict[str, Plan]:
        return {}

    def plan(self, table: Table, sharing: str, wire: Wire, batch: int) -> Plan:
        if (key := repr((table, sharing, wire, batch))) not in self._plans:
            self._plans[key] = plans.make(self.program, self.seats.owners, table, sharing, wire, batch)
        return self._plans[key]

    def schedule(self, plan: Plan, batch: int = 1) -> Path:
        """The file is made once, and lasts as long as this object."""
        if not (path := self._conversions / f"{fingerprint(plan.text)}-{batch}.schedule").exists():
            options = (f"--owners={','.join(map(str, self.seats.owners))}", f"--batch={batch}", f"--output={path}")
            programs.run("circuitgen", "schedule", *options, "--", self.program, stdin=plan.text)
        return path

    def file_in(self, file_format: str | None) -> Path:
        """A format is one of gates."""
        return self.program if self.task.form == WORDS else super().file_in(file_format)
