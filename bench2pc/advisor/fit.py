"""One measure as a sum of terms, with coefficients from non-negative least squares."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls

Terms = Mapping[str, float]

# However well a fit goes through its cells, none of them is trusted beyond this share.
_LEAST_NOISE = 0.02


@dataclass(frozen=True)
class Estimate:
    value: float
    # How far the value could move without the fit getting worse, and the term that is most to blame for that.
    doubt: float
    open_term: str
    # Below this, a value's errors count as if it were this.
    floor: float


@dataclass(frozen=True)
class Fit:
    coefficients: Terms
    cells: int
    # The median of the cells' relative errors.
    error: float
    floor: float
    # For each term, the largest coefficient with which it alone exceeds no cell. Infinite if it is 0 in all of them.
    _ceilings: NDArray[np.float64]
    # Of the coefficients, in units of their ceilings.
    _covariance: NDArray[np.float64]

    @classmethod
    def of(cls, rows: Sequence[Terms], values: Sequence[float], floor: float) -> "Fit":
        """Cells span many orders of magnitude, so errors are relative to the value, or to `floor` if that is more."""
        weights = 1 / np.maximum(np.abs(values), floor)
        design = np.array([list(row.values()) for row in rows], dtype=float) * weights[:, None]
        target, largest = np.array(values) * weights, design.max(axis=0)
        scales = np.where(largest > 0, largest, 1.0)
        design /= scales
        shares = nnls(design, target, maxiter=100 * design.shape[1])[0]
        errors = np.abs(design @ shares - target)
        noise = max(_LEAST_NOISE, float(np.median(errors)))
        # The identity says that a coefficient lies below its ceiling, which is all that is known where cells are few.
        covariance = np.linalg.inv(design.T @ design / noise**2 + np.identity(len(scales))).astype(np.float64)
        coefficients = dict(zip(rows[0], (shares / scales).tolist(), strict=True))
        ceilings = np.where(largest > 0, 1 / scales, math.inf)
        return cls(coefficients, len(rows), float(np.median(errors)), floor, ceilings, covariance)

    def estimate(self, terms: Terms) -> Estimate:
        names = list(self.coefficients)
        value = sum(self.coefficients[name] * terms[name] for name in names)
        reach = np.array([terms[name] and terms[name] * most for name, most in zip(names, self._ceilings, strict=True)])
        open_term = names[int(np.argmax(reach * np.sqrt(self._covariance.diagonal())))]
        doubt = math.inf if np.isinf(reach).any() else math.sqrt(reach @ self._covariance @ reach)
        return Estimate(value, doubt, open_term, self.floor)
