"""Folds in which no row is predicted from its own copy, whatever the rows' order."""

import numpy as np
from numpy.typing import NDArray

from ..._selection import Split, near_copies, random_directions
from .standardised import Standardised

# More identical rows than this, with different labels or making up much of the data,
# are no accident: X has few distinct rows, and each must be seen in training.
_FEW_COPIES, _LARGE_SHARE = 10, 0.05


def fold_units(X: Standardised, y: NDArray, weight: NDArray) -> NDArray:
    """Return a number for each row, which its copies and near copies share.

    A fit finds near copies only among many columns, where a linear model could memorise
    them. Neighbours memorise in any number, and by these distances.
    """
    hashes, known = X.hashes, X.hashes[X.distinct]
    points = X.project(random_directions(X.n_columns))[X.distinct]
    place = np.minimum(known.searchsorted(hashes), len(known) - 1)
    leaders = known[near_copies(points, y[X.distinct])]
    near = np.where(known[place] == hashes, leaders[place], hashes)

    is_used = weight > 0
    _, first, copy = np.unique(hashes, return_index=True, return_inverse=True)
    sizes = np.bincount(copy, is_used)
    is_mixed = np.bincount(copy, (y != y[first].take(copy)) * is_used) > 0
    is_common = (sizes > _FEW_COPIES) & (
        is_mixed | (sizes > _LARGE_SHARE * sizes.sum())
    )
    units = np.unique(near, return_inverse=True)[1]
    are_too_few = len(np.unique(units[is_used])) < 2 * y[is_used].max() + 3
    is_apart = is_common.take(copy) | ~is_used | are_too_few
    return np.where(is_apart, len(y) + np.lexsort((y, hashes)).argsort(), units)


def check_partition(folds: list[Split], n_rows: int) -> None:
    """Refuse folds that do not give each row one out-of-fold prediction."""
    held_out = np.concatenate([test for _, test in folds])
    if (np.bincount(held_out, minlength=n_rows) != 1).any():
        raise ValueError(
            "To audit labels, cv must hold out each row exactly once, as KFold does. "
            "For later rows in time, pass a fitted model: "
            "estimator=FrozenEstimator(model)."
        )
