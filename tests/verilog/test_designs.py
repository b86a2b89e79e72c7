"""Verilog as users meet it: its cost, its options, and the designs that were once misread or refused."""

import json
import os
import random
import re
import stat
import subprocess
import time
from pathlib import Path

import pytest
from conftest import BIN, ROOT, SHARED, command, needs_namespaces, needs_shared

from bench2pc import api, config
from bench2pc.base.errors import UserError
from bench2pc.config.workload_text import parse_workload
from bench2pc.workloads.sources import Universal

AUCTION = ROOT / "examples/auction/auction.v"
FAULTS = ROOT / "tests/verilog/faults"


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def module(tmp_path, body, out=32, sign="", name="f.v", bits=32):
    ports = f"input {sign} [{bits - 1}:0] a, input {sign} [{bits - 1}:0] b, output reg {sign} [{out - 1}:0] y"
    (path := tmp_path / name).write_text(f"module f({ports});\ninteger i;\nalways @* begin\n{body}\nend\nendmodule\n")
    return path


def stats(*words):
    done = command("circuitgen", "stats", "--json", *words)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def evaluate(path, *more, **values):
    done = command("circuitgen", "eval", path, *more, *(f"--input={name}={value}" for name, value in values.items()))
    assert done.returncode == 0, done.stderr
    lines = (line.split(" = ") for line in done.stdout.splitlines())
    return {name: value if "," in value else int(value) for name, value in lines}


def refusal(*words, **options):
    done = command("circuitgen", "stats", *words, **options)
    assert done.returncode == 2, done.stdout
    return done.stderr


def sum_of_bytes(a, _):
    return sum(int.from_bytes([byte], signed=True) for byte in a.to_bytes(4, signed=True))


CUBES = " ".join(f"{row}: y = {row**3 % 251};" for row in range(256))


