"""Checked training data, their weights by class, and how they become rows."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator

from .._rows import LocalRows, Rows, Shape, Subset, class_totals, entries_per_row
from .features import check_features
from .labels import check_labels
from .weights import among_classes_in_use, check_sample_weight, class_factors


class Tally(NamedTuple):
    """For each class: how many of its rows have weight, and how much in all."""

    counts: NDArray
    totals: NDArray


class ClassWeights(NamedTuple):
    """For each class: its rows with weight, the factor on them, and their total."""

    counts: NDArray
    factors: NDArray
    totals: NDArray

    @property
    def has_weight(self) -> NDArray:
        """Which classes take part in the fit."""
        return self.totals > 0

    def of_classes_in_use(self) -> ClassWeights:
        """Leave out the classes without weight."""
        return ClassWeights(*(part[self.has_weight] for part in self))


class TrainingSet(Protocol):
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


class LocalSet(NamedTuple):
    """Data in this process. `y` holds encoded labels."""

    X: Any
    y: NDArray
    weight: NDArray | None
    classes: NDArray
    streams: bool = False  # X is on disk, so keep no copy of it

    @property
    def n_features(self) -> int:
        """The number of columns of X."""
        return self.X.shape[1]

    @property
    def dtype(self) -> np.dtype:
        """The type of X."""
        return self.X.dtype

    def tally(self) -> Tally:
        """Count the rows and weights of each class."""
        return tally(self.y, self.weight, len(self.classes))

    def rows(self, factors: NDArray, counts: NDArray) -> tuple[Rows, NDArray | None]:
        """Return the rows that `select` picks, and their columns (None for all)."""
        X, columns = self.X, None
        if sparse.issparse(X):
            X, columns = _drop_empty_columns(X)
        shape = Shape(counts, X.shape[1], entries_per_row(X))
        subset = select(self.y, self.weight, factors)
        return LocalRows(X, subset, shape, self.streams), columns


def check_training_set(
    estimator: BaseEstimator, X: Any, y: Any, sample_weight: Any
) -> LocalSet:
    """Check the arguments of `fit`, and record the columns on the estimator."""
    features = check_features(estimator, X, reset=True)
    encoded, classes = check_labels(y, features.shape[0])
    weight = check_sample_weight(sample_weight, features.shape[0])
    return LocalSet(features, encoded, weight, classes, isinstance(X, np.memmap))


def tally(y: NDArray, weight: NDArray | None, n_classes: int) -> Tally:
    """Count the rows and weights of each class."""
    totals = class_totals(y, weight, n_classes)
    counts = totals if weight is None else class_totals(y, weight > 0, n_classes)
    return Tally(counts, totals)


def weigh(data: TrainingSet, class_weight: Any) -> ClassWeights:
    """Combine the sample weights and the class weights."""
    counts, totals = data.tally()
    with np.errstate(over="ignore", invalid="ignore"):
        factors = class_factors(class_weight, data.classes, totals)
        totals = totals * factors
        if not np.isfinite(totals.sum()):
            raise ValueError("sample_weight or class_weight is too large to add up.")
    return ClassWeights(counts, factors, totals)


def row_factors(y: NDArray, factors: NDArray) -> NDArray:
    """Return the factor of each row, from those of the classes."""
    return factors.take(y) if y.ndim == 1 else y @ factors


def select(y: NDArray, given_weight: NDArray | None, factors: NDArray) -> Subset:
    """Weigh rows by their class's factor, and leave out what then has no weight."""
    if given_weight is None and (factors == 1).all():
        return Subset(y, None, None)
    weight, picked = row_factors(y, factors), None
    if y.ndim == 2 and np.ptp(factors):
        # A soft label counts as a row of each class, so the factors shift it too.
        y = y * factors / np.where(weight > 0, weight, 1)[:, None]
    if given_weight is not None:
        weight *= given_weight
    if not weight.all():
        picked = np.flatnonzero(weight)
        y, weight = y[picked], weight[picked]
    if not factors.all():
        y = among_classes_in_use(y, factors > 0)
    return Subset(y, weight, picked)


def _drop_empty_columns(X: Any) -> tuple[Any, NDArray | None]:
    """Return a CSR matrix without its empty columns, and the columns that are left."""
    is_used = np.zeros(X.shape[1], bool)
    is_used[X.indices] = True
    is_used[0] |= not X.nnz
    if is_used.all():
        return X, None
    columns = np.flatnonzero(is_used)
    new_index = np.zeros(X.shape[1], X.indices.dtype)
    new_index[columns] = np.arange(len(columns))
    parts = X.data, new_index.take(X.indices), X.indptr
    return sparse.csr_array(parts, shape=(X.shape[0], len(columns))), columns
