"""Runs one trial and prints its record."""

import argparse
import itertools
import json
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bench2pc import config, studies
from bench2pc.backends import Backend, enclaves, remote, runners
from bench2pc.backends.enclaves import Attestation
from bench2pc.backends.parts import Option
from bench2pc.backends.runners import Runner
from bench2pc.base import disk
from bench2pc.base.errors import UserError
from bench2pc.base.networks import Network
from bench2pc.base.units import format_number, parse_count, parse_seed
from bench2pc.cells import forms, gather
from bench2pc.cells.measures import TIME
from bench2pc.commands import options as shared
from bench2pc.config.document import suggestion
from bench2pc.config.workload_text import parse_workload
from bench2pc.records import fields, record
from bench2pc.records.cell import marked_circuit, one_party_note
from bench2pc.records.record import Record
from bench2pc.records.views import VIEWS
from bench2pc.testbed.ssh.client import SshTestbed
from bench2pc.trial.standalone import run_alone, with_capture
from bench2pc.workloads import Workload, batches
from bench2pc.workloads.circuits import Port

_SHOWN_INSTANCES = 4
_SHOWN_LOG_BYTES = 64 << 10
# Lists nothing, and has the default limits.
_NO_CONFIG = config.Config("", backends=(), enclave_modes=(), networks=(), workloads=())


def add_arguments(parser: argparse.ArgumentParser) -> None:
    words = (
        "a circuit file, a NumPy file such as nearest.py:n=1024, or a built-in such as parallel:kind=and,gates=10000"
    )
    parser.add_argument("workload", help=words)
    add_cell(parser)
    parser.add_argument("--enclave", choices=enclaves.MODES, default="native", help="default: native")
    parser.add_argument("--collateral", metavar="FILE", type=Path, help="for sgx-hw, from `bench2pc collateral`")
    shared.add_tolerate(parser)
    parser.add_argument(
        "--input",
        metavar="BITS",
        action="append",
        help="once for each input group of each instance in turn: bits, 0x2a, 0d42 or name=42 (default: seeded)",
    )
    words = "evaluations on one connection, each with fresh inputs (default: the config's, or 1)"
    parser.add_argument("--evaluations", metavar="N", type=shared.explained(batches.parse_evaluations), help=words)
    words = "measure this view, beside the first; once for each (default: the config's, or all)"
    parser.add_argument("--view", dest="views", choices=VIEWS, action="append", help=words)
    parser.add_argument("--programming", metavar="FILE", type=Path, help="if the circuit file is universal")
    parser.add_argument("--seed", type=shared.explained(parse_seed), default=0, help="for the inputs and the loss")
    timeout = shared.explained(config.parse_timeout)
    parser.add_argument("--timeout", metavar="TIME", type=timeout, help="default: the config's, or 600s")
    parser.add_argument("--pcap", metavar="FILE", type=shared.output_file, help="keep the capture here")


