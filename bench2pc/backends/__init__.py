"""Backends as data: their roles, each role's command, and which roles share a machine."""

import functools
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import msgspec

from bench2pc.backends.builds.declared import Build
from bench2pc.backends.builds.study import Image
from bench2pc.backends.commands import LIST_PLACEHOLDERS, Command, check_placeholders, command_of
from bench2pc.backends.enclaves import MODES
from bench2pc.backends.whole_process import INPUT_PLACEHOLDERS, TIMING, WholeProcess
from bench2pc.base import bundled, programs
from bench2pc.base.errors import UnavailableError
from bench2pc.base.networks import Shape
from bench2pc.records import layout, traits
from bench2pc.records.traits import Traits
from bench2pc.workloads import study_source
from bench2pc.workloads.circuits import CircuitFile, Stats

_PLACEHOLDERS = (
    "batch",
    "circuit",
    "circuit_hash",
    "input_groups",
    "programming_bits",
    "owners",
    "receivers",
    "scratch",
    "trial_id",
)

_AS_WRITTEN = ("name", "format", "enclave", "option_choices", "no_batches_with", "caveat", "declines")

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
class Cost:
    """What the protocol needs, as an estimate or as a lower bound. It never enters a measure."""

    round_trips: float = 2
    round_trips_per_layer: float = 0
    # In the busier direction.
    bytes_per_and: float = 0
    # The roles' own work: to start, for a gate, and for a layer of ANDs.
    start_ms: float = 50
    gate_ns: float = 100
    layer_us: float = 30
    # In bytes, of all roles together. That of an AND grows with the batch.
    memory_per_gate: float = 50
    memory_per_layer: float = 0
    memory_per_and: float = 0

    def link_s(self, stats: Stats, shape: Shape | None, batch: int = 1) -> float:
        """A batch multiplies the bytes, but not the rounds."""
        if shape is None:
            return 0.0
        round_trips = self.round_trips + self.round_trips_per_layer * stats.and_depth
        return round_trips * shape.rtt_s + shape.sending_s(batch * self.bytes_per_and * stats.and_gates)


