"""Where float32, and the table of the two-class loss, are exact enough.

These choices change the time of a fit. They change its result only within `tol`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._rows import Shape
from ..loss._formulas import activation_unit
from .penalty import Ridge

# Up to this many rows nothing depends on their number, so that whole weights give the
# very result of repeated rows.
EXACT_ROWS = 2_000
# Past this ratio of the loss's curvature to the penalty's, float32 loses the penalty.
_STIFF = 1e6
# Rows beyond these only weaken the penalty: the data are no harder for it.
_ENOUGH_ROWS = 100_000
# Within these, float32 has room for the activations, and for the squares of X.
_LARGEST_LOSS_RANGE, _LARGEST_ACTIVATION = 1e6, 1e30
_SMALLEST_SQUARE, _LARGEST_SQUARE = 1e-20, 1e20
_HARMLESS_ROUNDING = 1e-4  # of an activation, in the solver's units
_FEW_SCORES = 8
_FEW_COLUMNS = 64  # with more, float32 pays on fewer rows too
FINEST_ROUGH_TOL = _RAREST_ROUGH = 1e-5  # float32 gradients resolve no more
# `tol` is absolute, and would leave unresolved a part of the objective below this size.
_SMALL, _SMALLEST = 1e-3, 1e-13


def resolution(size: float) -> float:
    """Return the factor on `tol` that resolves a class or objective of this size."""
    return min(max(size, _SMALLEST) / _SMALL, 1) ** 0.5


def squares_fit_float32(smallest: float, largest: float) -> bool:
    """Tell whether float32 can add up squares of these sizes."""
    return bool(smallest > _SMALLEST_SQUARE and largest < _LARGEST_SQUARE)


class Arithmetic(NamedTuple):
    """How an objective is evaluated."""

    X_dtype: type = np.float64
    loss_dtype: type = np.float64
    is_tabulated: bool = False  # the loss of two classes is interpolated


class Precision(NamedTuple):
    """What decides the arithmetic: facts about all the rows, outliers included."""

    shape: Shape
    rarest: float  # the smallest class's share of the weight
    is_float32: bool  # X is, and so holds no digits for float64 to confirm
    raw_squares: NDArray  # the columns' mean squares, as given
    squares: NDArray  # the same, once their offsets are removed

    def rough(self, t2: float, penalty: Ridge, is_long: bool) -> Arithmetic:
        """Return the cheapest arithmetic that is good to about 1e-6."""
        shape = self.shape
        if not self.rarest > _RAREST_ROUGH:
            return Arithmetic()
        size = shape.n_rows * shape.n_models * max(shape.n_features / _FEW_COLUMNS, 1)
        loss_range = shape.n_classes * activation_unit(shape.n_classes, t2)
        largest = self.squares.max(initial=0)
        rounds_loss = (
            size > EXACT_ROWS
            and loss_range < _LARGEST_LOSS_RANGE
            and squares_fit_float32(largest, largest)
        )
        # Rounding the loss only jitters each row. Rounding X blurs faint directions.
        rounds_X = rounds_loss and not self.is_stiff(penalty)
        if is_long and shape.n_scores * shape.n_models <= _FEW_SCORES:
            rounds_X &= self.is_float32  # converting each pass would outweigh the gain
        return Arithmetic(
            np.float32 if rounds_X else np.float64,
            np.float32 if rounds_loss else np.float64,
            shape.n_classes == 2,
        )

    def is_stiff(self, penalty: Ridge) -> bool:
        """Tell whether the penalty is slight beside some column's curvature."""
        shape = self.shape
        strength = (penalty.lasso + penalty.ridge) * max(shape.n_rows / _ENOUGH_ROWS, 1)
        return bool((self.squares / shape.n_classes > _STIFF * strength).any())

    def may_store_float32(self, parameters: NDArray, table: NDArray) -> bool:
        """Tell whether float32 predicts as well; large offsets in X would cancel."""
        if not self.is_float32:
            return False
        terms = np.abs(parameters[:, :-1]) @ np.sqrt(self.raw_squares)
        rounding = terms.max() * np.finfo(np.float32).eps
        is_in_range = np.abs(table).max() < _LARGEST_ACTIVATION
        return bool(is_in_range and rounding < _HARMLESS_ROUNDING)
