"""The units that the penalty could be in, other than those of X."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from .._rows import Block, Conversion, Sums, column_medians, convert
from .._solver import Problem, times_rows

_PROBED_ROWS = 64  # enough to find a value that most rows of a column share


def standard_scale(problem: Problem) -> NDArray | None:
    """Return the size of each column's deviations; None if all are within twofold.

    It is their root mean square, about the median, over the rows that deviate. So a
    rare word or level is not blown up, as its standard deviation would have it.
    """
    rows, reading = problem.inlying_rows, problem.reading
    medians = rows.probe(lambda X: column_medians(convert(X, reading)), _PROBED_ROWS)
    centred = Conversion(reading.dtype, medians if medians.any() else None)
    with np.errstate(over="ignore"):
        squares, counts = rows.sum(partial(_deviations, centred), reading)
    is_known = (squares > 0) & (counts > 0) & np.isfinite(squares)
    logs = np.log(squares[is_known] / counts[is_known], dtype=float) / 2
    if len(logs) == 0 or np.ptp(logs) < np.log(2):
        return None
    scale = np.ones(len(is_known))
    scale[is_known] = np.exp(logs - logs.mean())
    return scale


def _deviations(centred: Conversion, block: Block) -> Sums:
    X = convert(block.X, centred)
    weight = np.ones(len(block.y), X.dtype) if block.weight is None else block.weight
    return (
        times_rows(weight[None], X * X)[0].astype(float),
        times_rows(weight[None], (X != 0).astype(X.dtype))[0].astype(float),
    )


def mix_in_units_of_X(l1_ratio: float, variances: NDArray) -> float:
    """Return the mix that `l1_ratio` is for columns of unit variance on average.

    A lasso and a ridge scale differently with X, so a mix depends on its unit.
    """
    if l1_ratio in (0, 1) or not variances.any():
        return l1_ratio
    unit = float(np.exp(np.log(variances[variances > 0]).mean() / 2))
    return l1_ratio / (l1_ratio + (1 - l1_ratio) * unit)
