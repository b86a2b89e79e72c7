"""Backends as data: their roles, each role's command, and which roles share a machine."""

import functools
import json
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

import msgspec

from bench2pc.backends.commands import LIST_PLACEHOLDERS, Command, check_placeholders
from bench2pc.backends.costs import Costs
from bench2pc.backends.parts import Choices, Description, Option, Role, Scope, Software
from bench2pc.backends.whole_process import INPUT_PLACEHOLDERS, TIMING, WholeProcess
from bench2pc.base import bundled, programs
from bench2pc.base.errors import UnavailableError
from bench2pc.records import traits
from bench2pc.records.traits import Traits
from bench2pc.workloads import Workload, plans, study_source
from bench2pc.workloads.circuits import CircuitFile, Stats
from bench2pc.workloads.plans.costs import Table

_OF_A_CIRCUIT = ("circuit", "circuit_hash", "input_groups", "programming_bits", "owners", "receivers")
_PLACEHOLDERS = (*_OF_A_CIRCUIT, "batch", "and_gates", "scratch", "trial_id")
_FAMILIES = {study_source.CIRCUIT: "circuits", study_source.WORDS: "NumPy functions"}
# A planned operation on one element costs about as much as this many ANDs.
_GATES_PER_OPERATION = 32
_PARTS = {"software": Software, "scope": Scope, "choices": Choices, "description": Description}


@dataclass(frozen=True)
class Backend:
    name: str
    roles: tuple[Role, ...]
    prepare: tuple[Command, ...]
    # None for a backend that reads whatever circuitgen does.
    format: str | None
    enclave: bool
    # None for a backend that speaks the runner protocol.
    whole_process: WholeProcess | None
    config_dir: Path
    study: str | None
    software: Software
    scope: Scope
    choices: Choices
    description: Description
    # With a table of costs, its {circuit} is the schedule of a plan.
    planner: Table | None

    @classmethod
    def from_entry(cls, entry: Mapping[str, Any], config_dir: Path = Path(), **more: Any) -> Self:
        """From an entry that fits the config's schema, and `more` fields, of the backend or of its parts.

        Raises ValueError for what no schema sees.
        """
        # Plain values, without the YAML reader's own types. In `words` a number is text, as a command needs it.
        entry = json.loads(text := json.dumps(entry))
        words = json.loads(text, parse_int=str, parse_float=str)
        roles = [{"machine": role["name"]} | role for role in words.get("roles", ())]
        keys = {**entry, "build": words.get("build", {}), "version": words.get("version", ())}
        keys["traits"] = traits.in_entry(entry)
        keys |= {
            each.name: more.pop(each.name) for part in _PARTS.values() for each in fields(part) if each.name in more
        }
        own: dict[str, Any] = {
            "name": entry["name"],
            "roles": msgspec.convert(roles, tuple[Role, ...], strict=False),
            "prepare": tuple(map(tuple, words.get("prepare", ()))),
            "format": entry.get("format"),
            "enclave": entry.get("enclave", False),
            "whole_process": WholeProcess.from_entry(entry),
            "study": None,
            "planner": msgspec.convert(entry.get("planner"), Table | None),
            **{name: msgspec.convert(keys, part) for name, part in _PARTS.items()},
        }
        backend = cls(config_dir=config_dir, **own | more)
        return backend.with_options(entry.get("options", backend.choices.chosen_options))

    def refusal(self, source: object) -> str | None:
        """Why it cannot run the workload that comes from `source`, as a sentence."""
        if set(self.scope.accepts) & set(families := study_source.families(source)):
            return None
        runs, wanted = (
            ", ".join(_FAMILIES.get(each, each) for each in names) for names in (self.scope.accepts, families[:1])
        )
        return f"It runs {runs}, and not {wanted}."

    def forms(self, workload: Workload) -> tuple[Workload, ...]:
        """Those that it accepts. If there is none, it is unavailable for each."""
        return tuple(each for each in workload.forms if not self.refusal(each.source)) or workload.forms

    def costed(self, source: object, stats: Stats) -> Stats:
        """What `costs` go by, where a backend makes its own gates for a workload."""
        gates = _GATES_PER_OPERATION * stats.work
        return replace(stats, and_gates=gates) if self.planner else stats

    def arranged(self, circuit: CircuitFile) -> tuple["Backend", CircuitFile]:
        """Both as a trial has them, for a subclass whose roles or seats depend on the circuit.

        Raises UnavailableError if it cannot run this one.
        """
        stats, one_receiver = circuit.stats, len(circuit.seats.receivers) == 1
        kinds = {"no_inputs": not any(stats.all_groups), "no_ands": not stats.and_gates, "one_receiver": one_receiver}
        if reasons := [reason for kind, reason in self.scope.declines.items() if kinds[kind]]:
            raise UnavailableError(reasons[0])
        return self, circuit

    def with_options(self, options: Mapping[str, Option]) -> Self:
        return replace(self, choices=self.choices.choose(self.name, options))

    @property
    def options(self) -> dict[str, Option]:
        defaults = {name: values[0] for name, values in self.choices.option_choices.items()}
        return {**defaults, **self.choices.chosen_options}

    @property
    def sharing(self) -> str:
        """What its planner is asked for."""
        return str(self.options.get("sharing", "auto"))

    @property
    def caveat(self) -> str | None:
        return self.description.under(self.options).caveat

    @property
    def traits(self) -> Traits:
        return traits.in_entry(self.description.under(self.options).traits)

    @property
    def costs(self) -> Costs:
        said = self.description.under(self.options)
        return Costs.of(said.cost, said.lower_bound, said.traits.get("layout"))

    @property
    def variant(self) -> str | None:
        """Its tags, any option that is not at its default, and any other timing. It goes with the name."""
        options = [f"{name}={value}" for name, value in self.choices.chosen_options.items()]
        timing = self.whole_process.labels if self.whole_process else ()
        return ", ".join([*self.description.tags, *options, *timing]) or None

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
        own_programs = (*self.software.build.program_names, *self.software.packages)
        known = {
            *_PLACEHOLDERS,
            *self.software.build.placeholders,
            *(["enclave_mode", *LIST_PLACEHOLDERS] if self.enclave else []),
            *(f"address[{name}]" for name in names),
            *(f"program[{name}]" for name in (*_shared_programs(), *own_programs)),
            *(f"option[{name}]" for name in self.options),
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
        if self.planner is not None:
            if tuple(self.scope.accepts) != (study_source.WORDS,):
                raise ValueError("a backend with a `planner` needs `accepts: [words]`")
            plans.check(self.planner, self.choices.option_choices.get("sharing", ()))
        self.description.check()
        self.choices.check(self.name, (pair for case in self.description.when for pair in case["options"].items()))
        no_batches = self.scope.no_batches_with.items()
        self.choices.check(self.name, ((name, value) for name, values in no_batches for value in values))
        if not self.uplinks:
            raise ValueError("no role `connects` to one on another machine, so nothing would cross the network")

    @property
    def uplinks(self) -> tuple[tuple[str, str], ...]:
        """The pairs of machines that are one network profile apart, each with the machine that connects first."""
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


def _shared_programs() -> list[str]:
    """Any backend may use our own, and those that a built-in backend's build makes."""
    builds = (entry.get("build", {}) for entry in traits.built_in_entries().values())
    return [*programs.INSTALLED, *(Path(each).name for build in builds for each in build.get("programs", ()))]
