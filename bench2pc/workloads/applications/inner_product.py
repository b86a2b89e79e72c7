"""The inner product of `n` numbers from each party, modulo 2^32."""

import numpy as np
from numpy.typing import NDArray

SMALL, LARGE = 128, 16_384
Words = NDArray[np.uint32]


def inputs(rng: np.random.Generator, n: int = SMALL) -> dict[str, Words]:
    return {name: rng.integers(2**32, size=n, dtype=np.uint32) for name in ("a", "b")}


def function(a: Words, b: Words) -> object:
    return a @ b
