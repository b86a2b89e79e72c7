"""Gives time and bytes of a circuit on each backend, from measured cells or a model that is fitted to them."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from bench2pc.base import units
from bench2pc.base.errors import UserError
from bench2pc.base.networks import PROFILES
from bench2pc.cells import gather
from bench2pc.commands import options as shared
from bench2pc.config.workload_text import parse_workload
from bench2pc.records import stored
from bench2pc.records.traits import ADVERSARIES
from bench2pc.workloads.batches import parse_batch

if TYPE_CHECKING:
    from bench2pc.advisor.model import Model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("circuit", nargs="?", help="a circuit file, a NumPy function, or a built-in such as aes128")
    shaped = [name for name, network in PROFILES.items() if network.shape]
    parser.add_argument("--network", choices=shaped, help="a built-in profile")
    rate, time = shared.explained(units.parse_rate), shared.explained(units.parse_time)
    parser.add_argument("--bandwidth", metavar="RATE", type=rate, help="such as '100 Mbit/s'")
    parser.add_argument("--rtt", metavar="TIME", type=time, help="the round trip, such as 100ms")
    parser.add_argument("--programming", metavar="FILE", type=Path, help="if the circuit file is universal")
    words = "the peer to resist; only backends that do are compared (default: semi-honest)"
    parser.add_argument("--adversary", choices=ADVERSARIES, help=words)
    count, batch = shared.explained(units.parse_count), shared.explained(parse_batch)
    parser.add_argument(
        "--per-day", metavar="N", type=count, help="evaluations a day, for the links, cores and traffic that they need"
    )
    parser.add_argument("--price-per-gb", metavar="USD", type=float, help="of traffic, such as 0.09")
    parser.add_argument("--batch", metavar="N", type=batch, help="instances to evaluate at once (default: 1)")
    words = "a run's results folder to fit to; may be given several times (default: the reference runs)"
    parser.add_argument("--results", metavar="DIR", type=Path, action="append", help=words)
    parser.add_argument("--equations", action="store_true", help="print each model's terms and coefficients too")
    words = "instead of advising, check the model against runs that were left out (default: the reference's two)"
    parser.add_argument("--validate", metavar="DIR", type=Path, nargs="*", help=words)
    words = "instead of advising, predict each circuit of the results from all the others"
    parser.add_argument("--cross-validate", action="store_true", help=words)
    parser.set_defaults(loss=None)


def execute(options: argparse.Namespace) -> int:
    # scipy takes a while to import.
    from bench2pc.advisor import text
    from bench2pc.advisor.advice import Advice
    from bench2pc.advisor.usage import Usage

    asked = {name: getattr(options, name) for name in ("adversary", "per_day", "price_per_gb", "batch")}
    network = any(value is not None for value in (options.network, options.bandwidth, options.rtt))
    if options.validate is not None or options.cross_validate:
        if options.circuit or options.programming or network or any(each is not None for each in asked.values()):
            raise UserError("a validation takes its circuits and networks from the results, so give none")
        return _validate(options)
    if not (options.circuit and network):
        raise UserError("give a circuit and its network, such as: aes128 --bandwidth '100 Mbit/s' --rtt 20ms")
    shape, workload = shared.network(options).shape, parse_workload(options.circuit, options.programming)
    assert shape is not None
    usage = Usage(asked["per_day"], asked["price_per_gb"])
    model, source = _fitted(options)
    advice = Advice.of(model, workload, asked["batch"] or 1, shape, usage, asked["adversary"] or ADVERSARIES[0])
    if options.json:
        print(json.dumps(advice.to_json() | {"fitted_to": source}))
    else:
        print(text.describe(advice, source, options.equations))
    if not advice.determines_a_time:
        if not advice.model.fitted:
            raise UserError("only backends on words are left, and none was measured on this function and network")
        raise UserError(f"the results of {source} are too few or too alike to predict any time for this circuit")
    return 0


def _fitted(options: argparse.Namespace) -> tuple["Model", str]:
    from bench2pc.advisor.model import Model

    if not options.results:
        return Model.reference(), "the reference runs"
    records = (record for folder in options.results for record in stored.load(folder))
    return Model.fit(gather.cells(records)), " and ".join(map(str, options.results))


def _validate(options: argparse.Namespace) -> int:
    """The exit status is 1 if a target is missed in any of the runs."""
    from bench2pc.advisor import validation, validation_text
    from bench2pc.advisor.model import LEFT_OUT

    model, source = _fitted(options)
    found = {"each circuit in turn": validation.cross_validate(model)} if options.cross_validate else {}
    if options.validate is not None:
        reference = {f"the reference {name} run": stored.REFERENCE / name for name in LEFT_OUT}
        folders = {str(folder): folder for folder in options.validate} or reference
        for name, folder in folders.items():
            found[name] = validation.validate(model, gather.cells(stored.load(folder)))
    for name, each in found.items():
        if not each.comparisons:
            raise UserError(" ".join([f"leaving out {name} gives no cell to compare.", *each.notes]))
    met = all(each.met for each in found.values())
    if options.json:
        runs = [{"left_out": name} | each.to_json() for name, each in found.items()]
        print(json.dumps({"kind": "validation", "fitted_to": source, "met": met, "validations": runs}))
    else:
        titles = {name: f"Fitted to {source}. Left out: {name}." for name in found}
        print("\n\n\n".join(validation_text.describe(each, titles[name]) for name, each in found.items()))
    return int(not met)
