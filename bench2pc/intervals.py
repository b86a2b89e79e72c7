"""Estimates with their 95% confidence intervals. Importing this takes most of a second, so commands do it late."""

import math
import statistics
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

from scipy import stats

CONFIDENCE = 0.95
# Two values say next to nothing about their spread.
LEAST_FOR_RATIO = 3
# Even the whole range of fewer values holds the median less often than `CONFIDENCE`.
LEAST_FOR_MEDIAN = 6


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.estimate:.3f} ({self.low:.3f} to {self.high:.3f})"


def median(values: Sequence[float]) -> Interval:
    """The median, between two of the values. It assumes no distribution, and a few outliers do not move it."""
    if len(values) < LEAST_FOR_MEDIAN:
        raise ValueError(f"an interval for a median needs at least {LEAST_FOR_MEDIAN} values")
    low, high = stats.quantile_test(values).confidence_interval(CONFIDENCE)
    return Interval(statistics.median(values), float(low), float(high))


def paired_ratio(numerators: Sequence[float], denominators: Sequence[float]) -> Interval:
    """The median ratio of values that were measured in pairs, which cancels the drift that a pair shares."""
    return median([above / below for above, below in zip(numerators, denominators, strict=True)])


def ratio(numerators: Sequence[float], denominators: Sequence[float]) -> Interval:
    """The ratio of the geometric means of two independent samples, by Welch's t interval on the logarithms."""
    samples = (numerators, denominators)
    if min(map(len, samples)) < LEAST_FOR_RATIO or min(map(min, samples)) <= 0:
        raise ValueError(f"an interval for a ratio needs at least {LEAST_FOR_RATIO} positive values on each side")
    estimate = statistics.geometric_mean(numerators) / statistics.geometric_mean(denominators)
    if all(len(set(sample)) == 1 for sample in samples):
        exact = numerators[0] / denominators[0]
        return Interval(exact, exact, exact)
    with warnings.catch_warnings():
        # Sizes often have no spread on one side, which scipy takes for lost precision.
        warnings.filterwarnings("ignore", "Precision loss", RuntimeWarning)
        test = stats.ttest_ind(*([math.log(value) for value in sample] for sample in samples), equal_var=False)
    low, high = test.confidence_interval(CONFIDENCE)
    return Interval(estimate, math.exp(low), math.exp(high))
