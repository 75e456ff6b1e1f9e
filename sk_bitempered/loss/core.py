"""The one way from a block of activations to the formulas, for fits and for users."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .formulas import (
    Softmax,
    gauss_newton,
    gradient_variance,
    loss_and_gradient,
    smooth_labels,
    total,
)
from .normalizer import softmax


class Loss(NamedTuple):
    """A bi-tempered loss, on blocks (classes, rows); two classes may be one score."""

    t1: float
    t2: float
    label_smoothing: float = 0.0

    def as_logistic(self) -> "Loss":
        """Return this loss at t1 = t2 = 1."""
        return self._replace(t1=1.0, t2=1.0)

    def value_and_gradient(self, a: NDArray, y: NDArray) -> tuple[NDArray, NDArray]:
        """Return each row's loss, and its gradient in the shape of the activations."""
        p = softmax(a, self.t2)
        losses, gradient = loss_and_gradient(p, self._targets(y, p), self.t1)
        return losses, gradient[-len(a) :]

    def class_curvature(self, a: NDArray) -> NDArray:
        """Return the diagonal of each row's Gauss-Newton matrix."""
        h, e, v = gauss_newton(softmax(a, self.t2), self.t1)
        kept = slice(-len(a), None)
        return np.abs(h[kept] - 2 * v[kept] * e[kept])

    def pair_curvature(self, a: NDArray) -> NDArray:
        """Return the negated entries below that diagonal, in `tril_indices` order."""
        _, e, v = gauss_newton(softmax(a, self.t2), self.t1)
        return np.concatenate([v[i] * e[:i] + e[i] * v[:i] for i in range(1, len(e))])

    def curvature_and_scatter(self, a: NDArray, y: NDArray) -> tuple[NDArray, ...]:
        """Return that diagonal for all classes; and ‖∂L/∂a‖², expected and observed."""
        p = softmax(a, self.t2)
        h, e, v = gauss_newton(p, self.t1)
        _, gradient = loss_and_gradient(p, self._targets(y, p), self.t1)
        expected = gradient_variance(p, h, e, self.t1)
        return np.abs(h - 2 * v * e), np.abs(expected), total(gradient * gradient)

    def _targets(self, y: NDArray, p: Softmax) -> NDArray:
        if self.label_smoothing or y.ndim == 2:
            return smooth_labels(y, self.label_smoothing, like=p.probabilities)
        return y
