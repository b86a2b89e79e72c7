"""A design's nets and variables, and what drives each of their bits."""

import bisect
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pyslang import ast

from bench2pc.verilog.cells import ONE, ZERO, Bits, Cells, Z
from bench2pc.verilog.limits import RefusalError

_Kind = ast.NetType.NetKind
_PLAIN = (_Kind.Wire, _Kind.Tri, _Kind.UWire)
_WIRED = {_Kind.WAnd: "$and", _Kind.TriAnd: "$and", _Kind.WOr: "$or", _Kind.TriOr: "$or"}
_SUPPLIED = {_Kind.Supply0: ZERO, _Kind.Supply1: ONE}
_PULLED = {_Kind.Tri0: ZERO, _Kind.Tri1: ONE}


class NotBitsError(RefusalError):
    """A real number, a string or an object. An expression that contains it may still be a constant."""


def width_of(own: Any) -> int:
    if not (own.isIntegral or (own.isAggregate and own.isFixedSize and own.isBitstreamType)):
        raise NotBitsError(f"a value of the type `{own}` is not made of bits, so only a constant can have it")
    width: int = own.bitstreamWidth
    return width


def net_kind(symbol: Any) -> Any:
    """None for a variable."""
    return symbol.netType.netKind if isinstance(symbol, ast.NetSymbol) else None


@dataclass(eq=False)
class Signal:
    symbol: Any
    addresses: range
    # Whether it lives only within one run of a block or one call.
    is_local: bool = False
    # Of its last driver.
    place: Any = None

    @property
    def name(self) -> str:
        return f"`{self.symbol.name}`"


class Signals:
    def __init__(self, cells: Cells, where: Callable[[Any], str]) -> None:
        self._cells, self._where = cells, where
        self.all: list[Signal] = []
        self._starts: list[int] = []
        self._addresses: dict[Any, Sequence[int]] = {}
        self.drivers: dict[int, int] = {}

    def new(self, symbol: Any, is_local: bool = False) -> range:
        signal = Signal(symbol, self._cells.nets(width_of(symbol.type)), is_local, symbol)
        self.all.append(signal)
        self._starts.append(signal.addresses.start)
        return signal.addresses

    def addresses(self, symbol: Any) -> Sequence[int]:
        if (found := self._addresses.get(symbol)) is None:
            if net_kind(symbol) not in (None, *_PLAIN, *_WIRED, *_SUPPLIED, *_PULLED):
                raise RefusalError(f"a net of the type `{symbol.netType.name}` is not supported", symbol)
            found = self._addresses[symbol] = self.new(symbol)
        return found

    def share(self, symbol: Any, addresses: Sequence[int]) -> bool:
        """Makes a port's net one with what it is connected to, if it can be."""
        if can := symbol not in self._addresses and net_kind(symbol) in _PLAIN and min(addresses) > Z:
            self._addresses[symbol] = addresses
        return can

    def at(self, address: int) -> Signal:
        return self.all[bisect.bisect(self._starts, abs(address)) - 1]

    def drive(self, addresses: Sequence[int], bits: Bits) -> None:
        self._cells.spend(len(bits))
        if min(addresses) > Z and self.drivers.keys().isdisjoint(addresses) and len(set(addresses)) == len(bits):
            self.drivers.update(zip(addresses, bits, strict=True))
            self.at(addresses[0]).place = self._cells.place
            return
        for address, bit in zip(addresses, bits, strict=True):
            if address > Z:
                earlier = self.drivers.get(address)
                self.drivers[address] = bit if earlier is None else self._resolved(self.at(address), earlier, bit)

    def _resolved(self, signal: Signal, *drivers: int) -> int:
        """A driver that gives z yields to the other."""
        cells, kind, (a, b) = self._cells, net_kind(signal.symbol), [(each,) for each in drivers]
        cause = f"{signal.name} is driven twice: here, and at {self._where(signal.place)}"
        if kind is None:
            return cells.guard(b, ZERO, cause)[0]
        floats = [cells.same(each, (Z,)) for each in (a, b)]
        if kind in _WIRED:
            return cells.mux(cells.mux(cells.binary(_WIRED[kind], 1, a, b), a, floats[1]), b, floats[0])[0]
        return cells.guard(cells.mux(a, b, floats[0]), cells.any([*floats, cells.same(a, b)]), cause)[0]

    def connect(self, initial: Callable[[Signal], Bits | None]) -> Iterator[Signal]:
        """Gives every bit its driver, or else its `initial` value. Yields the signals that other blocks can read."""
        cells = self._cells
        # An initial value can name further signals, which join the list.
        for signal in self.all:
            if signal.is_local:
                continue
            cells.place, kind, addresses = signal.place, net_kind(signal.symbol), tuple(signal.addresses)
            bits = tuple(map(self.drivers.get, addresses, itertools.repeat(Z)))
            if kind in _SUPPLIED:
                bits = (_SUPPLIED[kind],) * len(bits)
            elif kind in _PULLED:
                bits = tuple(cells.mux((bit,), (_PULLED[kind],), cells.same((bit,), (Z,)))[0] for bit in bits)
            elif not all(map(self.drivers.__contains__, addresses)):
                cells.place = signal.symbol
                rest = (kind is None and initial(signal)) or cells.guard(
                    (Z,) * len(bits), ZERO, f"{signal.name} is read, but nothing drives it, or not all of it"
                )
                bits = tuple(map(self.drivers.get, addresses, rest))
            cells.connect(addresses, bits)
            yield signal
