"""The mean and the variance of one attribute, over the union of two databases of `n` records. Both round down."""

import numpy as np
from numpy.typing import NDArray

SMALL, LARGE = 100, 10_000
Words = NDArray[np.uint32]


def inputs(rng: np.random.Generator, n: int = SMALL) -> dict[str, Words]:
    return {name: rng.integers(256, size=n, dtype=np.uint32) for name in ("ours", "theirs")}


def function(ours: Words, theirs: Words) -> object:
    merged = np.concatenate([ours, theirs])
    mean = merged.sum(dtype=np.uint32) // len(merged)
    deviations = merged - mean
    return {"mean": mean, "variance": deviations @ deviations // len(merged)}