# The ANDs are counted by hand.
@pytest.mark.parametrize(
    ("body", "out", "sign", "ands", "right"),
    [
        ("y = a + b;", 32, "", 31, lambda a, b: (a + b) % 2**32),
        ("y = a - b;", 33, "signed", 32, lambda a, b: a - b),
        ("y = a > b;", 1, "", 32, lambda a, b: a > b),
        ("y = a <= b;", 2, "signed", 32, lambda a, b: a <= b),
        ("y = a == b;", 1, "", 31, lambda a, b: a == b),
        ("y = a < b ? a : b;", 32, "signed", 64, min),
        ("y = a >> b[4:0];", 32, "", 160, lambda a, b: a >> b % 32),
        ("y = 0; for (i = 0; i < 32; i = i + 1) y = y + (a[i] ^ b[i]);", 6, "", 31, lambda a, b: (a ^ b).bit_count()),
        ("y = 0; for (i = 0; i < 32; i = i + 1) if (a[i]) y = y + 1;", 6, "", 31, lambda a, _: a.bit_count()),
        ("y = a * b;", 32, "", 993, lambda a, b: a * b % 2**32),
        ("y = a * b;", 64, "signed", 2048, lambda a, b: a * b),
        ("y = 0; for (i = 0; i < 4; i = i + 1) y = y + $signed(a[8 * i +: 8]);", 32, "signed", 28, sum_of_bytes),
        ("y = a / 8;", 32, "signed", 32, lambda a, _: abs(a) // 8 * (1 if a > 0 else -1)),
        ("y = a; if (b[0]) y = ~a; if (b[0]) y = b;", 32, "", 32, lambda a, b: b if b % 2 else a),
        (f"case (a[7:0]) {CUBES} endcase", 8, "", 82, lambda a, _: (a % 256) ** 3 % 251),
        ("y = a / (b | 1);", 32, "", 1600, lambda a, b: a // (b | 1)),
    ],
    ids=lambda value: str(value)[:40] if isinstance(value, str) else "",
)
def test_an_operator_costs_what_an_expert_would_spend(tmp_path, body, out, sign, ands, right):
    path, draw = module(tmp_path, body, out, sign), random.Random(0)
    assert stats(path)["and_gates"] <= ands
    for _ in range(3):
        a, b = (draw.getrandbits(32) - (2**31 if sign else 0) >> draw.randrange(20) for _ in "ab")
        assert evaluate(path, a=a, b=b) == {"y": right(a, b)}


def test_a_product_costs_no_more_than_our_multiplier(tmp_path):
    command("circuitgen", "function", "multiplier", "-o", "ours", check=True)
    assert stats(module(tmp_path, "y = a * b;", 64))["and_gates"] <= 1.1 * stats("ours")["and_gates"]


def test_the_shallow_form_is_shallower(tmp_path):
    size, depth = (stats(module(tmp_path, "y = a * b + a;"), f"--optimise={each}") for each in ("size", "depth"))
    assert depth["and_depth"] < size["and_depth"] and size["and_gates"] < depth["and_gates"]


@needs_shared
def test_the_auction_has_at_most_1228_ands():
    assert stats(SHARED / "faults/auction.v")["and_gates"] <= 1228


def test_the_top_parameters_several_files_and_includes_are_taken(tmp_path):
    (tmp_path / "step.vh").write_text("`ifndef STEP\n`define STEP 1\n`endif\n")
    (tmp_path / "a b;c.v").write_text(
        '`include "step.vh"\n`include "step.vh"\n'
        "module top #(parameter N = 4, K = 0) (input [N-1:0] x, output [N-1:0] y);\n"
        "add #(N) one(x + K, `STEP, y); endmodule\nmodule spare(input x, output y); assign y = x; endmodule\n"
    )
    (tmp_path / "-p.v").write_bytes(
        "\ufeffmodule add #(parameter N = 1) (input [N-1:0] a, b, output [N-1:0] y);\r\n"
        "assign y = a + b; endmodule".encode()
    )
    files = ["a b;c.v", "./-p.v"]
    assert "`spare`, `top` could be the top" in command("circuitgen", "stats", *files).stderr
    words = [*files, "--top=top", "--parameter=N=8", "--parameter=K=-3"]
    assert evaluate(*words, x=200) == {"y": 198}
    found = stats(*words)["synthesis"]
    assert found["front_end"].startswith("slang 12") and sorted(found["sources"]) == ["-p.v", "a b;c.v", "step.vh"]
    (tmp_path / "step.vh").write_text("`define STEP 2\n")
    assert evaluate(*words, x=200) == {"y": 199}


@pytest.mark.parametrize(
    ("file", "words", "inputs", "right"),
    [
        ("signed-parameter.v", [], {"a": -5, "b": 0}, {"over": 0, "scaled": -50}),
        ("signed-parameter.v", ["--parameter=LIMIT=10"], {"a": -5, "b": 0}, {"over": 0, "scaled": -50}),
        ("signed-parameter.v", ["--parameter=LIMIT=-0x10"], {"a": -5, "b": 0}, {"over": 1, "scaled": 80}),
        ("signed-parameter.v", [f"--parameter=LIMIT={2**32 + 1}"], {"a": 5, "b": 0}, {"over": 0, "scaled": 5}),
        ("tristate-constant.v", [], {"s": 1, "a": 6, "b": 3}, {"y": 2}),
        ("tristate-constant.v", [], {"s": 0, "a": 6, "b": 4}, {"y": 5}),
        ("tristate-bus.v", [], {"s": 0, "a": 6, "b": 3}, {"y": 5}),
        ("part-select.v", [], {"a": 0, "b": 1}, {"y": 3}),
        ("compare-with-x.v", [], {"a": 8, "b": 0}, {"y": 0}),
        ("ascending.v", [], {"a": 3, "b": 5}, {"y": 8}),
        ("escaped-bit-ports.v", [], {"a": 3, "b": 1}, {"y": 1}),
        ("rom-of-ten.v", [], {"a": 9, "b": 1}, {"y": 82}),
        ("rom-of-ten.v", [], {"a": 12, "b": 1}, {"y": 1}),
        ("square.v", [], {"a": 255, "b": 254}, {"y": 129541}),
        ("display-and-assert.sv", [], {"a": 200, "b": 100}, {"y": 44}),
        ("full-case.v", [], {"a": 9, "b": 6}, {"o": 54}),
        ("latch-full-chain.v", [], {"a": 2, "b": 9}, {"y": 6}),
        ("parameter-with-array.v", ["--parameter=W=4"], {"a": 5, "b": 3}, {"y": 7}),
        ("string-parameter.v", ['--parameter=OP="XOR"'], {"a": 6, "b": 3}, {"y": 5}),
        ("string-parameter.v", ["--parameter=OP=XOR"], {"a": 6, "b": 3}, {"y": 5}),
        ("packed-ports.sv", [], {"x": "1,2,3,4", "y": "5, 6, 7, 0x8"}, {"s": 70}),
        ("packed-ports.sv", [], {"x": 2 << 32 | 1, "y": "5,6,7,8"}, {"s": 17}),
        ("unpacked-ports.sv", ["--parameter=N=3"], {"x": "1,2,3", "y": "100,10,1"}, {"s": 123}),
        ("large-default.v", ["--parameter=N=2", "--parameter=W=4"], {"a": 0x12, "b": 0x23}, {"n": 1}),
    ],
)
def test_a_design_computes_what_it_says(file, words, inputs, right):
    assert evaluate(FAULTS / file, *words, **inputs) == right


ARRAYS = """module top(input logic signed [3:0] up [3], input logic [3:0] down [2:1], input logic [0:1][3:0] rising,
    input logic [3:0] grid [2][1:0], output logic signed [4:0] y [5], output logic [1:0][3:0] both);
  assign y = '{up[0], down[1], rising[0], grid[0][1], grid[1][0]}, both[0] = up[2], both[1] = down[2];
endmodule"""


def test_an_array_lists_its_elements_from_the_lowest_index_up(tmp_path):
    (path := tmp_path / "arrays.sv").write_text(ARRAYS)
    given = {"up": "-1,2,3", "down": "4,5", "rising": "6,7", "grid": "8,9,10,11"}
    assert evaluate(path, **given) == {"y": "-1,4,6,9,10", "both": "3,5"}
    circuit = parse_workload(str(path)).make(tmp_path / "made.txt")
    output = circuit.case([f"{name}={value}" for name, value in given.items()]).expected
    assert parse_workload(str(path)).source.stats.output_ports[0].shown(output[:25]) == "-1,4,6,9,10"
    for wrong, cause in [
        ({"up": "1,2"}, "takes 3 numbers"),
        ({"rising": "6"}, "takes 2"),
        ({"up": "8,0,0"}, "not fit"),
    ]:
        values = [f"{name}={value}" for name, value in (given | wrong).items()]
        assert cause in command("circuitgen", "eval", path, *(f"--input={each}" for each in values)).stderr
        with pytest.raises(UserError, match=cause):
            circuit.case(values)


# What Icarus Verilog 11 cannot simulate. The values are for a = 0b1101_0010 and b = 3, and follow from IEEE 1800.
@pytest.mark.parametrize(
    ("items", "right"),
    [
        ("assign y = {<<{a}};", 0b0100_1011),
        ("assign y = {<<3{a}};", 0b010_010_11),
        ("always_comb {<<3{y}} = a;", 0b10_100_110),
        ("always_comb {>>{y}} = {a, b};", 0b1101_0010),
        ("assign y = {a inside {[200:$]}, b inside {1, [2:3]}, a inside {8'b1101_??00, 7}};", 0b110),
        ("always_comb case (a) inside [0:99]: y = 1; 8'b11??_0010: y = 2; default: y = 3; endcase", 2),
        ("always_comb begin y = a; unique case (b) 1: y = 0; 2: y = 1; endcase end", 0b1101_0010),
        ("always_comb begin automatic int n = 0; y = a[0] ? n++ : 0; y = a[1] || n++; y = n; end", 0),
        ("always_comb begin y = 0; foreach (a[i]) begin if (!a[i]) continue; if (i < b) break; y += i; end end", 17),
        (
            "function automatic int f(logic [7:0] v); for (int i = 0;; i++) if (i == 8 || v[i]) return i; "
            "endfunction assign y = f(a);",
            1,
        ),
        (
            "function automatic void f(inout logic [7:0] v, input int n = 2); v += n; "
            "endfunction always_comb begin y = b; f(y); end",
            5,
        ),
        (
            "task automatic f(ref logic [7:0] p, q); p++; q++; endtask always @* begin y = b; f(y, y); end",
            5,
        ),
        ("logic [7:0] t [2]; always_comb begin t = '{1, 2}; y = 0; t[y++] += b; y += 16 * t[0]; end", 65),
        ("always_comb begin y = 0; assert (a < b) else y = 1; end", 1),
        ("logic [7:0] p = 1, q = p; initial p = 2; assign y = q;", 1),
        ('localparam string M = "SUB"; always_comb case (M) "ADD": y = a + b; "SUB": y = a - b; endcase', 207),
        ("logic [7:0] t [4]; initial foreach (t[i]) t[i] = $rtoi(100 * $sin(i * 0.5)); assign y = t[b];", 99),
        ("wire [2047:0] w = 2 ** a; assign y = w[211:204];", 64),
        ("always_comb begin y = a; do y >>= 1; while (y > b); end", 3),
        (
            "struct {logic [2:0] p; logic [4:0] q;} s; always_comb begin s = '{q: b, p: a}; y = {s.q, s.p}; end",
            0b11_010,
        ),
        ("localparam int T [4:1] = '{10, 20, 30, 40}; assign y = T[b] + T[1];", 60),
        ("logic [7:0] t [4]; always_comb begin t = '{default: 1}; t[b][b] = 1; t[a] = 0; y = t[3] + t[2]; end", 10),
        ("bit [7:0] t [2] = '{5, 6}; always_comb y = t[b] == 0 ? 9 : 1;", 9),
        ("assign y = $countones(a) + 8 * $onehot(b) + 16 * $isunknown(a[b + 9]) + $rtoi(31.9);", 51),
        (
            "link l(); assign l.v = a; user u(l, y); endmodule interface link; logic [7:0] v; "
            "modport m(input v); endinterface module user(link.m l, output [7:0] y); assign y = ~l.v;",
            45,
        ),
    ],
    ids=lambda value: str(value)[:50],
)
def test_systemverilog_is_read_as_the_standard_says(tmp_path, items, right):
    (tmp_path / "f.sv").write_text(f"module f(input [7:0] a, b, output logic [7:0] y); {items} endmodule\n")
    assert evaluate("f.sv", a=0b1101_0010, b=3) == {"y": right}


def test_verilog_may_use_the_keywords_of_systemverilog_as_names(tmp_path):
    (tmp_path / "f.v").write_text("module f(input bit, byte, output final); assign final = bit & byte; endmodule\n")
    assert evaluate("f.v", bit=1, byte=1) == {"final": 1}


@pytest.mark.parametrize(
    ("items", "words", "cause"),
    [
        ("assign y = a +;", [], "f.sv:2: expected expression"),
        ("always @* if (a[0]) y = b;", [], "f.sv:2: `y` is a latch"),
        ("always_comb case (a) 0, 1, 2: y = b; endcase", [], "f.sv:2: `y` is a latch"),
        ("logic t; always @* begin if (a[0]) t = b; y = t; end", [], "f.sv:2: `t` is a latch"),
        ("always @* y = y + a;", [], "f.sv:2: `y` is read before its block assigns it"),
        ("always_comb begin int n = 0; n += a; y = n; end", [], "f.sv:2: `n` is read before"),
        ("wire [3:0] t = y + a; assign y = t;", [], "f.sv:2: the wire `y`, bit 0, is in a combinational loop"),
        ("always @(posedge a[0]) y <= y + b;", [], "f.sv:2: `y` holds state"),
        ("logic q; always @(posedge a[0]) q <= b; always @* if (!q) y = a;", [], "f.sv:2: `y` is a latch"),
        ("logic t; always @* begin y = t; case (a[0]) 0: t = a; 1: t = b; endcase end", [], "`t` is read before"),
        ("function [3:0] g(input s); if (s) g = b; endfunction assign y = g(a);", [], "`g` would keep its value"),
        ("function int g(int n); return n ? g(n - 1) + n : a; endfunction assign y = g(3);", [], "must be `automatic`"),
        ("always @(a | b) y = a ^ b;", [], "f.sv:2: the block does not wait for `a`"),
        ("logic t; always @(a) begin t <= a; y <= t; end", [], "f.sv:2: the block does not wait for `t`"),
        ("always @* y <= @(posedge b[0]) a;", [], "f.sv:2: a block that waits for an event"),
        ("always @* begin y <= #2 a; y <= b; end", [], "f.sv:2: the block's nonblocking assignments have different"),
        ("initial #5 y = 2; initial y = 1;", [], "f.sv:2: an `initial` block assigns this after a delay"),
        ("assign (weak1, weak0) y = a;", [], "f.sv:2: drive strengths"),
        ("assign y = a inside {[10 +/- 2]};", [], "f.sv:2: `[10 +/- 2]` is not supported"),
        ("assign y = a;", ["--parameter=N=0x_"], "f.sv:1: the parameter `N` must be a number"),
        ("always @(a) y = a + b;", [], "f.sv:2: the block does not wait for `b`"),
        ("logic [3:0] t = a + b; assign y = t;", [], "f.sv:2: `a` is read only once"),
        ("wire [3:0] t; assign t[2:0] = a, y = t;", [], "f.sv:2: `t` is read, but nothing drives it"),
        ("wire t; assign t = a[0] ? b : 'z, t = a[1] ? ~b : 'z, y = t;", [], "f.sv:2: `t` is driven twice"),
        ("always @* y = a; always @* y = b;", [], "f.sv:2: `y` is driven twice"),
        ("g u(a, t); assign y = t; endmodule module g(input [3:0] p, output [3:0] q); assign q = p;", [], "`t` is not"),
        ("always @* casex (a[b]) 1: y = a; default: y = b; endcase", [], "f.sv:2: an input can make a bit"),
        ("assign y = a * $random;", [], "f.sv:2: `$random` is not supported"),
        ("assign y = a * 1.5;", [], "f.sv:2: a value of the type `real`"),
        ("always @* repeat (a) y = b;", [], "f.sv:2: `repeat` needs a constant count"),
        ("assign y = a; initial if (N > 2) $fatal;", [], "f.sv:2: the design stops itself"),
        ('logic [3:0] t [2]; initial $readmemh("none", t); assign y = t[a];', [], "f.sv:2: cannot read none"),
        ("logic t [100000000]; assign y = t[a];", [], "f.sv:2: a value of 100,000,000 bits is past the limit"),
        ("function automatic int g(int n); return n ? g(n - 1) : 0; endfunction assign y = g(a);", [], "never ends"),
        ("assign y = a;", ["--top=f; !touch pwned"], "there is no module"),
        ("assign y = a;", ["--parameter=N=1; !touch pwned"], "f.sv:1: the parameter `N` must be a number"),
        ("assign y = a;", ["--parameter=N=four"], "f.sv:1: the parameter `N` must be a number"),
        ("assign y = a;", ["--parameter=N=16"], "`N` has 4 bits, and 16 does not fit"),
        ("assign y = a;", ["--parameter=M=1"], "has no parameter `M` to set: it has only N"),
        ("assign y = a;", ["--parameter=N=1", "--parameter=N=2"], "given twice"),
    ],
)
def test_a_fault_is_refused_with_its_line(tmp_path, items, words, cause):
    head = "module f #(parameter [3:0] N = 3) (input [3:0] a, b, output logic [3:0] y);"
    (tmp_path / "f.sv").write_text(f"{head}\n{items}\nendmodule\n")
    assert cause in refusal("f.sv", *words) and not (tmp_path / "pwned").exists()


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("two-drivers.v", "two-drivers.v:3: `y` is driven twice"),
        ("misspelt.v", "misspelt.v:3: `totl` is not declared"),
        ("many-products.v", "gates, which are past the limit"),
        ("endless-module.v", "endless-module.v:1: module instantiation exceeded maximum depth"),
        ("includes-itself.v", "includes-itself.v:1: exceeded max include depth"),
        pytest.param("count-down.v", "never end", marks=pytest.mark.slow),
        pytest.param("large-default.v", "BENCH2PC_VERILOG_EFFORT=10", marks=pytest.mark.slow),
    ],
)
def test_a_design_that_is_no_function_or_explodes_is_refused(file, cause):
    limited = ["bash", "-c", 'ulimit -v 2000000; exec "$@"', "-", BIN / "circuitgen", "stats", FAULTS / file]
    done = subprocess.run(limited, capture_output=True, text=True, timeout=300)
    assert done.returncode == 2 and cause in done.stderr, done.stderr


