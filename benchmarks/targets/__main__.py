"""Measures each target beside its baseline, and prints the table.

Exit status: 0 if all were met, 1 if one was missed, 2 if one could not be measured.
"""

import argparse
import itertools
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from bench2pc import studies
from bench2pc.backends import built_in
from bench2pc.backends.runners import Runner, resolve_all
from bench2pc.base import locks, plugins
from bench2pc.base.errors import UnavailableError, UserError
from bench2pc.records import provenance, traits
from bench2pc.targets.bench import Bench, BenchmarkError
from bench2pc.targets.rows import Row, table
from bench2pc.testbed.local.client import LocalTestbed
from benchmarks.targets import growth, kernels, netlists, report, rivals, trials

PARTS = "evaluator aby heap links garbling silent three-halves stream netlists report harness growth".split()  # noqa: SIM905
Part = Callable[[Bench], Iterable[Row]]


def _with_emp(work: str, build: Callable[[], Path], measure: Callable[[Bench, Path], Iterable[Row]]) -> Part:
    try:
        program = build()
    except UnavailableError as error:
        missing = Row.unmeasured(work, str(error))
        return lambda _: [missing]
    return lambda bench: measure(bench, program)


def _runners(names: Iterable[str]) -> dict[str, Runner]:
    """Built-in backends by their labels, with the enclave in both modes that need no SGX hardware."""
    return {each.label: each for each in resolve_all([built_in()[name] for name in names], ("native", "sgx-sim"))}


def _parts() -> dict[str, Part]:
    """Builds what is missing, which must not happen while anything is timed."""
    runners = _runners(traits.reserved_entries())
    every = runners | _runners(["yao-three-halves", "gmw-silent", "emp-sh2pc"])
    for runner in every.values():
        if runner.unavailable:
            print(f"Left out: {runner.label}. {runner.unavailable}", file=sys.stderr)
    silent_ots = _with_emp("A silent OT", kernels.emp_ferret, kernels.silent_ots)
    return {
        "evaluator": kernels.evaluation,
        "aby": lambda bench: trials.against_aby(bench, runners),
        "heap": lambda bench: trials.heap(bench, runners),
        "links": lambda bench: trials.against_the_link(bench, runners),
        "garbling": _with_emp("Garbling AES, one core", kernels.emp_garbler, kernels.garbling),
        "silent": lambda bench: itertools.chain(rivals.silent(bench, every), silent_ots(bench)),
        "three-halves": lambda bench: rivals.three_halves(bench, every),
        "stream": lambda bench: rivals.streaming(bench, every),
        "netlists": netlists.reading,
        "report": report.rendering,
        "harness": lambda bench: trials.harness(bench, runners),
        "growth": lambda bench: itertools.chain(
            growth.files(bench), growth.backends(bench, runners), growth.capture(bench, runners)
        ),
    }


def _study_parts(names: Sequence[str]) -> dict[str, Part]:
    resolve_all([each for name in names for each in studies.installed()[name].backends], ("native", "sgx-sim"))
    return {name: part.rows for name in names if (part := plugins.part(name, "targets"))}


def main() -> int:
    parser = argparse.ArgumentParser(prog="make benchmarks", description=__doc__)
    parser.add_argument("--kernels", type=Path, required=True, help="the program bench2pc-kernels")
    parser.add_argument("--repetitions", type=int, choices=range(1, 100), default=7, metavar="N", help="default: 7")
    parser.add_argument("--only", nargs="*", choices=[*PARTS, *studies.installed()], default=[])
    options, measured = parser.parse_args(), []
    try:
        chosen = options.only or [*PARTS, *studies.installed()]
        parts = _study_parts([name for name in chosen if name not in PARTS])
        parts |= _parts() if set(chosen) & set(PARTS) else {}
        with locks.machine_to_ourselves(), LocalTestbed() as testbed, tempfile.TemporaryDirectory() as scratch:
            bench = Bench(options.kernels.absolute(), options.repetitions, Path(scratch), testbed)
            for name in chosen:
                for row in parts[name](bench):
                    print(f"{row.work}: {row.ratio or row.ours or row.baseline}", file=sys.stderr)
                    measured.append(row)
    except (BenchmarkError, UserError, OSError) as error:
        print(f"{table(measured)}\n\nThe benchmarks stopped early: {error}")
        return 2
    machine = "{cpu}, {cores} cores, Linux {kernel}, huge pages: {huge_pages}".format_map(provenance.now())
    print(f"{table(measured)}\n\nTimes are medians of {options.repetitions}. {machine}. The enclave ran without SGX.")
    verdicts = {row.met for row in measured}
    return 1 if False in verdicts else 2 if None in verdicts else 0


if __name__ == "__main__":
    sys.exit(main())
