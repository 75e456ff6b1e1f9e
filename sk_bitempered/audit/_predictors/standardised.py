"""X in units that do not matter, for everything that measures distances in it."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from ..._rows import (
    Conversion,
    column_medians,
    convert,
    dense,
    entries_per_row,
    map_row_blocks,
    row_blocks,
    row_hashes,
)

# A normal variable's standard deviation, over the geometric mean of its deviations.
_NORMAL_SPREAD = float(np.exp((np.euler_gamma + np.log(2)) / 2))
_LINEAR_RANGE = 3  # standard deviations, within which asinh is about straight
# These three bound the time: more rows or directions would change little.
_MOST_SAMPLED_ROWS, _MOST_SAMPLED_ENTRIES = 4_000, 400_000
_MOST_DIRECTIONS = 64
_MOST_DOUBLE_ENTRIES = 100_000  # a larger X is worked on in float32
_MOST_KEPT_ENTRIES = 4_000_000  # a larger X is transformed again for each pass


class Standardised:
    """The rows of X, with each column as  idf · asinh((x - median) / (3 · spread)).

    The spread is the geometric mean of the deviations that are not zero, and idf is
    1 - log(their share). So a full column is standardised, a sparse one is weighted as
    by tf-idf and stays sparse, and no heavy tail or outlier swamps a distance.

    `distinct` lists one of each set of identical rows with weight. It is in the order
    of their `hashes`, which is as good as random and does not depend on the rows'
    order.
    """

    def __init__(self, X: Any, weight: NDArray) -> None:
        if sparse.issparse(X):  # hashed features leave most columns empty
            is_used = np.bincount(X.indices, minlength=1) > 0
            X = X[:, np.flatnonzero(is_used) if X.nnz else [0]]
            X.sum_duplicates()
        self.X, self.hashes, used = X, row_hashes(X), np.flatnonzero(weight)
        distinct = used[np.unique(self.hashes[used], return_index=True)[1]]
        self.distinct = distinct
        self.n_rows, self.entries_per_row = X.shape[0], entries_per_row(X)
        self.dtype = np.float32 if X.size > _MOST_DOUBLE_ENTRIES else np.float64
        size = max(_MOST_SAMPLED_ENTRIES / max(self.entries_per_row, 1), 256)
        sample = convert(self.X[distinct[: int(size)]], Conversion())
        self._medians = column_medians(sample)
        deviations = abs(convert(sample, Conversion(shift=self._medians)))
        counts = (deviations > 0).sum(axis=0)
        logs = _map_entries(lambda x: np.log(x + (x == 0)), deviations).sum(axis=0)
        is_used, counts = counts > 0, np.maximum(counts, 1)
        self._factors = is_used / (
            _LINEAR_RANGE * _NORMAL_SPREAD * np.exp(logs / counts)
        )
        self._idf = (1 - np.log(counts / sample.shape[0])).astype(self.dtype)
        self.n_columns, self.n_dimensions = len(is_used), max(int(is_used.sum()), 1)
        self._kept = None
        if X.size <= _MOST_KEPT_ENTRIES:
            stack = sparse.vstack if sparse.issparse(X) else np.concatenate
            self._kept = stack(self.map_blocks(lambda _, block: block, 1))

    def rows(self, rows: slice | NDArray) -> Any:
        """Return some of the rows, sparse if X is. Do not write to them."""
        return self._transformed(rows) if self._kept is None else self._kept[rows]

    def _transformed(self, rows: slice | NDArray) -> Any:
        block = convert(self.X[rows], Conversion(shift=self._medians))
        limit = np.finfo(np.float32).max

        def squash(x: NDArray) -> NDArray:
            x = np.clip(x, -limit, limit, out=x).astype(self.dtype, copy=False)
            return np.arcsinh(x, out=x)

        block = _map_entries(squash, _times_columns(block, self._factors))
        return _times_columns(block, self._idf)

    def blocks(self, width: int) -> list[slice]:
        """Cut the rows for work that needs `width` numbers a row."""
        return row_blocks(self.n_rows, width, 4 * self.entries_per_row)

    def map_blocks(self, work: Callable[[slice, Any], Any], width: int) -> list[Any]:
        """Call `work(slice, rows)`, which needs `width` numbers a row, on all rows."""
        return map_row_blocks(
            lambda part: work(part, self.rows(part)),
            self.n_rows,
            width,
            4 * self.entries_per_row,
        )

    def project(self, directions: NDArray) -> NDArray:
        """Return the rows along each direction, as (rows, directions)."""
        columns = np.ascontiguousarray(directions.T, self.dtype)
        found = np.empty((self.n_rows, len(directions)), self.dtype)

        def fill(part: slice, block: Any) -> None:
            found[part] = block @ columns

        self.map_blocks(fill, len(directions))
        return found

    @cached_property
    def components(self) -> NDArray:
        """The rows, centred, along their leading singular vectors."""
        sampled = self.distinct[:_MOST_SAMPLED_ROWS]
        if self.n_dimensions <= _MOST_DIRECTIONS:
            varying = np.flatnonzero(self._factors)
            blocks = self.map_blocks(lambda _, block: dense(block[:, varying]), 1)
            found = np.concatenate(blocks)
        else:
            # Few iterations will do, as the distances need only the span.
            options = {"n_oversamples": 0, "n_iter": 2, "random_state": 0}
            *_, directions = randomized_svd(
                self.rows(sampled), _MOST_DIRECTIONS, transpose=True, **options
            )
            found = self.project(directions)
        found -= found[sampled].mean(axis=0)
        return found


def _map_entries(function: Callable[[NDArray], NDArray], X: Any) -> Any:
    """Apply a function that keeps zero at zero."""
    if not sparse.issparse(X):
        return function(X)
    return sparse.csr_array((function(X.data), X.indices, X.indptr), shape=X.shape)


def _times_columns(X: Any, factors: NDArray) -> Any:
    each = factors.take(X.indices) if sparse.issparse(X) else factors
    return _map_entries(lambda x: np.multiply(x, each, out=x), X)
