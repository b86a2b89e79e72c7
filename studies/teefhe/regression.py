"""Logistic regression in fixed point, on synthetic records of the size that iDASH 2017 had."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

from bench2pc.study import ranged, to_bits

from .workload import Needs, Workload

RECORDS, COVARIATES = 500, 5
WEIGHT_BITS = 48
# The fractional bits that the weights gain in each iteration.
STEP_BITS = 10


def _dot(weights: Sequence[float], row: Sequence[int]) -> float:
    return sum(weight * value for weight, value in zip(weights, row, strict=True))


def rows_of(covariates: str) -> list[list[int]]:
    """Each record as 1 for the intercept, and then -1 or 1 for each covariate."""
    starts = range(0, len(covariates), COVARIATES)
    return [[1, *(2 * int(bit) - 1 for bit in covariates[start : start + COVARIATES])] for start in starts]


@dataclass(frozen=True)
class LogisticRegression(Workload):
    """The inputs are each record's covariates, and the labels. The output is the intercept, and each weight."""

    family = "logistic-regression"
    iterations: int = ranged(1, 4, default=3)

    @property
    def needs(self) -> Needs:
        # Nine rotations take about as long as two multiplications.
        multiplications = (1 + COVARIATES) * (4 * self.iterations - 1)
        least_ring = 4096 if self.iterations <= 2 else 8192
        return Needs(least_ring, 2048 << self.iterations, multiplications, refreshes=multiplications // 3)

    def draw(self, chance: random.Random) -> Sequence[str]:
        """The covariates are fair coins, and the labels follow a logistic model with drawn weights."""
        model = [chance.uniform(-1, 1) for _ in range(1 + COVARIATES)]
        covariates = "".join(chance.choices("01", k=RECORDS * COVARIATES))
        odds = (math.exp(_dot(model, row)) for row in rows_of(covariates))
        return [covariates, "".join("1" if chance.random() < each / (1 + each) else "0" for each in odds)]

    def evaluate(self, inputs: Sequence[str]) -> str:
        """Gradient descent from zero at a rate of 1/256, with 1/2 + z/4 for the sigmoid. Nothing is rounded."""
        rows, weights = rows_of(inputs[0]), [0] * (1 + COVARIATES)
        for done in range(self.iterations):
            targets = ((4 * int(label) - 2) << STEP_BITS * done for label in inputs[1])
            errors = [target - int(_dot(weights, row)) for target, row in zip(targets, rows, strict=True)]
            steps = (int(_dot(errors, column)) for column in zip(*rows, strict=True))
            weights = [(weight << STEP_BITS) + step for weight, step in zip(weights, steps, strict=True)]
        return to_bits(weights, WEIGHT_BITS)
