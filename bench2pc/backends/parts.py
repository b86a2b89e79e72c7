"""The parts of a backend, one for each job. A field has the name of its key in an entry, as in docs/backends.md."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from bench2pc.backends.builds.declared import Build
from bench2pc.backends.builds.study import Image
from bench2pc.backends.commands import Command, check_placeholders
from bench2pc.backends.enclaves import MODES
from bench2pc.records import layout
from bench2pc.workloads.study_source import CIRCUIT

Option = int | str


@dataclass(frozen=True)
class Role:
    name: str
    command: Command
    machine: str
    party: int | None = None
    listens: int | None = None
    connects: tuple[str, ...] = ()


@dataclass(frozen=True)
class Software:
    """What must be built or found before it can run."""

    build: Build = field(default_factory=Build)
    depends_on: tuple[str, ...] = ()
    version: Command = ()
    # A study's Cargo packages and enclaves.
    packages: tuple[str, ...] = ()
    images: tuple[Image, ...] = ()

    def __post_init__(self) -> None:
        check_placeholders((*self.depends_on, *self.version), self.build.placeholders)


@dataclass(frozen=True)
class Scope:
    """What it runs, and what it does not."""

    accepts: tuple[str, ...] = (CIRCUIT,)
    declines: Mapping[str, str] = field(default_factory=dict)
    no_batches_with: Mapping[str, list[Option]] = field(default_factory=dict)


@dataclass(frozen=True)
class Choices:
    """The values that each option may have, the default first, and those that were chosen instead of the default."""

    option_choices: Mapping[str, list[Option]] = field(default_factory=dict)
    chosen_options: Mapping[str, Option] = field(default_factory=dict)

    def check(self, backend: str, options: Iterable[tuple[str, Option]]) -> None:
        for name, value in options:
            if name not in self.option_choices:
                raise ValueError(f"{backend} has no option {name}; it has {', '.join(self.option_choices) or 'none'}")
            if value not in (choices := self.option_choices[name]):
                shown = [*choices[:4], "...", choices[-1]] if len(choices) > 12 else choices
                raise ValueError(f"{name} is {value}, but must be one of {', '.join(map(str, shown))}")

    def choose(self, backend: str, options: Mapping[str, Option]) -> Self:
        self.check(backend, options.items())
        # The choice itself, and not the YAML reader's copy of it.
        places = {name: self.option_choices[name].index(value) for name, value in sorted(options.items())}
        return replace(self, chosen_options={name: self.option_choices[name][at] for name, at in places.items() if at})


@dataclass(frozen=True)
class Description:
    """What is said about it, to the dry run, the report and the advisor. None of it changes how a trial runs."""

    tags: tuple[str, ...] = ()
    caveat: str | None = None
    # The keys of `records.traits`, which go into every record.
    traits: Mapping[str, Any] = field(default_factory=dict)
    cost: Mapping[str, float] = field(default_factory=dict)
    lower_bound: Mapping[str, float] | None = None
    when: tuple[Mapping[str, Any], ...] = ()

    def check(self) -> None:
        if modes := [tag for tag in self.tags if tag.lower() in MODES]:
            raise ValueError(f"the tag {modes[0]} would pass for an enclave mode")
        for each in (self.traits, *self.when):
            if "layout" in each:
                layout.check(each["layout"])

    def under(self, options: Mapping[str, Option]) -> Self:
        """With what `when` changes for these options."""
        found = self
        for case in (each for each in self.when if each["options"].items() <= options.items()):
            found = replace(found, caveat=case.get("caveat", found.caveat), cost={**found.cost, **case.get("cost", {})})
            if "lower_bound" in case:
                found = replace(found, lower_bound={**(found.lower_bound or {}), **case["lower_bound"]})
            if "layout" in case:
                found = replace(found, traits={**found.traits, "layout": case["layout"]})
        return found
