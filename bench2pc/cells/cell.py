"""A cell is one backend on one circuit and network. Each of its measures has a value, an interval and flags."""

import math
import statistics
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any

from bench2pc.base.groups import distinct
from bench2pc.base.networks import REAL, Shape
from bench2pc.base.units import count
from bench2pc.cells import measures
from bench2pc.cells.measures import TIME
from bench2pc.records import intervals
from bench2pc.records.cell import backend_label, circuit_label, marked_circuit
from bench2pc.records.fields import FIELDS
from bench2pc.records.intervals import LEAST_FOR_RATIO, Interval
from bench2pc.records.record import DEFAULT_TOLERANCE, STATUSES
from bench2pc.records.traits import WORDS, Traits, family

# A cell is unstable if the standard deviation of its times is more than this share of their mean.
UNSTABLE = 0.1
# An outlier is this many standard deviations from its cell's median, as estimated from the median absolute deviation,
_OUTLIER_DEVIATIONS = 3.5
_DEVIATION_PER_MAD = 1.4826
# and more than this share of the median, since a few trials can agree very closely by chance.
OUTLIER_SHARE = 0.1
# What `gather` keeps of one record: the fields that can differ within a cell, unless they are null.
Attempt = Mapping[str, Any]
DERIVED = "derived"
MOST_REAL_FIRST = ("sgx-hw", "sgx-sim", "native", None)


class Flag(Enum):
    """What is known against a value."""

    FEW_TRIALS = auto()
    # Trials that did not end as ok, unless that was a disturbance which was repeated.
    OTHER_STATUSES = auto()
    LINK_MISSED = auto()
    CLOCK = auto()
    UNSTABLE = auto()
    OUTLIERS = auto()


@dataclass(frozen=True, slots=True)
class Value:
    """One measure of one cell. What it lacks is NaN."""

    cell: "Cell"
    measure: str

    @property
    def trials(self) -> list[float]:
        """The values of the cell's counted trials."""
        whole = measures.whole(self.measure)
        values = [each[whole] for each in self.cell.counted if whole in each]
        return values if whole == self.measure else [value / self.cell.batch for value in values]

    @property
    def ok(self) -> list[float]:
        """Only these enter an interval or a comparison."""
        return self.trials if self.cell.is_ok else []

    @property
    def median(self) -> float:
        return statistics.median(self.trials or [math.nan])

    @property
    def result(self) -> float:
        """The median, unless it is of disturbed trials."""
        return self.median if self.cell.is_ok else math.nan

    @property
    def mean(self) -> float:
        return statistics.fmean(self.trials) if self.trials else math.nan

    @property
    def std(self) -> float:
        return statistics.stdev(self.trials) if len(self.trials) > 1 else math.nan

    @property
    def interval(self) -> Interval:
        """Of the geometric mean."""
        if self.measure not in (known := self.cell.intervals):
            known[self.measure] = intervals.of_measure(self.ok, self.cell.pilot or 0)
        return known[self.measure]

    @property
    def is_derived(self) -> bool:
        """Whether it is a sum or a part of other spans, and not one of its own."""
        return measures.whole(self.measure) in self.cell.derived

    @property
    def marks(self) -> list[str]:
        """What goes with its number wherever that is shown: the function's form, and whether it is derived."""
        return distinct((self.cell.form, DERIVED if self.is_derived else None)) if self.trials else []

    def is_comparable(self, other: "Value") -> bool:
        """A whole process has no span in common with a protocol but that from cold."""
        return self.cell.timing == other.cell.timing or self.measure in measures.FROM_COLD

    @property
    def is_lower_bound(self) -> bool:
        """Without SGX hardware, a time from cold has no real attestation in it. A derived one can be too long."""
        return self.measure == "cold_ms" and self.cell.lacks_hardware and not self.is_derived

    @property
    def flags(self) -> dict[Flag, str]:
        """Each with its words. The clock, instability and outliers are judged by the total, and go with no other."""
        cell, flags = self.cell, dict(self.cell.flags)
        if measures.whole(self.measure) == TIME:
            if cell.clock_doubt:
                flags[Flag.CLOCK] = "clock uncertain"
            if cell.unstable:
                flags[Flag.UNSTABLE] = "unstable"
            if cell.outliers:
                flags[Flag.OUTLIERS] = count(len(cell.outliers), "outlier")
        return flags


