"""What one procedural block has assigned so far. Every branch runs, and multiplexers then join what they assigned."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from bench2pc.verilog.cells import ONE, ZERO, Bits, Cells, X

# A variable's bit is known by its address: the net that other blocks read. A nonblocking assignment goes to the
# address's negative. An address holds a net, or UNSET, or a number below that for a net that only some paths assign.
UNSET = -1
# A branch takes about as long as that many operators.
_BRANCH_STEPS = 6
Changes = dict[int, int]
# The conditions that lead somewhere. One that must be 0 is negative.
Path = tuple[int, ...]
# Makes one word of a word from each arm.
Pick = Callable[[Sequence[Bits]], Bits]


class Arm(NamedTuple):
    changes: Changes
    # None if every path through it has left by `break`, `continue`, `return` or `disable`.
    path: Path | None
    has_jumped: bool = True


class Exit(NamedTuple):
    """The end of a loop, function or named block, with the arms that have jumped there."""

    depth: int
    arms: list[Arm]


class State:
    def __init__(self, cells: Cells, variable_of: Callable[[int], object]) -> None:
        self.cells, self._variable_of = cells, variable_of
        self.values: Changes = {}
        self.path: Path | None = ()
        # For each open arm, what the addresses that it has changed held before.
        self._journals: list[Changes] = []
        # Each partly assigned bit, and whether it is assigned.
        self._partial: list[tuple[int, int]] = [(X, ZERO)]
        self._open_jumps = 0

    def held(self, addresses: Iterable[int]) -> Bits:
        return tuple(map(self.values.get, addresses, itertools.repeat(UNSET)))

    def unpacked(self, held: Bits) -> tuple[Bits, Bits]:
        """The bits, and whether each is assigned."""
        if min(held) >= 0:
            return held, (ONE,) * len(held)
        bits, assigned = zip(*((each, ONE) if each >= 0 else self._partial[~each] for each in held), strict=True)
        return bits, assigned

    def write(self, addresses: Sequence[int], held: Iterable[int]) -> None:
        self.cells.spend(len(addresses))
        if self._journals and (new := set(addresses).difference(journal := self._journals[-1])):
            journal.update(zip(new, self.held(new), strict=True))
        self.values.update(zip(addresses, held, strict=True))

    def forget(self, addresses: Iterable[int]) -> None:
        """Those of a function that has returned."""
        for address in addresses:
            self.values.pop(address, None)
            if self._journals:
                self._journals[-1].pop(address, None)

    def condition(self, path: Path | None) -> int:
        if path is None:
            return ZERO
        return self.cells.all([each if each >= 0 else self.cells.invert((-each,))[0] for each in path])

    def arm(self, run: Callable[[], object], *conditions: int) -> Arm:
        """Runs one branch, and undoes it."""
        assert self.path is not None
        self.cells.spend(0, _BRANCH_STEPS)
        before, self.path, jumps = self.path, self.path + conditions, self._open_jumps
        self._journals.append({})
        run()
        found, self.path = self._undone(self._open_jumps != jumps), before
        return found

    def branch(self, condition: int, otherwise: Callable[[], object], then: Callable[[], object]) -> None:
        """Whatever a side assigns counts only if the condition chooses it."""
        if condition <= ONE:
            (then if condition else otherwise)()
            return
        place, arms = self.cells.place, [self.arm(otherwise, -condition), self.arm(then, condition)]
        self.cells.place = place
        self.join(arms, lambda words: self.cells.mux(words[0], words[1], condition))

    def _undone(self, has_jumped: bool = True) -> Arm:
        journal = self._journals.pop()
        changes = dict(zip(journal, self.held(journal), strict=True))
        self.values.update(journal)
        return Arm(changes, self.path, has_jumped)

    def join(self, arms: Sequence[Arm], pick: Pick) -> None:
        """Goes on with what any of the arms has assigned."""
        alive = [arm for arm in arms if arm.path is not None]
        if len(alive) == 1:
            self.write(list(alive[0].changes), alive[0].changes.values())
        elif changed := sorted({address for arm in alive for address in arm.changes}):
            self.cells.spend(len(changed) * len(arms))
            for _, group in itertools.groupby(changed, self._variable_of):
                before = self.held(addresses := list(group))
                # What an arm that has jumped holds no longer matters.
                own = (alive[0] if arm.path is None else arm for arm in arms)
                words = [tuple(map(arm.changes.get, addresses, before)) for arm in own]
                self.write(addresses, self.picked(words, pick))
        if not alive:
            self.path = None
        elif self._open_jumps and any(arm.has_jumped for arm in arms):
            self.path = (self.cells.any([self.condition(arm.path) for arm in alive]),)

    def picked(self, words: Sequence[Bits], pick: Pick) -> Bits:
        if min(map(min, words)) >= 0:
            return pick(words)
        self.cells.spend(0, len(words) * len(words[0]) // 8)
        bits, flags = zip(*map(self.unpacked, words), strict=True)
        # Most bits of a word are assigned on the same paths, and share one flag.
        columns = list(zip(*flags, strict=True))
        flag = {column: pick([(each,) for each in column])[0] for column in dict.fromkeys(columns)}
        found = list(pick(bits))
        for place, assigned in enumerate(map(flag.__getitem__, columns)):
            if assigned != ONE:
                self._partial.append((found[place], assigned))
                found[place] = UNSET if assigned == ZERO else -len(self._partial)
        return tuple(found)

    @contextmanager
    def exit(self) -> Iterator[Exit]:
        before, jumps = self.path, self._open_jumps
        self.cells.spend(0, _BRANCH_STEPS)
        self._journals.append({})
        yield (own := Exit(len(self._journals) - 1, []))
        self._open_jumps -= len(own.arms)
        if not own.arms:
            journal = self._journals.pop()
            if self._journals:
                self._journals[-1].update({key: old for key, old in journal.items() if key not in self._journals[-1]})
            return
        arms = [arm for arm in (*own.arms, self._undone()) if arm.path is not None]
        selects = [self.condition(arm.path) for arm in arms[:-1]]
        self.join(arms, lambda words: self.cells.one_of(words, selects))
        if self._open_jumps == jumps:
            self.path = before

    def jump(self, target: Exit) -> None:
        changed = [address for journal in self._journals[target.depth :] for address in journal]
        self.cells.spend(len(changed))
        target.arms.append(Arm(dict(zip(changed, self.held(changed), strict=True)), self.path))
        self._open_jumps += 1
        self.path = None
