"""Rates, times, shares and counts as people write them. What could mean two things is refused."""

import math
import re
from collections.abc import Mapping
from decimal import Decimal

COMMA_IS_AMBIGUOUS = "a comma in a number can mean decimals or thousands, so leave it out"
POINT_IS_AMBIGUOUS = "the point before 000 can mean decimals or thousands, so leave it out"
DOTTED_THOUSANDS = re.compile(r"[1-9]\d{0,2}(\.\d{3})*\.000")
MAX_SEED = 1 << 63

_QUANTITY = re.compile(r"((?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?) ?(.*)", re.ASCII)
_RATE_UNIT = re.compile(r"([kKmMgG]?)((?i:bits?)(?:/s(?:ec)?|ps)?|b/s|bps)")
_PREFIXES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
_SECONDS = {
    **dict.fromkeys(["us", "\N{MICRO SIGN}s", "\N{GREEK SMALL LETTER MU}s", "usec"], Decimal("1e-6")),
    **dict.fromkeys(["ms", "msec"], Decimal("1e-3")),
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], Decimal(1)),
    **dict.fromkeys(["min", "mins", "minute", "minutes"], Decimal(60)),
    **dict.fromkeys(["h", "hour", "hours"], Decimal(3600)),
}


def _split(value: object, expected: str) -> tuple[Decimal, str]:
    match = _QUANTITY.fullmatch(" ".join(str(value).split()))
    if not match:
        raise ValueError(f"expected {expected}")
    if match[2].startswith(","):
        raise ValueError(f"{COMMA_IS_AMBIGUOUS}; expected {expected}")
    return Decimal(match[1].replace("_", "")), match[2]


def _bad_unit(unit: str, expected: str) -> ValueError:
    return ValueError(f"{f'the unit {unit!r} is unknown' if unit else 'it has no unit'}; expected {expected}")


def parse_rate(value: object) -> int:
    """Bits per second."""
    expected = "a rate in bits per second, such as 100 Mbit/s"
    number, unit = _split(value, expected)
    if match := _RATE_UNIT.fullmatch(unit):
        return round(number * _PREFIXES[match[1].lower()])
    if re.fullmatch(r"[kKmMgG]?i?B(ps|PS|/s|ytes?(/s)?)?", unit):
        raise ValueError(f"{unit!r} can mean bytes; expected {expected}")
    raise _bad_unit(unit, expected)


def parse_time(value: object) -> float:
    """Seconds."""
    expected = "a time such as 100 ms, 0.1 s or 10 min"
    number, unit = _split(value, expected)
    if unit.lower() not in _SECONDS:
        raise _bad_unit(unit, expected)
    return float(number * _SECONDS[unit.lower()])


def parse_share(value: object) -> float:
    """A fraction of 1. A bare 0.1 could be a fraction or a percentage, so only 0 may go without `%`."""
    expected = "a percentage such as 0.1%"
    number, unit = _split(value, expected)
    if unit != "%" and (unit or number):
        raise _bad_unit(unit, expected)
    return float(number / 100)


def parse_count(value: object) -> int:
    expected = "a whole number such as 10000, 10_000 or 1e4"
    number, unit = _split(value, expected)
    if DOTTED_THOUSANDS.fullmatch(str(value).strip()):
        raise ValueError(f"{POINT_IS_AMBIGUOUS}; expected {expected}")
    if unit or number != number.to_integral_value():
        raise ValueError(f"expected {expected}")
    if number >= 1 << 64:
        raise ValueError("the number is too large")
    return int(number)


def parse_seed(value: object) -> int:
    if (seed := parse_count(value)) > MAX_SEED:
        raise ValueError("a seed is at most 2^63")
    return seed


def _scaled(value: float, units: Mapping[str, float]) -> str:
    """In the largest of the units that is no larger than the value."""
    name = max((name for name in units if units[name] <= value), key=units.__getitem__, default=next(iter(units)))
    return f"{value / units[name]:g} {name}"


def format_rate(bit_s: float) -> str:
    return _scaled(bit_s, {"bit/s": 1, "kbit/s": 1e3, "Mbit/s": 1e6, "Gbit/s": 1e9})


def format_time(seconds: float) -> str:
    return _scaled(seconds, {"ms": 1e-3, "s": 1})


def format_number(value: float) -> str:
    """At least three significant digits, and never an exponent."""
    decimals = max(0, 2 - math.floor(math.log10(abs(value)))) if value and math.isfinite(value) else 0
    return f"{value:,.{decimals}f}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
