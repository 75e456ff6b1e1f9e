"""Small helpers for a checked X, dense or sparse, and for encoded labels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse


def entries_per_row(X: Any) -> float:
    """Return how many numbers a row of a checked X stores, on average."""
    return X.size / max(X.shape[0], 1)


def dense(X: Any) -> NDArray:
    """Return a small part of X as an array."""
    return X.toarray() if sparse.issparse(X) else X


def likeliest(y: NDArray) -> NDArray:
    """Return the class index that stands for each row of encoded labels."""
    return y if y.ndim == 1 else y.argmax(axis=1)


def class_totals(y: NDArray, weight: NDArray | None, n_classes: int) -> NDArray:
    """Return the weight of each class in encoded labels."""
    if y.ndim == 1:
        return np.bincount(y, weight, n_classes).astype(float)
    return y.sum(axis=0, dtype=float) if weight is None else weight.astype(float) @ y
