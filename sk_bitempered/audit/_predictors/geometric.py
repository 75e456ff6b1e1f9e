"""Out-of-fold predictors that go by distances. Their scores are (classes, rows).

A model that is fitted to predict the labels learns their systematic errors too. Class
means are too rigid for that, and neighbours see what no line separates.
"""

from threading import Lock

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from ..._rows import dense, row_blocks
from ..._selection import Split
from .standardised import Standardised

_NEIGHBOURS = 30
_MOST_REFERENCES = 4_000  # rows to seek neighbours among, which keeps the time linear
# scikit-learn's search sets and restores BLAS's thread limit for the whole process. Two
# that overlap would leave it at one thread.
_ONE_SEARCH_AT_A_TIME = Lock()


def class_means(
    X: Standardised, memberships: sparse.csc_array, folds: list[Split]
) -> NDArray:
    """Score by the distance to each class's mean; `memberships` is (classes, rows)."""
    k = memberships.shape[0]
    masks = [
        np.bincount(train, minlength=X.n_rows).astype(X.dtype) for train, _ in folds
    ]
    sums = np.zeros((len(folds), k, X.n_columns))
    for part in X.blocks(k):
        block, block_memberships = X.rows(part), memberships[:, part].astype(X.dtype)
        for class_sums, mask in zip(sums, masks, strict=True):
            class_sums += dense((block_memberships * mask[part]) @ block)

    scores = np.empty((k, X.n_rows), X.dtype)
    for class_sums, mask, (_, test) in zip(sums, masks, folds, strict=True):
        totals = (memberships @ mask.astype(float))[:, None]
        centre = class_sums.sum(axis=0) / (totals.sum() or 1)
        # One more row at the centre gives a mean to a class that the fold lacks.
        offsets = (class_sums - totals * centre) / (totals + 1)
        biases = offsets @ centre + np.vecdot(offsets, offsets) / 2
        columns = np.ascontiguousarray(offsets.T, X.dtype)
        for part in row_blocks(len(test), k, X.entries_per_row):
            scores[:, test[part]] = (X.rows(test[part]) @ columns - biases).T
    return scores


def neighbours(
    X: Standardised, y: NDArray, weight: NDArray, k: int, folds: list[Split]
) -> NDArray:
    """Return the votes of the rows nearest in angle; the r-th counts 1 / √r.

    Identical rows vote as one, so that whole weights equal repeats.
    """
    points = X.components
    # A further coordinate of the rows' typical length keeps what their length says,
    # while no row, however far out, lies more than a right angle from the centre.
    typical = np.sqrt(np.square(points[X.distinct]).sum(axis=1).mean())
    points = np.column_stack([points, np.full(len(points), typical or 1, X.dtype)])
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    votes = np.zeros((k, len(y)), X.dtype)
    for train, test in folds:
        train = train[weight[train] > 0]
        if not (len(train) and len(test)):
            continue
        _, first, voter = np.unique(
            X.hashes[train], return_index=True, return_inverse=True
        )
        shares = weight[train] / np.bincount(voter, weight[train]).take(voter)
        ballots = sparse.csr_array((shares, (voter, y[train])), (len(first), k))
        references = train[first[:_MOST_REFERENCES]]
        n_near = min(_NEIGHBOURS, -(-len(references) // (2 * k)))
        finder = NearestNeighbors(n_neighbors=n_near, algorithm="brute")
        with _ONE_SEARCH_AT_A_TIME:
            near = finder.fit(points[references]).kneighbors(points[test])[1]
        by_rank = np.arange(1, n_near + 1) ** -0.5
        for part in row_blocks(len(test), 1, max(n_near, k)):
            n_rows = part.stop - part.start
            entries = np.tile(by_rank, n_rows), near[part].ravel()
            starts = np.arange(n_rows + 1) * n_near
            tally = sparse.csr_array((*entries, starts), (n_rows, len(first)))
            votes[:, test[part]] = (tally @ ballots).toarray().T
    return votes
