"""The covariances of one party's 8 columns with the other's, over those of `n` rows whose joint score is positive."""

import numpy as np


def inputs(rng, n=2000):
    return {name: rng.integers(-100, 100, size=(n, 8), dtype=np.int32) for name in ("ours", "theirs")}


def function(ours, theirs):
    kept = (ours.sum(axis=1, dtype=np.int32) + theirs.sum(axis=1, dtype=np.int32) > 0)[:, None]
    left, right, count = np.where(kept, ours, 0), np.where(kept, theirs, 0), kept.sum(dtype=np.int32)
    totals = left.sum(axis=0, dtype=np.int32)[:, None] * right.sum(axis=0, dtype=np.int32)
    return (left.T @ right - totals // count) // count
