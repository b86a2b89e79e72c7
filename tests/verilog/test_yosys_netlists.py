"""Netlists that Yosys has written, against the Verilog that it read."""

import json
import shutil
import subprocess

import pytest
from conftest import command
from icarus import vectors
from test_designs import evaluate, module, own_folder, stats  # noqa: F401

pytestmark = pytest.mark.skipif(not shutil.which("yosys"), reason="it takes Yosys")

WORDS = """(* keep_hierarchy *) module part(input signed [3:0] p, q, output signed [8:0] r, output spare);
  assign r = p * q - p + 3, spare = p[0];
endmodule
module f(input [3:0] a, b, output [8:0] m, output [4:0] d, output [3:0] order, output [7:0] t, w, output reg [3:0] c);
  part u(.p(a), .q(b), .r(m), .spare());
  reg [7:0] squares [2:17];
  integer i;
  initial for (i = 2; i < 18; i = i + 1) squares[i] = i * i;
  assign d = a - b, order = {a < b, $signed(a) >= $signed(b), a == b, a === 4'b1x00}, t = squares[a + 5'd2];
  assign w = a ** 2 + b + a[0];
  always @* case (a) 0: c = b; 1: c = ~b; 7: c = 3; default: c = a; endcase
endmodule
"""


@pytest.mark.parametrize(
    ("passes", "kinds"),
    [
        ("proc", {"$pow", "$memrd", "$meminit_v2", "$pmux", "part"}),
        ("proc; opt_clean; wreduce; alumacc; opt_clean; memory -nomap", {"$alu", "$macc", "$mem_v2"}),
        ("proc; opt_clean; wreduce; alumacc; maccmap; memory; techmap -max_iter 1 t:$alu", {"$fa", "$lcu"}),
    ],
)
def test_cells_of_whole_words_compute_what_their_verilog_does(tmp_path, passes, kinds):
    (tmp_path / "f.v").write_text(WORDS)
    subprocess.run(["yosys", "-q", "-p", f"hierarchy -top f; {passes}; write_json f.json", "f.v"], check=True)
    modules = json.loads((tmp_path / "f.json").read_text())["modules"].values()
    found = {cell["type"] for each in modules for cell in each["cells"].values()}
    assert all(any(each.startswith(kind) for each in found) for kind in kinds)
    given = "\n".join(f"{value:04b}" for row in vectors([4, 4], 256, 0) for value in row)
    words = ["--input-file=/dev/stdin", "--batch=256"]
    ours, right = (command("circuitgen", "eval", file, *words, input=given) for file in ("f.json", "f.v"))
    assert ours.stdout == right.stdout != "", ours.stderr


def test_an_instance_whose_parameters_were_never_applied_is_refused(tmp_path):
    part = "module part #(parameter K = 1) (input [3:0] a, output [3:0] y); assign y = a + K; endmodule"
    (tmp_path / "f.v").write_text(f"{part} module f(input [3:0] a, output [3:0] y); part #(5) u(a, y); endmodule")
    subprocess.run(["yosys", "-q", "-p", "read_verilog f.v; proc; write_json f.json"], check=True)
    assert "run Yosys's `hierarchy`" in command("circuitgen", "stats", "f.json").stderr


@pytest.mark.parametrize(
    "writing",
    [
        "write_blif f.net",
        "abc -lut 6; write_blif f.net",
        "aigmap; write_aiger -symbols f.net",
        "aigmap; write_aiger -ascii -symbols f.net",
        "write_json f.net",
    ],
)
def test_each_of_yosyss_netlists_gives_the_sums(tmp_path, writing):
    module(tmp_path, "y = a + b;", 17, bits=16)
    subprocess.run(["yosys", "-q", "-p", f"synth -noabc -top f; {writing}", "f.v"], check=True)
    for more in ([], ["--recover-xors"]):
        assert [evaluate("f.net", *more, a=a, b=b)["y"] for a, b in ((65535, 1), (12345, 54321))] == [65536, 66666]
    if "aig" in writing:
        assert (
            stats("f.net")["hidden_xors"] > 15
            and stats("f.net", "--recover-xors")["and_gates"] < stats("f.net")["and_gates"] / 2
        )
