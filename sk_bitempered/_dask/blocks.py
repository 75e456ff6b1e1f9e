"""Cut Dask collections into checked blocks of whole rows, wherever they are."""

from itertools import pairwise
from typing import Any

import dask
import numpy as np
from dask.base import get_scheduler
from dask.delayed import Delayed, delayed
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from .._rows import Sums
from .._validation import check_features, check_row_count, is_dask

_FAN_IN = 16


def is_dask_frame(values: Any) -> bool:
    """Tell a Dask frame or series from a Dask array, and from anything else."""
    return is_dask(values) and hasattr(type(values), "divisions")


def check_columns(estimator: BaseEstimator, X: Any, *, reset: bool) -> None:
    """Check the columns of X. Its values are for `check_feature_block`."""
    if X.ndim != 2 or (not is_dask_frame(X) and np.isnan(X.shape[1])):
        raise ValueError("X must be 2-D, with a known number of columns.")
    header = X.columns.to_frame().T if is_dask_frame(X) else np.empty((0, X.shape[1]))
    validate_data(estimator, header, reset=reset, skip_check_array=True)


def check_feature_block(X: Any) -> Any:
    """Return a block of X as a finite array or sparse matrix."""
    if X.shape[0] == 0:
        return np.empty(X.shape, np.float32)
    checked = check_features(BaseEstimator(), X, reset=True)
    return checked if hasattr(checked, "ndim") else checked[:]  # a frame is read once


def row_blocks(collection: Any) -> list[Delayed]:
    """Return the blocks of a collection, with the tasks that it shares with others.

    Optimised apart, X and y of one frame would each get a shuffle of their own.
    """
    if is_dask_frame(collection):
        return list(collection.to_delayed(optimize_graph=False))
    whole_rows = dict.fromkeys(range(1, collection.ndim), -1)
    blocks = collection.rechunk(whole_rows).to_delayed(optimize_graph=False)
    return list(blocks.ravel())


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
            delayed(add_up)(*parts[i : i + _FAN_IN])
            for i in range(0, len(parts), _FAN_IN)
        ]
    return parts[0].compute()


def add_up(*parts: Sums) -> Sums:
    """Add tuples term by term. An empty one counts for nothing."""
    return tuple(map(sum, zip(*filter(None, parts), strict=True)))


def _join(*pieces: NDArray) -> NDArray:
    return np.concatenate(pieces)
