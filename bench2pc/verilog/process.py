"""One `always` block or continuous assignment: what it reads of the design, and what it drives in the end."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from bench2pc.verilog.cells import ONE, ZERO, Bits, Cells, X, Z
from bench2pc.verilog.signals import Signals
from bench2pc.verilog.state import UNSET
from bench2pc.verilog.statements import Statements

_LATCH = "{} is a latch: give every variable a value on every path"
_KEPT = "{} would keep its value from an earlier call: give it one on every path, or make its function `automatic`"
_STALE = (
    "{} is read before its block assigns it, so it holds state: assign it first. "
    "A value in its declaration is assigned only once, unless it is `automatic`"
)


def _runs(keys: Iterable[Any]) -> Iterator[tuple[Any, slice]]:
    """Each stretch of equal keys, with its place."""
    end = 0
    for key, group in itertools.groupby(keys):
        start, end = end, end + len(list(group))
        yield key, slice(start, end)


class Process(Statements):
    def __init__(self, cells: Cells, signals: Signals, top: Any) -> None:
        super().__init__(cells, signals, top)
        # What it has read that it had not assigned.
        self._taken: set[Sequence[int]] = set()

    def taken(self) -> set[int]:
        return set(itertools.chain.from_iterable(self._taken))

    def unassigned(self, addresses: Sequence[int]) -> Bits:
        self._taken.add(addresses)
        return tuple(addresses)

    def read(self, addresses: Sequence[int]) -> Bits:
        state, cells = self.state, self.cells
        if not (state.values or self.statics):
            return self.unassigned(addresses)
        if min(held := state.held(addresses)) >= 0:
            return held
        if (last := max(addresses)) <= Z:
            return tuple(addresses)
        if not (signal := self.signals.at(last)).is_local and max(held) == UNSET == min(held):
            return self.unassigned(addresses)
        bits, flags = state.unpacked(held)
        found: list[int] = []
        for (flag, is_outside), own in _runs(zip(flags, (each <= Z for each in addresses), strict=True)):
            if is_outside or (flag == ZERO and not signal.is_local):
                found += self.unassigned(addresses[own])
            else:
                holds = ONE if flag == ONE else cells.any((flag, *cells.invert((state.condition(state.path),))))
                found += cells.guard(bits[own], holds, (_KEPT if signal.is_local else _LATCH).format(signal.name))
        return tuple(found)

    def write(self, addresses: Sequence[int], bits: Bits, mask: Bits | None = None, is_later: bool = False) -> None:
        state = self.state
        if mask or min(addresses) <= Z:
            flags = mask or (ONE,) * len(bits)
            kept = [each for each in zip(addresses, bits, flags, strict=True) if each[0] > Z and each[2] != ZERO]
            for flag, group in itertools.groupby(kept, lambda each: each[2]):
                own, new, _ = zip(*group, strict=True)
                keys = [-address for address in own] if is_later else own
                words = [state.held(keys), new]
                state.write(keys, state.picked(words, lambda two: self.cells.mux(two[0], two[1], flag)))  # noqa: B023
        else:
            state.write([-address for address in addresses] if is_later else addresses, bits)

    def drive(self, state_cause: str | None = None) -> None:
        """With a `state_cause`, no output may depend on what the block assigns."""
        state, cells, taken = self.state, self.cells, None
        assigned = sorted({abs(key) for key, held in state.values.items() if held != UNSET})
        for signal, group in itertools.groupby(assigned, self.signals.at):
            if signal.is_local:
                continue
            addresses = list(group)
            bits, flags = state.unpacked(held := state.held(addresses))
            if set(later := state.held([-address for address in addresses])) != {UNSET}:
                news, marks = state.unpacked(later)
                bits = tuple(
                    cells.mux((old,), (new,), mark)[0] if old != X else new
                    for old, new, mark in zip(bits, news, marks, strict=True)
                )
                flags = tuple(map(cells.any, zip(flags, marks, strict=True)))
            taken = self.taken() if taken is None else taken
            if state_cause:
                self.signals.drive(addresses, cells.guard(bits, ZERO, state_cause.format(signal.name)))
                continue
            for flag, own in _runs(flags):
                part = cells.guard(bits[own], flag, _LATCH.format(signal.name))
                if any(each in taken and now != UNSET for each, now in zip(addresses[own], held[own], strict=True)):
                    part = cells.guard(part, ZERO, _STALE.format(signal.name))
                self.signals.drive(addresses[own], part)
