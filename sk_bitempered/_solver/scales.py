"""Factors on the usual C, for X in which a few wide columns set the scale.

That is common in raw units. At a C that suits only those columns, the others would
never be heard.
"""

import numpy as np
from numpy.typing import NDArray

from ..loss.core import Loss
from .penalty import Ridge
from .problem import Problem

_FAR_NARROWER = 100  # in variance: the usual C leaves such a column next to no say
_STEP = 3.0  # between the factors that are tried; accuracy seldom differs within it


def for_faint_directions(eigenvalues: NDArray) -> float:
    """Return the factor from which the median direction of X has some say."""
    real = eigenvalues[eigenvalues > 1e-12 * eigenvalues[0]]
    if not len(real):
        return 1.0
    return max(float(real.mean() / real[len(real) // 2]) / _FAR_NARROWER, 1)


def for_narrow_columns(problem: Problem, usual_C_times_rows: float) -> float:
    """Weigh what narrow columns say of the labels against the cost of hearing them."""
    variances = problem.variances
    is_narrow = (variances < variances.mean() / _FAR_NARROWER) & (variances > 1e-290)
    if not is_narrow.any():
        return 1.0
    objective = problem.objective(Loss(1, 1), Ridge(0), problem.fewest_rows, False)
    slopes = objective.evaluate(problem.frequencies()).steepest[:, 0]
    means = problem.moments.means(problem.fit_intercept)
    slopes = (slopes[:, :-1] - slopes[:, -1:] * means)[:, is_narrow]
    mass = (problem.priors * (1 - problem.priors))[: len(slopes), None]
    chi2 = (slopes**2 / mass).sum(axis=0) / variances[is_narrow]
    chi2 *= objective.rows.shape.n_rows
    usual_ratios = variances * (usual_C_times_rows * mass.mean())

    def evidence(factor: float) -> float:
        ratios = factor * usual_ratios  # of the loss's curvature to the penalty's
        gain = (ratios / (1 + ratios))[is_narrow] @ chi2
        return gain - len(slopes) * np.log1p(ratios).sum()

    decades = np.log10(variances.mean()) - np.log10(variances[is_narrow].min())
    n_steps = (min(decades, 100) + 2) / np.log10(_STEP)
    return float(max(_STEP ** np.arange(n_steps), key=evidence))
