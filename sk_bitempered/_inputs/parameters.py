"""Check the estimators' parameters, and turn them into the solver's settings."""

from typing import Any

import numpy as np

from .._checks import check_count, check_flag, check_number
from .._solver.problem import Settings
from ..loss._core import Loss

LARGEST_T2 = 10


def check_settings(
    estimator: Any,
    t1: Any,
    t2: Any,
    C: Any,
    names: tuple[str, str, str] = ("t1", "t2", "C"),
) -> Settings:
    """Check one candidate, with the parameters that every estimator has."""
    check_flag(estimator.fit_intercept, "fit_intercept")
    check_count(estimator.verbose, "verbose", 0)
    loss = Loss(
        check_number(t1, names[0], 0, 1, "[]"),
        check_number(t2, names[1], 1, LARGEST_T2, "[]"),
        check_number(estimator.label_smoothing, "label_smoothing", 0, 1),
    )
    return Settings(
        loss,
        check_number(C, names[2], 0, np.inf, "(]"),
        check_number(estimator.l1_ratio, "l1_ratio", 0, 1, "[]"),
        check_number(estimator.tol, "tol", 0),
        check_count(estimator.max_iter, "max_iter", 1),
    )
