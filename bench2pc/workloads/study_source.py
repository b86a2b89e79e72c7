"""Workloads that a study registers. Such a one draws its own inputs, and knows the right output."""

import hashlib
import json
import random
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, ClassVar, Protocol

from bench2pc.base.digests import fingerprint
from bench2pc.base.errors import UserError
from bench2pc.base.units import parse_count
from bench2pc.records import provenance, traits
from bench2pc.workloads.circuits import Case, CircuitFile, Seats, Stats, split
from bench2pc.workloads.integers import check_range

# The family of every circuit file, and that of every program on words.
CIRCUIT, WORDS = "circuit", traits.WORDS


def ranged(least: int, most: int, default: Any = MISSING) -> Any:
    """A parameter of a `StudySource` that is refused outside this range."""
    return field(default=default, metadata={"range": (least, most)})


@dataclass(frozen=True)
class StudySource(ABC):
    """Its fields are its parameters, each an `int` or a `str`. `__post_init__` refuses with ValueError."""

    study: ClassVar[str]
    family: ClassVar[str]
    seats: ClassVar[Seats] = Seats()
    # Whether `write` makes a circuit file, which any backend for circuits can then run.
    is_circuit: ClassVar[bool] = False

    def __post_init__(self) -> None:
        for each in fields(self):
            if "range" in each.metadata:
                check_range(each.name, getattr(self, each.name), *each.metadata["range"])

    @classmethod
    def keys(cls) -> tuple[list[str], list[str]]:
        """The parameters that must be given, and the others."""
        required = [each.name for each in fields(cls) if each.default is MISSING]
        return required, [each.name for each in fields(cls) if each.name not in required]

    @classmethod
    def read(cls, key: str, value: object) -> int | str:
        """A parameter as the user wrote it."""
        return str(value) if any(each.name == key and each.type is str for each in fields(cls)) else parse_count(value)

    @property
    def name(self) -> str:
        values = ((each.name, getattr(self, each.name), each.default) for each in fields(self))
        words = (f"{key}={value}" for key, value, usual in values if value != usual)
        return f"{self.family}:{','.join(words)}".rstrip(":")

    @property
    def labels(self) -> Mapping[str, Any]:
        return {"study": self.study, "structure": self.family, "parameters": asdict(self)}

    def identity(self) -> str:
        return fingerprint(self.name, provenance.study_code(self.study))

    def write(self, path: Path) -> None:
        """The file that `{circuit}` names. By default it has the family, as `workload`, and the parameters."""
        path.write_text(json.dumps({"workload": self.family, **asdict(self)}))

    def stats(self, path: Path) -> Stats:
        """Without a circuit file, the sizes are those of a drawn instance. Override it if drawing one is slow."""
        if self.is_circuit:
            return Stats.of(path)
        inputs = self.draw(random.Random(0))
        return self.uncounted([len(bits) for bits in inputs], len(self.evaluate(inputs)))

    def uncounted(self, input_groups: Sequence[int], outputs: int) -> Stats:
        digest = hashlib.sha256(self.name.encode()).hexdigest()
        return Stats(sum(input_groups), tuple(input_groups), outputs, 0, 0, 0, digest, counted=False)

    @abstractmethod
    def draw(self, chance: random.Random) -> Sequence[str]:
        """One instance's input: a bit string for each group that is not empty."""

    @abstractmethod
    def evaluate(self, inputs: Sequence[str]) -> str:
        """That instance's output bits, computed in the clear. Raises ValueError for an input that is not allowed."""

    def is_also_right(self, inputs: Sequence[str], output: str) -> bool:
        """For a task with several right answers: whether these bits, as many as `evaluate` gives, are one of them."""
        return False


def families(source: object) -> tuple[str, ...]:
    """A backend that accepts one of these can run the workload."""
    if not isinstance(source, StudySource):
        return getattr(source, "families", (CIRCUIT,))
    return (source.family, CIRCUIT) if source.is_circuit else (source.family,)


class Task(Protocol):
    def draw(self, chance: random.Random) -> Sequence[str]: ...

    def evaluate(self, inputs: Sequence[str]) -> str: ...


@dataclass(frozen=True)
class DrawnFile(CircuitFile):
    """Its task draws the inputs, and gives the right output."""

    task: Task

    def seeded_case(self, seed: int, repetition: int, batch: int = 1) -> Case:
        self.stats.check_batch(self.name, batch)
        chance = random.Random(f"{seed} {self.inputs_hash or self.stats.hash} {repetition}")
        return self._evaluated([bits for _ in range(batch) for bits in self.task.draw(chance)], batch)

    def _evaluated(self, inputs: Sequence[str], batch: int) -> Case:
        try:
            return Case(tuple(inputs), "".join(map(self.task.evaluate, split(inputs, batch))), batch)
        except ValueError as error:
            raise UserError(f"{self.name}: {error}") from None


@dataclass(frozen=True)
class StudyFile(DrawnFile):
    task: StudySource

    def expected_for(self, case: Case, output: object) -> str:
        if not isinstance(output, str) or len(output) != len(case.expected) or output.strip("01"):
            return case.expected
        inputs, outputs = split(case.inputs, case.batch), split(output, case.batch)
        return "".join(
            given if given != own and self.task.is_also_right(instance, given) else own
            for instance, given, own in zip(inputs, outputs, split(case.expected, case.batch), strict=True)
        )
