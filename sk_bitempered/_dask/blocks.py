"""Cut Dask collections into checked blocks of whole rows, wherever they are."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import dask
import numpy as np
from dask.delayed import Delayed, delayed
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from .._containers import is_dask
from .._inputs.features import check_features
from .._inputs.weights import check_row_count, check_sample_weight


def feature_blocks(estimator: BaseEstimator, X: Any, *, reset: bool) -> list[Delayed]:
    """Check the columns of X now, and each block's values when it is computed."""
    if X.ndim != 2 or (not hasattr(X, "columns") and np.isnan(X.shape[1])):
        raise ValueError("X must be 2-D, with a known number of columns.")
    if hasattr(X, "columns"):
        header = X.columns.to_frame().T
    else:
        header = np.empty((0, X.shape[1]))
    validate_data(estimator, header, reset=reset, skip_check_array=True)
    return [delayed(_check_block)(block) for block in _row_blocks(X)]


def aligned_blocks(
    values: Any, name: str, check: Callable[[Any], NDArray], lengths: list[int]
) -> list[Any]:
    """Check a value for each row, and cut the values to blocks of these lengths."""
    edges = list(pairwise(np.cumsum([0, *lengths]).tolist()))
    if not is_dask(values):
        checked = check(values)
        check_row_count(checked.shape, name, sum(lengths))
        return [delayed(checked[start:stop]) for start, stop in edges]

    blocks = keep([delayed(check)(block) for block in _row_blocks(values)])
    offsets = np.cumsum([0, *dask.compute(*map(delayed(len), blocks))]).tolist()
    check_row_count((offsets[-1],), name, sum(lengths))

    def gather(start: int, stop: int) -> Delayed:
        first = np.searchsorted(offsets, start, "right") - 1
        pieces = [
            blocks[i][max(start - offsets[i], 0) : stop - offsets[i]]
            for i in range(first, np.searchsorted(offsets, stop))
            if offsets[i] < offsets[i + 1]
        ]
        return delayed(_join)(*pieces)

    return [gather(start, stop) for start, stop in edges]


def weight_blocks(sample_weight: Any, lengths: list[int]) -> list[Any]:
    """Return checked weights in blocks of these lengths; None where there are none."""
    if sample_weight is None:
        return [None] * len(lengths)
    check: Callable[[Any], Any] = _check_weight_block
    if not is_dask(sample_weight):
        check = partial(check_sample_weight, n_rows=sum(lengths))
    return aligned_blocks(sample_weight, "sample_weight", check, lengths)


def keep(blocks: list[Delayed]) -> list[Delayed]:
    """Keep blocks on a cluster's workers. Without one they must stay out of memory."""
    has_cluster = dask.config.get("scheduler", None) == "dask.distributed"
    return list(dask.persist(*blocks)) if has_cluster else blocks


def _row_blocks(collection: Any) -> list[Delayed]:
    if not hasattr(collection, "rechunk"):
        return list(collection.to_delayed())
    whole_rows = dict.fromkeys(range(1, collection.ndim), -1)
    return list(collection.rechunk(whole_rows).to_delayed().ravel())


def _join(*pieces: NDArray) -> NDArray:
    return np.concatenate(pieces)


def _check_block(X: Any) -> Any:
    if X.shape[0] == 0:
        return np.empty(X.shape, np.float32)
    return check_features(BaseEstimator(), X, reset=True)


def _check_weight_block(weight: Any) -> NDArray | None:
    return check_sample_weight(weight, len(weight))
