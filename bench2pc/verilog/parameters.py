"""The values that a user gives to the top module's parameters."""

import re
from collections.abc import Mapping
from typing import Any

from pyslang import ast

from bench2pc.verilog.limits import RefusalError

_NUMBER = re.compile(r"-?(0[xX][0-9a-fA-F][0-9a-fA-F_]{0,4000}|0[bB][01][01_]{0,4000}|[0-9][0-9_]{0,4000})")
# A number with a base, a real number, a string, or a package's constant.
_LITERAL = re.compile(r"""-?\d*'[sS]?\w+|-?\d+\.\d+([eE]-?\d+)?|"([^"\\]|\\.)*"|\w+::\w+""")
_WANTED = """the parameter `{}` must be a number such as 16 or 8'hff, or a string such as "XOR", that suits its type"""


def _settable(top: Any) -> dict[str, Any]:
    return {each.name: each for each in top.body.parameters if not each.isLocalParam}


def _number(text: str) -> int | None:
    digits = text.replace("_", "")
    return int(digits, 0 if re.search("[xXbB]", digits) else 10) if _NUMBER.fullmatch(text) else None


def overrides(top: Any, values: Mapping[str, str]) -> list[str]:
    """As Verilog's own expressions. A plain number is signed, as it is in the source, and as wide as it needs to be."""
    known, found = _settable(top), []
    for name, text in values.items():
        if not isinstance(parameter := known.get(name), ast.ParameterSymbol):
            others = f"only {', '.join(known)}" if known else "none"
            raise RefusalError(f"`{top.name}` has no parameter `{name}` to set: it has {others}", top)
        is_string = parameter.type.isString or (parameter.initializer and parameter.initializer.isImplicitString)
        if is_string and not re.fullmatch('".*"', text):
            text = '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'
        elif (value := _number(text)) is not None:
            width = max(32, value.bit_length() + 1)
            text = str(value) if width == 32 else f"{width}'sh{value % (1 << width):x}"
        elif not _LITERAL.fullmatch(text):
            raise RefusalError(_WANTED.format(name), parameter)
        found.append(f"{name}={text}")
    for name, parameter in known.items():
        if not isinstance(parameter, ast.ParameterSymbol):
            if parameter.typeAlias.isError:
                raise RefusalError(f"the type `{name}` has no default: set it in a module around this one", parameter)
        elif name not in values and not parameter.initializer:
            raise RefusalError(f"the parameter `{name}` has no default, so it needs a value", parameter)
    return found


def check(top: Any, values: Mapping[str, str]) -> None:
    """The standard would cut a number to its parameter's width, and the results would have the wrong name."""
    for name, parameter in _settable(top).items():
        if name in values and parameter.value.value is None:
            raise RefusalError(_WANTED.format(name), parameter)
        if name in values and parameter.type.isIntegral and (value := _number(values[name])) is not None:
            width = parameter.type.bitWidth
            if not -(1 << width - 1) <= value < 1 << width and not parameter.initializer.isImplicitString:
                raise RefusalError(f"the parameter `{name}` has {width} bits, and {value} does not fit", parameter)