@dataclass(frozen=True)
class Backend:
    name: str
    roles: tuple[Role, ...]
    prepare: tuple[Command, ...] = ()
    # None for a backend that reads whatever circuitgen does.
    format: str | None = None
    enclave: bool = False
    cost: Cost = field(default_factory=Cost)
    config_dir: Path = field(default_factory=Path)
    # The values that each option may have, the default first, and those that were chosen instead of the default.
    option_choices: Mapping[str, Sequence[Option]] = field(default_factory=dict)
    chosen_options: Mapping[str, Option] = field(default_factory=dict)
    # The options' values with which it cannot run a batch above 1.
    no_batches_with: Mapping[str, Sequence[Option]] = field(default_factory=dict)
    # What no evaluation can do without. A cell is skipped if that alone exceeds the timeout.
    lower_bound: Cost = Cost(round_trips=0)
    # None for a backend that speaks the runner protocol.
    whole_process: WholeProcess | None = None
    # The families of workloads that it runs.
    accepts: tuple[str, ...] = (study_source.CIRCUIT,)
    # Words that go wherever its name does, and a sentence for the notes of each table and figure that shows it.
    tags: tuple[str, ...] = ()
    caveat: str | None = None
    # The study that it belongs to, with the packages and the enclaves that are built for it there.
    study: str | None = None
    packages: tuple[str, ...] = ()
    images: tuple[Image, ...] = ()
    _: KW_ONLY
    build: Build = field(default_factory=Build)
    # Patterns for the files that its programs load, which no command names.
    depends_on: tuple[str, ...] = ()
    # Each has `options`, and what they change of `cost`, `lower_bound`, `caveat` and `layout`.
    when: tuple[Mapping[str, Any], ...] = ()
    traits: Traits = field(default_factory=Traits)
    # The reason for each kind of circuit that it cannot run.
    declines: Mapping[str, str] = field(default_factory=dict)
    # Prints the framework's version.
    version: Command = ()

    @classmethod
    def from_entry(cls, entry: Mapping[str, Any], config_dir: Path, **more: Any) -> Self:
        """From an entry that fits the config's schema, and `more` fields. Raises ValueError for what no schema sees."""
        entry = json.loads(json.dumps(entry))  # Plain values, without the YAML reader's own types.
        roles = [{"machine": role["name"]} | role | {"command": command_of(role["command"])} for role in entry["roles"]]
        build = entry.get("build", {}) | {"commands": list(map(command_of, entry.get("build", {}).get("commands", ())))}
        costs = {"cost": entry.get("cost", {}), "lower_bound": {"round_trips": 0} | entry.get("lower_bound", {})}
        usual = {name: Cost(**values) for name, values in costs.items()}
        # The first holds for all options, so that choosing again starts from the entry's own costs.
        when: list[Any] = [
            {"options": {}, "caveat": entry.get("caveat"), "layout": entry.get("layout")}
            | {name: asdict(cost) for name, cost in usual.items()},
            *entry.get("when", ()),
        ]
        fields: dict[str, Any] = {
            **{name: entry[name] for name in _AS_WRITTEN if name in entry},
            **{name: tuple(entry[name]) for name in ("accepts", "tags", "depends_on") if name in entry},
            **usual,
            "roles": msgspec.convert(roles, tuple[Role, ...]),
            "prepare": tuple(map(command_of, entry.get("prepare", ()))),
            "version": command_of(entry.get("version", ())),
            "build": msgspec.convert(build, Build),
            "whole_process": WholeProcess.from_entry(entry),
            "traits": traits.in_entry(entry),
            "when": tuple(when) if "when" in entry else (),
        }
        return cls(config_dir=config_dir, **fields | more).with_options(
            entry.get("options", more.get("chosen_options", {}))
        )

    def least_s(self, stats: Stats, shape: Shape | None, batch: int = 1) -> float:
        """No evaluation is quicker on this link. Unless `when` says more, a study's bytes shrink with its security."""
        share = int(self.options.get("security_bits", 128)) / 128 if self.study and not self.when else 1
        return replace(self.lower_bound, bytes_per_and=share * self.lower_bound.bytes_per_and).link_s(
            stats, shape, batch
        )

    def refusal(self, source: object) -> str | None:
        """Why it cannot run the workload that comes from `source`, as a sentence."""
        if set(self.accepts) & set(families := study_source.families(source)):
            return None
        runs, wanted = (
            ", ".join("circuits" if each == study_source.CIRCUIT else each for each in names)
            for names in (self.accepts, families[:1])
        )
        return f"It runs {runs}, and not {wanted}."

    def costed(self, source: object, stats: Stats) -> Stats:
        """What `cost` and `lower_bound` go by, for a subclass that makes its own gates for a workload."""
        return stats

    def arranged(self, circuit: CircuitFile) -> tuple["Backend", CircuitFile]:
        """Both as a trial has them, for a subclass whose roles or seats depend on the circuit.

        Raises UnavailableError if it cannot run this one.
        """
        stats, one_receiver = circuit.stats, len(circuit.seats.receivers) == 1
        kinds = {"no_inputs": not any(stats.all_groups), "no_ands": not stats.and_gates, "one_receiver": one_receiver}
        if reasons := [reason for kind, reason in self.declines.items() if kinds[kind]]:
            raise UnavailableError(reasons[0])
        return self, circuit

    def _check_options(self, options: Iterable[tuple[str, Option]]) -> None:
        for name, value in options:
            if name not in self.option_choices:
                raise ValueError(f"{self.name} has no option {name}; it has {', '.join(self.option_choices) or 'none'}")
            if value not in (choices := self.option_choices[name]):
                shown = [*choices[:4], "...", choices[-1]] if len(choices) > 12 else choices
                raise ValueError(f"{name} is {value}, but must be one of {', '.join(map(str, shown))}")

    def with_options(self, options: Mapping[str, Option]) -> Self:
        self._check_options(options.items())
        # The choice itself, and not the YAML reader's copy of it.
        places = {name: self.option_choices[name].index(value) for name, value in sorted(options.items())}
        changed = {name: self.option_choices[name][place] for name, place in places.items() if place}
        chosen = replace(self, chosen_options=changed)
        for case in self.when:
            if case["options"].items() <= chosen.options.items():
                costs = {name: replace(getattr(chosen, name), **case.get(name, {})) for name in ("cost", "lower_bound")}
                shown = {**chosen.traits, "layout": case.get("layout", chosen.traits.get("layout"))}
                own = traits.in_entry({name: each for name, each in shown.items() if each is not None})
                chosen = replace(chosen, **costs, caveat=case.get("caveat", chosen.caveat), traits=own)
        return chosen

    @property
    def options(self) -> dict[str, Option]:
        return {name: choices[0] for name, choices in self.option_choices.items()} | dict(self.chosen_options)

    @property
    def variant(self) -> str | None:
        """Its tags, any option that is not at its default, and any other timing. It goes with the name."""
        options = [f"{name}={value}" for name, value in self.chosen_options.items()]
        return ", ".join([*self.tags, *options, *(self.whole_process.labels if self.whole_process else ())]) or None

    @property
    def timing(self) -> str:
        return TIMING if self.whole_process else "protocol"

    @property
    def checks_output(self) -> bool:
        return not self.whole_process or self.whole_process.output is not None

    def __post_init__(self) -> None:
        names = [role.name for role in self.roles]
        if len(set(names)) < len(names):
            raise ValueError("two roles have one name")
        parties = sorted(role.party for role in self.roles if role.party is not None)
        if parties != list(range(max(2, len(parties)))):
            raise ValueError("exactly one role must have `party: 0`, and one `party: 1`")
        known = {
            *_PLACEHOLDERS,
            *self.build.placeholders,
            *(["enclave_mode", *LIST_PLACEHOLDERS] if self.enclave else []),
            *(f"address[{name}]" for name in names),
            *(f"program[{name}]" for name in (*_shared_programs(), *self.build.program_names, *self.packages)),
            *(f"option[{name}]" for name in self.option_choices),
        }
        of_a_party = {"party", "peer", *(INPUT_PLACEHOLDERS if self.whole_process else ())}
        for index, role in enumerate(self.roles):
            if unknown := set(role.connects) - {earlier.name for earlier in self.roles[:index] if earlier.listens}:
                raise ValueError(
                    f"{role.name} connects to {min(unknown)}, which must be an earlier role that `listens`"
                )
            check_placeholders(role.command, known if role.party is None else known | of_a_party)
        for command in self.prepare:
            check_placeholders(command, known)
        check_placeholders((*self.depends_on, *self.version), self.build.placeholders)
        self._check_options(pair for case in self.when for pair in case["options"].items())
        self._check_options((name, value) for name, values in self.no_batches_with.items() for value in values)
        if modes := [tag for tag in self.tags if tag.lower() in MODES]:
            raise ValueError(f"the tag {modes[0]} would pass for an enclave mode")
        for each in filter(None, [self.traits.get("layout"), *(case.get("layout") for case in self.when)]):
            layout.check(each)
        if not self.links:
            raise ValueError("no role `connects` to one on another machine, so nothing would cross the network")

    @property
    def links(self) -> tuple[tuple[str, str], ...]:
        """The pairs of machines that are one network profile apart."""
        return tuple((min(pair), max(pair)) for pair in self.uplinks)

    @property
    def uplinks(self) -> tuple[tuple[str, str], ...]:
        """The same pairs, each with the machine that connects first."""
        machine = {role.name: role.machine for role in self.roles}
        pairs = [(role.machine, machine[other]) for role in self.roles for other in role.connects]
        found = {(min(pair), max(pair)): pair for pair in reversed(pairs) if pair[0] != pair[1]}
        return tuple(found[key] for key in sorted(found))

    @property
    def sites(self) -> dict[str, str]:
        """For each machine, whose host it is on a real network. One without a party is the enclave's."""
        parties = {role.machine: f"party{role.party}" for role in self.roles if role.party is not None}
        return {role.machine: parties.get(role.machine, "enclave") for role in self.roles}

    @property
    def commands(self) -> list[Command]:
        return [*self.prepare, *(role.command for role in self.roles)]


@functools.cache
def built_in() -> Mapping[str, Backend]:
    return {name: Backend.from_entry(entry, bundled.path("")) for name, entry in traits.built_in_entries().items()}


def built_in_makers() -> dict[str, Backend]:
    """By the programs that their builds make, which any other backend may use too."""
    return {name: backend for backend in built_in().values() for name in backend.build.program_names}


def _shared_programs() -> list[str]:
    builds = (entry.get("build", {}) for entry in traits.built_in_entries().values())
    return [*programs.INSTALLED, *(Path(each).name for build in builds for each in build.get("programs", ()))]
