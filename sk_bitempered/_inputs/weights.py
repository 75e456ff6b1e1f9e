"""Check what users say of rows and classes: their weights, and which are trusted."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import check_number
from .._containers import check_container


def check_row_count(shape: tuple[int, ...], name: str, n_rows: int) -> None:
    """Refuse an array that has not one entry for each row of X."""
    if shape != (n_rows,):
        raise ValueError(
            f"Found inconsistent numbers of samples: X has {n_rows} rows, but {name} "
            f"has shape {shape}."
        )


def check_sample_weight(sample_weight: Any, n_rows: int) -> NDArray | None:
    """Return finite, non-negative floats. They may be the caller's: never write."""
    if sample_weight is None:
        return None
    check_container(sample_weight, "sample_weight")
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n_rows, sample_weight)
    try:
        weight = np.asarray(sample_weight).astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold numbers ({error}).") from error
    check_row_count(weight.shape, "sample_weight", n_rows)
    if not np.isfinite(weight).all():
        raise ValueError("sample_weight contains NaN or infinity.")
    if (weight < 0).any():
        raise ValueError("sample_weight contains negative values.")
    return weight


def check_trusted(trusted: Any, n_rows: int) -> NDArray:
    """Return a boolean mask; None trusts no row."""
    if trusted is None:
        return np.zeros(n_rows, bool)
    check_container(trusted, "trusted")
    mask = np.asarray(trusted)
    if mask.dtype != bool:
        raise TypeError(
            "trusted must be a mask of True and False, with no missing values; got "
            f"dtype {mask.dtype}."
        )
    check_row_count(mask.shape, "trusted", n_rows)
    return mask


def class_factors(class_weight: Any, classes: NDArray, totals: NDArray) -> NDArray:
    """Return the factor on each class's weights; `totals` are its sample weights."""
    has_weight = totals > 0
    if class_weight is None:
        return has_weight.astype(float)
    if isinstance(class_weight, str) and class_weight == "balanced":
        even_share = totals.sum() / max(has_weight.sum(), 1)
        return np.divide(even_share, totals, np.zeros(len(totals)), where=has_weight)
    if not isinstance(class_weight, Mapping):
        raise (ValueError if isinstance(class_weight, str) else TypeError)(
            f"class_weight must be None, 'balanced' or a dict, got {class_weight!r}."
        )
    labels = classes.tolist()
    if unknown := [key for key in class_weight if key not in labels]:
        raise ValueError(
            f"class_weight has the keys {unknown}, which are not among the classes of "
            f"y: {classes}."
        )
    factors = [
        check_number(class_weight.get(label, 1), f"class_weight[{label!r}]", 0)
        for label in labels
    ]
    return has_weight * np.array(factors)
