"""What is expected of the coefficients before a fit: C₀, and a first C."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..objective import Objective
from ..problem import Problem
from .score_tests import NARROWER, find_narrow_signal
from .spectrum import Spectrum

_USUAL = 1.5  # C times the summed variance of the columns, on embeddings and text


class Prior(NamedTuple):
    """Both are for rows of weight 1."""

    C_0: float  # the term that the prior adds to the fitted coefficients' penalty
    first_C: float  # where the search for the fixed point begins


def make_prior(
    problem: Problem,
    objective: Objective,
    n_rows: float,
    l1_ratio: float,
    spectrum: Spectrum,
) -> Prior:
    """Return the prior for `n_rows` effective rows, in the arithmetic of `objective`.

    It is one coefficient, of the size that gives the scores a variance of 1: with all
    columns under a ridge, and alone under a lasso. In raw units a few wide columns can
    set the scale, so the prior follows X's median direction, or narrower ones that
    bear on y.
    """
    variances, priors = problem.statistics.variances, problem.priors
    d, usual = len(variances), _USUAL / variances.sum()
    factor, has_idle_columns = find_narrow_signal(
        problem, objective, n_rows, usual, spectrum
    )
    anisotropy = 1.0 if has_idle_columns else _mean_over_median(spectrum.values)
    # With fewer rows than columns, the narrow directions are an artefact of the sample.
    variance = variances.mean() / max(factor, anisotropy if n_rows > d else 1)
    first_variance = variances.mean() / max(factor, anisotropy / NARROWER)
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
