"""A training set made ready once, to be solved at any temperatures and penalty."""

from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._rows import Conversion, LocalRows, Rows
from .._validation import ClassWeights
from ..loss._core import Loss
from .columns import ColumnStatistics
from .model import as_scores
from .moments import Moments, column_moments
from .objective import Objective
from .outliers import limit_leverage
from .penalty import Ridge, make_penalty
from .precision import FINEST_ROUGH_TOL, Arithmetic, Precision, resolution
from .samples import growing_samples
from .settings import Settings


class Problem:
    """Rows, and the objectives over them.

    The rows' weights have a mean of 1; `weighing` holds the user's weight by class.
    `inlying_rows` are the same rows, with less weight on those that have outlying
    cells, and `statistics` describe those.
    """

    def __init__(
        self, rows: Rows, weighing: ClassWeights, fit_intercept: bool, is_float32: bool
    ) -> None:
        self.rows, self.weighing, self.fit_intercept = rows, weighing, fit_intercept
        self.user_weight = float(weighing.totals.sum())
        self.priors = weighing.totals / self.user_weight
        self.statistics = given = ColumnStatistics(rows, fit_intercept, is_float32)
        self.precision = Precision(
            rows.shape,
            float(self.priors.min()),
            is_float32,
            given.raw_squares,
            given.moments.second[0],
        )
        variances = given.moments.spreads(centred=True)[0]
        self.inlying_rows = limit_leverage(rows, variances, self.priors)
        if self.has_outliers:
            self.statistics = ColumnStatistics(self.inlying_rows, fit_intercept, False)
        self._matrices: dict[type, Moments] = {}

    def on_rows(self, rows: Any, inlying_rows: Any) -> Problem:
        """Return a problem with the same statistics, over other rows."""
        other = copy(self)
        other.rows, other.inlying_rows, other._matrices = rows, inlying_rows, {}
        vars(other).pop("samples", None)
        return other

    def for_models(self, factors: NDArray) -> Problem:
        """Return this problem for several models, with these factors on the rows."""
        assert isinstance(self.rows, LocalRows)
        assert isinstance(self.inlying_rows, LocalRows)
        rows = self.rows.for_models(factors)
        inlying = self.inlying_rows.for_models(factors) if self.has_outliers else rows
        other = self.on_rows(rows, inlying)
        other.precision = self.precision._replace(shape=rows.shape)
        return other

    @property
    def has_outliers(self) -> bool:
        """Whether any row has an outlying cell."""
        return self.inlying_rows is not self.rows

    @property
    def reading(self) -> Conversion:
        """A form of X that loses no digits, and seldom needs a copy."""
        shift = self.statistics.shift
        is_float32 = self.precision.is_float32 and shift is None
        return Conversion(np.float32 if is_float32 else np.float64, shift)

    def objective(
        self, loss: Loss, penalty: Ridge, rows: Rows, is_rough: bool
    ) -> Objective:
        """Return the objective over `rows`; if `is_rough`, in float32 where safe."""
        arithmetic = Arithmetic()
        if is_rough:
            arithmetic = self.precision.rough(loss.t2, penalty, rows.shape.is_long)
        return Objective(
            rows,
            Conversion(arithmetic.X_dtype, self.statistics.shift),
            self.rows.shape.n_rows,
            loss,
            penalty,
            self.fit_intercept,
            self.precision.rarest,
            arithmetic.loss_dtype,
            arithmetic.is_tabulated,
        )

    def whole_objective(self, settings: Settings, exact: bool = False) -> Objective:
        """Return the user's objective; unless `exact`, as roughly as `tol` allows."""
        tol = settings.tol * resolution(self.precision.rarest)
        is_rough = not exact and tol >= FINEST_ROUGH_TOL
        return self.objective(
            settings.loss, self.penalty(settings), self.rows, is_rough
        )

    def penalty(self, settings: Settings) -> Ridge:
        """Return the penalty on the mean loss."""
        strength = 1 / (settings.C * self.user_weight)
        return make_penalty(strength, settings.l1_ratio, settings.column_scale)

    def matrix(self, conversion: Conversion) -> Moments:
        """Return the moments of all pairs of columns."""
        if np.float64 in self._matrices:
            return self._matrices[np.float64]
        if conversion.dtype not in self._matrices:
            moments = column_moments(self.fewest_rows, conversion, matrix=True)
            self._matrices[conversion.dtype] = moments
        return self._matrices[conversion.dtype]

    @cached_property
    def samples(self) -> list[Rows]:
        """Ever larger samples of the inlying rows; none unless the rows are many."""
        shift, moments = self.statistics.shift, self.statistics.moments
        return growing_samples(self.inlying_rows, shift, moments)

    @property
    def fewest_rows(self) -> Rows:
        """The rows that a fit begins on."""
        return self.samples[0] if self.samples else self.inlying_rows

    def frequencies(self) -> NDArray:
        """Return the logistic model that knows only how common each class is."""
        shape = self.rows.shape
        parameters = np.zeros((shape.n_scores, shape.n_models, shape.n_features + 1))
        if self.fit_intercept:
            parameters[..., -1] = as_scores(np.log(self.priors)[:, None])
        return parameters

    def translate(self, parameters: NDArray, direction: int) -> NDArray:
        """Copy parameters to the shifted columns (+1), or back to the user's (-1)."""
        parameters = parameters.copy()
        if self.statistics.shift is not None:
            parameters[..., -1] += direction * (
                parameters[..., :-1] @ self.statistics.shift
            )
        parameters[..., -1] *= self.fit_intercept
        return parameters
