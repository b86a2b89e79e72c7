"""Writing a study: what docs/studies.md shows, and the names of `bench2pc.study`."""

import ast
import gzip
import json
import re

import pytest
from conftest import ROOT, command, needs_namespaces, toy_backend
from jsonschema import Draft202012Validator

from bench2pc import studies, study
from bench2pc.backends import Backend
from bench2pc.workloads.study_source import StudySource

OWN_STUDY = """
from dataclasses import dataclass

from bench2pc.study import Backend, Study, StudySource, entries


@dataclass(frozen=True)
class Both(StudySource):
    study, family = "mine", "both"
    bits: int = 1

    def stats(self, path):
        return self.uncounted([self.bits, self.bits], 1)

    def draw(self, chance):
        return [chance.choice("01"), "1"]

    def evaluate(self, inputs):
        return min(inputs)


class Toy(Backend):
    def refusal(self, source):
        return "It takes one bit." if source.bits > 1 else super().refusal(source)


TOY = Toy.from_entry(entries("mine")["toy"], study="mine", accepts=("both",), tags=("insecure",), caveat="a toy.")
STUDY = Study("Mine", [TOY], [Both], "A paper", "A question?")
"""
(OWN_REPORT,) = re.findall(
    r"```python\n(from bench2pc.study import TIME.*?)```", (ROOT / "docs/studies.md").read_text(), re.S
)
# The command line of a checkout whose `studies/` is the one in this folder.
COMMAND_LINE = """
import sys
from pathlib import Path
from bench2pc.base import bundled
bundled.path = lambda name, usual=bundled.path: Path("studies").absolute() if name == "studies" else usual(name)
from bench2pc import cli
sys.exit(cli.main(sys.argv[1:]))
"""


@needs_namespaces
def test_a_study_that_is_written_as_the_manual_says_runs_and_reports(tmp_path):
    def bench2pc(*words):
        return command("python", "-c", COMMAND_LINE, *words, cwd=tmp_path)

    (folder := tmp_path / "studies/mine").mkdir(parents=True)
    (folder / "__init__.py").write_text(OWN_STUDY)
    (folder / "report.py").write_text(OWN_REPORT)
    (folder / "backends.yaml").write_text(json.dumps([toy_backend()]))
    config = {"name": "a", "backends": ["toy"], "networks": ["unshaped"], "tolerance": "off"}
    (tmp_path / "a.yaml").write_text(json.dumps(config | {"circuits": [{"workload": "both", "bits": [1, 2]}]}))

    record = json.loads(bench2pc("trial", "both", "--backend=toy", "--config=a.yaml", "--json").stdout)
    assert [record[name] for name in ("status", "study", "variant", "caveat")] == ["ok", "mine", "insecure", "a toy."]
    refused = bench2pc("trial", "both:bits=2", "--backend=toy", "--config=a.yaml")
    assert "It takes one bit." in refused.stdout + refused.stderr

    (results := tmp_path / "results").mkdir()
    (results / "trials.jsonl.gz").write_bytes(gzip.compress(f"{json.dumps(record)}\n".encode()))
    done = bench2pc("report", results)
    assert done.returncode == 0 and "| toy (insecure) |" in (results / "tables/mine.md").read_text(), done.stderr


def test_the_names_are_also_where_earlier_studies_import_them():
    assert (study.StudySource, study.Backend, study.Study) == (StudySource, Backend, studies.Study)


def test_an_argument_that_is_no_field_is_refused():
    with pytest.raises(TypeError, match="acepts"):
        Backend.from_entry(toy_backend(), acepts=("both",))


def test_every_name_exists_and_is_in_the_manual():
    shown = set(re.findall(r"`(\w+)", (ROOT / "docs/studies.md").read_text()))
    assert [name for name in study.__all__ if not hasattr(study, name) or name not in shown] == []


def test_loading_the_studies_imports_nothing_slow():
    script = "import sys; from bench2pc import studies; studies.installed(); print(*sys.modules)"
    loaded = set(command("python", "-c", script).stdout.split())
    assert "bench2pc.study" in loaded and not loaded & {"matplotlib", "numpy", "pandas", "scipy"}


def test_the_studies_import_only_declared_names():
    found = set()
    for path in ROOT.glob("studies/*/*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                found |= {f"{getattr(node, 'module', '')}.{each.name}".lstrip(".") for each in node.names}
    ours = {name for name in found if name.startswith(("bench2pc", "benchmarks"))}
    assert ours and ours <= {f"bench2pc.study.{name}" for name in study.__all__}


@pytest.mark.parametrize("name", [path.parent.name for path in sorted(ROOT.glob("studies/*/backends.yaml"))])
def test_a_studys_entries_fit_the_schema_of_a_config(name):
    config = {"name": "a", "backends": [*studies.entries(name).values()], "networks": ["lan"]}
    validator = Draft202012Validator(json.loads((ROOT / "configs/schema.json").read_text()))
    assert [error.message for error in validator.iter_errors(config | {"circuits": [{"function": "adder"}]})] == []
