"""Each application against the plainest way to compute the same, on Python's own integers."""

import itertools
import math
import runpy

import numpy as np
import pytest

from bench2pc.workloads.applications import FILES


def distance(one, other):
    return sum((a - b) ** 2 for a, b in zip(one, other, strict=True))


def dense(weights, values):
    return [sum(a * b for a, b in zip(row, values, strict=True)) for row in weights]


def network(image, filters, hidden, last):
    padded = [[*row, 0] for row in [*image, [0] * len(image)]]
    corners = list(itertools.product(range(0, len(padded) - 4, 2), repeat=2))
    windows = [[padded[y + down][x + right] for down in range(5) for right in range(5)] for y, x in corners]
    features = [max(0, each // 128) for own in filters for each in dense(windows, own)]
    return dense(last, [max(0, each // 128) for each in dense(hidden, features)])


def k_means(ours, theirs):
    centres = (ours + theirs)[:5]
    for _ in range(4):
        clusters = [[] for _ in centres]
        for point in ours + theirs:
            distances = [distance(point, centre) for centre in centres]
            clusters[distances.index(min(distances))].append(point)
        means = [[sum(axis) // len(own) for axis in zip(*own, strict=True)] for own in clusters]
        centres = [new or old for new, old in zip(means, centres, strict=True)]
    return centres


def histogram(ours, theirs):
    buckets = [int(2 * (sum(a + b) / 100 - 1) + 1e-9) for a, b in zip(ours, theirs, strict=True)]
    return [buckets.count(bucket) for bucket in range(9)]


def statistics(ours, theirs):
    mean = sum(both := ours + theirs) // len(both)
    return {"mean": mean, "variance": sum((each - mean) ** 2 for each in both) // len(both)}


def intersection(ours, theirs):
    common = sorted({*ours} & {*theirs})
    return {"common": common + [0] * (len(ours) - len(common)), "size": len(common)}


PLAIN = {
    "biometric-matching": lambda database, sample: min(distance(row, sample) for row in database),
    "database-merge": statistics,
    "gcd": lambda a, b: list(map(math.gcd, a, b)),
    "histogram": histogram,
    "inner-product": lambda a, b: dense([a], b)[0] % 2**32,
    "k-means": k_means,
    "neural-network": network,
    "set-intersection": intersection,
}


def listed(arrays):
    return {name: each.tolist() for name, each in arrays.items()} if isinstance(arrays, dict) else arrays.tolist()


def check(name, arrays):
    with np.errstate(all="ignore"):
        assert listed(runpy.run_path(FILES[name])["function"](**arrays)) == PLAIN[name](**listed(arrays))


@pytest.mark.parametrize("name", FILES)
def test_an_application_computes_what_it_says(name):
    own = runpy.run_path(FILES[name])
    for seed, n in enumerate([own["SMALL"], own["LARGE"], 5, 7, 13, 33]):
        check(name, own["inputs"](np.random.default_rng(seed), n))


def test_gcd_has_enough_rounds_for_the_slowest_pairs():
    ends = [0, 1, 2, 3, 2**31 - 1, 2**31, 2**31 + 1, 3 << 30, 2**32 - 2, 2**32 - 1, 1836311903, 2971215073]
    a, b = np.array(list(itertools.product(ends, repeat=2)), dtype=np.uint32).T
    check("gcd", {"a": a, "b": b})


def test_sets_may_have_the_least_and_the_greatest_number():
    for ours, theirs in itertools.product(itertools.combinations([0, 1, 5, 2**32 - 2, 2**32 - 1], 3), repeat=2):
        check("set-intersection", {"ours": np.uint32(ours), "theirs": np.uint32(theirs)})
