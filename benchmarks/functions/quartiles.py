"""The quartiles of the union of two lists of `n` salaries."""

import numpy as np


def inputs(rng, n=1000):
    return {name: rng.integers(10**6, size=n, dtype=np.uint32) for name in ("ours", "theirs")}


def function(ours, theirs):
    both = np.sort(np.concatenate([ours, theirs]))
    return both[len(both) // 4 :: len(both) // 4][:3]
