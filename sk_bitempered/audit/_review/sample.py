"""Which rows go to a reviewer, and which of the reviewed ones are a random sample.

Most rows to review come from the start of one fixed shuffle, the drawing order. That
start is a simple random sample, whatever else was reviewed and in however many rounds,
and it can be told from the reviewed rows alone. The shuffle goes by the rows' index if
they have one, so sorting or dropping rows leaves a start a start.
"""

import numpy as np
from numpy.typing import NDArray

from ..._sheet import stable_hashes

_SUSPECT_EVERY = 5  # one row in so many is a top suspect
_QUANTILE = 1.96  # times the root of 1 / n, the greatest width of a 95% interval


def drawing_order(n_rows: int, hashes: NDArray | None = None) -> NDArray:
    """Return the row numbers in the order of these hashes, or else of their own."""
    return np.argsort(stable_hashes(np.arange(n_rows)) if hashes is None else hashes)


def rows_to_review(
    quality: NDArray, is_open: NDArray, n: int, order: NDArray
) -> NDArray:
    """Return `n` open rows, in an order of which any start is a fair mix too."""
    by_suspicion = np.argsort(quality, kind="stable")
    queues = [iter(rows[is_open[rows]][:n].tolist()) for rows in (order, by_suspicion)]
    chosen: dict[int, None] = {}
    for turn in range(min(n, int(is_open.sum()))):
        queue = queues[turn % _SUSPECT_EVERY == 0]
        chosen[next(row for row in queue if row not in chosen)] = None
    return np.fromiter(chosen, np.intp)


def random_sample(is_known: NDArray, is_counted: NDArray, order: NDArray) -> NDArray:
    """Return the start of the order that will give the narrowest interval.

    It may hold rows whose truth is not known, each of which widens the interval by its
    share of the sample. The choice looks at which rows were reviewed, never at how.
    """
    order = order[is_counted[order]]
    widths = interval_widths(is_known[order], len(order))
    if not len(order) or widths.min() >= widths[-1] - 1e-12:
        return order[:0]  # the known rows alone say as much
    return order[: widths.argmin() + 1]


def sample_of_new_rows(
    is_known: NDArray, is_counted: NDArray, order: NDArray
) -> NDArray:
    """Return the same for a share of all the rows that these were drawn from."""
    order = order[is_counted[order]]
    widths = interval_widths(is_known[order], np.inf)
    return order[: (widths.argmin() + 1) * (widths.min() < 1)]


def interval_widths(is_known: NDArray, n_rows: float) -> NDArray:
    """Return about how wide an interval each start of these rows would give."""
    sizes = np.arange(1, len(is_known) + 1)
    sampling = _QUANTILE * np.sqrt(1 / sizes - 1 / max(n_rows, 1))
    return np.cumsum(~is_known) / sizes + sampling
