"""The bi-tempered loss and its derivatives on one block of shape (classes, rows).

Every caller, public function or solver, comes through here. docs/maths.md derives the
formulas.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._normalizer import Softmax, log_t_exp, solve_softmax, sum_classes


def gaps_below_maximum(activations: NDArray) -> NDArray:
    """Return how far each activation lies below its row's largest, as a new block.

    A block with one line holds the scores s of two-class rows (0, s).
    """
    if len(activations) > 1:
        return np.subtract(np.maximum.reduce(activations), activations, order="C")
    gaps = np.empty((2, activations.shape[1]), activations.dtype)
    np.maximum(activations[0], 0, out=gaps[0])
    np.subtract(gaps[0], activations[0], out=gaps[1])
    return gaps


class Loss(NamedTuple):
    """A bi-tempered loss. Targets are class indices or a block of probabilities."""

    t1: float
    t2: float
    label_smoothing: float = 0.0

    def value_and_gradient(
        self, activations: NDArray, targets: NDArray
    ) -> tuple[NDArray, NDArray]:
        """Return each row's loss, and its gradient in the shape of the activations."""
        softmax = solve_softmax(gaps_below_maximum(activations), self.t2)
        losses, pulls = self._losses_and_residuals(softmax, targets)
        if softmax.rates is not None:
            pulls *= softmax.rates
        if self.t1 != 1 or self.t2 != 1:
            # ∂L/∂a = g - e Σg, with pulls g = (p - y) p^(t2-t1) and escort e ∝ p^t2.
            escort = softmax.probabilities
            total_pull = sum_classes(pulls)
            if softmax.rates is not None:
                escort *= softmax.rates
                total_pull /= sum_classes(escort)
            escort *= total_pull
            pulls -= escort
        return losses, pulls[-len(activations) :]

    def class_curvature(self, activations: NDArray) -> NDArray:
        """Return the diagonal of each row's Gauss-Newton matrix."""
        escort, coupling, stiffness = self._gauss_newton(activations)
        return np.abs(stiffness - 2 * coupling * escort)[-len(activations) :]

    def pair_curvature(self, activations: NDArray) -> NDArray:
        """Return the negated entries below that diagonal, in `tril_indices` order."""
        escort, coupling, _ = self._gauss_newton(activations)
        return np.concatenate(
            [
                coupling[i] * escort[:i] + escort[i] * coupling[:i]
                for i in range(1, len(escort))
            ]
        )

    def _gauss_newton(self, activations: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """Return e, v and h of the matrix diag(h) - v·eᵀ - e·vᵀ; it needs no labels."""
        softmax = solve_softmax(gaps_below_maximum(activations), self.t2)
        escort, stiffness = softmax.probabilities, softmax.power(2 - self.t1)
        if softmax.rates is not None:
            escort *= softmax.rates
            escort *= 1 / sum_classes(escort)
            stiffness *= np.square(softmax.rates, out=softmax.rates)
        return escort, stiffness - escort * (sum_classes(stiffness) / 2), stiffness

    def _losses_and_residuals(
        self, softmax: Softmax, targets: NDArray
    ) -> tuple[NDArray, NDArray]:
        """Return each row's loss and the block (p - y) p^(1-t1)."""
        t1 = self.t1
        residuals = softmax.power(2 - t1)
        losses = sum_classes(residuals)
        if targets.ndim == 1 and not self.label_smoothing:
            n_rows = len(targets)
            labelled = np.multiply(targets, n_rows, dtype=np.intp)
            labelled += np.arange(n_rows)
            logs = softmax.log_probabilities(labelled)
            residuals.ravel()[labelled] -= np.exp((1 - t1) * logs)
            losses -= 1
            losses *= 1 / (2 - t1)
            losses -= log_t_exp(logs, t1)
            return losses, residuals

        y = self._smoothed(targets, residuals)
        logs = softmax.log_probabilities()
        log_t1_y = log_t_exp(np.log(np.where(y > 0, y, 1)), t1)
        losses -= sum_classes(y * (1 + (1 - t1) * log_t1_y))
        losses *= 1 / (2 - t1)
        losses += sum_classes(y * (log_t1_y - log_t_exp(logs, t1)))
        residuals -= y * np.exp((1 - t1) * logs)
        return losses, residuals

    def _smoothed(self, targets: NDArray, like: NDArray) -> NDArray:
        """Return a block of probabilities, the smoothing shared among other classes."""
        n_classes = len(like)
        if targets.ndim == 1:
            targets = np.arange(n_classes)[:, None] == targets
        y = targets.astype(like.dtype, order="C")
        return (1 - self.label_smoothing) * y + (1 - y) * (
            self.label_smoothing / (n_classes - 1)
        )
