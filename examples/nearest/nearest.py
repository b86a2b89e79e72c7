"""The least squared distance between one party's sample and the rows of the other's database."""

import numpy as np


def inputs(rng, n=512):
    return {
        "database": rng.integers(256, size=(n, 4), dtype=np.uint32),
        "sample": rng.integers(256, size=4, dtype=np.uint32),
    }


def function(database, sample):
    return ((database - sample) ** 2).sum(axis=1, dtype=np.uint32).min()
