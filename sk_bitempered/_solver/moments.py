"""Weighted moments of the columns: the raw material of every preconditioner."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._rows import Block, Conversion, Rows, Sums, dense, row_blocks
from .products import times_rows


class Moments(NamedTuple):
    """Sums of w, w·x and w·x² (or the matrix w·x·xᵀ), for several sets of weights w."""

    mass: NDArray  # (sets,)
    first: NDArray  # (sets, features)
    second: NDArray  # (sets, features), or (sets, features, features)

    def times(self, factor: float | NDArray) -> Moments:
        """Scale all the sets by one number, or by a number each."""
        factors = np.reshape(factor, (-1, 1))
        spread = factors if self.second.ndim == 2 else factors[:, None]
        return Moments(
            self.mass * factors[:, 0], self.first * factors, self.second * spread
        )

    def plus(self, other: Moments) -> Moments:
        """Pool two sets of rows."""
        return Moments(*map(np.add, self, other, strict=False))

    def means(self, centred: bool) -> NDArray:
        """Return what the columns are centred on: their means, or zeros."""
        return self.first * (centred / self.mass[:, None])

    def squares(self) -> NDArray:
        """Return the second moments of each column alone."""
        return self.second if self.second.ndim == 2 else self.second.diagonal(0, 1, 2)

    def spreads(self, centred: bool) -> NDArray:
        """Return the columns' sums of squares about `means`."""
        return np.maximum(self.squares() - self.first * self.means(centred), 0)

    def scatters(self, centred: bool) -> NDArray:
        """Return the matrices of second moments about `means`, as a new array."""
        scatters = self.first[:, :, None] * -self.means(centred)[:, None, :]
        scatters += self.second
        return scatters

    def bordered(self) -> NDArray:
        """Return the second moments of (x, 1), as one matrix a set."""
        n_sets, n_features = self.first.shape
        matrices = np.empty((n_sets, n_features + 1, n_features + 1))
        matrices[:, :-1, :-1], matrices[:, -1, -1] = self.second, self.mass
        matrices[:, -1, :-1] = matrices[:, :-1, -1] = self.first
        return matrices


def diagonal_moments(X: Any, weights: NDArray) -> Moments:
    """Return the moments of each column alone; `weights` has shape (sets, rows)."""
    return Moments(
        weights.sum(axis=1), times_rows(weights, X), times_rows(weights, _squared(X))
    )


def _squared(X: Any) -> Any:
    if not sparse.issparse(X):
        return X * X
    return X.power(2) if X.has_canonical_format else X * X


def matrix_moments(X: Any, weights: NDArray, wanted: NDArray | None = None) -> Moments:
    """Return the moments of all pairs of columns, set by set, over `wanted` rows."""
    shape = len(weights), X.shape[1]
    second = np.empty((*shape, shape[1]), X.dtype)
    moments = Moments(np.empty(shape[0]), np.empty(shape), second)
    for i, weight in enumerate(weights):
        rows = slice(None) if wanted is None else wanted[i].nonzero()[0]
        root = np.sqrt(weight[rows])
        if sparse.issparse(X):
            scaled = sparse.diags_array(root) @ X[rows]
        else:
            scaled = X[rows] * root[:, None]
        second[i] = dense(scaled.T @ scaled)
        moments.mass[i], moments.first[i] = root @ root, root @ scaled
    return moments


def narrow_matrix_moments(X: Any, weights: NDArray) -> Moments:
    """Return `matrix_moments` in one product: faster for few columns and many sets."""
    columns, d = np.ascontiguousarray(dense(X).T), X.shape[1]
    later, earlier = np.nonzero(np.tri(d, dtype=bool))
    lower = sum(
        (columns[later, part] * columns[earlier, part]) @ weights[:, part].T
        for part in row_blocks(X.shape[0], len(later))
    )
    second = np.empty((d, d, len(weights)))
    second[later, earlier] = second[earlier, later] = lower
    return Moments(weights.sum(axis=1), weights @ columns.T, second.T)


def column_moments(rows: Rows, conversion: Conversion, matrix: bool) -> Moments:
    """Return the columns' moments per unit of weight."""
    with np.errstate(over="ignore", invalid="ignore"):  # the caller names the cause
        sums = Moments(*rows.sum(partial(_block_moments, matrix), conversion))
        return sums.times(1 / float(sums.mass[0]))


def _block_moments(matrix: bool, block: Block) -> Sums:
    X, y, weight = block
    with np.errstate(over="ignore", invalid="ignore"):
        if weight is None and isinstance(X, np.ndarray):  # needs no scaled copy of X
            second = X.T @ X if matrix else np.einsum("ij,ij->j", X, X)
            return np.full(1, len(y)), np.ones((1, len(y)), X.dtype) @ X, second[None]
        weights = np.ones(len(y), X.dtype) if weight is None else weight
        weights = weights.reshape(-1, len(y)).sum(axis=0, keepdims=True)
        return (matrix_moments if matrix else diagonal_moments)(X, weights)
