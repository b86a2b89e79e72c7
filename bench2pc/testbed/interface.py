"""All that a trial or a calibration asks of a testbed."""

from collections.abc import Mapping
from typing import Any, Protocol

from bench2pc.base.networks import Shape
from bench2pc.testbed.launch import Launch, Observation


class Testbed(Protocol):
    def addresses(self, machines: Mapping[str, str], viewer: str | None = None) -> dict[str, str]:
        """The IPv4 address of each machine, given with its site. The `viewer`'s own is one that it can listen on."""

    def program(self, name: str, site: str) -> str:
        """Where one of bench2pc's own programs is."""

    def routes(self) -> dict[tuple[str, str], tuple[str, str]]:
        """Each pair of real hosts of which the first connects to the second, with two sites that are on them."""

    def link_type(self, shape: Shape | None, shaper: str = "auto") -> str:
        """How it makes such a link. Raises UserError if it cannot."""

    def setting(self, shape: Shape | None) -> dict[str, Any]:
        """The fields of a record that say where, when and with which TCP settings a trial starts."""

    def observe(self, launch: Launch) -> Observation:
        """Runs the roles, and leaves none behind. Times are on this machine's clock."""
