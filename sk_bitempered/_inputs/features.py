"""Check X, and copy it only where it is not yet an array of numbers."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from .._containers import check_container


def check_features(estimator: BaseEstimator, X: Any, *, reset: bool) -> Any:
    """Return a finite array or sparse matrix. A fit records its columns by `reset`."""
    check_container(X, "X")
    if not isinstance(X, np.ndarray):
        dtype = [np.float64, np.float32]
        _refuse_dates(X)
    elif X.dtype.kind in "mM":
        raise TypeError("X holds dates or durations; make numbers of them.")
    else:  # the solver converts numbers block by block
        is_numeric = X.dtype.kind in "biuf" and X.itemsize <= 8
        dtype = [X.dtype if is_numeric else np.float64]
    formats = ["csr"] if reset else ["csr", "csc"]
    try:
        return validate_data(
            estimator, X, reset=reset, accept_sparse=formats, dtype=dtype
        )
    except (TypeError, ValueError) as error:
        names = [n for n in getattr(X, "columns", ()) if not _holds_numbers(X[n])]
        if not names:
            raise
        raise ValueError(
            f"Columns {names} of X hold text, missing values or other things that are "
            f"not numbers. Encode them (OneHotEncoder) or impute them first. ({error})"
        ) from error


def _refuse_dates(X: Any) -> None:
    """Refuse dates in a pandas frame: their unit is arbitrary, and NaT looks finite."""
    if hasattr(X, "iloc") and X.ndim == 2:
        names = [name for name, dtype in X.dtypes.items() if dtype.kind in "mM"]
        if names:
            raise TypeError(
                f"Columns {names} of X hold dates or durations; make numbers of them."
            )


def _holds_numbers(column: Any) -> bool:
    values = np.asarray(column)
    try:
        return values.dtype.kind in "biufc" or values.astype(float) is not None
    except (TypeError, ValueError):
        return False
