"""What the workloads share. The user is party 0, with all inputs and the output."""

from abc import abstractmethod
from dataclasses import dataclass

from bench2pc.study import Seats, StudySource

RINGS = (2048, 4096, 8192, 16384, 32768)


@dataclass(frozen=True)
class Workload(StudySource):
    """Its rings are those that crates/roles/src/plan.rs chooses. They are here to refuse before anything is built."""

    study = "teefhe"
    seats = Seats(owners=(0,), receivers=(0,))

    @property
    @abstractmethod
    def least_ring(self) -> int:
        """The smallest that holds each single operation."""

    @property
    @abstractmethod
    def leveled_ring(self) -> int | None:
        """The smallest that holds all of it without a refresh, if any does."""

    @property
    @abstractmethod
    def multiplications(self) -> int:
        """Roughly, to plan a run with."""
