"""A training set made ready once, to be solved at any temperatures and penalty."""

from copy import copy
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .._data import Conversion, LocalRows, Rows
from ..loss.core import Loss
from ..loss.formulas import activation_unit
from .leverage import limit_leverage
from .moments import Moments, column_moments, remove_offsets
from .objective import Objective
from .penalty import Ridge, make_penalty
from .samples import FEW_ROWS, growing_samples
from .settings import Settings

# Past this ratio of the loss's curvature to the penalty's, float32 loses the penalty.
_STIFF = 1e6
# Rows beyond these only weaken the penalty: the data are no harder for it.
_ENOUGH_ROWS = 100_000
# Within these, float32 has room for the activations, and for the squares of X.
_LARGEST_SINGLE_REACH = 1e6
_SINGLE_SQUARES = 1e-20, 1e20
_FEW_SCORES = 8
_FEW_COLUMNS = 64  # with more, float32 pays on fewer rows too
_FINEST_SINGLE_TOL = _RAREST_SINGLE = 1e-5  # float32 gradients resolve no more
# `tol` is absolute, and would leave unresolved a part of the objective below this size.
_SMALL, _SMALLEST = 1e-3, 1e-13


def resolution(size: float) -> float:
    """Return the factor on `tol` that resolves a class or objective of this size."""
    return min(max(size, _SMALLEST) / _SMALL, 1) ** 0.5


def _are_safe_squares(smallest: float, largest: float) -> bool:
    return bool(_SINGLE_SQUARES[0] < smallest and largest < _SINGLE_SQUARES[1])


class Problem:
    """Rows with what is known of their columns.

    The rows' weights have a mean of 1; `class_totals` is the user's weight by class.
    `tame_rows` are the same rows, with less weight on those that have wild cells.
    `is_single` tells that X is float32, and so holds no digits for float64 to confirm.
    """

    def __init__(
        self, rows: Rows, class_totals: NDArray, fit_intercept: bool, is_single: bool
    ) -> None:
        self.rows, self.fit_intercept = rows, fit_intercept
        self.user_weight = float(class_totals.sum())
        self.priors = class_totals / self.user_weight
        self.is_single = is_single
        raw = column_moments(
            rows, Conversion(np.float32 if is_single else np.float64), matrix=False
        )
        squares = raw.second[raw.second != 0]
        if is_single and not (
            len(squares) and _are_safe_squares(squares.min(), squares.max())
        ):
            raw = column_moments(rows, Conversion(), matrix=False)
        self.mean_squares = raw.second[0]
        if not self.mean_squares.max(initial=0) < 1e300:
            raise ValueError("X contains values too large to square; rescale them.")
        self.shift, self.moments = self._without_offsets(rows, raw)
        self._largest_square = self.moments.second.max(initial=0)
        variances = self.moments.spreads(centred=True)[0]
        self.tame_rows = limit_leverage(rows, variances, self.priors)
        self.has_wild_cells = self.tame_rows is not rows
        if self.has_wild_cells:
            raw = column_moments(self.tame_rows, Conversion(), matrix=False)
            self.shift, self.moments = self._without_offsets(self.tame_rows, raw)
        self.variances = self.moments.spreads(fit_intercept)[0]
        self._matrices: dict[type, Moments] = {}

    def for_models(self, factors: NDArray) -> "Problem":
        """Return this problem for several models, with these factors on the rows."""
        other, (rows, tame_rows) = copy(self), self._local_rows()
        other.rows = other.tame_rows = rows.for_models(factors)
        if self.has_wild_cells:
            other.tame_rows = tame_rows.for_models(factors)
        vars(other).pop("samples", None)
        return other

    def tameness(self) -> NDArray:
        """Return the factor on each row of X by which wild cells are held back."""
        given, tame = (rows.weights() for rows in self._local_rows())
        return np.divide(tame, given, out=np.ones(len(given)), where=given > 0)

    def objective(
        self, loss: Loss, penalty: Ridge, rows: Rows, is_rough: bool
    ) -> Objective:
        """Return the objective over `rows`; if `is_rough`, in float32 where safe."""
        shape, rarest = self.rows.shape, float(self.priors.min())
        size = shape.n_rows * shape.n_models * max(shape.n_features / _FEW_COLUMNS, 1)
        reach = shape.n_classes * activation_unit(shape.n_classes, loss.t2)
        is_rough = is_rough and rarest > _RAREST_SINGLE
        is_single = (
            is_rough
            and size > FEW_ROWS
            and reach < _LARGEST_SINGLE_REACH
            and _are_safe_squares(self._largest_square, self._largest_square)
        )
        # Rounding the loss only jitters each row. Rounding X blurs faint directions.
        has_single_X = is_single and not self.is_stiff(penalty)
        if rows.shape.is_long and shape.n_scores * shape.n_models <= _FEW_SCORES:
            has_single_X &= self.is_single  # converting each pass would outweigh it
        return Objective(
            rows,
            Conversion(np.float32 if has_single_X else np.float64, self.shift),
            shape.n_rows,
            loss,
            penalty,
            self.fit_intercept,
            rarest,
            np.float32 if is_single else np.float64,
            is_rough and shape.n_classes == 2,
        )

    def whole_objective(self, settings: Settings, exact: bool = False) -> Objective:
        """Return the user's objective; unless `exact`, as roughly as `tol` allows."""
        tol = settings.tol * resolution(float(self.priors.min()))
        is_rough = not exact and tol >= _FINEST_SINGLE_TOL
        return self.objective(
            settings.loss, self.penalty(settings), self.rows, is_rough
        )

    def penalty(self, settings: Settings) -> Ridge:
        """Return the penalty on the mean loss."""
        assert settings.C is not None
        return make_penalty(1 / (settings.C * self.user_weight), settings.l1_ratio)

    def is_stiff(self, penalty: Ridge) -> bool:
        """Tell whether the penalty is slight beside the widest column's curvature."""
        shape = self.rows.shape
        strength = (penalty.lasso + penalty.ridge) * max(shape.n_rows / _ENOUGH_ROWS, 1)
        return bool(self._largest_square / shape.n_classes > _STIFF * strength)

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
        """Ever larger samples of the tame rows; none unless the rows are many."""
        return growing_samples(self.tame_rows, self.shift, self.moments)

    @property
    def fewest_rows(self) -> Rows:
        """The rows that a fit begins on."""
        return self.samples[0] if self.samples else self.tame_rows

    def frequencies(self) -> NDArray:
        """Return the logistic model that knows only how common each class is."""
        shape = self.rows.shape
        parameters = np.zeros((shape.n_scores, shape.n_models, shape.n_features + 1))
        if self.fit_intercept:
            logs = np.log(self.priors)[:, None]
            parameters[..., -1] = (
                np.diff(logs, axis=0) if len(logs) == 2 else logs - logs.mean()
            )
        return parameters

    def translate(self, parameters: NDArray, direction: int) -> NDArray:
        """Copy parameters to the shifted columns (+1), or back to the user's (-1)."""
        parameters = parameters.copy()
        if self.shift is not None:
            parameters[..., -1] += direction * (parameters[..., :-1] @ self.shift)
        parameters[..., -1] *= self.fit_intercept
        return parameters

    def _local_rows(self) -> tuple[LocalRows, LocalRows]:
        assert isinstance(self.rows, LocalRows)
        assert isinstance(self.tame_rows, LocalRows)
        return self.rows, self.tame_rows

    def _without_offsets(
        self, rows: Rows, raw: Moments
    ) -> tuple[NDArray | None, Moments]:
        return remove_offsets(rows, raw) if self.fit_intercept else (None, raw)
