"""Predictions and accuracy on Dask collections, block by block."""

from collections.abc import Callable
from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.delayed import delayed
from numpy.typing import NDArray
from sklearn.metrics import accuracy_score

from .._inputs.labels import check_labels
from .._solver.rows import Sums
from .blocks import aligned_blocks, feature_blocks, keep, weight_blocks
from .rows import sum_on_workers


def predict_lazily(estimator: Any, predict: Callable[[Any], NDArray], X: Any) -> Any:
    """Return a Dask array that applies `predict` to each block of X."""
    blocks = feature_blocks(estimator, X, reset=False)
    dtype = X.dtype if getattr(X, "dtype", None) == np.float32 else float
    like = predict(np.zeros((1, estimator.n_features_in_), dtype))
    lengths = X.chunks[0] if isinstance(X, da.Array) else [np.nan] * len(blocks)
    task = delayed(partial(_predict_block, predict, like.dtype), pure=False)
    parts = [
        da.from_delayed(task(block), (length, *like.shape[1:]), meta=like[:0])
        for block, length in zip(blocks, lengths, strict=True)
    ]
    return da.concatenate(parts, allow_unknown_chunksizes=True)


def accuracy(predictions: Any, y: Any, sample_weight: Any) -> float:
    """Compute the weighted share of lazy predictions that equal y."""
    blocks = keep(list(predictions.to_delayed()))
    lengths = dask.compute(*map(delayed(len), blocks))
    filled = [length for length in lengths if length]
    parts = map(
        delayed(_count_hits),
        [block for block, length in zip(blocks, lengths, strict=True) if length],
        aligned_blocks(y, "y", check_labels, filled),
        weight_blocks(sample_weight, filled),
    )
    hits, total = sum_on_workers(list(parts))
    return hits / total


def _predict_block(
    predict: Callable[[Any], NDArray], dtype: np.dtype, X: Any
) -> NDArray:
    return predict(X).astype(dtype, copy=False)


def _count_hits(predicted: NDArray, y: NDArray, weight: NDArray | None) -> Sums:
    total = len(y) if weight is None else float(weight.sum())
    if total == 0:
        return 0.0, 0.0
    return accuracy_score(y, predicted, normalize=False, sample_weight=weight), total
