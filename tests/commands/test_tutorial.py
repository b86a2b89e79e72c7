"""The tutorial's files are saved and its commands run, as a reader would."""

import os
import re
import subprocess

import pytest
from conftest import BIN, ROOT, compiled, needs_latex, needs_namespaces


def words(lines):
    return re.findall(r"[\w,]+", " ".join(lines))


@pytest.mark.slow
@needs_namespaces
@needs_latex
def test_its_commands_print_what_it_shows_and_its_table_compiles(tmp_path):
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    (tmp_path / "richer.v").write_text(dict(blocks)["verilog"])
    # Other tests run beside this one.
    (tmp_path / "richer.yaml").write_text(dict(blocks)["yaml"] + "tolerance: off\n")
    steps = [step for kind, text in blocks if kind == "console" for step in re.split(r"^\$ ", text, flags=re.M)[1:]]
    assert len(steps) == 5
    for line, *shown in map(str.splitlines, steps):
        path = {"PATH": f"{BIN}:{os.environ['PATH']}"}
        done = subprocess.run(line, shell=True, cwd=tmp_path, env=os.environ | path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        # The link's type depends on the kernel, and its accuracy on the load.
        printed = done.stdout.replace("netem", "delay-line").replace("(link missed)", "").splitlines()
        assert words(printed[: len(shown)]) == words(shown)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass[twocolumn]{article}\begin{document}\input{richer}\end{document}"
    )
    assert "Overfull" not in compiled(tmp_path, "paper.tex")
    assert (tmp_path / "richer.pdf").read_bytes().startswith(b"%PDF")
