"""The one way from a block of activations to the formulas, for fits and for users."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._formulas import (
    Softmax,
    expected_loss_and_gradient,
    gauss_newton,
    least_expected_loss,
    loss_and_gradient,
    smooth_labels,
)
from ._normalizer import softmax


class Loss(NamedTuple):
    """A bi-tempered loss, on blocks (classes, rows); two classes may be one score."""

    t1: float
    t2: float
    label_smoothing: float = 0.0

    def as_logistic(self) -> Loss:
        """Return this loss at t1 = t2 = 1."""
        return self._replace(t1=1.0, t2=1.0)

    def value_and_gradient(self, a: NDArray, y: NDArray) -> tuple[NDArray, NDArray]:
        """Return each row's loss, and its gradient in the shape of the activations."""
        losses, gradient = self._from_softmax(softmax(a, self.t2), y)
        return losses, gradient[-len(a) :]

    def least_value(self, y: NDArray, n_classes: int) -> NDArray:
        """Return what each row's loss has had taken off, to be 0 at p = y."""
        if not (self.label_smoothing or y.ndim == 2):
            return np.zeros(len(y))
        y = smooth_labels(y, self.label_smoothing, like=np.empty(n_classes))
        return least_expected_loss(y, self.t1)

    def class_curvature(self, a: NDArray) -> NDArray:
        """Return the diagonal of each row's Gauss-Newton matrix."""
        h, e, v = gauss_newton(softmax(a, self.t2), self.t1)
        kept = slice(-len(a), None)
        return np.abs(h[kept] - 2 * v[kept] * e[kept])

    def pair_curvature(self, a: NDArray) -> NDArray:
        """Return the negated entries below that diagonal, in `tril_indices` order."""
        _, e, v = gauss_newton(softmax(a, self.t2), self.t1)
        return np.concatenate([v[i] * e[:i] + e[i] * v[:i] for i in range(1, len(e))])

    def _from_softmax(self, p: Softmax, y: NDArray) -> tuple[NDArray, NDArray]:
        if self.label_smoothing or y.ndim == 2:
            y = smooth_labels(y, self.label_smoothing, like=p.probabilities)
            losses, gradient, _ = expected_loss_and_gradient(p, y, self.t1)
            return losses - least_expected_loss(y, self.t1), gradient
        positions = np.multiply(y, len(y), dtype=np.intp) + np.arange(len(y))
        return loss_and_gradient(p, positions, self.t1)
