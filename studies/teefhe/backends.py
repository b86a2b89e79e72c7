"""What the entries of backends.yaml cannot say."""

from dataclasses import replace

from bench2pc.study import Backend, Image, Stats, entries

from .arithmetic import LEVELED_DEPTHS, BasicOperations, MultiplyChain
from .workload import Workload

# For the dry run, a gate is a multiplication in a ring of 4,096, and an AND is a MiB of memory. For each ring: the
# gates of one multiplication, those of building `fhe`'s tables and the keys, and the MiB of all that.
_WORK = {2048: (0.5, 0, 0), 4096: (1, 0, 20), 8192: (3, 30, 150), 16384: (12, 400, 1000), 32768: (60, 5000, 9000)}
_IMAGE = Image("teefhe", "studies/teefhe/crates/enclave", (4, 16, 92))


def _work(stats: Stats, task: Workload, ring: int) -> Stats:
    each, to_start, mebibytes = _WORK[ring]
    return replace(stats, gates=round(to_start + each * task.needs.multiplications), and_gates=mebibytes)


class _Teefhe(Backend):
    def _ring(self, task: Workload) -> int:
        return task.needs.least_ring if self.options["ring"] == "auto" else int(self.options["ring"])

    def refusal(self, source: object) -> str | None:
        if isinstance(source, BasicOperations) and (self.options["ring"], self.options["refresh"]) != ("auto", "early"):
            return "The basic operations name their own ring, and refresh once a round: leave out these options."
        if isinstance(source, Workload) and self._ring(source) < (least := source.needs.least_ring):
            return f"At 128-bit security, one operation of this workload needs a ring size of {least:,}."
        return super().refusal(source)

    def costed(self, source: object, stats: Stats) -> Stats:
        if not isinstance(source, Workload):
            return stats
        # A layer is a refresh.
        return replace(_work(stats, source, self._ring(source)), and_depth=source.needs.refreshes)


class _Leveled(Backend):
    def refusal(self, source: object) -> str | None:
        if isinstance(source, MultiplyChain) and not source.needs.leveled_ring:
            ring, depth = max(LEVELED_DEPTHS.items())
            return (
                f"No 128-bit parameters hold this depth: by the noise estimate, the standard's largest ring "
                f"({ring:,}) holds {depth} multiplications without a refresh, with up to 20 primes."
            )
        return super().refusal(source)

    def costed(self, source: object, stats: Stats) -> Stats:
        if isinstance(source, Workload) and (ring := source.needs.leveled_ring):
            return _work(stats, source, ring)
        return stats


_ENTRIES = entries("teefhe")
BACKENDS = (
    _Teefhe.from_entry(_ENTRIES["teefhe"], study="teefhe", packages=["bench2pc-teefhe"], images=[_IMAGE]),
    _Leveled.from_entry(_ENTRIES["bfv-leveled"], study="teefhe", packages=["bench2pc-teefhe"]),
)
