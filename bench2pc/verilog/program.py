"""`bench2pc-verilog REQUEST FILE...`: prints a design's cells as JSON, within limits of time and memory.

`circuitgen` writes the request, as JSON with `top`, `parameters` and its own process id as `parent`.
"""

import ctypes
import gc
import json
import os
import signal
import sys
from pathlib import Path

from bench2pc.verilog.cells import Cells
from bench2pc.verilog.design import Design
from bench2pc.verilog.limits import Limits, RefusalError
from bench2pc.verilog.sources import VERSION, Sources

_NESTING = 50_000
_PR_SET_PDEATHSIG = 1


def _elaborate(files: list[Path], name: str | None, parameters: dict[str, str]) -> None:
    limits = Limits(sum(file.stat().st_size for file in files if file.is_file()))
    cells, sources = Cells(limits), None
    try:
        try:
            top = (sources := Sources(files)).top(name, parameters)
            limits.count_members(top)
            design = Design(sources, top, cells)
        except MemoryError:
            raise limits.out_of_memory() from None
        except RecursionError:
            raise RefusalError("a recursion never ends, or calls or expressions are nested too deeply") from None
        except (AttributeError, RuntimeError, TypeError) as error:
            raise RefusalError(f"bench2pc cannot elaborate this: {error}") from None
    except RefusalError as error:
        where = sources.where(cells.place if error.place is None else error.place) if sources else files[0]
        raise ValueError(f"{where}: {error}") from None
    limits.lift()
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
