"""Choose C from the data, by MacKay's fixed point of the evidence.

C is the prior variance of a coefficient: the squared length of the fitted ones, over
the number γ that the data determine. The loss is no log-likelihood, so that is divided
by its dispersion φ, the variance of its gradient over its curvature. docs/maths.md has
more.
"""

from math import exp, log, log2

import numpy as np
from numpy.typing import NDArray

from .._data import Block, Sums
from ..loss.core import Loss
from .descent import Descent
from .objective import Objective
from .penalty import Ridge
from .problem import Problem
from .scales import for_faint_directions, for_narrow_columns
from .settings import Settings
from .spectrum import spectrum

# C times the summed variance of the columns: typical of embeddings and of text.
_USUAL = 1.5
# A fit flatters its own rows: on noisy data their gradients have about this share of
# the variance that the model expects. Less speaks for clean labels, and less penalty.
_USUAL_SCATTER = 0.75
_SCATTER_POWER = 0.8
# Far less is seen where the classes lie apart, as in clean text. There accuracy hardly
# depends on C, and good probabilities need a still weaker penalty.
_CLEAN_SCATTER, _CLEAN_POWER = 0.4, 0.4
# A model that memorises its rows would ask for ever less penalty, so the scatter has a
# floor. It is low where, as in text, some of X's variance lies in more directions than
# there are rows: those take up what is memorised, at no cost to the others.
_SPARE_VARIANCE, _LEAST_SCATTER = (0.02, 0.07), (0.3, 0.05)
# With this many rows or fewer, too much penalty costs more than too little: the
# intercept then decides alone. So a share of the usual C is added.
_FEW_ROWS, _ADDED_SHARE = 120, 0.3

_SETTLED, _LONGEST_STEP = 0.2, 3.0  # in log C; accuracy is flat over a factor of 2
_RUNGS = 4  # to a factor of 2
_MOST_ROUNDS, _ROUND_LENGTH = 12, 10
_ROUND_TOL = 0.1  # of the penalty's pull, which leaves the coefficients' length to 10%


def choose_C(
    descent: Descent, settings: Settings, start: NDArray | None, guess: float | None
) -> tuple[float, NDArray]:
    """Return the C of a ridge penalty, and a rough fit near it.

    The `guess` of a warm `start` is checked first, and kept if it is still right.
    """
    problem, max_iter = descent.problem, settings.max_iter // 2
    rows = problem.fewest_rows
    scale = _rows_per_weight(problem)
    n_rows = scale * problem.user_weight

    def objective_at(C: float) -> Objective:
        return problem.objective(settings.loss, Ridge(1 / (C * n_rows)), rows, True)

    variance = problem.variances.sum()
    if not variance > 1e-290:
        return 1.0, problem.frequencies()
    usual = _USUAL / variance
    added = usual * _ADDED_SHARE / (1 + n_rows / _FEW_ROWS)
    eigenvalues = spectrum(problem, objective_at(usual).conversion)
    spare = eigenvalues[round(n_rows) :].sum() / variance
    least_scatter = float(np.interp(spare, _SPARE_VARIANCE, _LEAST_SCATTER))
    expected = usual * for_narrow_columns(problem, usual * n_rows)
    if guess is None:
        C = max(expected, usual * for_faint_directions(eigenvalues))
    else:
        C = guess / scale
    if start is None:
        start = descent.logistic_start(objective_at(C), max_iter)

    determined, previous = float(min(start.size, n_rows / 10)), None
    for _ in range(_MOST_ROUNDS):
        objective = objective_at(C)
        tol = _ROUND_TOL * (determined / n_rows) ** 0.5
        limit = min(descent.n_iter + _ROUND_LENGTH, max_iter)
        start = descent.descend(objective, start, tol, limit).point.parameters
        mass, dispersion = _mass_and_dispersion(objective, start, least_scatter)
        determined = _determined(mass * (n_rows * C), eigenvalues) * dispersion
        # One coefficient of the expected size keeps few rows from deciding on no model.
        wanted = (float(np.square(start[..., :-1]).sum()) + expected) / (determined + 1)
        gap = log((wanted + added) / C)
        step = _secant_step(gap, previous)
        if abs(step) < 2 * _SETTLED and previous is None and guess is not None:
            return guess, start
        C, previous = C * exp(step), (step, gap)
        if abs(step) < _SETTLED:
            break
    # On a ladder, C is the same however the rows were stored, cut or rounded.
    return scale * usual * 2 ** (round(_RUNGS * log2(C / usual)) / _RUNGS), start


def with_lasso(problem: Problem, C: float, l1_ratio: float) -> tuple[float, float]:
    """Return the C and the l1_ratio that hold coefficients to the size that C does.

    A lasso and a ridge scale differently with X. So `l1_ratio` is taken as their mix on
    columns of unit variance on average, and is turned into X's units.
    """
    rows_per_weight = _rows_per_weight(problem)
    used = problem.variances[problem.variances > 0]
    unit = float(np.exp(np.log(used).mean() / 2)) if len(used) else 1.0
    deviation = unit * (C / rows_per_weight) ** 0.5
    # The penalty's mean pull on such coefficients, were they Laplace's, must be 1.
    standard = l1_ratio * deviation / 2**0.5 + (1 - l1_ratio) * deviation**2
    lasso, ridge = l1_ratio * unit, (1 - l1_ratio) * unit**2
    return rows_per_weight * standard / (lasso + ridge), lasso / (lasso + ridge)


def _rows_per_weight(problem: Problem) -> float:
    """Weights count as repeats, but a row with any weight is one row of evidence."""
    return max(problem.rows.shape.n_rows / problem.user_weight, 1)


def _secant_step(gap: float, previous: tuple[float, float] | None) -> float:
    """Return the step in log C that should close a gap to the C that is wanted."""
    slope = 0.6  # the usual one
    if previous is not None:
        step, earlier_gap = previous
        slope = min(max((earlier_gap - gap) / step, 0.3), 1.5)
    return min(max(gap / slope, -_LONGEST_STEP), _LONGEST_STEP)


def _determined(weights: NDArray, eigenvalues: NDArray) -> float:
    """Return γ; a class's curvature, over the penalty's, is its weight times each."""
    ratios = weights[:, None] * eigenvalues
    k = len(weights)
    return float((ratios / (1 + ratios)).sum()) * (1 if k == 1 else (k - 1) / k)


def _mass_and_dispersion(
    objective: Objective, parameters: NDArray, least_scatter: float
) -> tuple[NDArray, float]:
    """Return each score's mean curvature, and φ."""
    mass, expected, observed = objective.sum(_block_scatter, parameters)
    tiny = 1e-30 * objective.total_weight
    scatter = max(observed / (expected + tiny), least_scatter)
    dispersion = objective.loss_scale * (expected + tiny) / (mass.sum() + tiny)
    dispersion *= (scatter / _USUAL_SCATTER) ** _SCATTER_POWER
    dispersion *= min(scatter / _CLEAN_SCATTER, 1) ** _CLEAN_POWER
    mass = mass[-len(parameters) :] / objective.total_weight
    return mass * (objective.loss_scale * objective.unit**2), float(dispersion)


def _block_scatter(loss: Loss, activations: NDArray, block: Block) -> Sums:
    weight = block.weight
    if weight is None:
        weight = np.ones(len(block.y), activations.dtype)
    parts = loss.curvature_and_scatter(activations, block.y.T)
    return tuple(
        (part.astype(weight.dtype, copy=False) @ weight).astype(float) for part in parts
    )
