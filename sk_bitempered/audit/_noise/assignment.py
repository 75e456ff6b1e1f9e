"""A predictor of a row's class from who was given the row.

Work is often assigned in batches of a sorted file, or to specialists. An annotator then
sees mostly one class, and without this predictor that would pass for a bias.
"""

import numpy as np
from numpy.typing import NDArray

from .._labels import Annotations, AuditLabels, sum_by


def assignment_scores(labels: AuditLabels, dtype: np.dtype) -> NDArray:
    """Score by what others have said of the other rows of a row's annotators.

    The scores (classes, rows) are logarithms of shares, over the class frequencies.
    Rules take no part, since the noise model describes which rows they fire on.
    """
    k, frequencies = labels.n_classes, labels.frequencies
    table, annotator, label, names = labels.annotations
    kept = np.flatnonzero(~labels.annotations.rules(labels.weight)[annotator])
    people = Annotations(table[:, kept], annotator[kept], label[kept], names)
    n_others, votes = people.counts() - 1, people.votes(k)
    weight = labels.weight * (n_others > 0) / np.maximum(n_others, 1)
    assigned = people.table @ sum_by(people.annotator, len(names)).T
    # For each annotator, the votes on its rows less its own, and k prior rows.
    counts = assigned.T @ (weight * votes).T
    counts[people.annotator, people.label] -= people.table.T @ weight
    counts += k * frequencies
    inverse_totals = 1 / counts.sum(axis=1)
    shares = (assigned @ (counts * inverse_totals[:, None])).T
    # Leave out what the row itself has added to those counts.
    own = votes * (assigned @ inverse_totals) - people.votes(k, inverse_totals)
    scores = np.log(np.maximum(shares - weight * own, 0) / frequencies[:, None] + 1e-9)
    return (scores - scores.mean(axis=0)).astype(dtype)