def test_modules_that_double_at_every_level_are_refused(tmp_path):
    inner = "if (N == 0) assign y = a; else begin wire m; t #(N - 1) l(a, m), r(m, y); end"
    (tmp_path / "t.v").write_text(f"module t #(parameter N = 60) (input a, output y); {inner} endmodule\n")
    assert "in all its instances" in refusal("t.v", "--top=t")
    assert evaluate("t.v", "--top=t", "--parameter=N=5", a=1) == {"y": 1}
    assert "whole number" in refusal("t.v", env=os.environ | {"BENCH2PC_VERILOG_EFFORT": "much"})


def test_wide_rounds_cost_one_and_a_bit():
    assert stats(FAULTS / "slow-check.v")["and_gates"] == 1024 * 24


def test_a_netlist_with_its_library_needs_no_top_and_points_to_its_xors():
    assert "--recover-xors" in command("circuitgen", "stats", FAULTS / "cells.v").stdout
    assert [stats(FAULTS / "cells.v", *words)["and_gates"] for words in ([], ["--recover-xors"])] == [8, 2]


@pytest.mark.parametrize(
    "carry", ["p & q | q & r | p & r", "p & q | r & (p | q)", "p & q | r & (p ^ q)", "p & ~r | q & r"]
)
def test_each_usual_spelling_of_a_carry_or_a_choice_hides_an_xor(tmp_path, carry):
    (tmp_path / "f.v").write_text(f"module f(input p, q, r, output y); assign y = {carry}; endmodule\n")
    recovered = stats("f.v", "--recover-xors")
    assert stats("f.v")["hidden_xors"] == 1 and recovered["and_gates"] == 1 and "hidden_xors" not in recovered


