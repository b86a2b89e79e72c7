"""Pairs the cells of two runs, and keeps apart what is not alike."""

from dataclasses import dataclass, field
from typing import Any

from bench2pc.base.errors import UserError
from bench2pc.compare import change
from bench2pc.compare.cells import MACHINE, PROFILE, Cell, Run
from bench2pc.compare.change import Change
from bench2pc.records.cell import CellKey
from bench2pc.records.fields import SEATS, SETTINGS
from bench2pc.records.record import values

# Two cells of one name are compared only if all of these agree.
_CONDITIONS = ("circuit_hash", "link_type", *PROFILE, *SETTINGS)


@dataclass(frozen=True)
class Comparison:
    old: Run
    new: Run
    measure: str
    threshold: float
    warnings: list[str]
    changes: list[Change] = field(default_factory=list)
    unlike: list[tuple[Cell, str]] = field(default_factory=list)
    only_old: list[Cell] = field(default_factory=list)
    only_new: list[Cell] = field(default_factory=list)

    @property
    def regressions(self) -> list[Change]:
        return [each for each in self.changes if each.regression]

    @property
    def doubts(self) -> int:
        """How many cells may hide a regression: the undecided ones, and those that ran before and have no match."""
        missing = [*self.only_old, *(self.old.cells[cell.key] for cell, _ in self.unlike)]
        return sum(each.undecided for each in self.changes) + sum(cell.has_run for cell in missing)


def compare(old: Run, new: Run, measure: str, threshold: float) -> Comparison:
    _refuse_mixed_modes(old, new)
    notices = [f"{run.folder}: {notice.removesuffix('.')}" for run in (old, new) for notice in run.notices]
    found = Comparison(old, new, measure, threshold, notices + _warnings(old, new))
    for key, cell in new.cells.items():
        if key not in old.cells:
            found.only_new.append(cell)
        elif reason := _unlike(old.cells[key], cell):
            found.unlike.append((cell, reason))
        else:
            found.changes.append(change.between(old.cells[key], cell, measure, threshold))
    found.only_old.extend(cell for key, cell in old.cells.items() if key not in new.cells)

    if not found.changes:
        cause = f"none has the same {', '.join(CellKey._fields[:-1])} and {CellKey._fields[-1]} in both"
        if found.unlike:
            cell, reason = found.unlike[0]
            cause = f"for {cell.key.backend} on {cell.key.circuit}, {reason}"
        raise UserError(f"no cell of {old.folder} can be compared with one of {new.folder}: {cause}")
    if not found.regressions and {each.verdict for each in found.changes if each.new.cell.has_run} == {
        change.Verdict.SAME
    }:
        raise UserError(
            f"{old.folder} and {new.folder} hold the same trials, so nothing was measured again: "
            "a run resumes what it finds, unless it is given --fresh"
        )
    if not found.regressions and all(each.verdict is change.Verdict.NOT_MEASURED for each in found.changes):
        raise UserError(f"no cell has ok trials with a {measure} above 0 in both {old.folder} and {new.folder}")
    return found


def _refuse_mixed_modes(old: Run, new: Run) -> None:
    for backend in sorted(old.distinct("backend") & new.distinct("backend")):
        before, after = ({key.enclave_mode for key in run.cells if key.backend == backend} for run in (old, new))
        if not before & after:
            raise UserError(
                f"{backend} has the enclave mode {_listed(before)} in {old.folder} and {_listed(after)} in "
                f"{new.folder}: times from unlike modes cannot be compared"
            )


def _warnings(old: Run, new: Run) -> list[str]:
    differences = [_difference(name, old, new) for name in MACHINE if old.distinct(name) != new.distinct(name)]
    policies = ("link_policy", "role_policy")
    differences += [
        _difference(name, old, new)
        for name in policies
        if old.distinct(name) and new.distinct(name) and old.distinct(name) != new.distinct(name)
    ]
    if not differences:
        return []
    return [
        f"the machines are unlike, so a ratio may say more about them than about the code: {'; '.join(differences)}"
    ]


def _unlike(old: Cell, new: Cell) -> str:
    """Why the two cannot be compared, or nothing."""
    reasons = []
    for name in _CONDITIONS:
        before, after = old.distinct(name), new.distinct(name)
        # Roles report the settings, so a cell whose trials all failed has none.
        unknown = name in SETTINGS and not (before and after)
        if max(len(before), len(after)) > 1:
            reasons.append(f"one run has trials with more than one {name}")
        elif before != after and not unknown:
            reasons.append(_difference(name, old, new))
    for name in SEATS:
        was, now = (
            {" ".join(map(str, values(each, name)[0] or ())) for each in cell.attempts} - {""} for cell in (old, new)
        )
        if was and now and was != now:
            reasons.append(f"{name} was {_listed(was)} and is {_listed(now)}")
    return "; ".join(reasons)


def _difference(name: str, old: Cell | Run, new: Cell | Run) -> str:
    return f"{name} was {_listed(old.distinct(name))} and is {_listed(new.distinct(name))}"


def _listed(values: set[Any]) -> str:
    words = (f"{value:.12g}" if isinstance(value, int | float) else value or "none" for value in values)
    return ", ".join(sorted(words)) or "none"
