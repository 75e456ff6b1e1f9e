"""The two-class loss to float32's precision, read off a table of the exact one.

With two classes a row's loss depends on one score, so it can be interpolated. That
takes a quarter of the time, and makes two-class fits of tables a third shorter.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ._core import Loss

TABLE_ERROR = 2e-6
_NODES_PER_UNIT = 256  # of ±log(1 + |score|)
_NODES_PER_SIDE = 16 * _NODES_PER_UNIT


def interpolate_loss(
    loss: Loss, scores: NDArray, y: NDArray
) -> tuple[NDArray, NDArray]:
    """Return `loss.value_and_gradient(scores, y)`, to about `TABLE_ERROR`."""
    position = np.abs(scores[0])
    position += 1
    np.log(position, out=position)
    position *= _NODES_PER_UNIT
    if not np.maximum.reduce(position) < _NODES_PER_SIDE:
        return loss.value_and_gradient(scores, y)
    below = np.floor(np.copysign(position, scores[0], out=position))
    position -= below
    below += below
    below += y
    # Negative scores index from the table's end.
    pieces = _table(loss, scores.dtype).take(below.astype(np.intp), axis=0).T
    losses, slopes = pieces[0] * position, pieces[2] * position
    losses += pieces[1]
    slopes += pieces[3]
    return losses, slopes[None]


@lru_cache(maxsize=32)
def _table(loss: Loss, dtype: np.dtype) -> NDArray:
    """Tabulate the rise and the start of loss and slope, for each node and label."""
    nodes = np.arange(-_NODES_PER_SIDE, _NODES_PER_SIDE + 1) / _NODES_PER_UNIT
    scores = np.copysign(np.expm1(np.abs(nodes)), nodes)
    losses, slopes = loss.value_and_gradient(scores[None], np.zeros(len(scores), int))
    losses = np.stack([losses, losses[::-1]], axis=1)
    slopes = np.stack([slopes[0], -slopes[0, ::-1]], axis=1)
    pieces = np.diff(losses, axis=0), losses[:-1], np.diff(slopes, axis=0), slopes[:-1]
    table = np.stack(pieces, axis=2, dtype=dtype)
    return np.roll(table, _NODES_PER_SIDE, axis=0).reshape(-1, 4)
