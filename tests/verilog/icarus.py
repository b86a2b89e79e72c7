"""Holds a circuit against Icarus Verilog, a simulator that shares no code with slang or with us."""

import json
import random
import shutil
import subprocess

import pytest
from conftest import command

needs_icarus = pytest.mark.skipif(not shutil.which("iverilog"), reason="it takes Icarus Verilog")


def vectors(widths, count, seed):
    """All of them if they are few. Otherwise they are often sparse, dense, small or equal, as corner cases are."""
    if 1 << sum(widths) <= count:
        starts = [sum(widths[:port]) for port in range(len(widths))]
        return [
            [row >> start & (1 << bits) - 1 for start, bits in zip(starts, widths, strict=True)]
            for row in range(1 << sum(widths))
        ]
    draw, found = random.Random(seed), []
    for _ in range(count):
        shared, row = draw.getrandbits(max(widths)), []
        for bits in widths:
            a, b = draw.getrandbits(bits), draw.getrandbits(bits)
            row.append(draw.choice([a, a, a, a & b, a | b, a % 4, -(a % 3), 1 << bits - 1, shared]) % (1 << bits))
        found.append(row)
    return found


def simulated(folder, files, top, ports, rows, parameters):
    """Each row's output bits, the first wire first, with x and z where the standard has them."""
    named = {f"{side[0]}{number}": port for side, own in ports.items() for number, port in enumerate(own)}
    inputs, outputs = ([name for name in named if name[0] == side] for side in "io")
    lines = ["module bench;"]
    lines += [f"{'reg' if name in inputs else 'wire'} [{port['bits'] - 1}:0] {name};" for name, port in named.items()]
    overrides = f"#({', '.join(f'.{name}({value})' for name, value in parameters.items())})" if parameters else ""
    connections = ", ".join(f".{port['name']}({name})" for name, port in named.items())
    lines += [f"{top} {overrides} tested({connections});", "initial begin #100;"]
    for row in rows:
        lines += [f"{name} = {named[name]['bits']}'h{value:x};" for name, value in zip(inputs, row, strict=True)]
        lines.append(f'#100 $display("bits %b", {{{", ".join(reversed(outputs))}}});')
    (folder / "bench.sv").write_text("\n".join([*lines, "$finish;", "end", "endmodule", ""]))
    # Without that option, Icarus widens an expression with an unsized number so that it cannot overflow.
    words = ["iverilog", "-g2012", "-gstrict-expr-width", "-DSYNTHESIS", "-s", "bench", "-o", folder / "bench.vvp"]
    subprocess.run(
        [*words, "-I", files[0].parent, *files, folder / "bench.sv"], check=True, capture_output=True, timeout=120
    )
    done = subprocess.run(
        ["vvp", "-n", folder / "bench.vvp"],
        check=True,
        capture_output=True,
        text=True,
        timeout=120,
        cwd=files[0].parent,
    )
    return [line.removeprefix("bits ")[::-1] for line in done.stdout.splitlines() if line.startswith("bits ")]


def compare(folder, files, *options, parameters=None, count=256, seed=0):
    """Every bit that Icarus knows must agree. Returns their share, and the circuit's statistics."""
    words = [*files, *options, *(f"--parameter={name}={value}" for name, value in (parameters or {}).items())]
    done = command("circuitgen", "stats", "--json", *words)
    assert done.returncode == 0, done.stderr
    stats = json.loads(done.stdout)
    widths = [port["bits"] for port in stats["ports"]["inputs"]]
    rows = vectors(widths, count, seed)
    given = "\n".join(f"{value:0{bits}b}"[::-1] for row in rows for value, bits in zip(row, widths, strict=True))
    ours = command("circuitgen", "eval", *words, "--input-file=/dev/stdin", f"--batch={len(rows)}", input=given)
    theirs = simulated(folder, files, stats["synthesis"]["top"], stats["ports"], rows, parameters)
    for row, own, right in zip(rows, ours.stdout.split(), theirs, strict=True):
        start = 0
        for port in stats["ports"]["outputs"]:
            got, wanted = (bits[start : start + port["bits"]][::-1] for bits in (own, right))
            assert all(b in "xz" or a == b for a, b in zip(got, wanted, strict=True)), (
                f"{files[0].name}: {port['name']} is {got} for {row}, and not {wanted}"
            )
            start += port["bits"]
    return sum(bits.count("0") + bits.count("1") for bits in theirs) / sum(map(len, theirs)), stats
