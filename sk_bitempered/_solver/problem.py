"""A training set made ready once, and solved at any temperatures and penalty.

The objective is not convex, and most of the way down needs little precision. So a fit
goes through stages, each starting where the last ended:

1. a rough logistic fit, which keeps rare classes from being given up;
2. the real loss on ever larger samples, if there are many rows;
3. all the rows, in float32 where that is safe;
4. all the rows in float64, which usually just confirms the result.
"""

from functools import cached_property, partial
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..loss._core import Loss
from .costs import CHEAP, SMALL_ROWS, matrix_cost
from .descent import Descent, Report
from .moments import Moments, column_moments, remove_offsets
from .objective import Objective
from .preconditioner import ClassPreconditioner
from .rows import Rows, View
from .samples import growing_samples

# Past this ratio of the loss's curvature to the penalty's, float32 loses the penalty.
_STIFF = 1e6
_FINEST_ROUGH_TOL = 1e-5
_LARGEST_ROUGH_SCALE = 1e6
_SINGLE_SQUARES = 1e-20, 1e20
# Early stages end at this share of what they have to resolve.
_EARLY_TOL = 0.3
_FIRST_LIFE, _SAMPLE_LIFE = 4, 2  # iterations on an inherited preconditioner
_MOST_FIRST_MATRIX_ENTRIES = 100_000


class Settings(NamedTuple):
    """What to minimise, and how far."""

    loss: Loss
    C: float
    l1_ratio: float
    tol: float
    max_iter: int

    @property
    def boldness(self) -> tuple[float, float, float]:
        """A key that sorts by C, and then by the distance from logistic regression."""
        return self.C, round(self.loss.t2 - self.loss.t1, 12), self.loss.t2

    def as_logistic(self) -> "Settings":
        """Return these settings at t1 = t2 = 1."""
        return self._replace(loss=self.loss._replace(t1=1.0, t2=1.0))


class Solution(NamedTuple):
    """A fit. Its parameters are in `Objective`'s units, for X as the user gave it."""

    parameters: NDArray
    objective: float  # as users know it: summed over the rows, and divided by C
    gradient_norm: float
    n_iter: int


