"""Estimates with their 95% confidence intervals. Importing this takes a while, so commands do it late."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from scipy import special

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
    # It takes half a second to import, which rendering a report need not pay.
    from scipy import stats

    low, high = stats.quantile_test(values).confidence_interval(CONFIDENCE)
    return Interval(statistics.median(values), float(low), float(high))


def paired_ratio(numerators: Sequence[float], denominators: Sequence[float]) -> Interval:
    """The median ratio of values that were measured in pairs, which cancels the drift that a pair shares."""
    return median([above / below for above, below in zip(numerators, denominators, strict=True)])


def _logarithms(values: Sequence[float]) -> tuple[float, float]:
    """The mean of the logarithms, and that mean's variance."""
    logarithms = [math.log(value) for value in values]
    mean = statistics.fmean(logarithms)
    return mean, math.fsum((each - mean) ** 2 for each in logarithms) / (len(values) - 1) / len(values)


def _around(logarithm: float, variance: float, degrees_of_freedom: float) -> Interval:
    half = float(special.stdtrit(degrees_of_freedom, (1 + CONFIDENCE) / 2)) * math.sqrt(variance)
    return Interval(math.exp(logarithm), math.exp(logarithm - half), math.exp(logarithm + half))


def possible(*samples: Sequence[float]) -> bool:
    """Whether `geometric_mean` and `ratio` take these."""
    return all(len(sample) >= LEAST_FOR_RATIO and min(sample) > 0 for sample in samples)


def geometric_mean(values: Sequence[float]) -> Interval:
    """By Student's t interval on the logarithms. Times are skewed, and this one never reaches below zero."""
    if not possible(values):
        raise ValueError(f"an interval for a geometric mean needs at least {LEAST_FOR_RATIO} positive values")
    if len(set(values)) == 1:
        return Interval(values[0], values[0], values[0])
    return _around(*_logarithms(values), len(values) - 1)


def ratio(numerators: Sequence[float], denominators: Sequence[float]) -> Interval:
    """The ratio of the geometric means of two independent samples, by Welch's t interval on the logarithms."""
    if not possible(numerators, denominators):
        raise ValueError(f"an interval for a ratio needs at least {LEAST_FOR_RATIO} positive values on each side")
    (above, above_variance), (below, below_variance) = _logarithms(numerators), _logarithms(denominators)
    variance = above_variance + below_variance
    if not variance or len(set(numerators)) == len(set(denominators)) == 1:
        exact = numerators[0] / denominators[0]
        return Interval(exact, exact, exact)
    shares = above_variance**2 / (len(numerators) - 1) + below_variance**2 / (len(denominators) - 1)
    return _around(above - below, variance, variance**2 / shares)
