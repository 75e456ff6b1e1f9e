"""The one criterion: the held-out loss, with the scores stretched as suits it best.

Let a₀ be the scores that give the class frequencies. The criterion is the minimum of
the mean loss at a₀ + m (a - a₀), over m from 1 to 4. As in temperature scaling, C
can then be chosen for accuracy, and m restores the confidence.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicHermiteSpline

from .._rows import map_row_blocks
from .._solver import SCALING_STEPS, as_scores
from ..loss._core import Loss
from ..loss._formulas import activation_unit
from ..loss._normalizer import softmax

# Without a cap, a rare class that is told apart by chance would send m past 100.
_MOST_DOUBLINGS = 2
_QUANTILE = 1.645  # of a one-sided test at the level 0.05
_NO_LOSS = 1e-6  # below, a mean loss is rounding error


@cache
def _scales(may_shrink: bool) -> tuple[NDArray, NDArray, NDArray]:
    """Return the m to measure at, all m, and the matrix that interpolates for those.

    It takes the logarithm of the loss and its slope, against that of m.
    """
    measured = 2.0 ** np.arange(-_MOST_DOUBLINGS * may_shrink, _MOST_DOUBLINGS + 1)
    n = len(measured)
    scales = np.geomspace(measured[0], measured[-1], 128 * n - 127)
    curve = CubicHermiteSpline(np.log(measured), np.eye(n, 2 * n), np.eye(n, 2 * n, n))
    return measured, scales, curve(np.log(scales))


class HeldOut(NamedTuple):
    """The labels and weights of the rows held out, and the fold of each."""

    y: NDArray
    weight: NDArray
    fold: NDArray
    n_classes: int
    n_rows: float  # their effective sample size
    may_shrink: bool = False  # m goes down to 1/4, for a model of other labels

    def criterion(
        self, loss: Loss, scores: NDArray, origin: NDArray
    ) -> tuple[float, float, NDArray]:
        """Return the criterion, its m, and each row's loss at about that m.

        If it `may_shrink`, m is the posterior mean under a flat prior on log m.
        """
        measured, scales, interpolation = _scales(self.may_shrink)
        by_row = self._losses(loss, scores, origin, measured)
        means, slopes = by_row @ self.weight / (self.weight.sum() or 1)
        means = np.maximum(means, _NO_LOSS)
        curve = np.exp(interpolation @ np.append(np.log(means), slopes / means))
        scale = scales[curve.argmin()]
        if self.may_shrink:
            likelihood = np.exp(-self.n_rows * (curve - curve.min()))
            scale = np.exp(np.average(np.log(scales), weights=likelihood))
        return float(curve.min()), float(scale), by_row[0, means.argmin()]

    def toward_rates(self, loss: Loss, scores: NDArray, counts: NDArray) -> NDArray:
        """Return intercepts that bring each class's mean probability near its share.

        The shares are those of `counts`, and near is within their sampling error.
        """
        k, intercepts = self.n_classes, np.zeros((len(scores), 1))
        unit = activation_unit(k, loss.t2)
        totals = counts * (self.weight.sum() / counts.sum())
        errors = _QUANTILE / np.sqrt(counts + 1)
        for _ in range(SCALING_STEPS):
            expected = softmax(unit * (scores + intercepts), loss.t2).probabilities
            gaps = np.log((totals + 1) / (expected @ self.weight + 1))
            gaps -= gaps.clip(-errors, errors)
            intercepts[:, 0] += as_scores(gaps)
        return intercepts

    def baseline(self, loss: Loss, origin: NDArray) -> NDArray:
        """Return each row's loss at a₀."""
        scores = np.broadcast_to(0.0, (len(origin), len(self.y)))
        return self._losses(loss, scores, origin, np.zeros(1))[0, 0]

    def entropy(self, loss: Loss) -> NDArray:
        """Return the entropy term that turns a divergence into an expected loss."""
        k = self.n_classes
        return k ** (1 - loss.t1) * loss.least_value(self.y.T, k)

    def mean(self, values: NDArray) -> float:
        """Return the weighted mean over the rows."""
        return float(values @ self.weight / (self.weight.sum() or 1))

    def _losses(
        self, loss: Loss, scores: NDArray, origin: NDArray, scales: NDArray
    ) -> NDArray:
        """Return the losses at each m, and their slopes in log m: (2, scales, rows).

        `scores` and `origin` are in the solver's units, and so is the result.
        """
        k, n_scores = self.n_classes, len(scores)
        unit = activation_unit(k, loss.t2)
        dtype = scores.dtype if k * unit < 1e6 else float
        origin, factors = (unit * origin).astype(dtype), scales[:, None].astype(dtype)

        found = np.empty((2, len(scales), len(self.y)))

        def fill(part: slice) -> None:
            base = origin.take(self.fold[part], axis=1)[:, None]
            steps = factors * (unit * scores[:, None, part].astype(dtype) - base)
            y = np.tile(self.y[part].T, len(scales))
            losses, slopes = loss.value_and_gradient(
                (base + steps).reshape(n_scores, -1), y
            )
            d_log_m = np.einsum("kn,kn->n", slopes, steps.reshape(n_scores, -1))
            found[..., part] = np.reshape([losses, d_log_m], (2, len(scales), -1))

        map_row_blocks(fill, len(self.y), len(scales) * max(n_scores, 2))
        found *= k ** (1 - loss.t1)
        found[0] += self.entropy(loss)
        return found
