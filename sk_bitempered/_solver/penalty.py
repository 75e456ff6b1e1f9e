"""The penalties. All that sets a lasso apart from a ridge is here and in variables.py.

Parameters have the shape (scores, models, features + 1), with the intercept last.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from .variables import SignedVariables, Variables, Whitening

_FROZEN = 1e12  # times the loss's curvature: such a coefficient does not move


@dataclass(frozen=True)
class Ridge:
    """The penalty ½ Σ ridge · θ², on all but the intercepts.

    Its strengths are numbers, or have one for each column.
    """

    ridge: float | NDArray
    lasso: float | NDArray = 0.0

    # Moving all the classes together changes no probability. In these columns of the
    # parameters the penalty does not gain by it either, so they are kept summing to 0.
    centred: ClassVar[slice] = slice(None)
    curves_evenly: ClassVar[bool] = True

    def value(self, parameters: NDArray) -> float:
        """Return the penalty."""
        coef = parameters[..., :-1]
        return float(np.vecdot(coef, self.ridge * coef).sum()) / 2

    def add_slope(self, parameters: NDArray, gradient: NDArray) -> None:
        """Add the gradient of the smooth part to `gradient`."""
        gradient[..., :-1] += self.ridge * parameters[..., :-1]

    def steepest(self, parameters: NDArray, gradient: NDArray) -> NDArray:
        """Return the shortest subgradient, given the gradient of the smooth parts."""
        return gradient

    def curvature(
        self, parameters: NDArray, steepest: NDArray, loss_curvature: NDArray
    ) -> float | NDArray:
        """Return what the penalty adds to the curvature of each coefficient."""
        return self.ridge

    def variables(
        self, whitening: Whitening, start: NDArray, steepest: NDArray
    ) -> Variables:
        """Return what a run of L-BFGS-B moves."""
        return Variables(whitening, start)

    def centre(self, parameters: NDArray) -> NDArray:
        """Return the same probabilities, with the classes summing to 0 where free."""
        if len(parameters) == 1:
            return parameters
        means = np.zeros(parameters.shape[1:])
        means[..., self.centred] = np.add.reduce(parameters[..., self.centred])
        return parameters - means / len(parameters)


@dataclass(frozen=True)
class ElasticNet(Ridge):
    """The ridge penalty, plus Σ lasso · |θ|."""

    centred: ClassVar[slice] = slice(-1, None)
    curves_evenly: ClassVar[bool] = False

    def value(self, parameters: NDArray) -> float:
        """Return the penalty."""
        sizes = self.lasso * np.abs(parameters[..., :-1])
        return super().value(parameters) + float(sizes.sum())

    def steepest(self, parameters: NDArray, gradient: NDArray) -> NDArray:
        """Return the shortest subgradient, given the gradient of the smooth parts."""
        coef, steepest = parameters[..., :-1], gradient.copy()
        balancing = np.clip(-gradient[..., :-1], -self.lasso, self.lasso)
        slope = np.copysign(self.lasso, coef)
        steepest[..., :-1] += np.where(coef == 0, balancing, slope)
        return steepest

    def curvature(
        self, parameters: NDArray, steepest: NDArray, loss_curvature: NDArray
    ) -> float | NDArray:
        """Stand in for the kink by a parabola, as wide as each coefficient may move."""
        smooth = loss_curvature + self.ridge + np.finfo(float).tiny ** 0.5
        step_scale = np.abs(parameters[..., :-1]).max(axis=1) * smooth
        step_scale += np.abs(steepest[..., :-1]).max(axis=1)
        bound = self.lasso / np.maximum(step_scale, self.lasso / _FROZEN)
        return self.ridge + bound * smooth

    def variables(
        self, whitening: Whitening, start: NDArray, steepest: NDArray
    ) -> Variables:
        """Return what a run of L-BFGS-B moves."""
        return SignedVariables(whitening, start, steepest, self.lasso)


def make_penalty(strength: float, l1_ratio: float, scale: NDArray | None) -> Ridge:
    """Return the penalty of this strength, on the coefficients times `scale`."""
    kind = ElasticNet if strength * l1_ratio else Ridge
    factor = 1.0 if scale is None else scale
    return kind(strength * (1 - l1_ratio) * factor**2, strength * l1_ratio * factor)
