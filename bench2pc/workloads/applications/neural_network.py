"""One party's network scores the other's image of `n` by `n` pixels, in fixed point.

At 28 pixels the layers are those of CryptoNets: five filters of 5 by 5 with a stride of 2, 100 hidden units and 10
scores. The activation is ReLU. A smaller image has fewer hidden units.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

SMALL, LARGE = 6, 28
FILTERS, WINDOW, STRIDE, CLASSES, FRACTION_BITS = 5, 5, 2, 10, 7
Words = NDArray[np.int32]


def inputs(rng: np.random.Generator, n: int = SMALL) -> dict[str, Words]:
    if n < WINDOW - 1:
        raise ValueError(f"n must be at least {WINDOW - 1}")
    features, units = FILTERS * ((n + 1 - WINDOW) // STRIDE + 1) ** 2, n * n // 8 + 2
    shapes = {"filters": (FILTERS, WINDOW * WINDOW), "hidden": (units, features), "last": (CLASSES, units)}
    weights = {name: rng.integers(-128, 128, size=shape, dtype=np.int32) for name, shape in shapes.items()}
    return {"image": rng.integers(256, size=(n, n), dtype=np.int32), **weights}


def function(image: Words, filters: Words, hidden: Words, last: Words) -> object:
    windows = sliding_window_view(np.pad(image, (0, 1)), (WINDOW, WINDOW))[::STRIDE, ::STRIDE]
    features = activated(filters @ windows.reshape(-1, WINDOW * WINDOW).T)
    return last @ activated(hidden @ features.ravel())


def activated(sums: Words) -> Words:
    return (sums >> FRACTION_BITS).clip(min=0)
