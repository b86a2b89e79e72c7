"""Runs a command beside a SLURM of one node, from Debian's slurmctld, slurmd, slurm-client and munge.

    python tests/slurm/one_node.py COMMAND...

All of it is in new network, mount and PID namespaces, so the daemons can reach nothing but their own loopback, and
cannot outlive this process. The node has a name of its own, and does not see the submitter's TMPDIR.
"""

import getpass
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

NODE = "node1"
_PROGRAMS = ("slurmctld", "slurmd", "sbatch", "munged", "ip", "unshare")
_CONFIG = """\
ClusterName=test
SlurmctldHost=submitter(127.0.0.1)
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName={node} NodeAddr=127.0.0.1 CPUs={cpus} RealMemory=16000
PartitionName=all Nodes={node} Default=YES MaxTime=1-0 State=UP
"""


def _daemon(stack, folder, name, *command):
    log = stack.enter_context((folder / f"{name}.log").open("w"))
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    stack.callback(process.wait)
    stack.callback(process.kill)


def _wait_for(condition, folder):
    deadline = time.monotonic() + 30
    while not condition():
        if time.monotonic() > deadline:
            sys.exit("SLURM did not start:\n" + "\n".join(log.read_text() for log in folder.glob("*.log")))
        time.sleep(0.2)


def _node_is_idle():
    return subprocess.run(["sinfo", "--noheader", "--format=%t"], capture_output=True, text=True).stdout == "idle\n"


def _inside(folder, command):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    # Where 127.0.0.1 is the only address, getaddrinfo with AI_ADDRCONFIG finds none.
    subprocess.run(["ip", "address", "add", "127.0.0.2/8", "dev", "lo"], check=True)
    subprocess.run(["hostname", "submitter"], check=True)
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "tmp").mkdir()
    config = _CONFIG.format(user=getpass.getuser(), folder=folder, node=NODE, cpus=os.cpu_count())
    (folder / "etc").mkdir()
    (folder / "etc/slurm.conf").write_text(config)
    # Snakemake's plugin hides SLURM_CONF from srun. The mount is this namespace's alone.
    subprocess.run(["mount", "--bind", folder / "etc", "/etc/slurm"], check=True)
    os.environ.pop("SLURM_CONF", None)
    files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
    munge = [f"--{option}={folder}/munge.{suffix}" for option, suffix in files.items()]
    node = f'hostname {NODE} && mount -t tmpfs none "$0" && exec slurmd -D'
    with ExitStack() as stack:
        _daemon(stack, folder, "munged", "munged", "--foreground", "--force", *munge)
        _wait_for((folder / "munge.socket").exists, folder)
        _daemon(stack, folder, "slurmctld", "slurmctld", "-D")
        _daemon(stack, folder, "slurmd", "unshare", "--uts", "--mount", "sh", "-c", node, folder / "tmp")
        _wait_for(_node_is_idle, folder)
        return subprocess.run(command, env=os.environ | {"TMPDIR": str(folder / "tmp")}).returncode


def main(arguments):
    if os.getpid() == 1 and arguments[0] == "--inside":
        return _inside(Path(arguments[1]), arguments[2:])
    os.environ["PATH"] += ":/usr/sbin"
    if missing := [name for name in _PROGRAMS if not shutil.which(name)]:
        print(f"{missing[0]} is missing: apt install slurmctld slurmd slurm-client munge iproute2", file=sys.stderr)
        return 2
    # As root, slurmd sets groups, which a user namespace forbids.
    user = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
    unshare = ["unshare", *user, "--net", "--uts", "--pid", "--mount-proc", "--kill-child"]
    with tempfile.TemporaryDirectory(prefix="slurm-") as folder:
        return subprocess.run([*unshare, sys.executable, __file__, "--inside", folder, *arguments]).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
