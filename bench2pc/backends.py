"""Backends as data: their roles, each role's command, and which roles share a machine."""

import functools
import json
import string
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from ruamel.yaml import YAML

from bench2pc import programs, tasks
from bench2pc.builds import aby
from bench2pc.builds.study import Image
from bench2pc.circuits import Circuit, Stats
from bench2pc.networks import Shape
from bench2pc.whole_process import INPUT_PLACEHOLDERS, TIMING, WholeProcess

# Each of these must be a whole word, and stands for any number of words.
LIST_PLACEHOLDERS = ("enclave_host_options", "enclave_party_options")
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
    "config_dir",
)

Command = tuple[str, ...]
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
    no_batches_with: Mapping[str, Sequence[int]] = field(default_factory=dict)
    # What no evaluation can do without, at 128-bit security. A cell is skipped if that alone exceeds the timeout.
    lower_bound: Cost = Cost(round_trips=0)
    # None for a backend that speaks the runner protocol.
    whole_process: WholeProcess | None = None
    # The families of workloads that it runs.
    accepts: tuple[str, ...] = (tasks.CIRCUIT,)
    # Words that go wherever its name does, and a sentence for the notes of each table and figure that shows it.
    tags: tuple[str, ...] = ()
    caveat: str | None = None
    # The study that it belongs to, with the packages and the enclaves that are built for it there.
    study: str | None = None
    packages: tuple[str, ...] = ()
    images: tuple[Image, ...] = ()

    @classmethod
    def from_entry(cls, entry: Mapping[str, Any], config_dir: Path, **more: Any) -> Self:
        """From an entry that fits the config's schema, and `more` fields. Raises ValueError for what no schema sees."""
        entry = json.loads(json.dumps(entry))  # Plain values, without the YAML reader's own types.
        roles = tuple(
            Role(
                name=role["name"],
                command=tuple(map(str, role["command"])),
                machine=role.get("machine", role["name"]),
                party=role.get("party"),
                listens=role.get("listens"),
                connects=tuple(role.get("connects", ())),
            )
            for role in entry["roles"]
        )
        prepare = tuple(tuple(map(str, command)) for command in entry.get("prepare", ()))
        cost = Cost(**entry.get("cost", {}))
        enclave, choices = entry.get("enclave", False), entry.get("option_choices", {})
        definition = (entry["name"], roles, prepare, entry.get("format"), enclave, cost, config_dir, choices)
        backend = cls(*definition, whole_process=WholeProcess.from_entry(entry), **more)
        lower_bound = Cost(**{"round_trips": 0} | entry.get("lower_bound", {}))
        return replace(backend, no_batches_with=entry.get("no_batches_with", {}), lower_bound=lower_bound)

    def least_s(self, stats: Stats, shape: Shape | None, batch: int = 1) -> float:
        """No evaluation is quicker on this link. Labels and OT columns shrink with the security parameter."""
        bytes_per_and = self.lower_bound.bytes_per_and * int(self.options.get("security_bits", 128)) / 128
        return replace(self.lower_bound, bytes_per_and=bytes_per_and).link_s(stats, shape, batch)

    def refusal(self, source: object) -> str | None:
        """Why it cannot run the workload that comes from `source`, as a sentence."""
        if set(self.accepts) & set(families := tasks.families(source)):
            return None
        runs, wanted = (
            ", ".join("circuits" if each == tasks.CIRCUIT else each for each in names)
            for names in (self.accepts, families[:1])
        )
        return f"It runs {runs}, and not {wanted}."

    def costed(self, source: object, stats: Stats) -> Stats:
        """What `cost` and `lower_bound` go by, for a subclass that makes its own gates for a workload."""
        return stats

    def arranged(self, circuit: Circuit) -> tuple["Backend", Circuit]:
        """Both as a trial has them, for a subclass whose roles or seats depend on the circuit.

        Raises UnavailableError if it cannot run this one.
        """
        return self, circuit

    def with_options(self, options: Mapping[str, Option]) -> Self:
        for name, value in options.items():
            if name not in self.option_choices:
                raise ValueError(f"{self.name} has no option {name}; it has {', '.join(self.option_choices) or 'none'}")
            if value not in (choices := self.option_choices[name]):
                shown = [*choices[:4], "...", choices[-1]] if len(choices) > 12 else choices
                raise ValueError(f"{name} is {value}, but must be one of {', '.join(map(str, shown))}")
        # The choice itself, and not the YAML reader's copy of it.
        places = {name: self.option_choices[name].index(value) for name, value in sorted(options.items())}
        changed = {name: self.option_choices[name][place] for name, place in places.items() if place}
        return replace(self, chosen_options=changed)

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
            *(["enclave_mode", *LIST_PLACEHOLDERS] if self.enclave else []),
            *(f"address[{name}]" for name in names),
            *(f"program[{name}]" for name in (*programs.INSTALLED, aby.PROGRAM, *self.packages)),
            *(f"option[{name}]" for name in self.option_choices),
        }
        of_a_party = {"party", "peer", *(INPUT_PLACEHOLDERS if self.whole_process else ())}
        for index, role in enumerate(self.roles):
            if unknown := set(role.connects) - {earlier.name for earlier in self.roles[:index] if earlier.listens}:
                raise ValueError(
                    f"{role.name} connects to {min(unknown)}, which must be an earlier role that `listens`"
                )
            _check_placeholders(role.command, known if role.party is None else known | of_a_party)
        for command in self.prepare:
            _check_placeholders(command, known)
        if not self.links:
            raise ValueError("no role `connects` to one on another machine, so nothing would cross the network")

    @property
    def links(self) -> tuple[tuple[str, str], ...]:
        """The pairs of machines that are one network profile apart."""
        machine = {role.name: role.machine for role in self.roles}
        pairs = ((role.machine, machine[other]) for role in self.roles for other in role.connects)
        return tuple(sorted({(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]}))

    @property
    def commands(self) -> list[Command]:
        return [*self.prepare, *(role.command for role in self.roles)]


def placeholders(command: Sequence[str]) -> Iterator[str]:
    for word in command:
        try:
            fields = list(string.Formatter().parse(word))
        except ValueError:
            raise ValueError(f"the braces in {word!r} do not pair up; write {{{{ or }}}} for a literal one") from None
        for _, name, spec, conversion in fields:
            if name is not None:
                yield name + (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "")


def _check_placeholders(command: Command, known: set[str]) -> None:
    if unknown := set(placeholders(command)) - known:
        raise ValueError(
            f"{{{min(unknown)}}} is not a placeholder here; there are {', '.join(sorted(known))}. "
            "Write {{ or }} for a literal brace"
        )


def fill(command: Command, values: Mapping[str, Any]) -> Command:
    """Each word stays one argument, and no shell sees it."""
    lists = {f"{{{name}}}": name for name in LIST_PLACEHOLDERS}
    return tuple(
        part for word in command for part in (values[lists[word]] if word in lists else [word.format_map(values)])
    )


@functools.cache
def built_in() -> Mapping[str, Backend]:
    entries = YAML(typ="safe").load(Path(__file__).with_suffix(".yaml"))
    return {entry["name"]: Backend.from_entry(entry, Path()) for entry in entries}
