"""Two hosts with Debian's sshd, and a third machine for the harness, in namespaces that the test makes.

Delay lines join the three. Nobody there is root. Bob's clock is a day ahead, and only `capturing` hosts may capture.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from bench2pc.base import programs
from bench2pc.base.networks import Emulation, Shape
from bench2pc.testbed.launch import Launch, RoleLaunch
from bench2pc.testbed.local import topology
from bench2pc.testbed.local.client import LocalTestbed

SSHD = shutil.which("sshd", path="/usr/sbin:/sbin")
HOSTS = ("alice", "bob")
ADDRESSES = LocalTestbed.addresses(("harness", *HOSTS))


class Lab:
    def __init__(self, folder, processes):
        self.folder, self.processes = folder, processes
        self.ssh_config = folder / "ssh_config"

    def on(self, machine, *words):
        """The command that runs the words there."""
        enter = [
            "nsenter",
            f"--target={self.processes[machine]}",
            "--user",
            "--net",
            "--mount",
            "--preserve-credentials",
        ]
        return [*enter, f"--wd={self.folder}", *map(str, words)]

    def running(self, host):
        """The ids of what runs on a host, beside its sshd."""
        own, found = Path(f"/proc/{self.processes[host]}/ns/net").readlink(), []
        for path in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (path / "ns/net").readlink() == own:
                    found.append(int(path.name))
        return sorted(set(found) - {self.processes[host]})

    def leftovers(self, within_s=5):
        deadline = time.monotonic() + within_s
        while True:
            found = [each for host in HOSTS for each in (*self.running(host), *(self.folder / host / "tmp").iterdir())]
            if not found or time.monotonic() > deadline:
                return found
            time.sleep(0.05)


@contextmanager
def lab(folder, shape, capturing=()):
    for name in ("user", "host"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
    (folder / "known_hosts").write_text(f"lab {(folder / 'host.pub').read_text()}")
    (folder / "passwd").write_text(f"lab:x:1000:1000::{folder}:/bin/sh\n")
    names = "".join(f"Host {host}\n HostName {ADDRESSES[host]}\n" for host in HOSTS)
    common = "User lab\nHostKeyAlias lab\nBatchMode yes\n"
    common += f"IdentityFile {folder}/user\nUserKnownHostsFile {folder}/known_hosts\n"
    (folder / "ssh_config").write_text(common + names)
    for machine in ADDRESSES:
        (folder / machine / "tmp").mkdir(parents=True)
        (folder / machine / "lock").touch()
    Path("/tmp/bench2pc.lock").exists() or Path("/tmp/bench2pc.lock").touch()
    unshare = ["unshare", "--user", "--map-user=1000", "--map-group=1000", "--keep-caps", "--net", "--mount"]
    tether = [programs.installed("bench2pc-netem"), "tether", f"--parent={os.getpid()}", "--"]
    settings = json.dumps([str(folder), vars(shape), capturing])
    with subprocess.Popen([*tether, *unshare, sys.executable, __file__, settings], stdout=subprocess.PIPE) as process:
        try:
            yield Lab(folder, json.loads(process.stdout.readline()))
        finally:
            process.terminate()


def serve(folder, shape, capturing):
    subprocess.run(["mount", "--bind", folder / "passwd", "/etc/passwd"], check=True)
    roles = tuple(RoleLaunch(name, name, ()) for name in ADDRESSES)
    links = (("harness", "alice"), ("harness", "bob"), ("bob", "alice"))
    launch = Launch(
        roles, links, Emulation(shape, "delay-line"), 1, folder, folder, keeps_capture=False, addresses=ADDRESSES
    )
    with ExitStack() as stack:
        network = topology.Topology(launch, stack, stack)
        processes = {"link": network.link.pid}
        for machine, namespace in network.machines.items():
            own = [
                f"TMPDIR={folder / machine / 'tmp'}",
                f"XDG_CACHE_HOME={os.environ.get('XDG_CACHE_HOME', Path.home() / '.cache')}",
            ]
            options = [
                f"HostKey={folder}/host",
                f"AuthorizedKeysFile={folder}/user.pub",
                "StrictModes=no",
                "PidFile=none",
            ]
            options += [f"ListenAddress={ADDRESSES[machine]}:22", f"SetEnv={' '.join(own)}"]
            sshd = [SSHD, "-D", "-f/dev/null", "-q", *(f"-o{each}" for each in options)]
            kept = "-all,+net_raw" if machine in capturing else "-all"
            words = ["unshare", "--mount", "--time", f"--monotonic={86400 if machine == 'bob' else 0}", "sh", "-c"]
            words += ['mount --bind "$0" /tmp/bench2pc.lock && exec "$@"', folder / machine / "lock"]
            with namespace.entered():
                Path("/proc/sys/net/ipv4/ip_unprivileged_port_start").write_text("0")
                process = subprocess.Popen([*words, "setpriv", f"--inh-caps={kept}", f"--ambient-caps={kept}", *sshd])
            while len(Path(f"/proc/{process.pid}/net/tcp").read_text().splitlines()) == 1:
                assert process.poll() is None
                time.sleep(0.01)
            processes[machine] = process.pid
        print(json.dumps(processes), flush=True)
        time.sleep(3600)


if __name__ == "__main__":
    place, profile, hosts = json.loads(sys.argv[1])
    serve(Path(place), Shape(**profile), hosts)
