"""Warn of a fit whose labels seem unrelated to X, as after arrays were mispaired.

The tests are of correlation. Accuracy would miss a rare class that is never predicted,
and log loss would count against probabilities that are tempered or reweighted.
"""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from dask.delayed import delayed
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import chdtri
from sklearn.utils import gen_batches

from .._rows import Block, Sums
from .._validation import TrainingSet
from .blocks import add_up, sum_on_workers
from .training_set import DaskSet

_LEVEL = 0.001  # of each test: the chance that it takes unrelated labels for related
_ENTRIES_AT_ONCE = 1_000_000


def warn_if_uninformative(data: TrainingSet, coef: NDArray, intercept: NDArray) -> None:
    """Warn unless the model, or else a simpler one, does better than chance."""
    assert isinstance(data, DaskSet)
    if len(coef) == 1:
        coef, intercept = np.vstack([-coef, coef]), np.append(-intercept, intercept)
    # Fitted to these very rows, the scores can gain a degree of freedom a column.
    if _is_correlated(data, coef, intercept, data.n_features, half=None):
        return
    # On wide data chance could explain any fit, so ask rows that a model has not seen.
    if _is_correlated(data, *_centroid_model(data, half=0), 1, half=1):
        return
    warnings.warn(
        "This fit is no better than the class frequencies: the labels seem unrelated "
        "to X. On Dask, a common cause is that the rows of X and y are in different "
        "orders, because they were persisted, computed or turned into arrays apart "
        "after a shuffle (set_index, merge, sort_values or shuffle). Pass columns of "
        "one Dask frame.",
        stacklevel=3,
    )


def _is_correlated(
    data: DaskSet, coef: NDArray, intercept: NDArray, freedom: int, half: int | None
) -> bool:
    """Test each class against its score: by chance, n r² is at most chi-squared."""
    sums = partial(_score_sums, coef, intercept)
    count, total, *moments = _sum(data, sums, half)
    with np.errstate(divide="ignore", invalid="ignore"):
        s, y, ss, yy, sy = np.divide(moments, total)
        r_squared = (sy - s * y) ** 2 / ((ss - s**2) * (yy - y**2))
    r_squared = r_squared[np.isfinite(r_squared)]
    n_rows = max(count, total)  # a weight above 1 counts as repeats
    return bool((n_rows * r_squared > chdtri(freedom, _LEVEL / len(coef))).any())


def _score_sums(
    coef: NDArray, intercept: NDArray, X: Any, y: NDArray, weight: NDArray
) -> Sums:
    s = X @ coef.T.astype(float, copy=False) + intercept
    moments = (weight @ term for term in (s, y, s * s, y * y, s * y))
    return np.count_nonzero(weight), weight.sum(), *moments


def _centroid_model(data: DaskSet, half: int) -> tuple[NDArray, NDArray]:
    """Score a class by its covariance with each column, over the column's variance."""
    total, *moments = _sum(data, _column_sums, half)
    x, y, xx, yx = (moment / (total or 1) for moment in moments)
    variance = np.where(xx > x**2, xx - x**2, np.inf)
    coef = (yx - np.outer(y, x)) / variance
    return coef, -coef @ x


def _column_sums(X: Any, y: NDArray, weight: NDArray) -> Sums:
    X = sparse.csr_array(X, dtype=float) if sparse.issparse(X) else X.astype(float)
    return weight.sum(), weight @ X, weight @ y, weight @ (X * X), (weight * y.T) @ X


def _sum(data: DaskSet, function: Callable[..., Sums], half: int | None) -> Sums:
    """Add up `function` over all the rows, or over one of two random halves."""
    task = delayed(partial(_sum_block, function, len(data.classes), half), pure=False)
    return sum_on_workers([task(block, i) for i, block in enumerate(data.blocks)])


def _sum_block(
    function: Callable[..., Sums],
    n_classes: int,
    half: int | None,
    block: Block,
    seed: int,
) -> Sums:
    """Give `function` a few rows at a time, with a column of y for each class."""
    X, y, weight = block
    weight = np.ones(len(y)) if weight is None else weight
    if half is not None:
        weight = weight * (np.random.default_rng(seed).integers(2, size=len(y)) == half)
    totals: Sums = ()
    width = n_classes + X.size // len(y)
    for rows in gen_batches(len(y), max(_ENTRIES_AT_ONCE // width, 1)):
        shares = y[rows] if y.ndim == 2 else y[rows, None] == np.arange(n_classes)
        totals = add_up(totals, function(X[rows], shares.astype(float), weight[rows]))
    return totals
