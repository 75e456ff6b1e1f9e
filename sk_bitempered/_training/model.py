"""A fitted linear model: all that prediction needs."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..loss import log_t, tempered_log_softmax, tempered_softmax

_NEGLIGIBLE = 1e-15  # about the probability of a class that had no weight


class LinearModel(NamedTuple):
    """Coefficients with a line for each class, or one line for two classes."""

    coef: NDArray
    intercept: NDArray
    t2: float

    def scores(self, X: Any) -> NDArray:
        """Return the activations; for two classes, one score a row."""
        scores = X @ (self.coef[0] if len(self.coef) == 1 else self.coef.T)
        scores += self.intercept
        return scores

    def class_indices(self, X: Any) -> NDArray:
        """Return the index of each row's most probable class."""
        scores = self.scores(X)
        return (
            (scores > 0).view(np.uint8) if scores.ndim == 1 else scores.argmax(axis=1)
        )

    def probabilities(self, X: Any) -> NDArray:
        """Return the probability of each class."""
        return tempered_softmax(self._activations(X), self.t2)

    def log_probabilities(self, X: Any) -> NDArray:
        """Return the log-probability of each class."""
        return tempered_log_softmax(self._activations(X), self.t2)

    def _activations(self, X: Any) -> NDArray:
        scores = self.scores(X)
        if scores.ndim == 2:
            return scores
        activations = np.zeros((2, len(scores)), scores.dtype)
        activations[1] = scores
        return activations.T


def add_absent_classes(lines: NDArray, has_weight: NDArray, t2: float) -> NDArray:
    """Extend lines (coefficients, intercept) to the classes that had no weight.

    Those score far below the mean of the others, so that they are never predicted.
    """
    if has_weight.all():
        return lines
    if has_weight.sum() == 2:
        lines = np.concatenate([-lines, lines]) / 2
    extended = np.tile(lines.mean(axis=0), (len(has_weight), 1))
    extended[:, -1] += log_t(_NEGLIGIBLE, t2)
    extended[has_weight] = lines
    return np.diff(extended, axis=0) if len(extended) == 2 else extended


def remove_absent_classes(lines: NDArray, has_weight: NDArray) -> NDArray:
    """Undo `add_absent_classes`."""
    if has_weight.all():
        return lines
    lines = lines[has_weight]
    return np.diff(lines, axis=0) if len(lines) == 2 else lines
