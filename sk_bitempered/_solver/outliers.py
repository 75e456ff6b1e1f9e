"""Keep outlying cells, such as 99999 for "unknown", from misleading the start of a fit.

Their rows get less weight in the start and in the moments. The objective that the fit
ends on has the user's X and weights, unchanged. docs/maths.md gives the rule.
"""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._rows import Block, Conversion, Rows, Sums, class_totals, dense
from .._validation import row_factors

_PROBED_ROWS = 192  # enough to show the bulk, also of a column that is 97% zeros
_PROBED_COLUMNS = 256  # outliers raise a column's variance, so the widest will do
_FEWEST_DEVIATIONS = 3
# A heavy tail is no fault: it thins out by degrees. Outliers lie beyond a gap, at
# this many times the deviation of the farthest ordinary one.
_GAP = 4
# They matter once they have raised the column's variance by this factor.
_VARIANCE_INFLATION = 3
_LEAST_KEPT = 0.4  # of the weight; where most rows have one, they are no outliers


def limit_leverage(rows: Rows, variances: NDArray, priors: NDArray) -> Rows:
    """Return the rows with less weight on outlying ones; the same object if none is."""
    columns = np.arange(len(variances))
    if len(columns) > _PROBED_COLUMNS:
        columns = np.argpartition(-variances, _PROBED_COLUMNS)[:_PROBED_COLUMNS]
    centres, extents, usual = rows.probe(partial(_bulk, columns), _PROBED_ROWS)
    is_suspect = variances[columns] / _VARIANCE_INFLATION > usual
    if not is_suspect.any():
        return rows
    bulk = columns[is_suspect], centres[is_suspect], _GAP / 2 * extents[is_suspect]
    # Rows are counted without their weights: a light one can still swamp a column.
    (n_outlying,) = rows.sum(partial(_count_outlying, *bulk), Conversion())
    if n_outlying < 1e-3:
        return rows
    limited = rows.reweighed(partial(_limited_weights, *bulk), Conversion())
    (totals,) = limited.sum(partial(_class_totals, len(priors)), None)
    if totals.sum() <= _LEAST_KEPT * rows.shape.n_rows:
        return rows
    # A class whose rows all lie far out is no slip, so each class keeps its share.
    factors = priors * totals.sum() / totals
    return limited.reweighed(partial(_class_weights, factors), None)


def _bulk(columns: NDArray, X: Any) -> tuple[NDArray, NDArray, NDArray]:
    """Return each column's median, and the extent and variance of its bulk."""
    X = dense(X if len(columns) == X.shape[1] else X[:, columns])
    values = np.array(X.T, np.result_type(X.dtype, np.float32), order="C")
    values.sort()
    centres = values[:, len(X) // 2]
    deviations = np.sort(np.abs(values - centres[:, None]))
    counts = np.count_nonzero(deviations, axis=1)
    # Look for the first gap in the upper half of the deviations that are not zero. A
    # column of mostly one value, such as a flag with imputed cells, has wider gaps.
    is_last = np.ones(deviations.shape, bool)
    gaps = np.where(2 * counts < len(X), _GAP**3, _GAP).astype(values.dtype)
    is_last[:, :-1] = deviations[:, 1:] / gaps[:, None] > deviations[:, :-1]
    is_last &= np.arange(len(X)) >= len(X) - 1 - counts[:, None] // 2
    extents = deviations[np.arange(len(columns)), is_last.argmax(axis=1)]
    ordinary = (deviations * (deviations <= extents[:, None])).astype(float)
    variances = np.vecdot(ordinary, ordinary) / len(X)
    variances[counts < _FEWEST_DEVIATIONS] = np.inf
    return centres.astype(float), extents.astype(float), variances


def _limited_weights(
    columns: NDArray, centres: NDArray, limits: NDArray, block: Block
) -> NDArray:
    """Past the limit, the farther out a row lies, the less it adds to a variance."""
    excess = (np.abs(dense(block.X[:, columns]) - centres) / limits).max(axis=1)
    factors = np.clip(excess, 1, 1e60) ** -4
    return factors if block.weight is None else factors * block.weight


def _count_outlying(
    columns: NDArray, centres: NDArray, limits: NDArray, block: Block
) -> Sums:
    factors = _limited_weights(columns, centres, limits, block._replace(weight=None))
    return (float((1 - factors).sum()),)


def _class_totals(n_classes: int, block: Block) -> Sums:
    return (class_totals(block.y, block.weight, n_classes),)


def _class_weights(factors: NDArray, block: Block) -> NDArray:
    return row_factors(block.y, factors) * block.weight
