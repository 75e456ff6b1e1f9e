"""One run of SciPy's L-BFGS-B, in the coordinates of one preconditioner."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from .objective import Objective, Point
from .variables import Whitening

_MANY_VARIABLES = 5_000  # from here on, L-BFGS-B's own work rivals an evaluation
_LONG_MEMORY, _SHORT_MEMORY = 20, 4
# An outlier puts a narrow valley in the objective, which takes many trials to find.
_MOST_TRIALS = 50
# L-BFGS-B lengthens all its steps by the factor by which the objective has flattened.
# Where only the penalty curves, as in wide data, each then multiplies rounding errors.
_FAR_FLATTER = 5


class Run(NamedTuple):
    """Where a run ended, and its gradient there as a multiple of what was asked."""

    point: Point
    excess: float
    n_iter: int
    is_lost_in_rounding: bool = False  # neither value nor gradient fell
    is_stale: bool = False  # the objective has become far flatter than was measured


class _Trial(NamedTuple):
    point: Point
    variables: NDArray
    gradient: NDArray
    excess: float
    change: float  # of the objective since the start of the run


def run_lbfgs(
    objective: Objective,
    whitening: Whitening,
    start: Point,
    excess: Callable[[Point, float], float],
    max_iter: int,
) -> Run:
    """Iterate until `excess(point, its whitened gradient's norm)` is at most 1."""
    space = objective.penalty.variables(whitening, start.parameters, start.steepest)
    gradient, norm = space.gradient(start.parameters, start.steepest)
    origin, n_iter = np.zeros(len(gradient)), 0
    accepted = latest = _Trial(start, origin, gradient, excess(start, norm), 0.0)
    lowest, is_stale = accepted, False
    # L-BFGS-B's first step has length 1. In this unit, that is the Newton step.
    unit = float(gradient.dot(gradient)) ** 0.5
    if accepted.excess <= 1 or max_iter <= 0 or not unit > 1e-150:
        return Run(start, accepted.excess, 0)
    first_excess = accepted.excess
    rounding = objective.rounding * (objective.loss_scale + start.value)

    def value(variables: NDArray) -> float:
        nonlocal latest, lowest
        if latest.point is not start or variables.any():
            point = objective.evaluate(space.parameters(unit * variables))
            gradient, norm = space.gradient(point.parameters, point.steepest)
            change = point.value - accepted.point.value
            # Near the optimum rounding swamps the change in value, and would end the
            # line search. The trapezoid rule on the gradients still resolves it.
            step = variables - accepted.variables
            estimate = unit * (step.dot(gradient) + step.dot(accepted.gradient)) / 2
            if abs(change - estimate) < rounding:
                change = estimate
            change += accepted.change
            latest = _Trial(point, variables, gradient, excess(point, norm), change)
            lowest = latest if change < lowest.change else lowest
        return latest.change / unit**2

    def accept(variables: NDArray) -> None:
        nonlocal accepted, n_iter, is_stale
        turn = latest.gradient - accepted.gradient
        along = unit * (turn.dot(latest.variables) - turn.dot(accepted.variables))
        is_stale = n_iter > 0 and along > _FAR_FLATTER * turn.dot(turn)
        accepted, n_iter = latest, n_iter + 1
        parameters, _, steepest = accepted.point
        is_over = is_stale or space.are_outdated(parameters, steepest, n_iter)
        if accepted.excess <= 1 or is_over:
            raise StopIteration

    memory = _SHORT_MEMORY if origin.size > _MANY_VARIABLES else _LONG_MEMORY
    minimize(
        value,
        origin,
        jac=lambda _: latest.gradient / unit,  # always asked for right after the value
        method="L-BFGS-B",
        callback=accept,
        options={
            "maxiter": max_iter,
            "maxcor": min(memory, max_iter),
            "maxls": _MOST_TRIALS,
            "ftol": 0,
            "gtol": 0,
        },
    )
    if n_iter == 0 and lowest.change < 0:  # a failed line search still found the valley
        accepted, n_iter = lowest, 1
    has_risen = accepted.excess >= first_excess / 2
    is_lost = has_risen and -accepted.change < objective.rounding**1.5
    return Run(accepted.point, accepted.excess, n_iter, is_lost, is_stale)
