"""One agent on one host, reached through the system's ssh."""

import atexit
import json
import os
import select
import shlex
import shutil
import subprocess
import sysconfig
import tempfile
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import unquote, urlparse

from bench2pc import __version__
from bench2pc.base import programs
from bench2pc.base.digests import fingerprint
from bench2pc.base.errors import HostError
from bench2pc.base.networks import Host
from bench2pc.testbed.ssh import wire
from bench2pc.testbed.ssh.wire import Message

# The folder of the sockets through which a run's steps share its connections.
_SOCKETS = "BENCH2PC_SSH_SOCKETS"
_CONNECT_S = 20
# Time enough for a passphrase.
_LOG_IN_S = 120
# How fast two clocks are taken to drift apart at most. NTP keeps them far closer.
_DRIFT = 50e-6
_PINGS = 3


def _ssh(host: Host, *options: str, command: Sequence[str] = ()) -> list[str]:
    """Keep-alives would cross the link during a timed span. No option here touches the checking of host keys."""
    if not shutil.which("ssh"):
        raise HostError("real hosts need OpenSSH's client, and ssh is not on PATH")
    own = ["-T", "-oServerAliveInterval=0", f"-oConnectTimeout={_CONNECT_S}", "-oClearAllForwardings=yes"]
    own += ["-oRemoteCommand=none", f"-oControlPath={_socket(host)}"]
    if host.ssh_config:
        own += ["-F", host.ssh_config]
    return [*programs.tether(), "ssh", *own, *options, "--", host.ssh, *command]


