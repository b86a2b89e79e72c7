"""`bench2pc-verilog REQUEST FILE...`: prints a design's cells as JSON, within limits of time and memory.

`circuitgen` writes the request, as JSON with `top`, `parameters` and its own process id as `parent`.
"""

import ctypes
import gc
import json
import os
import re
import resource
import signal
import sys
from pathlib import Path

from bench2pc.verilog.cells import EFFORT, RAISING, Cells, RefusalError
from bench2pc.verilog.design import Design
from bench2pc.verilog.sources import VERSION, Sources

# Each limit has a base, and grows with the sources' size, since a long netlist does not explode.
STEPS, STEPS_PER_BYTE = 2_000_000, 2
# The steps end a design first, unless it explodes within slang.
SECONDS, BYTES_PER_SECOND = 8, 100_000
MEMORY, MEMORY_PER_BYTE = 1_900_000_000, 500
_NESTING = 50_000
_PR_SET_PDEATHSIG = 1


def _limit(kind: int, most: int) -> tuple[int, int]:
    before = soft, hard = resource.getrlimit(kind)
    resource.setrlimit(kind, (most if soft == resource.RLIM_INFINITY else min(most, soft), hard))
    return before


def _elaborate(files: list[Path], name: str | None, parameters: dict[str, str]) -> None:
    size = sum(file.stat().st_size for file in files if file.is_file())
    if not re.fullmatch("[1-9][0-9]{0,5}", factor := os.environ.get(EFFORT) or "1"):
        raise ValueError(f"{EFFORT} must be a whole number, such as 10")
    effort = int(factor)
    cells, sources = Cells(effort * (STEPS + STEPS_PER_BYTE * size)), None
    _limit(resource.RLIMIT_CORE, 0)
    _limit(resource.RLIMIT_AS, memory := effort * (MEMORY + MEMORY_PER_BYTE * size))
    time_before = _limit(resource.RLIMIT_CPU, effort * (SECONDS + size // BYTES_PER_SECOND))
    try:
        try:
            top = (sources := Sources(files)).top(name, parameters)
            design = Design(sources, top, cells)
        except MemoryError:
            raise RefusalError(
                f"the design is past the limit of {memory / 1e9:.1f} GB for its elaboration. {RAISING}"
            ) from None
        except RecursionError:
            raise RefusalError("a recursion never ends, or calls or expressions are nested too deeply") from None
    except RefusalError as error:
        where = sources.where(cells.place if error.place is None else error.place) if sources else files[0]
        raise ValueError(f"{where}: {error}") from None
    resource.setrlimit(resource.RLIMIT_CPU, time_before)
    synthesis = {"front_end": VERSION, "top": top.name, "parameters": parameters, "sources": sources.digests()}
    sys.stdout.write(f'{{"synthesis":{json.dumps(synthesis)},"modules":{{"top":')
    sys.stdout.writelines(design.as_json())
    print("}}", flush=True)


def main() -> None:
    request = json.loads(sys.argv[1])
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != request["parent"]:
        sys.exit("bench2pc-verilog: only circuitgen runs this program")
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.setrecursionlimit(_NESTING)
    # Next to nothing becomes garbage, and looking for it would take a third of the time.
    gc.disable()
    try:
        _elaborate([Path(each) for each in sys.argv[2:]], request["top"], request["parameters"])
    except ValueError as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(2)
    os._exit(0)
