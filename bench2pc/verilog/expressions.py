"""The bits of an expression, and assignments to one."""

import abc
from collections.abc import Callable, Sequence
from typing import Any, cast

from pyslang import ast

from bench2pc.verilog import constants, operators
from bench2pc.verilog.cells import (
    ONE,
    ZERO,
    Bits,
    Cells,
    X,
    Z,
    check_width,
    constant,
    resized,
    window,
)
from bench2pc.verilog.limits import BITS_PER_STEP, RefusalError
from bench2pc.verilog.selects import SELECTS, Select, Start, elements, joined, select_of
from bench2pc.verilog.signals import NotBitsError, Signals, width_of
from bench2pc.verilog.state import State

_Binary, _Unary = ast.BinaryOperator, ast.UnaryOperator
_NAMES = {ast.NamedValueExpression, ast.HierarchicalValueExpression}
_Stream = ast.StreamingConcatenationExpression
_STORED = (ast.VariableSymbol, ast.NetSymbol)
_STEPS = {_Unary.Preincrement: 1, _Unary.Postincrement: 1, _Unary.Predecrement: -1, _Unary.Postdecrement: -1}
# The left side's value that settles the result, and that result.
_SHORT_CIRCUITS = {
    _Binary.LogicalAnd: (ZERO, ZERO),
    _Binary.LogicalOr: (ONE, ONE),
    _Binary.LogicalImplication: (ZERO, ONE),
}


def unsupported(node: Any) -> RefusalError:
    text = " ".join(str(node.syntax or node.kind.name).split())
    return RefusalError(f"`{text if len(text) < 60 else text[:56] + ' ...'}` is not supported in a circuit", node)


# The value of each expression or parameter that has been tried as a constant.
_CONSTANTS: dict[Any, Bits | None] = {}


