"""Check the weights of rows and of classes."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .containers import check_container, check_row_count
from .scalars import check_number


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


def class_factors(class_weight: Any, classes: NDArray, totals: NDArray) -> NDArray:
    """Return the factor on each class's weights; `totals` are its sample weights."""
    has_weight = totals > 0
    if class_weight is None:
        return has_weight.astype(float)
    if isinstance(class_weight, str) and class_weight == "balanced":
        return balancing_factors(totals)
    if not isinstance(class_weight, Mapping):
        raise (ValueError if isinstance(class_weight, str) else TypeError)(
            f"class_weight must be None, 'balanced' or a dict, got {class_weight!r}."
        )
    labels = classes.tolist()
    unknown = [key for key in class_weight if key not in labels]
    # A spare key cannot be a slip for a class that has a key of its own.
    if unknown and not all(label in class_weight for label in labels):
        raise ValueError(
            f"class_weight has the keys {unknown}, which are not among the classes of "
            f"y: {classes}. If those classes are merely absent, as from a fold, give "
            "the other classes their weights too."
        )
    factors = [
        check_number(class_weight.get(label, 1), f"class_weight[{label!r}]", 0)
        for label in labels
    ]
    return has_weight * np.array(factors)


def balancing_factors(totals: NDArray) -> NDArray:
    """Return the factors that give all classes with weight the same total."""
    even_share = totals.sum() / max(np.count_nonzero(totals), 1)
    return np.divide(even_share, totals, np.zeros(len(totals)), where=totals > 0)


def check_classes_in_use(classes: NDArray, has_weight: NDArray) -> None:
    """Refuse labels and weights that leave fewer than two classes."""
    if not has_weight.any():
        raise ValueError(
            "sample_weight and class_weight give every row a weight of zero."
        )
    if has_weight.sum() == 1:
        (label,) = classes[has_weight].tolist()
        cause = "y has only one class"
        if len(classes) > 1:
            cause = "sample_weight and class_weight leave only one class of y"
        raise ValueError(f"{cause}, {label!r}; at least 2 classes are needed.")


def among_classes_in_use(y: NDArray, has_weight: NDArray) -> NDArray:
    """Encode labels again, without the classes that have no weight.

    A row of such a class gets some valid index, and must be left without weight.
    """
    if y.ndim == 2:
        return y[:, has_weight]
    return np.maximum(np.cumsum(has_weight) - 1, 0).astype(y.dtype).take(y)


def as_repeats(weight: NDArray) -> NDArray:
    """Scale small weights up, so that a row with any weight counts once on average."""
    return weight * max(np.count_nonzero(weight) / (weight.sum() or 1), 1)
