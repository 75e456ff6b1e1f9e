"""Predictions and accuracy on Dask collections, block by block."""

from collections.abc import Callable
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import delayed
from numpy.typing import NDArray

from .._rows import Block, Sums
from .._validation import Labels, count_hits
from .blocks import check_columns, check_feature_block, is_dask_frame, sum_on_workers
from .pruning import pruned_blocks
from .training_set import DaskSet


def predict_lazily(estimator: Any, predict: Callable[[Any], NDArray], X: Any) -> Any:
    """Return a Dask array that applies `predict` to each block of X."""
    check_columns(estimator, X, reset=False)
    blocks = pruned_blocks({"X": X})["X"]
    dtype = np.float32 if not is_dask_frame(X) and X.dtype == np.float32 else float
    like = predict(np.zeros((1, estimator.n_features_in_), dtype))
    lengths = X.chunks[0] if isinstance(X, da.Array) else [np.nan] * len(blocks)
    task = delayed(partial(_predict_block, predict, like.dtype), pure=False)
    parts = [
        da.from_delayed(task(block), (length, *like.shape[1:]), meta=like[:0])
        for block, length in zip(blocks, lengths, strict=True)
    ]
    return da.concatenate(parts, allow_unknown_chunksizes=True)


def accuracy(
    estimator: Any, class_indices: Callable[[Any], NDArray], X: Any, y: Any, weight: Any
) -> Sums:
    """Return `count_hits` of the whole."""
    scored = DaskSet(estimator, X, y, weight, reset=False)
    count = partial(_count_hits, class_indices, estimator.classes_, scored.classes)
    return sum_on_workers(list(map(delayed(count, pure=False), scored.blocks)))


def _predict_block(
    predict: Callable[[Any], NDArray], dtype: np.dtype, X: Any
) -> NDArray:
    return predict(check_feature_block(X)).astype(dtype, copy=False)


def _count_hits(
    class_indices: Callable[[Any], NDArray],
    known: NDArray,
    given: NDArray,
    block: Block,
) -> Sums:
    X, y, weight = block
    return count_hits(class_indices(X), known, Labels(y, given), weight)
