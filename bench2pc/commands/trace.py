"""Traces a NumPy function into its program on words, and checks that against NumPy."""

import argparse
import json
import tempfile
from pathlib import Path

from bench2pc.base import disk
from bench2pc.base.errors import UserError
from bench2pc.commands import options as shared
from bench2pc.config.workload_text import parse_workload
from bench2pc.workloads.numpy_source import NumpySource, is_python
from bench2pc.workloads.study_source import WORDS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("function", help="a NumPy file such as nearest.py:n=1024, or an application such as gcd")
    parser.add_argument("-o", "--output", metavar="FILE", type=shared.output_file, help="write the program here")


def execute(options: argparse.Namespace) -> int:
    if not isinstance(source := parse_workload(options.function).source, NumpySource):
        raise UserError(f"{options.function} is no NumPy function: give a .py file or an application")
    if options.output and is_python(options.output):
        raise UserError(f"--output {options.output}: a program is JSON, so name a file such as program.json")
    with tempfile.TemporaryDirectory(prefix="bench2pc-") as scratch:
        source.in_form(WORDS).write(Path(scratch, "program.json"))
    if options.output:
        disk.write(options.output, source.program + "\n")
    stats = source.words
    found = {"function": source.name, "program_hash": stats.hash, "steps": stats.steps, "work": stats.work}
    ports = {"inputs": stats.input_ports, "outputs": stats.output_ports}
    if options.json:
        print(json.dumps(found | {side: {port.name: port.bits for port in own} for side, own in ports.items()}))
        return 0
    for side, own in ports.items():
        found[side] = ", ".join(f"{ascii(port.name)[1:-1]} ({port.bits:,} bits)" for port in own)
    print("\n".join(f"{name:<14}{f'{each:,}' if isinstance(each, int) else each}" for name, each in found.items()))
    return 0
