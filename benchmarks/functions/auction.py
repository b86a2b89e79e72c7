"""The winner and the second price of each of `n` sealed auctions. Each party has 16 of the bids for each."""

import numpy as np


def inputs(rng, n=256):
    return {name: rng.integers(2**20, size=(n, 16), dtype=np.uint32) for name in ("ours", "theirs")}


def function(ours, theirs):
    bids = np.concatenate([ours, theirs], axis=1)
    winners = bids.argmax(axis=1)
    others = np.where(np.arange(32) == winners[:, None], 0, bids)
    return {"winners": winners.astype(np.uint8), "prices": others.max(axis=1)}
