"""Weighted moments of the columns: the raw material of every preconditioner."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .rows import Block, Rows, Sums, View

_LARGE_OFFSET = 4  # standard deviations


class Moments(NamedTuple):
    """Sums of w, w·x and w·x² (or the matrix w·x·xᵀ), for several sets of weights w."""

    mass: NDArray  # (sets,)
    first: NDArray  # (sets, features)
    second: NDArray  # (sets, features), or (sets, features, features)

    @property
    def is_matrix(self) -> bool:
        """Whether the second moments cover all pairs of columns."""
        return self.second.ndim == 3

    def times(self, factor: float | NDArray) -> "Moments":
        """Scale all the sets by one number, or by a number each."""
        return Moments(*((part.T * factor).T.astype(float, order="C") for part in self))

    def plus(self, other: "Moments") -> "Moments":
        """Pool two sets of rows."""
        return Moments(*map(np.add, self, other))

    def as_matrix(self) -> "Moments":
        """Fill in the pairs of columns, if they are missing, as uncorrelated."""
        if self.is_matrix:
            return self
        second = self.first[:, :, None] * (self.first / self.mass[:, None])[:, None, :]
        np.einsum("kii->ki", second)[...] = self.second
        return self._replace(second=second)

    def bordered(self) -> NDArray:
        """Return the second moments of (x, 1), as one matrix a set."""
        n_sets, n_features = self.first.shape
        matrices = np.empty((n_sets, n_features + 1, n_features + 1))
        matrices[:, :-1, :-1], matrices[:, -1, -1] = self.second, self.mass
        matrices[:, -1, :-1] = matrices[:, :-1, -1] = self.first
        return matrices


def diagonal_moments(X: Any, weights: NDArray) -> Moments:
    """Return the moments of each column alone; `weights` has shape (sets, rows)."""
    return Moments(weights.sum(axis=1), weights @ X, weights @ (X * X))


def matrix_moments(X: Any, weights: NDArray, wanted: NDArray | None = None) -> Moments:
    """Return the moments of all pairs of columns, set by set, over `wanted` rows."""
    shape = len(weights), X.shape[1]
    moments = Moments(np.empty(shape[0]), np.empty(shape), np.empty((*shape, shape[1])))
    for i, weight in enumerate(weights):
        rows = np.arange(len(weight)) if wanted is None else wanted[i].nonzero()[0]
        root = np.sqrt(weight.take(rows))
        if sparse.issparse(X):
            scaled = sparse.diags_array(root) @ X[rows]
            moments.second[i] = (scaled.T @ scaled).toarray()
        else:
            scaled = X.take(rows, axis=0) if X.flags.c_contiguous else X[rows]
            scaled *= root[:, None]
            moments.second[i] = scaled.T @ scaled
        moments.mass[i], moments.first[i] = root @ root, root @ scaled
    return moments


def narrow_matrix_moments(X: Any, weights: NDArray) -> Moments:
    """Return `matrix_moments` in one product: faster for few columns and many sets."""
    columns = X.T.tocsr() if sparse.issparse(X) else np.ascontiguousarray(X.T)
    order = np.arange(X.shape[1])
    later, earlier = np.nonzero(order[:, None] >= order)
    products = columns[later]
    products *= columns[earlier]
    second = np.empty((len(order), len(order), len(weights)))
    second[later, earlier] = second[earlier, later] = products @ weights.T
    return Moments(weights.sum(axis=1), weights @ X, second.T)


def column_moments(rows: Rows, view: View, matrix: bool) -> tuple[Moments, float]:
    """Return the columns' moments per unit of weight, and the total weight."""
    with np.errstate(over="ignore", invalid="ignore"):  # the caller names the cause
        sums = Moments(*rows.sum(partial(_block_moments, matrix), view))
    total = float(sums.mass[0])
    return sums.times(1 / total), total


def _block_moments(matrix: bool, block: Block) -> Sums:
    X, y, weight = block
    weights = (np.ones(len(y), X.dtype) if weight is None else weight)[None]
    with np.errstate(over="ignore", invalid="ignore"):
        return (matrix_moments if matrix else diagonal_moments)(X, weights)


def remove_offsets(rows: Rows, raw: Moments) -> tuple[NDArray | None, Moments]:
    """Return the shift that centres columns far from zero, and the moments after it.

    Products with such columns, Unix times for one, would cancel away their digits.
    A constant column becomes exactly zero.
    """
    mean, square = raw.first[0], raw.second[0]
    is_offset = mean**2 > _LARGE_OFFSET**2 * (square - mean**2)
    if not is_offset.any():
        return None, raw
    shift = np.where(is_offset, mean, 0.0)
    moments, _ = column_moments(rows, View(shift=shift), matrix=False)
    residue, square = moments.first[0], moments.second[0]
    is_constant = square - residue**2 <= 1e-10 * square
    shift = shift + np.where(is_constant, residue, 0.0)
    residue[is_constant] = square[is_constant] = 0
    return shift, moments
