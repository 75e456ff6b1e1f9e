"""Turn a `cv` parameter into folds."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedKFold, check_cv

from .._checks import check_count

Fold = tuple[NDArray, NDArray]  # the rows to train on, and the rows held out


def make_folds(
    cv: Any,
    X: Any,
    y: NDArray,
    weight: NDArray | None,
    split_params: dict[str, Any],
) -> list[Fold]:
    """Split rows with the class indices `y`; `split_params` go to the splitter."""
    split_params = {k: v for k, v in split_params.items() if v is not None}
    if split_params and (isinstance(cv, str) or not hasattr(cv, "split")):
        raise ValueError(
            f"{sorted(split_params)} can only go to a splitter, such as "
            "cv=StratifiedGroupKFold(), and cv is not one."
        )
    if cv is None or isinstance(cv, Integral):
        return _stratify(y, weight, 5 if cv is None else check_count(cv, "cv", 2))
    rows = np.arange(len(y))
    splits = check_cv(cv).split(X, y, **split_params)
    try:
        folds = [(rows[train], rows[test]) for train, test in splits]
    except IndexError as error:
        raise ValueError(f"cv names rows that X does not have ({error}).") from error
    if not folds:
        raise ValueError("cv gave no splits. A generator can be used only once.")
    return folds


def check_partition(folds: list[Fold], n_rows: int) -> None:
    """Refuse folds that do not give each row one out-of-fold prediction."""
    held_out = np.concatenate([test for _, test in folds])
    if (np.bincount(held_out, minlength=n_rows) != 1).any():
        raise ValueError(
            "To audit labels, cv must hold out each row exactly once, as KFold does."
        )


def _stratify(y: NDArray, weight: NDArray | None, n_folds: int) -> list[Fold]:
    """Split as `StratifiedKFold`, but deal out in turn the rows that it cannot take."""
    counts = np.ones(len(y), bool) if weight is None else weight > 0
    is_common = counts & (np.bincount(y, counts).take(y) >= n_folds)
    common, others = np.flatnonzero(is_common), np.flatnonzero(~is_common)
    fold_of = np.empty(len(y), int)
    in_turn = others[np.lexsort((y[others], ~counts[others]))]
    fold_of[in_turn] = np.arange(len(others)) % n_folds
    if len(common):
        for i, (_, test) in enumerate(
            StratifiedKFold(n_folds).split(common, y[common])
        ):
            fold_of[common[test]] = i
    return [
        (np.flatnonzero(fold_of != i), np.flatnonzero(fold_of == i))
        for i in np.unique(fold_of)
    ]
