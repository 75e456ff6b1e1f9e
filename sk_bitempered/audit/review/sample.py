"""Which rows go to a reviewer, and which of the reviewed ones are a random sample.

Most rows to review come from the start of one fixed shuffle of the row numbers. That
start is a simple random sample, whatever else was reviewed and in however many rounds,
and it can be told from the reviewed rows alone.
"""

import numpy as np
from numpy.typing import NDArray

_SUSPECT_EVERY = 5  # one row in so many is a top suspect


def shuffled_rows(n_rows: int) -> NDArray:
    """Return the row numbers in the order of their SplitMix64 hashes.

    Unlike NumPy's generators, that order is the same in every release.
    """
    bits = np.arange(1, n_rows + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
    return np.argsort(bits ^ bits >> np.uint64(31))


def rows_to_review(quality: NDArray, is_open: NDArray, n: int) -> NDArray:
    """Return `n` open rows, in an order of which any start is a fair mix too."""
    by_suspicion, drawn = (
        np.argsort(quality, kind="stable"),
        shuffled_rows(len(quality)),
    )
    queues = [iter(rows[is_open[rows]][:n].tolist()) for rows in (drawn, by_suspicion)]
    chosen: dict[int, None] = {}
    for turn in range(min(n, int(is_open.sum()))):
        queue = queues[turn % _SUSPECT_EVERY == 0]
        chosen[next(row for row in queue if row not in chosen)] = None
    return np.fromiter(chosen, np.intp)


def random_sample(is_known: NDArray, is_counted: NDArray) -> NDArray:
    """Return the start of the shuffle that will give the narrowest interval.

    It may hold rows whose truth is not known, each of which widens the interval by its
    share of the sample. The choice looks at which rows were reviewed, never at how.
    """
    if not is_known.any():
        return np.empty(0, np.intp)
    order = shuffled_rows(len(is_known))
    order = order[is_counted[order]]
    sizes, gaps = np.arange(1, len(order) + 1), np.cumsum(~is_known[order])
    widths = gaps / sizes + 1.96 * np.sqrt(1 / sizes - 1 / max(len(order), 1))
    if not len(order) or widths.min() >= gaps[-1] / sizes[-1] - 1e-12:
        return order[:0]  # the known rows alone say as much
    return order[: widths.argmin() + 1]
