"""The options that several commands share."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from bench2pc.backends.enclaves import WEAKNESSES
from bench2pc.base import units
from bench2pc.base.errors import UserError
from bench2pc.base.networks import PROFILES, UNLIMITED, Network, Shape
from bench2pc.config.document import suggestion
from bench2pc.records import stored
from bench2pc.testbed.launch import SHAPERS

T = TypeVar("T")


def explained(parser: Callable[[str], T]) -> Callable[[str], T]:
    """argparse would replace a ValueError's message by its own."""

    def parse(text: str) -> T:
        try:
            return parser(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(f"{text!r}: {error}") from None

    return parse


def output_file(text: str) -> Path:
    if stored.holds_trials(Path(text)):
        raise argparse.ArgumentTypeError(f"{text!r} holds stored trials, which would be lost: give another file")
    return Path(text)


def add_network(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--network", metavar="NAME", help=f"a profile: {', '.join(PROFILES)} (default: lan)")
    parser.add_argument("--bandwidth", metavar="RATE", type=explained(units.parse_rate), help="such as '100 Mbit/s'")
    parser.add_argument("--rtt", metavar="TIME", type=explained(units.parse_time), help="the round trip, such as 100ms")
    words = "the rate from the role that connects to the role that listens"
    parser.add_argument("--uplink", metavar="RATE", type=explained(units.parse_rate), help=words)
    words = "the round trip's standard deviation"
    parser.add_argument("--jitter", metavar="TIME", type=explained(units.parse_time), help=words)
    parser.add_argument("--loss", metavar="SHARE", type=explained(units.parse_share), help="each way, such as 0.1%%")
    parser.add_argument("--shaper", choices=SHAPERS, default="auto", help="auto takes netem where the kernel has it")


def add_tolerate(parser: argparse.ArgumentParser) -> None:
    words = "a weakness of the SGX platform to accept, once for each: " + ", ".join(WEAKNESSES)
    parser.add_argument("--tolerate", metavar="WEAKNESS", choices=WEAKNESSES, action="append", default=[], help=words)


def add_pccs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pccs", metavar="URL", required=True, help="such as https://localhost:8081")
    parser.add_argument("--cacert", metavar="FILE", type=Path, help="the PCCS's certificate, if it signed its own")


def network(options: argparse.Namespace, own: Sequence[Network] = ()) -> Network:
    """A profile that was changed is called `custom`, so that it cannot pass for the named one. `own` are a config's."""
    known = PROFILES | {each.name: each for each in own}
    if options.network and options.network not in known:
        raise UserError(f"--network {options.network}: no such network: {suggestion(options.network, list(known))}")
    given = {"bandwidth_bit_s": options.bandwidth, "rtt_s": options.rtt, "loss": options.loss}
    given |= {"uplink_bit_s": vars(options).get("uplink"), "jitter_s": vars(options).get("jitter")}
    changes = {name: value for name, value in given.items() if value is not None}
    if not changes:
        return known[options.network or (own[0].name if own else "lan")]
    if options.network and not known[options.network].shape:
        raise UserError(f"--network {options.network} takes no --bandwidth, --rtt or --loss, and no other shaping")
    values = (vars(known[options.network].shape) if options.network else {"bandwidth_bit_s": UNLIMITED}) | changes
    if "rtt_s" not in values:
        raise UserError("give an --rtt too, or a --network to take the rest from")
    try:
        return Network("custom", Shape(**values))
    except ValueError as error:
        raise UserError(str(error)) from None
