"""Installs bench2pc in the two ways that a user can, and runs a config with each in an empty folder.

The wheel is built from the source distribution of the working tree. `git+file://` installs the last commit.
"""

import argparse
import csv
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# What must be installed beside the package's own files.
BUNDLED = ("Snakefile", "configs", "profiles/slurm", "results/reference/*trials.jsonl.gz")


def call(*command, folder, **options):
    print(f"+ {shlex.join(map(str, command))}", flush=True)
    done = subprocess.run(command, cwd=folder, text=True, **options)
    if done.returncode:
        sys.exit(f"That ended with status {done.returncode}.")
    return done.stdout


def environment(folder):
    call(sys.executable, "-m", "venv", folder, folder=folder.parent)
    return folder / "bin"


def wheel(folder):
    programs = environment(folder / "builder")
    call(programs / "pip", "install", "--quiet", "build", folder=folder)
    call(programs / "python", "-m", "build", "--outdir", folder / "dist", ROOT, folder=folder)
    (built,) = folder.glob("dist/*.whl")
    return built


def tracked(*patterns):
    return call("git", "ls-files", "-z", "--", *patterns, folder=ROOT, stdout=subprocess.PIPE).split("\0")[:-1]


def check(source, folder, config):
    programs = environment(folder / "environment")
    call(programs / "pip", "install", "--quiet", source, folder=folder)
    (package,) = folder.glob("environment/lib/*/site-packages/bench2pc")
    wanted = [package.parent / name for name in tracked("bench2pc")]
    wanted += [package / "checkout" / name for name in tracked(*BUNDLED)]
    if missing := [str(path.relative_to(package)) for path in wanted if not path.is_file()]:
        sys.exit(f"The installation lacks {', '.join(missing)}.")

    (empty := folder / "empty").mkdir()
    # With a cache of its own, it must build ABY's runner and the enclave from the sources that it carries.
    call(programs / "bench2pc", "run", config, folder=empty, env=os.environ | {"XDG_CACHE_HOME": str(folder / "cache")})
    call(programs / "bench2pc", "advise", "aes128", "--network=wan", folder=empty, stdout=subprocess.DEVNULL)
    (results,) = empty.glob("results/*")
    with (results / "trials.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    optional = {"aby-yao", "aby-gmw"} if not os.environ.get("ABY_PREFIX") else set()
    measured = {row["backend"] for row in rows if row["status"] == "ok"}
    if idle := {row["backend"] for row in rows} - measured - optional:
        sys.exit(f"No trial of {', '.join(sorted(idle))} was ok.")
    for path in (results / "report.html", empty / "plots" / results.name / "time.pdf"):
        if not path.is_file():
            sys.exit(f"The run wrote no {path.name}.")
    return f"{sum(row['status'] == 'ok' for row in rows)} trials ok, of {', '.join(sorted(measured))}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", default="quick", help="a YAML file, or the name of a shipped config")
    config = parser.parse_args().config
    config = Path(config).absolute() if Path(config).is_file() else config
    os.environ.pop("PYTHONPATH", None)
    if target := os.environ.get("CARGO_TARGET_DIR"):
        os.environ["CARGO_TARGET_DIR"] = str(Path(target).absolute())
    commit = call("git", "rev-parse", "HEAD", folder=ROOT, stdout=subprocess.PIPE).strip()
    outcomes = []
    for name, source in {"wheel": wheel, "git": lambda _: f"git+{ROOT.as_uri()}@{commit}"}.items():
        with tempfile.TemporaryDirectory(prefix="install-") as folder:
            outcomes.append(f"{name}: {check(source(Path(folder)), Path(folder), config)}")
    print(*outcomes, sep="\n")


if __name__ == "__main__":
    main()
