"""The training objective, in units in which every temperature looks alike.

With k classes the activations are k^(t2-1) · (θ·x + intercept), and the objective is

    k^(1-t1) · (weighted mean loss)  +  penalty(θ)

Parameters have the shape (scores, models, features + 1), with the intercept last.
Several models, such as a search's folds, differ in their weights of the rows. Their
objectives are added up, and one pass over X serves them all.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._rows import Block, Conversion, Rows, Sums
from ..loss._core import Loss
from ..loss._formulas import activation_unit
from ..loss._table import TABLE_ERROR, interpolate_loss
from .penalty import Ridge
from .products import times_columns, times_rows

# Takes the loss, the activations (scores, models × rows) and the block.
BlockFunction = Callable[[Loss, NDArray, Block], Sums]


class Point(NamedTuple):
    """Parameters, with the objective there and its shortest subgradient."""

    parameters: NDArray
    value: float
    steepest: NDArray


class Objective(NamedTuple):
    """The objective over some rows."""

    rows: Rows
    conversion: Conversion
    total_weight: float
    loss: Loss
    penalty: Ridge
    fit_intercept: bool
    rarest: float  # the smallest class's share of the weight
    loss_dtype: type
    is_tabulated: bool  # the loss of two classes is interpolated

    @property
    def unit(self) -> float:
        """The factor from parameters to activations."""
        return activation_unit(self.rows.shape.n_classes, self.loss.t2)

    @property
    def loss_scale(self) -> float:
        """The factor on the mean loss."""
        return self.rows.shape.n_classes ** (1 - self.loss.t1)

    @property
    def is_rough(self) -> bool:
        """Whether an evaluation is less exact than float64 allows."""
        return self.is_tabulated or self.loss_dtype is np.float32

    @property
    def rounding(self) -> float:
        """The relative error of an evaluation."""
        error = 8 * float(np.finfo(self.loss_dtype).eps)
        return max(error, self.is_tabulated * TABLE_ERROR) * self.rows.shape.n_models

    def evaluate(self, parameters: NDArray) -> Point:
        """Evaluate the objective, in one pass over the rows."""
        loss, gradient = self.sum(partial(_block_loss, self.is_tabulated), parameters)
        scale = self.loss_scale / self.total_weight
        gradient = gradient.reshape(parameters.shape) * (scale * self.unit)
        if not self.fit_intercept:
            gradient[..., -1] = 0
        self.penalty.add_slope(parameters, gradient)
        value = scale * loss + self.penalty.value(parameters)
        return Point(parameters, value, self.penalty.steepest(parameters, gradient))

    def sum(self, function: BlockFunction, parameters: NDArray) -> Sums:
        """Sum `function(loss, activations, block)` over the blocks."""
        model = (parameters * self.unit).astype(self.conversion.dtype, copy=False)
        apply = partial(_apply, function, self.loss, self.loss_dtype, model)
        return self.rows.sum(apply, self.conversion)


def _apply(
    function: BlockFunction, loss: Loss, dtype: type, model: NDArray, block: Block
) -> Sums:
    flat = model.reshape(-1, model.shape[-1])
    activations = times_columns(flat[:, :-1], block.X)
    activations += flat[:, -1:]
    return function(
        loss, activations.astype(dtype, copy=False).reshape(len(model), -1), block
    )


def _block_loss(
    is_tabulated: bool, loss: Loss, activations: NDArray, block: Block
) -> Sums:
    X, y, weight = block
    n_models = activations.shape[1] // len(y)
    targets = y.T if n_models == 1 else np.tile(y.T, n_models)
    if is_tabulated and y.ndim == 1:
        losses, slopes = interpolate_loss(loss, activations, targets)
    else:
        losses, slopes = loss.value_and_gradient(activations, targets)
    if weight is not None:
        losses *= weight.ravel()
        slopes *= weight.ravel()
    slopes = slopes.astype(X.dtype, copy=False).reshape(-1, len(y))
    gradient = np.empty((len(slopes), X.shape[1] + 1))
    gradient[:, :-1] = times_rows(slopes, X)
    gradient[:, -1] = np.add.reduce(slopes, axis=1)
    return float(np.add.reduce(losses)), gradient
