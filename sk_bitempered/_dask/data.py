"""Training data in Dask collections, checked and counted by reductions."""

from typing import Any

import dask
import numpy as np
from dask.delayed import delayed
from numpy.typing import NDArray

from .._inputs.labels import check_class_count, check_labels, encode, find_classes
from .._solver.rows import Selection, Shape
from .._training.data import Tally, select, tally
from .blocks import aligned_blocks, feature_blocks, keep, weight_blocks
from .rows import DaskRows, sum_on_workers


class DaskData:
    """The arguments of `fit`, where X is a Dask collection."""

    def __init__(self, estimator: Any, X: Any, y: Any, sample_weight: Any) -> None:
        blocks = keep(feature_blocks(estimator, X, reset=True))
        facts = dask.compute(*map(delayed(_describe), blocks))
        lengths, sizes, dtypes = zip(*facts, strict=True)
        if not any(lengths):
            raise ValueError("X has no rows.")
        self._features = [b for b, n in zip(blocks, lengths, strict=True) if n]
        self._entries_per_row = sum(sizes) / sum(lengths)
        self.n_features, self.dtype = estimator.n_features_in_, np.result_type(*dtypes)

        filled = [length for length in lengths if length]
        labels = aligned_blocks(y, "y", check_labels, filled)
        found = dask.compute(*map(delayed(find_classes), labels))
        self.classes = find_classes(np.concatenate(found))
        check_class_count(len(self.classes), sum(filled))
        classes = delayed(self.classes)
        self._y = [delayed(encode)(block, classes) for block in labels]
        self._weights = weight_blocks(sample_weight, filled)

    def tally(self) -> Tally:
        """Count the rows and weights of each class."""
        parts = [
            delayed(tally)(y, weight, len(self.classes))
            for y, weight in zip(self._y, self._weights, strict=True)
        ]
        return Tally(*sum_on_workers(parts))

    def rows(self, factors: NDArray, counts: NDArray) -> tuple[DaskRows, None]:
        """Return the rows that `select` picks, with all their columns."""
        selections = [
            delayed(_select)(y, weight, factors)
            for y, weight in zip(self._y, self._weights, strict=True)
        ]
        shape = Shape(counts, self.n_features, self._entries_per_row)
        return DaskRows(self._features, selections, shape), None


def _describe(X: Any) -> tuple[int, int, np.dtype]:
    return X.shape[0], X.size, X.dtype


def _select(y: NDArray, weight: NDArray | None, factors: NDArray) -> Selection:
    return select(Selection(y, weight, None), factors)
