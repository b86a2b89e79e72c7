"""`n` products of two words that neither party knows."""

import numpy as np


def inputs(rng, n=100_000):
    return {name: rng.integers(2**32, size=n, dtype=np.uint32) for name in ("ours", "theirs")}


def function(ours, theirs):
    left, right = ours + theirs, ours - theirs
    return left @ right