class Problem:
    """Rows with their moments. `class_totals` is the user's weight in each class."""

    def __init__(self, rows: Rows, class_totals: NDArray, fit_intercept: bool) -> None:
        self._rows, self._fit_intercept = rows, fit_intercept
        self._user_weight = float(class_totals.sum())
        self._priors = class_totals / self._user_weight
        self._moments, self._row_weight = column_moments(rows, View(), matrix=False)
        self.mean_squares = self._moments.second[0]
        if not self.mean_squares.max(initial=0) < 1e300:
            raise ValueError("X contains values too large to square; rescale them.")
        self._shift = None
        if fit_intercept:
            self._shift, self._moments = remove_offsets(rows, self._moments)
        self._matrices: dict[bool, Moments] = {}

    def solve(
        self,
        settings: Settings,
        start: NDArray | None = None,
        report: Report | None = None,
        confirm: bool = True,
    ) -> Solution:
        """Minimise. A `start` replaces stages 1 and 2; `confirm` asks for stage 4."""
        exact = self._objective(settings)
        curvature = self._moments.second.max(initial=0) / len(self._priors)
        stiff = curvature > _STIFF * (exact.lasso + exact.ridge)
        rough = (
            self._roughen(exact, stiff) if settings.tol >= _FINEST_ROUGH_TOL else exact
        )
        matrix = partial(self._matrix, rough.view, stiff)
        descent = Descent(self._moments, matrix, stiff, report)

        if start is None:
            start = self._approach(descent, rough, stiff, settings.max_iter // 2)
        else:
            start = self._adopt(start, exact)
        run = descent.descend(rough, start, settings.tol, settings.max_iter)
        if confirm and rough.rounding > exact.rounding:
            start = run.point.parameters
            run = descent.descend(exact, start, settings.tol, settings.max_iter)

        value = exact.full_value(run.point) * self._user_weight
        value *= exact.activation_scale**2
        parameters = self._centre(self._translate(run.point.parameters, -1), exact)
        return Solution(parameters, value, run.gradient_norm, descent.n_iter)

    def beats_guessing(self, settings: Settings, start: NDArray) -> bool:
        """Tell whether a start is better than the class frequencies alone."""
        objective = self._objective(settings)
        starts = self._adopt(start, objective), self._frequencies()
        given, guess = (objective.full_value(objective.evaluate(s)) for s in starts)
        return given < guess

    def _objective(self, settings: Settings) -> Objective:
        penalty = 1 / (settings.C * self._user_weight)
        return Objective(
            self._rows,
            View(np.float64, self._shift),
            self._row_weight,
            settings.loss,
            penalty * settings.l1_ratio,
            penalty * (1 - settings.l1_ratio),
            self._fit_intercept,
        )

    def _roughen(self, exact: Objective, stiff: bool) -> Objective:
        """Return the objective in the lowest precision that is safe."""
        shape, squares = self._rows.shape, self._moments.second
        single = (
            not stiff
            and shape.n_rows > SMALL_ROWS
            and shape.n_classes * exact.activation_scale < _LARGEST_ROUGH_SCALE
            and _SINGLE_SQUARES[0] < squares.max(initial=0) < _SINGLE_SQUARES[1]
        )
        view = View(np.float32 if single else np.float64, self._shift)
        return exact._replace(view=view, tabulated=shape.n_classes == 2)

    def _approach(
        self, descent: Descent, objective: Objective, stiff: bool, max_iter: int
    ) -> NDArray:
        """Return the parameters after stages 1 and 2."""
        logistic = objective._replace(
            rows=self._fewest_rows, loss=objective.loss._replace(t1=1.0, t2=1.0)
        )
        descent.preconditioner = self._first_preconditioner(logistic, stiff)
        tol = _EARLY_TOL * self._priors.min() ** 0.5
        run = descent.descend(logistic, self._frequencies(), tol, max_iter, _FIRST_LIFE)
        descent.preconditioner = None
        for rows in self._samples:
            start, value, _ = run.point
            sampling_error = (start.size / rows.shape.n_rows * abs(value)) ** 0.5
            tol = _EARLY_TOL * sampling_error
            on_sample = objective._replace(rows=rows)
            run = descent.descend(on_sample, start, tol, max_iter, _SAMPLE_LIFE)
        return run.point.parameters

    def _first_preconditioner(
        self, logistic: Objective, stiff: bool
    ) -> ClassPreconditioner:
        """Whiten without a pass over the rows: at the start they all curve alike."""
        shape, moments = logistic.rows.shape, self._moments
        if not logistic.lasso and matrix_cost(shape, 1) < (inf if stiff else CHEAP):
            moments = self._matrix(logistic.view, stiff)
        curvature: float | NDArray = self._priors
        if shape.n_classes == 2:
            curvature = self._priors.prod()
        elif moments.is_matrix and (
            shape.n_classes * moments.second.size > _MOST_FIRST_MATRIX_ENTRIES
        ):
            curvature = 1 / shape.n_classes  # one factor for all the classes
        return ClassPreconditioner(logistic, moments.times(curvature))

    def _matrix(self, view: View, stiff: bool) -> Moments:
        """Return the moments of pairs of columns; a guess, if dear and not needed."""
        if stiff not in self._matrices:
            rows = self._rows if stiff else self._fewest_rows
            if stiff or matrix_cost(rows.shape, 1) < CHEAP:
                self._matrices[stiff] = column_moments(rows, view, matrix=True)[0]
            else:
                self._matrices[stiff] = self._moments.as_matrix()
        return self._matrices[stiff]

    def _frequencies(self) -> NDArray:
        """Return the logistic model that knows only how common each class is."""
        parameters = np.zeros(self._rows.shape.of_parameters)
        if self._fit_intercept:
            logs = np.log(self._priors)
            parameters[:, -1] = np.diff(logs) if len(logs) == 2 else logs - logs.mean()
        return parameters

    def _adopt(self, start: NDArray, objective: Objective) -> NDArray:
        """Turn the parameters of another fit into a start for this one."""
        start = self._centre(self._translate(start, +1), objective)
        start[:, -1] *= self._fit_intercept
        return start

    def _translate(self, parameters: NDArray, direction: int) -> NDArray:
        """Copy parameters to the shifted columns (+1), or back to the user's (-1)."""
        parameters = parameters.copy()
        if self._shift is not None:
            parameters[:, -1] += direction * (parameters[:, :-1] @ self._shift)
        return parameters

    @staticmethod
    def _centre(parameters: NDArray, objective: Objective) -> NDArray:
        """Make the classes sum to zero in place, where a lasso does not forbid it."""
        if len(parameters) > 1:
            free = parameters[:, -1:] if objective.lasso else parameters
            free -= free.mean(axis=0)
        return parameters

    @cached_property
    def _samples(self) -> list[Rows]:
        return growing_samples(self._rows, self._shift, self._moments)

    @property
    def _fewest_rows(self) -> Rows:
        return self._samples[0] if self._samples else self._rows
