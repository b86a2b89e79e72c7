"""Which workloads the two probes have in common. A ratio between unlike work could hide a slowdown."""

from dataclasses import dataclass

from benchmarks.regression.base import Note
from benchmarks.regression.repository import Files
from benchmarks.regression.runner import Probe

PROBE = "benchmarks/regression/probe"


@dataclass(frozen=True)
class Unmatched:
    """A workload of the base that the working tree does not repeat. It fails the gate unless it is accepted."""

    workload: str
    reason: str
    accepted_by: str | None = None


def differences(base: Probe, working: Probe, note: Note) -> dict[str, str | None]:
    """Each workload of the base, with the reason why it cannot be compared if there is one."""
    before, after = ({name: probe.work(name) for name in probe.workloads()} for probe in (base, working))
    if added := [name for name in after if name not in before]:
        note(f"New, and compared from the next change on: {', '.join(added)}.")

    def difference(name: str) -> str | None:
        if name not in after:
            return "the working tree's probe does not have it"
        # A probe may say more about its work than the base's does, but nothing less or else.
        changed = [key for key, value in before[name].items() if after[name].get(key) != value]
        return f"it reports other work than in the base, in {', '.join(changed)}" if changed else None

    return {name: difference(name) for name in before}


def note_edits(base: Files, working: Files, note: Note) -> None:
    """No output shows that work has moved out of a measured span, so a reader must look."""
    names = sorted(name for name in base | working if name.startswith(f"{PROBE}/"))
    if edited := [name.removeprefix(f"{PROBE}/") for name in names if base.get(name) != working.get(name)]:
        note(f"Warning: {PROBE} has changed in {', '.join(edited)}. Check that its spans still cover the same work.")
