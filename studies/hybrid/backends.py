"""What the entries of backends.yaml cannot say."""

from dataclasses import replace

from bench2pc.study import Backend, Image, Stats, entries

from .dijkstra import Dijkstra
from .millionaires import Millionaires
from .workload import Workload

_IMAGE = Image("hybrid", "studies/hybrid/crates/enclave", (4, 16, 92))


class _Backend(Backend):
    def refusal(self, source: object) -> str | None:
        if self.name == "hybrid" and isinstance(source, Millionaires):
            return "The millionaires have no hybrid form: the paper does not partition them."
        if self.options.get("memory") == "oram" and isinstance(source, Millionaires | Dijkstra):
            return "Only the database takes the option memory."
        return super().refusal(source)

    def costed(self, source: object, stats: Stats) -> Stats:
        if self.name in ("hybrid", "yao") and isinstance(source, Workload):
            return replace(stats, and_gates=source.and_gates(hybrid=self.name == "hybrid"))
        return stats


BACKENDS = [
    _Backend.from_entry(
        entry, study="hybrid", packages=["bench2pc-hybrid"], images=[_IMAGE] if "enclave" in entry else []
    )
    for entry in entries("hybrid").values()
]
