"""All that the advisor knows: each backend, with its cells and its model if it has any."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

from bench2pc.advisor.backend_model import BackendModel
from bench2pc.advisor.demand import Demand
from bench2pc.advisor.samples import Sample, require_alike, samples_of
from bench2pc.base.errors import UserError
from bench2pc.base.groups import distinct, grouped
from bench2pc.cells import gather
from bench2pc.cells.cell import Cell, available, measured
from bench2pc.records import stored
from bench2pc.records.cell import backend_label
from bench2pc.records.traffic import Stated
from bench2pc.records.traits import ADVERSARIES, Traits, built_in_entries, in_entry, takes_only_words

# The backends of these runs have changed since the others, whose cells of them would now be wrong answers.
_NEWEST = ("rivals", "rivals/batches")
# The reference runs that the default model is fitted to. Of a cell that two of them have, the earlier one's counts.
FITTED = (*_NEWEST, "field", "views", "thesis-today", ".", "batches", "computing")
# These validate it. Their cells answer a question too.
LEFT_OUT = ("functions", "held-out")


@dataclass(frozen=True, eq=False)
class Entrant:
    """A backend in one mode and with one set of options."""

    backend: str
    traits: Traits
    enclave: bool
    is_whole_process: bool
    caveat: str | None
    lower_bound: Stated | None
    # Of any status. If several answer one question, the first counts.
    cells: Sequence[Cell] = ()
    samples: Sequence[Sample] = ()
    enclave_mode: str | None = None
    variant: str | None = None
    # Then it runs a NumPy function's form on words, and has no model.
    is_on_words: bool = False

    @classmethod
    def of_entry(cls, entry: Mapping[str, Any]) -> "Entrant":
        kind = (bool(entry.get("enclave")), entry.get("timing") == "whole-process")
        known = (entry.get("caveat"), _lower_bound(entry))
        name, traits = entry["name"], in_entry(entry)
        return cls(name, traits, *kind, *known, variant=_tags(entry), is_on_words=takes_only_words(entry))

    @classmethod
    def of_cells(cls, cells: Sequence[Cell], samples: Sequence[Sample]) -> "Entrant":
        """What has been learnt of a built-in backend since it was measured counts too."""
        cell = samples[0].cell if samples else cells[0]
        entry = built_in_entries().get(cell.backend, {})
        # A config's own backend may have a rival's name.
        if entry.get("trust") != cell.traits.get("trust"):
            entry = {}
        kind = (cell.enclave_mode is not None, cell.is_whole_process)
        known = (cell.caveat or entry.get("caveat"), _lower_bound(entry))
        traits = in_entry(entry) | cell.traits if cell.variant in (None, _tags(entry)) else cell.traits
        return cls(
            cell.backend, traits, *kind, *known, cells, samples, cell.enclave_mode, cell.variant, cell.is_on_words
        )

    @cached_property
    def model(self) -> BackendModel | None:
        return BackendModel.fit(self.samples, self.traits.get("layout")) if self.samples else None

    @cached_property
    def label(self) -> str:
        return backend_label(self.backend, self.enclave_mode, self.variant)

    @property
    def lacks_hardware(self) -> bool:
        return any(cell.lacks_hardware for cell in self.cells)

    @property
    def adversary(self) -> str | None:
        resists = self.traits.get("adversary")
        return f"{resists}, with trusted hardware" if resists and self.enclave else resists

    @property
    def trust(self) -> str:
        words = self.traits.get("trust", "Not known to bench2pc: see the backend's own documentation.")
        if not self.lacks_hardware:
            return words
        return (
            f"{words} It ran in {self.enclave_mode} mode, without SGX hardware: that mode protects nothing from "
            "the host, and its compute time is only a lower bound for real SGX."
        )


def _tags(entry: Mapping[str, Any]) -> str | None:
    return ", ".join(entry.get("tags", ())) or None


def _lower_bound(entry: Mapping[str, Any]) -> Stated | None:
    return Stated(**entry["lower_bound"]) if "lower_bound" in entry else None


@dataclass(frozen=True)
class Model:
    backends: Sequence[Entrant]
    # What a reader should know about the records.
    notes: Sequence[str] = ()
    # These join the `backends` only for a question that they can run.
    on_words: Sequence[Entrant] = ()

    @classmethod
    def fit(cls, cells: Sequence[Cell]) -> "Model":
        """Of the backends that the cells name, whether or not they ran."""
        samples, left_out = samples_of(cells)
        notes = [f"{count:,} ok trials {reason} were left out of the fit." for reason, count in left_out.items()]
        if not samples and not any(cell.is_on_words for cell in measured(cells)):
            needed = "The advisor needs ok trials on a shaped link without loss, and has none."
            raise UserError(" ".join([needed, *notes]))
        require_alike(samples)
        return cls(_entrants(cells, samples), [*notes, *_unlike(samples)], _on_words(cells))

    @classmethod
    @cache
    def reference(cls) -> "Model":
        """Of every built-in backend."""
        runs = {name: gather.cells(stored.load(stored.REFERENCE / name)) for name in (*FITTED, *LEFT_OUT)}
        changed = {cell.backend for name in _NEWEST for cell in runs[name]}
        for name in runs.keys() - _NEWEST:
            runs[name] = [cell for cell in runs[name] if cell.backend not in changed]
        every = samples_of(cell for name in FITTED for cell in runs[name])[0]
        samples = [same[0] for same in grouped(every, lambda each: each.place).values()]
        cells = [cell for own in runs.values() for cell in own]
        found = _entrants(cells, samples)
        return cls([*found, *_absent(found, on_words=False)], _unlike(samples), _on_words(cells))

    @property
    def fitted(self) -> list[BackendModel]:
        return [each.model for each in self.backends if each.model]

    def running(self, demands: Sequence[Demand]) -> "Model":
        """Of the backends that take one of these forms."""
        forms = {each.is_on_words for each in demands}
        if not (kept := [each for each in (*self.backends, *self.on_words) if each.is_on_words in forms]):
            raise UserError("the results have only backends on words, which run NumPy functions and no circuits")
        return replace(self, backends=kept, on_words=())

    def against(self, adversary: str) -> "Model":
        """Of the backends that are built to resist that peer. Any that says nothing counts as semi-honest."""
        if adversary not in ADVERSARIES:
            raise UserError(f"the adversary must be {' or '.join(ADVERSARIES)}")
        kept = [each for each in self.backends if adversary in (ADVERSARIES[0], each.traits.get("adversary"))]
        if not kept:
            raise UserError(f"no backend in the results resists a {adversary} peer")
        notes = list(self.notes)
        if others := [each.label for each in self.backends if each not in kept]:
            notes.append(f"Left out, as they do not resist a {adversary} peer: {', '.join(others)}.")
            if all(each.enclave for each in kept):
                notes.append(
                    "The results have no protocol that does, so nothing here shows that an enclave is cheaper."
                )
        return Model(kept, notes)


def _entrants(cells: Sequence[Cell], samples: Sequence[Sample]) -> list[Entrant]:
    fitted = grouped(samples, lambda each: each.contender)
    on_gates = (cell for cell in cells if not cell.study and not cell.is_on_words)
    # A backend on words has a record too for each circuit that it declined.
    declining = {each.backend for each in _on_words(cells)}
    return [
        Entrant.of_cells(own, fitted.get(contender, ()))
        for contender, own in grouped(on_gates, lambda cell: (cell.label, cell.timing)).items()
        if available(own) or own[0].backend not in declining
    ]


def _on_words(cells: Sequence[Cell]) -> list[Entrant]:
    """The built-in ones are always there, or a function's advice would look complete without them."""
    own = grouped(
        (cell for cell in cells if cell.is_on_words and not cell.study), lambda cell: (cell.label, cell.timing)
    )
    found = [Entrant.of_cells(each, ()) for each in own.values()]
    return [*found, *_absent(found, on_words=True)]


def _absent(found: Sequence[Entrant], on_words: bool) -> list[Entrant]:
    known = {each.backend for each in found}
    built_in = map(Entrant.of_entry, built_in_entries().values())
    return [each for each in built_in if each.is_on_words == on_words and each.backend not in known]


def _unlike(samples: Sequence[Sample]) -> list[str]:
    cells, notes = [each.cell for each in samples], []
    if len(cpus := sorted(distinct(cell.cpu for cell in cells))) > 1:
        notes.append(f"The cells were measured on different processors: {'; '.join(cpus)}.")
    if len({(cell.label, cell.code_hash) for cell in cells}) > len({cell.label for cell in cells}):
        notes.append("The fit has cells from several runs, whose code differs.")
    return notes
