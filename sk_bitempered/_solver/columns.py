"""The means, variances and covariances of the columns of X."""

import numpy as np
from numpy.typing import NDArray

from .._rows import Conversion, Rows
from .moments import Moments, column_moments
from .precision import squares_fit_float32

# A mean this many standard deviations from zero costs float32 products a digit.
_LARGE_OFFSET = 4
# A variance below this share of the mean square is rounding error.
_ROUNDING = 1e-10


class ColumnStatistics:
    """The columns' moments per unit of weight, after `shift` is taken off each row.

    Without an intercept nothing is centred, and `variances` are mean squares.
    """

    def __init__(self, rows: Rows, fit_intercept: bool, is_float32: bool) -> None:
        raw = _raw_moments(rows, is_float32)
        self.raw_squares = raw.second[0]
        if not self.raw_squares.max(initial=0) < 1e300:
            raise ValueError("X contains values too large to square; rescale them.")
        self.shift, self.moments = (
            _remove_offsets(rows, raw) if fit_intercept else (None, raw)
        )
        self.variances = self.moments.spreads(fit_intercept)[0]


def _raw_moments(rows: Rows, is_float32: bool) -> Moments:
    if is_float32:
        raw = column_moments(rows, Conversion(np.float32), matrix=False)
        squares = raw.second[raw.second != 0]
        if len(squares) and squares_fit_float32(squares.min(), squares.max()):
            return raw
    return column_moments(rows, Conversion(), matrix=False)


def _remove_offsets(rows: Rows, raw: Moments) -> tuple[NDArray | None, Moments]:
    """Return the shift that centres columns far from zero, and the moments after it.

    Products with such columns, Unix times for one, would cancel away their digits.
    A constant column becomes exactly zero.
    """
    mean, square = raw.first[0], raw.second[0]
    is_offset = mean**2 > _LARGE_OFFSET**2 * (square - mean**2)
    if not is_offset.any():
        return None, raw
    shift = np.where(is_offset, mean, 0.0)
    moments = column_moments(rows, Conversion(shift=shift), matrix=False)
    residue, square = moments.first, moments.second
    is_constant = square - residue**2 <= _ROUNDING * square
    kept = (np.where(is_constant, 0, moment) for moment in (residue, square))
    return shift + (residue * is_constant)[0], Moments(moments.mass, *kept)
