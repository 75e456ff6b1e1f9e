"""Tests of whether predictors bear on the labels at all, and in the right order."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from ..._rows import row_blocks
from .._labels import AuditLabels

# The normal quantile of a one-sided test at the level 0.01, and the rows that it needs.
_SKILL_QUANTILE, _FEWEST_TESTED_ROWS = 2.33, 20
_ORDER_QUANTILE = 3.09  # the normal quantile of a one-sided test at the level 0.001


def has_skill(scores: NDArray, labels: AuditLabels) -> bool:
    """Test whether any predictor scores the labels above labels that are shuffled."""
    vote, weight, total = labels.vote, labels.weight, labels.weight.sum()
    if total < _FEWEST_TESTED_ROWS:
        return len(scores) > 0
    shares = np.bincount(vote, weight, labels.n_classes) / total
    for predictor in scores:
        means = (predictor @ weight.astype(scores.dtype) / total)[:, None]
        gain = variance = 0.0
        for part in row_blocks(len(vote), len(shares)):
            block = predictor[:, part] - means
            block -= shares @ block
            gain += block[vote[part], np.arange(block.shape[1])] @ weight[part]
            variance += shares @ block**2 @ weight[part]
        # Each pair of rows enters the scores of both, which doubles the variance.
        if gain > _SKILL_QUANTILE * (2 * variance) ** 0.5 + 1e-6 * total:
            return True
    return False


def better_order(labels: NDArray, predicted: NDArray, k: int) -> NDArray | None:
    """Return the predicted class that goes with each label, if plainly not itself.

    That is so if another order gets most of the affected rows right, and more than
    twice as many as this one, by more than chance. A real confusion of two classes, or
    a rare class that is never predicted, does not come near that.
    """
    counts = np.bincount(labels * k + predicted, minlength=k * k).reshape(k, k)
    columns = linear_sum_assignment(counts + np.eye(k) / 2, maximize=True)[1]
    moved = np.flatnonzero(columns != np.arange(k))
    n_new, n_old = counts[moved, columns[moved]].sum(), counts[moved, moved].sum()
    # A predictor that says the same of all rows gains nothing over this.
    by_chance = counts.sum(axis=1)[moved] @ counts.sum(axis=0)[columns[moved]]
    to_beat = max(n_old, by_chance / counts.sum())
    is_large = n_new > 2 * n_old and 2 * n_new > counts[moved].sum()
    error = (to_beat * (1 - n_new / counts.sum()) + n_old + 1) ** 0.5
    return columns if is_large and n_new - to_beat > _ORDER_QUANTILE * error else None
