"""Choose C by MacKay's fixed point of the evidence, as docs/maths.md derives it.

    C = (r·‖θ‖₁ + (1 - r)·‖θ‖² + C₀) / (φ·γ + 1)

θ is the fit at C, and r the share of the lasso. γ counts the coefficients that the data
determine, φ is the dispersion of the loss, and C₀ comes from the prior. The
constants in this file only say how closely that equation is solved.
"""

from math import exp, log, log2

import numpy as np
from numpy.typing import NDArray

from ..descent import Descent
from ..objective import Objective
from ..penalty import make_penalty
from ..settings import Settings
from .effective_rows import effective_rows
from .prior import make_prior
from .pull import wanted_pull
from .spectrum import spectrum

_SETTLED, _LONGEST_STEP = 0.2, 3.0  # in log C; accuracy is flat over a factor of 2
_RUNGS = 4  # to a factor of 2
_MOST_ROUNDS, _ROUND_LENGTH = 12, 10
_ROUND_TOL = 0.1  # of the penalty's pull, which leaves the coefficients' length to 10%


def choose_penalty(
    descent: Descent, settings: Settings, start: NDArray | None, guess: float | None
) -> tuple[Settings, NDArray]:
    """Return the settings with their C, and a rough fit near it.

    The `guess` of a warm `start` is checked first, and kept if it is still right.
    """
    problem, max_iter = descent.problem, settings.max_iter // 2
    variances = problem.statistics.variances
    if not variances.sum() > 1e-290:
        return settings._replace(C=1.0), problem.frequencies()
    ridge_share = 1 - settings.l1_ratio
    r = _in_units_of_X(settings.l1_ratio, variances)
    settings = settings._replace(l1_ratio=r)
    # Here C is that of n_rows rows of weight 1. The user's is for the user's weights.
    n_rows = effective_rows(problem)
    to_user = n_rows / problem.user_weight

    def objective_at(C: float) -> Objective:
        penalty = make_penalty(1 / (C * n_rows), r)
        return problem.objective(settings.loss, penalty, problem.fewest_rows, True)

    first = objective_at(1 / variances.sum())
    of_X = spectrum(problem, first.conversion)
    C_0, C = make_prior(problem, first, n_rows, r, of_X)
    C = C if guess is None else guess / to_user
    if start is None:
        start = descent.logistic_start(objective_at(C), max_iter)

    determined, steps = float(min(start.size, n_rows / 10)), _Steps()
    for i in range(_MOST_ROUNDS):
        objective = objective_at(C)
        tol = _ROUND_TOL * (max(determined, 1) / n_rows) ** 0.5
        limit = min(descent.n_iter + _ROUND_LENGTH, max_iter)
        start = descent.descend(objective, start, tol, limit).point.parameters
        coef = start[:, 0, :-1]
        narrowing = _narrowing(descent, variances)
        determined = wanted_pull(
            objective,
            start,
            problem.priors,
            of_X.values,
            narrowing,
            n_rows,
            ridge_share,
        )
        size = r * np.abs(coef).sum() + (1 - r) * np.square(coef).sum()
        step = steps.next(log((size + C_0) / (determined + 1) / C))
        if i == 0 and guess is not None and abs(step) < 2 * _SETTLED:
            return settings._replace(C=guess), start
        C *= exp(step)
        if abs(step) < _SETTLED:
            break
    # On a ladder, C is the same however the rows were stored, cut or rounded.
    C = C_0 * 2 ** (round(_RUNGS * log2(C / C_0)) / _RUNGS)
    return settings._replace(C=float(C * to_user)), start


def _in_units_of_X(l1_ratio: float, variances: NDArray) -> float:
    """Return the mix that `l1_ratio` is for columns of unit variance on average.

    A lasso and a ridge scale differently with X, so a mix depends on its unit.
    """
    if l1_ratio in (0, 1):
        return l1_ratio
    unit = float(np.exp(np.log(variances[variances > 0]).mean() / 2))
    return l1_ratio / (l1_ratio + (1 - l1_ratio) * unit)


class _Steps:
    """The secant method in log C, with bisection where it would leave its bracket."""

    def __init__(self) -> None:
        self._previous: tuple[float, float] | None = None
        self._below, self._above = -np.inf, np.inf  # the bracket, as steps from here

    def next(self, gap: float) -> float:
        """Return the step that should close this gap between the equation's sides."""
        slope = 0.6  # the usual one
        if self._previous is not None:
            step, earlier_gap = self._previous
            slope = max((earlier_gap - gap) / step, 0.3)
        step = min(max(gap / slope, -_LONGEST_STEP), _LONGEST_STEP)
        below, above = (0.0, self._above) if gap > 0 else (self._below, 0.0)
        if not below <= step <= above:
            step = (below + above) / 2
        self._below, self._above, self._previous = (
            below - step,
            above - step,
            (step, gap),
        )
        return step


def _narrowing(descent: Descent, variances: NDArray) -> NDArray:
    """Return, for each score, the share of X's variance among the rows that curve it.

    Those lie near its class, so with many classes they vary less than all rows do.
    """
    measured = descent.curvature
    assert measured is not None
    return measured.spreads.sum(axis=1) / measured.mass / variances.sum()