@dataclass(eq=False, kw_only=True)
class Cell:
    """`cell[name]` is a measure, or a metric in the roles' reports. The fields up to `key` are a record's."""

    circuit: str
    batch: int
    circuit_hash: str | None
    program_hash: str | None
    form: str | None
    structure: str | None
    kind: str | None
    size: int | None
    parameters: Mapping[str, Any]
    gates: int | None
    and_gates: int | None
    and_depth: int | None
    inputs: int | None
    programming_bits: int | None
    outputs: int | None
    hidden_xors: int | None
    input_groups: Sequence[int] | None
    owners: Sequence[int] | None
    receivers: Sequence[int] | None
    one_party_input: bool

    backend: str
    enclave_mode: str | None
    variant: str | None
    backend_version: str | None
    code_hash: str | None
    timing: str
    output_checked: bool
    adversary: str | None
    caveat: str | None
    study: str | None
    traits: Traits
    party_roles: Sequence[str]

    network: str
    link_type: str
    bandwidth_mbit_s: float | None
    rtt_ms: float | None
    loss: float | None
    uplink_mbit_s: float | None
    jitter_ms: float | None
    measured_link: str | None
    cpu: str | None
    kernel: str | None

    # What its records have in common, and those of no other cell.
    key: tuple[Any, ...] = field(repr=False)
    attempts: Sequence[Attempt] = field(repr=False)
    # Whether its circuit and network were also measured on another machine.
    names_machine: bool = False
    # They take time to compute. A large run has no room to keep its values whole.
    intervals: dict[str, Interval] = field(default_factory=dict, init=False, repr=False)

    def __getitem__(self, measure: str) -> Value:
        return Value(self, measure)

    def distinct(self, name: str) -> list[Any]:
        """What its attempts, of any status, have in a field."""
        return distinct(each.get(name) for each in self.attempts)

    def _of_counted(self, name: str) -> list[Any]:
        return distinct(each.get(name) for each in self.counted)

    @cached_property
    def statuses(self) -> Counter[str]:
        """Of all attempts."""
        return Counter(each["status"] for each in self.attempts)

    @cached_property
    def status(self) -> str:
        """The best. A trial that a pause cut off is disturbed and has no number, so it says less than any other."""
        telling = (each["status"] for each in self.attempts if each["status"] != "disturbed" or TIME in each)
        return str(min(telling, key=STATUSES.index, default="disturbed"))

    @cached_property
    def counted(self) -> list[Attempt]:
        """Its `ok` trials, or if it has none, its disturbed ones."""
        return [each for each in self.attempts if each["status"] == self.status in ("ok", "disturbed")]

    @cached_property
    def derived(self) -> list[str]:
        """The measures that are no span of their own in some counted trial."""
        return distinct(name for each in self.counted for name in each.get("derived", ()))

    @property
    def slow_start_share(self) -> float:
        """Of the first evaluation's time. NaN if it was not measured."""
        return self["slow_start_ms"].median / (self[TIME].median or math.nan)

    @property
    def adversary_class(self) -> str | None:
        """An enclave is never in one class with protocols that trust no hardware."""
        return f"{self.adversary}, with trusted hardware" if self.adversary and self.enclave_mode else self.adversary

    @property
    def family(self) -> str:
        """A backend that names none is a family by itself."""
        return family(self.backend, self.traits) or self.backend

    @property
    def is_on_words(self) -> bool:
        return self.form == WORDS

    @property
    def sharings(self) -> str | None:
        return " or ".join(self._of_counted("sharings")) or None

    @property
    def n(self) -> int:
        return len(self.counted)

    @property
    def is_ok(self) -> bool:
        return self.status == "ok"

    @property
    def is_available(self) -> bool:
        return self.status != "unavailable"

    @property
    def is_whole_process(self) -> bool:
        return self.timing == "whole-process"

    @property
    def lacks_hardware(self) -> bool:
        """Whether its enclave ran without SGX, so that its compute time is only a lower bound."""
        return self.enclave_mode not in (None, "sgx-hw")

    @cached_property
    def pilot(self) -> int | None:
        return max(self.distinct("pilot"), default=None)

    @property
    def lower_bound_ms(self) -> float:
        return float(max(self.distinct("lower_bound_ms"), default=math.nan))

    @property
    def timeout_s(self) -> float:
        return float(max(self.distinct("timeout_s"), default=math.nan))

    @cached_property
    def tolerance(self) -> float:
        """Endless where it was off."""
        return float(max(self._of_counted("tolerance"), default=math.nan))

    @property
    def stopped_by(self) -> str | None:
        return next(reversed(self.distinct("stopped_by")), None)

    @cached_property
    def link_missed(self) -> str | None:
        return next(iter(self._of_counted("link_missed")), None)

    @property
    def steady_detail(self) -> str | None:
        return next(iter(self._of_counted("steady_detail")), None)

    @cached_property
    def clock_doubt(self) -> bool:
        """Whether real hosts' clocks could change its time by more than the tolerance."""
        share = self.tolerance if self.tolerance < 1 else DEFAULT_TOLERANCE
        return self["clock_uncertainty_ms"].median > share * self[TIME].median

    @cached_property
    def unstable(self) -> bool:
        return self.is_ok and self[TIME].std > UNSTABLE * self[TIME].mean

    @cached_property
    def outliers(self) -> list[float]:
        """The times that are far from the others. They are counted and listed, and stay in every statistic."""
        times, median = self[TIME].ok, self[TIME].median
        deviation = _DEVIATION_PER_MAD * statistics.median([abs(ms - median) for ms in times] or [0])
        return [ms for ms in times if abs(ms - median) > max(_OUTLIER_DEVIATIONS * deviation, OUTLIER_SHARE * median)]

    @cached_property
    def flags(self) -> dict[Flag, str]:
        """Those that go with each of its measures."""
        others = [each for each in STATUSES[2 if self.is_ok else 1 :] if self.statuses[each]]
        flags = {
            Flag.FEW_TRIALS: count(self.n, "trial") if self.is_ok and self.n < LEAST_FOR_RATIO else "",
            Flag.OTHER_STATUSES: ", ".join(f"{self.statuses[each]} {each}" for each in others),
            Flag.LINK_MISSED: "link missed" if self.link_missed else "",
        }
        return {flag: words for flag, words in flags.items() if words}

    @property
    def job(self) -> tuple[Any, ...]:
        """Cells are ranked together only where this and `machine` agree."""
        return self.circuit, self.batch, self.network, self.link_type, None if self.form else self.circuit_hash

    @property
    def machine(self) -> str | None:
        """A cell that was not run has none."""
        return self.cpu and f"{self.cpu}, {self.kernel}"

    @property
    def processor(self) -> str | None:
        return next(iter(self.distinct("cpu")), None)

    @cached_property
    def shape(self) -> Shape | None:
        return Shape.of_row(vars(self))

    @property
    def input_bits(self) -> int | None:
        return None if self.inputs is None else self.inputs + (self.programming_bits or 0)

    @cached_property
    def label(self) -> str:
        """Words for its backend."""
        return backend_label(self.backend, self.enclave_mode, self.variant)

    def subject_with(self, batch: int) -> str:
        name = circuit_label(marked_circuit(self.circuit, self.one_party_input), batch)
        return f"{name} on {self.machine}" if self.names_machine else name

    @cached_property
    def subject(self) -> str:
        """Words for its circuit and batch."""
        return self.subject_with(self.batch)

    @cached_property
    def heading(self) -> str:
        """Words for its network."""
        if self.link_type == REAL:
            return f"{self.network}: real hosts" + (f", measured {self.measured_link}" if self.measured_link else "")
        return f"{self.network}: {self.shape}, {self.link_type}" if self.shape else f"{self.network}: no shaping"


def available(cells: Iterable[Cell]) -> list[Cell]:
    return [cell for cell in cells if cell.is_available]


def measured(cells: Iterable[Cell]) -> list[Cell]:
    return [cell for cell in cells if cell.is_ok]


def labels(cells: Iterable[Cell]) -> list[str]:
    return distinct(cell.label for cell in cells)


def metrics(cells: Iterable[Cell]) -> list[str]:
    """The names of the numbers that roles reported, unless a record has a field of that name."""
    found = (item for cell in cells for each in cell.counted for item in each.items())
    return sorted({name for name, value in found if name not in FIELDS and isinstance(value, int | float)})


def checked(measure: str, cells: Iterable[Cell]) -> str:
    """A name that a user gave."""
    return measure if measures.is_built_in(measure) else measures.checked(measure, metrics(cells))


def has_batches(cells: Iterable[Cell]) -> bool:
    return any(cell.batch > 1 for cell in cells)
