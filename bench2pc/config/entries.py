"""Writes a config for what the API is given: a workload's text, or a pair of Python functions."""

import base64
import io
import json
import marshal
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from types import CodeType
from typing import Any

import cloudpickle
import numpy as np

from bench2pc import backends, config
from bench2pc.base.errors import UserError
from bench2pc.config.workload_text import parse_workload, split_numpy
from bench2pc.records import traits
from bench2pc.workloads.numpy_source import is_python
from bench2pc.workloads.sources import Function, Generated, Universal, UserFile
from bench2pc.workloads.study_source import StudySource

_FILE = """import base64, pickle, sys

# Without this file's folder, as a module of the user's may have the function's name.
sys.path[:] = {paths!r}
function, inputs = pickle.loads(base64.b64decode({pickled!r}))
"""


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> object:
        """cloudpickle drops the name of a function's file, which a refusal needs."""
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def of_text(text: str, programming: Path | None) -> dict[str, Any]:
    """A NumPy function is not read yet, as its parameters may be still to come."""
    if not programming and (found := split_numpy(text)):
        where, values = found
        keys = {"file": str(where.absolute())} if isinstance(where, Path) else {"application": where}
        return keys | _given({"optimise": values.pop("optimise", None), "parameters": values})
    source = parse_workload(text, programming).source
    if isinstance(source, UserFile):
        files = {"file": str(source.path), "programming": source.programming and str(source.programming)}
        return _given(files | source.reading.as_keys)
    if isinstance(source, StudySource):
        return {"workload": source.family} | {key: value for key, value in asdict(source).items() if value is not None}
    if isinstance(source, Universal):
        return _given({"universal": source.construction, "gates": source.function, "seed": source.seed})
    assert isinstance(source, Generated | Function)
    return _given(asdict(source))


def of_functions(function: Callable[..., object], inputs: object, folder: Path) -> dict[str, Any]:
    """Writes them into a file in `folder`, with the globals and helpers that they use. It has the function's name."""
    if not callable(inputs):
        raise UserError(
            "a function needs a second one that draws its inputs, such as "
            "lambda rng: {'a': rng.integers(256, size=8), 'b': rng.integers(256, size=8)}"
        )
    try:
        _Pickler(pickled := io.BytesIO()).dump((function, inputs))
    except Exception as error:
        raise UserError(f"the functions use something that cannot be handed to another process: {error}") from None
    name = re.sub(r"\W", "", getattr(function, "__name__", "function"))[:50]
    paths = [str(Path(each).absolute()) for each in sys.path]
    text = _FILE.format(paths=paths, pickled=base64.b64encode(pickled.getvalue()))
    (path := folder / f"{name or 'function'}.py").write_text(text, "utf-8")
    return {"file": str(path)}


def with_keys(entry: Mapping[str, Any], keys: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `keys` that are not None are added. A study's workload has its parameters among its other keys."""
    given = {key: value for key, value in keys.items() if value is not None}
    if not isinstance(parameters := given.pop("parameters", {}), Mapping):
        raise UserError("parameters must be a dictionary, such as {'n': [128, 1024]}")
    if "file" not in entry and "application" not in entry:
        return {**entry, **parameters, **given}
    return {**entry, **given} | _given({"parameters": {**entry.get("parameters", {}), **parameters}})


def usual_backends(entry: Mapping[str, Any]) -> list[str]:
    """The thesis's, and for a NumPy function those that take words too."""
    is_numpy = "application" in entry or is_python(Path(entry.get("file", "")))
    on_words = [name for name, each in backends.built_in().items() if traits.WORDS in each.scope.accepts]
    return [*traits.reserved_entries(), *(on_words if is_numpy and "universal" not in entry else ())]


@contextmanager
def written(keys: Mapping[str, Any], folder: Path) -> Iterator[Path]:
    """A config's file. An error names neither it nor the folder, which the user has never seen."""
    (path := folder / "benchmark.yaml").write_text(json.dumps(keys, ensure_ascii=False, default=_plain), "utf-8")
    try:
        # Only this process has the text of a notebook's cells, for the line that a refusal shows.
        config.load(path)
        yield path
    except UserError as error:
        place = rf"{re.escape(str(path))}: line 1: (circuits\[0\](\.(file is \".*?\": )?|: ))?"
        raise UserError(re.sub(rf"{re.escape(str(folder))}/(\w+)\.py", r"\1", re.sub(place, "", str(error)))) from None


def _plain(value: object) -> object:
    """For `json.dumps`: what a notebook has in the place of a list, a number or a file's name."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, range):
        return list(value)
    if isinstance(value, os.PathLike):
        return str(Path(value).absolute())
    raise UserError(f"a config has numbers, words and lists of them, and no {type(value).__name__}")


def _given(keys: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value}
