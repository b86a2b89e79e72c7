"""Verilog against an independent simulator: a design for each group of constructs, and seeded random modules."""

import pytest
from conftest import ROOT
from icarus import compare, needs_icarus
from random_verilog import Module

pytestmark = needs_icarus
CONSTRUCTS = sorted((ROOT / "tests/verilog/constructs").glob("*.*v"))


@pytest.mark.parametrize("design", CONSTRUCTS, ids=lambda path: path.name)
def test_each_construct_agrees_on_all_inputs(tmp_path, design):
    known, _ = compare(tmp_path, [design], count=4096)
    assert known > 0.75


def agreeing(folder, seeds):
    """The share of the output bits that Icarus knows."""
    shares = []
    for seed in seeds:
        module, form = Module(seed), "size" if seed % 3 else "depth"
        (path := folder / f"seed-{seed}.v").write_text(module.text)
        words = ["--top=top", f"--optimise={form}"]
        shares.append(compare(folder, [path], *words, parameters=module.parameters, count=48, seed=seed)[0])
    return sum(shares) / len(shares)


def test_random_modules_agree(tmp_path):
    assert agreeing(tmp_path, range(5)) > 0.9


@pytest.mark.slow
@pytest.mark.parametrize("first", range(5, 500, 99))
def test_500_random_modules_agree(tmp_path, first):
    assert agreeing(tmp_path, range(first, first + 99)) > 0.9


def test_a_misreading_would_be_seen(tmp_path):
    """Only Icarus defines that macro."""
    sides = "`ifdef __ICARUS__\nassign y = a >>> 1;\n`else\nassign y = a >> 1;\n`endif"
    (path := tmp_path / "f.v").write_text(f"module f(input signed [3:0] a, output [3:0] y);\n{sides}\nendmodule\n")
    with pytest.raises(AssertionError, match=r"y is 0100 for \[8\], and not 1100"):
        compare(tmp_path, [path])
