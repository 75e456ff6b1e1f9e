"""Samples of a long data set, on which the early iterations are far cheaper."""

import numpy as np
from numpy.typing import NDArray

from .._rows import Conversion, Rows
from .moments import Moments, column_moments
from .precision import EXACT_ROWS

_ROWS_PER_PARAMETER = 30  # with fewer, a sample's optimum is no start for the whole's
# A sample costs little beside the next, and is still near enough to lead to it.
_SMALLEST_SHARE, _LARGEST_SHARE = 1 / 8, 1 / 4
_LARGEST_DISTORTION = 1.5  # of any column's mean square


def growing_samples(rows: Rows, shift: NDArray | None, moments: Moments) -> list[Rows]:
    """Return ever larger samples of the rows, each fit to stand for them all."""
    samples: list[Rows] = []
    while True:
        shape = rows.shape
        needed = max(
            _ROWS_PER_PARAMETER * (shape.n_features + 1), EXACT_ROWS / shape.n_classes
        )
        shares = np.clip(needed / shape.class_counts, _SMALLEST_SHARE, 1)
        is_small = shape.n_rows <= EXACT_ROWS
        if is_small or shape.sample(shares).n_rows > _LARGEST_SHARE * shape.n_rows:
            return samples
        rows = rows.sample(shares)
        # A rare level or an outlier that the sample misses would mislead the fit.
        squares = column_moments(rows, Conversion(shift=shift), matrix=False).second
        larger = np.maximum(squares, moments.second)
        if (larger > _LARGEST_DISTORTION * np.minimum(squares, moments.second)).any():
            return samples
        samples.insert(0, rows)
