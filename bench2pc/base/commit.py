"""The commit that this bench2pc is from. It needs the standard library alone, because `setup.py` runs it too."""

import functools
import os
import subprocess
from pathlib import Path

_PACKAGE = Path(__file__).absolute().parents[1]
# A wheel has this file, which is empty if the wheel was not built from a checkout.
STAMP = "COMMIT"


@functools.cache
def current() -> str | None:
    if (stamp := _PACKAGE / STAMP).exists():
        return stamp.read_text() or None
    return of_checkout(_PACKAGE.parent)


def of_checkout(top: Path) -> str | None:
    """With `-dirty` if a tracked file was changed. A repository that only contains `top` is somebody else's."""
    if not (top / ".git").exists() or not (top / "sgx2pc").is_dir():
        return None
    # Within a hook, these would name the hook's repository.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    git = ["git", "--git-dir=.git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "-uno"]
    try:
        lines = subprocess.check_output(git, cwd=top, env=environment, stderr=subprocess.DEVNULL).splitlines()
    except (OSError, subprocess.CalledProcessError):
        return None
    if not (commit := lines[0].removeprefix(b"# branch.oid ")).isalnum():
        return None
    return commit.decode() if all(line.startswith(b"#") for line in lines) else f"{commit.decode()}-dirty"
