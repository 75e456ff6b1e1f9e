"""Folds in which no row is vouched for by its own copy, whatever the rows' order."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._validation import check_row_count, encode_groups
from ...search import Fold, make_folds
from .copies import near_copies
from .standardised import Standardised

# More identical rows than this, with different labels or making up much of the data,
# are no accident: X has few distinct rows, and each must be seen in training.
_FEW_COPIES, _LARGE_SHARE = 10, 0.05


def deal_folds(
    n_folds: Any, X: Standardised, y: NDArray, weight: NDArray, params: dict[str, Any]
) -> list[Fold]:
    """Return stratified folds that keep each group whole, or else each set of copies.

    Rows are dealt in the order of their hashes, and classes in the order in which they
    then appear. So neither the rows' order nor the classes' names move a row's fold.
    """
    hashes, groups = X.hashes, params.get("groups")
    near = near_copies(X, y) if groups is None else hashes
    order = np.lexsort((y, hashes, weight == 0))
    _, first, y = np.unique(y[order], return_index=True, return_inverse=True)
    y, weight = np.argsort(np.argsort(first))[y], weight[order]
    if groups is not None:
        groups = encode_groups(groups)
        check_row_count(groups.shape, "groups", len(y))
        params = params | {"groups": groups[order]}
    units = _units(hashes[order], near[order], y, weight > 0)
    folds = make_folds(n_folds, None, y, weight, params, units)
    return [(np.sort(order[train]), np.sort(order[test])) for train, test in folds]


def _units(hashes: NDArray, near: NDArray, y: NDArray, is_used: NDArray) -> NDArray:
    """Return a number for each row that its copies share, so as to share its fold."""
    _, first, copy = np.unique(hashes, return_index=True, return_inverse=True)
    sizes = np.bincount(copy, is_used)
    is_mixed = np.bincount(copy, (y != y[first].take(copy)) * is_used) > 0
    is_common = (sizes > _FEW_COPIES) & (
        is_mixed | (sizes > _LARGE_SHARE * sizes.sum())
    )
    units = np.unique(near, return_inverse=True)[1]
    are_too_few = len(np.unique(units[is_used])) < 2 * y[is_used].max() + 3
    is_apart = is_common.take(copy) | ~is_used | are_too_few
    return np.where(is_apart, len(y) + np.arange(len(y)), units)


def check_partition(folds: list[Fold], n_rows: int) -> None:
    """Refuse folds that do not give each row one out-of-fold prediction."""
    held_out = np.concatenate([test for _, test in folds])
    if (np.bincount(held_out, minlength=n_rows) != 1).any():
        raise ValueError(
            "To audit labels, cv must hold out each row exactly once, as KFold does. "
            "For later rows in time, pass a fitted model: "
            "estimator=FrozenEstimator(model)."
        )
