"""Four rounds of Lloyd's algorithm for five clusters, on `n` points in the plane. Each party has half of them."""

import numpy as np
from numpy.typing import NDArray

SMALL, LARGE = 16, 200
CLUSTERS, ROUNDS = 5, 4
Words = NDArray[np.uint32]


def inputs(rng: np.random.Generator, n: int = SMALL) -> dict[str, Words]:
    if n < CLUSTERS:
        raise ValueError(f"n must be at least {CLUSTERS}")
    points = rng.integers(2**15, size=(n, 2), dtype=np.uint32)
    return {"ours": points[: n // 2], "theirs": points[n // 2 :]}


def function(ours: Words, theirs: Words) -> object:
    points = np.concatenate([ours, theirs])
    centres = points[:CLUSTERS]
    for _ in range(ROUNDS):
        distances = ((points - centres[:, None]) ** 2).sum(axis=2, dtype=np.uint32)
        members = (distances.argmin(axis=0) == np.arange(CLUSTERS)[:, None]).astype(np.uint32)
        sizes = members.sum(axis=1, dtype=np.uint32, keepdims=True)
        centres = np.where(sizes == 0, centres, members @ points // sizes)
    return centres
