"""A config file as YAML that fits the schema, and errors that point at a place in it."""

import difflib
import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from bench2pc.base import bundled, units
from bench2pc.base.errors import UserError
from bench2pc.config import reader

if TYPE_CHECKING:
    from jsonschema import ValidationError

_BARE = ("", "true", "false")

# The keys and list indices that lead to a value.
Place = Sequence[str | int]
T = TypeVar("T")


def suggestion(word: object, choices: Sequence[str]) -> str:
    close = difflib.get_close_matches(str(word).lower(), choices, n=1)
    return (f"did you mean {close[0]}? " if close else "") + f"The choices are {', '.join(choices)}"


class Document:
    def __init__(self, path: Path, overrides: Mapping[str, Any]) -> None:
        # Each step of a run imports this package for its plan, and reads no config.
        from jsonschema import Draft202012Validator, FormatChecker

        self.path = path
        self.data = reader.read(path)
        if isinstance(self.data, dict):
            self.data.update(overrides)
        schema = json.loads(bundled.path("configs/schema.json").read_text())
        # An unknown key comes first, because a misspelt key is also a missing one.
        errors = Draft202012Validator(schema, format_checker=FormatChecker()).iter_errors(self.data)
        if error := min(errors, key=lambda error: error.validator != "additionalProperties", default=None):
            raise self._explain(error)

    def get(self, place: Place) -> Any:
        value = self.data
        for step in place:
            value = value[step]
        return value

    def each(self, *place: str | int) -> list[Place]:
        """The places of a list's items, or the place itself if it holds a single value."""
        value = self.get(place)
        return [(*place, index) for index in range(len(value))] if isinstance(value, list) else [place]

    def texts(self, *place: str | int) -> tuple[str, ...]:
        return tuple(str(self.get(each)) for each in self.each(*place))

    def file(self, place: Place) -> Path:
        """A path that is relative to the config. A `~` that starts no user's name stays as it is."""
        return self.path.parent / os.path.expanduser(str(self.get(place)))  # noqa: PTH111

    def parse(self, place: Place, parser: Callable[[Any], T]) -> T:
        with self.blaming(place):
            return parser(self.get(place))

    @contextmanager
    def blaming(self, place: Place) -> Iterator[None]:
        """Reports a ValueError as a fault of the value at `place`."""
        try:
            yield
        except (ValueError, UserError) as error:
            raise self.error(place, str(error)) from None

    def error(self, place: Place, cause: str) -> UserError:
        value = self.get(place)
        key = "".join(f"[{step}]" if type(step) is int else f".{step}" for step in place).lstrip(".") or "the config"
        if isinstance(value, dict | list) and value:
            return self._at(place, f"{key}: {cause}")
        shown = "empty" if value is None else json.dumps(value, default=str, ensure_ascii=False)[:100]
        return self._at(place, f"{key} is {shown}: {cause}")

    def _at(self, place: Place, message: str) -> UserError:
        line, value = 0, self.data
        for step in place:
            # A value from a merge key or from the command line has no line of its own.
            line = (value.lc.data or {}).get(step, [line])[0] if hasattr(value, "lc") else line
            value = value[step]
        return UserError(f"{self.path}: line {line + 1}: {message}")

    def _explain(self, error: "ValidationError") -> UserError:
        place, found = tuple(error.absolute_path), error.instance
        schema: Any = error.schema
        if error.validator == "additionalProperties" and isinstance(found, dict):
            known = list(schema["properties"])
            # A circuit without these is checked as a generated one, though one of them may be what was meant.
            known += ["file", "function", "application", "workload"] if "structure" in known else []
            key = next(key for key in found if key not in schema["properties"])
            # Within braces, `rtt: 1,5 ms` is `rtt: 1` and a key `5 ms`.
            if found[key] is None and str(key)[:1].isdigit():
                return self._at((*place, key), units.COMMA_IS_AMBIGUOUS)
            return self._at((*place, key), f"unknown key {key!r}: {suggestion(key, known)}")
        if error.validator == "required" and isinstance(found, dict):
            key = next(key for key in schema["required"] if key not in found)
            about = schema["properties"][key].get("description")
            return self.error(place, f"the key {key!r} is missing" + (f"; it takes {about}" if about else ""))
        if "propertyNames" in error.schema_path:
            return self.error(place, f"the name {found!r} must be {schema['description']}")
        if error.validator == "uniqueItems":
            return self.error(place, "an item is listed twice")
        quoted = error.validator == "type" and isinstance(found, str) and found.lower().strip("0123456789") in _BARE
        return self.error(place, f"expected {schema['description']}" + (", without quotes" if quoted else ""))
