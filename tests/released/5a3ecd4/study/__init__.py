"""A study of one's own, as docs/studies.md of 5a3ecd4 has it written. Its roles are the tests' toy runner."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from bench2pc.backends import Backend
from bench2pc.workloads.circuits import Seats
from bench2pc.studies import Study
from bench2pc.workloads.study_source import StudySource


@dataclass(frozen=True)
class Both(StudySource):
    study, family, seats = "mine", "both", Seats(receivers=(0, 1))

    def stats(self, path):
        return self.uncounted([1, 1], 1)

    def draw(self, chance):
        return [chance.choice("01"), "1"]

    def evaluate(self, inputs):
        return min(inputs)


_COMMAND = [sys.executable, os.environ["TOY_RUNNER"], "{party}", "{address[a]}", "{option[fault]}"]
_ROLES = [
    {"name": "a", "party": 0, "listens": 7000, "command": _COMMAND},
    {"name": "b", "party": 1, "connects": ["a"], "command": _COMMAND},
]
_ENTRY = {"name": "toy", "roles": _ROLES, "option_choices": {"fault": ["none", "wrong-bit"]}}
_TOY = Backend.from_entry(_ENTRY, Path(), study="mine", accepts=("both",), tags=("insecure",), caveat="a toy.")
STUDY = Study("Mine", [_TOY], [Both])
