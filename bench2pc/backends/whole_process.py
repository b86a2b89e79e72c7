"""Programs that know no runner protocol: how they are given their input, and how their output is read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

TIMING = "whole-process"
INPUT_PLACEHOLDERS = ("input", "input_file")
_MAX_PRINTED_BYTES = 64 << 20
_DIGITS = {"bits": "[01]+", "decimal": "[0-9]+", "hex": "(0[xX])?[0-9a-fA-F]+"}


@dataclass(frozen=True)
class WholeProcess:
    # A regular expression whose group is the output. Without one, nothing shows that the program computed anything.
    output: str | None = None
    encoding: str = "bits"
    output_encoding: str | None = None
    # A regular expression whose group is the program's own time, in seconds.
    own_timer: str | None = None

    @classmethod
    def from_entry(cls, entry: Mapping[str, Any]) -> "WholeProcess | None":
        given = {key: entry[key] for key in ("output", "encoding", "output_encoding", "own_timer") if key in entry}
        if entry.get("timing") != TIMING:
            if given:
                raise ValueError(f"`{min(given)}` needs `timing: {TIMING}`")
            return None
        if entry.get("enclave"):
            raise ValueError(f"with `timing: {TIMING}`, no role can report its enclave mode, so leave `enclave` out")
        return cls(**given)

    def __post_init__(self) -> None:
        for key, example in (("output", "result: ([01]+)"), ("own_timer", "took (.*) seconds")):
            try:
                if (pattern := getattr(self, key)) is not None and re.compile(pattern).groups != 1:
                    raise ValueError(f"`{key}` must have exactly one group, such as '{example}'")
            except re.error as error:
                raise ValueError(f"`{key}` is not a regular expression: {error}") from None

    @property
    def labels(self) -> list[str]:
        return [TIMING, "output unchecked"] if self.output is None else [TIMING]

    def encode(self, bits: str, batch: int = 1) -> str:
        """A word for each instance. A number's least significant bit is on the first wire."""
        width = len(bits) // batch
        return " ".join(self._word(bits[start : start + width]) for start in range(0, len(bits), width or 1))

    def _word(self, bits: str) -> str:
        if self.encoding == "bits":
            return bits
        number = int(bits[::-1], 2)
        # `str` refuses an integer of more than 4,300 digits.
        return f"{number:0{(len(bits) + 3) // 4}x}" if self.encoding == "hex" else f"{Decimal(number):f}"

    def decode(self, printed: Path, width: int) -> str | None:
        """The bits of all matches, joined, or None if there is none. A number stands for `width` bits."""
        assert self.output is not None
        words = _matches(self.output, printed)
        return "".join(self._bits(word, width) for word in words) if words else None

    def own_ms(self, *printed: Path) -> float | None:
        """The greatest time that the program gives for itself."""
        words = [word for path in printed for word in _matches(self.own_timer, path)] if self.own_timer else []
        if wrong := [word for word in words if not re.fullmatch(r"\d{1,9}(\.\d*)?([eE]-\d+)?", word)]:
            raise ValueError(f"{wrong[0][:40]!r} as its own time, which is not a number of seconds")
        return max((1e3 * float(word) for word in words), default=None)

    def _bits(self, word: str, width: int) -> str:
        encoding = self.output_encoding or self.encoding
        if not re.fullmatch(_DIGITS[encoding], word):
            raise ValueError(f"{word[:40]!r} as its output, which does not fit `encoding: {encoding}`")
        if encoding == "bits":
            return word
        number = int(word, 16) if encoding == "hex" else int(Decimal(word))
        return f"{number:0{width}b}"[::-1]


def _matches(pattern: str, printed: Path) -> list[str]:
    if printed.stat().st_size > _MAX_PRINTED_BYTES:
        raise ValueError(f"more than {_MAX_PRINTED_BYTES >> 20} MiB")
    return re.findall(pattern, printed.read_text(encoding="utf-8", errors="replace"), re.MULTILINE)
