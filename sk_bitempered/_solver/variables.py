"""The variables that L-BFGS-B moves: whitened steps away from a starting point.

L-BFGS-B's first step has length 1, so they are measured in a `unit` that makes it the
Newton step.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds

from .objective import Point
from .preconditioner import ClassPreconditioner, Preconditioner

_FEWEST_NEWCOMERS = 200


class SmoothVariables:
    """Without a lasso: every parameter, unbounded."""

    bounds = None

    def __init__(self, preconditioner: Preconditioner, start: Point) -> None:
        self._preconditioner, self._start = preconditioner, start.parameters
        self.start_gradient, self.start_norm = self.gradient(start)
        self.unit = self.start_norm

    def parameters(self, variables: NDArray) -> NDArray:
        """Return the parameters that the variables stand for."""
        whitened = self.unit * variables.reshape(self._start.shape)
        return self._start + self._preconditioner.step(whitened)

    def gradient(self, point: Point) -> tuple[NDArray, float]:
        """Return the whitened gradient, and its norm."""
        gradient = self._preconditioner.whiten(point.gradient).ravel()
        return gradient, float(gradient.dot(gradient)) ** 0.5


class LassoVariables:
    """With a lasso: W = W⁺ - W⁻, of which a run moves the half that is in use.

    Bounds stop each coefficient at zero, where the next run may take it on with the
    other sign. Zeros that have no reason to move are left out, which keeps runs small.
    """

    def __init__(
        self, preconditioner: ClassPreconditioner, start: Point, lasso: float
    ) -> None:
        self._preconditioner, self._start = preconditioner, start.parameters
        self._scale = np.ones(self._start.shape)
        self._scale[:, :-1] = preconditioner.scale
        self._penalty = lasso * self._scale
        self._penalty[:, -1] = 0

        smooth = preconditioner.whiten(start.gradient)
        steepest = self._steepest(start.parameters, smooth)
        self.start_norm = float(np.linalg.norm(steepest))
        self._moving = self._choose(steepest)
        at = self._start.take(self._moving)
        self._signs = np.sign(np.where(at != 0, at, -steepest.take(self._moving)))
        self._signs[self._penalty.take(self._moving) == 0] = 0
        self.start_gradient, _ = self.gradient(start)
        self.unit = float(np.linalg.norm(self.start_gradient)) or 1.0
        self._zero_at = -at / (self.unit * self._scale.take(self._moving))
        self.bounds = Bounds(
            np.where(self._signs > 0, self._zero_at, -np.inf),
            np.where(self._signs < 0, self._zero_at, np.inf),
        )

    def parameters(self, variables: NDArray) -> NDArray:
        """Return the parameters that the variables stand for, with exact zeros."""
        whitened = np.zeros(self._start.shape)
        whitened.put(self._moving, self.unit * variables)
        parameters = self._start + self._preconditioner.step(whitened)
        # A step that ends on a bound can miss it by a rounding error.
        room = self._signs * (variables - self._zero_at)
        is_zero = (room <= 1e-14 * (1 + np.abs(self._zero_at))) & (self._signs != 0)
        parameters.put(self._moving[is_zero], 0)
        return parameters

    def gradient(self, point: Point) -> tuple[NDArray, float]:
        """Return the variables' gradient, and the norm of the whole subgradient."""
        smooth = self._preconditioner.whiten(point.gradient)
        norm = float(np.linalg.norm(self._steepest(point.parameters, smooth)))
        pull = self._signs * self._penalty.take(self._moving)
        return smooth.take(self._moving) + pull, norm

    def _steepest(self, parameters: NDArray, smooth: NDArray) -> NDArray:
        """Return the shortest subgradient, which is zero only at a solution."""
        balancing = np.clip(-smooth, -self._penalty, self._penalty)
        pulling = np.copysign(self._penalty, parameters)
        return smooth + np.where(parameters == 0, balancing, pulling)

    def _choose(self, steepest: NDArray) -> NDArray:
        """Return the flat positions of what is in use, and of the keenest zeros."""
        in_use = (self._start != 0) | (self._penalty == 0)
        newcomers = np.flatnonzero(~in_use & (steepest != 0))
        room = max(_FEWEST_NEWCOMERS, 2 * int(in_use.sum()))
        keenest = np.argsort(-np.abs(steepest.take(newcomers)), kind="stable")[:room]
        in_use.put(newcomers[keenest], True)
        return np.flatnonzero(in_use)
