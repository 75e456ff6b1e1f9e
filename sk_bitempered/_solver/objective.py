"""The training objective, in units in which every temperature looks alike.

With k classes the activations are k^(t2-1) · (θ·x + intercept), and the objective is

    k^(1-t1) · (weighted mean loss)  +  lasso · ‖θ‖₁  +  ridge · ½‖θ‖²

Parameters have one line a class (one in all for two classes), the intercept last.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..loss._core import Loss
from ..loss._table import TABLE_ERROR, interpolate_loss
from .rows import Block, Rows, Sums, View

_BlockFunction = Callable[[Loss, NDArray, Block], Sums]


class Point(NamedTuple):
    """Parameters, with the value and gradient of the objective's smooth part there."""

    parameters: NDArray
    value: float
    gradient: NDArray


class Objective(NamedTuple):
    """The objective over some rows; `tabulated` interpolates a two-class loss."""

    rows: Rows
    view: View
    total_weight: float
    loss: Loss
    lasso: float
    ridge: float
    fit_intercept: bool
    tabulated: bool = False

    @property
    def activation_scale(self) -> float:
        """The factor from parameters to activations."""
        return self.rows.shape.n_classes ** (self.loss.t2 - 1)

    @property
    def loss_scale(self) -> float:
        """The factor on the mean loss."""
        return self.rows.shape.n_classes ** (1 - self.loss.t1)

    @property
    def rounding(self) -> float:
        """The relative error of an evaluation."""
        return max(
            8 * float(np.finfo(self.view.dtype).eps), self.tabulated * TABLE_ERROR
        )

    def evaluate(self, parameters: NDArray) -> Point:
        """Evaluate all but the lasso term, in one pass over the rows."""
        value, gradient = self.sum(partial(_block_loss, self.tabulated), parameters)
        scale = self.loss_scale / self.total_weight
        gradient *= scale * self.activation_scale
        if not self.fit_intercept:
            gradient[:, -1] = 0
        shrinkage = self.ridge * parameters
        shrinkage[:, -1] = 0
        gradient += shrinkage
        value = scale * value + float(np.vdot(shrinkage, parameters)) / 2
        return Point(parameters, value, gradient)

    def full_value(self, point: Point) -> float:
        """Return the objective at a point, with the lasso term."""
        if not self.lasso:
            return point.value
        return point.value + self.lasso * float(np.abs(point.parameters[:, :-1]).sum())

    def sum(self, function: _BlockFunction, parameters: NDArray) -> Sums:
        """Sum `function(loss, activations, block)` over the blocks."""
        model = (parameters * self.activation_scale).astype(self.view.dtype, copy=False)
        return self.rows.sum(partial(_apply, function, self.loss, model), self.view)


def _apply(function: _BlockFunction, loss: Loss, model: NDArray, block: Block) -> Sums:
    coef, intercept = model[:, :-1], model[:, -1:]
    # BLAS is fastest with the longer of the two short axes contiguous in its operand.
    if 1 < len(coef) < coef.shape[1] / 2:
        activations = np.add((block.X @ coef.T.copy()).T, intercept, order="C")
    else:
        activations = np.ascontiguousarray(coef @ block.X.T)
        activations += intercept
    return function(loss, activations, block)


def _block_loss(
    tabulated: bool, loss: Loss, activations: NDArray, block: Block
) -> Sums:
    X, y, weight = block
    evaluate = interpolate_loss if tabulated else Loss.value_and_gradient
    losses, slopes = evaluate(loss, activations, y)
    if weight is not None:
        losses *= weight
        slopes *= weight
    gradient = np.empty((len(slopes), X.shape[1] + 1))
    gradient[:, :-1] = slopes @ X
    gradient[:, -1] = np.add.reduce(slopes, axis=1)
    return float(np.add.reduce(losses)), gradient
