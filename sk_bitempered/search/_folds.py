"""Turn a `cv` parameter into folds."""

from inspect import signature
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import check_cv

from .._selection import Copies, Folds, deal, deal_counts
from .._validation import check_count, check_row_count, encode_groups


def is_count(cv: Any) -> bool:
    """Tell whether `cv` leaves the folds to us."""
    return cv is None or isinstance(cv, Integral)


def make_folds(
    cv: Any, X: Any, y: NDArray, params: dict[str, Any], copies: Copies
) -> Folds:
    """Split rows with the class indices `y`; `params`, such as groups, go to `cv`.

    Where `cv` is a count, each group or else each set of `copies` stays together.
    """
    params = {name: value for name, value in params.items() if value is not None}
    _check_params(cv, params)
    if is_count(cv):
        n_folds = 5 if cv is None else check_count(cv, "cv", 2)
        return _deal(n_folds, y, params.get("groups"), copies)
    rows = np.arange(len(y))
    splits = check_cv(cv).split(X, y, **params)
    try:
        folds = [(rows[train], rows[test]) for train, test in splits]
    except IndexError as error:
        raise ValueError(f"cv names rows that X does not have ({error}).") from error
    if not folds:
        raise ValueError("cv gave no splits. A generator can be used only once.")
    return Folds(folds)


def _check_params(cv: Any, params: dict[str, Any]) -> None:
    unknown = set(params) - {"groups"}
    if hasattr(cv, "split") and not isinstance(cv, str):
        taken = signature(cv.split).parameters
        takes_any = any(p.kind is p.VAR_KEYWORD for p in taken.values())
        unknown = set() if takes_any else unknown - set(taken)
    elif "groups" in params and not is_count(cv):
        raise ValueError("groups cannot be used where cv is a list of splits.")
    if unknown:
        raise TypeError(f"fit() got an unexpected keyword argument {min(unknown)!r}.")


def _deal(n_folds: int, y: NDArray, groups: Any, copies: Copies) -> Folds:
    units, is_used = copies.rank, copies.weight > 0
    if groups is not None:
        groups = encode_groups(groups)
        check_row_count(groups.shape, "groups", len(y))
        # A group is known by its first row in rank, so that its name does not matter.
        groups = np.unique(groups, return_inverse=True)[1]
        order = np.lexsort((units, ~is_used))
        units = np.unique(groups[order], return_index=True)[1].take(groups)
    elif copies.are_counts:
        return deal_counts(units, y, copies.weight, n_folds)
    elif np.ptp(units[is_used]) == 0:  # X is constant
        units = np.arange(len(y))
    if np.ptp(units) == 0:
        raise ValueError(
            "Cross-validation needs more than 1 sample, and more than 1 group."
        )
    return deal(units, y, is_used, n_folds, by_size=groups is not None)
