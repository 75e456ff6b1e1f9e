"""What a fit has learnt about the columns of X, for other models of the same rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._data import Conversion, LocalRows, convert
from .moments import column_moments
from .precision import EXACT_ROWS
from .trainer import Trainer


class ColumnView:
    """The weighted statistics of an X in memory, with its outlying rows weighted down.

    They describe the columns of `block`. That leaves out a sparse X's empty columns,
    and takes large offsets off the others.
    """

    def __init__(self, X: Any, trainer: Trainer) -> None:
        self._problem = problem = trainer.problem
        self.X = X if trainer.columns is None else X[:, trainer.columns]
        statistics, n_rows = problem.statistics, problem.rows.shape.n_rows
        is_float32 = problem.precision.is_float32 and n_rows > EXACT_ROWS
        self.dtype: type = np.float32 if is_float32 else np.float64
        self._conversion = Conversion(self.dtype, statistics.shift)
        self.means: NDArray = statistics.moments.first[0]
        self.variances: NDArray = statistics.moments.spreads(centred=True)[0]

    def block(self, rows: slice | NDArray) -> Any:
        """Return some rows, in `dtype`."""
        return convert(self.X[rows], self._conversion)

    def covariances(self) -> NDArray:
        """Return the covariance matrix; of long data, that of a sample."""
        rows = self._problem.fewest_rows
        moments = column_moments(rows, self._conversion, matrix=True)
        return moments.scatters(centred=True)[0]

    def inlier_factors(self) -> NDArray:
        """Return the factor on each row's weight, which is near 0 if it is outlying."""
        rows, inlying_rows = self._problem.rows, self._problem.inlying_rows
        assert isinstance(rows, LocalRows)
        assert isinstance(inlying_rows, LocalRows)
        given, inlying = rows.weights(), inlying_rows.weights()
        return np.divide(inlying, given, out=np.ones(len(given)), where=given > 0)

    def typical_rows(self, n_rows: int) -> Any:
        """Return so many rows of `X`, evenly spaced by their weight."""
        return self._problem.inlying_rows.probe(lambda rows: rows, n_rows)
