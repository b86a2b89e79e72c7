"""What is evaluated. A `CircuitSource` says how to make a circuit. A `StudySource` and a `NumpySource` are such.

A `Workload` is a source with what the user chose for it: a name, seats, batches and backends. It makes a `CircuitFile`,
which trials run on. Of a NumPy function, and under `optimise: best`, each of its `forms` does.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from bench2pc.base.errors import UserError
from bench2pc.workloads import batches
from bench2pc.workloads.circuits import CircuitFile, Seats, Stats
from bench2pc.workloads.numpy_source import NumpyFile, NumpySource
from bench2pc.workloads.sources import FORMS, CircuitSource, Generated, UserFile, with_both_forms
from bench2pc.workloads.study_source import WORDS, StudyFile, StudySource


@dataclass(frozen=True)
class Workload:
    name: str
    source: CircuitSource
    # None for the usual ones.
    seats: Seats | None = None
    # The sizes of the batches that a run measures it in.
    batches: tuple[int, ...] = (1,)
    # The backends that a run measures it with, by name or with their variant. None for all.
    backends: tuple[str, ...] | None = None
    # Of one of several forms: which it is, and the hash from which the inputs of all are drawn.
    form: str | None = None
    inputs_hash: str | None = None

    @classmethod
    def of(cls, source: CircuitSource) -> "Workload":
        """Under its usual name, which for both forms is that of the first."""
        both = with_both_forms(source)
        return cls((both.in_form(FORMS[0]) if both else source).name, source)

    @cached_property
    def forms(self) -> tuple["Workload", ...]:
        """What is measured for it. Two forms that are the same circuit are one, which names no form."""
        if isinstance(function := self.source, NumpySource):
            shared = replace(self, seats=self.seats or Seats.usual(function.words), inputs_hash=function.words.hash)
            return tuple(replace(shared, source=function.in_form(form), form=form) for form in function.forms)
        if not (both := with_both_forms(self.source)):
            return (self,)
        size, depth = both.in_form("size"), both.in_form("depth")
        if (stats := size.stats).hash == depth.stats.hash:
            return (replace(self, source=size),)
        shared = replace(self, seats=self.seats or Seats.usual(stats), inputs_hash=stats.hash)
        return tuple(replace(shared, source=each, form=form) for form, each in zip(FORMS, (size, depth), strict=True))

    def in_form(self, form: str) -> "Workload":
        if found := [each for each in self.forms if each.form == form]:
            return found[0]
        raise UserError(f"{self.name} has no {form} form")

    @property
    def labels(self) -> Mapping[str, Any]:
        """Columns for the records, beside the name."""
        return {**self.source.labels, **({"form": self.form} if self.form else {})}

    def check_batch(self, batch: int) -> None:
        """Refuses what is known to be too much before the circuit is made. `Stats.check_batch` has the last word."""
        source = self.source
        if isinstance(source, UserFile):
            source.stats.check_batch(self.name, batch)
        elif isinstance(source, NumpySource):
            source.words.check_batch(self.name, batch)
        elif isinstance(source, Generated):
            and_gates = source.gates if source.kind == "and" else 0
            batches.check(self.name, batch, gates=source.gates, and_gates=and_gates)

    def excess(self, batch: int) -> str | None:
        """Why this form is too large to be run, although another form may not be."""
        return self.source.excess(batch) if isinstance(self.source, NumpySource) else None

    def make(self, path: Path) -> CircuitFile:
        self._require_one_form()
        self.source.write(path)
        if isinstance(self.source, NumpySource) and self.source.form == WORDS:
            return self.circuit(path, self.source.words)
        return self.circuit(path, self.source.stats(path) if isinstance(self.source, StudySource) else Stats.of(path))

    def circuit(self, path: Path, stats: Stats) -> CircuitFile:
        """The circuit that `make` has made."""
        self._require_one_form()
        if isinstance(self.source, StudySource):
            return StudyFile(self.name, path, stats, self.seats or self.source.seats, self.source)
        if isinstance(self.source, NumpySource):
            words = self.source.words
            stats = replace(stats, input_ports=words.input_ports, no_numbers=None, unread_groups=words.unread_groups)
            seats = self.seats or Seats.usual(words)
            return NumpyFile(self.name, path, stats, seats, self.source, inputs_hash=self.inputs_hash)
        if isinstance(self.source, UserFile):
            stats = replace(stats, input_ports=self.source.stats.input_ports, no_numbers=self.source.stats.no_numbers)
        return CircuitFile(self.name, path, stats, self.seats or Seats.usual(stats), inputs_hash=self.inputs_hash)

    def _require_one_form(self) -> None:
        if with_both_forms(self.source):
            raise UserError(f"{self.source.name} stands for two circuits: ask for optimise=size or optimise=depth")
        if isinstance(self.source, NumpySource) and not self.source.form:
            raise UserError(f"{self.name} is a NumPy function, which has several forms, and this takes one circuit")
