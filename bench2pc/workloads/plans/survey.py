"""Asks circuitgen what each step of a program can run in, and what work a plan takes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from bench2pc.base import programs
from bench2pc.workloads.plans.costs import Table, is_for_listings


class Step(msgspec.Struct):
    operation: str
    line: int
    bits: int
    elements: int
    # It only moves inputs and constants, and so has no sharing of its own.
    given: bool
    # One party can compute it. In a listing that party does, and the step counts as given.
    private: bool
    fits_arithmetic: bool
    # Each view's step, the elements that it would convert, and where those start.
    reads: list[tuple[int, int, int]]


class Work(msgspec.Struct):
    units: dict[str, tuple[int, int]]
    rounds: int
    # Of a step's result: its different wires, and its bits below the zeros at its top.
    wires: int
    bits: int


class Survey(msgspec.Struct):
    total: Work
    steps: list[Work]


@dataclass(frozen=True)
class Surveyor:
    program: Path
    owners: Sequence[int]
    table: Table
    batch: int = 1

    def ask(self, plans: Sequence[str]) -> tuple[list[Step], list[Survey]]:
        rounds = {name: unit.rounds for name, unit in self.table.items()}
        question = {"owners": ",".join(map(str, self.owners)), "batch": self.batch, "rounds": rounds, "plans": plans}
        answer = programs.run("circuitgen", "survey", "--", self.program, stdin=json.dumps(question))
        steps, surveys = msgspec.json.decode(answer, type=tuple[list[Step], list[Survey]])
        for step in steps:
            step.private = step.private and not step.given and is_for_listings(self.table)
            step.given |= step.private
        return steps, surveys
