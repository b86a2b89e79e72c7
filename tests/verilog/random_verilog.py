"""Seeded random modules, with signed and unsigned values of mixed widths, and parameters that are set from outside."""

import random

_WIDTHS = (1, 2, 3, 4, 5, 7, 8, 9, 13, 16, 31, 32, 33, 40)
_UNARY = ("-", "~", "!", "&", "|", "^", "~&", "~|", "~^", "+")
_BINARY = (*"+++--**&|^<>/%", "~^", "<=", ">=", "==", "!=", "===", "!==", "&&", "||", "<<", ">>", "<<<", ">>>")


class Module:
    def __init__(self, seed, has_unknowns=True):
        self.draw, self.has_unknowns = random.Random(seed), has_unknowns
        # Each vector's name, with its left and right bound.
        self.vectors, self.arrays, self.functions, self.constants = {}, [], [], []
        self.parameters, self.names = {}, 0
        declared = [self.parameter(f"P{number}") for number in range(self.draw.randint(1, 3))]
        helpers, body = self.submodule(), [self.function("f")]
        ports = [f"input {self.vector()[1]}" for _ in range(self.draw.randint(2, 4))]
        self.inputs = list(self.vectors)
        parts = [self.wire, self.wire, self.block, self.block, self.array, self.instance, self.generated]
        body += [self.draw.choice(parts)() for _ in range(self.draw.randint(3, 7))]
        for number, name in enumerate([name for name in self.vectors if name not in self.inputs] + [None, None]):
            ports.append(f"output {self.kind()} y{number}" if name is None else f"output [40:0] y{number}")
            body.append(f"assign y{number} = {name or self.expression(3)};")
        head = f"module top #({', '.join(declared)}) (\n  " + ",\n  ".join(ports) + ");"
        self.text = "\n".join([helpers, head, *body, "endmodule", ""])

    def kind(self):
        return f"{self.draw.choice(['', 'signed'])} [{self.draw.choice(_WIDTHS) - 1}:0]"

    def vector(self, is_known=True):
        self.names += 1
        width, low, name = self.draw.choice(_WIDTHS), self.draw.choice([0, 0, 0, 0, 1, 5, -2]), f"v{self.names}"
        bounds = (low + width - 1, low) if self.draw.random() < 0.8 else (low, low + width - 1)
        if is_known:
            self.vectors[name] = bounds
        return name, f"{self.draw.choice(['', 'signed'])} [{bounds[0]}:{bounds[1]}] {name}", bounds

    def literal(self):
        draw, width = self.draw, self.draw.choice(_WIDTHS)
        if self.has_unknowns and draw.random() < 0.02:
            return f"{width}'b" + "".join(draw.choices("0011x", k=width))
        sized = f"{width}'{draw.choice(['', 's'])}h{draw.getrandbits(width):x}"
        return draw.choice(
            [sized, sized, str(draw.randrange(10)), str(1 << draw.randrange(8)), f"(-{draw.randrange(200)})"]
        )

    def parameter(self, name):
        draw = self.draw
        kind = draw.choice(["", "", "integer", "signed", "[7:0]", "signed [11:0]"])
        default = draw.choice([str(draw.randrange(100)), f"-{draw.randrange(100)}", f"6'd{draw.randrange(64)}"])
        if draw.random() < 0.8:
            self.parameters[name] = draw.choice(
                [default, draw.randrange(-128, 128), f"5'sh{draw.randrange(32):x}", "8'hf3"]
            )
        self.constants.append(name)
        return f"parameter {kind} {name} = {default}"

    def index(self, low, high):
        """Mostly within the bounds."""
        draw, name = self.draw, self.draw.choice(list(self.vectors))
        if not self.has_unknowns or draw.random() < 0.6:
            return f"($unsigned({name}) % {high - low + 1} + {low})" if low >= 0 else str(draw.randint(low, high))
        bits = "{" + ", ".join(self.bit() for _ in range(draw.randint(1, 4))) + "}"
        return draw.choice([bits, f"$signed({bits})"])

    def bit(self):
        name, bounds = self.draw.choice(list(self.vectors.items()))
        return f"{name}[{self.draw.randint(*sorted(bounds))}]"

    def select(self, name, bounds):
        draw, (low, high) = self.draw, sorted(bounds)
        width = draw.randint(1, min(6, high - low + 1))
        start = draw.randint(low, high - width + 1)
        ends = (start + width - 1, start) if bounds[0] > bounds[1] else (start, start + width - 1)
        return name + draw.choice(
            [
                f"[{ends[0]}:{ends[1]}]",
                f"[{start} +: {width}]",
                f"[{self.index(low, high)}]",
                f"[{self.index(low, high - width + 1)} +: {width}]",
                f"[{self.index(low + width - 1, high)} -: {width}]",
            ]
        )

    def sized(self, depth):
        """A concatenation takes no number without a width."""
        name, bounds = self.draw.choice(list(self.vectors.items()))
        if depth <= 0 or self.draw.random() < 0.6:
            return self.draw.choice([name, self.select(name, bounds)])
        return f"({self.sized(depth - 1)} {self.draw.choice('+-^&')} {self.sized(depth - 1)})"

    def expression(self, depth):
        draw, name = self.draw, self.draw.choice(list(self.vectors))
        if depth <= 0 or draw.random() < 0.1:
            return draw.choice([name, name, name, self.sized(0), self.literal(), draw.choice(self.constants)])

        def inner():
            return self.expression(depth - 1)

        def binary():
            operator = draw.choice(_BINARY)
            if operator in "/%" and (not self.has_unknowns or draw.random() < 0.7):
                return f"({inner()} {operator} {draw.choice([f'({inner()} | 1)', 2, 8, 10, -4])})"
            if "<<" in operator or ">>" in operator:
                return f"({inner()} {operator} {draw.choice([draw.randrange(9), self.index(0, 40)])})"
            return f"({inner()} {operator} {inner()})"

        forms = [binary] * 9 + [
            lambda: f"({draw.choice(_UNARY)}{inner()})",
            lambda: f"({inner()} ? {inner()} : {inner()})",
            lambda: f"{draw.choice(['$signed', '$unsigned'])}({inner()})",
            lambda: f"{{{self.sized(depth - 1)}, {self.sized(depth - 1)}}}",
            lambda: f"{{{draw.randint(1, 3)}{{{self.sized(depth - 1)}}}}}",
            lambda: f"({name} ** {draw.choice([0, 2, 3, f'{{{self.bit()}, {self.bit()}}}'])})",
        ]
        forms += [lambda each=each: f"{each}({inner()}, {inner()})" for each in self.functions]
        forms += [lambda name=name, bounds=bounds: f"{name}[{self.index(*bounds)}]" for name, bounds in self.arrays]
        return draw.choice(forms)()

    def statement(self, targets, depth):
        draw, (name, bounds) = self.draw, self.draw.choice(targets)

        def inner():
            return self.statement(targets, depth - 1)

        def case():
            word, width = draw.choice(["case", "casez"]), draw.randint(1, 3)
            subject, digits = ", ".join(self.bit() for _ in range(width)), "01" if word == "case" else "0011?"
            labels = [f"{width}'b{''.join(draw.choices(digits, k=width))}" for _ in range(draw.randint(1, 6))]
            if word == "case" and draw.random() < 0.5:
                labels = [str(each) for each in draw.sample(range(1 << width), draw.randint(1, 1 << width))]
            items = "".join(f"\n{label}: {inner()}" for label in labels + draw.choice([[], ["default"]]))
            return f"{word} ({{{subject}}}){items}\nendcase"

        def loop():
            head = f"for (i{depth} = 0; i{depth} < {draw.randint(0, 3)}; i{depth} = i{depth} + 1)"
            return f"{head} begin\n{inner()}\n{name} = {name} + i{depth};\nend"

        def table():
            width = draw.randint(1, 5)
            labels = draw.sample(range(1 << width), draw.randint(1, 1 << width)) + draw.choice([[], ["default"]])
            items = "".join(f"\n{label}: {name} = {self.literal()};" for label in labels)
            return f"case ({{{', '.join(self.bit() for _ in range(width))}}}){items}\nendcase"

        def repeated():
            condition = draw.choice(self.inputs)
            return f"begin if ({condition}) begin {inner()} end {inner()} if ({condition}) begin {inner()} end end"

        forms = [
            lambda: f"{name} = {self.expression(2)};",
            lambda: f"{self.select(name, bounds)} = {self.expression(1)};",
            lambda: f"if ({self.expression(1)}) {name} = {name} + {draw.randint(1, 5)}; else ;",
        ]
        if depth > 0:
            forms += [
                lambda: f"if ({self.expression(2)}) begin {inner()} end else begin {inner()} end",
                lambda: f"begin\n{inner()}\n{inner()}\nend",
                case,
                loop,
                table,
                repeated,
            ]
        return draw.choice(forms)()

    def function(self, name):
        outer, self.vectors = self.vectors, {}
        arguments = ", ".join(f"input {self.vector()[1]}" for _ in range(2))
        text = f"function {self.kind()} {name}({arguments});\n{name} = {self.expression(2)};\nendfunction"
        self.vectors = outer
        self.functions.append(name)
        return text

    def submodule(self):
        outer, self.constants = self.constants, ["K"]
        ports = [f"input {self.vector()[1]}" for _ in range(2)] + [f"output {self.kind()} y"]
        text = f"module part #(parameter K = 3) ({', '.join(ports)});\nassign y = {self.expression(2)};\nendmodule"
        self.vectors, self.constants = {}, outer
        return text

    def wire(self):
        value = self.expression(3)
        return f"wire {self.vector()[1]} = {value};"

    def instance(self):
        given, (name, declared, _) = self.draw.choices(list(self.vectors), k=2), self.vector()
        return f"wire {declared};\npart #({self.draw.choice(self.constants)}) u{name}({', '.join(given)}, {name});"

    def generated(self):
        sides, (name, declared, _) = [self.expression(2), self.expression(2)], self.vector()
        choice = f"if ({self.constants[0]} < 20) assign {name} = {sides[0]}; else assign {name} = {sides[1]};"
        return f"wire {declared};\ngenerate {choice} endgenerate"

    def array(self):
        self.names += 1
        name, low, count = f"m{self.names}", self.draw.choice([0, 0, 1, 3]), self.draw.randint(2, 6)
        bounds = self.draw.choice([f"{low}:{low + count - 1}", f"{low + count - 1}:{low}"])
        lines = [f"assign {name}[{low + each}] = {self.expression(1)};" for each in range(count)]
        self.arrays.append((name, (low, low + count - 1)))
        return "\n".join([f"wire {self.kind()} {name} [{bounds}];", *lines])

    def block(self):
        # Each starts from an input, so that a simulator runs the block.
        starts = [f"{self.draw.choice(self.inputs)} ^ {self.expression(1)}" for _ in range(self.draw.randint(1, 2))]
        own = [self.vector() for _ in starts]
        lines = [f"reg {declared};" for _, declared, _ in own] + [f"always @* begin : b{self.names}", "integer i1, i2;"]
        lines += [f"{name} = {start};" for (name, _, _), start in zip(own, starts, strict=True)]
        lines += [
            self.statement([(name, bounds) for name, _, bounds in own], 2) for _ in range(self.draw.randint(1, 3))
        ]
        return "\n".join([*lines, "end"])
