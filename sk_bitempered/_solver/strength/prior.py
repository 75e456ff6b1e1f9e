"""What is expected of the coefficients before a fit: C₀, and a first C."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...loss.core import Loss
from ..penalty import Ridge
from ..problem import Problem

_USUAL = 1.5  # C times the summed variance of the columns, on embeddings and text
_FAR_NARROWER = 100  # in variance: at the usual C such a column has next to no effect
_AKAIKE = 2  # the χ² that a parameter must gain to improve a prediction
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
    set the scale, so the prior follows X's median direction, or narrow columns that
    have evidence.
    """
    variances, priors = problem.statistics.variances, problem.priors
    d, usual = len(variances), _USUAL / variances.sum()
    is_narrow = (variances < variances.mean() / _FAR_NARROWER) & (variances > 1e-290)
    factor, anisotropy = 1.0, _mean_over_median(eigenvalues)
    if is_narrow.any():
        chi2 = _score_tests(problem, n_rows)
        factor = _most_evident_factor(problem, usual * n_rows, is_narrow, chi2)
        if chi2[:, is_narrow].mean() < _AKAIKE:  # they say nothing of y, so they set no scale
            anisotropy = 1.0
    # With fewer rows than columns, the narrow directions are an artefact of the sample.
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


def _score_tests(problem: Problem, n_rows: float) -> NDArray:
    """Return the χ² of each score along each column, on one degree each."""
    objective = problem.objective(Loss(1, 1), Ridge(0), problem.fewest_rows, False)
    slopes = objective.evaluate(problem.frequencies()).steepest[:, 0]
    means = problem.statistics.moments.means(problem.fit_intercept)
    slopes = slopes[:, :-1] - slopes[:, -1:] * means
    mass = (problem.priors * (1 - problem.priors))[: len(slopes), None]
    n_rows *= objective.rows.shape.n_rows / problem.rows.shape.n_rows
    variances = problem.statistics.variances
    return n_rows * slopes**2 / mass / np.where(variances > 1e-290, variances, np.inf)


def _most_evident_factor(
    problem: Problem, C_times_rows: float, is_narrow: NDArray, chi2: NDArray
) -> float:
    """Return the factor on C with the most evidence, were the columns independent."""
    variances, priors = problem.statistics.variances, problem.priors
    usual_ratios = variances * (C_times_rows * np.mean(priors * (1 - priors)))

    def evidence(factor: float) -> float:
        ratios = factor * usual_ratios  # of the loss's curvature to the penalty's
        shares = ratios / (1 + ratios)
        # A wide column that loses its penalty costs a prediction only one parameter.
        costs = np.where(is_narrow, np.log1p(ratios), _AKAIKE * shares)
        return shares @ chi2.sum(axis=0) - len(chi2) * costs.sum()

    decades = np.log10(variances.mean()) - np.log10(variances[is_narrow].min())
    n_steps = (min(decades, 100) + 2) / np.log10(_STEP)
    return float(max(_STEP ** np.arange(n_steps), key=evidence))
