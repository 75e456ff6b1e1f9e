"""Judges that look at the shape of X. Each gives out-of-fold probabilities.

They come as (classes, rows). A model that is fitted to predict the labels learns their
systematic errors too; class means are too rigid for that, and neighbours see what no
line separates.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import softmax
from sklearn.neighbors import NearestNeighbors

from ..search import Fold
from .standardised import Standardised

# Scores with a wider spread than this are scaled down to it: Gaussians are too sure.
_USUAL_SPREAD = 5.0
_NEIGHBOURS = 20
_MOST_REFERENCES = 4_000  # rows to seek neighbours among, which keeps the time linear
_PRIOR_VOTES = 0.5  # of the class frequencies, to 1 of the neighbours
# Rows are compared by direction, which brings outliers home. A further coordinate of
# this size keeps what their length says; it is larger where directions are few.
_LIFT = 0.1


def class_means(
    X: Standardised,
    y: NDArray,
    weight: NDArray,
    frequencies: NDArray,
    folds: list[Fold],
    are_typical: bool = True,
) -> NDArray:
    """Judge by the distance to each class's mean, under one shrunk covariance.

    Unless the rows with weight `are_typical` of X, it is the covariance of all of X.
    """
    k, weight = len(frequencies), weight * X.tameness
    scores = np.empty((k, len(y)))
    for train, test in folds:
        train = train[weight[train] > 0]
        totals = np.bincount(y[train], weight[train], k)
        means = X.sums(y, weight, k, train) / np.where(totals > 0, totals, 1)[:, None]
        shares = totals / (totals.sum() or 1) if are_typical else np.zeros(k)
        directions = X.discriminants(means, shares)
        scores[:, test] = X.project(directions, test)
        scores[:, test] -= np.vecdot(directions, means)[:, None] / 2
    scores -= scores.mean(axis=0)
    spread = np.average(np.sqrt((scores**2).mean(axis=0)), weights=weight)
    scores *= _USUAL_SPREAD / max(spread, _USUAL_SPREAD)
    return softmax(scores + np.log(frequencies)[:, None], axis=0)


def neighbours(
    X: Standardised,
    directions: NDArray,
    copies: NDArray,
    y: NDArray,
    weight: NDArray,
    frequencies: NDArray,
    folds: list[Fold],
) -> NDArray:
    """Judge by the votes of the rows that are nearest along some directions."""
    points = X.project(directions).T
    size = np.sqrt(np.average(np.vecdot(points, points), weights=weight * X.tameness))
    points = np.column_stack(
        [points, np.full(len(points), max(_LIFT, 1 / len(directions)) * size + 1e-100)]
    )
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    k, votes = len(frequencies), np.zeros((len(frequencies), len(y)))
    for train, test in folds:
        train = train[weight[train] > 0]
        if not len(train):
            continue
        # Copies of a row vote as one, so that whole weights equal repeats.
        _, first, voter = np.unique(
            copies[train], return_index=True, return_inverse=True
        )
        shares = weight[train] / np.bincount(voter, weight[train]).take(voter)
        ballots = sparse.csr_array((shares, (voter, y[train])), (len(first), k))
        kept = np.random.default_rng(0).permutation(len(first))[:_MOST_REFERENCES]
        kept.sort()
        n_near = min(_NEIGHBOURS, -(-len(kept) // (2 * k)))
        index = NearestNeighbors(n_neighbors=n_near, algorithm="brute")
        near = index.fit(points[train[first[kept]]]).kneighbors(
            points[test], None, False
        )
        says = 1 / (np.arange(n_near) + n_near / 5)  # the nearer, the more
        entries = np.tile(says / says.sum(), len(test)), kept[near].ravel()
        starts = np.arange(len(test) + 1) * n_near
        tally = sparse.csr_array((*entries, starts), (len(test), len(first))) @ ballots
        votes[:, test] = tally.toarray().T
    return (votes + _PRIOR_VOTES * frequencies[:, None]) / (1 + _PRIOR_VOTES)
