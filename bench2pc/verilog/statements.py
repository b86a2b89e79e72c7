"""Runs statements. Loops are unrolled, and calls are laid out where they stand."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any

from pyslang import ast, syntax

from bench2pc.verilog import cases
from bench2pc.verilog.cells import ONE, ZERO, Bits, Cells, X, Z, constant, number, resized
from bench2pc.verilog.constants import bits_of, may_assign, within
from bench2pc.verilog.expressions import Expressions, only_condition, unconverted, unsupported
from bench2pc.verilog.limits import RefusalError
from bench2pc.verilog.signals import Signals, width_of
from bench2pc.verilog.state import Exit

_Kind, _Case, _Direction = ast.StatementKind, ast.CaseStatementCondition, ast.ArgumentDirection
_WILDCARDS = {_Case.WildcardJustZ: (Z,), _Case.WildcardXOrZ: (X, Z)}
_JUMPS = (_Kind.Break, _Kind.Continue, _Kind.Return, _Kind.Disable)
# They tell of a simulation, and change nothing in it.
_MESSAGES = (
    "$display",
    "$write",
    "$strobe",
    "$monitor",
    "$info",
    "$warning",
    "$error",
    "$fdisplay",
    "$fwrite",
    "$dump",
)
_INWARD, _OUTWARD = (_Direction.In, _Direction.InOut), (_Direction.Out, _Direction.InOut)
_CALL_STEPS = 20
_ENDINGS = ("$fatal", "$finish", "$stop")


@functools.cache
def _jumps_in(statement: Any) -> frozenset[Any]:
    return frozenset(each.kind for each in within(statement, *_JUMPS))


def default_value(own: Any) -> Bits:
    """What a variable of that type has before it is assigned."""
    if own.isIntegral:
        return (X if own.isFourState else ZERO,) * width_of(own)
    if own.isUnpackedArray:
        return default_value(own.arrayElementType) * (width_of(own) // width_of(own.arrayElementType))
    return bits_of(own.defaultValue) or (X,) * width_of(own)


class Statements(Expressions):
    def __init__(self, cells: Cells, signals: Signals, top: Any) -> None:
        super().__init__(cells, signals, top)
        # Where each open jump goes: by its statement's kind, or by the symbol of a block or a task.
        self._exits: dict[Any, Exit] = {}
        # The functions and tasks that have been called and have not returned.
        self._running: list[Any] = []

    def run(self, statement: Any) -> None:
        if statement is not None and self.state.path is not None:
            self.cells.place = statement
            self.cells.spend(0)
            if not (handler := _HANDLERS.get(type(statement))):
                raise unsupported(statement)
            handler(self, statement)

    @contextmanager
    def _exit(self, *keys: Any) -> Iterator[Exit]:
        outer = self._exits
        with self.state.exit() as own:
            self._exits = outer | dict.fromkeys(keys, own)
            yield own
        self._exits = outer

    def _jump(self, statement: Any) -> None:
        kind = statement.kind
        if kind is _Kind.Return and statement.expr:
            function = self._running[-1]
            self.write(self._local(function.returnValVar, function.defaultLifetime), self.value(statement.expr))
        if not (target := self._exits.get(statement.target.symbol if kind is _Kind.Disable else kind)):
            raise RefusalError("`disable` can only leave a block or a task that it stands in")
        self.state.jump(target)

    def _list(self, statement: Any) -> None:
        for each in statement.list:
            self.run(each)

    def _block(self, statement: Any) -> None:
        if statement.blockKind is not ast.StatementBlockKind.Sequential:
            raise unsupported(statement)
        is_left = (symbol := statement.blockSymbol) is not None and _Kind.Disable in _jumps_in(statement)
        with self._exit(symbol) if is_left else nullcontext():
            self.run(statement.body)

    def _local(self, symbol: Any, lifetime: Any = ast.VariableLifetime.Automatic) -> Sequence[int]:
        own = self.locals if lifetime is ast.VariableLifetime.Automatic else self.statics
        if symbol not in own:
            own[symbol] = self.signals.new(symbol, is_local=True)
        return own[symbol]

    def _declaration(self, statement: Any) -> None:
        symbol = statement.symbol
        if symbol.lifetime is ast.VariableLifetime.Automatic:
            first = symbol.initializer
            self.write(self._local(symbol), self.value(first) if first else default_value(symbol.type))
        elif self._running and not symbol.initializer:
            self._local(symbol, symbol.lifetime)

    def _expression(self, statement: Any) -> None:
        expression = unconverted(statement.expr)
        if not (isinstance(expression, ast.CallExpression) and expression.isSystemCall):
            self.value(expression)
        elif (name := expression.subroutineName) in _ENDINGS:
            if self.state.path == ():
                raise RefusalError(f"the design stops itself with `{name}`, whatever its inputs are")
        elif not name.startswith(_MESSAGES):
            self.system_task(expression)
        else:
            for argument in expression.arguments:
                if may_assign(argument) and not argument.type.isString:
                    self.value(argument)

    def _assertion(self, statement: Any) -> None:
        """It is no part of the function, but what it assigns on the way is."""
        if may_assign(statement):
            self._if(statement, statement.cond)

    def system_task(self, call: Any) -> None:
        raise unsupported(call)

    def _timed(self, statement: Any) -> None:
        """The outputs are those after all delays."""
        self.check_timing(statement.timing)
        self.run(statement.stmt)

    def _if(self, statement: Any, condition: Any) -> None:
        sides = (functools.partial(self.run, side) for side in (statement.ifFalse, statement.ifTrue))
        self.state.branch(self.truth(condition), *sides)

    def _case(self, statement: Any) -> None:
        """`unique`, `priority` and `full_case` are promises that a simulator checks. They change no value."""
        cells, state, items = self.cells, self.state, statement.items
        if statement.expr.type.isString and isinstance(text := self.evaluated(statement.expr).value, str):
            matching = (item.stmt for item in items if text in [self._text(each) for each in item.expressions])
            return self.run(next(matching, statement.defaultCase))
        subject, signed = self.value(statement.expr), statement.expr.type.isSigned
        if statement.condition is _Case.Inside:
            found = [cells.any([self.inside(subject, each, signed) for each in item.expressions]) for item in items]
            choice = cases.Choice(cells, cells.defined(tuple(found)) if found else ())
        else:
            labels = [[self.value(each) for each in item.expressions] for item in items]
            choice = cases.decode(cells, subject, labels, _WILDCARDS.get(statement.condition, ()))
        arms, missed, last = {}, list[int](), statement.defaultCase
        for place, (item, hit) in enumerate(zip(items, choice.hits, strict=True)):
            if hit == ONE:
                last = item.stmt
                break
            if hit != ZERO:
                arms[place] = state.arm(
                    functools.partial(self.run, item.stmt), hit, *(() if choice.is_parallel else missed)
                )
                missed.append(-hit)
        if not arms:
            return self.run(last)
        everything = [*arms.values(), state.arm(functools.partial(self.run, last), *missed)]
        cells.place = statement
        return state.join(everything, lambda words: choice.pick(dict(zip(arms, words, strict=False)), words[-1]))

    def _text(self, expression: Any) -> str:
        if not isinstance(text := self.evaluated(expression).value, str):
            raise unsupported(expression)
        return text

    def _loop(self, statement: Any, rounds: Iterator[int]) -> None:
        """`rounds` prepares each round, and yields whether it takes place."""
        jumps, body = _jumps_in(statement), statement.body
        with ExitStack() as stack:
            end = stack.enter_context(self._exit(_Kind.Break)) if _Kind.Break in jumps else None
            for goes_on in rounds:
                if goes_on == ZERO:
                    break
                if goes_on != ONE:
                    self.cells.limits.open_ended = statement
                    end = end or stack.enter_context(self._exit())
                    self.state.branch(goes_on, functools.partial(self.state.jump, end), lambda: None)
                with self._exit(_Kind.Continue) if _Kind.Continue in jumps else nullcontext():
                    self.run(body)
                self.cells.place = statement
                if self.state.path is None:
                    break
        if self.cells.limits.open_ended is statement:
            self.cells.limits.open_ended = None

    def _while(self, condition: Any, steps: Sequence[Any] = ()) -> Iterator[int]:
        while True:
            self.bounding = True
            goes_on = ONE if condition is None else self.truth(condition)
            self.bounding = False
            yield goes_on
            for step in steps:
                self.value(step)

    def _for(self, statement: Any) -> None:
        for each in statement.initializers:
            self.value(each)
        self._loop(statement, self._while(statement.stopExpr, list(statement.steps)))

    def _repeat(self, statement: Any) -> None:
        if (count := number(self.value(statement.count), statement.count.type.isSigned)) is None:
            raise RefusalError("`repeat` needs a constant count: write a `for` loop with a constant bound")
        self._loop(statement, (ONE for _ in range(count)))

    def _foreach(self, statement: Any) -> None:
        def rounds(dimensions: Sequence[Any]) -> Iterator[int]:
            if not dimensions:
                yield ONE
                return
            if (bounds := dimensions[0].range) is None:
                raise unsupported(statement)
            step = 1 if bounds.left < bounds.right else -1
            for index in range(bounds.left, bounds.right + step, step):
                self.write(self._local(dimensions[0].loopVar), constant(index, 32))
                yield from rounds(dimensions[1:])

        self._loop(statement, rounds([each for each in statement.loopDims if each.loopVar is not None]))

    def call(self, expression: Any) -> Bits:
        subroutine, place = expression.subroutine, self.cells.place
        if not isinstance(subroutine.syntax, syntax.FunctionDeclarationSyntax) or expression.thisClass:
            raise unsupported(expression)
        pairs, lifetime = list(zip(subroutine.arguments, expression.arguments, strict=True)), subroutine.defaultLifetime
        if lifetime is ast.VariableLifetime.Static and subroutine in self._running:
            raise RefusalError(f"`{subroutine.name}` calls itself, so it must be `automatic`")
        self.cells.spend(0, _CALL_STEPS)
        shared = {formal: self._referenced(actual) for formal, actual in pairs if formal.direction is _Direction.Ref}
        given = {formal: self._argument(formal, actual) for formal, actual in pairs if formal.direction in _INWARD}
        outer = self.locals, self._exits, self.bounding
        self.locals, self._exits, self.bounding = dict(shared), {}, False
        results = [] if subroutine.returnType.isVoid else [subroutine.returnValVar]
        for symbol in (*(formal for formal, _ in pairs if formal not in shared), *results):
            addresses = self._local(symbol, lifetime)
            if symbol in given or lifetime is ast.VariableLifetime.Automatic:
                self.write(addresses, given.get(symbol) or default_value(symbol.type))
        is_left = not _jumps_in(subroutine.body).isdisjoint((_Kind.Return, _Kind.Disable))
        with self._exit(_Kind.Return, subroutine) if is_left else nullcontext():
            self._running.append(subroutine)
            self.run(subroutine.body)
            self._running.pop()
        self.cells.place = subroutine
        returned = self.read(self._local(results[0], lifetime)) if results else ()
        outputs = [
            (actual, self.read(self._local(own, lifetime))) for own, actual in pairs if own.direction in _OUTWARD
        ]
        self.state.forget(each for symbol, own in self.locals.items() if symbol not in shared for each in own)
        (self.locals, self._exits, self.bounding), self.cells.place = outer, place
        for actual, bits in outputs:
            self.assign(actual, bits)
        return returned

    def _referenced(self, actual: Any) -> Sequence[int]:
        if not (addresses := self.addresses(actual)):
            raise RefusalError("a `ref` argument needs a constant index")
        return addresses

    def _argument(self, formal: Any, actual: Any) -> Bits:
        own = actual.left if formal.direction is _Direction.InOut else actual
        return resized(self.value(own), width_of(formal.type), own.type.isSigned)


_HANDLERS: dict[type, Callable[[Statements, Any], None]] = {
    **dict.fromkeys((ast.EmptyStatement, ast.ConcurrentAssertionStatement), lambda *_: None),
    **dict.fromkeys(
        (ast.BreakStatement, ast.ContinueStatement, ast.ReturnStatement, ast.DisableStatement), Statements._jump
    ),
    ast.ImmediateAssertionStatement: Statements._assertion,
    ast.StatementList: Statements._list,
    ast.BlockStatement: Statements._block,
    ast.VariableDeclStatement: Statements._declaration,
    ast.ExpressionStatement: Statements._expression,
    ast.TimedStatement: Statements._timed,
    ast.ConditionalStatement: lambda self, statement: self._if(statement, only_condition(statement)),
    ast.CaseStatement: Statements._case,
    ast.ForLoopStatement: Statements._for,
    ast.RepeatLoopStatement: Statements._repeat,
    ast.ForeachLoopStatement: Statements._foreach,
    ast.WhileLoopStatement: lambda self, loop: self._loop(loop, self._while(loop.cond)),
    ast.DoWhileLoopStatement: lambda self, loop: self._loop(loop, itertools.chain([ONE], self._while(loop.cond))),
    ast.ForeverLoopStatement: lambda self, loop: self._loop(loop, itertools.repeat(ONE)),
}
