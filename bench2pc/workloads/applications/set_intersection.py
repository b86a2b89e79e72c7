"""The elements that two sorted sets of `n` numbers share, in order and followed by zeros, and how many they are.

It merges the sets and compares neighbours, as Huang, Evans and Katz do (NDSS 2012). Where a match was found would
tell of the other elements, so the matches are then moved to the front. That takes the place of their shuffle.
"""

import numpy as np
from numpy.typing import NDArray

SMALL, LARGE = 64, 4096
Words = NDArray[np.uint32]


def inputs(rng: np.random.Generator, n: int = SMALL) -> dict[str, Words]:
    pool = rng.choice(2**32, size=2 * n, replace=False).astype(np.uint32)
    return {name: np.sort(rng.choice(pool, size=n, replace=False)) for name in ("ours", "theirs")}


def function(ours: Words, theirs: Words) -> object:
    both = merged(ours, theirs)
    # Of two equal neighbours, exactly one is at an odd place.
    candidates = both[1::2]
    found = (candidates == both[::2]) | np.append(candidates[:-1] == both[2::2], False)
    gaps = np.cumsum(~found, dtype=np.uint32)
    common, distances = np.where(found, candidates, 0), np.where(found, gaps, 0)
    # Each match moves over the gaps before it, by one bit of their number at a time. No two ever meet.
    for bit in range((len(ours) - 1).bit_length()):
        moves = (distances >> bit & 1).astype(bool)
        common, distances = moved(common, moves, 1 << bit), moved(distances, moves, 1 << bit)
    return {"common": common, "size": len(ours) - gaps[-1]}


def merged(ours: Words, theirs: Words) -> Words:
    """Batcher's bitonic merge."""
    length = len(ours) + len(theirs)
    padding = np.full((1 << (length - 1).bit_length()) - length, 2**32 - 1, dtype=np.uint32)
    values = np.concatenate([ours, padding, theirs[::-1]])
    for bit in reversed(range((length - 1).bit_length())):
        low, high = values.reshape(-1, 2, 1 << bit).swapaxes(0, 1)
        least = np.minimum(low, high)
        values = np.stack([least, low ^ high ^ least], axis=1)
    return values.ravel()[:length]


def moved(values: Words, moves: NDArray[np.bool_], places: int) -> Words:
    leaving = np.where(moves, values, 0)
    arriving = np.pad(leaving[places:], (0, places))
    after: Words = values ^ leaving ^ arriving
    return after
