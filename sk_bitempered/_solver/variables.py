"""The variables that one run of L-BFGS-B moves: whitened steps away from its start."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

# The active set grows by at most so many zeros a run, or by twice its size.
# More would only lengthen L-BFGS-B's own work, as most of them return to zero.
_FEWEST_ENTERING = 200
_SLIGHT_KINK = 0.03  # of the whitened gradient's norm
# Iterations that a run goes on for, with a matrix and without, although its signs no
# longer hold. A coefficient that is held at zero spoils a matrix's steps.
_SHORT_RUN, _LONG_RUN = 3, 10


class Whitening(Protocol):
    """A change of variables, under which the curvature is near the identity."""

    has_matrix: bool

    def step(self, whitened: NDArray) -> NDArray:
        """Turn a step in whitened coordinates into a step of the parameters."""

    def whiten(self, gradient: NDArray) -> NDArray:
        """Turn a gradient into whitened coordinates: the transpose of `step`."""

    def singly(self, gradient: NDArray) -> NDArray:
        """Whiten each coefficient's gradient on its own, by the loss's curvature."""


class Variables:
    """Every parameter, free to move."""

    def __init__(self, whitening: Whitening, start: NDArray) -> None:
        self._whitening, self._start = whitening, start

    def parameters(self, variables: NDArray) -> NDArray:
        """Return the parameters that the variables stand for."""
        return self._start + self._whitening.step(variables.reshape(self._start.shape))

    def gradient(self, parameters: NDArray, steepest: NDArray) -> tuple[NDArray, float]:
        """Return the variables' gradient, and the norm that `tol` bounds."""
        gradient = self._whitening.whiten(steepest).ravel()
        return gradient, float(gradient.dot(gradient)) ** 0.5

    def are_outdated(self, parameters: NDArray, steepest: NDArray, n_iter: int) -> bool:
        """Tell whether a run should end here, for other variables."""
        return False


class SignedVariables(Variables):
    """For a lasso: coefficients that keep their signs, so that the penalty is smooth.

    One that reaches zero stays there, and the next run may take it on with either sign.
    Zeros that have no reason to move are left out, which keeps runs small.
    """

    def __init__(
        self,
        whitening: Whitening,
        start: NDArray,
        steepest: NDArray,
        lasso: float | NDArray,
    ) -> None:
        super().__init__(whitening, start)
        is_moving = start != 0
        entering = np.flatnonzero(~is_moving & (steepest != 0))
        n_entering = max(_FEWEST_ENTERING, 2 * int(np.count_nonzero(is_moving)))
        if len(entering) > n_entering:
            violations = np.abs(whitening.singly(steepest).take(entering))
            entering = entering[np.argpartition(-violations, n_entering)[:n_entering]]
        is_moving.put(entering, True)
        is_moving[..., -1] = True
        self._moving = np.flatnonzero(is_moving)
        self._signs = np.sign(np.where(start != 0, start, -steepest * is_moving))
        # Far from the optimum, a kink too slight to matter would only spoil the step.
        kinks = np.zeros(start.shape)
        kinks[..., :-1] = lasso
        kinks = whitening.singly(kinks)
        distance = np.linalg.norm(whitening.whiten(steepest))
        self._has_kink = (kinks > _SLIGHT_KINK * distance) | ~is_moving

    def parameters(self, variables: NDArray) -> NDArray:
        """Return the parameters that the variables stand for, with exact zeros."""
        whitened = np.zeros(self._start.shape)
        whitened.put(self._moving, variables)
        parameters = super().parameters(whitened)
        parameters[self._has_kink & (parameters * self._signs <= 0)] = 0
        return parameters

    def gradient(self, parameters: NDArray, steepest: NDArray) -> tuple[NDArray, float]:
        """Return the variables' gradient, and the norm that `tol` bounds."""
        is_held = self._has_kink & (parameters == 0) & (steepest * self._signs >= 0)
        gradient = self._whitening.whiten(steepest * ~is_held).take(self._moving)
        # The parabola that stands in for the kink must not hide a gradient.
        plain = np.linalg.norm(self._whitening.singly(steepest)[..., :-1])
        return gradient, float(max(np.linalg.norm(gradient), plain))

    def are_outdated(self, parameters: NDArray, steepest: NDArray, n_iter: int) -> bool:
        """Tell whether a run should end here, for other variables."""
        if n_iter < (_SHORT_RUN if self._whitening.has_matrix else _LONG_RUN):
            return False
        wanted = np.sign(np.where(parameters != 0, parameters, -steepest))
        return bool((wanted != self._signs)[..., :-1].any())
