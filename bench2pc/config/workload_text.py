"""A workload as the command line and the API name it."""

import difflib
import re
from collections.abc import Collection, Sequence
from pathlib import Path

from bench2pc import studies
from bench2pc.base.errors import UserError
from bench2pc.base.units import COMMA_IS_AMBIGUOUS, parse_count
from bench2pc.workloads import Workload, applications, numpy_source
from bench2pc.workloads.numpy_source import NumpySource
from bench2pc.workloads.sources import (
    FUNCTIONS,
    OPTIMISATIONS,
    STRUCTURES,
    CircuitSource,
    Function,
    Generated,
    Reading,
    Universal,
    UserFile,
)


def parse_workload(text: str, programming: Path | None = None) -> Workload:
    """A file or a built-in name, with any parameters: `nearest.py:n=8`, `parallel:kind=and,gates=10000` or `aes128`."""
    name, _, parameters = text.partition(":")
    source: CircuitSource
    if function := split_numpy(text):
        if programming:
            raise UserError(f"a programming goes with a universal circuit's file, and {text} is a NumPy function")
        optimise = function[1].pop("optimise", None)
        source = NumpySource.read(*function, optimise)
    elif file := _split_file(text):
        source = UserFile.read(file[0], programming, _reading(file[1]))
    elif not _is_built_in(name):
        close = "".join(f". Did you mean {each}?" for each in difflib.get_close_matches(name, applications.FILES, 1))
        raise UserError(
            f"{text} is neither a file nor a built-in workload, such as parallel:kind=and,gates=10000{close}"
        )
    elif programming:
        raise UserError(f"a programming goes with a universal circuit's file, and {text} is built in")
    else:
        try:
            source = _built_in(name, parameters)
        except ValueError as error:
            raise UserError(f"{text}: {error}") from None
    return Workload.of(source)


def split_numpy(text: str) -> tuple[Path | str, dict[str, str]] | None:
    """If it names a NumPy function, its file or the application's name, and its keys."""
    where: Path | str
    where, keys = _split_file(text) or text.partition(":")[::2]
    if not (numpy_source.is_python(where) if isinstance(where, Path) else where in applications.FILES):
        return None
    if re.search(r"\d,\d", keys):
        raise UserError(f"{text}: {COMMA_IS_AMBIGUOUS}")
    return where, _values(keys)


def _is_built_in(name: str) -> bool:
    return name in (*STRUCTURES, *FUNCTIONS, "universal", *applications.FILES) or name in studies.tasks()


def _split_file(text: str) -> tuple[Path, str] | None:
    """If it names a file, that file and the keys after it."""
    if Path(text).is_file():
        return Path(text), ""
    path, _, keys = text.rpartition(":")
    return (Path(path), keys) if not _is_built_in(text.partition(":")[0]) and Path(path).is_file() else None


def _values(text: str) -> dict[str, str]:
    items = (item.partition("=") for item in text.split(",") if text)
    pairs = [(key.strip(), value.strip()) for key, _, value in items]
    if len(values := dict(pairs)) < len(pairs):
        raise UserError(f"{text}: a key is given twice")
    return values


def _reading(text: str) -> Reading:
    """Such as `top=auction,optimise=depth,BIDS=4`. A key that is none of ours is a parameter of the top module."""
    values = _values(text)
    top, optimise, sizes = (values.pop(key, None) for key in ("top", "optimise", "inputs"))
    if optimise not in (None, *OPTIMISATIONS):
        raise UserError(f"optimise={optimise}: expected size, depth or best")
    if sizes and not re.fullmatch(r"\d{1,9}(\+\d{1,9})*", sizes):
        raise UserError(f"inputs={sizes}: expected the groups' sizes, such as 32+32+3")
    if (recovers := values.pop("recover_xors", "false")) not in ("", "true", "false"):
        raise UserError(f"recover_xors={recovers}: expected true or false")
    inputs = tuple(map(int, sizes.split("+") if sizes else ()))
    return Reading((), top, tuple(values.items()), optimise, inputs, recovers != "false")


def check_keys(name: str, keys: Collection[str], required: Sequence[str], optional: Sequence[str]) -> None:
    faults = [
        *(f"the key {key!r} is unknown" for key in keys if key not in (*required, *optional)),
        *(["a key is given twice"] if len(set(keys)) < len(keys) else []),
        *(f"the key {key!r} is missing" for key in required if key not in keys),
    ]
    if faults:
        expected = f"{name}:{','.join(f'{key}=...' for key in required)}".rstrip(":")
        perhaps = f", and perhaps {' or '.join(optional)}" if optional else ""
        raise ValueError(f"{faults[0]}; expected {expected}{perhaps}")


def _built_in(name: str, parameters: str) -> CircuitSource:
    def parsed(required: Sequence[str], optional: Sequence[str]) -> dict[str, str]:
        pairs = [[part.strip() for part in item.partition("=")] for item in parameters.split(",") if item]
        if re.search(r"\d,\d", parameters):
            raise ValueError(COMMA_IS_AMBIGUOUS)
        check_keys(name, [key for key, _, _ in pairs], required, optional)
        return {key: value for key, _, value in pairs}

    if name not in (*STRUCTURES, *FUNCTIONS, "universal"):
        task = studies.tasks()[name]
        return task(**{key: task.read(key, value) for key, value in parsed(*task.keys()).items()})
    if name in FUNCTIONS:
        values = parsed([], ["bits", "optimise"])
        return Function(name, parse_count(values["bits"]) if "bits" in values else None, values.get("optimise", "size"))
    choice = "construction" if name == "universal" else "kind"
    values = parsed([choice, "gates"], ["seed"])
    gates, seed = parse_count(values["gates"]), parse_count(values.get("seed", 0))
    if name == "universal":
        return Universal(values[choice], gates, seed)
    return Generated(name, values[choice], gates, seed)
