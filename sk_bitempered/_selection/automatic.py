"""The fit at ``C="auto"``: choose on a sample's folds, and then fit all the rows."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._solver import Problem, Settings, Solution, solve
from .cross_fit import CrossFit
from .path import best_path
from .sample import MOST_ROWS, draw_sample


class Calibrated(NamedTuple):
    """A fit, and the factor by which its scores are to be stretched."""

    solution: Solution
    score_scale: float


class Choice(NamedTuple):
    """What the folds say, for all the columns. It holds none of their rows."""

    settings: Settings
    score_scale: float
    share: float  # of the evidence that is in the sample
    # The regression of a model's scores on the folds' has the slope
    # regression · parameters - offset, over the rows held out.
    regression: NDArray
    offset: float

    def score_scale_of(self, parameters: NDArray) -> float:
        """Return the score scale of a model that has seen more rows than the folds.

        Of two calibrated scores, the better informed one has the other for its expected
        value. So once both are stretched, the slope must be 1. But further rows cannot
        add shrinkage, nor take away more than their share of it.
        """
        slope = np.vdot(self.regression, parameters) - self.offset
        m = self.score_scale
        return float(np.clip(m / max(slope, 1), 1 + (m - 1) * self.share, m))


def solve_automatically(
    problem: Problem,
    settings: Settings,
    earlier: NDArray | None = None,
    report: Callable[[str], None] | None = None,
) -> Calibrated:
    """Solve at the C, and unless `settings` have one the column scale, that do best."""
    if not problem.statistics.variances.sum() > 1e-250:
        return Calibrated(solve(problem, settings._replace(C=1.0), earlier, report), 1)
    choice = problem.locally(partial(_choose, settings), MOST_ROWS)
    solution = solve(problem, choice.settings, earlier, report)
    return Calibrated(solution, choice.score_scale_of(solution.parameters))


def _choose(settings: Settings, problem: Problem) -> Choice:
    sample, scale = draw_sample(problem), settings.column_scale
    folds = CrossFit(sample.problem, sample.folds, keeps_shares=True)
    if scale is not None:
        settings = settings._replace(column_scale=scale[sample.columns])
    path = best_path(folds, settings, sample.n_rows, sample.standard_scale)
    fits, _, score_scale, _ = path.choice()
    if scale is None and fits.settings.column_scale is not None:
        scale = np.ones(problem.rows.shape.n_features)
        scale[sample.columns] = fits.settings.column_scale
    # The sample is to be shrunk as its folds were. Further rows weaken the penalty.
    C = fits.settings.C * folds.training_weight / len(sample.folds.splits)
    settings = settings._replace(
        C=C, l1_ratio=fits.settings.l1_ratio, column_scale=scale
    )

    regression = np.zeros(problem.frequencies().shape)
    regression[:, 0, np.append(sample.columns, -1)], offset = folds.regression(fits)
    share = min(sample.problem.user_weight / problem.user_weight, 1)
    return Choice(settings, score_scale, share, regression, offset)
