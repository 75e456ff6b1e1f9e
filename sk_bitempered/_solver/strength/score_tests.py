"""Whether directions of little variance bear on y, before anything is fitted.

At the usual C the penalty silences them. The fit then shows no sign of what it misses,
and its own fixed point can be a model that knows nothing.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri

from ...loss.core import Loss
from ..descent import WIDE
from ..objective import Objective
from ..penalty import Ridge
from ..problem import Problem
from .spectrum import Spectrum, exact_spectrum

NARROWER = 10  # than the mean variance: the usual C leaves such a column little effect
_AKAIKE = 2  # the χ² that a parameter must gain to improve a prediction
_STEP = 3.0  # between the factors that are tried; accuracy seldom differs within it
_ROUNDING = 1e-6  # of its columns' variance: a smaller eigenvalue may be zero


class NarrowSignal(NamedTuple):
    """What the score tests find."""

    factor: float = 1.0  # on the usual C
    has_idle_columns: bool = False  # there are narrow ones, which say nothing of y


def find_narrow_signal(
    problem: Problem,
    objective: Objective,
    n_rows: float,
    usual_C: float,
    spectrum: Spectrum,
) -> NarrowSignal:
    """Test along the columns; and along the eigenvectors, where those can decide."""
    variances, priors = problem.statistics.variances, problem.priors
    d, is_used = len(variances), variances > 1e-290
    slopes = _standardised_slopes(problem, objective, n_rows)
    reach = usual_C * n_rows * np.mean(priors * (1 - priors))

    chi2 = np.mean(slopes[:, is_used] ** 2, axis=0) / variances[is_used]
    is_narrow, found = variances[is_used] < variances.mean() / NARROWER, NarrowSignal()
    if is_narrow.any():
        # Wide columns often repeat each other's signal, so theirs is not counted.
        counted = np.where(is_narrow, chi2, np.minimum(chi2, 1))
        factor = _best_factor(reach * variances[is_used], counted)
        found = NarrowSignal(factor, chi2[is_narrow].mean() < _AKAIKE)

    # If no column stands out from noise, any signal lies in their differences. The
    # level is 1 / d for all the columns together.
    k = len(slopes)
    is_settled = found.factor == 1 and k * chi2.max() > chdtri(k, d**-2.0)
    if d >= min(n_rows, WIDE) or (is_settled and spectrum.directions is None):
        return found
    if spectrum.directions is None:
        spectrum = exact_spectrum(problem, objective.conversion)
    values, directions = spectrum
    assert directions is not None
    is_real = values > _ROUNDING * variances @ directions**2 + 1e-290
    chi2 = np.mean((slopes @ directions[:, is_real]) ** 2, axis=0) / values[is_real]
    return found._replace(factor=_best_factor(reach * values[is_real], chi2))


def _standardised_slopes(
    problem: Problem, objective: Objective, n_rows: float
) -> NDArray:
    """Return the slopes at zero, in units in which noise has the covariance of X."""
    logistic = objective._replace(loss=Loss(1, 1), penalty=Ridge(0))
    slopes = logistic.evaluate(problem.frequencies()).steepest[:, 0]
    means = problem.statistics.moments.means(problem.fit_intercept)
    mass = (problem.priors * (1 - problem.priors))[: len(slopes), None]
    n_rows *= objective.rows.shape.n_rows / problem.rows.shape.n_rows
    return (slopes[:, :-1] - slopes[:, -1:] * means) * np.sqrt(n_rows / mass)


def _best_factor(ratios: NDArray, chi2: NDArray) -> float:
    """Return the factor on C at which one Newton step predicts best, by Mallows' Cp.

    `ratios` are of the loss's curvature to the penalty's, in uncorrelated directions.
    """

    def gain(factor: float) -> float:
        kept = 1 - 1 / (1 + factor * ratios)
        return kept @ ((2 - kept) * chi2 - _AKAIKE)

    # Past a ratio of 100, the penalty no longer matters in any direction.
    decades = min(2 - np.log10(ratios.min(initial=1) + 1e-300), 100)
    best = float(max(_STEP ** np.arange(decades / np.log10(_STEP)), key=gain))
    # Once a fit sees most of the signal, its own fixed point finds the rest.
    return 1.0 if gain(1) > gain(best) / 2 else best
