"""The harness's handle on the testbed's worker process."""

import multiprocessing
import subprocess
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from typing import Any

from bench2pc.base import programs
from bench2pc.base.errors import UserError
from bench2pc.base.networks import Shape
from bench2pc.base.tuning import CONGESTION_CONTROL, INITIAL_CWND, Tuning
from bench2pc.records import provenance
from bench2pc.testbed.launch import Launch, Observation
from bench2pc.testbed.local import preflight, scheduling


class LocalTestbed(AbstractContextManager["LocalTestbed"]):
    """Use it in a `with`. Whatever ends this process ends the worker too, and with it every role and namespace."""

    def __init__(self) -> None:
        self._connection, theirs = multiprocessing.Pipe()
        with theirs:
            # Its own process group keeps Ctrl-C away. A new session would not do: where the kernel schedules
            # sessions as groups, the roles would no longer yield to the rest of this terminal's work.
            self._worker = subprocess.Popen(
                [sys.executable, "-P", "-m", "bench2pc.testbed.local.worker", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=0,
            )
        try:
            self.has_netem: bool = self._answer()
        except UserError as error:
            self.__exit__()
            raise UserError(preflight.problem() or str(error)) from None

    @staticmethod
    def addresses(machines: Iterable[str], viewer: str | None = None) -> dict[str, str]:
        """From the range that RFC 2544 sets aside for benchmarks."""
        return {machine: f"198.18.0.{number}" for number, machine in enumerate(machines, 1)}

    def program(self, name: str, site: str) -> str:
        return str(programs.installed(name))

    def routes(self) -> dict[tuple[str, str], tuple[str, str]]:
        return {}

    def setting(self, shape: Shape | None) -> dict[str, Any]:
        tcp = {"congestion_control": CONGESTION_CONTROL, "initial_cwnd": INITIAL_CWND}
        return {"tcp": tcp | Tuning(shape).sysctls, **provenance.now()}

    def link_type(self, shape: Shape | None, shaper: str = "auto") -> str:
        if shape is None:
            return "unshaped"
        if shaper == "netem" and not self.has_netem:
            raise UserError("this kernel has no netem: load it with `sudo modprobe sch_netem`, or use the delay-line")
        return "netem" if self.has_netem and shaper != "delay-line" else "delay-line"

    def observe(self, launch: Launch) -> Observation:
        with suppress(ConnectionError):  # It has ended, which `_answer` will find.
            self._connection.send(launch)
        # The worker has given up any privilege, so it asks us to raise the delay line's priority.
        while isinstance(answer := self._answer(), int):
            with suppress(ProcessLookupError):  # The link has ended, which the worker will find.
                scheduling.make_real_time(answer)
            with suppress(ConnectionError):
                self._connection.send(None)
        observation: Observation = answer
        return observation

    def _answer(self) -> Any:
        try:
            answer = self._connection.recv()
        except (EOFError, OSError):
            raise UserError(f"the testbed's worker ended with status {self._worker.wait()}") from None
        if isinstance(answer, UserError):
            raise answer
        return answer

    def __exit__(self, *_: object) -> None:
        self._connection.close()
        self._worker.wait()
