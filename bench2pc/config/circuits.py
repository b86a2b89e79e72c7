"""A config's `circuits`: each entry stands for every combination of its lists."""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bench2pc import studies
from bench2pc.base.units import parse_count
from bench2pc.config.document import Document, Place, suggestion
from bench2pc.config.workload_text import check_keys
from bench2pc.workloads import Workload, applications, numpy_source
from bench2pc.workloads.batches import parse_batch
from bench2pc.workloads.circuits import Seats, Stats
from bench2pc.workloads.numpy_source import NumpySource
from bench2pc.workloads.sources import (
    BEST,
    FIXED_WIDTH,
    ONE_FORM_IS_HIDDEN,
    CircuitSource,
    Function,
    Generated,
    Reading,
    Universal,
    UserFile,
)
from bench2pc.workloads.study_source import StudySource

MAX_CELLS = 10_000
_LISTS = ("universal", "application", "structure", "function", "kind", "optimise", "gates", "bits")
# What a file's parameter is called among its entry's keys.
_PARAMETER = "parameters."
# In a `workload` entry, all other keys are its parameters.
_NOT_PARAMETERS = ("workload", "name", "batch", "backends")
# As much of a built-in circuit as its owners depend on.
_TWO_INPUTS = Stats(2, (1, 1), 1, 0, 0, 0, hash="")


def read_workloads(document: Document, cells_per_circuit: int, backends: Sequence[str]) -> tuple[Workload, ...]:
    """`backends` has the names by which an entry may choose among the config's."""
    # All cells are counted before any circuit file is read.
    entries, cells, usual_batches = [], 0, _batches(document, ()) or {1: ()}
    for place in document.each("circuits"):
        axes, batches = _axes(document, place), _batches(document, place) or usual_batches
        counts = {key: len(places) for key, places in axes.items()}
        counts["optimise"] = sum(1 + (document.get(each) == BEST) for each in axes.get("optimise", ())) or 1
        cells += math.prod(counts.values()) * len(batches) * cells_per_circuit
        if cells > MAX_CELLS:
            raise document.error(
                place, f"the run would have more than {MAX_CELLS:,} cells: circuits x batches x backends x networks"
            )
        entries.append((place, axes, batches))

    found = []
    for place, axes, batches in entries:
        entry = document.get(place)
        for combination in itertools.product(*axes.values()):
            places = {key: (*place, key) for key in entry} | dict(zip(axes, combination, strict=True))
            source = (_task if "workload" in entry else _source)(document, place, places)
            found.append((place, batches, source, str(entry.get("name", Workload.of(source).name))))

    workloads: dict[str, Workload] = {}
    uses = Counter(name for *_, name in found)
    for place, batches, source, usual_name in found:
        # Beside another circuit of its name, one in both forms keeps `optimise=best` in its own.
        name = source.name if uses[usual_name] > 1 and "name" not in document.get(place) else usual_name
        if name in workloads:
            raise document.error(place, f"two circuits are called {name!r}; list it once, or give each a `name`")
        seats, chosen = _seats(document, place, source), _chosen(document, place, backends)
        workloads[name] = Workload(name, source, seats, tuple(batches), chosen)
        with document.blaming(batches[max(batches)]):
            workloads[name].check_batch(max(batches))
    return tuple(workloads.values())


def _axes(document: Document, place: Place) -> dict[str, list[Place]]:
    """Each key that may have a list of values, with the places of its values."""
    if "workload" in (entry := document.get(place)):
        keys = ["workload", *(key for key in entry if key not in _NOT_PARAMETERS)]
        return {key: document.each(*place, key) for key in keys}
    parameters = {_PARAMETER + name: document.each(*place, "parameters", name) for name in entry.get("parameters", ())}
    return {key: document.each(*place, key) for key in _LISTS if key in entry} | parameters


def _chosen(document: Document, place: Place, backends: Sequence[str]) -> tuple[str, ...] | None:
    if "backends" not in document.get(place):
        return None
    for where in document.each(*place, "backends"):
        if (name := document.get(where)) not in backends:
            raise document.error(where, f"that is none of the config's backends: {suggestion(name, backends)}")
    return document.texts(*place, "backends")


def _task(document: Document, place: Place, places: Mapping[str, Place]) -> StudySource:
    known = studies.tasks()
    if (family := document.get(places["workload"])) not in known:
        raise document.error(places["workload"], f"no study has that workload: {suggestion(family, list(known))}")
    task, keys = known[family], [key for key in places if key not in _NOT_PARAMETERS]
    with document.blaming(place):
        check_keys(family, keys, *task.keys())
    values = {key: document.parse(places[key], functools.partial(task.read, key)) for key in keys}
    with document.blaming(place):
        return task(**values)


def _batches(document: Document, parent: Place) -> dict[int, Place]:
    """The sizes under `parent`'s own `batch` key, each with its place."""
    sizes: dict[int, Place] = {}
    for place in document.each(*parent, "batch") if "batch" in document.get(parent) else []:
        if (size := document.parse(place, parse_batch)) in sizes:
            raise document.error(place, f"a batch of {size} is listed twice")
        sizes[size] = place
    return sizes


