"""A predictor of a row's class from who was given the row.

Work is often dealt in batches of a sorted file, or to specialists. An annotator then
sees mostly one class, and without this predictor that would pass for a bias.
"""

import numpy as np
from numpy.typing import NDArray

from .._labels import Annotations, Observed, sum_by


def dealing_scores(observed: Observed, dtype: np.dtype) -> NDArray:
    """Score by what others have said of the other rows of a row's annotators.

    The scores (classes, rows) are logarithms of shares, over the class frequencies.
    Rules take no part: which rows they get is what the noise model says of them.
    """
    k, frequencies = observed.n_classes, observed.frequencies
    table, annotator, label, n_annotators = observed.annotations
    kept = np.flatnonzero(~observed.annotations.rules(observed.weight)[annotator])
    people = Annotations(table[:, kept], annotator[kept], label[kept], n_annotators)
    n_others, votes = people.counts() - 1, people.votes(k)
    weight = observed.weight * (n_others > 0) / np.maximum(n_others, 1)

    given = people.table @ sum_by(people.annotator, n_annotators).T
    counts = given.T @ (weight * votes).T
    counts[people.annotator, people.label] -= people.table.T @ weight
    # Each annotator has k more rows at the class frequencies, and the same say.
    counts += k * frequencies
    say = 1 / counts.sum(axis=1)
    shares = (given @ (counts * say[:, None])).T
    shares -= weight * (votes * (given @ say) - people.votes(k, say))
    scores = np.log(np.maximum(shares, 0) / frequencies[:, None] + 1e-9)
    return (scores - scores.mean(axis=0)).astype(dtype)
