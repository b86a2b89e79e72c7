"""Workloads: a circuit's source, its name, and whose its inputs and output are."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench2pc import batches, studies
from bench2pc.circuits import Circuit, Seats, Stats
from bench2pc.errors import UserError
from bench2pc.sources import FUNCTIONS, STRUCTURES, Function, Generated, Source, Universal, UserFile
from bench2pc.tasks import Task, TaskCircuit
from bench2pc.units import COMMA_IS_AMBIGUOUS, parse_count


@dataclass(frozen=True)
class Workload:
    name: str
    source: Source
    # None for the usual ones.
    seats: Seats | None = None
    # The sizes of the batches that a run measures it in.
    batches: tuple[int, ...] = (1,)
    # The backends that a run measures it with, by name or with their variant. None for all.
    backends: tuple[str, ...] | None = None

    def check_batch(self, batch: int) -> None:
        """Refuses what is known to be too much before the circuit is made. `Stats.check_batch` has the last word."""
        source = self.source
        if isinstance(source, UserFile):
            source.stats.check_batch(self.name, batch)
        elif isinstance(source, Generated):
            and_gates = source.gates if source.kind == "and" else 0
            batches.check(self.name, batch, gates=source.gates, and_gates=and_gates)

    def make(self, path: Path) -> Circuit:
        self.source.write(path)
        return self.circuit(path, self.source.stats(path) if isinstance(self.source, Task) else Stats.of(path))

    def circuit(self, path: Path, stats: Stats) -> Circuit:
        """The circuit that `make` has made."""
        if isinstance(self.source, Task):
            return TaskCircuit(self.name, path, stats, self.seats or self.source.seats, self.source)
        return Circuit(
            self.name, path, stats, self.seats or Seats(receivers=(1,) if stats.programming_bits else (0, 1))
        )


def parse_workload(text: str, programming: Path | None = None) -> Workload:
    """A circuit file, or a built-in name with parameters, such as `parallel:kind=and,gates=10000` or `aes128`."""
    name, _, parameters = text.partition(":")
    source: Source
    if Path(text).is_file():
        source = UserFile.read(Path(text), programming)
    elif name not in (*STRUCTURES, *FUNCTIONS, "universal") and name not in studies.tasks():
        raise UserError(f"{text} is neither a file nor a built-in workload, such as parallel:kind=and,gates=10000")
    elif programming:
        raise UserError(f"a programming goes with a universal circuit's file, and {text} is built in")
    else:
        try:
            source = _built_in(name, parameters)
        except ValueError as error:
            raise UserError(f"{text}: {error}") from None
    return Workload(source.name, source)


def check_keys(name: str, keys: Collection[str], required: Sequence[str], optional: Sequence[str]) -> None:
    faults = [
        *(f"the key {key!r} is unknown" for key in keys if key not in (*required, *optional)),
        *(["a key is given twice"] if len(set(keys)) < len(keys) else []),
        *(f"the key {key!r} is missing" for key in required if key not in keys),
    ]
    if faults:
        expected = f"{name}:{','.join(f'{key}=...' for key in required)}".rstrip(":")
        raise ValueError(
            f"{faults[0]}; expected {expected}" + f", and perhaps {' or '.join(optional)}" * bool(optional)
        )


def _built_in(name: str, parameters: str) -> Source:
    def parsed(required: Sequence[str], optional: Sequence[str]) -> dict[str, str]:
        pairs = [[part.strip() for part in item.partition("=")] for item in parameters.split(",") if item]
        if re.search(r"\d,\d", parameters):
            raise ValueError(COMMA_IS_AMBIGUOUS)
        check_keys(name, [key for key, _, _ in pairs], required, optional)
        return {key: value for key, _, value in pairs}

    if name not in (*STRUCTURES, *FUNCTIONS, "universal"):
        task = studies.tasks()[name]
        return task.parse(parsed(*task.keys()))
    if name in FUNCTIONS:
        values = parsed([], ["bits", "optimise"])
        return Function(name, parse_count(values["bits"]) if "bits" in values else None, values.get("optimise", "size"))
    choice = "construction" if name == "universal" else "kind"
    values = parsed([choice, "gates"], ["seed"])
    gates, seed = parse_count(values["gates"]), parse_count(values.get("seed", 0))
    return (
        Universal(values[choice], gates, seed) if name == "universal" else Generated(name, values[choice], gates, seed)
    )
