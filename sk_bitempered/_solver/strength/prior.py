"""What is expected of the coefficients before a fit: C₀, and a first C."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...loss.core import Loss
from ..penalty import Ridge
from ..problem import Problem

_USUAL = 1.5  # C times the summed variance of the columns, on embeddings and text
_FAR_NARROWER = 100  # in variance: at the usual C such a column has next to no effect
_STEP = 3.0  # between the factors that are tried; accuracy seldom differs within it


class Prior(NamedTuple):
    """Both are for rows of weight 1."""

    C_0: float  # the term that the prior adds to the fitted coefficients' penalty
    first_C: float  # where the search for the fixed point begins


def make_prior(
    problem: Problem, n_rows: float, l1_ratio: float, eigenvalues: NDArray
) -> Prior:
    """Return the prior for `n_rows` effective rows.

    It is one coefficient, of the size that gives the scores a variance of 1: with all
    columns under a ridge, and alone under a lasso. In raw units a few wide columns can
    set the scale. The prior then follows the narrow ones, where they have evidence.
    """
    variances, priors = problem.statistics.variances, problem.priors
    d, anisotropy = len(variances), _mean_over_median(eigenvalues)
    factor = _for_narrow_columns(problem, n_rows, _USUAL / variances.sum())
    variance = variances.mean() / max(factor, anisotropy if n_rows > d else 1)
    first_variance = variances.mean() / max(factor, anisotropy / _FAR_NARROWER)
    # Intercepts are not shrunk, so on few rows their sampling noise would drown the
    # scores. That noise counts as coefficients too.
    intercepts = problem.frequencies()[:, 0, -1]
    noise = min(intercepts @ intercepts, len(priors) ** 2 / n_rows)
    # A lasso begins where the largest of the slopes would be, were they all noise.
    slope_variance = n_rows * first_variance * np.mean(priors * (1 - priors))
    lasso = Prior(variance**-0.5, (2 * np.log(d + 1) * slope_variance) ** -0.5)
    ridge = Prior((1 / d + noise) / variance, _USUAL / d / first_variance)
    return Prior(*(l1_ratio * np.array(lasso) + (1 - l1_ratio) * np.array(ridge)))


def _mean_over_median(eigenvalues: NDArray) -> float:
    real = eigenvalues[eigenvalues > 1e-12 * eigenvalues[0]]
    if not len(real):
        return 1.0
    return float(real.mean() / real[len(real) // 2])


def _for_narrow_columns(problem: Problem, n_rows: float, usual: float) -> float:
    """Return the factor on C with the most evidence, by the columns' score tests."""
    variances = problem.statistics.variances
    is_narrow = (variances < variances.mean() / _FAR_NARROWER) & (variances > 1e-290)
    if not is_narrow.any():
        return 1.0
    objective = problem.objective(Loss(1, 1), Ridge(0), problem.fewest_rows, False)
    slopes = objective.evaluate(problem.frequencies()).steepest[:, 0]
    means = problem.statistics.moments.means(problem.fit_intercept)
    slopes = (slopes[:, :-1] - slopes[:, -1:] * means)[:, is_narrow]
    mass = (problem.priors * (1 - problem.priors))[: len(slopes), None]
    chi2 = (slopes**2 / mass).sum(axis=0) / variances[is_narrow]
    chi2 *= n_rows * objective.rows.shape.n_rows / problem.rows.shape.n_rows
    usual_ratios = variances * (usual * n_rows * mass.mean())

    def evidence(factor: float) -> float:
        ratios = factor * usual_ratios  # of the loss's curvature to the penalty's
        gain = (ratios / (1 + ratios))[is_narrow] @ chi2
        return gain - len(slopes) * np.log1p(ratios).sum()

    decades = np.log10(variances.mean()) - np.log10(variances[is_narrow].min())
    n_steps = (min(decades, 100) + 2) / np.log10(_STEP)
    return float(max(_STEP ** np.arange(n_steps), key=evidence))