def test_long_work_shows_progress_and_ends_with_circuitgen():
    patient = os.environ | {"BENCH2PC_VERILOG_EFFORT": "1000"}
    words = [BIN / "bench2pc", "trial", FAULTS / "count-down.v", "--backend=yao"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, env=patient) as harness:
        assert any(re.match(r"circuitgen: after \d+ s: elaborating", line) for line in harness.stderr)
        harness.kill()
    words = [BIN / "circuitgen", "stats", FAULTS / "count-down.v"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, env=patient) as reader:
        reader.stderr.readline()
        front_end = Path("/proc", Path(f"/proc/{reader.pid}/task/{reader.pid}/children").read_text().strip(), "cmdline")
        assert b"bench2pc-verilog" in front_end.read_bytes()
        reader.terminate()
    deadline = time.monotonic() + 30
    # An orphan that nobody has reaped yet has no command line.
    while subprocess.run(["grep", "-qs", "bench2pc-verilog", front_end]).returncode == 0:
        assert time.monotonic() < deadline


def test_a_hidden_function_is_as_private_as_its_programming(tmp_path):
    (stale := tmp_path / "hidden.function").touch(mode=0o644)
    Universal("valiant", parse_workload(str(FAULTS / "square.v")).source).write(tmp_path / "hidden.txt")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (stale, tmp_path / "hidden.programming")] == [0o600] * 2