def _source(document: Document, place: Place, places: Mapping[str, Place]) -> CircuitSource:
    """`places` has one value for each of the entry's keys."""
    values = {key: document.get(where) for key, where in places.items()}
    counts = {key: document.parse(places[key], parse_count) for key in ("gates", "bits", "pad_to") if key in places}
    seed = int(values.get("seed", 0))
    if "pad_to" in values and "universal" not in values:
        raise document.error(places["pad_to"], "only a `universal` circuit is padded")

    function: CircuitSource | int
    blamed = next(
        (places[key] for key in ("gates", "bits", "programming", "file", "application") if key in places), place
    )
    with document.blaming(blamed):
        if "application" in values:
            function = _numpy(str(values["application"]), values)
        elif "file" in values and numpy_source.is_python(first := document.file(document.each(*places["file"])[0])):
            if len(document.each(*places["file"])) > 1:
                raise ValueError("a NumPy function is one file, which may import those beside it")
            function = _numpy(first, values)
        elif "file" in values:
            first, *more = map(document.file, document.each(*places["file"]))
            programming = document.file(places["programming"]) if "programming" in places else None
            function = UserFile.read(first, programming, _reading(values, more))
        elif "function" in values:
            # In a list of functions, the width is for those that have one.
            ignored = values["function"] in FIXED_WIDTH and places["function"] != (*place, "function")
            function = Function(
                str(values["function"]), None if ignored else counts.get("bits"), str(values.get("optimise", "size"))
            )
        elif "structure" in values:
            structure = str(values["structure"])
            function = Generated(structure, str(values["kind"]), counts["gates"], seed if structure == "random" else 0)
        else:
            function = counts["gates"]
        if "universal" in values or isinstance(function, int):
            random_seed = seed if isinstance(function, int) else 0
            return Universal(str(values["universal"]), function, random_seed, counts.get("pad_to"))
    return function


def _numpy(where: Path | str, values: Mapping[str, Any]) -> NumpySource:
    """A universal circuit hides its gates, by default in the size form."""
    if isinstance(where, str) and where not in applications.FILES:
        raise ValueError(f"no such application: {suggestion(where, list(applications.FILES))}")
    if unfit := [key for key in ("top", "inputs", "recover_xors", "programming") if key in values]:
        raise ValueError(f"a NumPy function takes no `{unfit[0]}`")
    reading = _reading(values, ())
    source = NumpySource.read(where, dict(reading.parameters), reading.optimise)
    if "universal" not in values:
        return source
    if reading.optimise == BEST:
        raise ValueError(ONE_FORM_IS_HIDDEN)
    if (gates := source.in_form(reading.optimise or "size")).excess():
        raise ValueError(f"{source.name} has too many gates to be hidden")
    return gates


def _reading(values: Mapping[str, Any], more: Sequence[Path]) -> Reading:
    parameters = tuple(
        (key.removeprefix(_PARAMETER), str(int(value) if isinstance(value, bool) else value))
        for key, value in values.items()
        if key.startswith(_PARAMETER)
    )
    top, optimise = (str(values[key]) if key in values else None for key in ("top", "optimise"))
    inputs, recovers = tuple(map(int, values.get("inputs", ()))), bool(values.get("recover_xors"))
    return Reading(tuple(each.absolute() for each in more), top, parameters, optimise, inputs, recovers)


def _seats(document: Document, place: Place, source: CircuitSource) -> Seats | None:
    entry = document.get(place)
    if "workload" in entry or not (given := [key for key in ("owners", "receivers") if key in entry]):
        return None
    if "universal" in entry or "programming" in entry:
        raise document.error(
            (*place, given[0]), "party 0 programs a universal circuit, and party 1 has its input and output"
        )
    stats = source.stats if isinstance(source, UserFile | NumpySource) else _TWO_INPUTS
    owners = Seats.usual(stats).owners
    if "owners" in entry:
        with document.blaming((*place, "owners")):
            owners = _owners(entry["owners"], stats)
    receivers = map(int, entry.get("receivers", (0, 1)))
    return Seats(owners, tuple(sorted(receivers)))


def _owners(given: Mapping[object, int] | Sequence[int], stats: Stats) -> tuple[int, ...]:
    """A party for each input group. Unread groups may be left out, and then have their usual owners."""
    names, usual = [port.name for port in stats.named_inputs], Seats.usual(stats)
    read = [name for group, name in enumerate(names) if group not in stats.unread_groups]
    if isinstance(given, Mapping):
        parties = {str(name): party for name, party in given.items()}
        if not set(read) <= parties.keys() <= set(names):
            raise ValueError(f"expected a party for each of the inputs {', '.join(read)}")
    elif len(given) in (len(names), len(read)):
        parties = dict(zip(names if len(given) == len(names) else read, given, strict=True))
    else:
        fewer = f", or {len(read)} for those that an output depends on" if stats.unread_groups else ""
        raise ValueError(f"expected {len(names)} parties, one for each input group{fewer}")
    return tuple(int(parties.get(name, usual.owner(group))) for group, name in enumerate(names))
