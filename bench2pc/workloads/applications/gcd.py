"""The greatest common divisor of each of `n` pairs of numbers, by Stein's algorithm, which needs no division."""

import numpy as np
from numpy.typing import NDArray

SMALL, LARGE = 1, 1024
BITS = 32
Words = NDArray[np.uint32]


def inputs(rng: np.random.Generator, n: int = SMALL) -> dict[str, Words]:
    factors = rng.integers(1, 2**12, size=n, dtype=np.uint32)
    return {name: factors * rng.integers(2**20, size=n, dtype=np.uint32) for name in ("a", "b")}


def function(a: Words, b: Words) -> object:
    shifts = {}
    for places in (16, 8, 4, 2, 1):
        shifts[places] = both_end_in_zeros = (a | b) & (2**places - 1) == 0
        a, b = np.where(both_end_in_zeros, a >> places, a), np.where(both_end_in_zeros, b >> places, b)
    a, b = swapped(a, b, ~is_odd(b))
    # From here on b is odd, and each round takes a bit off one of the two, until a is 0.
    for _ in range(2 * BITS - 1):
        odd = is_odd(a)
        a, b = swapped(a, b, odd & (a < b))
        a = (a - np.where(odd, b, 0)) // 2
    for places, shifted in shifts.items():
        b = np.where(shifted, b << places, b)
    return b


def is_odd(numbers: Words) -> NDArray[np.bool_]:
    return (numbers & 1).astype(np.bool_)


def swapped(a: Words, b: Words, swaps: NDArray[np.bool_]) -> tuple[Words, Words]:
    change = np.where(swaps, a ^ b, 0)
    return a ^ change, b ^ change
