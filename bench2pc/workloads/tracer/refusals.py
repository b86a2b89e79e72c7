"""What a function on secrets cannot do, and what to write instead."""

_FLOAT = "Keep to integers: use // for /, and scale fractions by a power of two, as in (x * 256) // n"
_BRANCH = (
    "Compute both results, and choose with np.where(condition, a, b). "
    "For and, or, not, min and max, write &, |, ~, np.minimum and np.maximum. Give a loop a public number of rounds"
)
_INDEX = "Compare it with every place instead, as in np.where(np.arange(len(table)) == index, table, 0).sum()"
_SIZE = "Keep the size public: zero what is not wanted with np.where(mask, x, 0), and count with mask.sum()"
_STORE = (
    "Convert it with x.astype(np.uint32), and join secrets with np.stack or np.concatenate. "
    "To fill an array with them, make it inside the function with np.zeros(..., like=secret)"
)
_COUNT = "Compare with every bin, as in (x[:, None] == np.arange(bins)).sum(axis=0)"

_INSTEAD = {
    "Write x.sum() // x.size, which rounds down": "mean average",
    "Use sums and //, as in ((x - mean) ** 2).sum() // x.size": "std var",
    "Pick from np.sort(x), as in np.sort(x)[len(x) // 2]": "median percentile quantile partition",
    "Sort each key with its place in the low bits, as in np.sort(x * len(x) + np.arange(len(x))) % len(x)": (
        "argsort argpartition lexsort"
    ),
    "Compare the squares, or find the root bit by bit with np.where": "sqrt norm hypot",
    "Mark the shared elements with np.isin(a, b)": "intersect1d setdiff1d union1d",
    "Write it as a loop with a public number of rounds, as the application gcd does": "gcd lcm",
    _COUNT: "bincount histogram at",
    _SIZE: "nonzero flatnonzero argwhere unique extract compress trim_zeros",
    _INDEX: "choose put",
    "Leave it out, as a secret is a whole number already": "round around rint floor ceil trunc",
    "Count the edges at or below it, as in np.searchsorted(edges, x, 'right')": "digitize",
    "Use np.convolve(a, v[::-1], mode)": "correlate",
    "Leave it as an array, and return it": "item tolist tobytes",
    "Convert with astype, and take a number apart with >> and &": "view",
}
_BY_NAME = {name: advice for advice, names in _INSTEAD.items() for name in names.split()}


class UnsupportedError(Exception):
    """Its message lacks the place in the user's file, which the traceback gives."""

    def __init__(self, what: str, instead: str) -> None:
        super().__init__(f"{what}. {instead}.")


def unknown(name: str) -> UnsupportedError:
    fallback = "Build it from the operations that docs/numpy.md lists"
    return UnsupportedError(f"{name} cannot take a secret", _BY_NAME.get(name.rpartition(".")[2], fallback))


def no_integer(dtype: object) -> UnsupportedError:
    mixed = ". Give np.zeros and np.ones a dtype. Do not mix uint64 with a signed type, for which NumPy takes a float"
    return UnsupportedError(f"this gives {dtype}, but a secret is a bool or an integer of 8 to 64 bits", _FLOAT + mixed)


def no_option(name: str, option: str) -> UnsupportedError:
    return UnsupportedError(
        f"{name} has no option {option} on a secret",
        "Leave it out: an assignment does what `out` does, and np.where what `where` does",
    )


def no_output(what: str = "the function returns nothing") -> UnsupportedError:
    return UnsupportedError(what, "Return an array, a tuple of arrays, or a dictionary of named ones")


def branch() -> UnsupportedError:
    return UnsupportedError("a branch depends on a secret", _BRANCH)


def index() -> UnsupportedError:
    return UnsupportedError("an index depends on a secret", _INDEX)


def size() -> UnsupportedError:
    return UnsupportedError("the size of the result depends on a secret", _SIZE)


def opened() -> UnsupportedError:
    """NumPy does not say why it wants a plain value, so this covers each cause."""
    what = "a secret is used as a plain number or array, as by int(), range(), np.int32() or a public array's index"
    return UnsupportedError(what, f"{_STORE}. If it is an index: {_INDEX[0].lower()}{_INDEX[1:]}")
