"""Waits for a busy machine to become quiet."""

import os
import time
from collections.abc import Callable

from bench2pc.base.units import format_time
from bench2pc.testbed import processors
from bench2pc.testbed.processors import Counters

_LOOK_S = 0.1
# Other programs may use this much of one core, or this share of all cores.
_OF_A_CORE = 0.25
_OF_ALL_CORES = 0.1


def load() -> str | None:
    """What keeps the machine busy, in words. It sleeps for a tenth of a second."""
    before, earlier = Counters.now(), processors.process_times()
    time.sleep(_LOOK_S)
    after = Counters.now()
    used = {process: ns - earlier.get(process, 0) for process, ns in processors.process_times().items()}
    cores = (after.busy_ns_since(before) - after.resolution_ns) / (after.at_ns - before.at_ns)
    if cores <= max(_OF_A_CORE, _OF_ALL_CORES * after.cores):
        return None
    used.pop(os.getpid(), None)
    # What is seen may be only a small part, as in a container.
    names = processors.largest(used) if 2 * sum(used.values()) >= after.busy_ns_since(before) else []
    named = f" ({', '.join(names)})" if names else ""
    return f"other programs{named} use {cores:.1f} of {after.cores} cores"


def wait(most_s: float, say: Callable[[str], object]) -> float:
    """Returns how long it waited."""
    if not (busy := load()):
        return 0.0
    start = time.monotonic()
    waiting = f" Waiting up to {format_time(round(most_s, 1))} for quiet." if most_s > 0 else ""
    say(f"The machine is busy: {busy}.{waiting}")
    while time.monotonic() - start < most_s:
        if not load():
            return time.monotonic() - start
    say("Measuring on a busy machine. Trials that this could slow will be `disturbed`.")
    return time.monotonic() - start + _LOOK_S
