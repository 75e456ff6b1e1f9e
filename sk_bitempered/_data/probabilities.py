"""Check tables of class probabilities: soft labels, or another model's predictions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Probabilities that went through a file are often rounded to three or four places.
_SUM_TOLERANCE = 2e-3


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
    is_good = (np.abs(sums - 1) <= _SUM_TOLERANCE) & (rows.min(axis=1) >= 0)
    if not is_good.all():
        first = int(is_good.argmin())
        raise ValueError(
            f"Rows of {name} must be probabilities: non-negative, and summing to 1. "
            f"Row {first} {_fault(rows[first])}"
        )
    if np.abs(sums - 1).max(initial=0) <= 8 * np.finfo(rows.dtype).eps:
        return rows
    return rows / sums[:, None].astype(rows.dtype)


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