def add_cell(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--backend", required=True, help=f"one of --config, or {', '.join(studies.known_backends())}")
    words = "take backends, networks, circuits and limits from this config, and show the roles' standard error"
    parser.add_argument("--config", metavar="FILE", help=words)
    shared.add_network(parser)
    parser.add_argument(
        "--option",
        metavar="NAME=VALUE",
        type=shared.explained(_option),
        action="append",
        default=[],
        help="a backend's option, such as threads=2",
    )
    parser.add_argument(
        "--batch",
        metavar="N",
        type=shared.explained(batches.parse_batch),
        default=1,
        help="instances to evaluate at once (default: 1)",
    )


def cell(options: argparse.Namespace) -> tuple[config.Config, Workload, Backend, Network]:
    """What the workload and the options of `add_cell` name."""
    own = config.load(config.locate(options.config)) if options.config else _NO_CONFIG
    network = shared.network(options, own.networks)
    named = (each for each in own.workloads if each.name == options.workload)
    workload = next(named, None) or parse_workload(options.workload, options.programming)
    if len(dict(options.option)) < len(options.option):
        raise UserError("--option: an option is given twice")
    try:
        backend = _backend(options.backend, own).with_options(dict(options.option))
    except ValueError as error:
        raise UserError(f"--option: {error}") from None
    return own, workload, backend, network


def execute(options: argparse.Namespace) -> int:
    if options.pcap and (options.pcap.is_dir() or not options.pcap.absolute().parent.is_dir()):
        raise UserError(f"--pcap {options.pcap}: expected a file in a folder that exists")
    own, workload, backend, network = cell(options)
    attestation = options.collateral and Attestation(options.collateral.absolute(), tuple(options.tolerate))
    attestation = attestation or own.attestation
    if network.hosts:
        with SshTestbed(network) as testbed:
            definition = studies.definition_for(backend, workload.source)
            runner = remote.resolve(testbed, definition, options.enclave, attestation)
    else:
        runner = studies.resolve_for(backend, workload.source, options.enclave, attestation)
    accepted = runner.backend.forms(workload)
    # With no form that fits, the trial of the first says why.
    fitting = [each for each in accepted if not each.excess(options.batch)] or accepted[:1]
    for each in (each for each in accepted if each not in fitting and not fitting[0].excess(options.batch)):
        print(f"The {each.form} form is left out. {each.excess(options.batch)}", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="bench2pc-") as scratch:
        captures = {each.form: Path(scratch, f"{each.form}.pcap") for each in fitting}
        results = [_run(options, own, each, runner, network, options.pcap and captures[each.form]) for each in fitting]
        best = _better(results)
        result = with_capture(best, captures[best.get("form")], options.pcap)
    return show(result, options.json, [each for each in results if each is not best])


def _run(
    options: argparse.Namespace,
    own: config.Config,
    workload: Workload,
    runner: Runner,
    network: Network,
    pcap: Path | None,
) -> Record:
    logs: dict[str, str] = {}

    def keep(role: str, log: Path) -> None:
        logs[role] = ("...\n" if log.stat().st_size > _SHOWN_LOG_BYTES else "") + disk.tail(log, _SHOWN_LOG_BYTES)

    result = run_alone(
        workload,
        runner,
        network,
        options.input,
        options.seed,
        options.timeout or own.timeout_s,
        options.shaper,
        pcap,
        options.batch,
        attempts=own.attempts,
        tolerance=own.tolerance,
        on_log=keep if options.config else None,
        evaluations=options.evaluations or own.evaluations,
        views=options.views or (None if options.evaluations else own.views),
    )
    for role, words in logs.items():
        sys.stderr.writelines(f"{role}: {line}\n" for line in words.splitlines())
    return result


def _better(results: Sequence[Record]) -> Record:
    """Of a function's forms, the one that is quicker in the first view. A failure is never hidden, though."""
    if failed := [each for each in results if each["status"] in record.FAILURES]:
        return failed[0]
    form = forms.better(gather.cells(results), TIME)[0].form
    return next(each for each in results if each.get("form") == form)


def _backend(name: str, own: config.Config) -> Backend:
    """Of a backend that the config lists with several options, the bare name gives the first."""
    listed = {each: backend for backend in reversed(own.backends) for each in runners.names(backend)}
    if name not in (known := {**studies.known_backends(), **listed}):
        hint = "" if own.backends else ". Name your own backend's config with --config FILE"
        raise UserError(f"--backend {name}: no such backend: {suggestion(name, list(known))}{hint}")
    return known[name]


def _option(text: str) -> tuple[str, Option]:
    name, _, value = text.partition("=")
    return name, value if value[:1].isalpha() else parse_count(value)


def show(result: Record, as_json: bool, others: Sequence[Record] = ()) -> int:
    """Prints a record, and returns the exit status for it. `others` are of the function's other forms."""
    for miss in result["link"]["misses"]:
        print(f"Warning: {miss}", file=sys.stderr)
    print(json.dumps(result) if as_json else _describe(result, others))
    return int(result["status"] in record.FAILURES)


def _in_brief(result: Record) -> str:
    if (ms := result["total_ms"]) is None or (size := result["payload_bytes"]) is None:
        return result["status"]
    return f"{result['status']}, with total_ms {format_number(ms)} and payload_bytes {size:,}"


def _describe(result: Mapping[str, Any], others: Sequence[Record]) -> str:
    shown = {name: result.get(name) for name in ("circuit", "form")}
    shown |= {f"{each['form']} form": _in_brief(each) for each in others}
    names = ("backend", "enclave_mode", "variant", "sharings", "caveat", "network", "link_type", "status", "detail")
    shown |= {name: result.get(name) for name in names}
    batch = result["batch"]
    if batch > 1:
        shown["batch"] = f"{batch:,} (the measures are of the whole batch)"
    if result["one_party_input"]:
        shown |= {"circuit": marked_circuit(result["circuit"], True), "note": one_party_note([result["circuit"]])}
    about = ("link_missed", "adversary", "backend_version", "tolerated", "measured_link", "bytes_from")
    shown |= {name: result.get(name) for name in about}
    if clock_ms := result.get("clock_uncertainty_ms"):
        doubt = clock_ms > (result["tolerance"] or record.DEFAULT_TOLERANCE) * (result["total_ms"] or 0)
        shown["clock_uncertainty_ms"] = format_number(clock_ms) + (" (more than the tolerance)" if doubt else "")
    shown |= _outputs(result["output"], batch)
    if result["status"] in ("ok", "disturbed") and result["output"]:
        bits = iter(result["output"])
        for instance, port in itertools.product(range(min(batch, _SHOWN_INSTANCES)), result.get("output_ports", ())):
            name = f"output {instance} " if batch > 1 else "output "
            shown[name + ascii(port[0])[1:-1]] = Port(*port).shown("".join(itertools.islice(bits, port[1])))
    shown["hidden_xors"] = (count := result.get("hidden_xors")) and f"{count:,}, which the key recover_xors makes free"
    shown |= {name: (ms := result.get(name)) and format_number(ms) for name in fields.TIMES}
    if shown["cold_ms"] and result["enclave_mode"] not in (None, "sgx-hw"):
        shown["cold_ms"] = f"{shown['cold_ms']} (a lower bound, as attestation is mock)"
    for name in result.get("derived", ()):
        shown[name] = f"{shown[name]} (derived from the first evaluation's spans)"
    shown |= {name: (size := result.get(name)) and f"{size:,}" for name in fields.SIZES}
    shown |= {name: result.get(name) for name in ("steady_detail", "security_bits")}
    shown["dcap_verify_ms"] = (ms := result.get("dcap_verify_ms")) and f"{format_number(ms)} (in no other figure)"
    if batch > 1:
        shown |= {
            each: result[name] and format_number(result[name] / batch) for name, each in fields.PER_INSTANCE.items()
        }
    width = max(24, *(len(name) + 1 for name in shown))
    return "\n".join(f"{name:<{width}}{value}" for name, value in shown.items() if value is not None)


def _outputs(output: object, batch: int) -> dict[str, object]:
    """The first instances' outputs. What a faulty backend gave instead of bits is shown as it is."""
    if not (isinstance(output, str) and output and set(output) <= {"0", "1"} and len(output) % batch == 0):
        return {"output": output}
    shown: dict[str, object] = {}
    width = len(output) // batch
    for instance in range(min(batch, _SHOWN_INSTANCES)):
        name, bits = "output" if batch == 1 else f"output {instance}", output[instance * width : (instance + 1) * width]
        shown |= {name: bits, f"{name}, in hex": f"0x{int(bits[::-1], 2):0{(width + 3) // 4}x}"}
    return shown | ({"other outputs": "--json has them all"} if batch > _SHOWN_INSTANCES else {})
