"""Lists what this machine can run, and how to get the rest."""

import argparse
import json
from collections.abc import Iterator
from contextlib import closing

from bench2pc import __version__, backends, config, studies
from bench2pc.backends import enclaves, remote
from bench2pc.backends.runners import Runner, in_modes, survey
from bench2pc.base import locks
from bench2pc.base.errors import HostError
from bench2pc.base.networks import PROFILES, REAL, Emulation, Network
from bench2pc.records import provenance
from bench2pc.testbed.local import preflight
from bench2pc.testbed.local.client import LocalTestbed
from bench2pc.testbed.ssh.client import SshTestbed
from bench2pc.testbed.ssh.session import Session
from bench2pc.trial import calibration


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", nargs="?", help="also check this config's hosts, and their ports")


def execute(options: argparse.Namespace) -> int:
    problem, link_type = preflight.problem(), None
    if not problem:
        with LocalTestbed() as testbed:
            link_type = testbed.link_type(PROFILES["lan"].shape)
    runners = survey(backends.built_in().values(), enclaves.MODES)
    of_studies = {name: survey(study.backends, enclaves.MODES[:2]) for name, study in studies.installed().items()}
    machine, own = provenance.machine(), options.config and config.load(config.locate(options.config))
    hosts = [line for network in own.networks if network.hosts for line in _hosts(own, network)] if own else []
    if options.json:
        report = {
            "version": __version__,
            **machine,
            "namespaces": {"available": not problem, "remedy": problem},
            "link_type": link_type,
            "backends": list(map(_as_json, runners)),
            **({"hosts": [dict(zip(("what", "fine", "detail"), line, strict=True)) for line in hosts]} if own else {}),
            "studies": {name: list(map(_as_json, found)) for name, found in of_studies.items()},
        }
        print(json.dumps(report))
    else:
        print(f"bench2pc {__version__} on {machine['cpu']}, {machine['cores']} cores, Linux {machine['kernel']}")
        print(f"{'namespaces':<18}{problem or 'available'}")
        if link_type:
            print(f"{'link shaping':<18}{link_type}" + (" (this kernel has no netem)" if link_type != "netem" else ""))
        for runner in runners:
            found = ": ".join(filter(None, ("available", runner.version)))
            print(f"{runner.label:<17} " + (f"unavailable. {runner.unavailable}" if runner.unavailable else found))
        for name, study in of_studies.items():
            print(f"{'study ' + name:<18}{_availability(study)}")
        for what, _, detail in hosts:
            print(f"{what}: {detail}")
    emulates = not own or not all(network.hosts for network in own.networks)
    return 2 if (problem and emulates) or not all(fine for _, fine, _ in hosts) else 0


def _hosts(own: config.Config, network: Network) -> Iterator[tuple[str, bool, str]]:
    """What was checked, whether it is fine, and what was found."""
    reachable = True
    for host in dict.fromkeys(host for _, host in network.hosts):
        try:
            with closing(Session(host)) as session:
                counts = "a capture" if session.facts["captures"] else "the sockets' counters"
                words = "{cpu}, {cores} cores, Linux {kernel}".format_map(session.facts["conditions"])
                detail = f"at {session.facts['address']}, {words}. Bytes come from {counts}."
                yield f"{network.name}, {host.ssh}", True, detail
        except HostError as error:
            reachable = False
            yield f"{network.name}, {host.ssh}", False, str(error)
    if not reachable:
        return
    ports: dict[tuple[str, str, int], None] = {}
    with locks.machine_to_ourselves(), SshTestbed(network) as testbed:
        for backend, mode in in_modes(own.backends, own.enclave_modes):
            runner = remote.resolve(testbed, backend, mode, builds=False)
            words = runner.unavailable or ": ".join(filter(None, ("available", runner.version)))
            yield f"{network.name}, {runner.label}", not runner.unavailable, words
            roles, sites = {role.name: role for role in backend.roles}, backend.sites
            for role, other in ((each, roles[name]) for each in backend.roles for name in each.connects):
                if other.listens and not runner.unavailable:
                    ports[sites[role.machine], sites[other.machine], other.listens] = None
        testbed.hold()
        for connects, listens, port in ports:
            what = f"{network.name}, {connects} to {listens} on port {port}"
            try:
                calibration.probe(testbed, Emulation(None, REAL), sites=(connects, listens), port=port)
                yield what, True, "open"
            except HostError as error:
                yield what, False, str(error)


def _as_json(runner: Runner) -> dict[str, object]:
    return {
        "backend": runner.backend.name,
        "enclave_mode": runner.enclave_mode,
        "available": not runner.unavailable,
        "remedy": runner.unavailable,
        "version": runner.version,
    }


def _availability(runners: list[Runner]) -> str:
    """The remedy for a missing mode stands with `sgx` already."""
    if modes := dict.fromkeys(each.enclave_mode for each in runners if each.enclave_mode and not each.unavailable):
        return f"available in {' and '.join(modes)}, and built on first use"
    return f"unavailable. {runners[0].unavailable}"
