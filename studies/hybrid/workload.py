"""What the three workloads share. Alice is party 0 and Bob party 1, and each has one input group."""

from abc import abstractmethod

from bench2pc.study import StudySource


class Workload(StudySource):
    study = "hybrid"

    @abstractmethod
    def and_gates(self, hybrid: bool) -> int:
        """Of the whole circuit or of the hybrid's, to plan with. A result has the count that the roles report."""
