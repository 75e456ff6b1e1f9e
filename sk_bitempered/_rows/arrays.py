"""Small helpers for a checked X, dense or sparse, and for encoded labels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

_FEWEST_OF_A_CLASS = 20  # so that a random draw leaves none empty


def entries_per_row(X: Any) -> float:
    """Return how many numbers a row of a checked X stores, on average."""
    return X.size / max(X.shape[0], 1)


def dense(X: Any) -> NDArray:
    """Return a small part of X as an array."""
    return X.toarray() if sparse.issparse(X) else X


def column_medians(X: Any) -> NDArray:
    """Return the medians of a small part of X; a sparse one need not be filled in."""
    medians = np.zeros(X.shape[1], X.dtype)
    is_full = 2 * (X != 0).sum(axis=0) >= X.shape[0]
    columns = np.sort(np.ascontiguousarray(dense(X[:, is_full]).T))
    medians[is_full] = columns[:, X.shape[0] // 2]
    return medians


def capped_shares(counts: NDArray, total: float) -> NDArray:
    """Return the share of each class that leaves `total` rows, by one cap on all."""
    ordered = np.sort(counts)
    smaller = ordered.cumsum() - ordered
    cap = ((total - smaller) / np.arange(len(counts), 0, -1)).max()
    return np.minimum(max(cap, _FEWEST_OF_A_CLASS) / np.maximum(counts, 1e-300), 1)


def likeliest(y: NDArray) -> NDArray:
    """Return the class index that stands for each row of encoded labels."""
    return y if y.ndim == 1 else y.argmax(axis=1)


def class_totals(y: NDArray, weight: NDArray | None, n_classes: int) -> NDArray:
    """Return the weight of each class in encoded labels."""
    if y.ndim == 1:
        return np.bincount(y, weight, n_classes).astype(float)
    return y.sum(axis=0, dtype=float) if weight is None else weight.astype(float) @ y
