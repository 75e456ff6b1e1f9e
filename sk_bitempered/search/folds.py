"""Turn a `cv` parameter into folds."""

from inspect import signature
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import check_cv

from .._validation import check_count, check_row_count, encode_groups

Fold = tuple[NDArray, NDArray]  # the rows to train on, and the rows held out


def is_count(cv: Any) -> bool:
    """Tell whether `cv` leaves the folds to us."""
    return cv is None or isinstance(cv, Integral)


def make_folds(
    cv: Any,
    X: Any,
    y: NDArray,
    weight: NDArray | None,
    params: dict[str, Any],
    copies: NDArray | None = None,
) -> list[Fold]:
    """Split rows with the class indices `y`; `params`, such as groups, go to `cv`.

    Where `cv` is a count and there are no groups, rows alike in `copies` stay together.
    """
    params = {name: value for name, value in params.items() if value is not None}
    _check_params(cv, params)
    if is_count(cv):
        units = np.arange(len(y)) if copies is None else copies
        if "groups" in params:
            units = encode_groups(params["groups"])
            check_row_count(units.shape, "groups", len(y))
        return _deal(units, y, weight, 5 if cv is None else check_count(cv, "cv", 2))
    rows = np.arange(len(y))
    splits = check_cv(cv).split(X, y, **params)
    try:
        folds = [(rows[train], rows[test]) for train, test in splits]
    except IndexError as error:
        raise ValueError(f"cv names rows that X does not have ({error}).") from error
    if not folds:
        raise ValueError("cv gave no splits. A generator can be used only once.")
    return folds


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


def _deal(units: NDArray, y: NDArray, weight: NDArray | None, n: int) -> list[Fold]:
    """Deal units of rows out like cards: by class and size, and else shuffled."""
    counts = np.ones(len(y)) if weight is None else weight > 0
    _, first, unit_of = np.unique(units, return_index=True, return_inverse=True)
    sizes = np.bincount(unit_of, counts)
    if len(first) < 2:
        raise ValueError(
            "Cross-validation needs more than 1 sample, and more than 1 group."
        )
    # Rows without weight draw no lot and come last, so that they move no other row.
    in_use, lots = np.flatnonzero(sizes), np.zeros(len(first))
    lots[in_use[first[in_use].argsort()]] = np.random.default_rng(0).random(len(in_use))
    fold_of = np.empty(len(first), np.intp)
    fold_of[np.lexsort((lots, -sizes, y[first], sizes == 0))] = (
        np.arange(len(first)) % n
    )
    fold_of = fold_of.take(unit_of)
    return [
        (np.flatnonzero(fold_of != i), np.flatnonzero(fold_of == i))
        for i in range(min(n, len(first)))
    ]
