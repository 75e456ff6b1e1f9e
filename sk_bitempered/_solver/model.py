"""A fitted linear model: all that prediction needs."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._rows import entries_per_row, map_row_blocks
from ..loss._blocks import check_activations
from ..loss._core import Loss
from ..loss._formulas import Softmax, activation_unit, log_t, smooth_labels
from ..loss._normalizer import softmax
from .products import times_columns

_NEGLIGIBLE = 1e-15  # about the probability of a class that had no weight


class LinearModel(NamedTuple):
    """Coefficients for each class's score; two classes share one score."""

    coef: NDArray
    intercept: NDArray
    t2: float

    def scores(self, X: Any) -> NDArray:
        """Return the activations; for two classes, one score a row."""
        if sparse.issparse(X) or (isinstance(X, np.ndarray) and X.dtype.kind == "f"):
            scores = X @ self.coef.T
            scores += self.intercept
        else:
            scores = self._by_block(X, len(self.coef), lambda block: block)
        return scores[:, 0] if len(self.coef) == 1 else scores

    def class_indices(self, X: Any) -> NDArray:
        """Return the index of each row's most probable class."""
        scores = self.scores(X)
        return (
            (scores > 0).view(np.uint8) if scores.ndim == 1 else scores.argmax(axis=1)
        )

    def probabilities(self, X: Any) -> NDArray:
        """Return the probability of each class."""
        return self._from_softmax(X, Softmax.rescaled)

    def log_probabilities(self, X: Any) -> NDArray:
        """Return the log-probability of each class."""
        return self._from_softmax(X, Softmax.log)

    def _from_softmax(self, X: Any, function: Callable[[Softmax], NDArray]) -> NDArray:
        def from_scores(block: NDArray) -> NDArray:
            return function(softmax(check_activations(block, self.t2), self.t2))

        return self._by_block(X, max(len(self.coef), 2), from_scores)

    def _by_block(
        self, X: Any, width: int, function: Callable[[NDArray], NDArray]
    ) -> NDArray:
        """Return `function` of the scores, which it gives as (width, rows)."""
        n_rows = X.shape[0]
        result = np.empty((n_rows, width), np.result_type(X.dtype, self.coef.dtype))

        def fill(part: slice) -> None:
            rows = X if part.stop - part.start == n_rows else X[part]
            scores = times_columns(self.coef, rows)
            scores += self.intercept[:, None]
            result[part] = function(scores).T

        map_row_blocks(fill, n_rows, width, entries_per_row(X))
        return result


def as_scores(by_class: NDArray) -> NDArray:
    """Centre a number for each class, along axis 0; two classes share one score."""
    if len(by_class) == 2:
        return np.diff(by_class, axis=0)
    return by_class - by_class.mean(axis=0)


def frequency_scores(shares: NDArray, loss: Loss) -> NDArray:
    """Return the intercepts, in the solver's units, for shares (classes, models)."""
    k, t2 = len(shares), loss.t2
    shares = smooth_labels(shares, loss.label_smoothing, like=shares)
    scores = as_scores(log_t(np.maximum(shares, _NEGLIGIBLE), t2))
    return scores / activation_unit(k, t2)


def stretched(parameters: NDArray, origin: NDArray, factor: float) -> NDArray:
    """Return the parameters of scores that lie `factor` times as far from `origin`."""
    parameters = factor * parameters
    parameters[..., -1] += (1 - factor) * origin
    return parameters


def add_absent_classes(table: NDArray, has_weight: NDArray, t2: float) -> NDArray:
    """Extend a table (coefficients, intercept) to the classes that had no weight.

    Those score far below the mean of the others, so that they are never predicted.
    """
    if has_weight.all():
        return table
    if has_weight.sum() == 2:
        table = np.concatenate([-table, table]) / 2
    extended = np.tile(table.mean(axis=0), (len(has_weight), 1))
    extended[:, -1] += log_t(np.float64(_NEGLIGIBLE), t2)
    extended[has_weight] = table
    return extended


def remove_absent_classes(table: NDArray, has_weight: NDArray) -> NDArray:
    """Undo `add_absent_classes`."""
    if has_weight.all():
        return table
    table = table[has_weight]
    return np.diff(table, axis=0) if len(table) == 2 else table
