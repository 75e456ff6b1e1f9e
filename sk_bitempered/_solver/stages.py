"""One fit, from the class frequencies to the optimum.

The objective is not convex, and most of the way down needs little precision. So a fit
goes through stages, each starting where the last ended:

1. a rough logistic fit, which keeps rare classes from being given up;
2. the real loss on ever larger samples, if there are many rows;
3. all the rows with their own weights, in float32 where that is safe;
4. unless X is float32 or long, the same in float64, which usually just confirms it.
"""

from typing import NamedTuple

from numpy.typing import NDArray

from .descent import EARLY_TOL, Descent, Report
from .preconditioner import Curvature
from .problem import Problem
from .settings import Settings

_HIGH_T1 = 0.75  # above, the loss's bound is too high for a fit to ignore outliers
_SMALL_VALUE = 1e-3  # of the objective: below, float32 rounding shows in it


class Solution(NamedTuple):
    """A fit. Its parameters are in `Objective`'s units, for X as the user gave it."""

    parameters: NDArray
    settings: Settings
    objective: float  # as users know it: summed over the rows, and divided by C
    excess: float  # the gradient, as a multiple of what counts as converged
    n_iter: int


class Progress(NamedTuple):
    """A rough fit, with the curvature that was last measured on the way to it."""

    parameters: NDArray
    curvature: Curvature | None
    loss: float  # the objective without the penalty, summed over the models
    follows_outliers: bool  # it may; then it is a poor start for another loss


def solve(
    problem: Problem,
    settings: Settings,
    earlier: NDArray | None = None,
    report: Report | None = None,
) -> Solution:
    """Minimise, from the parameters of an earlier fit if they are a useful start."""
    descent, start = Descent(problem, report), None
    if earlier is not None:
        start = _warm_start(problem, settings, problem.translate(earlier, +1))
    if start is None:
        start = rough_start(descent, settings)

    objective = problem.whole_objective(settings)
    limits = settings.tol, settings.max_iter
    run = descent.descend(objective, objective.penalty.centre(start), *limits)
    # A float32 X holds no digits to confirm, and long data would take a third longer.
    may_stop = problem.precision.is_float32 or problem.rows.shape.is_long
    is_settled = may_stop and run.excess <= 1 and run.point.value > _SMALL_VALUE
    if objective.is_rough and not is_settled:
        objective = problem.whole_objective(settings, exact=True)
        run = descent.descend(objective, run.point.parameters, *limits)
    value = run.point.value * problem.user_weight * objective.unit**2
    parameters = objective.penalty.centre(problem.translate(run.point.parameters, -1))
    return Solution(parameters, settings, value, run.excess, descent.n_iter)


def rough_start(descent: Descent, settings: Settings) -> NDArray:
    """Return the parameters after stage 2."""
    problem, max_iter = descent.problem, settings.max_iter // 2
    penalty = problem.penalty(settings)
    objective = problem.objective(settings.loss, penalty, problem.fewest_rows, True)
    start = descent.logistic_start(objective, max_iter)
    for rows in problem.samples:
        objective = problem.objective(settings.loss, penalty, rows, True)
        sampling_error = (start[:, 0].size / rows.shape.n_rows / 4) ** 0.5
        run = descent.descend(objective, start, EARLY_TOL * sampling_error, max_iter)
        start = run.point.parameters
    if problem.has_outliers:
        descent.forget()
    if _may_follow_outliers(problem, settings):
        # The outlying rows can have a huge loss at the optimum of the others.
        return _best_of(problem, settings, start, problem.frequencies())
    return start


def _may_follow_outliers(problem: Problem, settings: Settings) -> bool:
    return problem.has_outliers and settings.loss.t1 > _HIGH_T1


def _warm_start(problem: Problem, settings: Settings, warm: NDArray) -> NDArray | None:
    """Return a warm start, unless a cold one would be better."""
    cold = problem.frequencies()
    if problem.has_outliers:  # the warm start may have been fitted to them
        cold = rough_start(Descent(problem), settings)
    return warm if _best_of(problem, settings, cold, warm) is warm else None


def _best_of(problem: Problem, settings: Settings, *starts: NDArray) -> NDArray:
    objective = problem.whole_objective(settings)
    return min(starts, key=lambda start: objective.evaluate(start).value)


def refine(problem: Problem, settings: Settings, start: Progress | None) -> Progress:
    """Minimise as roughly as a search needs, going on from a fit at other settings."""
    descent = Descent(problem)
    if start is None or start.follows_outliers:
        parameters = rough_start(descent, settings)
    else:
        parameters = problem.translate(start.parameters, +1)
        descent.inherit(start.curvature)
    objective = problem.whole_objective(settings)
    run = descent.descend(objective, parameters, settings.tol, settings.max_iter)
    parameters, value, _ = run.point
    return Progress(
        problem.translate(parameters, -1),
        descent.curvature,
        value - objective.penalty.value(parameters),
        _may_follow_outliers(problem, settings),
    )


def gradient_norm(problem: Problem, settings: Settings, parameters: NDArray) -> float:
    """Return the whitened gradient's norm. Half its square is a Newton step's gain."""
    objective = problem.whole_objective(settings)
    point = objective.evaluate(problem.translate(parameters, +1))
    return Descent(problem).gradient_norm(objective, point)
