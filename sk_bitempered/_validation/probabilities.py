"""Check tables of class probabilities: soft labels, or another model's predictions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Networks give probabilities in half precision, often cast up before they come here.
# Rounding to bfloat16, the coarser kind, changes a number by at most this share of it.
_BFLOAT16_ROUNDING = 2.0**-8
# Below its normal range, float16 instead changes each number by up to this much.
_FLOAT16_UNDERFLOW = 2.0**-25


def check_probabilities(table: Any, name: str) -> NDArray:
    """Return rows that sum to 1 as floats. They may be the caller's: never write."""
    try:
        rows = np.asarray(table)
        if rows.dtype != np.float32:
            rows = rows.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"Rows of {name} must be probabilities, but it holds text or missing "
            f"values. Multi-output targets are not supported. ({error})"
        ) from error
    sums = rows.sum(axis=1, dtype=float)
    tolerance = _sum_tolerance(rows.shape[1])
    is_good = (np.abs(sums - 1) <= tolerance) & (rows.min(axis=1) >= 0)
    if not is_good.all():
        first = int(is_good.argmin())
        raise ValueError(
            f"Rows of {name} must be probabilities: non-negative, and summing to 1. "
            f"Row {first} {_fault(rows[first])}"
        )
    if np.abs(sums - 1).max(initial=0) <= 8 * np.finfo(rows.dtype).eps:
        return rows
    return rows / sums[:, None].astype(rows.dtype)


def _sum_tolerance(n_classes: int) -> float:
    """Return how far from 1 the sum of a softmax in half precision can be.

    It rounds twice: the total that it divides by, and then each quotient.
    """
    largest_sum = (1 + _BFLOAT16_ROUNDING) / (1 - _BFLOAT16_ROUNDING)
    return largest_sum - 1 + n_classes * _FLOAT16_UNDERFLOW


def _fault(row: NDArray) -> str:
    if not np.isfinite(row).all():
        return "holds NaN or infinity."
    if row.min() < 0:
        return "has a negative entry."
    if not row.any():
        return "is all zeros, so it has no label: drop such rows."
    advice = "If these are counts or percentages, divide each row by its sum."
    if np.isin(row, (0, 1)).all():
        advice = f"Multi-label and multi-output targets are not supported. {advice}"
    return f"sums to {row.sum():.4g}. {advice}"
