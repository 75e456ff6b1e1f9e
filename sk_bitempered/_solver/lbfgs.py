"""One run of SciPy's L-BFGS-B, in the coordinates of one preconditioner."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from .objective import Objective, Point
from .preconditioner import ClassPreconditioner, Preconditioner
from .variables import LassoVariables, SmoothVariables

_MANY_VARIABLES = 10_000  # from here on, L-BFGS-B's own work rivals an evaluation
_LONG_MEMORY, SHORT_MEMORY = 20, 5


class Run(NamedTuple):
    """Where a run ended, and the norm of the whitened gradient there."""

    point: Point
    gradient_norm: float
    n_iter: int


class _Trial(NamedTuple):
    point: Point
    variables: NDArray
    gradient: NDArray
    norm: float
    change: float  # of the objective since the start of the run


def run_lbfgs(
    objective: Objective,
    preconditioner: Preconditioner,
    start: Point,
    tol: float,
    max_iter: int,
) -> Run:
    """Iterate until the whitened gradient's norm is at most `tol`, or `max_iter`."""
    space: LassoVariables | SmoothVariables
    if objective.lasso:
        assert isinstance(preconditioner, ClassPreconditioner)
        space = LassoVariables(preconditioner, start, objective.lasso)
    else:
        space = SmoothVariables(preconditioner, start)
    if space.start_norm <= tol or max_iter <= 0:
        return Run(start, space.start_norm, 0)

    unit, n_iter = space.unit, 0
    origin = np.zeros(len(space.start_gradient))
    accepted = latest = _Trial(
        start, origin, space.start_gradient, space.start_norm, 0.0
    )
    rounding = objective.rounding * (objective.loss_scale + start.value)

    def value(variables: NDArray) -> float:
        nonlocal latest
        if latest.point is not start or variables.any():
            point = objective.evaluate(space.parameters(variables))
            gradient, norm = space.gradient(point)
            change = objective.full_value(point) - objective.full_value(accepted.point)
            # Near the optimum rounding swamps the change in value, and would end the
            # line search. The trapezoid rule on the gradients still resolves it.
            step = variables - accepted.variables
            estimate = unit * (step.dot(gradient) + step.dot(accepted.gradient)) / 2
            if abs(change - estimate) < rounding:
                change = estimate
            latest = _Trial(point, variables, gradient, norm, accepted.change + change)
        return latest.change / unit**2

    def accept(_: NDArray) -> None:
        nonlocal accepted, n_iter
        accepted, n_iter = latest, n_iter + 1
        if accepted.norm <= tol:
            raise StopIteration

    memory = SHORT_MEMORY if origin.size > _MANY_VARIABLES else _LONG_MEMORY
    minimize(
        value,
        origin,
        jac=lambda _: latest.gradient / unit,  # always asked for right after the value
        method="L-BFGS-B",
        bounds=space.bounds,
        callback=accept,
        options={
            "maxiter": max_iter,
            "maxcor": min(memory, max_iter),
            "ftol": 0,
            "gtol": 0,
        },
    )
    return Run(accepted.point, accepted.norm, n_iter)
