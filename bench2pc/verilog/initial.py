"""What variables hold from the start, by their declarations and by `initial` blocks: a design's tables."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from pyslang import ast

from bench2pc.verilog.cells import ZERO, Bits, Cells, Z, from_digits, number, resized
from bench2pc.verilog.constants import within
from bench2pc.verilog.expressions import unsupported
from bench2pc.verilog.limits import RefusalError
from bench2pc.verilog.process import Process
from bench2pc.verilog.signals import Signal, Signals, net_kind, width_of
from bench2pc.verilog.state import State
from bench2pc.verilog.statements import default_value

_HEX = {f"{digit:x}": f"{digit:04b}" for digit in range(16)} | {"x": "xxxx", "z": "zzzz"}
_DIGITS = {"$readmemh": _HEX, "$readmemb": {digit: digit for digit in "01xz"}}


class Initial(Process):
    """It runs after all else, when it is known what other blocks drive."""

    def __init__(self, cells: Cells, signals: Signals, top: Any, text_of: Callable[[str], str]) -> None:
        super().__init__(cells, signals, top)
        self._text_of = text_of
        # Those of output ports, which slang keeps with the port.
        self.initializers: dict[Any, Any] = {}
        self._declared: dict[Signal, Bits] = {}
        self._has_waited = False

    def run_blocks(self, blocks: Sequence[Any]) -> None:
        """Those with a delay come last, so that nothing overwrites what they assign later."""
        for block in sorted(blocks, key=lambda each: bool(within(each.body, ast.TimingControlKind.Delay))):
            self._has_waited = False
            self.run(block.body)

    def check_timing(self, timing: Any, is_later: bool = False) -> None:
        super().check_timing(timing)
        self._has_waited |= timing is not None

    def write(self, addresses: Sequence[int], bits: Bits, mask: Bits | None = None, is_later: bool = False) -> None:
        if self._has_waited:
            bits = self.cells.guard(
                bits, ZERO, "an `initial` block assigns this after a delay, so it changes with time"
            )
        super().write(addresses, bits, mask, is_later)

    def _first_value(self, signal: Signal) -> Bits:
        if signal not in self._declared:
            self._declared[signal] = default_value(signal.symbol.type)
            if first := signal.symbol.initializer or self.initializers.get(signal.symbol):
                # Declarations come before all `initial` blocks.
                outer, self.state = self.state, State(self.cells, self.signals.at)
                self._declared[signal], self.state = self.value(first), outer
        return self._declared[signal]

    def unassigned(self, addresses: Sequence[int]) -> Bits:
        if not addresses or max(addresses) <= Z:
            return tuple(addresses)
        signal = self.signals.at(max(addresses))
        if net_kind(signal.symbol) or not self.signals.drivers.keys().isdisjoint(addresses):
            cause = f"{signal.name} is read only once, at the start: use `assign` or `always`, and no initial value"
            return self.cells.guard(tuple(addresses), ZERO, cause)
        first, start = self._first_value(signal), signal.addresses.start
        return tuple(each if each <= Z else first[each - start] for each in addresses)

    def value_of(self, signal: Signal) -> Bits | None:
        """None for a variable that has no initial value at all."""
        addresses, symbol = signal.addresses, signal.symbol
        is_declared = symbol.initializer or symbol in self.initializers
        if not is_declared and self.state.values.keys().isdisjoint([*addresses, *(-each for each in addresses)]):
            return None
        self._has_waited = False
        bits = self._first_value(signal)
        for keys in (addresses, [-each for each in addresses]):
            news, flags = self.state.unpacked(self.state.held(keys))
            bits = tuple(
                self.cells.mux((old,), (new,), flag)[0] for old, new, flag in zip(bits, news, flags, strict=True)
            )
        return bits

    def system_task(self, call: Any) -> None:
        """`$readmemh` and `$readmemb` (IEEE 1800, 21.4)."""
        if not (digits := _DIGITS.get(call.subroutineName)):
            raise unsupported(call)
        file, target, *ends = call.arguments
        array, name = target.left, self.evaluated(file).convertToStr().value
        if not isinstance(name, str) or not array.type.arrayElementType.isIntegral:
            raise unsupported(call)
        bounds, width, (addresses, _) = array.type.fixedRange, width_of(array.type.arrayElementType), self.view(array)
        given = [number(self.value(each), each.type.isSigned) for each in ends]
        first, last = given + [bounds.lower, bounds.upper][len(given) :]
        if first is None or last is None or not bounds.lower <= min(first, last) <= max(first, last) <= bounds.upper:
            raise RefusalError(f"the addresses of `{call.subroutineName}` must be constants within its array")
        index = first
        for word in re.sub(r"//.*|/\*(?s:.*?)\*/", " ", self._text_of(name)).lower().replace("_", "").split():
            if re.fullmatch("@[0-9a-f]+", word):
                index = int(word[1:], 16)
                continue
            if not {*word} <= digits.keys():
                raise RefusalError(f"{name} has a word that `{call.subroutineName}` cannot read: {word[:20]!r}")
            if not min(first, last) <= index <= max(first, last):
                raise RefusalError(f"{name} has a word for the address {index}, which is not within {first} to {last}")
            bits, start = from_digits("".join(map(digits.__getitem__, word))), abs(index - bounds.right) * width
            bits = resized(bits, width)
            self.write(addresses[start : start + width], bits if array.type.isFourState else self.cells.defined(bits))
            index += 1 if first <= last else -1
