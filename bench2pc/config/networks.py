"""A config's networks: profiles, sweeps of them, and real hosts."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

from bench2pc.base import units
from bench2pc.base.networks import PROFILES, UNLIMITED, Host, Network, Shape
from bench2pc.config.document import Document, Place

MAX_NETWORKS = 1000
# Each key, with its field of a shape, its parser, and its words in the name of a sweep's network.
_KEYS: dict[str, tuple[str, Callable[[Any], Any], Callable[[Any], str]]] = {
    "bandwidth": ("bandwidth_bit_s", units.parse_rate, units.format_rate),
    "uplink": ("uplink_bit_s", units.parse_rate, lambda rate: f"{units.format_rate(rate)} up"),
    "rtt": ("rtt_s", units.parse_time, units.format_time),
    "jitter": ("jitter_s", units.parse_time, lambda jitter: f"{units.format_time(jitter)} jitter"),
    "loss": ("loss", units.parse_share, lambda loss: f"{loss * 100:g}% loss"),
}


def read_networks(document: Document) -> tuple[Network, ...]:
    entries = document.data["networks"]
    if isinstance(entries, list):
        return tuple(PROFILES[name] for name in entries)
    found: dict[str, Network] = {}
    for name in entries:
        for network in _networks(document, str(name)):
            if found.setdefault(network.name, network) is not network:
                raise document.error(("networks", name), f"{network.name} is listed twice")
            if len(found) > MAX_NETWORKS:
                raise document.error(("networks", name), f"a config may have {MAX_NETWORKS:,} networks")
    return tuple(found.values())


def _networks(document: Document, name: str) -> Iterator[Network]:
    place = ("networks", name)
    entry = document.get(place)
    if not entry and name in PROFILES:
        yield PROFILES[name]
    elif name == "unshaped":
        raise document.error(place, "unshaped takes no profile, so give this network another name")
    elif entry and "hosts" in entry:
        if len(entry) > 1:
            raise document.error(place, "the link between real hosts is measured, so it takes no profile")
        yield Network(name, None, _hosts(document, (*place, "hosts")))
    elif not entry or "rtt" not in entry:
        raise document.error(place, "expected a bandwidth and an rtt, such as {bandwidth: 100 Mbit/s, rtt: 100 ms}")
    else:
        yield from _sweep(document, name)


def _sweep(document: Document, name: str) -> Iterator[Network]:
    """Every combination. The values that come from lists are added to the name."""
    entry = document.get(place := ("networks", name))
    axes = {key: document.each(*place, key) for key in _KEYS if key in entry}
    if math.prod(map(len, axes.values())) > MAX_NETWORKS:
        raise document.error(place, f"a config may have {MAX_NETWORKS:,} networks")
    for places in itertools.product(*axes.values()):
        values = {key: document.parse(at, _KEYS[key][1]) for key, at in zip(axes, places, strict=True)}
        try:
            shape = Shape(**{"bandwidth_bit_s": UNLIMITED} | {_KEYS[key][0]: each for key, each in values.items()})
        except ValueError as error:
            given = ", ".join(f"{key}: {document.get(at)}" for key, at in zip(axes, places, strict=True))
            raise document.error(place, f"{error}, but the profile is {{{given}}}") from None
        swept = (_KEYS[key][2](each) for key, each in values.items() if isinstance(entry[key], list))
        yield Network(" ".join([name, *swept]), shape)


def _hosts(document: Document, place: Place) -> tuple[tuple[str, Host], ...]:
    """A host that has several sites needs its details only once."""
    ssh_config = None
    if "ssh_config" in document.data:
        if not (path := document.file(("ssh_config",))).is_file():
            raise document.error(("ssh_config",), f"there is no file {path}")
        ssh_config = str(path.absolute())
    details: dict[str, dict[str, Any]] = {}
    names = {}
    for site, entry in document.get(place).items():
        entry = {"ssh": entry} if isinstance(entry, str) else entry
        names[str(site)] = name = str(entry["ssh"])
        for key, value in entry.items():
            value = tuple((str(each), str(text)) for each, text in value.items()) if key == "env" else str(value)
            if details.setdefault(name, {}).setdefault(key, value) != value:
                raise document.error((*place, site, key), f"{name} has another {key} above")
    return tuple((site, Host(**details[name], ssh_config=ssh_config)) for site, name in names.items())
