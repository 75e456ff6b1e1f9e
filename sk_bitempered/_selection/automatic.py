"""The fit at ``C="auto"``: choose on a sample's folds, and then fit all the rows."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._rows import LocalRows
from .._solver import Problem, Settings, Solution, solve
from .path import best_path
from .sample import MOST_ROWS, draw_sample


class Calibrated(NamedTuple):
    """A fit, and the factor by which its scores are to be stretched."""

    solution: Solution
    score_scale: float | None  # None leaves the optimum as it is


class Choice(NamedTuple):
    """What the folds of a sample have chosen. It holds none of their rows."""

    settings: Settings
    score_scale: float
    share: float  # of the effective sample size, that is in the sample
    regression: tuple[NDArray, float] | None  # of `CrossFit`, unless the share is 1

    def final_score_scale(self, parameters: NDArray) -> float:
        """Return the score scale of a model that has seen more rows than the folds.

        If two scores are calibrated, regressing the better informed on the other gives
        a slope of 1. That fixes the scale. But m - 1 cannot grow with further rows, nor
        fall faster than their number rises.
        """
        if self.regression is None:
            return self.score_scale
        (products, offset), m = self.regression, self.score_scale
        slope = np.vdot(products, parameters) - offset
        return float(np.clip(m / max(slope, 1), 1 + (m - 1) * self.share, m))


def solve_automatically(
    problem: Problem,
    settings: Settings,
    earlier: NDArray | None = None,
    report: Callable[[str], None] | None = None,
) -> Calibrated:
    """Solve at the C, and unless `settings` have one the column scale, that do best."""
    if not problem.statistics.variances.sum() > 1e-250:
        return Calibrated(
            solve(problem, settings._replace(C=1.0), earlier, report), None
        )
    # On Dask this travels to a worker, so it must not refer to the rows.
    choose = partial(_choose, settings, problem.on_rows(None, None))
    choice = problem.rows.locally(choose, MOST_ROWS)
    solution = solve(problem, choice.settings, earlier, report)
    return Calibrated(solution, choice.final_score_scale(solution.parameters))


def _choose(settings: Settings, problem: Problem, rows: LocalRows) -> Choice:
    folds, columns, standard_scale = draw_sample(problem.on_rows(rows, rows))
    if (scale := settings.column_scale) is not None:
        settings = settings._replace(column_scale=scale[columns])
    fits, _, score_scale, _ = best_path(folds, settings, standard_scale).choice()
    if scale is None and fits.settings.column_scale is not None:
        scale = np.ones(rows.shape.n_features)
        scale[columns] = fits.settings.column_scale
    # This keeps the penalty per row as it was in the folds, which have fewer rows.
    C = fits.settings.C * folds.training_weight / len(folds.folds.splits)
    settings = settings._replace(
        C=C, l1_ratio=fits.settings.l1_ratio, column_scale=scale
    )
    share = folds.problem.user_weight / problem.user_weight
    if share > 1 - 1e-9:
        return Choice(settings, score_scale, 1, None)
    products = np.zeros((rows.shape.n_scores, rows.shape.n_features + 1))
    products[:, np.append(columns, -1)], offset = folds.regression(fits)
    return Choice(settings, score_scale, share, (products, offset))