def _socket(host: Host) -> Path:
    if not Path(os.environ.get(_SOCKETS, "/none")).is_dir():
        os.environ[_SOCKETS] = folder = tempfile.mkdtemp(prefix="ssh-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(os.environ[_SOCKETS], fingerprint(host.ssh, host.ssh_config)[:8])


def _keep_connection(host: Host) -> None:
    """It lasts as long as this process, and serves those that descend from it."""
    socket = _socket(host)
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stdin": subprocess.DEVNULL}
    if socket.exists() and subprocess.run(_ssh(host, "-Ocheck"), stderr=subprocess.DEVNULL, **quiet).returncode == 0:
        return
    socket.unlink(missing_ok=True)
    with tempfile.TemporaryFile() as log:
        master = subprocess.Popen(_ssh(host, "-N", "-oControlMaster=yes", "-oControlPersist=no"), stderr=log, **quiet)
        atexit.register(master.terminate)
        deadline = time.monotonic() + _LOG_IN_S
        while not socket.exists():
            if master.poll() is not None or time.monotonic() > deadline:
                master.terminate()
                raise HostError(f"{host.ssh} cannot be reached: {_last_words(log) or 'ssh does not answer'}")
            time.sleep(0.01)


def _last_words(log: Any) -> str:
    log.seek(0)
    return " ".join(log.read()[-600:].decode(errors="replace").split())


def _agent_command(host: Host) -> str:
    """A login shell's PATH is not set for a command, so pip's usual folders are added."""
    folders = f'"$PATH":"$HOME"/.local/bin:{shlex.quote(sysconfig.get_path("scripts"))}'
    program = f"./{host.program[2:]}" if host.program.startswith("~/") else host.program
    return f"env PATH={folders} {shlex.quote(program)} agent"


def remedy(host: Host) -> str:
    """The command that gives a host what is installed here."""
    origin = json.loads(metadata.distribution("bench2pc").read_text("direct_url.json") or "{}")
    python = str(Path(host.program).with_name("python")) if "/" in host.program else "python3"
    pip, ssh = f"{python} -m pip install --force-reinstall", shlex.join(["ssh", host.ssh])
    if commit := origin.get("vcs_info", {}).get("commit_id"):
        return f"{ssh} {pip} git+{origin['url']}@{commit}"
    if "dir_info" in origin:
        folder = shlex.quote(unquote(urlparse(origin["url"]).path))
        archive = f"git -C {folder} ls-files -z | tar -C {folder} --null -T- -cz"
        return f"{archive} | {ssh} 'mkdir -p bench2pc-source && tar -C bench2pc-source -xz && {pip} ./bench2pc-source'"
    return f"{ssh} {pip} {origin.get('url', f'bench2pc=={__version__}')}"


@dataclass(frozen=True)
class Clock:
    """One exchange with a host. Its clock was read at some moment between our two readings."""

    sent_ns: int
    theirs_ns: int
    received_ns: int

    @property
    def offset_ns(self) -> int:
        return self.theirs_ns - (self.sent_ns + self.received_ns) // 2

    def uncertainty_ns(self, at_ns: int) -> float:
        return (self.received_ns - self.sent_ns) / 2 + _DRIFT * (at_ns - self.sent_ns)


class Session:
    def __init__(self, host: Host) -> None:
        _keep_connection(host)
        self.host, self.name = host, host.ssh
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        (source, their_sink), (their_source, sink) = os.pipe(), os.pipe()
        command = _ssh(host, "-oControlMaster=no", command=[_agent_command(host)])
        self._process = subprocess.Popen(command, stdin=their_source, stdout=their_sink, stderr=self._log)
        os.close(their_source)
        os.close(their_sink)
        self.end, self._messages, self._greeted = wire.End(source, sink), deque[Message](), False
        self.clock = Clock(0, 0, 1 << 62)
        try:
            hello = self.answer()
            if hello.get("code") != wire.code():
                theirs, ours = f"{hello.get('version')} ({hello.get('code')})", f"{__version__} ({wire.code()})"
                raise HostError(f"{self.name} has bench2pc {theirs}, and this is {ours}. Run: {remedy(host)}")
            self.facts: Message = self.ask("open", host=wire.packed(host))
        except BaseException:
            self.close()
            raise

    def ask(self, request: str, **arguments: object) -> Message:
        self.end.send(request=request, **arguments)
        return self.answer()

    def answer(self) -> Message:
        return next(answers([self]))[1]

    def compare_clocks(self) -> None:
        for _ in range(_PINGS):
            sent_ns, theirs_ns = time.monotonic_ns(), int(self.ask("clock")["ns"])
            found = Clock(sent_ns, theirs_ns, now_ns := time.monotonic_ns())
            self.clock = min(self.clock, found, key=lambda clock: clock.uncertainty_ns(now_ns))

    def next_message(self) -> Message | None:
        """Raises HostError if none can come any more."""
        for line in self.end.take():
            if line is None:
                self._gone()
            # A shell's start-up files may print before the agent does.
            self._greeted |= line.startswith(wire.GREETING)
            try:
                self._messages += [dict(json.loads(line.removeprefix(wire.GREETING)))] if self._greeted else []
            except (ValueError, TypeError):
                raise HostError(f"{self.name}'s agent says {line[:80]!r}, which is no message") from None
        if self._messages and "error" in self._messages[0]:
            raise HostError(f"{self.name}: {self._messages[0]['error']}")
        if not self._messages and self.end.is_lost:
            subprocess.run(_ssh(self.host, "-Oexit"), capture_output=True)
            raise HostError(f"{self.name} has not answered for {wire.PATIENCE_S:g} s")
        return self._messages.popleft() if self._messages else None

    def _gone(self) -> NoReturn:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        words = _last_words(self._log)
        if not self._greeted and self._process.returncode in (2, 126, 127):
            raise HostError(
                f"{self.name} has no bench2pc, or an older one ({words[-200:]}). Name it as the host's `program`, "
                f"or run: {remedy(self.host)}"
            )
        raise HostError(f"the connection to {self.name} was lost" + (f": {words}" if words else ""))

    def close(self) -> None:
        """The agent ends its roles and removes its files once its input ends."""
        self.end.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0 if self.end.is_lost else wire.HEARTBEAT_S)
        self._process.terminate()
        self._process.wait()
        self._log.close()


def answers(sessions: Sequence[Session]) -> Iterator[tuple[Session, Message]]:
    """Messages as they come. It sleeps between them."""
    while True:
        for session in sessions:
            while message := session.next_message():
                yield session, message
        select.select([each.end.bell for each in sessions], [], [], wire.HEARTBEAT_S)
