"""X in units that do not matter: what the judges of its shape work on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve, eigh

from .._data import dense, entries_per_row, map_row_blocks
from .._solver import ColumnView, Trainer, times_columns

# The share of the way from the covariance to its diagonal. Far more than prediction
# would choose: systematic noise hides in the faint directions.
_SHRINKAGE = 0.85
WIDE = 200  # columns: more than tables have, and fewer than embeddings or text
_WIDEST_MATRIX = 2_048
_TEXT_LIKE = 0.05  # the share of entries that are not zero
# Standardising text would blow up its rarest words, so this many mean variances are
# added to each.
_TEXT_FLOOR = 3
_LEADING = 32  # directions, in which neighbours are sought among many columns


class Standardised:
    """The rows of X, with the means, scales and correlations of its columns."""

    def __init__(self, X: Any, trainer: Trainer) -> None:
        self._columns = columns = ColumnView(X, trainer)
        self._X, self._block = columns.X, columns.block
        self.tameness = columns.inlier_factors()
        self._means, variances = columns.means, columns.variances
        self.width = int(np.count_nonzero(variances))
        self.is_text = self.width >= WIDE and bool(
            _filled_share(columns.typical_rows(64)) < _TEXT_LIKE
        )
        if self.is_text:
            variances = variances + _TEXT_FLOOR * variances.sum() / self.width
        self._scales = np.divide(
            1, np.sqrt(variances), where=variances > 0, out=0 * variances
        )
        self._correlations = self._factor = None
        if not self.is_text and len(variances) <= _WIDEST_MATRIX:
            covariances = columns.covariances()
            self._correlations = covariances * np.outer(self._scales, self._scales)
            shrunk = (1 - _SHRINKAGE) * self._correlations
            shrunk.ravel()[:: len(shrunk) + 1] += _SHRINKAGE
            self._factor = cho_factor(shrunk, overwrite_a=True, check_finite=False)

    def project(self, directions: NDArray, rows: NDArray | None = None) -> NDArray:
        """Return the standardised rows along each direction, as (directions, rows)."""
        coef = directions * self._scales
        offsets = (coef @ self._means)[:, None]
        coef = coef.astype(self._columns.dtype)

        def of_block(part: slice) -> NDArray:
            return times_columns(
                coef, self._block(part if rows is None else rows[part])
            )

        n_rows = self._X.shape[0] if rows is None else len(rows)
        found = map_row_blocks(of_block, n_rows, len(coef), entries_per_row(self._X))
        return np.hstack(found) - offsets

    def sums(
        self, y: NDArray, weight: NDArray, n_classes: int, rows: NDArray
    ) -> NDArray:
        """Return the weighted sum of these standardised rows, for each class."""

        def of_block(part: slice) -> NDArray:
            some = rows[part]
            entries = (
                weight[some].astype(self._columns.dtype),
                (y[some], np.arange(len(some))),
            )
            return dense(
                sparse.csr_array(entries, (n_classes, len(some))) @ self._block(some)
            )

        found = sum(map_row_blocks(of_block, len(rows), 1, entries_per_row(self._X)))
        totals = np.bincount(y[rows], weight[rows], n_classes)
        return (found - totals[:, None] * self._means) * self._scales

    def discriminants(self, means: NDArray, shares: NDArray) -> NDArray:
        """Return class means times the inverse shrunk covariance within classes."""
        if self._factor is None:
            return means
        directions = cho_solve(self._factor, means.T, check_finite=False).T
        # Woodbury's identity takes the spread between the classes out of the whole.
        between = (1 - _SHRINKAGE) * (directions @ means.T) * shares
        return np.linalg.solve(np.eye(len(means)) - between, directions)

    def leading_directions(self) -> NDArray:
        """Return a few directions that hold most of the variance, if X has such."""
        if self._correlations is None:
            return np.empty(0)
        d = len(self._correlations)
        if self.width <= 1.5 * _LEADING:
            return np.eye(d)[self._scales > 0]
        leading = d - _LEADING, d - 1
        _, found = eigh(self._correlations, subset_by_index=leading, check_finite=False)
        return found.T


def _filled_share(X: Any) -> float:
    n_filled = X.count_nonzero() if sparse.issparse(X) else np.count_nonzero(X)
    return n_filled / (X.shape[0] * X.shape[1])
