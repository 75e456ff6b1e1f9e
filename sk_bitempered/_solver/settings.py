"""What a fit is asked for: the estimators' parameters, checked."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._validation import check_count, check_number, check_t1, check_t2
from ..loss._core import Loss

DEFAULT_LOSS = Loss(0.6, 1.1)
# At this gradient, 99% of the rows have their probabilities to 0.005; at 5e-4, not on
# all the cases of the speed benchmark.
DEFAULT_TOL = 4e-4


class Settings(NamedTuple):
    """What to minimise, and how far."""

    loss: Loss
    C: float
    l1_ratio: float
    tol: float
    max_iter: int
    column_scale: NDArray | None = None  # the penalty is on coefficients times these


def check_loss(t1: Any, t2: Any, label_smoothing: Any, where: str = "") -> Loss:
    """Check two temperatures, which an error will say were found `where`."""
    return Loss(
        check_t1(t1, f"t1{where}"),
        check_t2(t2, f"t2{where}"),
        check_number(label_smoothing, "label_smoothing", 0, 1),
    )


def check_settings(
    loss: Loss, C: float, l1_ratio: Any, tol: Any, max_iter: Any
) -> Settings:
    """Check the parameters that every estimator has, beside a checked loss and C."""
    return Settings(
        loss,
        C,
        check_number(l1_ratio, "l1_ratio", 0, 1, "[]"),
        check_number(tol, "tol", 0),
        check_count(max_iter, "max_iter", 1),
    )


def check_C(C: Any, name: str) -> float:
    """Return an inverse strength of the penalty; infinity is none."""
    return check_number(C, name, 0, np.inf, "(]")


def check_column_scale(scale: Any, n_features: int) -> NDArray | None:
    """Return a new array of one positive number for each column, or None."""
    if scale is None:
        return None
    message = f"column_scale must be None, or {n_features} positive numbers."
    try:
        values = np.array(scale, float)
    except (TypeError, ValueError) as error:
        raise ValueError(message) from error
    if values.shape != (n_features,) or not ((values > 0) & (values < 1e150)).all():
        raise ValueError(message)
    return values


def is_auto(value: Any, name: str) -> bool:
    """Tell whether a parameter is left to the data."""
    if isinstance(value, str) and value != "auto":
        raise ValueError(f"{name} can be 'auto', but no other string; got {value!r}.")
    return isinstance(value, str)
