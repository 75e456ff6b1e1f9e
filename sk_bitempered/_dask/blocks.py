"""Cut Dask collections into checked blocks of whole rows, wherever they are."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import dask
import numpy as np
from dask.base import get_scheduler
from dask.delayed import Delayed, delayed
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from .._data import Sums, check_features, check_row_count, is_dask

_FAN_IN = 16


def feature_blocks(estimator: BaseEstimator, X: Any, *, reset: bool) -> list[Delayed]:
    """Check the columns of X now, and each block's values when it is computed."""
    if X.ndim != 2 or (not hasattr(X, "columns") and np.isnan(X.shape[1])):
        raise ValueError("X must be 2-D, with a known number of columns.")
    if hasattr(X, "columns"):
        header = X.columns.to_frame().T
    else:
        header = np.empty((0, X.shape[1]))
    validate_data(estimator, header, reset=reset, skip_check_array=True)
    return [delayed(_check_block)(block) for block in row_blocks(X)]


def row_blocks(collection: Any) -> list[Delayed]:
    """Return the blocks of a collection, with the tasks that it shares with others.

    Optimised apart, X and y of one frame would each get a shuffle of their own.
    """
    if not hasattr(collection, "rechunk"):
        return list(collection.to_delayed(optimize_graph=False))
    whole_rows = dict.fromkeys(range(1, collection.ndim), -1)
    blocks = collection.rechunk(whole_rows).to_delayed(optimize_graph=False)
    return list(blocks.ravel())


def checked_blocks(values: Any, check: Callable[[Any], NDArray]) -> list[Any]:
    """Return a collection's checked blocks; a plain array is one, checked now."""
    if is_dask(values):
        return [delayed(check)(block) for block in row_blocks(values)]
    return [check(values)]


def recut(blocks: list[Any], lengths: list[int], wanted: list[int], name: str) -> list:
    """Cut blocks of these lengths into blocks of the `wanted` ones, which are not 0."""
    check_row_count((sum(lengths),), name, sum(wanted))
    offsets = np.cumsum([0, *lengths]).tolist()

    def gather(start: int, stop: int) -> Delayed:
        first = np.searchsorted(offsets, start, "right") - 1
        pieces = [
            blocks[i][max(start - offsets[i], 0) : stop - offsets[i]]
            for i in range(first, np.searchsorted(offsets, stop))
            if lengths[i]
        ]
        return delayed(_join)(*pieces)

    return [gather(*edges) for edges in pairwise(np.cumsum([0, *wanted]).tolist())]


def has_cluster() -> bool:
    """Tell whether Dask will compute on a cluster, however that was asked for."""
    owner = type(getattr(get_scheduler(), "__self__", None))
    return any(kind.__module__.startswith("distributed") for kind in owner.__mro__)


def keep(*blocks: Any) -> tuple[Any, ...]:
    """Keep blocks on a cluster's workers. Without one they must stay out of memory."""
    return dask.persist(*blocks) if has_cluster() else blocks


def sum_on_workers(parts: list[Delayed]) -> Sums:
    """Add tuples up along a fixed tree, so that rounding never depends on timing."""
    while len(parts) > 1:
        parts = [
            delayed(_add_up)(*parts[i : i + _FAN_IN])
            for i in range(0, len(parts), _FAN_IN)
        ]
    return parts[0].compute()


def _add_up(*parts: Sums) -> Sums:
    return tuple(map(sum, zip(*filter(None, parts), strict=True)))


def _join(*pieces: NDArray) -> NDArray:
    return np.concatenate(pieces)


def _check_block(X: Any) -> Any:
    if X.shape[0] == 0:
        return np.empty(X.shape, np.float32)
    checked = check_features(BaseEstimator(), X, reset=True)
    return checked if hasattr(checked, "ndim") else checked[:]  # a frame is read once
