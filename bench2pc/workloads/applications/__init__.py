"""The applications that ship. Each file is a function as a user would write it, with a `SMALL` and a `LARGE` size."""

from pathlib import Path

FILES = {path.stem.replace("_", "-"): path for path in sorted(Path(__file__).parent.glob("[a-z]*.py"))}
