"""How much elaborating a design may take, so that one that explodes or never ends is soon refused.

Each limit has a base, and grows with what is sure to be finite: the sources' bytes, and the members of all instances.
"""

import os
import re
import resource
from typing import Any

from pyslang import ast

EFFORT = "BENCH2PC_VERILOG_EFFORT"
_RAISING = f"If it is only large, {EFFORT}=10 allows ten times as much"
_MEMBERS = 5_000_000
# The base, and what comes with a byte and with a member. The steps run out first, unless slang itself is stuck.
_STEPS = (2_000_000, 2, 10)
_SECONDS = (8, 1e-5, 1e-4)
_MEMORY = (1.9e9, 500, 2000)
# Handling this many bits takes as long as a step.
BITS_PER_STEP = 32


class RefusalError(Exception):
    """Why the design is not read. Unless it has a `place`, it is about the one that is being elaborated."""

    def __init__(self, cause: str, place: Any = None) -> None:
        super().__init__(cause)
        self.place = place


def is_scope(member: Any) -> bool:
    """Whether it has members that belong to the instance around it."""
    is_generated = isinstance(member, ast.GenerateBlockSymbol) and not member.isUninstantiated
    return is_generated or isinstance(member, (ast.GenerateBlockArraySymbol, ast.InstanceArraySymbol))


class Limits:
    """It limits this whole process."""

    def __init__(self, source_bytes: int) -> None:
        if not re.fullmatch("[1-9][0-9]{0,5}", effort := os.environ.get(EFFORT) or "1"):
            raise ValueError(f"{EFFORT} must be a whole number, such as 10")
        self._effort, self._bytes, self._members = int(effort), source_bytes, 0
        self._given = {kind: resource.getrlimit(kind) for kind in (resource.RLIMIT_AS, resource.RLIMIT_CPU)}
        self.steps_left = self._steps = self._of(_STEPS)
        # A loop that is being unrolled, and whose end depends on the inputs.
        self.open_ended: Any = None
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        self._apply()

    def _of(self, parts: tuple[float, float, float]) -> int:
        return int(self._effort * (parts[0] + parts[1] * self._bytes + parts[2] * self._members))

    def _apply(self) -> None:
        for (kind, (soft, hard)), most in zip(self._given.items(), map(self._of, (_MEMORY, _SECONDS)), strict=True):
            resource.setrlimit(kind, (most if soft == resource.RLIM_INFINITY else min(most, soft), hard))

    def lift(self) -> None:
        for kind, given in self._given.items():
            resource.setrlimit(kind, given)

    def count_members(self, top: Any) -> None:
        """slang has found which instances are alike, so this is quick even where they double at every level."""
        known: dict[Any, int] = {}

        def count(scope: Any) -> int:
            total = 0
            for member in scope:
                if isinstance(member, ast.InstanceSymbol):
                    if (body := member.canonicalBody or member.body) not in known:
                        known[body] = count(body)
                    total += known[body]
                elif is_scope(member):
                    total += count(member)
                total += 1
                if total > (most := self._effort * _MEMBERS):
                    cause = f"the design is past the limit of {most:,} ports, nets and statements in all its instances"
                    raise RefusalError(f"{cause}. {_RAISING}", member)
            return total

        self._members = count(top.body)
        self._apply()

    def earn(self) -> None:
        """For each member that is laid out. No single loop can use what many have earned."""
        self.steps_left = min(self._steps, self.steps_left + self._effort * _STEPS[2])

    def spend(self, bits: int, steps: int = 1) -> None:
        self.steps_left -= steps + bits // BITS_PER_STEP
        if self.steps_left < 0 and self.open_ended:
            raise RefusalError(
                f"the loop's end depends on the inputs, and it is past the limit of {self._steps:,} steps: "
                "count to a constant, and leave early by `break` or `disable`",
                self.open_ended,
            )
        if self.steps_left < 0:
            raise RefusalError(
                f"the design is past the limit of {self._steps:,} steps of elaboration: "
                f"a loop or a recursion never ends, or unrolls to too much. {_RAISING}"
            )

    def out_of_memory(self) -> RefusalError:
        size = resource.getrlimit(resource.RLIMIT_AS)[0] / 1e9
        self.lift()
        return RefusalError(f"the design is past the limit of {size:.1f} GB for its elaboration. {_RAISING}")
