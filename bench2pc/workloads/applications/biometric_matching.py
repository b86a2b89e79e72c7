"""The least squared distance between one party's sample of four features and the other's `n` rows."""

import numpy as np
from numpy.typing import NDArray

SMALL, LARGE = 128, 16_384
Words = NDArray[np.uint32]


def inputs(rng: np.random.Generator, n: int = SMALL) -> dict[str, Words]:
    return {
        "database": rng.integers(256, size=(n, 4), dtype=np.uint32),
        "sample": rng.integers(256, size=4, dtype=np.uint32),
    }


def function(database: Words, sample: Words) -> object:
    return ((database - sample) ** 2).sum(axis=1, dtype=np.uint32).min()
