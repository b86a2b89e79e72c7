"""Lays out the top module and all that it contains as one module of cells."""

import json
import math
from collections.abc import Iterator, Sequence
from typing import Any, cast

from pyslang import ast

from bench2pc.verilog.cells import ONE, ZERO, Bits, Cells, Z, spelt
from bench2pc.verilog.expressions import unconverted, unsupported
from bench2pc.verilog.initial import Initial
from bench2pc.verilog.limits import RefusalError, is_scope
from bench2pc.verilog.process import Process
from bench2pc.verilog.selects import elements, joined
from bench2pc.verilog.signals import Signals, net_kind
from bench2pc.verilog.sources import Sources

_Direction, _Block = ast.ArgumentDirection, ast.ProceduralBlockKind
_CLOCKED = "{} holds state, and a circuit has none"


class Design:
    def __init__(self, sources: Sources, top: Any, cells: Cells) -> None:
        self._sources, self._top, self._cells = sources, top, cells
        self._signals = Signals(cells, sources.where)
        self._initial = Initial(cells, self._signals, top, sources.text_of)
        self._initial_blocks: list[Any] = []
        # Each block that reads more addresses than it waits for: its process, those that it waits for, and the others.
        self._unlisted: list[tuple[Any, Process, set[int], set[int]]] = []
        self._ports = {port.name: self._port(port) for port in top.body.portList}
        if all(port["direction"] == "input" for port in self._ports.values()):
            raise RefusalError(f"the top module `{top.name}` has no outputs: is another module the `top`?", top)
        self._scope(top.body)
        self._initial.run_blocks(self._initial_blocks)
        self._named = list(self._signals.connect(self._initial.value_of))
        self._check_events()

    def _check_events(self) -> None:
        """A block may read what it does not wait for, if that follows from what it does wait for."""
        operands = self._cells.operands() if self._unlisted else {}
        for block, process, seen, unlisted in self._unlisted:
            for address in sorted(unlisted):
                stack = [address]
                while stack:
                    if (net := stack.pop()) > Z and net not in seen:
                        # What the block assigns with `<=` does not follow yet.
                        if net not in operands or -net in process.state.values:
                            cause = f"the block does not wait for {self._signals.at(address).name}, so it holds state"
                            raise RefusalError(f"{cause}: write `always @*`", block)
                        self._cells.spend(len(operands[net]))
                        seen.add(net)
                        stack += operands[net]

    def _process(self) -> Process:
        return Process(self._cells, self._signals, self._top)

    def _port(self, port: Any) -> dict[str, Any]:
        """An array's elements follow each other from the lowest index up."""
        self._cells.place = port
        if not (isinstance(port, ast.PortSymbol) and port.direction in (_Direction.In, _Direction.Out)):
            raise RefusalError(f"the port `{port.name}` of the top module must be a plain input or output")
        addresses, own, dimensions = self._inner(port), port.type, []
        while own.isUnpackedArray or (own.isPackedArray and not own.arrayElementType.isScalar):
            dimensions.append(own.fixedRange)
            own = own.arrayElementType
        if not port.name:
            raise RefusalError("a port of the top module has no name")
        if port.direction is _Direction.In:
            bits = tuple(self._cells.nets(len(addresses)))
            self._signals.drive(addresses, bits)
        else:
            bits = tuple(addresses)
        found = {"direction": "input" if port.direction is _Direction.In else "output", "signed": int(own.isSigned)}
        if dimensions:
            is_number = port.type.isIntegral and all(each.left >= each.right for each in dimensions)
            found |= {"elements": math.prod(each.width for each in dimensions), "is_number": is_number}
        return found | {"bits": spelt(_by_index(bits, dimensions))}

    def _inner(self, port: Any) -> Sequence[int]:
        if port.initializer and port.direction is _Direction.Out:
            self._initial.initializers[port.internalSymbol] = port.initializer
        if port.internalExpr:
            return self._process().view(port.internalExpr)[0]
        if port.internalSymbol is None:
            raise RefusalError("the list of ports has an empty place: is there a comma too many?")
        return self._signals.addresses(port.internalSymbol)

    def _scope(self, scope: Any) -> None:
        for member in scope:
            self._cells.place = member
            self._cells.limits.earn()
            match member:
                case ast.NetSymbol() if member.initializer:
                    self._continuously(member, self._signals.addresses(member), member.initializer)
                case ast.ContinuousAssignSymbol():
                    self._check_declared(assignment := cast(Any, member.assignment))
                    self._continuously(member, assignment.left, assignment.right)
                case ast.InstanceSymbol():
                    self._instance(member)
                case ast.PrimitiveInstanceSymbol():
                    self._gate(member)
                case ast.ProceduralBlockSymbol():
                    self._block(member)
                case _ if is_scope(member):
                    self._scope(member)
                # The other members of a module declare something, or are for a simulator alone.
                case ast.NetAliasSymbol() | ast.UninstantiatedDefSymbol():
                    raise unsupported(member)

    def _continuously(self, member: Any, target: Any, source: Any) -> None:
        """`target` is an expression, or addresses. `source` is an expression, or a function of the process."""
        if member.syntax and getattr(member.syntax.parent, "strength", None):
            raise RefusalError("drive strengths are not supported")
        (process := self._process()).is_continuous = True
        found = source(process) if callable(source) else process.value(source)
        is_expression = isinstance(target, ast.Expression)
        for addresses, own, mask in process.pieces(target, found) if is_expression else [(target, found, None)]:
            self._cells.place = member
            if mask:
                raise RefusalError("a continuous assignment needs a constant index on its left")
            self._signals.drive(addresses, own)
        if process.state.values:
            process.drive()

    def _check_declared(self, assignment: Any) -> None:
        """The standard makes a net of one bit of a name that is not declared. That is harmless only if one bit fits."""
        if isinstance(left := assignment.left, ast.NamedValueExpression) and getattr(left.symbol, "isImplicit", False):
            right = unconverted(assignment.right)
            if (width := right.effectiveWidth or right.type.bitWidth) > 1:
                raise RefusalError(f"`{left.symbol.name}` is not declared, and gets {width} bits: is it misspelt?")

    def _instance(self, instance: Any) -> None:
        for connection in instance.portConnections:
            port, outer, self._cells.place = connection.port, connection.expression, instance
            if isinstance(port, ast.InterfacePortSymbol):
                continue
            if not isinstance(port, ast.PortSymbol):
                raise RefusalError(f"the port `{port.name}` joins several nets, which is not supported")
            if outer is not None:
                self._connect(instance, port, outer)
            elif port.internalSymbol is not None:
                self._inner(port)
        self._scope(instance.body)

    def _connect(self, instance: Any, port: Any, outer: Any) -> None:
        is_input, plain = port.direction is _Direction.In, outer
        if isinstance(outer, ast.AssignmentExpression):
            self._check_declared(outer)
            plain = outer.left if isinstance(outer.right, ast.EmptyArgumentExpression) else None
        addresses = None if plain is None or port.internalExpr else self._process().addresses(plain)
        # A variable has only one driver, but the port's net may have several.
        if addresses and not is_input and not net_kind(self._signals.at(max(addresses)).symbol):
            addresses = None
        if addresses and self._signals.share(port.internalSymbol, addresses):
            return
        if is_input:
            self._continuously(instance, self._inner(port), outer)
        elif port.direction is _Direction.Out:
            self._continuously(instance, outer, lambda _: tuple(self._inner(port)))
        else:
            raise RefusalError(f"the port `{port.name}` goes both ways, so it needs a net of its own width")

    def _gate(self, gate: Any) -> None:
        name, terminals, cells = gate.primitiveType.name, list(gate.portConnections), self._cells
        count = len(terminals) - 1 if name in ("buf", "not") else 1

        def output(process: Process) -> Bits:
            bits = joined([process.value(each)[:1] for each in terminals[count:]])
            if name in ("xor", "xnor"):
                bit = cells.cell("$reduce_xor", 1, bits)
            elif name in ("and", "nand", "or", "nor"):
                bit = ((cells.all if "and" in name else cells.any)(bits),)
            elif name in ("buf", "not", "bufif0", "bufif1", "notif0", "notif1"):
                bit = bits[:1]
            else:
                raise RefusalError(f"the primitive `{name}` is not supported")
            # A gate turns z into x, as an XOR does.
            bit = cells.cell("$xor", 1, bit, (ONE if name.startswith(("n", "xn")) else ZERO,))
            if "if" not in name:
                return bit
            return cells.mux((Z,), bit, bits[1]) if name.endswith("1") else cells.mux(bit, (Z,), bits[1])

        for terminal in terminals[:count]:
            self._continuously(gate, terminal, output)

    def _block(self, block: Any) -> None:
        kind, body, process = block.procedureKind, block.body, self._process()
        if kind is _Block.Initial:
            return self._initial_blocks.append(block)
        if kind is _Block.Final:
            return None
        events, is_combinational = [], kind in (_Block.AlwaysComb, _Block.AlwaysLatch)
        if not is_combinational and isinstance(body, ast.TimedStatement):
            timing, body = body.timing, body.stmt
            is_combinational = isinstance(timing, ast.ImplicitEventControl)
            if isinstance(timing, ast.EventListControl | ast.SignalEventControl):
                events = list(getattr(timing, "events", [timing]))
                is_combinational = all(each.edge.name == "None_" and not each.iffCondition for each in events)
        process.run(body)
        self._cells.place = block
        process.drive(None if is_combinational else _CLOCKED)
        if events and is_combinational and process.state.values:
            listed = self._process()
            # A change within `a | b` need not change its value.
            for event in events:
                is_joined = isinstance(event.expr, ast.ConcatenationExpression)
                for part in event.expr.operands if is_joined else [event.expr]:
                    listed.read(listed.addresses(part) or (ZERO,))
            if unlisted := process.taken() - listed.taken() - process.state.values.keys():
                self._unlisted.append((block, process, listed.taken(), unlisted))
        return None

    def as_json(self) -> Iterator[str]:
        """One module of Yosys's JSON."""
        where = self._sources.where
        yield f'{{"ports":{json.dumps(self._ports)},"cells":{{\n'
        yield from self._cells.as_json(where)
        yield '},"netnames":{'
        for number, signal in enumerate(self._named):
            own = {"bits": tuple(signal.addresses), "attributes": {"src": where(signal.place)}}
            yield f"{',' if number else ''}{json.dumps(signal.symbol.name)}:{json.dumps(own)}\n"
        yield "}}"


def _by_index(bits: Bits, dimensions: Sequence[Any]) -> Bits:
    if not dimensions:
        return bits
    bounds, *inner = dimensions
    own = [_by_index(each, inner) for each in elements(bits, len(bits) // bounds.width)]
    return joined(own[::-1] if bounds.left < bounds.right else own)
