"""Measures each target beside its baseline, and prints the table.

Exit status: 0 if all were met, 1 if one was missed, 2 if one could not be measured.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from bench2pc import studies
from bench2pc.backends import built_in
from bench2pc.backends.runners import Runner, resolve_all
from bench2pc.base import locks, plugins
from bench2pc.base.errors import UserError
from bench2pc.records import provenance, traits
from bench2pc.targets.bench import Bench, BenchmarkError
from bench2pc.targets.rows import table
from bench2pc.testbed.local.client import LocalTestbed
from benchmarks.targets import applications, growth, kernels, mixed, netlists, report, rivals, trials, words

PARTS = [
    *("evaluator", "words", "enclave-words", "aby", "aby-bytes", "plans", "planning", "heap", "links", "garbling"),
    *("silent", "silent-ot", "three-halves", "cold-bytes", "stream", "authenticated", "emp"),
    *("mixed", "mixed-small", "mixed-products", "mixed-plans", "mixed-growth"),
    *("netlists", "report", "harness", "growth"),
]
# The enclave runs in both modes that need no SGX hardware.
_MODES = ("native", "sgx-sim")


def _runners(names: Iterable[str]) -> dict[str, Runner]:
    return {each.label: each for each in resolve_all([built_in()[name] for name in names], _MODES)}


def _parts() -> dict[str, list[kernels.Part]]:
    """Builds what is missing, which must not happen while anything is timed."""
    runners = _runners(traits.reserved_entries())
    every = runners | _runners(["yao-three-halves", "gmw-silent", "emp1-sh2pc", "emp1-ag2pc", "sgx-words"])
    every |= _runners(["aby-mixed", "mixed"])
    for runner in every.values():
        if runner.unavailable:
            print(f"Left out: {runner.label}. {runner.unavailable}", file=sys.stderr)
    return {
        "evaluator": [kernels.evaluation],
        "words": [words.evaluation()],
        "aby": [partial(trials.against_aby, runners=runners)],
        "enclave-words": [partial(applications.enclave, runners=every)],
        "aby-bytes": [partial(applications.aby_bytes, runners=every)],
        "plans": [partial(applications.plans, runners=every, name="aby-mixed", view="first")],
        "planning": [partial(applications.planning, runners=every)],
        "heap": [partial(trials.heap, runners=runners)],
        "links": [partial(trials.against_the_link, runners=runners)],
        "garbling": [kernels.with_emp("Garbling AES, one core", kernels.garbling)],
        "silent": [partial(rivals.silent, runners=every)],
        "silent-ot": [kernels.with_emp("A silent OT", kernels.silent_ots)],
        "three-halves": [partial(rivals.three_halves, runners=every)],
        "cold-bytes": [rivals.cold_bytes],
        "stream": [partial(rivals.streaming, runners=every)],
        "authenticated": [partial(rivals.authenticated, runners=every)],
        "emp": [kernels.with_emp("emp 1.0 against its own timers", partial(rivals.own_timers, runners=every))],
        "mixed": [partial(mixed.against_aby, runners=every)],
        "mixed-small": [partial(mixed.against_gates, runners=every)],
        "mixed-products": [partial(mixed.products, runners=every)],
        "mixed-plans": [partial(applications.plans, runners=every, name="mixed", view="cold")],
        "mixed-growth": [partial(mixed.growth, runners=every)],
        "netlists": [netlists.reading],
        "report": [report.rendering],
        "harness": [partial(trials.harness, runners=runners)],
        "growth": [growth.files, partial(growth.backends, runners=runners), partial(growth.capture, runners=runners)],
    }


def _study_parts(names: Sequence[str]) -> dict[str, list[kernels.Part]]:
    resolve_all([each for name in names for each in studies.installed()[name].backends], _MODES)
    return {name: [part.rows] if (part := plugins.part(name, "targets")) else [] for name in names}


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
                for row in (row for part in parts[name] for row in part(bench)):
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
