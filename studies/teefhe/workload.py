"""What the workloads share. The user is party 0, with all inputs and the output."""

from abc import abstractmethod
from typing import NamedTuple

from bench2pc.study import Seats, StudySource


class Needs(NamedTuple):
    """The rings are those that crates/roles/src/plan.rs chooses. They are here to refuse before anything is built."""

    # The smallest that holds each single operation.
    least_ring: int
    # The smallest that holds all of it without a refresh, if any does.
    leveled_ring: int | None
    # Roughly, to plan a run with.
    multiplications: int
    refreshes: int


class Workload(StudySource):
    study = "teefhe"
    seats = Seats(owners=(0,), receivers=(0,))

    @property
    @abstractmethod
    def needs(self) -> Needs: ...