class Expressions(abc.ABC):
    def __init__(self, cells: Cells, signals: Signals, top: Any) -> None:
        self.cells, self.signals, self._top = cells, signals, top
        self.state = State(cells, signals.at)
        # The variables of the call or the block that is running.
        self.locals: dict[Any, Sequence[int]] = {}
        # Those that a function or task keeps from one call to the next.
        self.statics: dict[Any, Sequence[int]] = {}
        # Whether it is a continuous assignment, and no block.
        self.is_continuous = False
        # Whether a loop's condition is being evaluated.
        self.bounding = False
        # What a port or an argument puts out, or the target of an assignment such as `+=`.
        self._implied: list[Bits] = []
        # Those of that target.
        self._indices: dict[Any, Bits] | None = None
        self._delays: set[str | None] = set()

    @abc.abstractmethod
    def read(self, addresses: Sequence[int]) -> Bits: ...
    @abc.abstractmethod
    def write(self, addresses: Sequence[int], bits: Bits, mask: Bits | None = None, is_later: bool = False) -> None: ...
    @abc.abstractmethod
    def call(self, expression: Any) -> Bits: ...

    def value(self, expression: Any) -> Bits:
        if not (bits := _CONSTANTS.get(expression)):
            try:
                bits = _HANDLERS.get(type(expression), Expressions._constant)(self, expression)
            except NotBitsError:
                if not (bits := self._known(expression)):
                    raise
        self.cells.limits.steps_left -= 1 + len(bits) // BITS_PER_STEP
        return bits

    def any(self, expression: Any) -> int:
        """Whether it is not 0."""
        if expression.type.isFloating and (found := self.evaluated(expression)).value is not None:
            return int(found.isTrue())
        return self.cells.any(self.value(expression))

    def truth(self, expression: Any) -> int:
        """As `if` takes it, for which x is false."""
        return self.cells.defined((self.any(expression),))[0]

    def evaluated(self, expression: Any) -> Any:
        return constants.evaluated(expression, self._top, self.value)

    def _known(self, expression: Any) -> Bits | None:
        if expression not in _CONSTANTS:
            _CONSTANTS[expression] = constants.bits_of(constants.evaluated(expression, self._top))
        return _CONSTANTS[expression] or constants.bits_of(self.evaluated(expression))

    def _constant(self, expression: Any) -> Bits:
        if bits := self._known(expression):
            return bits
        width_of(expression.type)
        raise unsupported(expression)

    def _index(self, expression: Any) -> Bits:
        if (indices := self._indices) is None:
            return self.value(expression)
        if expression not in indices:
            self._indices = None
            indices[expression], self._indices = self.value(expression), indices
        return indices[expression]

    def view(self, expression: Any) -> tuple[Sequence[int], bool]:
        """Also says whether those are addresses, so that of a large array only the selected bits are read."""
        if type(expression) in SELECTS:
            whole, is_stored = self.view(expression.value)
            select, has_x = select_of(expression), expression.type.isFourState
            if isinstance(start := select.start(self.cells, self._index), int):
                part = window(whole, start, select.width, X if has_x else ZERO)
                if has_x or not expression.value.type.isFourState:
                    return part, is_stored
                bits = self.read(part) if is_stored else tuple(part)
            else:
                bits = select.read(self.cells, start, self.read(whole) if is_stored else tuple(whole))
            return bits if has_x else self.cells.defined(bits), False
        if type(expression) not in _NAMES:
            return self.value(expression), False
        symbol = expression.symbol
        if isinstance(symbol, _STORED):
            return self.locals.get(symbol) or self.statics.get(symbol) or self.signals.addresses(symbol), True
        if isinstance(symbol, ast.ModportPortSymbol):
            if symbol.explicitConnection:
                return self.view(symbol.explicitConnection)
            return self.signals.addresses(symbol.internalSymbol), True
        if symbol not in _CONSTANTS:
            width_of(symbol.type)
            _CONSTANTS[symbol] = constants.bits_of(symbol.value) if hasattr(symbol, "value") else None
        _CONSTANTS[expression] = _CONSTANTS[symbol] or self._constant(expression)
        return self._constant(expression), False

    def addresses(self, expression: Any) -> Sequence[int] | None:
        """If it names a fixed part of a net or a variable."""
        found, is_stored = self.view(expression) if type(expression) in _NAMES | SELECTS else ((), False)
        return found if is_stored else None

    def _stored(self, expression: Any) -> Bits:
        bits, is_stored = self.view(expression)
        return self.read(bits) if is_stored else tuple(bits)

    def _target(self, expression: Any) -> tuple[Sequence[int], list[tuple[Select, Start]]]:
        """The addresses that may be written, and the selects within them that the inputs decide, with their starts."""
        if type(expression) not in SELECTS:
            addresses, is_stored = self.view(expression)
            if not is_stored:
                raise unsupported(expression)
            return addresses, []
        addresses, selects = self._target(expression.value)
        select = select_of(expression)
        if isinstance(start := select.start(self.cells, self._index), int) and not selects:
            return window(addresses, start, select.width, X), []
        return addresses, [(select, start), *selects]

    def assign(self, target: Any, bits: Bits, is_later: bool = False) -> None:
        # Every index is worked out before anything is written.
        for addresses, own, mask in self.pieces(target, bits):
            self.write(addresses, own, mask, is_later)

    def pieces(self, target: Any, bits: Bits) -> list[tuple[Sequence[int], Bits, Bits | None]]:
        """The addresses of each part of the target, their bits, and a mask if the inputs decide which are written."""
        if isinstance(target, ast.AssignmentExpression):
            return self.pieces(target.left, self.with_implied(bits, target.right))
        if not isinstance(target, (_Stream, ast.ConcatenationExpression, ast.SimpleAssignmentPatternExpression)):
            (addresses, selects), mask = self._target(target), None
            for select, start in selects:
                bits, mask = select.spread(self.cells, start, bits, mask or (ONE,) * len(bits))
            return [(addresses, bits, mask)]
        if isinstance(target, _Stream):
            bits = bits[len(bits) - target.bitstreamWidth :]
            if size := target.sliceSize:
                bits = joined([block[::-1] for block in elements(bits[::-1], size)])
        pieces = []
        for part in _parts(target):
            # An element of a pattern may convert what it gets.
            source = unconverted(part.right) if isinstance(part, ast.AssignmentExpression) else part
            width = part.bitstreamWidth if (is_stream := isinstance(part, _Stream)) else width_of(source.type)
            own, bits = bits[-width:], bits[:-width]
            pieces += self.pieces(part, own if is_stream or part.type.isFourState else self.cells.defined(own))
        return pieces

    def with_implied(self, bits: Bits, expression: Any) -> Bits:
        self._implied.append(bits)
        found = self.value(expression)
        self._implied.pop()
        return found

    def _update(self, target: Any, change: Callable[[Bits], Bits]) -> tuple[Bits, Bits]:
        """The old and the new value. The target's indices are worked out only once."""
        self._indices = indices = dict[Any, Bits]()
        old, self._indices = self.value(target), None
        new, self._indices = change(old), indices
        self.assign(target, new)
        self._indices = None
        return old, new

    def _assignment(self, expression: Any) -> Bits:
        left, right = expression.left, expression.right
        if expression.isCompound:
            return self._update(left, lambda old: self.with_implied(old, right))[1]
        self.check_timing(expression.timingControl, is_later := expression.isNonBlocking)
        self.assign(left, bits := self.value(right), is_later)
        return bits

    def check_timing(self, timing: Any, is_later: bool = False) -> None:
        """A delay changes no final value, unless it lets one assignment overtake another."""
        if timing is not None and timing.kind is not ast.TimingControlKind.Delay:
            raise RefusalError("a block that waits for an event holds state, and a circuit has none")
        if is_later:
            self._delays.add(timing and str(timing.syntax).strip())
            if len(self._delays) > 1:
                raise RefusalError("the block's nonblocking assignments have different delays")

    def _unary(self, expression: Any) -> Bits:
        op, operand = expression.op, expression.operand
        if not (step := _STEPS.get(op)):
            return operators.unary(self.cells, op, self.value(operand))
        old, new = self._update(operand, lambda old: self.cells.binary("$add", len(old), old, constant(step, len(old))))
        return new if op in (_Unary.Preincrement, _Unary.Predecrement) else old

    def _binary(self, expression: Any) -> Bits:
        cells, op, left, right = self.cells, expression.op, expression.left, expression.right
        a = self.value(left)
        if op in _SHORT_CIRCUITS:
            (settling, settled), first = _SHORT_CIRCUITS[op], cells.any(a)
            if first == settling:
                return (settled,)
            arms = [lambda: (settled,), lambda: (cells.any(self.value(right)),)]
            (second,) = self._either(first, *(arms[::-1] if settling else arms))[1 - settling]
            first = first if settling == settled else cells.invert((first,))[0]
            return ((cells.any if settled else cells.all)((first, second)),)
        b, signed = self.value(right), left.type.isSigned
        found = operators.binary(cells, op, a, b, signed, right)
        if self.bounding and len(found) == 1 and found[0] > Z and len(a) == len(b):
            return self._by_range(expression, a, b) or found
        return found if len(found) == 1 or expression.type.isFourState or max(found) <= ONE else cells.defined(found)

    def _by_range(self, expression: Any, *operands: Bits) -> Bits | None:
        """A comparison that all inputs agree on. So a loop up to a narrow input ends at that input's largest value."""
        signed = expression.left.type.isSigned

        def extreme(bits: Bits, most: int) -> Bits:
            # Copies of a sign bit can only all be 0, or all be 1.
            sign = bits[-1] if signed else None
            return tuple(bit if bit <= ONE else most ^ (bit == sign) for bit in bits)

        if not expression.op.name.startswith(("Less", "Greater", "Equality", "Inequality")):
            return None
        (a_least, a_most), (b_least, b_most) = ((extreme(each, 0), extreme(each, 1)) for each in operands)
        ends = [(a_least, b_most), (a_most, b_least)]
        found = {operators.binary(self.cells, expression.op, a, b, signed, expression.right) for a, b in ends}
        apart = {self.cells.binary("$lt", 1, a, b, signed) for a, b in ends}
        return found.pop() if len(found) == 1 and (len(apart) == 1 or "quality" not in expression.op.name) else None

    def _either(self, condition: int, *sides: Callable[[], Bits]) -> list[Bits]:
        """The values if it is 0 and if it is 1."""
        if condition <= ONE:
            return [sides[condition]()] * 2
        found: list[Bits] = []
        select = self.cells.defined((condition,))[0] if condition > Z else X
        self.state.branch(select, lambda: found.append(sides[0]()), lambda: found.append(sides[1]()))
        return found

    def _conditional(self, expression: Any) -> Bits:
        select = self.any(only_condition(expression))
        sides = self._either(select, lambda: self.value(expression.right), lambda: self.value(expression.left))
        return self.cells.mux(sides[0], sides[1], select)

    def inside(self, bits: Bits, member: Any, signed: bool) -> int:
        cells = self.cells
        if not isinstance(member, ast.ValueRangeExpression):
            own = member.type
            if not own.isIntegral and not (own.isFixedSize and own.arrayElementType.bitWidth == len(bits)):
                raise unsupported(member)
            return cells.any([operators.matches(cells, bits, each) for each in elements(self.value(member), len(bits))])
        if cast(Any, member.syntax).op.valueText != ":":
            raise unsupported(member)
        ends = [("$ge", member.left), ("$le", member.right)]
        bounded = [(kind, end) for kind, end in ends if not getattr(end, "operand", end).type.isUnbounded]
        return cells.all([cells.binary(kind, 1, bits, self.value(end), signed)[0] for kind, end in bounded])

    def _inside(self, expression: Any) -> Bits:
        bits, signed = self.value(expression.left), expression.left.type.isSigned
        return (self.cells.any([self.inside(bits, member, signed) for member in expression.rangeList]),)

    def _conversion(self, expression: Any) -> Bits:
        operand, to, kind = expression.operand, expression.type, expression.conversionKind
        bits, width, source = self.value(operand), width_of(to), operand.type
        check_width(width)
        if kind is ast.ConversionKind.StreamingConcat:
            bits = (ZERO,) * (width - len(bits)) + bits
        # An operand takes its sign from the whole expression (IEEE 1800, 11.8.2), but an assigned value keeps its own.
        bits = resized(bits, width, (to if kind is ast.ConversionKind.Propagated else source).isSigned)
        if not to.isFourState and (source.isFourState or source.isVoid):
            bits = self.cells.defined(bits)
        if _CONSTANTS.get(operand):
            _CONSTANTS[expression] = bits
        return bits

    def _concatenation(self, expression: Any) -> Bits:
        check_width(width := width_of(expression.type))
        bits = joined([self.value(part) for part in _parts(expression) if not part.type.isVoid][::-1])
        return bits * (width // len(bits))

    def _streaming(self, expression: Any) -> Bits:
        bits = joined([self.value(part) for part in _parts(expression)][::-1])
        return joined(elements(bits, expression.sliceSize)[::-1]) if expression.sliceSize else bits

    def _call(self, expression: Any) -> Bits:
        if not expression.isSystemCall:
            if expression not in _CONSTANTS:
                _CONSTANTS[expression] = constants.of_call(
                    expression, self._top, self.is_continuous and not self.statics
                )
            return _CONSTANTS[expression] or self.call(expression)
        if function := operators.SYSTEM_FUNCTIONS.get(expression.subroutineName):
            return function(self.cells, self.value(expression.arguments[0]))
        return self._constant(expression)


def _parts(whole: Any) -> list[Any]:
    """Of a stream, a replication, a pattern or a concatenation. The first is the most significant."""
    if isinstance(whole, _Stream):
        if any(stream.withExpr for stream in whole.streams):
            raise unsupported(whole)
        return [stream.operand for stream in whole.streams]
    if isinstance(whole, ast.ReplicationExpression):
        return [whole.concat]
    return list(whole.elements if isinstance(whole, ast.AssignmentPatternExpressionBase) else whole.operands)


def unconverted(expression: Any) -> Any:
    return unconverted(expression.operand) if isinstance(expression, ast.ConversionExpression) else expression


def only_condition(node: Any) -> Any:
    first, *others = node.conditions
    if others or first.pattern:
        raise unsupported(node)
    return first.expr


_HANDLERS: dict[type, Callable[[Expressions, Any], Bits]] = {
    **dict.fromkeys((*_NAMES, *SELECTS), Expressions._stored),
    ast.AssignmentExpression: Expressions._assignment,
    ast.UnaryExpression: Expressions._unary,
    ast.BinaryExpression: Expressions._binary,
    ast.ConditionalExpression: Expressions._conditional,
    ast.InsideExpression: Expressions._inside,
    ast.ConversionExpression: Expressions._conversion,
    ast.ConcatenationExpression: Expressions._concatenation,
    ast.SimpleAssignmentPatternExpression: Expressions._concatenation,
    ast.StructuredAssignmentPatternExpression: Expressions._concatenation,
    ast.ReplicatedAssignmentPatternExpression: Expressions._concatenation,
    ast.ReplicationExpression: Expressions._concatenation,
    _Stream: Expressions._streaming,
    ast.CallExpression: Expressions._call,
    ast.MinTypMaxExpression: lambda self, expression: self.value(expression.selected),
    ast.EmptyArgumentExpression: lambda self, _: self._implied[-1],
    ast.LValueReferenceExpression: lambda self, _: self._implied[-1],
}
