"""Stamps a wheel with its commit. pyproject.toml has all the rest."""

import runpy
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

TOP = Path(__file__).absolute().parent


class BuildWithCommit(build_py):
    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            commit = runpy.run_path(str(TOP / "bench2pc/base/commit.py"))
            Path(self.build_lib, "bench2pc", commit["STAMP"]).write_text(commit["of_checkout"](TOP) or "")


setup(cmdclass={"build_py": BuildWithCommit})