def test_the_api_measures_the_function_with_its_options(monkeypatch):
    monkeypatch.setattr(api, "run", lambda path, _: config.load(path).workloads[0])
    text = f"{AUCTION}:BIDS=1,optimise=depth"
    assert api.benchmark(text).source == parse_workload(text).source


def load(tmp_path, file, **keys):
    own = {"name": "a", "backends": ["yao"], "networks": ["lan"], "circuits": [{"file": str(file), **keys}]}
    (tmp_path / "c.yaml").write_text(json.dumps(own))
    return config.load(tmp_path / "c.yaml").workloads


def test_a_list_of_values_for_a_parameter_gives_a_circuit_for_each(tmp_path):
    found = load(tmp_path, AUCTION, parameters={"BIDS": [1, 2], "WIDTH": 8})
    assert [(each.name, each.source.stats.inputs) for each in found] == [
        ("auction:BIDS=1,WIDTH=8", 16),
        ("auction:BIDS=2,WIDTH=8", 32),
    ]
    found = load(tmp_path, FAULTS / "string-parameter.v", parameters={"OP": ["AND", "XOR"]})
    assert [each.source.stats.and_gates for each in found] == [4, 0]


def test_a_config_names_owners_by_port(tmp_path):
    found = load(tmp_path, AUCTION, owners={"bob": 0, "alice": 1}, parameters={"BIDS": 2}, optimise=["size", "depth"])
    assert [(each.name, each.seats.owners) for each in found] == [
        ("auction:BIDS=2", (1, 0)),
        ("auction:BIDS=2,optimise=depth", (1, 0)),
    ]
    with pytest.raises(UserError, match="each of the inputs alice, bob"):
        load(tmp_path, AUCTION, owners={"alice": 0, "carol": 1})


@needs_namespaces
def test_a_trial_takes_verilog_and_numbers_by_name():
    words = [
        "trial",
        f"{AUCTION}:BIDS=1,WIDTH=8",
        "--backend=yao",
        "--network=unshaped",
        "--input=bob=200",
        "--input=alice=0x2a",
    ]
    shown = [line.split() for line in command("bench2pc", *words).stdout.splitlines()]
    assert ["output", "winner", "1"] in shown and ["output", "price", "42"] in shown
    record = json.loads(command("bench2pc", *words, "--json").stdout)
    assert record["circuit_hash"] == stats(AUCTION, "--parameter=BIDS=1", "--parameter=WIDTH=8")["hash"]
    assert record["synthesis"]["parameters"] == {"BIDS": "1", "WIDTH": "8"}
    assert "does not fit" in command("bench2pc", *words[:-1], "--input=alice=256").stderr
