"""What a wheel carries. `make test-install` builds and runs one."""

import tomllib

from conftest import ROOT


def test_every_package_is_listed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(path.parent.relative_to(ROOT).parts) for path in ROOT.glob("bench2pc/**/__init__.py")}
    assert found - set(listed) == set()
