"""Estimates with their 95% confidence intervals.

A `pilot` is a number of first values whose spread decided how many there are. They count in the estimate, but their
spread among themselves is left out, which makes the interval exact for every number at which the trials can stop.
"""

import importlib
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

CONFIDENCE = 0.95
# Two values say next to nothing about their spread.
LEAST_FOR_RATIO = 3
# Even the whole range of fewer values holds the median less often than `CONFIDENCE`.
LEAST_FOR_MEDIAN = 6
_LARGEST_EXPONENT = 700


@dataclass(frozen=True, slots=True)
class Interval:
    estimate: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.estimate:.3f} ({self.low:.3f} to {self.high:.3f})"


_UNKNOWN = Interval(math.nan, math.nan, math.nan)


def _scipy(part: str) -> Any:
    """It takes up to a second to import, which a run of too few trials for an interval need not pay."""
    return importlib.import_module(f"scipy.{part}")


def median(values: Sequence[float]) -> Interval:
    """The median, between two of the values. It assumes no distribution, and a few outliers do not move it."""
    if len(values) < LEAST_FOR_MEDIAN:
        raise ValueError(f"an interval for a median needs at least {LEAST_FOR_MEDIAN} values")
    low, high = _scipy("stats").quantile_test(values).confidence_interval(CONFIDENCE)
    return Interval(statistics.median(values), float(low), float(high))


def paired_ratio(numerators: Sequence[float], denominators: Sequence[float]) -> Interval:
    """The median ratio of values that were measured in pairs, which cancels the drift that a pair shares."""
    return median([above / below for above, below in zip(numerators, denominators, strict=True)])


def _squares(values: Sequence[float]) -> float:
    centre = statistics.fmean(values or [0])
    return math.fsum((each - centre) ** 2 for each in values)


def _t_interval(*samples: tuple[Sequence[float], int]) -> tuple[float, float, float]:
    """Student's, of one sample's mean, or Welch's, of the difference of two. Each comes with its pilot."""
    variances, freedoms = [], []
    for values, pilot in samples:
        # As where only some trials have the measure.
        pilot = pilot if len(values) > pilot + 1 else 0
        freedoms.append(len(values) - max(1, pilot))
        variances.append(max(0, _squares(values) - _squares(values[:pilot])) / freedoms[-1] / len(values))
    first, *others = (statistics.fmean(values) for values, _ in samples)
    centre, variance = first - sum(others), sum(variances)
    if not variance:
        return centre, centre, centre
    freedom = 1 / sum((part / variance) ** 2 / each for part, each in zip(variances, freedoms, strict=True))
    margin = float(_scipy("special").stdtrit(freedom, (1 + CONFIDENCE) / 2)) * math.sqrt(variance)
    return centre, centre - margin, centre + margin


def _of_logarithms(*samples: tuple[Sequence[float], int]) -> Interval:
    found = _t_interval(*((list(map(math.log, values)), pilot) for values, pilot in samples))
    # Wild values give an endless interval.
    return Interval(*(math.exp(each) if each < _LARGEST_EXPONENT else math.inf for each in found))


def possible(*samples: Sequence[float]) -> bool:
    """Whether `geometric_mean` and `ratio` take these."""
    return all(len(sample) >= LEAST_FOR_RATIO and min(sample) > 0 for sample in samples)


def geometric_mean(values: Sequence[float], pilot: int = 0) -> Interval:
    """By Student's t interval on the logarithms. Times are skewed, and this one never reaches below zero."""
    if not possible(values):
        raise ValueError(f"an interval for a geometric mean needs at least {LEAST_FOR_RATIO} positive values")
    if len(set(values)) == 1:
        return Interval(values[0], values[0], values[0])
    return _of_logarithms((values, pilot))


def of_measure(values: Sequence[float], pilot: int = 0) -> Interval:
    """`geometric_mean`, or NaN for too few values. With a 0 among them that is 0, and the interval is their mean's."""
    if len(values) < LEAST_FOR_RATIO:
        return _UNKNOWN
    if min(values) > 0:
        return geometric_mean(values, pilot)
    _, low, high = _t_interval((values, pilot))
    return Interval(0, max(0, low), high)


def ratio(numerators: Sequence[float], denominators: Sequence[float], pilots: Sequence[int] = (0, 0)) -> Interval:
    """The ratio of the geometric means of two independent samples, by Welch's t interval on the logarithms."""
    if not possible(numerators, denominators):
        raise ValueError(f"an interval for a ratio needs at least {LEAST_FOR_RATIO} positive values on each side")
    if len(set(numerators)) == len(set(denominators)) == 1:
        exact = numerators[0] / denominators[0]
        return Interval(exact, exact, exact)
    return _of_logarithms(*zip((numerators, denominators), pilots, strict=True))
