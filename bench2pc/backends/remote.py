"""A backend as it is installed on real hosts. The harness asks, and each host's agent answers."""

import json
from dataclasses import replace
from pathlib import Path

from bench2pc.backends import Backend, enclaves, runners
from bench2pc.backends.enclaves import Attestation
from bench2pc.backends.runners import Runner
from bench2pc.base import bundled, programs
from bench2pc.base.networks import Host
from bench2pc.testbed.ssh import wire
from bench2pc.testbed.ssh.client import SshTestbed

_OF_A_HOST = ("program", "installed", "config_dir", "enclave_host_options")


def resolve(
    testbed: SshTestbed,
    backend: Backend,
    enclave_mode: str,
    attestation: Attestation | None = None,
    builds: bool = True,
) -> Runner:
    """Nothing is built on this machine. Without `builds` it is only surveyed, and cannot be run."""
    runner = Runner(backend, enclave_mode if backend.enclave else None)
    if backend.study:
        return replace(runner, unavailable="A study's backends run on emulated links only.")
    if missing := set(backend.sites.values()) - testbed.sites.keys():
        return replace(runner, unavailable=f"The network's `hosts` names none for the {min(missing)}.")
    if enclave_mode == "sgx-hw" and backend.enclave and builds and (reason := enclaves.lacks(attestation)):
        return replace(runner, unavailable=reason)
    sessions = {machine: testbed.sites[site] for machine, site in backend.sites.items()}
    answers = {}
    for session in dict.fromkeys(sessions.values()):
        # Only the enclave's host needs the SDK and the hardware.
        mode = enclave_mode if session is testbed.sites.get("enclave") else "native"
        question = (backend, backend.config_dir == bundled.path(""), mode, attestation, builds)
        answers[session] = answer = session.ask("resolve", question=wire.packed(question))
        if answer["unavailable"]:
            return replace(runner, unavailable=f"On {session.name}: {answer['unavailable']}")
    for machine, _ in backend.uplinks if backend.whole_process else ():
        if not (host := sessions[machine]).facts["captures"] or list(sessions.values()).count(host) > 1:
            need = f"{host.name} must allow a capture, and run no role but {machine}"
            return replace(runner, unavailable=f"A whole process takes its sockets' counters with it, so {need}.")
    of_enclave = answers.get(testbed.sites.get("enclave"), {}).get("values", {})  # type: ignore[arg-type]
    values = {
        "program": {name: programs.installed(name) for name in programs.INSTALLED},
        "option": backend.options,
        "config_dir": backend.config_dir,
        "enclave_mode": runner.enclave_mode,
        "enclave_party_options": of_enclave.get("enclave_party_options", ()),
    }
    return replace(
        runner,
        values=values,
        files={f"{name} on {host.name}": each for host, own in answers.items() for name, each in own["files"].items()},
        version="; ".join(dict.fromkeys(own["version"] for own in answers.values() if own["version"])) or None,
        compilers="; ".join(dict.fromkeys(own["compilers"] for own in answers.values() if own["compilers"])) or None,
        on_hosts={
            machine: {name: each for name, each in answers[host]["values"].items() if name in _OF_A_HOST}
            for machine, host in sessions.items()
        },
    )


def answer(host: Host, message: wire.Message) -> wire.Message:
    backend, is_built_in, mode, attestation, builds = wire.unpacked(message["question"])
    directory = bundled.path("") if is_built_in else Path(host.directory or backend.config_dir).expanduser().absolute()
    if not directory.is_dir():
        return {"unavailable": f"There is no folder {directory} with its files. Name one as the host's `directory`."}
    backend = replace(backend, config_dir=directory)
    # The harness sends the collateral to the parties, so it need not be here.
    attestation = attestation and replace(attestation, is_elsewhere=True)
    runner = runners.resolve(backend, mode, attestation, builds)
    values = json.loads(json.dumps({**runner.values, "config_dir": directory}, default=str))
    made = {"files": dict(runner.files), "version": runner.version, "compilers": runner.compilers}
    return {"unavailable": runner.unavailable, "values": values, **made}
