"""How many of `n` reviewers have their mean rating in each half star. Each party has 50 of everyone's 100 ratings."""

import numpy as np
from numpy.typing import NDArray

SMALL, LARGE = 16, 1024
RATINGS = 100
Words = NDArray[np.uint32]


def inputs(rng: np.random.Generator, n: int = SMALL) -> dict[str, Words]:
    ratings = (1 + rng.binomial(4, rng.random((n, 1)), size=(n, RATINGS))).astype(np.uint32)
    return {"ours": ratings[:, : RATINGS // 2], "theirs": ratings[:, RATINGS // 2 :]}


def function(ours: Words, theirs: Words) -> object:
    totals = (ours + theirs).sum(axis=1, dtype=np.uint32)
    # The totals at which the mean reaches 1.5, 2, and so on up to 5. They save a division for each reviewer.
    edges = np.arange(3, 11, dtype=np.uint32) * (RATINGS // 2)
    below = (totals < edges[:, None]).sum(axis=1, dtype=np.uint32)
    return np.diff(below, prepend=np.uint32(0), append=np.uint32(len(totals)))
