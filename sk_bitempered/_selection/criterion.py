"""The one criterion: the held-out loss, with the scores stretched as suits it best.

Let a₀ be the scores that give the class frequencies. The criterion is the minimum of
the mean loss at a₀ + m (a - a₀), over m from 1 to 4. So the penalty can be as strong
as accuracy wants, and m gives back the confidence that it takes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicHermiteSpline

from .._rows import map_row_blocks
from ..loss.core import Loss
from ..loss.formulas import activation_unit

# The loss and its slope are measured at these m, and interpolated log against log.
# Without a cap, a rare class that is told apart by chance would send m past 100.
_MEASURED = np.array([1.0, 2.0, 4.0])
_NO_LOSS = 1e-6  # below, a mean loss is rounding error
_SCALES = np.geomspace(_MEASURED[0], _MEASURED[-1], 257)
_INTERPOLATION = CubicHermiteSpline(np.log(_MEASURED), np.eye(3, 6), np.eye(3, 6, 3))(
    np.log(_SCALES)
)


class HeldOut(NamedTuple):
    """The labels and weights of the rows held out, and the fold of each."""

    y: NDArray
    weight: NDArray
    fold: NDArray
    n_classes: int

    def criterion(
        self, loss: Loss, scores: NDArray, origin: NDArray
    ) -> tuple[float, float, NDArray]:
        """Return the criterion, its m, and each row's loss at about that m."""
        of_rows = self._losses(loss, scores, origin, _MEASURED)
        means, slopes = of_rows @ self.weight / (self.weight.sum() or 1)
        means = np.maximum(means, _NO_LOSS)
        logs = _INTERPOLATION @ np.append(np.log(means), slopes / means)
        best = logs.argmin()
        return (
            float(np.exp(logs[best])),
            float(_SCALES[best]),
            of_rows[0, means.argmin()],
        )

    def of_frequencies(self, loss: Loss, origin: NDArray) -> NDArray:
        """Return each row's loss at a₀."""
        scores = np.broadcast_to(0.0, (len(origin), len(self.y)))
        return self._losses(loss, scores, origin, np.zeros(1))[0, 0]

    def floor(self, loss: Loss) -> NDArray:
        """Return what makes a soft label's loss that of a label drawn from it."""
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
            along = np.einsum("kn,kn->n", slopes, steps.reshape(n_scores, -1))
            found[..., part] = np.reshape([losses, along], (2, len(scales), -1))

        map_row_blocks(fill, len(self.y), len(scales) * max(n_scores, 2))
        found *= k ** (1 - loss.t1)
        found[0] += self.floor(loss)
        return found
