"""Checked training data, and how they become the solver's rows."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator

from .._inputs.features import check_features
from .._inputs.labels import check_class_count, check_labels, encode, find_classes
from .._inputs.weights import check_row_count, check_sample_weight
from .._solver.rows import LocalRows, Rows, Selection, Shape


class Tally(NamedTuple):
    """For each class: how many of its rows have weight, and how much in all."""

    counts: NDArray
    totals: NDArray


class TrainingData(Protocol):
    """Checked features, labels and weights, wherever they are."""

    @property
    def classes(self) -> NDArray:
        """The labels in order."""

    @property
    def n_features(self) -> int:
        """The number of columns of X."""

    @property
    def dtype(self) -> np.dtype:
        """The type of X."""

    def tally(self) -> Tally:
        """Count the rows and weights of each class."""

    def rows(self, factors: NDArray, counts: NDArray) -> tuple[Rows, NDArray | None]:
        """Return the rows that `select` picks, and their columns (None for all)."""


class LocalData(NamedTuple):
    """Data in this process. `y` and `weight` belong to the rows in `picked`."""

    X: Any
    y: NDArray
    weight: NDArray | None
    classes: NDArray
    streams: bool = False  # X is on disk, so keep no copy of it
    picked: NDArray | None = None

    @property
    def n_features(self) -> int:
        """The number of columns of X."""
        return self.X.shape[1]

    @property
    def dtype(self) -> np.dtype:
        """The type of X."""
        return self.X.dtype

    def pick(self, rows: NDArray) -> "LocalData":
        """Return some rows of the whole, without copying X."""
        weight = None if self.weight is None else self.weight[rows]
        return self._replace(y=self.y[rows], weight=weight, picked=rows)

    def tally(self) -> Tally:
        """Count the rows and weights of each class."""
        return tally(self.y, self.weight, len(self.classes))

    def rows(self, factors: NDArray, counts: NDArray) -> tuple[Rows, NDArray | None]:
        """Return the rows that `select` picks, and their columns (None for all)."""
        X, columns = self.X, None
        selection = select(Selection(self.y, self.weight, self.picked), factors)
        entries_per_row = X.shape[1]
        if sparse.issparse(X):
            X = X if selection.picked is None else X[selection.picked]
            X, columns = _drop_empty_columns(X)
            selection = selection._replace(picked=None)
            entries_per_row = X.nnz / X.shape[0]
        shape = Shape(counts, X.shape[1], entries_per_row)
        return LocalRows(X, selection, shape, cache=not self.streams), columns


def check_data(
    estimator: BaseEstimator, X: Any, y: Any, sample_weight: Any
) -> LocalData:
    """Check the arguments of `fit`, and record the columns on the estimator."""
    features = check_features(estimator, X, reset=True)
    n_rows, labels = features.shape[0], check_labels(y)
    check_row_count(labels.shape, "y", n_rows)
    classes = find_classes(labels)
    check_class_count(len(classes), n_rows)
    weight = check_sample_weight(sample_weight, n_rows)
    streams = isinstance(X, np.memmap)
    return LocalData(features, encode(labels, classes), weight, classes, streams)


def tally(y: NDArray, weight: NDArray | None, n_classes: int) -> Tally:
    """Count the rows and weights of each class."""
    totals = np.bincount(y, weight, n_classes)
    counts = totals if weight is None else np.bincount(y, weight > 0, n_classes)
    return Tally(counts.astype(np.intp), totals.astype(float))


def select(selection: Selection, factors: NDArray) -> Selection:
    """Weigh rows by their class's factor, and leave out what then has no weight."""
    y, given_weight, index = selection
    if given_weight is None and (factors == 1).all():
        return selection
    weight = factors.take(y)
    if given_weight is not None:
        weight *= given_weight
    if not weight.all():
        kept = np.flatnonzero(weight)
        y, weight, index = y[kept], weight[kept], kept if index is None else index[kept]
    if not factors.all():
        y = (np.cumsum(factors > 0) - 1).astype(y.dtype).take(y)
    return Selection(y, weight, index)


def _drop_empty_columns(X: Any) -> tuple[Any, NDArray]:
    """Return a CSR matrix without its empty columns, and the columns that are left."""
    is_used = np.zeros(X.shape[1], bool)
    is_used[X.indices] = True
    is_used[0] |= not X.nnz
    columns = np.flatnonzero(is_used)
    new_index = np.zeros(X.shape[1], X.indices.dtype)
    new_index[columns] = np.arange(len(columns))
    parts = X.data, new_index.take(X.indices), X.indptr
    return sparse.csr_array(parts, shape=(X.shape[0], len(columns))), columns
