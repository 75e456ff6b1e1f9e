"""How far each annotator is a source of its own, and not a copy of others."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .rows import Observed

_MOST_PAIRS = 5_000_000  # of answers to one row; rows beyond these would add little


def independence(observed: Observed, reference: NDArray) -> NDArray:
    """Return 1 / (1 + Σ_b overlap_ab · r²_ab) for each annotator a.

    r_ab is the correlation of the errors of a and b against the `reference` classes, and
    overlap_ab is the share of a's rows that b has answered. So m copies of one source
    count 1 / m each, and annotators who err apart count in full.
    """
    annotations, weight = observed.annotations, observed.weight
    step = max(int(np.square(annotations.counts()[weight > 0]).sum()) // _MOST_PAIRS, 1)
    kept = np.flatnonzero(weight)[::step]
    rows, annotators, labels = annotations.take(kept).answers()
    shape, weight = (len(kept), annotations.n_annotators), weight[kept][rows]
    n_answers = np.bincount(annotators, weight, shape[1]) + 1e-300
    errors = 1.0 * (labels != reference[kept][rows])
    errors -= (np.bincount(annotators, weight * errors, shape[1]) / n_answers)[
        annotators
    ]

    def by_pair(left: NDArray, right: NDArray) -> sparse.csr_array:
        one, other = (
            sparse.csr_array((values, (rows, annotators)), shape)
            for values in (weight * left, right)
        )
        return (one.T @ other).tocsr()

    ones, squares = np.ones(len(rows)), errors**2
    overlap = by_pair(ones, ones).tocoo()
    a, b = overlap.coords
    variances = by_pair(squares, ones)
    product = variances[a, b] * variances[b, a]
    # A row's product with itself is left out, or a few shared rows would look alike.
    own = by_pair(squares, squares)[a, b]
    is_defined = (a != b) & (product - own > 1e-9 * product)
    explained = np.divide(
        by_pair(errors, errors)[a, b] ** 2 - own,
        product - own,
        out=np.zeros(len(a)),
        where=is_defined,
    )
    copies = np.bincount(a, overlap.data * explained, shape[1]) / n_answers
    return 1 / (1 + np.maximum(copies, 0))
