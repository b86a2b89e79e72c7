"""The measures that a cell can be asked for, and what they are called."""

from bench2pc.base.errors import UserError
from bench2pc.records.fields import FIELDS, MEASURES, PER_INSTANCE

TIME, BYTES = "total_ms", "payload_bytes"
VIEWS = {"cold_ms": "from cold", TIME: "first", "steady_ms": "further", "online_ms": "online"}
_WHOLE = {share: name for name, share in PER_INSTANCE.items()}


def checked(name: str) -> str:
    if name not in MEASURES and name not in _WHOLE:
        raise UserError(f"{name!r} is not a measure. There are {', '.join([*MEASURES, *_WHOLE])}")
    return name


def whole(name: str) -> str:
    """The measure of the whole batch."""
    return _WHOLE.get(name, name)


def unit(name: str) -> str:
    """A role's own metric ends in its unit."""
    return field.unit if (field := FIELDS.get(whole(name))) else name.rpartition("_")[2]


def is_time(name: str) -> bool:
    return unit(name) == "ms"


def title(name: str, batched: bool) -> str:
    """Without the unit."""
    if quantity := {TIME: "Time", BYTES: "TCP payload"}.get(whole(name)):
        return (
            f"{quantity} {'per instance' if name in _WHOLE else 'of a whole batch' if batched else 'of one evaluation'}"
        )
    return f"Time, {VIEWS[name]}" if name in VIEWS else FIELDS[name].title
